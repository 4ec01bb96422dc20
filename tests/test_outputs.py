"""Each format, read back by a parser that is not ours, with text that tries to be something else."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import re
import threading
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from openpyxl.utils.escape import unescape
from polars.testing import assert_frame_equal

from irostereo import InputError, write
from irostereo.app.outputs import pan, text, typed
from irostereo.app.outputs.tables import write_batches
from irostereo.data.formats.sources import zstd
from irostereo.runtime.destinations import write_picture

IDS = ["=1+1", "+1", "-2", "@ada", "../x", "/etc/x", "..", "a\\b", "Ada", "ada", "nul", "007", 'a"<&\n', "я" * 300]
IDS += ["x;=1+1;", "#N/A", "_x0041_", "\x1b[2J", "a|b *c* [d](e)", "\\input{x} 5%", " a\rb "]
ROWS = pl.DataFrame({"author": IDS, "label": "I", "confidence": 0.75, "posts": 3, "status": "ok", "p_I": 0.75})
SUFFIXES = [
    ".csv",
    ".tsv",
    ".jsonl",
    ".ndjson",
    ".json",
    ".md",
    ".tex",
    ".parquet",
    ".xlsx",
    ".csv.gz",
    ".json.zst",
    "",
]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cells(content, separator=","):
    return list(csv.reader(io.StringIO(content, newline=""), delimiter=separator))


def sheet(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


@pytest.mark.parametrize(("name", "separator"), [("r.csv", ","), ("r.TSV", "\t"), ("r.txt", ",")])
def test_delimited_text_changes_only_what_would_be_a_formula(name, separator):
    write(ROWS, name)
    header, *rows = cells(Path(name).read_bytes().decode(), separator)
    assert header == ROWS.columns
    marked = [f"'{author}" if author[0] in "=+-@" else author.replace(";=", ";'=") for author in IDS]
    assert [row[0] for row in rows] == marked


HOSTILE = st.text(';=+-@",\t\r\n xy', max_size=6)


@given(st.lists(st.tuples(HOSTILE, st.just("y") | HOSTILE), min_size=1, max_size=4), HOSTILE, st.sampled_from(",\t"))
def test_no_cell_is_a_formula_where_spreadsheets_split_on_semicolons(rows, name, separator):
    table = pl.DataFrame(rows, schema=["author", f"{name}_"], orient="row")
    content = "".join(text.delimited(table.iter_slices(2), separator))
    for split_on in {separator, ";", "\t"}:
        assert not [cell for row in cells(content, split_on) for cell in row if re.match(r"\s*[=+\-@]", cell)]
    assert not re.search(r'[;\r\n][ "]*[=+\-@]', content)  # for those that ignore quotes
    assert [[cell.replace("'", "") for cell in row] for row in cells(content, separator)[1:]] == list(map(list, rows))


def test_a_label_that_is_a_number_stays_one():
    assert "".join(text.delimited([pl.DataFrame({"author": ["-1"], "label": ["-1"]})])) == "author,label\n'-1,-1\n"


def test_json_and_parquet_change_nothing():
    for name in "r.jsonl", "r.json", "r[1].parquet":
        write_batches([ROWS[:0], ROWS[:5], ROWS[5:]], name)
    assert [json.loads(line) for line in Path("r.jsonl").read_bytes().splitlines()] == ROWS.to_dicts()
    assert json.loads(Path("r.json").read_bytes()) == ROWS.to_dicts()
    assert_frame_equal(pl.read_parquet("r[1].parquet", glob=False), ROWS)


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers():
    write(ROWS, "r.xlsx")
    _, *rows = sheet("r.xlsx")
    assert [(unescape(row[0].value), row[0].data_type) for row in rows] == [(author, "s") for author in IDS]
    assert [cell.value for cell in rows[0][1:]] == ["I", 0.75, 3, "ok", 0.75]


def test_what_a_workbook_would_cut_short_is_refused(monkeypatch):
    with pytest.raises(InputError, match="32,767 characters"):
        write(pl.DataFrame({"text": ["🙄" * 20_000]}), "r.xlsx")
    monkeypatch.setattr(typed, "SHEET_ROWS", len(ROWS))
    with pytest.raises(InputError, match="rows"):
        write(ROWS, "r.xlsx")
    assert not list(Path().iterdir())


def test_markdown_and_latex_escape_their_own_signs():
    write(ROWS, "r.md")
    write(ROWS, "r.tex")
    markdown, latex = Path("r.md").read_text("utf-8"), Path("r.tex").read_text("utf-8")
    assert [len(re.findall(r"(?<!\\)\|", line)) for line in markdown.splitlines()] == [7] * (len(IDS) + 2)
    assert r"a\|b \*c\* [d\](e)" in markdown and r"\<\&" in markdown
    assert [len(re.findall(r"(?<!\\)&", line)) for line in latex.splitlines()[4:-2]] == [5] * len(IDS)
    assert r"\textbackslash{}input\{x\} 5\%" in latex
    assert "\x1b" not in markdown + latex + "".join(text.aligned([ROWS]))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)])
def test_compressed_text(suffix, module):
    write(ROWS, "r.tsv")
    for _ in range(2):
        write(ROWS, f"r.tsv.{suffix}")
    assert module.decompress(Path(f"r.tsv.{suffix}").read_bytes()) == Path("r.tsv").read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_takes_any_column_and_no_rows(suffix):
    moment = datetime(2021, 3, 4, 5, tzinfo=UTC)
    odd = {"day": date(2021, 3, 4), "at": moment, "id": 2**62, "tags": ["=a"], "gap": timedelta(1), "x": float("nan")}
    table = pl.DataFrame([odd | {"none": None, "yes": True}])
    write(table, f"odd{suffix}")
    write(table.clear(), f"empty{suffix}")
    if suffix == ".xlsx":
        expected = [datetime(2021, 3, 4), moment.replace(tzinfo=None), str(2**62), '["=a"]', "1 day, 0:00:00"]
        assert [cell.value for cell in sheet("odd.xlsx")[1]] == [*expected, None, None, True]
    assert Path(f"odd{suffix}").stat().st_size > Path(f"empty{suffix}").stat().st_size


def test_a_pandas_table_is_written_with_its_named_index():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame({"author": [7, 8], "label": ["I", None], "p": [0.5, float("nan")]}).set_index("author")
    write(table, "r.csv")
    assert Path("r.csv").read_text() == "author,label,p\n7,I,0.5\n8,,\n"
    with pytest.raises(InputError, match="DataFrame and then a path"):
        write("r.csv", table)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        *[(name, None) for name in ["r.xls", "r.docx", "r.pickle", "r.csv.zip", "r.parquet.gz", "r.tar.gz", "new/"]],
        *[("r.xlsx", "csv"), ("r.html", "csv"), ("r.csv", "xml")],
    ],
)
def test_a_name_that_would_mislead_is_refused(name, format):
    with pytest.raises(InputError):
        write(ROWS, name, format=format, force=True)
    assert not list(Path().iterdir())


# What may be replaced


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_replaces_only_its_own_kind(suffix):
    name = f"r{suffix}"
    write(ROWS.clone().insert_column(1, pl.Series("state|side", IDS)), name)
    write(ROWS[:1], name)
    shares = pl.DataFrame({name: [1] for name in ["label", "share", "low", "high", "authors", "left_out"]})
    for other in shares, ROWS.with_columns(notes=pl.lit("mine")), ROWS.select("author", "label", text="status"):
        write(other, name, force=True)
        before = Path(name).read_bytes()
        with pytest.raises(InputError, match="not an earlier table of predictions"):
            write(ROWS, name)
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_csv_that_the_first_release_wrote_under_any_name_is_replaced(suffix):
    Path(f"r{suffix}").write_text("author,label,confidence,posts,status,p_I,p_NI\na,I,0.9,3,ok,0.9,0.1\n")
    write(ROWS, f"r{suffix}")
    assert b"a,I,0.9" not in Path(f"r{suffix}").read_bytes()


def test_results_with_added_columns_can_be_written_twice_but_a_corpus_cannot():
    for _ in range(2):
        write(ROWS.with_columns(party=pl.lit("R")), "r.csv")
    write(corpus := ROWS.select("author", text="status"), "posts.csv")
    with pytest.raises(InputError, match="force=True"):
        write(corpus[:1], "posts.csv")
    write(corpus.join(ROWS, "author"), "joined.csv")
    with pytest.raises(InputError, match="force=True"):
        write(ROWS, "joined.csv")


def test_someones_work_around_a_table_is_kept():
    for name in "r.md", "r.tex", "r.xlsx", "r.csv":
        write(ROWS, name)
    for name in "r.md", "r.tex":
        Path(name).write_bytes(Path(name).read_bytes() + b"As the table shows\n")
    book = openpyxl.load_workbook("r.xlsx")
    book.create_sheet("my pivot")
    book.save("r.xlsx")
    Path("r.csv").chmod(0o444)
    for name in "r.md", "r.tex", "r.xlsx", "r.csv":
        with pytest.raises(InputError, match="force=True"):
            write(ROWS, name)


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_plot_replaces_only_a_plot(suffix):
    figure = Figure(figsize=(1, 1))
    figure.text(0, 0, "irostereo plot")
    for _ in range(2):
        write_picture(figure, f"ours{suffix}")
    figure.savefig(f"theirs{suffix}")
    with pytest.raises(InputError, match="not an earlier plot"):
        write_picture(figure, f"theirs{suffix}")


def test_a_failure_midway_leaves_the_earlier_table_and_nothing_else():
    def batches():
        yield ROWS[:1]
        raise InputError("a broken input")

    for name in "r.csv", "r.parquet", "r.xlsx":
        write(ROWS, name)
        before = {file: file.read_bytes() for file in Path().iterdir()}
        for out in name, f"new/{name}":
            with pytest.raises(InputError, match="a broken input"):
                write_batches(batches(), out)
        assert {file: file.read_bytes() for file in Path().iterdir()} == before


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_and_an_open_file_are_written_to_and_not_replaced():
    os.mkfifo(pipe := Path("pipe"))
    (writer := threading.Thread(target=write, args=(ROWS, pipe), daemon=True)).start()
    assert (content := pipe.read_bytes()).startswith(b"author,label") and pipe.is_fifo()
    writer.join()
    Path("log").write_bytes(b"earlier\n")
    with Path("log").open("ab") as log:
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        write(ROWS, "link")
    assert Path("log").read_bytes() == b"earlier\n" + content


# PAN submissions

ANSWERS = ROWS.with_columns(lang=pl.lit("en"), decided=pl.lit("NI"))


def files(folder="."):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_a_submission_stays_in_its_folder_and_replaces_an_earlier_one():
    pan.write_submission(ANSWERS.with_columns(lang=pl.lit("../..")), "run")
    assert len({name.lower() for name in files() if name.startswith("run/en/")}) == len(files()) == len(IDS)
    roots = [ElementTree.parse(name).getroot() for name in files()]
    assert sorted(root.get("id") for root in roots) == sorted(author.replace("\x1b", "\ufffd") for author in IDS)
    assert {root.get("type") for root in roots} == {"NI"}
    pan.write_submission(ANSWERS.filter(author="007"), "run")
    assert files() == ["run/en/007.xml"]


def test_a_folder_of_other_things_is_never_replaced():
    Path("sub/en").mkdir(parents=True)
    Path("sub/en/a.xml").write_text('<author lang="en"><documents/></author>')
    for out, force in ("sub", False), ("sub", True), ("sub/en/a.xml", True), ("new.csv", True), (None, True):
        with pytest.raises(InputError):
            pan.write_submission(ANSWERS, out, force)
    pan.write_submission(ANSWERS.filter(author="007").with_columns(lang=pl.lit("es")), "sub", force=True)
    assert files("sub") == ["en/a.xml", "es/007.xml"]


def test_a_failed_submission_leaves_the_earlier_one(monkeypatch):
    pan.write_submission(ANSWERS, "run")
    before = sorted(Path().rglob("*"))
    monkeypatch.setattr(pan, "_file_name", lambda author, taken: "no/such/folder.xml")
    with pytest.raises(InputError, match="cannot be written"):
        pan.write_submission(ANSWERS, "run")
    assert sorted(Path().rglob("*")) == before
