"""The committed results are complete, and each table and figure is the one that its record describes."""

import hashlib
import json
import re
from pathlib import Path

import pytest

from irostereo.papers.records import FIGURES, NOTEBOOKS, figure_checksums, index, read_records, table_files

ROOT = Path(__file__).parents[1]
COMMITTED = read_records(ROOT)
IN_THE_PAPERS = {
    "labadie": ["table1", "table2", "table3"],
    "tavan": ["table1", "figure1", "figure2"],
    "jang": ["table1", "table2", "table3"],
    "yang": ["table1", "table2", "figure1", "figure2"],
    "qin": ["table1", "table2", "table3", "figure1", "figure2"],
    "leaderboard": ["table", "cost"],
}


@pytest.mark.parametrize(("name", "expected"), IN_THE_PAPERS.items())
def test_every_table_and_figure_was_made_from_the_real_corpus(name, expected):
    record = COMMITTED[name]
    assert set(expected) <= record["tables"].keys() | record["figures"].keys()
    assert (record["preset"], record["corpus"]["authors"], record["corpus"]["posts"]) == ("cpu", 420, 84_000)
    assert record["verdicts"] and record["deviations"]


@pytest.mark.parametrize("name", ["tavan", "jang", "yang", "qin"])
def test_a_finished_paper_rests_on_whole_models_and_has_its_official_test(name):
    record = COMMITTED[name]
    assert not [model for model in record["models"] if "block" in model]
    assert record["test_corpus"]["authors"] == 180 and any(step.startswith("test ") for step in record["steps"])


@pytest.mark.parametrize("name", COMMITTED)
def test_the_files_match_their_record(name):
    for file, content in table_files(COMMITTED[name]).items():
        assert (ROOT / FIGURES / file).read_bytes() == content, file
    for file, checksum in figure_checksums(COMMITTED[name]).items():
        assert hashlib.sha256((ROOT / FIGURES / file).read_bytes()).hexdigest() == checksum, file


@pytest.mark.parametrize("name", COMMITTED)
def test_the_executed_notebook_shows_the_recorded_tables_and_no_machine_path(name):
    text = (ROOT / NOTEBOOKS / f"{name}.ipynb").read_text("utf-8")
    outputs = [output for cell in json.loads(text)["cells"] for output in cell.get("outputs", [])]
    shown = {"".join(output.get("data", {}).get("text/markdown", [])).encode() for output in outputs}
    assert {content for file, content in table_files(COMMITTED[name]).items() if file.endswith(".md")} <= shown
    assert not re.search(r"[\"' (]/(home|Users|tmp|opt|root|work|usr)/", text + json.dumps(COMMITTED[name]))


def test_the_index_lists_every_file():
    page = (ROOT / FIGURES / "README.md").read_text("utf-8")
    assert page == index(COMMITTED)
    files = {file.relative_to(ROOT / FIGURES).as_posix() for file in (ROOT / FIGURES).rglob("[!.]*.*")}
    assert files - {"README.md"} == set(re.findall(r"\]\(([^.][^)]*)\)", page))
