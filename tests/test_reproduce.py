import json
from pathlib import Path

import pytest

from irostereo import InputError
from irostereo.app import reproduce as runner
from irostereo.app.reproduce import estimate, experiments, reproduce

nbformat = pytest.importorskip("nbformat")
papermill = pytest.importorskip("papermill")

MINE = """
import os
from pathlib import Path
from sklearn.dummy import DummyClassifier

class Steady(DummyClassifier):
    def fit(self, X, y):
        with open("fits.log", "a") as log:
            log.write("fit ")
        return super().fit(X, y)

class Fragile(DummyClassifier):
    def fit(self, X, y):
        if Path("kill").exists():
            os._exit(1)
        return super().fit(X, y)
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IROSTEREO_DATA", raising=False)


def test_it_goes_past_failures_resumes_after_a_kill_and_takes_a_users_method(tmp_path, monkeypatch):
    Path("own_methods.py").write_text(MINE)
    Path("kill").touch()
    broken = nbformat.read(experiments()["leaderboard"], as_version=4)
    broken.cells[2:] = [nbformat.v4.new_code_cell("1 / 0")]
    nbformat.write(broken, "broken.ipynb")
    known = {"broken": tmp_path / "broken.ipynb"} | experiments()
    monkeypatch.setattr(runner, "experiments", lambda: known)
    options = {"out": tmp_path / "out", "settings": {"methods": [], "add": "own_methods:Steady,own_methods:Fragile"}}

    first, second = reproduce(["broken", "leaderboard"], **options)
    assert "ZeroDivisionError" in first.error and first.notebook.exists() and "DeadKernel" in second.error
    assert not list(Path("out/data/results").iterdir())

    Path("kill").unlink()
    (outcome,) = reproduce(["leaderboard"], **options)
    assert outcome.error is None and not second.notebook.exists()
    assert Path("fits.log").read_text() == "fit " * 5
    assert "own\\_methods:Fragile" in Path("out/figures/leaderboard_table.md").read_text("utf-8")
    assert str(tmp_path) not in outcome.notebook.read_text("utf-8")
    assert json.loads(Path("out/data/results/leaderboard.json").read_bytes())["preset"] == "smoke"


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["jung"], {}, "no experiment 'jung'"),
        (["jang"], {"preset": "gpu"}, "no preset"),
        (["jang"], {"settings": {"spilts": 3}}, "no parameter spilts"),
        (["leaderboard"], {"settings": {"spilts": 3}}, "no setting 'spilts'"),
        (["leaderboard"], {"settings": {"jang.sahre": 3}}, "no parameter sahre"),
        (["jang"], {"settings": {"splits": "many"}}, "splits"),
        (["jang"], {"settings": {"seed": 3}}, "its own option"),
        (["jang"], {"settings": {"jang.preset": 3}}, "jang.preset"),
        (["jang"], {"settings": {"share": True}}, "share=true"),
        (["jang"], {"corpus": "nowhere"}, "nowhere"),
        (["jang"], {"test": "nowhere"}, "nowhere"),
        (["jang", "leaderboard"], {"preset": "cpu"}, r"(?s)data_dir=.*tweeteval-irony \(for leaderboard\).*mbti"),
    ],
)
def test_mistakes_are_refused_before_any_work(names, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        reproduce(names, **options)
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_things_is_refused(tmp_path):
    Path("data/results").mkdir(parents=True)
    Path("figures").mkdir()
    Path("figures/README.md").write_text("The figures of my thesis")
    with pytest.raises(InputError, match="neither empty nor an earlier output"):
        reproduce(["jang"], out=tmp_path)
    with pytest.raises(InputError, match="overwrite or mix"):
        reproduce(["jang"], corpus=tmp_path, out=tmp_path / "out", force=True)


def test_an_installation_without_its_experiments_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "RESOURCES", tmp_path / "irostereo" / "resources")
    with pytest.raises(InputError, match="lacks the experiments"):
        reproduce()


@pytest.mark.parametrize("name", experiments())
def test_every_notebook_takes_the_common_parameters_and_by_default_writes_nothing(name):
    parameters = papermill.inspect_notebook(str(experiments()[name]))
    assert set(runner._COMMON) <= parameters.keys()
    assert (parameters["out"]["default"], parameters["preset"]["default"]) == ("None", '"smoke"')


def test_every_paper_has_an_estimate():
    assert "unknown" not in estimate(list(runner.PAPERS), "paper") + estimate(list(runner.PAPERS), "cpu")
