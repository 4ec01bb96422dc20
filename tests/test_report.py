"""The report, read in a real browser."""

import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

import irostereo
from irostereo import Corpus
from irostereo.study.explanation import removal_effects

MARKUP = [
    "<img src=x onerror=\"document.title='run'\"> oh sure",
    "</script><script>document.title='run'</script>",
    "{{ 7 * 7 }}",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not (program and shutil.which("chromedriver")):
        pytest.skip("needs Chromium and chromedriver on the path")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = ["headless", "disable-gpu", "disable-background-networking", "disable-component-update", "disable-sync"]
    for flag in flags + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def column(browser, number):
    return [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, f"#authors td:nth-child({number})")]


def test_markup_stays_text_and_the_table_sorts(browser, demo, tmp_path):
    corpus = Corpus(["<b>bold</b>", "nine", "ten", "silent"], [MARKUP, demo.feeds[0][:9], demo.feeds[5][:10], []])
    irostereo.explain(corpus).save(tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())
    assert browser.title == "irostereo report" and not browser.find_elements(By.CSS_SELECTOR, "img, b")
    assert all(post in browser.find_element(By.TAG_NAME, "body").text for post in MARKUP)
    for expected in (["0", "3", "9", "10"], ["10", "9", "3", "0"]):
        browser.find_element(By.XPATH, "//button[.='posts']").click()
        assert column(browser, 4) == expected
    assert column(browser, 5)[-1] == "no_posts"
    assert not browser.get_log("browser")


def test_links_work_inside_jupyters_frame(browser, demo, tmp_path):
    (tmp_path / "cell.html").write_text(
        "<meta charset=utf-8>" + irostereo.explain(demo.take(range(6)))._repr_html_(), "utf-8"
    )
    browser.get((tmp_path / "cell.html").as_uri())
    browser.switch_to.frame(0)
    browser.find_elements(By.CSS_SELECTOR, "#authors a")[4].click()
    assert [section.get_attribute("id") for section in browser.find_elements(By.CSS_SELECTOR, "details[open]")] == [
        "a1",
        "a5",
    ]
    browser.switch_to.default_content()


def test_anonymising_hides_ids_mentions_and_links():
    posts = [
        "hi @Zebedee and (Quentin_9)",
        "see https://example.org/xylo or u/yorick",
        "mail wanda@example.org #vesper",
    ]
    page = irostereo.explain(Corpus(["quentin_9", "vesper"], [posts, ["a &#64;ursula b"]]), anonymise=True).html.lower()
    assert not [name for name in ["zebedee", "quentin", "xylo", "yorick", "wanda", "vesper", "ursula"] if name in page]


def test_a_large_input_gives_a_small_page_that_says_so(demo):
    feeds = [demo.feeds[row % 32][:2] for row in range(2500)]
    page = irostereo.explain(Corpus([f"a{row}" for row in range(2500)], feeds)).html
    assert page.count("<details") == 200 and len(page) < 2_000_000
    assert "lists 2,000 of the 2,500 authors" in page
    assert len(irostereo.explain(Corpus(["one"], [["word " * 20_000, "x" * 50_000]])).html) < 40_000


def test_a_file_can_be_explained_as_it_is(tmp_path):
    (tmp_path / "posts.csv").write_text("author,text\nsomeone_dry,Oh great\n")
    assert "someone_dry" in irostereo.explain(tmp_path / "posts.csv").html


def test_three_classes_and_other_methods(demo):
    labels = ["<i>", "b", "c", "d"] * 8
    assert "<i>" not in irostereo.explain(demo.take([0]), irostereo.Profiler(rounds=5).fit(demo.feeds, labels)).html
    with pytest.raises(irostereo.InputError, match="no explanations"):
        irostereo.explain(demo, irostereo.method("ldse").fit(demo.feeds, labels))


def test_the_posts_shown_are_those_that_mattered(pan22):
    model = irostereo.load()
    top, random = np.mean([removal_effects(model, feed) for feed in pan22.feeds[:60]], axis=0)
    assert top >= 3 * random
