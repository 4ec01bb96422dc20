import numpy as np
import pytest
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import irostereo
from irostereo import InputError
from irostereo.models.ensembles import Ensemble


def on_words(classifier):
    return make_pipeline(CountVectorizer(preprocessor=" ".join), classifier)


SOFT = [on_words(MultinomialNB(alpha=20)), on_words(KNeighborsClassifier(1)), on_words(KNeighborsClassifier(3))]
NAMED = list(zip("abc", SOFT, strict=True))
LABELS = list("xyz") * 6


@pytest.mark.parametrize(
    ("ours", "theirs", "output"),
    [
        (Ensemble(SOFT, weights=[3, 1, 2]), VotingClassifier(NAMED, voting="soft", weights=[3, 1, 2]), "predict_proba"),
        (Ensemble(SOFT, "hard", [3, 1, 2]), VotingClassifier(NAMED, weights=[3, 1, 2]), "predict"),
        (
            Ensemble(SOFT, "stack"),
            StackingClassifier(NAMED, cv=StratifiedKFold(5, shuffle=True, random_state=0)),
            "predict_proba",
        ),
    ],
)
def test_the_rules_are_scikit_learns(ours, theirs, output, demo):
    first, second = (
        getattr(each.fit([*map(list, demo.feeds[:18])], LABELS), output)(demo.feeds[18:]) for each in (ours, theirs)
    )
    assert first.tolist() == (second.tolist() if output == "predict" else pytest.approx(second))


@pytest.mark.parametrize("threshold", [0, 1, 2, 3])
def test_the_positive_class_needs_more_than_k_votes(threshold, demo):
    ensemble = Ensemble(SOFT, "hard", threshold=threshold, positive="y").fit(demo.feeds[:18], list("xy") * 9)
    votes = sum(member.predict(demo.feeds) == "y" for member in ensemble.members_)
    assert ((ensemble.predict(demo.feeds) == "y") == (votes > threshold)).all()
    assert not hasattr(ensemble, "predict_proba")


@pytest.mark.parametrize("rule", ["soft", "stack"])
def test_a_member_may_have_only_hard_outputs(rule, demo):
    ensemble = Ensemble([on_words(LinearSVC())], rule).fit(demo.feeds, demo.labels)
    assert (ensemble.predict(demo.feeds) == ensemble.members_[0].predict(demo.feeds)).all()


def test_named_members_are_saved(demo, tmp_path):
    ensemble = irostereo.method("ensemble", members="jang, ldse", rule="stack", folds=2).fit(demo.feeds, demo.labels)
    assert ensemble.holds_author_vectors
    irostereo.save(ensemble, tmp_path / "model")
    loaded = irostereo.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba([["Oh, great."], []]), ensemble.predict_proba([["Oh, great."], []]))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"members": []}, "needs members"),
        ({"members": "jang,jung"}, "no method 'jung'"),
        ({"rule": "mean"}, "no rule"),
        ({"weights": [1]}, "one weight for each"),
        ({"weights": [1, 1, 1], "rule": "stack"}, "its own weights"),
        ({"threshold": 1}, "needs rule='hard'"),
        ({"threshold": 4, "rule": "hard"}, "between 0 and the 3"),
        ({"positive": "ironic"}, "not one of the classes"),
        ({"rule": "stack"}, "two authors of each class"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(InputError, match=message):
        Ensemble(**{"members": SOFT} | parameters).fit([["one"], ["two"]], ["I", "NI"])
