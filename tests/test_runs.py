import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo import InputError
from irostereo.encoders import cache
from irostereo.evaluation.plots import dot_plot
from irostereo.evaluation.tables import Score, Table, accuracy, reported
from irostereo.papers.leaderboard import recorded_evaluation, standings
from irostereo.papers.records import read_records, write_record
from irostereo.papers.runs import NEEDS_TEST, Run

DUMMY = "sklearn.dummy:DummyClassifier"


@pytest.fixture
def posts(tmp_path, demo):
    with (tmp_path / "posts.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(f"author{row}", post, demo.labels[row]) for row, feed in enumerate(demo.feeds) for post in feed]
        csv.writer(file).writerows([("author", "text", "label"), *rows])
    return tmp_path / "posts.csv"


def test_a_step_runs_once_for_each_input_whatever_the_run(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("IROSTEREO_CACHE", str(tmp_path))
    first = Run("one").evaluate("jang")
    again = Run("two").evaluate("jang", "another label")
    assert again.cpu_seconds == first.cpu_seconds and (again.predicted == first.predicted).all()
    Run("seed", seed=1).evaluate("jang")
    Run("set", settings={"jang.share": 0.5}).evaluate("jang")
    assert [line.partition(":")[0] for line in capsys.readouterr().err.splitlines()] == ["one", "seed", "set"]


def test_the_same_seed_gives_the_same_files_from_cold(tmp_path, posts, demo):
    for out in ("a", "b"):
        with cache.disabled():
            run = Run("example", posts, posts, out=tmp_path / out, data_dir=tmp_path)
            score = accuracy(run.evaluate("jang", classifier="tree"))
            run.table("table1", "Scores.", [{"ours": score, "test": run.official("jang")}])
            run.figure("figure1", dot_plot({"jang": score}), "A score.")
            run.finish()
    a, b = ({file.name: file.read_bytes() for file in (tmp_path / out / "figures").iterdir()} for out in "ab")
    assert a == b and len(a) == 6
    record = (tmp_path / "a" / "data" / "results" / "example.json").read_text("utf-8")
    assert not any(private in record for private in (str(tmp_path), "author7", demo.feeds[0][0]))
    assert json.loads(record)["hardware"]["threads"] >= 1
    assert Run("example", posts).official("jang") == NEEDS_TEST


def test_a_record_survives_its_compact_layout(tmp_path):
    record = Run("example").record | {"odd": [[1, -2.5], [], [True, None], "a\n 1", {"t": [False]}, ["f"]]}
    write_record(record, {}, tmp_path)
    assert read_records(tmp_path)["example"] == record


def test_a_new_run_removes_only_its_own_stale_files_and_smoke_spares_real_results(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "example_notes.md").write_text("mine")
    for table in ("old", "new"):
        run = Run("example", preset="cpu", out=tmp_path)
        run.table(table, "A table.", [{"a": 1}])
        run.finish()
    assert sorted(file.name for file in tmp_path.glob("figures/e*.md")) == ["example_new.md", "example_notes.md"]
    with pytest.raises(InputError, match="smoke run would replace"):
        Run("example", out=tmp_path)


def test_a_recorded_evaluation_is_taken_only_under_the_same_conditions(tmp_path):
    run = Run("example", out=tmp_path)
    made = run.evaluate("jang", "its label")
    run.finish()
    assert (recorded_evaluation(Run("leaderboard"), "jang", tmp_path).predicted == made.predicted).all()
    for other in ({"seed": 1}, {"preset": "cpu"}, {"settings": {"jang.share": 0.5}}):
        assert recorded_evaluation(Run("leaderboard", **other), "jang", tmp_path) is None


def test_standings_test_each_method_against_the_leader():
    run = Run("example")
    good, bad = run.evaluate("jang"), run.evaluate(DUMMY)
    leader, other = standings([bad, good], len(run.corpus))
    assert (leader["method"], leader["p (Holm)"]) == ("jang", None)
    assert other["against the leader"] == pytest.approx(bad.correct.mean() - good.correct.mean())
    assert len(standings([good], len(run.corpus))) == 1


@given(st.text("ab |*\n<=&%_\\$[](){}", max_size=12))
def test_text_stays_text_in_every_format(text):
    table = Table.of("Caption.", [{"name": text, "score": Score(0.5, 0.25, 0.75)}])
    row = table.markdown().splitlines()[-1].replace("\\\\", "")
    assert row.count("|") - row.count("\\|") == 3 and row.count("<") == row.count("\\<")
    latex = table.latex()
    assert latex.count("&") - latex.count("\\&") == 2 and latex.count("%") == latex.count("\\%")
    cell, *numbers = list(csv.reader(io.StringIO(table.csv())))[1]
    assert cell.removeprefix("'") == text and not cell.startswith("=") and numbers == ["0.5", "0.25", "0.75"]


def test_the_notes_on_tavans_accuracies_follow_from_arithmetic():
    subsets = [
        "P",
        "I",
        "E",
        "C",
        "C+P",
        "C+I",
        "C+E",
        "P+I",
        "P+E",
        "E+I",
        "C+I+P",
        "C+I+E",
        "C+P+E",
        "P+I+E",
        "C+I+E+P",
    ]
    columns = [f"{classifier} {folds} accuracy" for classifier in ("GB", "SVM") for folds in (5, 10)]
    for score in (reported("tavan", "table1", subset, column) for subset in subsets for column in columns):
        assert bool(score.note) == (np.abs(np.arange(421) / 4.2 - score.value).min() > 0.011)
