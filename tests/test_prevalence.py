"""Shares against truths that we know: invented scores for the statistics, and invented posts for the whole path."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn.linear_model import LinearRegression

import irostereo
from irostereo import InputError
from irostereo.data.identity.provenance import HeldOut
from irostereo.study.prevalence import prevalence, shares
from irostereo.study.quantification.correction import corrected_shares, reweighted
from irostereo.study.quantification.sample import sampled_shares

LENGTHS = [100, 30, 10, 3, 1]


def invented(targets, sizes, rng, classes=2, strength=2.5):
    """Probabilities whose evidence grows with the number of posts."""
    signal = strength * np.sqrt(sizes / (sizes + 10))[:, None]
    return softmax(signal * np.eye(classes)[targets] + rng.normal(size=(len(targets), classes)), axis=1)


def held_out_of(counts, rng, strength=2.5):
    targets = np.arange(len(counts)).repeat(counts).repeat(len(LENGTHS))
    sizes, authors = np.resize(LENGTHS, len(targets)), np.arange(sum(counts)).repeat(len(LENGTHS))
    return HeldOut(invented(targets, sizes, rng, len(counts), strength), sizes, authors, targets)


def one_group(held_out, probabilities, sizes, familiar=None):
    familiar = sizes > 0 if familiar is None else familiar
    return [each[0] for each in corrected_shares(held_out, probabilities, sizes, np.zeros(len(sizes), int), familiar)]


# From held-out scores


def test_the_share_is_the_textbook_adjusted_count():
    rng = np.random.default_rng(0)
    held_out, sizes = held_out_of([50, 50], rng), np.full(300, 100)
    probabilities = invented(np.arange(300) // 210, sizes, rng)
    false, true = held_out.probabilities[held_out.whole, 1].reshape(2, 50).mean(axis=1)
    share, *_ = one_group(held_out, probabilities, sizes)
    assert_allclose(share[1], (probabilities[:, 1].mean() - false) / (true - false), atol=1e-6)


@pytest.mark.parametrize(
    ("counts", "strength", "authors", "widest"),
    [
        ([50, 50], 5, 300, 0.2),
        ([50, 50], 1.5, 2000, 0.6),
        ([190, 10], 4, 500, 0.45),
        ([25, 25, 25, 25], 4, 500, 0.3),
        ([50, 50], 5, 2, 1),
        ([3, 3], 5, 500, 1),
    ],
)
def test_intervals_cover_although_one_class_posts_less(counts, strength, authors, widest):
    rng, covered, widths = np.random.default_rng(0), [], []
    for truth in np.tile([0.1, 0.5, 0.9], 50):
        targets = np.where(rng.random(authors) < truth, len(counts) - 1, rng.integers(len(counts) - 1, size=authors))
        sizes = np.where(rng.random(authors) < np.where(targets == 0, 0.9, 0.1), 10, 100)
        probabilities = invented(targets, sizes, rng, len(counts), strength)
        _, low, high = one_group(held_out_of(counts, rng, strength), probabilities, sizes)
        covered.append(low[-1] <= truth <= high[-1])
        widths.append(high[-1] - low[-1])
    assert np.mean(covered) >= 0.92 and np.mean(widths) <= widest


def test_the_prior_that_a_model_learned_changes_nothing():
    rng, sizes = np.random.default_rng(0), np.full(300, 100)
    even, probabilities = held_out_of([190, 10], rng, 4), invented(np.arange(300) // 280, sizes, rng, strength=4)
    prior = np.array([0.95, 0.05])
    skewed = replace(even, probabilities=reweighted(even.probabilities, prior))
    assert_allclose(one_group(skewed, reweighted(probabilities, prior), sizes), one_group(even, probabilities, sizes))


def test_feeds_longer_than_any_in_training_get_wider_intervals():
    rng, sizes = np.random.default_rng(0), np.full(3000, 100)
    long, probabilities = held_out_of([500, 500], rng), invented(np.arange(3000) % 2, sizes, rng)
    short = replace(long, sizes=np.where(long.sizes == 100, 8, 1))
    matched, beyond = (np.ptp(one_group(each, probabilities, sizes)[1:], axis=0)[0] for each in (long, short))
    assert beyond > 3 * matched


def test_short_feeds_are_corrected_by_short_feeds():
    rng, targets = np.random.default_rng(0), np.arange(20_000) // 18_000
    sizes = np.where(targets == 0, 3, 100)
    share, *_ = one_group(held_out_of([2000, 2000], rng), invented(targets, sizes, rng), sizes)
    assert abs(share[1] - 0.1) < 0.03


@pytest.mark.parametrize("flat", [False, True])
def test_a_useless_model_rules_nothing_out(flat):
    rng, sizes = np.random.default_rng(0), np.full(5000, 100)
    held_out, probabilities = held_out_of([50, 50], rng, 0), invented(np.arange(5000) % 2, sizes, rng, strength=0)
    if flat:
        held_out.probabilities[:] = probabilities[:] = 0.5
    assert_allclose(one_group(held_out, probabilities, sizes)[1:], [[0, 0], [1, 1]])


def test_unfamiliar_feeds_widen_the_interval_and_empty_ones_change_nothing():
    rng, sizes = np.random.default_rng(0), np.full(400, 100)
    held_out, probabilities = held_out_of([50, 50], rng, 5), invented(np.arange(400) % 2, sizes, rng, strength=5)
    share, low, high = one_group(held_out, probabilities[:300], sizes[:300])
    first = np.arange(400) < 300
    assert_allclose(one_group(held_out, probabilities, sizes * first), [share, low, high])
    assert_allclose(one_group(held_out, probabilities, sizes, first), [share, 0.75 * low, 0.75 * high + 0.25])
    assert_allclose(one_group(held_out, probabilities, sizes, sizes < 0), [[np.nan] * 2, [0, 0], [1, 1]])


def test_a_group_beyond_both_classes_gets_a_wider_interval():
    held_out, sizes = held_out_of([500, 500], np.random.default_rng(0), 1.5), np.full(5000, 100)
    edge = held_out.probabilities[held_out.whole[:500]].mean(axis=0)
    at_edge, beyond = (one_group(held_out, np.tile(each, (5000, 1)), sizes)[2][1] for each in (edge, [1.0, 0.0]))
    assert at_edge < 0.15 and beyond > 0.5


def test_differences_between_sources_count_however_large_the_group():
    rng, covered = np.random.default_rng(0), []
    rows, sizes, targets = np.arange(1200), np.full(3000, 100), np.arange(3000) // 2100

    def shifted(targets, shifts):
        p = 0.25 + 0.5 * targets + shifts + rng.normal(0, 0.05, len(targets))
        return np.column_stack([1 - p, p])

    for shifts in rng.normal(0, 0.04, (200, 7)):
        held_out = HeldOut(shifted(rows % 2, shifts[rows // 200]), sizes[rows], rows, rows % 2, rows // 200)
        _, low, high = one_group(held_out, shifted(targets, shifts[6]), sizes)
        covered.append(low[1] <= 0.3 <= high[1])
    assert np.mean(covered) >= 0.9


@given(st.lists(st.integers(0, 12), min_size=2, max_size=4).filter(any), st.integers(1, 30), st.integers(0, 99))
def test_any_input_gives_possible_shares_within_their_intervals(counts, authors, seed):
    rng = np.random.default_rng(seed)
    targets, sizes = rng.integers(len(counts), size=authors), rng.choice([1, 2, 40, 50_000], authors)
    probabilities, groups = invented(targets, sizes, rng, len(counts)), np.arange(authors) % 3
    for share, low, high in [
        corrected_shares(held_out_of(counts, rng), probabilities, sizes, groups, sizes > 0),
        sampled_shares(probabilities, np.where(np.arange(authors) < 16, targets, -1), groups, groups.max() + 1),
    ]:
        assert_allclose(share.sum(axis=1), 1)
        assert ((low >= 0) & (low <= share) & (share <= high) & (high <= 1)).all()


# From a labelled sample


def test_a_sample_gives_the_regression_estimate():
    rng, targets = np.random.default_rng(0), np.arange(500) % 5 // 4
    probabilities = invented(targets, np.full(500, 9), rng)
    found = sampled_shares(probabilities, np.where(np.arange(500) < 60, targets, -1), np.zeros(500, int), 1)
    fitted = LinearRegression().fit(probabilities[:60, 1:], targets[:60])
    assert_allclose(found.share[0, 1], fitted.predict(probabilities[:, 1:]).mean(), atol=1e-6)


def test_with_a_silent_model_the_interval_is_wilsons():
    found = sampled_shares(np.full((500, 2), 0.5), np.r_[[1] * 3, [0] * 37, [-1] * 460], np.zeros(500, int), 1)
    assert_allclose([found.low[0, 1], found.high[0, 1]], binomtest(3, 40).proportion_ci(method="wilson"))


@pytest.mark.parametrize("labels", [4, 15, 100])
@pytest.mark.parametrize("strength", [0, 2, 6])
@pytest.mark.parametrize("truth", [0.05, 0.5])
def test_sampled_intervals_cover(labels, strength, truth):
    rng, place = np.random.default_rng(0), np.arange(400 * 300)
    targets = (rng.random(len(place)) < truth).astype(int)
    probabilities = invented(targets, np.full(len(place), 50), rng, strength=strength)
    _, low, high = sampled_shares(probabilities, np.where(place % 300 < labels, targets, -1), place // 300, 400)
    assert np.mean((low[:, 1] <= truth) & (truth <= high[:, 1])) >= (0.9 if labels > 4 else 0.8)


# From posts

WORDS = {
    "cat": ["purr", "nap", "yarn", "milk", "the", "a", "and", "is", "it", "very", "my"],
    "dog": ["bark", "walk", "bone", "ball", "the", "a", "and", "is", "it", "very", "my"],
}


def pets(kinds, posts, seed, **columns):
    """Authors who write like their own kind in 70% of their posts."""
    rng, other = np.random.default_rng(seed), {"cat": "dog", "dog": "cat"}
    rows = [
        (seed * 1000 + author, " ".join(rng.choice(WORDS[kind if rng.random() < 0.7 else other[kind]], 8)), kind)
        for author, kind in enumerate(kinds)
        for _ in range(posts)
    ]
    return pl.DataFrame(rows, ["author", "text", "label"], orient="row").with_columns(**columns)


@pytest.fixture(scope="module")
def training():
    return pets(["cat", "dog"] * 50, 12, 0)


@pytest.fixture(scope="module")
def model(training):
    corpus = irostereo.read(training)
    return irostereo.Profiler(rounds=20, n_jobs=1).fit(corpus.feeds, corpus.labels)


@pytest.fixture(scope="module")
def towns():
    north = pets(["cat"] * 30 + ["dog"] * 270, 8, 1, town=pl.lit("north"), time=datetime(2024, 1, 5))
    return pl.concat([north, pets(["cat"] * 240 + ["dog"] * 60, 8, 2, town=pl.lit("south"), time=datetime(2024, 2, 5))])


def covers(rows, truths):
    cats = rows.filter(label="cat")
    return ((cats["low"] <= pl.Series(truths)) & (pl.Series(truths) <= cats["high"])).all()


def test_groups_and_periods_find_their_shares(towns, model):
    rows = prevalence(towns, model, by="town", per="month")
    assert rows.columns == ["town", "period", "label", "share", "low", "high", "authors", "left_out"]
    assert rows.select("town", "period")[::2].rows() == [("north", date(2024, 1, 1)), ("south", date(2024, 2, 1))]
    assert covers(rows, [0.1, 0.8]) and rows["high"][0] < rows["low"][2]
    assert (rows["authors"] + rows["left_out"] == 300).all()


def test_scored_authors_give_the_same_rows(towns, model):
    feeds = irostereo.read(towns).feeds
    probabilities, status = model.judge(feeds)
    direct, streamed = shares(model, probabilities, list(map(len, feeds)), status), prevalence(towns, model)
    assert_allclose(direct.drop("label"), streamed.drop("label"))


def test_an_author_in_two_groups_is_judged_in_each_by_the_posts_there(towns, model):
    moved = towns.with_columns(pl.col("author") % 1000)
    assert prevalence(moved, model, by="town").equals(prevalence(towns, model, by="town"))


def test_tiny_empty_and_nameless_groups_claim_little(model):
    table = pets(["cat"] * 4, 12, 3, team=pl.Series([1, 1, 2, None]).gather(np.arange(48) // 12))
    rows = prevalence(table.with_columns(text=pl.when(team=2).then(pl.lit(" ")).otherwise("text")), model, by="team")
    pair, empty, nameless = rows.filter(label="cat").rows(named=True)
    assert pair["authors"] == 2 and pair["low"] < 0.35 and nameless["team"] is None
    assert empty == {"team": 2, "label": "cat", "share": None, "low": 0, "high": 1, "authors": 0, "left_out": 1}


def test_pandas_gives_pandas_and_a_group_may_be_named_like_a_result(towns, model):
    frame = pd.DataFrame(towns.with_columns(share=pl.col("author") // 1000).drop("time").to_dict(as_series=False))
    rows = prevalence(frame, model, by="share")
    assert rows["input_share"].tolist() == [1, 1, 2, 2] and rows["share"].between(0, 1).all()


def test_the_irony_model_adds_each_groups_mean_share(demo):
    model = irostereo.load("irony")
    silent = pl.DataFrame({"author": ["nobody"], "text": " ", "community": "void"})
    posts = pl.concat([demo.posts.select(silent.columns), silent])
    *groups, void = prevalence(posts, model, by="community").filter(label="ironic_share").rows()
    for community, _, *found, _, _ in groups:
        state = model.states(irostereo.read(posts.filter(community=community)).feeds)
        assert_allclose(found, model.group_measures(state)["ironic_share"])
    assert len(groups) == 2 and void == ("void", "ironic_share", None, 0, 1, 0, 1)


def test_a_labelled_sample_corrects_any_model(towns, tmp_path):
    class FindsCatsEverywhere:
        classes_ = np.array(["cat", "dog"])

        def predict(self, X):
            return np.array(["cat" if "purr" in " ".join(feed) else "dog" for feed in X])

    towns.filter(pl.col("author") % 4 == 0).select("author", "label").unique().write_csv(tmp_path / "sample.csv")
    rows = prevalence(towns, FindsCatsEverywhere(), labels=tmp_path / "sample.csv", by="town")
    assert covers(rows, [0.1, 0.8]) and (rows["high"] - rows["low"] < 0.2).all()
    with pytest.raises(InputError, match=r"no held-out scores.*labels="):
        prevalence(towns, FindsCatsEverywhere())


def test_a_picked_sample_is_warned_of_and_speaks_for_no_other_group(towns, model, caplog):
    rows = prevalence(towns, model, labels=dict.fromkeys(range(1030, 1100), "dog"), by="town")
    assert rows.filter(town="south")["share"].is_null().all()
    assert "no random sample" in caplog.text and "1 of 2 groups" in caplog.text


def test_training_authors_are_recognised(towns, training, model, caplog):
    labels = dict(training.select("author", "label").rows())
    rows = prevalence(pl.concat([training, towns], how="diagonal"), model, labels=labels)
    assert_allclose(rows.select("low", "high").row(0), binomtest(50, 100).proportion_ci(method="wilson"))
    prevalence(training, model)
    assert "rest on their labels alone" in caplog.text and "trained on these authors" in caplog.text


def test_a_model_from_the_first_release_says_what_to_do(towns):
    with pytest.raises(InputError, match=r"irostereo 0\.1.*Train again"):
        prevalence(towns, Path(__file__).parent / "stored" / "format1-default.irostereo")


def test_bad_labels_and_columns_are_refused(towns, model):
    for options, cause in [
        ({"labels": {1000: "Cat"}}, "classes are 'cat', 'dog'"),
        ({"labels": {-1: "cat"}}, "no author"),
        ({"labels": {}}, "no label"),
        ({"by": "city"}, "town"),
    ]:
        with pytest.raises(InputError, match=cause):
            prevalence(towns, model, **options)
