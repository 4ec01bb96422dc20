"""Every example in the manual of release 0.1.0 still runs, on model-written files under the names that it uses."""

import logging
import re
import shlex
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import polars as pl
import pytest

import irostereo
from irostereo.app import reproduce
from irostereo.app.cli import main
from irostereo.data.demo import DEMO
from irostereo.data.formats.sources import zstd
from irostereo.runtime.files import RESOURCES

ROOT = Path(__file__).parents[1]
_, *PARTS = re.split(r"^## (.+)\n", (ROOT / "tests/stored/manual-0.1.md").read_text("utf-8"), flags=re.MULTILINE)
PAGES = dict(zip(PARTS[::2], PARTS[1::2], strict=True))


def write_pan(folder, posts):
    Path(folder).mkdir(parents=True)
    for (author, label), own in posts.group_by("author", "label"):
        documents = "".join(f"<document>{escape(post)}</document>" for post in own["text"])
        Path(folder, f"{author}.xml").write_text(
            f'<author lang="en"><documents>{documents}</documents></author>', "utf-8"
        )
        with Path(folder, "truth.txt").open("a") as truth:
            truth.write(f"{author}:::{label}\n")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo = irostereo.demo_corpus()
    table = pl.read_csv(DEMO).select("author", "text", "label").group_by("author", maintain_order=True).head(4)
    table = table.with_columns(pl.col("author").replace(demo.ids[:2], ["007", "008"]))
    posts, others = table[:40], table[40:64]
    posts.write_csv("posts.csv")
    others.write_csv("labelled.csv")
    posts[:20].rename({"text": "body"}).write_csv("april.csv")
    Path("may.jsonl.zst").write_bytes(zstd.compress(posts[20:].rename({"text": "body"}).write_ndjson().encode()))
    book = openpyxl.Workbook()
    for row in [("author", "label"), *posts.select("author", "label").unique().rows()]:
        book.active.append(row)
    book.save("coded.xlsx")
    for folder in "exports", "dumps":
        Path(folder).mkdir()
        others.write_ndjson(f"{folder}/posts.jsonl")
    for folder in "pan22/en", "CORPUS", *(f"corpora/{name}" for name in ("pan22-train/en", "pan22-stance-train/en")):
        write_pan(folder, posts)
    for folder in "pan22-test/en", "corpora/pan20-train/en", "corpora/pan20-train/es":
        write_pan(folder, others)
    shutil.copytree(RESOURCES / "post_sets", "corpora/posts")
    shutil.copytree(ROOT / "data/results", "data/results")  # the manual's commands are given in a clone
    Path("LIWC2015.dic").write_text("%\n1\tcertain\n%\nsure\t1\n")
    Path("liwc.csv").write_text("Filename,certain\n007.txt,1\n")
    monkeypatch.setenv("IROSTEREO_DATA", str(tmp_path / "corpora"))
    return irostereo.read("posts.csv")


@pytest.fixture
def executed(monkeypatch):
    """Every experiment notebook runs with the notebooks' tests. Here a command is followed up to that point."""
    names = []
    monkeypatch.setattr(
        reproduce, "_run", lambda name, *rest: names.append(name) or reproduce.Outcome(name, None, 0, "")
    )
    return names


@pytest.fixture
def scheduler():
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "worker_dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, scheduler_kwargs=quiet, **local) as cluster:
        yield cluster.scheduler_address


def run_command(words, executed):
    if words[0] == "irostereo":
        executed.clear()
        if words[1] == "reproduce" and "corpora" not in words and "--corpus" not in words:
            words = [*words, "--out", "smoke"]
        assert main(words[1:]) == 0, words
        assert bool(executed) == (words[1] == "reproduce")
    elif words[0] == "papermill":
        from papermill import inspect_notebook

        assert {words[at + 1] for at, word in enumerate(words) if word == "-p"} <= inspect_notebook(
            str(ROOT / words[1])
        ).keys()
    elif words[0] == "make":
        assert f"\n{words[1]}:" in (ROOT / "Makefile").read_text("utf-8")
    elif "python" in words:
        assert (ROOT / words[words.index("python") + 1]).is_file()
    else:
        assert words[0] in ("pip", "dask")


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, workspace, executed, request):
    text = PAGES[page].replace("/data/dumps", "dumps")
    if page == "graphs":  # the preset's BERT-base would take a minute
        text = text.replace(
            "mean_degree=5", 'mean_degree=5, raw_encoder__model="sentence-transformers/all-MiniLM-L6-v2"'
        )
    if page == "scaling":
        text = text.replace("tcp://127.0.0.1:8786", request.getfixturevalue("scheduler"))
    names = {"irostereo": irostereo, "corpus": workspace}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "sh":
            for line in code.splitlines():
                run_command(shlex.split(line, comments=True), executed)
        elif page == "new-method":
            Path("mine.py").write_text(code)
        else:
            exec(code, names)
