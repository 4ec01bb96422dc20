"""The commands, as a user runs them."""

import ast
import csv
import io
import json
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from xml.sax.saxutils import escape

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import irostereo
from irostereo.app.cli import main
from irostereo.app.commands.settings import build
from irostereo.app.messages import as_flags
from irostereo.app.options import _METRICS, parser
from irostereo.data.demo import DEMO
from irostereo.evaluation.results import METRICS
from irostereo.models.registry import METHODS

OWN_METHOD = """
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from irostereo import FeedClassifier

class Words(FeedClassifier):
    def fit(self, X, y):
        feeds, targets = self._check_training(X, y)
        self.model_ = LogisticRegression().fit(self.vectors(feeds), targets)
        return self
    def vectors(self, X):
        return HashingVectorizer(n_features=512).transform(map(" ".join, X))
    def predict_proba(self, X):
        return self.model_.predict_proba(self.vectors(X))
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([*map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def write_pan(folder, corpus):
    folder.mkdir(parents=True)
    for author, feed in zip(corpus.ids, corpus.feeds, strict=True):
        documents = "".join(f"<document>{escape(post)}</document>" for post in feed)
        (folder / f"{author}.xml").write_text(f'<author lang="en"><documents>{documents}</documents></author>', "utf-8")
    (folder / "truth.txt").write_text("".join(map("{}:::{}\n".format, corpus.ids, corpus.labels)))
    return folder


def test_demo_prints_both_classes_and_writes_the_report(run):
    status, out, _ = run("demo")
    assert status == 0
    assert {line.split()[1] for line in out.splitlines()[1:]} >= {"I", "NI"}
    assert "demo_dry_commuter" in Path("irostereo-report.html").read_text("utf-8")


def test_train_predict_evaluate_and_explain(run, demo):
    training, test = write_pan(Path("a/en"), demo.take(range(22))), write_pan(Path("b/en"), demo.take(range(22, 32)))
    (training / "unlabelled.xml").write_text("<author><documents><document>hello</document></documents></author>")
    status, _, err = run("train", training, "--out", "model", "--set", "rounds=30", "--seed", "3")
    assert status == 0 and "Left out 1 of 23" in err
    assert (irostereo.load("model").rounds, irostereo.load("model").random_state) == (30, 3)

    rows = list(csv.DictReader(io.StringIO(run("predict", test, "--model", "model")[1])))
    assert list(rows[0]) == ["author", "label", "confidence", "posts", "status", "p_I", "p_NI"]
    truth = dict(zip(demo.ids, demo.labels, strict=True))
    right = sum((float(row["p_I"]) > 0.5) == (truth[row["author"]] == "I") for row in rows) / len(rows)
    saved = json.loads(run("evaluate", test, "--model", "model", "--json")[1])
    refitted = json.loads(run("evaluate", training, "--test", test, "--set", "rounds=30", "--seed", "3", "--json")[1])
    assert right == saved[0]["accuracy"] >= 0.8
    assert saved[0]["log_loss"] == pytest.approx(refitted[0]["log_loss"])

    assert run("predict", test, "--model", "model", "--format", "pan", "--out", "answers")[0] == 0
    assert len(list(Path("answers/en").iterdir())) == 10
    assert run("explain", test, "--model", "model", "--out", "r.html", "--author", demo.ids[22])[0] == 0
    assert demo.ids[23] not in Path("r.html").read_text("utf-8")


def test_evaluate_compares_methods(run):
    status, out, _ = run(
        "evaluate", DEMO, "--method", "ldse", "char-svm", "--folds", "2", "--set", "longest=2", "--json"
    )
    ldse, svm = json.loads(out)
    assert status == 0 and (ldse["method"], svm["method"]) == ("ldse", "char-svm")
    assert svm["log_loss"] is svm["ece"] is None and ldse["log_loss"] > 0
    assert ldse["intervals"]["accuracy"][0] < ldse["accuracy"] <= ldse["intervals"]["accuracy"][1]
    assert [ldse["p_against_best"], svm["p_against_best"]].count(None) == 1


def test_evaluate_keeps_the_keys_of_the_first_release_and_shows_each_class(run):
    command = "evaluate", DEMO, "--method", "char-svm", "ldse", "--folds", "2", "--metric", "macro_f1"
    found = json.loads(run(*command, "--json", "--out", "methods.csv")[1])
    keys = "method preset authors repeats accuracy macro_f1 log_loss ece intervals p_against_best seconds"
    assert [each["method"] for each in found] == ["char-svm", "ldse"] and found[0].keys() >= set(keys.split())
    best = max(each["macro_f1"] for each in found)
    assert [each["difference"] for each in found] == pytest.approx([each["macro_f1"] - best for each in found])
    assert pl.read_csv("methods.csv")["score"][0] == pytest.approx(best)
    rows = [line.split() for line in run(*command)[1].splitlines()]
    assert [row[1] for row in rows if row[:1] in (["I"], ["NI"])] == ["16"] * 4 and "macro_f1" in rows[-3]


def test_evaluate_keeps_groups_together_and_refuses_training_authors(run, demo):
    pairs = {author: f"pair {number // 2}" for number, author in enumerate(demo.ids)}
    pl.read_csv(DEMO).with_columns(pair=pl.col("author").replace_strict(pairs)).write_csv("paired.csv")
    found = json.loads(run("evaluate", "paired.csv", "--method", "ldse", "--groups", "pair", "--json")[1])
    assert found[0]["joined"] == 32
    assert run("train", DEMO, "--method", "ldse", "--out", "model")[0] == 0
    for scored in ("--method", "ldse", "--test", DEMO), ("--model", "model"):
        status, _, err = run("evaluate", DEMO, *scored)
        assert status == 2 and "--same-authors" in err
        assert run("evaluate", DEMO, *scored, "--same-authors")[0] == 0


@pytest.mark.parametrize(
    ("command", "function", "options"),
    [
        ("predict --per month --keep community", "predict", {"per": "month", "keep": "community"}),
        ("predict --model pan22 --error-rate 0.01", "predict", {"model": "pan22", "error_rate": 0.01}),
        ("predict --posts --keep community", "score_posts", {"keep": "community"}),
        ("prevalence --by community --per year", "prevalence", {"by": "community", "per": "year"}),
        ("contrast --control community --top 4", "contrast", {"controls": "community", "top": 4}),
        ("contrast --label-column community --top all", "contrast", {"label_column": "community", "top": None}),
    ],
)
def test_a_command_writes_the_table_of_its_function_and_may_be_run_again(run, command, function, options):
    name, *flags = command.split()
    for more in [], ["--plot", "picture.svg"]:
        assert run(name, DEMO, *flags, "--out", "table.parquet", *more)[:2] == (0, "")
        assert_frame_equal(pl.read_parquet("table.parquet"), getattr(irostereo, function)(DEMO, **options))
    assert "<svg" in Path("picture.svg").read_text("utf-8")
    other = "prevalence" if name == "predict" else "predict"
    assert "not an earlier table" in run(other, DEMO, "--out", "table.parquet")[2]


def test_evaluate_writes_its_table_and_picture_twice(run):
    for methods in ["ldse"], ["ldse", "char-svm"]:
        assert run("evaluate", DEMO, "--method", *methods, "--folds", "2", "--out", "t.tex", "--plot", "p.pdf")[0] == 0
    assert "char-svm" in Path("t.tex").read_text() and Path("p.pdf").read_bytes().startswith(b"%PDF")


def test_prevalence_is_corrected_by_a_labelled_sample(run, demo):
    pl.DataFrame({"author": demo.ids[:20], "label": demo.labels[:20]}).write_csv("sample.csv")
    rows = json.loads(run("prevalence", DEMO, "--labels", "sample.csv", "--format", "json")[1])
    assert rows == irostereo.prevalence(DEMO, labels="sample.csv").to_dicts() != irostereo.prevalence(DEMO).to_dicts()


def test_describe(run):
    assert json.loads(run("describe", "--json")[1]) == irostereo.describe().to_dict()
    assert run("describe", "pan22")[1] == run("describe", "--model", "pan22")[1] == f"{irostereo.describe('pan22')}\n"


def test_a_submission_is_by_the_benchmark_model_unless_another_is_named(run):
    def answers(*model):
        assert run("predict", DEMO, "--format", "pan", "--out", "sub", *model)[0] == 0
        return ["NI" if '"NI"' in file.read_text() else "I" for file in sorted(Path("sub/en").iterdir())]

    assert answers() == answers("--model", "pan22") != answers("--model", "irony")


def test_a_method_of_ones_own_is_opened_only_on_trust(run):
    Path("own_words.py").write_text(OWN_METHOD)
    assert run("train", DEMO, "--method", "own_words:Words", "--out", "model")[0] == 0
    status, _, err = run("predict", DEMO, "--model", "model")
    assert status == 2 and "--trust own_words:Words" in err
    assert run("predict", DEMO, "--model", "model", "--trust", "own_words:Words")[1].count(",ok,") == 32


def test_the_options_of_reading_reach_the_reader(run):
    for number in range(8):
        rows = "".join(f"0{day}/02/2024,post {day} of {number},{'NA' if number % 2 else 'EU'}\n" for day in (1, 2))
        Path(f"account{number}.csv").write_text(f"day,said,region\n{rows}")
    command = "train", *Path().glob("*.csv"), "--method", "ldse", "--out", "model", "--text-column", "said"
    assert "--author-from file" in run(*command)[2]
    options = "--author-from file --label-column region --keep-label NA --time-column day --date-order day-first"
    assert run(*command, *options.split())[0] == 0
    assert irostereo.load("model").classes_.tolist() == ["EU", "NA"]


def test_methods_lists_the_registry(run):
    assert [line.split()[0] for line in run("methods")[1].splitlines()] == list(METHODS)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("predict nowhere.csv", ["nowhere.csv"]),
        ("predict broken", ["a.xml", "line"]),
        ("predict good --model nowhere", ["nowhere", "no model"]),
        ("predict good --model one.csv", ["one.csv", "not a model"]),
        ("predict good --error-rate 5", ["between 0 and 1"]),
        ("predict one.csv --out one.csv", ["one.csv", "overwrite"]),
        ("train one.csv --out model", ["one.csv", "two classes"]),
        ("train good --out good/truth.txt", ["truth.txt", "overwrite"]),
        ("train good --out broken", ["broken", "is a folder"]),
        ("train good --out one.csv", ["one.csv", "not an earlier model", "--force"]),
        ("train good --out new.csv", ["new.csv", ".irostereo"]),
        ("predict good --out model", ["model", "not an earlier table of predictions"]),
        ("predict --out one.csv unlabelled.csv", ["one.csv", "not an earlier table"]),
        ("predict good --out rows.xls", ["rows.xls", ".xlsx"]),
        ("predict good --format parquet", ["--out"]),
        ("predict good --format pan", ["--out"]),
        ("predict good --format pan --out broken", ["broken", "not an earlier PAN output"]),
        ("predict good --out one.csv/rows.csv", ["not a writable folder"]),
        ("predict good --jobs 0", ["--jobs must"]),
        ("predict good mine.irostereo", ["mine.irostereo", "--model"]),
        ("evaluate good --method pan22", ["pan22", "--model"]),
        ("predict good --plot rows.jpg", ["rows.jpg", ".png"]),
        ("predict good --posts --error-rate 0.1", ["--posts", "--error-rate."]),
        ("predict good --format pan --out sub --keep x", ["--format pan", "--keep."]),
        ("predict one.csv --per month", ["--time-column"]),
        ("predict one.csv --keep party", ["party", "text"]),
        ("prevalence one.csv --by party", ["party", "text"]),
        ("prevalence good --out one.csv", ["not an earlier table of prevalence"]),
        ("contrast good --top 0", ["--top"]),
        ("contrast good --lexicon ghost.txt --out ghost.txt --force", ["overwrite"]),
        ("contrast unlabelled.csv", ["--label"]),
        ("describe one.csv", ["one.csv", "not a model"]),
        ("evaluate good --same-authors", ["--test"]),
        ("evaluate good --json --format md", ["--json", "--format"]),
        ("evaluate good --test one.csv --out one.csv --force", ["overwrite"]),
        ("explain good --out ghost.txt", ["ghost.txt", "not an earlier report"]),
        ("explain good --out report.pdf", ["report.pdf", ".html"]),
        ("demo --out one.csv", ["one.csv", "not an earlier report"]),
        ("train good --out model --set n_jobs=0", ["n_jobs"]),
        ("train good --out model --set seed=1.5", ["--set seed", "1.5"]),
        ("train good --out model --set rounds=true", ["rounds=true"]),
        ("train good --out model --set random_state=-1", ["random_state"]),
        ("train good --out model --method ldse --set C=NaN", ["C=NaN"]),
        ("train good --out model --method char-svm --set longest=0", ["longest"]),
        ("evaluate good --folds 2 --method ldse char-svm --set longest=-3", ["longest"]),
        ("train good --out model --method os:path", ["os:path"]),
        ("train good --out model --method sklearn.svm:SVC", ["sklearn.svm:SVC"]),
        ("train good --out model --method sklearn.pipeline:Pipeline", ["sklearn.pipeline:Pipeline"]),
        ("train good --out model --labels ghost.txt", ["ghost"]),
        ("train good --out model --method defualt", ["defualt", "default"]),
        ("train good --out model --set rouns=3", ["rouns", "rounds"]),
        ("train good --out model --set rounds=many", ["rounds=many"]),
        ("train good --out model --method char-svm --set C=-1", ["'C'"]),
        ("train unlabelled.csv --out model", ["unlabelled.csv", "--label"]),
        ("evaluate good", ["good", "Too few authors", "--folds 3"]),
        ("evaluate good --model model --method ldse", ["--model", "--method"]),
        ("evaluate one.csv --model model", ["one.csv", "classes"]),
        ("explain good --out r.html --author nobody", ["nobody"]),
    ],
)
def test_a_mistake_is_one_message_and_leaves_the_model_whole(run, demo, command, words):
    write_pan(Path("good"), demo.take(range(6)))
    Path("broken").mkdir()
    Path("broken/a.xml").write_text("<author><documents><document>cut off")
    Path("one.csv").write_text("author,text,label\na,hi,x\nb,ho,x\n")
    Path("unlabelled.csv").write_text("author,text\na,hi\n")
    Path("ghost.txt").write_text("ghost:::I\n")
    irostereo.save(irostereo.load(), "model")
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    status, out, err = run(*command.split())
    assert (status, out) == (2, "")
    assert all(word in err.splitlines()[-1] for word in words), err
    assert before == {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", METHODS)
def test_every_method_refuses_a_value_of_the_wrong_type_and_takes_its_own(name):
    if METHODS[name].needs_papers:
        pytest.importorskip("torch")

    def built(key, value):
        return build([name], Namespace(settings=[(key, value)], preset=None, seed=0, data_dir=None))[name]

    for key, usual in irostereo.method(name).get_params().items():
        if type(usual) in (bool, int, float):
            assert built(key, usual).get_params()[key] == usual
            with pytest.raises(irostereo.InputError, match=f"--set {key}="):
                built(key, "no" if isinstance(usual, bool) else True)


def test_a_fault_in_a_method_of_ones_own_gives_its_line(run):
    Path("faulty.py").write_text(OWN_METHOD.replace("return self\n", "return 1 / 0\n"))
    status, _, err = run("evaluate", DEMO, "--method", "faulty:Words")
    assert status == 2 and "ZeroDivisionError" in err and "faulty.py, line 10" in err


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Name it with text_column=.", "Name it with --text-column."),
        ("Give labels= or label_column=, or folds=3.", "Give --labels or --label-column, or --folds 3."),
        ('The model\'s class: pass trust="a.b:C" (or trust=["a:B", "c:D"]).', None),
        ("No column 'use text_column= here' or \"it's folds=3 \".", "same"),
        ("posts/labels=3: and my folds=2 : Profiler(seed=0) has rounds=3 and mytest=.", "same"),
    ],
)
def test_python_arguments_become_flags_and_the_users_text_stays(message, expected):
    trusting = "The model's class: pass --trust a.b:C (or --trust a:B --trust c:D)."
    options = parser().parse_args(["evaluate", "my folds=2"])
    assert as_flags(message, options) == {"same": message, None: trusting}.get(expected, expected)


@pytest.mark.parametrize(
    "command",
    [
        "predict linked --out posts.csv",
        "predict deeper --out posts.csv",
        "predict deeper --out linked/new.csv",
        "predict ~/posts.csv --out posts.csv",
        "predict posts.csv --out ~/posts.csv",
        "predict posts.csv --out linked/link.csv",
        "predict posts.csv --out linked/../posts.csv",
        "predict posts.csv --model ~/model --out model",
        "predict linked --format pan --out .",
        "train linked --out posts.csv",
        "train posts.csv --labels ~/labels.txt --out labels.txt",
        "train posts.csv --method jang --set dictionary=labels.txt --out labels.txt",
        "explain ~/linked --out posts.csv",
        "train deeper/down --out deeper/truth.txt",
    ],
)
def test_an_input_is_never_replaced_even_by_force(run, command, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(Path.cwd()))
    for name in "posts.csv", "model", "labels.txt":
        shutil.copy(DEMO, name)
    for folder in "linked", "deeper/down":
        Path(folder).mkdir(parents=True)
    Path("linked/link.csv").symlink_to("../posts.csv")
    Path("deeper/truth.txt").write_text("a:::I\n")
    Path("deeper/down/a.xml").write_text("<author><document>Hi</document></author>")
    Path("deeper/down/across").symlink_to("../../linked")
    Path("deeper/down/back").symlink_to(".")
    status, _, err = run(*command.split(), "--force")
    assert status == 2 and "would overwrite or mix with the input" in err


def test_earlier_outputs_are_replaced_and_other_files_by_force(run, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(Path.cwd()))
    shutil.copy(Path(__file__).parent / "stored" / "format1-ldse.irostereo", "model")
    Path("r.html").write_text("<!doctype html>\n<title>irostereo report</title>")
    Path("rows.csv").touch()
    for command, out in ("train --method ldse", "model"), ("predict", "rows.csv"), ("explain", "r.html"):
        arguments = command.split()[0], DEMO, *command.split()[1:], "--out", f"~/{out}"
        assert run(*arguments)[0] == run(*arguments)[0] == 0
        Path(out).write_text("my notes")
        assert run(*arguments)[0] == 2 and Path(out).read_text() == "my notes"
        assert run(*arguments, "--force")[0] == 0 and Path(out).stat().st_size > 100


def test_a_submission_is_made_language_by_language(run):
    for language in "es", "en":
        Path(language).mkdir()
        Path(language, "a.xml").write_text(f'<author lang="{language}"><document>Hola</document></author>')
        assert run("predict", language, "--format", "pan", "--out", "sub")[0] == 0
    assert sorted(path.as_posix() for path in Path("sub").rglob("*.xml")) == ["sub/en/a.xml", "sub/es/a.xml"]


def test_the_manual_names_every_command_and_option():
    page = (Path(__file__).parents[1] / "docs" / "command-line.md").read_text("utf-8")
    for name, command in parser()._subparsers._group_actions[0].choices.items():
        flags = [action.option_strings[0] for action in command._actions[1:] if action.option_strings]
        assert [word for word in [f"`{name}", *flags] if word not in page] == []
    assert set(_METRICS) == set(METRICS)


def test_type_checkers_are_shown_the_names_that_the_package_gives():
    tree = ast.parse(Path(irostereo.__file__).read_text("utf-8"))
    shown = {
        alias.asname: node.module.removeprefix("irostereo.")
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    assert shown == irostereo._HOMES and all(callable(getattr(irostereo, name)) for name in shown)


NOT_FOR_SCORING = {"torch", "lightgbm", "matplotlib", "skops", "dask", "pandas", "scipy.stats", "scipy.optimize"}
NOT_FOR_SCORING |= {"sklearn.model_selection", "sklearn.pipeline", "sklearn.preprocessing", "sklearn.linear_model"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "polars"}),
        (["predict", str(DEMO)], NOT_FOR_SCORING),
        (["predict", str(DEMO), "--model", "pan22"], NOT_FOR_SCORING),
    ],
)
def test_heavy_imports_wait_until_they_are_needed(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "irostereo", *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {line.split()[-1] for line in trace.splitlines() if line} & unwanted
