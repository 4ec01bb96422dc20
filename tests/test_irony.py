"""The irony model: its detector, its shares, its verdicts, and the packaged file."""

import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import irostereo
from irostereo import InputError
from irostereo.condensation import Pool
from irostereo.encoders.surface.terms import terms_of
from irostereo.models.abilities import abilities
from irostereo.models.files.packaged import model_path
from irostereo.models.irony.detector import WordDetector
from irostereo.models.irony.profiler import IronyProfiler
from irostereo.models.irony.ridge import Bag, ridge
from irostereo.models.irony.sets import irony_posts, tidy
from irostereo.models.irony.share import compose, measure_rates
from irostereo.models.irony.transformer import TransformerDetector
from irostereo.models.irony.validation import check_accounts, check_posts

# Model-written, like every post here.
IRONIC = [
    "Oh great, the bus is late again. Just what I needed.",
    "I just love being woken up at 5am by the bin lorry",
    "Wow, thanks so much for telling me a week after the deadline",
    "Nothing better than a flat tyre on a Monday morning",
    "Yeah, because that worked so well last time",
    "So glad I paid extra for next day delivery, it only took nine days",
]
SINCERE = [
    "The library opens at nine tomorrow.",
    "Congratulations to my sister on her new job",
    "Does anyone know a plumber near the station?",
    "I miss my dog, she would have been twelve today",
    "We planted three rows of beans this afternoon",
    "The match has been moved to Saturday",
]
FOREIGN = [
    "Hoy hace muy buen tiempo y por la tarde vamos todos juntos al mercado",
    "Der Zug hat schon wieder Verspätung und ich komme zu spät zur Arbeit",
    "Je ne sais pas encore si nous pourrons venir demain soir",
    "Сегодня вечером мы идём в театр",
    "今天下午我们一起去公园散步",
]
POSTS = st.lists(
    st.sampled_from([*IRONIC, *SINCERE, *FOREIGN, "", " ", "@ana", "🎉"])
    | st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=20),
    max_size=12,
)


@pytest.fixture(scope="module")
def model():
    return irostereo.load("irony")


def invented(count, seed):
    """Return posts whose words lean a little to their class, and the classes."""
    generator = np.random.default_rng(seed)
    ironic = np.arange(count) % 2
    words = generator.integers(0, 24, (count, 8)) + 6 * ironic[:, None] * (generator.random((count, 8)) < 0.6)
    return [" ".join(f"word{'abcdef'[word // 6]}{'uvwxyz'[word % 6]}" for word in row) for row in words], ironic


def test_ridge_with_a_prior_solves_its_normal_equations():
    generator = np.random.default_rng(0)
    rows, targets, weights = generator.normal(size=(30, 8)), generator.normal(size=30), generator.random(30)
    root = generator.normal(size=(8, 8))
    prior = root @ root.T + np.eye(8)
    exact = np.linalg.solve(rows.T * weights @ rows + 3 * np.linalg.inv(prior), rows.T @ (weights * targets))
    assert_allclose(ridge(sparse.csr_array(rows), targets, weights, prior.dot, 3), exact, atol=1e-6)


def test_a_heavy_bag_sets_the_mean_score_of_its_posts():
    posts, ironic = invented(200, 0)
    detector = WordDetector(base_rate=0.5).fit(posts, ironic, bags=[Bag(np.arange(10), 0.8, 1e6)])
    assert 0.5 + logit(detector.transform(posts[:10])).mean() / 4 == pytest.approx(0.8, abs=0.005)


def test_no_term_of_fewer_than_three_authors_has_a_weight():
    posts = ["zanzibar one", "zanzibar two", "zanzibar three", "plain one", "plain two", "plain three"]
    detector = WordDetector().fit(posts, [1, 1, 1, 0, 0, 0], authors=np.array([0, 0, 1, 2, 3, 4]))
    rare, shared = terms_of(["zanzibar plain"]).words
    assert detector.table_[rare] == 0 != detector.table_[shared]
    assert WordDetector().fit(["zanzibar"] * 3 + posts[3:], [1, 1, 1, 0, 0, 0]).table_[rare] == 0


@pytest.mark.parametrize(
    "detector", [None, make_pipeline(TfidfVectorizer(), LogisticRegression())], ids=["ours", "scikit-learn"]
)
def test_shares_are_recovered_whatever_the_detector(detector):
    posts, ironic = invented(1000, 0)
    found = check_posts(IronyProfiler(detector).fit(posts, np.where(ironic, "I", "NI")), *invented(2000, 1), feeds=30)
    assert found["error"] < 0.07 and found["coverage"] > 0.9 and found["width"] < 0.45
    assert found["called"]["50"][0] < 0.1 < 0.85 < found["called"]["50"][5]


def test_a_trained_detector_is_read_by_the_names_of_its_classes():
    (posts, ironic), held = invented(400, 0), invented(400, 1)
    results = []
    for labels in ironic, np.where(ironic, "I", "NI"):
        trained = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(posts, labels)
        results.append(IronyProfiler(trained).calibrate(*held).predict_proba([posts[:5], posts[1:20:2]]))
    assert_allclose(*results, atol=1e-3)


@pytest.mark.parametrize(
    ("posts", "labels", "message"),
    [
        ([["a"], ["b"]], [0, 1], "single posts"),
        (["a", None], [0, 1], "missing"),
        (["a", "b"], [0], "one label a post"),
        (["a", "b"], ["I", "maybe"], "maybe"),
        (["a", "b"], [1, np.nan], "nan"),
        (["a", "b"], [1, 1], "both"),
        (["a", "b"], [0, 1], "ten ironic"),
        (invented(200, 0)[0], np.arange(200) // 2 % 2, "too close"),
    ],
)
def test_bad_training_data_is_named(posts, labels, message):
    with pytest.raises(InputError, match=message):
        IronyProfiler().fit(posts, labels)


def test_the_shift_is_the_spread_of_the_sources():
    levels = np.array([[0.1, 0.6], [0.2, 0.7], [0.3, 0.8]])
    sources, ironic = np.repeat([0, 1, 2], 2), np.tile([0, 1], 3)
    rates = measure_rates(levels.ravel(), ironic, sources)
    assert_allclose([rates.means, rates.shifts], [[0.2, 0.7], levels.std(axis=0, ddof=1)])


@given(st.floats(0, 1), st.integers(1, 60))
def test_a_composed_feed_has_its_share(share, size):
    ironic = np.arange(40) % 2
    rows = compose(ironic, share, size, np.random.default_rng(0))
    assert (len(rows), ironic[rows].sum()) == (size, round(share * size))


def test_the_default_is_small_and_has_every_ability(model):
    can = abilities(irostereo.load())
    assert all([can.statuses, can.sums, can.measures, can.contributions, can.running_contributions, can.held_out])
    assert model_path() == model_path("irony") and model_path().stat().st_size < 10_000_000


def test_plain_irony_is_told_from_plain_sincerity(model):
    assert model.predict([IRONIC * 3, SINCERE * 3, SINCERE[:1]]).tolist() == ["I", "NI", "NI"]
    assert model.post_measures(IRONIC)["p_ironic"].min() > model.post_measures(SINCERE)["p_ironic"].max()


def test_mentions_links_and_hashtags_change_nothing(model):
    dressed = [f"@ana #USER# {post} https://t.co/x #monday" for post in SINCERE]
    assert_array_equal(model.states([dressed]), model.states([SINCERE]))


def test_statuses(model):
    feeds = [[], [" "], ["https://t.co/x", "🎉"], *([post] for post in FOREIGN), ["Thanks!"], ["lol ok"], SINCERE]
    assert model.judge(feeds)[1].tolist() == ["no_posts"] * 2 + ["unfamiliar"] * 6 + ["ok"] * 3
    assert np.isnan(model.author_measures(model.states(feeds))["ironic_share"]).tolist() == [True] * 8 + [False] * 3
    assert model.judge([SINCERE[:1], SINCERE * 20], error_rate=0.05)[1].tolist() == ["undecided", "ok"]
    with pytest.raises(InputError, match="error rate"):
        model.judge([SINCERE], error_rate=5)


@given(POSTS, st.integers(0, 12))
def test_states_add_up_exactly_in_any_order(model, posts, cut):
    state = model.summarise(posts[cut:][::-1], np.zeros(len(posts[cut:]), int), 1)
    model.accumulate(state, pl.Series(posts[:cut], dtype=pl.String), np.zeros(len(posts[:cut]), int))
    assert_array_equal(state, model.states([posts]))


@given(POSTS, POSTS)
def test_contributions_add_up_to_the_log_odds(model, first, second):
    feeds = [list(filter(str.strip, feed)) for feed in (first, second)]
    totals = [part.sum(axis=0) for part in np.split(model.contributions(feeds), [len(feeds[0])])]
    assert_allclose(model.baseline() + totals, logit(model.predict_proba(feeds)), atol=1e-5)


def test_word_shares_point_into_the_post_as_written(model):
    post = "@love I LOVE queues & rain https://t.co/love"
    blank, words = model.word_shares(["", post])
    assert not blank and [post[start:end] for start, end, _ in words] == ["I", "LOVE", "queues", "&", "rain"]


def test_intervals_narrow_with_posts_and_authors_but_keep_the_shift(model):
    feed = IRONIC[:1] + SINCERE[:3]
    state = model.states([feed * 5, feed * 50, feed * 5000])
    measures = model.author_measures(state)
    widths = measures["share_high"] - measures["share_low"]
    assert widths[0] > widths[1] > widths[2] > 0.1
    share, low, high = model.group_measures(state[[0] * 5000])["ironic_share"]
    assert share == pytest.approx(measures["ironic_share"][0]) and widths[2] < high - low < 1.2 * widths[2]


def test_the_detector_is_an_encoder(model):
    means = Pool(FrozenEstimator(model.detector_)).fit_transform([IRONIC, SINCERE])
    assert_allclose(means[:, 0], [model.post_measures(feed)["p_ironic"].mean() for feed in (IRONIC, SINCERE)], 1e-5)


def test_a_fitted_profiler_is_saved_whole_and_a_damaged_one_refused(tmp_path):
    posts, ironic = invented(300, 0)
    mine = IronyProfiler().fit(posts, ironic)
    irostereo.save(mine, tmp_path / "mine")
    assert_array_equal(irostereo.load(tmp_path / "mine").predict_proba([posts]), mine.predict_proba([posts]))
    with zipfile.ZipFile(tmp_path / "mine") as archive:
        assert not any(posts[0].split()[0].encode() in archive.read(name) for name in archive.namelist())
    mine.detector_.table_ = mine.detector_.table_[:100]
    with pytest.raises(InputError, match="shape"):
        irostereo.save(mine, tmp_path / "short")


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """A small transformer, fine-tuned on the twelve posts above."""
    from irostereo.encoders.neural.pretrained import MINILM
    from irostereo.models.irony.teacher import fine_tune

    folder, ironic = tmp_path_factory.mktemp("checkpoint"), np.tile(np.repeat([1, 0], 6), 30)
    fine_tune((IRONIC + SINCERE) * 30, ironic, np.ones(360), folder, MINILM, 1, 1, batch_size=12, learning_rate=2e-3)
    return str(folder)


def test_a_transformer_scores_as_the_hugging_face_pipeline_does(checkpoint):
    from transformers import pipeline

    scores = pipeline("text-classification", checkpoint, top_k=None, device="cpu")(IRONIC + SINCERE)
    theirs = [next(each["score"] for each in labels if each["label"] == "ironic") for labels in scores]
    assert_allclose(TransformerDetector(checkpoint).transform(IRONIC + SINCERE)[:, 0], theirs, atol=1e-4)
    assert min(theirs[:6]) > max(theirs[6:])
    with pytest.raises(InputError, match="sincere, ironic"):
        TransformerDetector(checkpoint, label="joy").fit()


def test_a_profiler_of_a_transformer_is_saved_and_scores(checkpoint, tmp_path):
    labels = ["I"] * 12 + ["NI"] * 12
    irostereo.save(
        IronyProfiler(TransformerDetector(checkpoint)).calibrate(IRONIC * 2 + SINCERE * 2, labels), tmp_path / "m"
    )
    opened = irostereo.load(tmp_path / "m")
    assert opened.predict([IRONIC, SINCERE]).tolist() == ["I", "NI"] and opened.word_shares(IRONIC) is None


def test_a_model_without_a_classifier_is_refused():
    with pytest.raises(InputError, match="not a trained classifier"):
        TransformerDetector("sentence-transformers/all-MiniLM-L6-v2").fit()


def test_tidying_removes_the_labelling_tags():
    assert tidy(pl.Series(["Lovely day #Not #sarcasm", "RT @a: it ’ s ( very ) odd , no ?"])).to_list() == [
        "Lovely day",
        "it's (very) odd, no?",
    ]


def test_missing_sets_are_listed(tmp_path):
    with pytest.raises(InputError, match=r"(?s)isarcasm.*ghosh"):
        irony_posts(tmp_path)


def test_real_held_out_posts_are_apart_and_sincere_people_are_not_called_ironic(model, data_dir):
    table = irony_posts(data_dir)
    held, learned = table.filter("held_out"), table.filter(held_out=False)
    assert set(held.drop_nulls("ironic")["post"]).isdisjoint(learned["post"])
    assert set(held["author"].drop_nulls()).isdisjoint(learned["author"])
    semeval = check_posts(model, *held.filter(source="SemEval").select("post", "ironic"), feeds=100)
    assert semeval["called"]["50"][0] < 0.12 and semeval["called"]["50"][5] > 0.85
    people = check_accounts(model, held.filter(source="PAN 2019").group_by("author").agg("post")["post"].to_list())
    assert people["called"] < 0.2 and people["labelled"] > 0.85
