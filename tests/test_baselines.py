from collections import Counter

import numpy as np
from numpy.testing import assert_allclose
from sklearn.preprocessing import StandardScaler

import irostereo
from irostereo.models.baselines import LDSE, ldse_features


def test_ldse_describes_a_training_author_by_the_others_counts(monkeypatch):
    random = np.random.default_rng(0)
    authors, labels = [Counter(random.choice(list("abcdefghijklmnop"), 7).tolist()) for _ in range(10)], [0, 1] * 5
    users = Counter(word for author in authors for word in author)

    def counts(label, without=None):
        own = (author for row, author in enumerate(authors) if labels[row] == label and row != without)
        return Counter(word for author in own for word in author.elements() if users[word] >= 3)

    expected = []
    for row, author in enumerate(authors):
        scales = [counts(label).total() / counts(label, row).total() for label in (0, 1)]
        mass = np.array([[counts(c, row)[word] * scales[c] for c in (0, 1)] for word in author if users[word] > 3])
        expected.append(ldse_features(mass / mass.sum(axis=1, keepdims=True), len(author)))
    seen, fit = [], StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda self, X, y=None: seen.append(X) or fit(self, X))
    LDSE().fit([[" ".join(author.elements())] for author in authors], labels)
    assert {2, 3, 4} <= set(users.values())
    assert_allclose(seen[0], expected, atol=1e-12)


def test_leaving_an_author_out_does_not_turn_a_small_corpus_upside_down(demo):
    assert irostereo.evaluate("ldse", demo).correct.mean() >= 0.7


def test_ldse_weighs_a_word_by_its_counts():
    model = LDSE().fit([["sure sure sure"], ["sure, and many more words"], ["sure"]], ["I", "I", "NI"])
    assert (model.terms_, model.weights_.tolist()) == (["sure"], [[0.8, 0.2]])
