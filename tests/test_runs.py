import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo import InputError, evaluate
from irostereo.encoders import cache
from irostereo.evaluation.plots import dot_plot
from irostereo.evaluation.tables import Score, Table, accuracy, reported
from irostereo.models.registry import METHODS, method, preset_settings
from irostereo.papers.claims import models_in
from irostereo.papers.leaderboard import NOT_RUN, copy_recorded, entries_of, standings
from irostereo.papers.records import read_records, shareable, write_record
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


def recorded(name, folder, **options):
    run = Run("leaderboard", **options)
    run.method(name)
    return copy_recorded(run, name, folder)


def test_a_recorded_evaluation_is_taken_only_under_the_same_conditions(tmp_path):
    run = Run("example", out=tmp_path)
    made = run.evaluate("jang", "its label")
    run.finish()
    evaluation, official, note = recorded("jang", tmp_path)
    assert (evaluation.predicted == made.predicted).all() and (official, note) == (NEEDS_TEST, "")
    for other in ({"seed": 1}, {"preset": "cpu"}, {"settings": {"jang.share": 0.5}}):
        assert recorded("jang", tmp_path, **other) is None


def test_a_method_recorded_with_other_settings_says_so_and_nothing_of_it_is_run(tmp_path, posts, capsys):
    run = Run("example", out=tmp_path, settings={"jang.share": 0.5})
    run.evaluate("jang")
    run.finish()
    capsys.readouterr()
    run = Run("leaderboard", test_corpus=posts)
    (entry,) = entries_of(run, "jang", tmp_path)
    assert "share=0.5" in entry.score.note and entry.official == NOT_RUN and not capsys.readouterr().err
    assert run.record["methods"]["jang"]["share"] == 0.5
    assert recorded("jang", tmp_path, settings={"jang.share": 0.9}) is None


def test_the_committed_records_spare_a_user_every_method_of_the_leaderboard():
    root, run = Path(__file__).parents[1], Run("leaderboard", preset="cpu")
    run.record["corpus"] = read_records(root)["leaderboard"]["corpus"]
    for name in run.settings["methods"]:
        run.method(name)
        assert len(copy_recorded(run, name, root)[0].rows) in (84, 420), name


def test_each_entry_is_trained_on_the_corpus_and_scored_on_the_test_and_the_paper_gets_its_own(tmp_path, posts):
    run = Run("leaderboard", test_corpus=posts, out=tmp_path)
    ours, theirs = entries_of(run, "jang")
    assert ours.official == accuracy(evaluate(method("jang"), run.corpus, test=run.test, same_authors=True))
    assert "development estimate" in ours.score.note and not theirs.score.note
    assert (ours.reported, theirs.reported.value) == (None, 0.9167)
    run.finish()
    assert recorded("jang", tmp_path, test_corpus=posts)[1] == ours.official


def test_standings_test_each_method_against_the_leader():
    run = Run("leaderboard")
    good, bad = (entries_of(run, name)[0] for name in ("jang", DUMMY))
    leader, other = standings([bad, good], len(run.corpus))
    assert (leader["method"], leader["p (Holm)"]) == ("jang", None)
    assert other["against the leader"] == pytest.approx(bad.score.value - good.score.value)
    assert len(standings([good], len(run.corpus))) == 1


def authors_of(estimator, corpus):
    return len(corpus)


def test_a_caption_names_the_models_and_corpus_of_its_own_steps(demo):
    run = Run("example")
    run.step("cut", authors_of, run.method("kernel+", model="our/small", layers=2), demo.take(range(10)))
    run.table("only", "The only step.", [{"a": 1}])
    run.step("whole", authors_of, run.method("kernel+", model="our/large", layers=None), run.corpus)
    for name in "cut", "whole":
        run.table(name, "One step.", [{"a": 1}], [name])
    only, cut, whole = (table["caption"] for table in run.record["tables"].values())
    assert cut.endswith("models: our/small (first 2 blocks).)") and whole.endswith("corpus; models: our/large.)")
    assert all("10 authors" in caption and "demo" not in caption for caption in (only, cut))


def test_a_published_figure_inside_our_interval_is_undecided(posts):
    run = Run("example", posts)
    for figure in 0.80, 0.84, 0.89, 0.95:
        run.verdict_on("It reaches.", Score(0.87, 0.83, 0.90), figure)
    run.verdict_on("It reaches.", NEEDS_TEST, 0.5)
    findings = [verdict["finding"] for verdict in run.record["verdicts"]]
    assert findings == ["supported", "undecided", "undecided", "not supported", "undecided"]


@pytest.mark.parametrize("preset", ["cpu", "paper"])
def test_no_model_is_cut_and_no_fold_left_out_beyond_smoke(preset):
    models = models_in([shareable(method(name, preset)) for name in METHODS])
    assert len(models) >= 5 and not [model for model in models if "(first" in model]
    assert not any(preset_settings(f"experiment-{name}", preset)["first_folds"] for name in ("labadie", "yang", "qin"))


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
