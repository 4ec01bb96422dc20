"""What a model says of itself, and that it knows its own corpus."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import recall_score

import irostereo
from irostereo import Corpus, InputError
from irostereo.evaluation.protocols import score
from irostereo.models.abilities import abilities
from irostereo.models.files.storage import FORMAT_VERSION
from irostereo.study.description import describe

STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def training(demo):
    return demo.take(range(4, 30))


@pytest.fixture(scope="module")
def saved(training, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "mine.irostereo"
    irostereo.save(irostereo.Profiler().fit(training.feeds, training.labels), path)
    return path


def test_a_file_tells_its_corpus_and_its_held_out_scores(saved, training):
    found = json.loads(json.dumps(describe(saved).to_dict()))
    assert (found["method"], found["file"]["format_version"]) == ("Profiler", FORMAT_VERSION)
    assert found["trained_on"]["classes"] == {label: training.labels.count(label) for label in ("I", "NI")}
    assert found["trained_on"]["posts"] == sum(map(len, training.feeds))
    can = abilities(model := irostereo.load(saved))
    rows = can.held_out.whole
    recalls = recall_score(can.held_out.targets[rows], can.decide(can.held_out.probabilities[rows]), average=None)
    np.testing.assert_allclose([each["recall"] for each in found["held_out"]["classes"]], recalls)
    assert describe(model).to_dict() == found | {"file": None}
    assert "26 authors" in str(describe(saved)) and not any(author in str(found) for author in training.ids)


def test_a_model_is_not_scored_on_its_own_corpus_in_any_order(saved, training):
    model = irostereo.load(saved)
    disguised = Corpus([*map(str, range(26))], [feed[::-1] for feed in training.feeds[::-1]], training.labels[::-1])
    with pytest.raises(InputError, match="trained on these very authors"):
        score(model, disguised)
    assert len(score(model, disguised, same_authors=True).truth) == 26


@pytest.mark.parametrize("name", ["default", "ldse", "pipeline", "ensemble"])
def test_files_of_the_first_format_are_described(name):
    found = describe(STORED / f"format1-{name}.irostereo")
    assert found.file["format_version"] == 1 and len(found.classes) >= 2
    assert found.trained_on is None and "not recorded" in str(found)


@pytest.mark.parametrize(
    ("model", "message"), [(irostereo.Profiler(), "not fitted"), ([], "not a list"), ("nowhere", "nowhere")]
)
def test_what_is_no_model_is_explained(model, message):
    with pytest.raises(InputError, match=message):
        describe(model)
