"""Contrasts against a planted truth, against shuffled labels, and against SciPy and statsmodels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import sparse, stats
from statsmodels.stats.multitest import multipletests

import irostereo
from irostereo import Corpus, InputError
from irostereo.study.contrast import contrast
from irostereo.study.differences import ranks

WORDS = np.array([f"w{n}" for n in range(2000)])
ZIPF = 1 / np.arange(5, 2005)


def feeds_of(lengths, seed=0, words=WORDS, space=" "):
    """Authors of one language, each with tastes of their own."""
    rng, feeds = np.random.default_rng(seed), []
    for posts in lengths:
        taste = ZIPF[: len(words)] * rng.gamma(1, size=len(words))
        feeds.append([space.join(post) for post in rng.choice(words, (posts, 10), p=taste / taste.sum())])
    return feeds


def corpus_of(feeds, labels):
    return Corpus([f"u{n:03}" for n in range(len(feeds))], feeds, list(labels))


def frame(feeds, labels, **columns):
    return pd.DataFrame({"author": range(len(feeds)), "text": feeds, "label": labels, **columns}).explode("text")


def findings(corpus, **options):
    return contrast(corpus, top=None, **options).filter(pl.col("q") <= 0.05)


def plant(feeds, phrase, authors, space=" "):
    for author in authors:
        feeds[author][0] = f"{feeds[author][0]}{space}{phrase}{space}{feeds[author][1]}"


def test_a_planted_phrase_is_found_and_one_authors_refrain_is_not():
    feeds = feeds_of([20] * 100)
    plant(feeds, "purple monkey", range(0, 100, 4))
    feeds[2] += ["orange walrus"] * 200
    feeds[1] += ["purple monkey"] * 200  # nor can one author of the other class hide the phrase
    corpus = corpus_of(feeds, "ab" * 50)
    found = findings(corpus).filter(pl.col("kind") != "habit")
    assert set(found["term"]) == {"purple", "monkey", "purple monkey"} and set(found["label"]) == {"a"}
    row = found.row(by_predicate=pl.col("term") == "purple monkey", named=True)
    assert (row["authors"], row["share_in"], row["share_out"]) == (26, 0.5, 0.02)
    everything = contrast(corpus, top=None)
    assert everything["authors"].min() == 3 and not everything["term"].str.contains("walrus").any()


@pytest.mark.parametrize(
    "design", ["rare class", "uneven feeds", "longer feeds in one class", "copies", "four classes"]
)
def test_labels_that_mean_nothing_give_next_to_no_findings(design):
    runs = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        labels = {"rare class": "a" * 6 + "b" * 74, "four classes": "abcd" * 20}.get(design, "ab" * 40)
        lengths = {
            "uneven feeds": rng.choice([1, 3, 10, 100], 80),
            "longer feeds in one class": [60, 6] * 40,
        }.get(design, [15] * 80)
        feeds = feeds_of(lengths, seed)
        if design == "copies":
            feeds = feeds[:20] * 4
        runs.append(len(findings(corpus_of(feeds, labels))))
    assert np.count_nonzero(runs) <= 1 and sum(runs) <= 2


def test_effects_and_p_values_are_those_of_mann_and_whitney():
    feeds, labels = feeds_of([20] * 60), np.array([*"ab" * 30])
    table = contrast(corpus_of(feeds, labels), top=None)
    for term in "w0", "w1", "w2", "w5":
        row = table.row(by_predicate=pl.col("term") == term, named=True)
        rates = np.array([" ".join(feed).split().count(term) / 0.2 for feed in feeds])
        inside, outside = rates[labels == row["label"]], rates[labels != row["label"]]
        expected = stats.mannwhitneyu(inside, outside)
        assert row["effect"] == pytest.approx(2 * expected.statistic / 900 - 1)
        assert 0.98 < row["p"] / expected.pvalue < 1.5  # ties make it a little more cautious
        assert (row["rate_in"], row["rate_out"]) == pytest.approx((inside.mean(), outside.mean()))


def test_q_is_benjamini_and_hochbergs(demo):
    table = contrast(demo, top=None)
    strong = table["q"].to_numpy() < 0.5
    ratios = table["q"].to_numpy()[strong] / multipletests(table["p"], method="fdr_bh")[1][strong]
    assert strong.sum() > 5 and ratios == pytest.approx(ratios[0])
    assert 1 <= ratios[0] < 1.2  # a term that the classes use equally is tested, and has no row


def test_tails_agree_with_shuffles_for_rare_terms_in_a_small_class():
    rng, member, none = np.random.default_rng(0), np.r_[np.ones(8), np.zeros(92)], np.empty((100, 0))
    rates = rng.poisson(0.1 + member[:, None], (100, 80)) / rng.uniform(1, 9, (100, 1))
    ranked = ranks.ranks_of(sparse.csc_array(rates))
    found = ranks.tail_probabilities(ranked, member, none, ranks.membership_chances(member, none))
    shuffled = (rng.permuted(np.tile(member, (40_000, 1)), axis=1) @ ranked >= member @ ranked - 1e-9).mean(axis=0)
    ratios = (found / shuffled.clip(1e-9))[shuffled > 5e-4]
    assert len(ratios) > 10 and ratios.min() > 0.8 and np.median(ratios) < 4


def test_a_control_removes_what_it_explains_and_keeps_the_rest():
    rng, feeds = np.random.default_rng(0), feeds_of([10] * 160)
    north = np.arange(160) < 80
    labels = np.where(rng.random(160) < np.where(north, 0.8, 0.2), "a", "b")
    plant(feeds, "nowt", np.flatnonzero(north & (rng.random(160) < 0.9)))
    plant(feeds, "purple", np.flatnonzero((labels == "a") & (rng.random(160) < 0.7)))
    table = frame(feeds, labels, region=np.where(north, "north", "south"), age=rng.normal(40, 9, 160))
    assert {"nowt", "purple"} <= set(contrast(table).query("q <= 0.05")["term"])
    controlled = contrast(table, controls=["region", "age"]).query("q <= 0.05 and kind == 'word'").set_index("term")
    assert list(controlled.index) == ["purple"]


def test_controlled_effects_are_those_of_a_regression():
    rng = np.random.default_rng(0)
    controls, member = rng.normal(size=(200, 2)), (rng.random(200) < 0.4).astype(float)
    ranked = ranks.ranks_of(sparse.csc_array(rng.poisson(np.exp(controls[:, :1] + member[:, None])).astype(float)))
    fit = sm.OLS(2 * ranked.toarray(), np.column_stack([member, controls, np.ones(200)])).fit(cov_type="HC3")
    assert ranks.effect_weights(member, controls) @ ranked == pytest.approx(fit.params[0])
    assert 1 < ranks.effect_margins(ranked.toarray(), member, controls)[0] / (1.96 * fit.bse[0]) < 1.1


@pytest.mark.parametrize(
    ("letters", "space", "phrase"),
    [
        ([f"{a}َ{b}ِ{c}ُ" for a in "كتبدر" for b in "سلمن" for c in "عفق"], " ", "مَدْرَسَةٌ جَمِيلَةٌ"),
        ([*"あいうえおかきくけこさしすせそ日本語学校猫駅前新好行今試合最高"], "", "素晴らしい天気"),
        ([*"กขคงจฉชซญดตถทนบปผพฟมยรลวสหอฮ"], "", "สวัสดี"),
    ],
    ids=["Arabic", "Japanese", "Thai"],
)
def test_other_scripts_give_whole_terms(letters, space, phrase):
    feeds = feeds_of([10] * 60, words=np.array(letters), space=space)
    plant(feeds, phrase, range(0, 50, 2), space)
    table = contrast(corpus_of(feeds, "ab" * 30), top=None).filter(pl.col("kind") != "habit")
    found = table.filter(pl.col("q") <= 0.05)["term"]
    assert phrase in found and len(found) <= 3 and all(term in phrase for term in found)
    assert table["term"].str.len_chars().min() >= 2 and "category" not in table["kind"]


def test_the_order_of_posts_plays_no_part():
    feeds = feeds_of([20, 5] * 10)
    forwards, backwards = (contrast(corpus_of([feed[::step] for feed in feeds], "ab" * 10)) for step in (1, -1))
    assert forwards.equals(backwards)


def test_a_model_can_give_the_labels(demo):
    model = irostereo.method("ldse").fit(demo.feeds, demo.labels)
    labelled = Corpus(demo.ids, demo.feeds, model.predict(demo.feeds).tolist())
    assert contrast(Corpus(demo.ids, demo.feeds), model).equals(contrast(labelled))


def test_a_dictionary_of_ones_own_gives_the_categories(tmp_path):
    (tmp_path / "own.dic").write_text("%\n1\tcolours\n%\npurp*\t1\n")
    feeds = feeds_of([5] * 40)
    plant(feeds, "purple", range(0, 40, 2))
    assert (
        "colours" in findings(corpus_of(feeds, "ab" * 20), lexicon=tmp_path / "own.dic").filter(kind="category")["term"]
    )


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("a" * 10 + "bb", {}, "two classes of 3 authors or more, and found a: 10, b: 2"),
        ("ab" * 6, {"labels": False}, "model="),
        ("ab" * 6, {"controls": "city"}, "no column 'city'.*side"),
        ("ab" * 6, {"controls": "side"}, "controls alone tell"),
        ("ab" * 6, {"top": 0}, "top="),
    ],
)
def test_what_cannot_be_contrasted_is_explained(labels, options, message):
    with pytest.raises(InputError, match=message):
        contrast(frame(feeds_of([3] * 12), [*labels], side=["left", "right"] * 6), **options)


@pytest.mark.parametrize("post", ["...", "hi", "@ann"])
def test_feeds_with_hardly_a_word_give_no_finding(post):
    assert findings(corpus_of([[post]] * 8 + [[]], "ab" * 4 + "a")).is_empty()
