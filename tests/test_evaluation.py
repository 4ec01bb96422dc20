"""Evaluation against scikit-learn and statsmodels, and the leaks that it must not have."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

from irostereo import Corpus, FeedClassifier, InputError
from irostereo.evaluation.comparison import compare, comparison, difference
from irostereo.evaluation.protocols import Evaluation, evaluate, prepare, score, splits

BAYES = make_pipeline(CountVectorizer(preprocessor=" ".join), MultinomialNB())


def noise(authors, seed=0, posts=8):
    """Authors whose labels say nothing of their posts."""
    rng = np.random.default_rng(seed)
    feeds = [[" ".join(f"w{n}" for n in rng.integers(3000, size=10)) for _ in range(posts)] for _ in range(authors)]
    return Corpus([f"u{seed}-{n:03}" for n in range(authors)], feeds, ["a", "b"] * (authors // 2))


def doubled(corpus):
    return Corpus(corpus.ids + [f"{name}'" for name in corpus.ids], corpus.feeds * 2, corpus.labels * 2)


def frame(corpus, **columns):
    table = pd.DataFrame({"author": corpus.ids, "text": corpus.feeds, "label": corpus.labels, **columns})
    return table.explode("text")


def answers(truth, predicted, name="made up", groups=None):
    truth = np.asarray(truth)
    return Evaluation(
        name, np.unique(truth), truth, np.atleast_2d(predicted), None, np.arange(len(truth)), 0, 0, groups
    )


def test_the_summary_agrees_with_scikit_learn_and_statsmodels():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice(3, 200, p=[0.8, 0.15, 0.05]), rng.choice(3, 200, p=[0.6, 0.3, 0.1])
    result = answers(truth, predicted)
    summary, table = json.loads(json.dumps(result.summary())), result.per_class()
    expected = metrics.precision_recall_fscore_support(truth, predicted)
    np.testing.assert_allclose(table["precision", "recall", "f1", "authors"].to_numpy().T, expected)
    assert summary["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert summary["majority_baseline"] == np.mean(truth == 0)
    wilson = proportion_confint(np.sum((truth == 2) & (predicted == 2)), np.sum(truth == 2), method="wilson")
    assert summary["classes"][2]["intervals"]["recall"] == pytest.approx(wilson)


def test_a_class_that_is_never_named_has_no_precision():
    result = answers(["bot"] * 2 + ["person"] * 38, ["person"] * 40)
    assert result.per_class().row(0, named=True).items() >= {"precision": None, "recall": 0, "f1": 0}.items()
    assert "majority baseline  0.950" in str(result) and "balanced accuracy  0.500" in str(result)


class Wary(FeedClassifier):
    """Names its first class at a probability of 0.3."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.tile([0.3, 0.7], (len(X), 1))

    def judge(self, X, error_rate=None):
        return self.predict_proba(X), np.full(len(X), "ok")

    def decide(self, probabilities):
        return (probabilities[:, 0] < 0.25).astype(int)


def test_the_class_scored_is_the_one_that_the_model_decides_on():
    assert set(evaluate(Wary(), noise(10)).predicted[0]) == {"a"}


def test_without_groups_the_folds_are_the_plain_stratified_ones():
    labels = noise(30).labels
    plain = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=3).split(labels, labels)
    expected = [held.tolist() for _, held in plain]
    for found in splits(labels, 5, 2, 3), prepare(noise(30), repeats=2, seed=3).folds:
        assert [held.tolist() for _, held in found] == expected


def test_copies_stay_in_one_fold_and_add_no_certainty():
    corpus = doubled(noise(60))
    summary = evaluate(BAYES, corpus, repeats=2).summary()
    assert summary["accuracy"] <= 0.65 < 0.8 < evaluate(BAYES, corpus, groups=False).summary()["accuracy"]
    assert summary["joined"] == 120
    once = answers(corpus.labels[:60], ["a"] * 59 + ["b"])
    twice = answers(corpus.labels, np.tile(once.predicted, 2), groups=np.tile(np.arange(60), 2))
    for metric in "accuracy", "balanced_accuracy", "macro_f1":
        assert twice.estimate(metric) == pytest.approx(once.estimate(metric), abs=0.005)
    assert Evaluation.from_dict(json.loads(json.dumps(twice.to_dict()))).summary() == twice.summary()


def test_groups_come_as_a_column_values_or_a_mapping():
    corpus, towns = noise(40), [f"town {n // 4}" for n in range(40)]
    corpus.labels[3] = None
    by_id = dict(zip(corpus.ids, towns, strict=True))
    for groups in "town", towns, np.array(towns), by_id, pd.Series(by_id)[::-1], pd.Series(towns):
        trial = prepare(frame(corpus, town=towns), groups=groups)
        found = np.array([by_id[author] for author in trial.corpus.ids])
        assert len(trial.folds) == 5 and all(not {*found[fit]} & {*found[held]} for fit, held in trial.folds)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ("city", "no column 'city'.*town"),
        ("text", "varies within an author"),
        ("label", "all of class 'a' are one group"),
        ([n // 10 for n in range(20)], "Set folds=2"),
        ([1, 2], "one value for each of the 20 authors"),
        ({"u0-000": 1}, "nothing of the author 'u0-001'"),
    ],
)
def test_groups_that_cannot_serve_are_explained(groups, message):
    with pytest.raises(InputError, match=message):
        evaluate(BAYES, frame(noise(20), town="York"), groups=groups)


def test_values_are_never_matched_to_the_wrong_authors():
    corpus = noise(20)
    table = frame(Corpus([*range(20)], corpus.feeds, corpus.labels), town=np.arange(20) // 2).reset_index(drop=True)
    by_author = table.groupby("author")["town"].first()
    assert (prepare(table, groups=by_author).groups == prepare(table, groups="town").groups).all()
    with pytest.raises(InputError, match="as they come, or sorted"):  # as text, 10 sorts before 2
        prepare(table, groups=by_author.tolist())
    with pytest.raises(InputError, match="a column's name"):
        prepare(table, groups=table["town"])


def test_a_test_set_may_not_hold_training_authors_unless_that_is_meant():
    training, others = noise(20), noise(10, seed=1)
    later = Corpus(training.ids[:1] + others.ids[1:], others.feeds, others.labels)
    renamed = Corpus(others.ids, [[post.upper() for post in training.feeds[4][:5]], *others.feeds[1:]], others.labels)
    for test, how in (later, "1 by id, 0 by text"), (renamed, "0 by id, 1 by text"):
        with pytest.raises(InputError, match=how):
            evaluate(BAYES, training, test=test)
        assert evaluate(BAYES, training, test=test, same_authors=True).rows.tolist() == [*range(10)]
    assert len(evaluate(BAYES, frame(training), test=frame(others)).truth) == 10


def test_a_model_fitted_on_decimals_is_scored_on_whole_numbers():
    training, test = noise(10), noise(10, seed=1)
    model = make_pipeline(*(step for _, step in BAYES.steps)).fit(training.feeds, [0.0, 1.0] * 5)
    result = score(model, frame(test).assign(label=lambda table: (table["label"] == "b").astype(int)))
    assert result.per_class()["label"].to_list() == ["0", "1"] and result.truth.tolist() == [0, 1] * 5


def test_compare_ranks_by_the_metric_and_gives_pandas_for_pandas(demo):
    methods = {"guess": DummyClassifier(), "bayes": BAYES, "weights": "ldse"}
    table = compare(methods, frame(demo), metric="log_loss", folds=2)
    assert isinstance(table, pd.DataFrame) and table["score"].is_monotonic_increasing
    np.testing.assert_allclose(table["difference"], table["score"] - table["score"][0])
    table = table.set_index("method")
    assert table.loc["guess", "score"] == pytest.approx(np.log(2))
    assert table.loc["weights", "accuracy"] == evaluate("ldse", frame(demo), folds=2).correct.mean()


def test_the_p_value_of_a_difference_is_mcnemars():
    truth = np.arange(100) % 2
    first, second = truth ^ (np.arange(100) < 4), truth ^ (np.arange(100) >= 86)
    for metric in "accuracy", "balanced_accuracy":
        row = comparison([answers(truth, second), answers(truth, first)], metric).row(1, named=True)
        assert row["p_against_best"] == pytest.approx(mcnemar([[82, 14], [4, 0]]).pvalue, abs=0.012)
        assert row["difference_low"] < row["difference"] == pytest.approx(-0.1) and row["difference_high"] < 0


def test_intervals_of_a_difference_cover_it_in_a_small_corpus():
    rng, truth, covered = np.random.default_rng(0), np.arange(30) % 2, 0
    for _ in range(40):
        first, second = (answers(truth, truth ^ (rng.random(30) < errors)) for errors in (0.01, 0.05))
        _, low, high = difference(first, second, "accuracy")
        covered += low <= 0.04 <= high
    assert covered >= 37


def test_compare_explains_what_it_cannot_do():
    hard = make_pipeline(CountVectorizer(preprocessor=" ".join), RidgeClassifier())
    for methods, metric, message in [
        ({"ridge": hard}, "log_loss", "ridge gives no probabilities"),
        ({"ridge": hard}, "auc", "Choose from accuracy"),
        ([hard], "accuracy", "name: estimator"),
        ({"corpus": noise(2)}, "accuracy", "not a Corpus"),
    ]:
        with pytest.raises(InputError, match=message):
            compare(methods, noise(10), metric=metric)
