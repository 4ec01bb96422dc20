"""The report, read in a real browser."""

import os
import shutil
from base64 import b64decode

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

import irostereo
from irostereo import Corpus

MARKUP = [
    "<img src=x onerror=\"document.title='run'\"> oh sure",
    "</script><script>document.title='run'</script>",
    "<!--<script> {{ 7 * 7 }}",
]
WORDS = {"<i>": "كُرَةُ القَدَمِ", "b" * 60: "ラーメン", "c": "zebra"}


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


@pytest.fixture
def show(browser, tmp_path):
    def show(page, width=1100, scheme="light", media=""):
        (tmp_path / "page.html").write_text(page, "utf-8")
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})
        browser.get((tmp_path / "page.html").as_uri())

    yield show
    assert not browser.get_log("browser")


@pytest.fixture(scope="module")
def irony_page(demo):
    ids = [*(f"user{row}" for row in range(298)), "José", "x" * 300]
    return irostereo.explain(Corpus(ids, [demo.feeds[row % 32][row // 32 :][:4] for row in range(300)])).html


@pytest.fixture(scope="module")
def scripts_page(demo):
    labels = [*WORDS] * 4
    feeds = [[f"@ann {WORDS[label]} {post}" for post in demo.feeds[row]] for row, label in enumerate(labels)]
    corpus = Corpus(demo.ids[:12], feeds, labels)
    return irostereo.explain(corpus, irostereo.Profiler(rounds=20).fit(feeds, labels)).html


def texts(browser, selector):
    visible = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
    return browser.execute_script(f"return {visible}.map((each) => each.textContent)", selector)


def open_all(browser):
    browser.execute_script("for (const row of document.querySelectorAll('.author:not(.open)')) row.click()")


def test_markup_stays_text_and_the_table_sorts(browser, show, demo):
    corpus = Corpus(["<b>bold</b>", "nine", "ten", "silent"], [MARKUP, demo.feeds[0][:9], demo.feeds[5][:10], []])
    show(irostereo.explain(corpus).html)
    open_all(browser)
    assert browser.title == "irostereo report" and not browser.find_elements(By.CSS_SELECTOR, "img, b")
    assert set(MARKUP) <= set(texts(browser, "li p"))
    for expected in (["0", "3", "9", "10"], ["10", "9", "3", "0"]):
        browser.find_element(By.XPATH, "//button[.='posts']").click()
        assert texts(browser, ".author td:nth-child(4)") == expected
    assert texts(browser, ".author td:nth-child(2)")[-1] == "no posts"


def test_every_author_opens_and_can_be_found(browser, show, irony_page):
    show(irony_page)
    search = browser.find_element(By.ID, "search")
    search.send_keys("USER29")
    assert sorted(texts(browser, ".author button")) == ["user29", *(f"user29{digit}" for digit in range(8))]
    search.clear()
    search.send_keys("@jose")
    assert texts(browser, ".author.open button") == ["José"] and len(texts(browser, "li p")) == 4
    assert texts(browser, "#found") == ["1 of 300 authors match"]
    show(irony_page)
    open_all(browser)
    assert texts(browser, ".details h3").count("Most ironic posts") == 300
    assert not {"NaN", "undefined", "null"} & set(" ".join(texts(browser, "#authors td")).split())


def test_it_works_inside_jupyters_frame(browser, show, demo):
    show("<meta charset=utf-8>" + irostereo.explain(demo.take(range(6)))._repr_html_())
    browser.switch_to.frame(0)
    browser.find_element(By.ID, "search").send_keys(demo.ids[4])
    assert texts(browser, ".author.open button") == [demo.ids[4]]
    browser.switch_to.default_content()


def test_words_of_other_scripts_are_marked_whole_and_keep_their_direction(browser, show, scripts_page):
    show(scripts_page)
    open_all(browser)
    marks = set(texts(browser, "li mark"))
    assert {mark for mark in marks if "\u0600" <= mark[0] <= "\u06ff"} == {"كُرَةُ", "القَدَمِ"}
    assert {mark for mark in marks if "\u3040" <= mark[0] <= "\u30ff"} == {"ラーメン"}
    assert all("كُرَةُ" in post for post in texts(browser, "li p:dir(rtl)"))
    assert not any("كُرَةُ" in post for post in texts(browser, "li p:dir(ltr)"))
    assert not browser.find_elements(By.TAG_NAME, "i")


@pytest.mark.parametrize("page", ["irony_page", "scripts_page"])
def test_nothing_overflows_a_phone(page, browser, show, request):
    show(request.getfixturevalue(page), width=320)
    open_all(browser)
    assert browser.execute_script("const page = document.documentElement; return page.scrollWidth <= page.clientWidth")
    spilling = "[...document.querySelectorAll('th, td')].filter((cell) => cell.scrollWidth > cell.clientWidth + 1)"
    assert browser.execute_script(f"return {spilling}.map((cell) => cell.textContent.slice(0, 40))") == []


def luminance(browser, selector, name):
    colour = browser.find_element(By.CSS_SELECTOR, selector).value_of_css_property(name)
    channels = [float(part) / 255 for part in colour[colour.index("(") + 1 : -1].split(",")[:3]]
    linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_in_both_schemes(scheme, browser, show, scripts_page):
    show(scripts_page, scheme=scheme)
    assert (luminance(browser, "body", "background-color") < 0.1) == (scheme == "dark")
    pairs = {"h1": "body", ".note": ".details > td", ".author button": ".author.open"}
    for text, ground in (pairs | {mark: mark for mark in (".for-2", ".against-2")}).items():
        dark, light = sorted([luminance(browser, text, "color"), luminance(browser, ground, "background-color")])
        assert (light + 0.05) / (dark + 0.05) >= 4.5, text  # WCAG's level AA


def test_print_is_light_and_loses_no_row(browser, show, irony_page):
    show(irony_page, scheme="dark", media="print")
    assert luminance(browser, "body", "background-color") == 1 and not texts(browser, "#search")
    assert len(texts(browser, ".author")) == 300
    last_row = "document.querySelector('#authors > tbody:last-child').getBoundingClientRect().bottom"
    assert browser.execute_script(f"return {last_row} <= document.body.getBoundingClientRect().bottom")
    pages = browser.execute_cdp_cmd("Page.printToPDF", {})["data"]
    assert b64decode(pages).count(b"/Type /Page\n") >= 6  # fifty rows fill a page at most
