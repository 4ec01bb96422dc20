"""What the default profiler promises, on the demo corpus and on corpora made here."""

import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import irostereo
from irostereo import InputError, Profiler
from irostereo.data.text import coded, normalise
from irostereo.encoders.surface.characters import pack
from irostereo.encoders.surface.marks import MARKS, count_marks
from irostereo.evaluation.metrics import calibration_error

posts = st.text(st.characters() | st.sampled_from("@#& .!\n\x01\x04aA"), max_size=60)


@pytest.fixture(scope="module")
def packaged():
    return irostereo.load("pan22")


def dialects(alphabet, counts, seed, signal=0.25, length=30, joiner=" "):
    """Authors who draw from common words, and now and then from their class's own."""
    words = ["".join(letters) for letters in np.random.default_rng(0).choice(list(alphabet), (400, 3))]
    rng, labels = np.random.default_rng(seed), np.repeat(np.arange(len(counts)), counts)

    def post(label):
        return joiner.join(
            words[200 + 20 * label + rng.integers(20)] if rng.random() < signal else words[rng.zipf(1.3) % 200]
            for _ in range(8)
        )

    return [[post(label) for _ in range(length)] for label in labels], labels


@given(st.lists(posts, max_size=12), st.randoms())
def test_states_add_up_in_any_order(packaged, feed, random):
    cut, shuffled = random.randint(0, len(feed)), random.sample(feed, len(feed))
    assert_array_equal(packaged.states([shuffled[:cut], shuffled[cut:]]).sum(axis=0), packaged.states([feed])[0])
    assert_allclose(packaged.predict_proba([feed]).sum(), 1)


@given(st.lists(st.text("aB .!?\n", max_size=700), max_size=4))
def test_marks_agree_with_counting_by_hand(feed):
    texts = coded(feed)
    for text, row in zip(texts, count_marks(pack(texts)), strict=True):
        found = dict(zip(MARKS, row, strict=True))
        assert (found["characters"], found["capitals"]) == (len(text), text.count("B"))
        assert found["words"] == len(text.translate(str.maketrans(".!?", "   ")).split())
        assert found["posts that close with a question mark"] == text.endswith("?")


def test_a_score_depends_on_nobody_else(packaged, demo):
    alone = np.vstack([packaged.predict_proba([feed]) for feed in demo.feeds])
    assert_array_equal(packaged.predict_proba(demo.feeds * 20), np.tile(alone, (20, 1)))
    assert packaged.states(demo.feeds)[0].nbytes <= 5500


def test_a_raw_post_scores_as_its_masked_twin(packaged):
    raw, masked = "@ada_1 Q&A, #really? https://example.org/x", "#USER# Q&amp;A, #HASHTAG#? #URL#"
    assert_array_equal(*packaged.states([[raw], [masked]]))


@given(posts)
def test_normalising_leaves_no_private_code(post):
    assert not set(normalise([post])[0]) & set("\x01\x02\x03\x04")


def test_the_model_follows_the_seed_and_nothing_else(demo, tmp_path):
    def saved(feeds, seed, n_jobs):
        model = Profiler(rounds=20, random_state=seed, n_jobs=n_jobs).fit(feeds, demo.labels)
        irostereo.save(model.set_params(n_jobs=1), tmp_path / "m")
        return (tmp_path / "m").read_bytes()

    assert (
        saved([*map(list, demo.feeds)], 0, 1)
        == saved([feed[::-1] for feed in demo.feeds], 0, 2)
        != saved(demo.feeds, 1, 1)
    )


@pytest.mark.parametrize(
    ("alphabet", "joiner"), [("абвгдежзиклмн", " "), ("的一是不了人我在有他这中大来上国个到说们为子和你", "")]
)
def test_other_scripts_and_unbalanced_classes(alphabet, joiner):
    feeds, labels = dialects(alphabet, [20, 8, 5], seed=1, joiner=joiner)
    new_feeds, new_labels = dialects(alphabet, [10, 10, 10], seed=2, joiner=joiner)
    model = Profiler(rounds=40).fit(feeds, labels)
    assert model.score(new_feeds, new_labels) == 1
    assert (model.judge(new_feeds)[1] == "ok").mean() >= 0.9
    assert model.judge([["Well, this is in another language entirely."] * 30])[1] == ["unfamiliar"]


def test_a_rare_class_is_found_and_its_probability_is_not_too_low():
    model = Profiler(rounds=60).fit(*dialects("abcdefghijklm", [114, 6], seed=1, signal=0.04))
    feeds, labels = dialects("abcdefghijklm", [570, 30], seed=2, signal=0.04)
    named, probabilities = model.predict(feeds), model.predict_proba(feeds)
    assert named[labels == 1].mean() >= 0.6 and named[labels == 0].mean() <= 0.03
    assert probabilities[:, 1].mean() == pytest.approx(0.05, abs=0.025)


def test_ten_bots_among_two_hundred_authors_are_enough(data_dir):
    table = pl.read_parquet(data_dir / "authors" / "pan19-en.parquet").group_by("author", maintain_order=True).head(50)
    training, dev = (irostereo.read(table.filter(split=part), label_column="kind") for part in ("train", "dev"))
    rng, labels = np.random.default_rng(7), np.array(training.labels)
    rows = [rng.choice(np.flatnonzero(labels == kind), count, False) for kind, count in (("bot", 10), ("human", 190))]
    few = training.take(np.concatenate(rows))
    named, is_bot = Profiler().fit(few.feeds, few.labels).predict(dev.feeds) == "bot", np.array(dev.labels) == "bot"
    assert named[is_bot].mean() >= 0.45 and named[~is_bot].mean() <= 0.03


def test_copies_of_an_author_stay_in_one_inner_fold():
    feeds, labels = dialects("abcdefghijklm", [20, 20], seed=1, signal=0)
    model = Profiler(rounds=40).fit(feeds * 2, [*labels, *labels])
    assert model.predict_proba(dialects("abcdefghijklm", [50], seed=2, signal=0)[0]).max(axis=1).mean() < 0.62


def test_one_foreign_post_is_unfamiliar_and_one_short_english_post_is_not(packaged, data_dir):
    spanish, english = (irostereo.read(data_dir / "pan20-train" / language).feeds for language in ("es", "en"))
    assert (packaged.judge([feed[:1] for feed in spanish])[1] == "unfamiliar").mean() >= 0.8
    assert (packaged.judge([feed[:1] for feed in english])[1] == "ok").mean() >= 0.88
    assert set(packaged.judge([["lol"], ["@a Thanks!"], ["Off to Ljubljana with Agnieszka"]])[1]) == {"ok"}


def test_random_labels_give_no_confidence():
    feeds, labels = dialects("abcdefghijklm", [40, 40], seed=1, signal=0)
    model = Profiler().fit(feeds, labels)
    probabilities, status = model.judge(dialects("abcdefghijklm", [50], seed=2, signal=0)[0], error_rate=0.1)
    assert probabilities.max(axis=1).mean() < 0.6
    assert "ok" not in status


@pytest.mark.parametrize("size", [2, 10, 30])
def test_probabilities_and_error_rates_hold_at_each_length(size, weak_signal):
    model, feeds, labels = weak_signal
    probabilities, status = model.judge([feed[:size] for feed in feeds], error_rate=0.1)
    assert calibration_error(labels, probabilities) < {2: 0.1, 10: 0.07, 30: 0.03}[size]
    assert (probabilities.argmax(axis=1) != labels)[status == "ok"].sum() <= 0.13 * (status == "ok").sum() + 1


@pytest.fixture(scope="module")
def weak_signal():
    model = Profiler(rounds=60).fit(*dialects("abcdefghijklm", [150, 150], seed=1, signal=0.015))
    return model, *dialects("abcdefghijklm", [500, 500], seed=2, signal=0.015)


@pytest.mark.parametrize(
    ("feeds", "labels"),
    [
        ([["a"], ["b"]], ["x", "y"]),
        ([["&nbsp;"], ["@a"], ["#b", "c"], []], [True, False, True, False]),
        ([["same"]] * 7, [0, 0, 0, 1, 1, 1, 2]),
    ],
)
def test_the_smallest_corpora(feeds, labels):
    model = Profiler(rounds=5).fit(feeds, labels)
    probabilities = model.predict_proba([["new post"], []])
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.max() < 0.8
    assert model.predict_proba([]).shape == (0, len(set(labels)))


def test_one_author_a_class_gives_no_confidence(demo):
    model = Profiler().fit(demo.feeds[4:6], demo.labels[4:6])
    assert model.predict_proba(demo.feeds[6:]).max() < 0.8


def test_a_model_of_raw_text_learns_hashtags_and_one_of_masked_text_does_not():
    feeds, labels = [[f"so {n} #{tag}" for n in range(6)] for tag in ["cats", "dogs"] * 6], ["cat", "dog"] * 6
    assert Profiler(rounds=20).fit(feeds, labels).predict([["ah #cats"], ["ah #dogs"]]).tolist() == ["cat", "dog"]
    masked = Profiler(rounds=20).fit([normalise(feed) for feed in feeds], labels)
    assert_array_equal(*masked.predict_proba([["ah #cats"], ["ah #dogs"]]))


def test_a_huge_feed_and_a_huge_post(packaged, demo):
    state = packaged.states([demo.feeds[0] * 5000, ["word " * 200_000]])
    assert_array_equal(state[0], 5000 * packaged.states(demo.feeds[:1])[0])
    assert_allclose(packaged.verdicts(state)[0].sum(axis=1), 1)


def test_a_word_of_two_authors_leaves_no_trace(demo, tmp_path):
    feeds = [[*feed, *["zqxjvk"] * 30] if row in (0, 2) else feed for row, feed in enumerate(demo.feeds)]
    irostereo.save(Profiler(rounds=20).fit(feeds, demo.labels), tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert not any(b"zqxjvk" in archive.read(name) for name in archive.namelist())


def test_scikit_learn_can_search_it(demo):
    search = GridSearchCV(Profiler(rounds=10), {"penalty": [0.003, 1]}, cv=2, scoring="neg_log_loss")
    assert search.fit(demo.feeds, demo.labels).best_score_ > np.log(0.5)


@pytest.mark.parametrize(
    "parameters",
    [{"penalty": "big"}, {"rounds": 2.5}, {"rounds": True}, {"experts": "wording"}, {"words": -1}, {"n_jobs": 0}],
)
def test_bad_parameters_are_named(parameters, demo):
    with pytest.raises(InputError, match=next(iter(parameters))):
        Profiler(**parameters).fit(demo.feeds, demo.labels)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        Profiler().predict([["a post"]])


def test_it_beats_the_papers_on_held_out_pan_2022_authors(pan22):
    held = np.arange(len(pan22)) % 3 == 0
    training, test = pan22.take(np.flatnonzero(~held)), pan22.take(np.flatnonzero(held))
    model = Profiler().fit(training.feeds, training.labels)
    assert model.score(test.feeds, test.labels) >= 0.94
    assert model.score([feed[:10] for feed in test.feeds], test.labels) >= 0.88
    assert model.score([normalise(feed, masks=False) for feed in test.feeds], test.labels) >= 0.9
