"""The experts' arithmetic, against scikit-learn and against corpora whose truth is known."""

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge

from irostereo import Profiler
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
