"""The one contract that every registered method keeps."""

import io
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier

import irostereo
from irostereo.encoders import cache
from irostereo.models.registry import METHODS

SECRET = "zqxjvkw"  # a word of one author
LABELS = ["plain", "wry", "=odd"] * 6
# Unequal lengths, one post, equal posts (a complete graph), unlike posts (a graph with no edge), and no post.
ODD_FEEDS = [["one post"], ["same"] * 4, ["12345", "¿Qué tal?", "🙃", "a b c d e f g h"], []]


@pytest.fixture(scope="module")
def feeds(demo):
    feeds = [feed[: 1 + row % 7] for row, feed in enumerate(demo.feeds[: len(LABELS)])]
    feeds[5] = [f"{post} {SECRET}" for post in feeds[5]]
    return feeds


@pytest.fixture(scope="module", params=METHODS)
def fitted(request, feeds):
    return irostereo.method(request.param, preset="smoke", seed=1).fit(feeds, LABELS)


def answers(model, feeds):
    if hasattr(model, "predict_proba"):
        return model.predict_proba(feeds)
    return np.equal.outer(model.predict(feeds), model.classes_).astype(float)


def unpacked(data):
    yield data
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from unpacked(archive.read(name))


def test_any_feed_gets_one_of_three_classes(fitted):
    assert is_classifier(fitted)
    assert fitted.classes_.tolist() == sorted(set(LABELS))
    assert set(fitted.predict(ODD_FEEDS)) <= set(LABELS)
    assert_allclose(answers(fitted, ODD_FEEDS).sum(axis=1), np.ones(4), atol=1e-5)


def test_a_clone_with_the_same_seed_gives_the_same_answers(fitted, feeds):
    with cache.disabled():
        again = clone(fitted).fit(feeds, LABELS)
        assert_allclose(answers(again, feeds[:6]), answers(fitted, feeds[:6]), atol=1e-5)


def test_an_answer_does_not_depend_on_the_batch(fitted, feeds):
    assert_allclose(answers(fitted, feeds[3:4])[0], answers(fitted, feeds)[3], atol=1e-3)


def test_a_saved_model_answers_the_same_and_holds_no_post(fitted, feeds, tmp_path):
    irostereo.save(fitted, tmp_path / "model")
    loaded = irostereo.load(tmp_path / "model")
    assert [name for name in vars(fitted) if name not in vars(loaded)] == []
    assert_array_equal(loaded.predict(feeds[:6]), fitted.predict(feeds[:6]))
    assert_allclose(answers(loaded, ODD_FEEDS), answers(fitted, ODD_FEEDS), atol=1e-5)
    planted = [text.encode(encoding) for text in (SECRET, feeds[1][0][:30]) for encoding in ("utf-8", "utf-32-le")]
    assert not any(text in part for part in unpacked((tmp_path / "model").read_bytes()) for text in planted)


@pytest.mark.parametrize("name", METHODS)
def test_one_class_is_refused(name, feeds):
    with pytest.raises(irostereo.InputError, match="two classes"):
        irostereo.method(name, preset="smoke").fit(feeds, ["wry"] * len(feeds))
