"""What is particular to the methods of Tavan and Qin. The contract test covers what all methods share."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import irostereo
from irostereo.evaluation.protocols import splits
from irostereo.runtime.errors import InputError

pytest.importorskip("torch")
from irostereo.papers.qin.method import THRESHOLDS, first_vote, second_vote, vote_scores
from irostereo.papers.qin.protocol import best_epochs, last_epochs, study
from irostereo.papers.runs import Run
from irostereo.papers.tavan import protocol as tavan


@pytest.fixture(scope="module")
def few(demo):
    rows = [row for label in ("I", "NI") for row in np.flatnonzero(np.array(demo.labels) == label)[:4]]
    return [demo.feeds[row][:3] for row in rows], [demo.labels[row] for row in rows]


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20), st.integers(1, 5))
def test_the_score_is_the_papers_at_any_feed_length(ironic, copies):
    expected = 200 * sum(p > 0.5 for p in ironic) / len(ironic) * np.mean(ironic)
    posts = np.array([[p, 1 - p] for p in ironic * copies])
    assert vote_scores(posts, np.array([0, len(posts)]))[0, 0] == pytest.approx(expected)


def test_both_votes_are_strict():
    half = np.array([[1.0, 0], [0, 1]])
    assert [first_vote(half, np.array([0, 2]), threshold, 0)[0] for threshold in (49, 50)] == [0, 1]
    assert [second_vote(np.zeros((5, 1), int), 2, votes, 0)[0] for votes in (4, 5)] == [0, 1]


def test_of_three_classes_the_likeliest_wins_though_no_post_is_sure():
    assert first_vote(np.array([[0.3, 0.3, 0.4]]), np.array([0, 1]), 50, 0).tolist() == [2]


def test_members_validate_on_authors_they_did_not_learn_from(few, monkeypatch):
    from irostereo.encoders import PostModel

    seen, fit = [], PostModel.fit

    def spy(self, posts, labels, validation, judge):
        seen.append((set(posts), set(validation[0])))
        return fit(self, posts, labels, validation, judge)

    monkeypatch.setattr(PostModel, "fit", spy)
    feeds = [[f"author {row}: {post}" for post in feed] for row, feed in enumerate(few[0])]
    model = irostereo.method("qin", "smoke", threshold=None, epochs=2).fit(feeds, few[1])
    authors = [[{post[:8] for post in posts} for posts in pair] for pair in seen]
    assert all(not fitted & held and len(fitted | held) == 8 for fitted, held in authors)
    assert sum(len(held) for _, held in authors) == 8 and model.threshold_ in THRESHOLDS
    assert model.classes_[model.positive_] == "I"
    assert [epoch["probabilities"].shape for epoch in model.members_[0].history_] == [(9, 2)] * 2


def test_a_limit_on_the_voters_is_a_study_of_feeds_cut_beforehand(demo):
    whole = irostereo.Corpus(demo.ids, [feed[:4] for feed in demo.feeds], demo.labels)
    cut = irostereo.Corpus(demo.ids, [feed[:4:2] for feed in demo.feeds], demo.labels)
    method = irostereo.method("qin", "smoke", members=2, posts_per_author=2, threshold=None)
    expected = study(method, cut, 0)
    np.testing.assert_equal(study(method.set_params(voting_posts=2), whole, 0), expected)


def test_only_experiments_save_on_qins_posts():
    assert irostereo.method("qin").voting_posts is None
    own, leaderboard = (Run(name, preset="cpu").method("qin").get_params() for name in ("qin", "leaderboard"))
    assert own == leaderboard and own["voting_posts"] < 200
    assert Run("qin", preset="cpu", settings={"voting_posts": 0}).method("qin").voting_posts == 0
    assert Run("qin", preset="paper").method("qin").voting_posts is None


def test_thresholds_are_compared_at_an_epoch_that_none_of_them_chose():
    def member(*epochs):  # each epoch gives one post of an ironic author, and one of another
        return SimpleNamespace(history_=[{"probabilities": np.array([[p, 1 - p], [0, 1]])} for p in epochs])

    members = [member(1.0, 0.6), member(1.0, 0.0)]  # scores of 200 and then 120, and of 200 and then 0
    model = SimpleNamespace(
        members_=members, folds_=np.array([0, 0, 1, 1]), classes_=np.array(["I", "NI"]), positive_=0, voting_posts=None
    )
    corpus = irostereo.Corpus(list("abcd"), [["a post"]] * 4, ["I", "NI"] * 2)
    fair = last_epochs(model, corpus)
    assert [fair[50].mean(), fair[130].mean(), best_epochs(model, corpus)[130].mean()] == [0.75, 0.5, 1]


def test_tavans_classifiers_are_scikit_learns_defaults_as_in_the_authors_code():
    for preset in "cpu", "paper":
        for name, default in {"boosting": GradientBoostingClassifier(random_state=0), "svm": SVC()}.items():
            (only,) = irostereo.method("tavan", preset, classifier=name).pipeline()[1:]
            assert only.get_params() == default.get_params()


def test_tavans_grid_and_nested_choice_are_those_of_scikit_learns_search(monkeypatch):
    rng, labels = np.random.default_rng(0), np.array(["I", "NI"] * 15)
    vectors = rng.normal(size=(30, 4)) + 0.6 * (labels == "I")[:, None]  # one column a module
    columns = {"P": [3], "C+I": [0, 1], "C+I+E+P": [0, 1, 2, 3]}
    monkeypatch.setattr(tavan, "_means", lambda _, module, __: vectors[:, ["ciep".index(module[0])]])
    monkeypatch.setattr(tavan, "SUBSETS", tuple(columns))
    classifiers = {"GB": GradientBoostingClassifier(n_estimators=3, random_state=0), "SVM": SVC()}
    cells = {
        f"{subset} {name}": [("take", FunctionTransformer(np.take, kw_args={"indices": at, "axis": 1})), ("fit", last)]
        for subset, at in columns.items()
        for name, last in classifiers.items()
    }
    corpus = irostereo.Corpus(list(map(str, range(30))), [["a post"]] * 30, labels.tolist())
    method = irostereo.method("tavan", trees=3)

    for cell, wrong in tavan.grid(method, corpus, 5, 0, columns).items():
        predicted = cross_val_predict(Pipeline(cells[cell]), vectors, labels, cv=splits(labels))
        assert wrong.tolist() == np.flatnonzero(predicted != labels).tolist()

    def right(model, X, y):  # a count, so that ties are exact
        return (model.predict(X) == y).sum()

    expected = {"chosen": [], "wrong": []}
    for fitted, held in splits(labels):
        options, inner = {"steps": list(cells.values())}, splits(labels[fitted], 2)
        search = GridSearchCV(Pipeline(cells["P GB"]), options, scoring=right, cv=inner)
        expected["chosen"].append(list(cells)[search.fit(vectors[fitted], labels[fitted]).best_index_])
        expected["wrong"] = sorted([*expected["wrong"], *held[search.predict(vectors[held]) != labels[held]]])
    assert tavan.nested_choice(method, corpus, 0, 2) == expected and len(set(expected["chosen"])) > 1


def test_qins_paper_preset_takes_a_few_steps_on_a_small_bert(few):
    small = {"model": "sentence-transformers/all-MiniLM-L6-v2", "layers": 1, "epochs": 1, "members": 2}
    model = irostereo.method("qin", "paper", **small).fit(*few)
    assert {"body.pooler.dense.weight", "body.embeddings.word_embeddings.weight"} <= set(model.members_[0].weights_)
    assert np.isfinite(model.post_probabilities(few[0][:1])[0]).all()


def test_tavans_paper_preset_takes_a_few_steps_on_a_small_t5(few):
    small = {"post_model": "google-t5/t5-small", "layers": 1, "epochs": 2, "demo_posts": True, "trees": 2}
    model = irostereo.method("tavan", "paper", modules=["personality"], **small).fit(*few)
    weights = model.pipeline_[0]["personality"].encoder_.network_.weights_
    assert "body.shared.weight" in weights and model.pipeline_[0].transform(few[0]).shape == (8, 1024)
    assert len({weights[f"tasks.{axis}.weight"].tobytes() for axis in range(4)}) == 4


def test_the_control_is_the_max_pooled_t5_as_published():
    from transformers import AutoTokenizer, T5EncoderModel

    tokens = AutoTokenizer.from_pretrained("google-t5/t5-small")("Oh, great.", return_tensors="pt")
    expected = T5EncoderModel.from_pretrained("google-t5/t5-small", num_layers=1)(**tokens)[0].amax(dim=1).detach()
    control = irostereo.method("tavan", "smoke", modules=["untuned"]).pipeline()[0]["untuned"].encoder.fit()
    np.testing.assert_allclose(control.transform(["Oh, great."]), expected, atol=0.02)


def test_an_svm_has_no_probabilities_and_survives_saving(few, tmp_path):
    model = irostereo.method("tavan", "smoke", modules="context,untuned", classifier="svm").fit(*few)
    irostereo.save(model, tmp_path / "model")
    assert not hasattr(model, "predict_proba") and model.holds_author_vectors
    assert irostereo.load(tmp_path / "model").predict(few[0]).tolist() == model.predict(few[0]).tolist()


def test_bad_settings_are_refused_before_any_training(few, tmp_path):
    with pytest.raises(InputError, match="irony posts are missing"):
        irostereo.method("tavan", data_dir=tmp_path).fit(*few)
    with pytest.raises(InputError, match="Choose some of"):
        irostereo.method("tavan", "smoke", modules=["humour"]).fit(*few)
    with pytest.raises(InputError, match="no class"):
        irostereo.method("qin", "smoke", positive="ironic").fit(*few)
