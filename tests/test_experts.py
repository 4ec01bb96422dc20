"""The experts' arithmetic, against scikit-learn and against corpora whose truth is known."""

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge

from irostereo import Profiler
from irostereo.encoders.english_words import english_words
from irostereo.encoders.surface.batch import batches
from irostereo.encoders.surface.terms import terms_of
from irostereo.models.experts import ridge
from irostereo.models.judging.calibration import fit_calibration


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("most_rows", [0, 1000], ids=["iterative", "direct"])
def test_both_solvers_agree_with_dense_ridge_regression(classes, most_rows, monkeypatch):
    monkeypatch.setattr(ridge, "MOST_ROWS", most_rows)
    rng = np.random.default_rng(classes)
    dense = (rng.random((80, 500)) < np.geomspace(0.8, 0.005, 500)).astype(np.float32)
    targets, weights = ridge.signs(np.arange(80) % classes), rng.random(80) * (rng.random(80) < 0.8)
    regression = ridge.Regression(sparse.csr_array(dense), targets.shape[1])
    coefficients, intercepts = regression.solve(targets, weights, 5)
    expected = Ridge(5).fit(dense, targets, weights).predict(dense).reshape(targets.shape)
    assert_allclose(dense @ coefficients + intercepts, expected, atol=2e-3)
    assert regression.spread == pytest.approx(dense.var(axis=0).sum(), rel=1e-4)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_calibration_follows_the_true_gradient(classes, monkeypatch):
    rng, errors, minimize = np.random.default_rng(0), [], scipy.optimize.minimize

    def checked(loss, start, **settings):
        point = start + rng.normal(0, 0.3, len(start))
        errors.append(scipy.optimize.approx_fprime(point, lambda at: loss(at)[0]) - loss(point)[1])
        return minimize(loss, start, **settings)

    monkeypatch.setattr(scipy.optimize, "minimize", checked)
    scores = rng.normal(size=(200, 3, 1 if classes == 2 else classes))
    prior = rng.dirichlet(np.full(classes, 9))
    fit_calibration(scores, rng.integers(1, 50, 200), np.arange(200) % classes, rng.random(200), prior, unequal=True)
    assert np.abs(errors).max() < 1e-3


def word_order(labels, seed):
    """Every class uses the same words. Only which follows which tells them apart, across more than four characters."""
    rng, words = np.random.default_rng(seed), [f"the{letter * 3}{letter}end" for letter in "abcdefghijklmnopqrst"]

    def post(label):
        return " ".join(f"{words[at]} {words[(at + 1 + label) % 20]}" for at in rng.integers(20, size=3))

    return [[post(label) for _ in range(10)] for label in labels]


def test_pairs_of_words_are_found_among_many_classes():
    labels = np.arange(72) % 12
    model = Profiler(rounds=10).fit(word_order(labels, 0), labels)
    assert model.score(word_order(labels, 1), labels) > 0.9


def templated(labels, seed):
    """Both classes draw from the same words at the same rates. A bot opens all its posts with one of them."""
    rng, words = np.random.default_rng(seed), [f"x{a}{b}{c}" for a in "bcdfghjk" for b in "aeiou" for c in "lmnprstv"]
    openings = (rng.choice(words, 30 if label == "person" else 1).repeat(30)[::-1] for label in labels)
    return [[" ".join([first, *rng.choice(words, 8)]) for first in rng.permutation(own)[:30]] for own in openings]


def test_a_template_that_training_never_met_gives_a_bot_away():
    labels = np.resize(["bot", "person"], 60)
    training, new = templated(labels, 0), templated(labels, 1)
    assert Profiler(experts=["wording", "topics"]).fit(training, labels).score(new, labels) < 0.75
    assert Profiler(rounds=40).fit(training, labels).score(new, labels) > 0.95


FOODS = [
    "soup",
    "bread",
    "cheese",
    "pasta",
    "salad",
    "rice",
    "pizza",
    "sandwich",
    "noodles",
    "pie",
    "cake",
    "butter",
    "sausage",
    "bacon",
]
SPORTS = [
    "tennis",
    "rugby",
    "soccer",
    "golf",
    "hockey",
    "cricket",
    "baseball",
    "referee",
    "basketball",
    "volleyball",
    "league",
    "striker",
]


def test_a_word_that_nobody_wrote_in_training_counts_like_its_neighbours():
    def feeds(span):
        posts = [f"more {word} today" for word in FOODS[span] + SPORTS[span]]
        return [[post] for post in posts], ["food"] * len(FOODS[span]) + ["sport"] * len(SPORTS[span])

    assert Profiler(rounds=10).fit(*feeds(slice(8))).score(*feeds(slice(8, None))) == 1


@pytest.mark.parametrize("classes", [2, 3])
def test_the_associations_table_gives_the_scores_of_the_vectors(classes):
    rng, labels = np.random.default_rng(0), np.arange(30) % classes
    feeds = [[" ".join(rng.choice(FOODS + SPORTS, 4, replace=False))] for _ in labels]
    (expert,) = Profiler(experts=["associations"]).fit(feeds, labels).experts_

    places, vectors = english_words()
    rows = np.array([np.searchsorted(places, terms_of(feed).words) for feed in feeds])
    uses = np.bincount(rows.ravel(), minlength=len(places))
    uses[uses < 3] = 0
    weights = (0.001 / (0.001 + (uses + 1) / (uses.sum() + len(uses) / 4)))[rows]
    posts = np.einsum("pw,pwd->pd", weights, vectors[rows]) / np.linalg.norm(weights, axis=1, keepdims=True)
    expected = Ridge(posts.var(axis=0).sum()).fit(posts, ridge.signs(labels)).predict(posts)

    ((_, batch),) = batches([post for (post,) in feeds], hashtag_words=True)
    assert_allclose(expert.post_scores(batch), expected.reshape(30, -1), atol=0.005)
    assert len(set(expert.table_[1:, 0][uses == 0])) == 1  # a word of one or two authors leaves no trace
