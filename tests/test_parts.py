"""Pipelines of the public parts, and experts of one's own, go wherever a method goes."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC

import irostereo
from irostereo import Corpus, InputError, Profiler
from irostereo.condensation import Pool
from irostereo.condensation.pool import HOW
from irostereo.data.demo import DEMO
from irostereo.encoders import LexiconCounts, NGrams, PostModel, SentenceEncoder, StyleCounts
from irostereo.evaluation.protocols import splits
from irostereo.models.abilities import abilities
from irostereo.models.experts.expert import PostExpert


class Length(PostExpert):
    def fit(self, feeds, targets):
        self.seen_ = len(feeds)
        self.means_ = np.bincount(targets, [np.mean([*map(len, feed)]) for feed in feeds]) / np.bincount(targets)
        return self

    def post_scores(self, posts):
        return -np.abs(np.array([[len(post)] for post in posts]) - self.means_)


def linear(*pools, scaler=StandardScaler):
    return make_pipeline(make_union(*pools), scaler(), LogisticRegression())


EXPLAINED = {
    "default": lambda: Profiler(rounds=30),
    "own expert": lambda: Profiler(rounds=30, experts=["habits", Length()]),
    "best": lambda: irostereo.method("best", "smoke", rounds=5),
    "attention": lambda: irostereo.method("best", "smoke", experts=["attention"], steps=2),
    "additive": lambda: linear(Pool(StyleCounts()), Pool(LexiconCounts(), "sum")),
    "kernels": lambda: linear(Pool(StyleCounts(), "central"), Pool(NGrams(), "peripheral"), scaler=MaxAbsScaler),
}


def test_the_design_runs_as_written(tmp_path, demo):
    df = pd.read_csv(DEMO).groupby("author").head(5)
    features = make_union(Pool(SentenceEncoder(), "central"), Pool(StyleCounts(), "mean"))
    model = make_pipeline(features, StandardScaler(), LogisticRegression())
    corpus = irostereo.read(df)
    expected = cross_val_predict(model, corpus.feeds, corpus.labels, cv=splits(corpus.labels))
    assert_array_equal(irostereo.evaluate(model, df).predicted[0], expected)
    irostereo.save(model.fit(corpus.feeds, corpus.labels), tmp_path / "mine.irostereo")
    rows = irostereo.predict(df, tmp_path / "mine.irostereo")
    assert_allclose(rows[["p_I", "p_NI"]], model.predict_proba(corpus.feeds), atol=0.01)


def test_style_alone_on_held_out_pan_2022_authors(pan22, tmp_path):
    training, held = pan22.take(range(280)), pan22.take(range(280, 420))
    model = linear(Pool(StyleCounts(), "mean"), Pool(StyleCounts(), "central")).fit(training.feeds, training.labels)
    assert model.score(held.feeds, held.labels) >= 0.85
    irostereo.save(model, tmp_path / "model")
    assert_array_equal(irostereo.load(tmp_path / "model").predict_proba(held.feeds), model.predict_proba(held.feeds))


@given(st.lists(st.lists(st.text("ab ", max_size=9).map("ab {}".format), max_size=5), min_size=1, max_size=4))
def test_a_pool_is_the_mean_or_sum_of_its_encoders_rows(feeds):
    words = CountVectorizer(vocabulary=["ab", "aa", "bb"])
    rows = [words.transform(feed).toarray() if feed else np.zeros((1, 3)) for feed in feeds]
    pooled = {how: Pool(words, how).fit([["ab"]]).transform(feeds).toarray() for how in HOW}
    assert_allclose(pooled["mean"], [own.mean(axis=0) for own in rows])
    assert_allclose(pooled["sum"], [own.sum(axis=0) for own in rows])
    for feed, central, peripheral, mean in zip(feeds, *(pooled[how] for how in (*HOW[2:], "mean")), strict=True):
        if len(feed) % 2 == 0:
            assert_allclose((central + peripheral) / 2, mean)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", EXPLAINED)
def test_contributions_add_up_to_the_log_odds_and_stream(name, classes, demo):
    labels = [row % classes for row in range(14)]
    model = EXPLAINED[name]().fit([feed[:6] for feed in demo.feeds[:14]], labels)
    can, feeds = abilities(model), [demo.feeds[20][:9], [], [" ", *demo.feeds[21][:3]], ["one"]]
    parts, owners = can.contributions.contributions(feeds), np.repeat(range(4), [9, 0, 4, 1])
    for row in 0, 2, 3:
        total = can.contributions.baseline() + parts[owners == row].sum(axis=0)
        assert_allclose(total, logit(model.predict_proba([feeds[row]])[0]), atol=0.02, rtol=1e-3)
    assert not parts[9].any() and bool(can.sums) == (name not in ("best", "attention", "kernels"))
    if can.sums:
        posts, order = np.array([post for feed in feeds for post in feed]), np.random.default_rng(0).permutation(14)
        state = can.sums.summarise(posts[order].tolist(), owners[order], 4)
        assert_allclose(can.sums.verdicts(state)[0][[0, 2, 3]], model.predict_proba(feeds)[[0, 2, 3]], atol=1e-9)
        some = order[:5]
        streamed = can.running_contributions.contributions_to(state, posts[some].tolist(), owners[some])
        assert_allclose(streamed, parts[some], atol=1e-6)


def test_the_post_that_carries_the_class_gets_the_contribution():
    feeds = [[f"plain words {row} {post}" for post in range(5)] + ["wow!!!!"] * (row % 2) for row in range(20)]
    for model in linear(Pool(StyleCounts())), Profiler(experts=["habits"]), Profiler(experts=["wording"]):
        parts = abilities(model.fit(feeds, [0, 1] * 10)).contributions.contributions([feeds[1]])
        assert parts[:, 1].argmax() == 5


def test_what_a_pipeline_can_do_follows_from_its_parts(demo):
    def can(*steps):
        found = abilities(make_pipeline(*steps).fit(demo.feeds, demo.labels))
        return [
            name for name in ("probabilities", "sums", "contributions", "holds_author_vectors") if getattr(found, name)
        ]

    assert can(Pool(StyleCounts()), RandomForestClassifier(5)) == ["probabilities", "sums"]
    assert can(Pool(TfidfVectorizer()), LogisticRegression()) == ["probabilities", "contributions"]
    assert can(Pool(StyleCounts()), SVC()) == ["holds_author_vectors"]
    assert can(Pool(NGrams()), LinearSVC()) == []


def test_an_expert_of_ones_own_is_cross_fitted_saved_and_left_unchanged(demo, tmp_path, monkeypatch):
    sizes, fit = [], Length.fit
    monkeypatch.setattr(
        Length, "fit", lambda self, feeds, targets: sizes.append(len(feeds)) or fit(self, feeds, targets)
    )
    model = Profiler(experts=["wording", given := Length()]).fit(demo.feeds[:20], demo.labels[:20])
    assert sizes == [16] * 5 + [20] and model.experts_[1].seen_ == 20 and not hasattr(given, "seen_")
    irostereo.save(model, tmp_path / "model")
    loaded = irostereo.load(tmp_path / "model", trust=[f"{__name__}:Length"])
    assert_array_equal(loaded.predict_proba(demo.feeds), model.predict_proba(demo.feeds))


@pytest.mark.parametrize("name", ["default", "ldse", "char-svm", "pool"])
def test_no_training_authors_id_is_a_stored_term(name, demo, tmp_path):
    ids = ["zqxjv", *demo.ids[1:]]
    corpus = Corpus(
        ids, [[*feed, *["Zqxjv said so"] * 9 * (row % 2)] for row, feed in enumerate(demo.feeds)], demo.labels
    )
    pooled = make_pipeline(Pool(TfidfVectorizer()), LogisticRegression())
    model = pooled if name == "pool" else irostereo.method(name, "smoke")
    irostereo.save(model.fit(corpus.feeds, corpus.labels), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert b"said" in content and b"zqxjv" not in content


class Broken(PostExpert):
    def post_scores(self, posts):
        return [np.nan] * len(posts)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Pool(StyleCounts(), "median"), "mean, sum, central, peripheral"),
        (Pool("style"), "transformer over posts"),
        (Profiler(experts=["wordnig"]), "wording, habits, topics"),
        (Profiler(experts=[Length]), "wording, habits, topics"),
        (Profiler(experts=[Broken()]), "Broken.post_scores"),
        (Pool(PostModel(monitor="f1")), "val_accuracy, val_loss, loss"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(model, message, demo):
    with pytest.raises(InputError, match=message):
        model.fit(demo.feeds, [0, 1] * 16)


@pytest.mark.parametrize("how", ["mean", "central"])
@pytest.mark.parametrize("outside", [True, False])
def test_a_threshold_of_ones_own_decides(demo, how, outside):
    def wary(estimator):
        return FixedThresholdClassifier(estimator, threshold=0.97, pos_label="I")

    steps = Pool(StyleCounts(), how), StandardScaler()
    head = LogisticRegression()
    model = wary(make_pipeline(*steps, head)) if outside else make_pipeline(*steps, wary(head))
    rows = irostereo.predict(demo, model.fit(demo.feeds, demo.labels))
    assert dict(rows["author", "label"].rows()) == dict(zip(demo.ids, model.predict(demo.feeds), strict=True))
    assert rows["confidence"].min() < 0.5
    expected = cross_val_predict(model, demo.feeds, demo.labels, cv=splits(demo.labels, folds=2))
    assert_array_equal(irostereo.evaluate(model, demo, folds=2).predicted[0], expected)
