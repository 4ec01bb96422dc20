"""What is particular to Labadie-Tamayo's and Yang's estimators; the contract test covers the rest."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from torch.nn.functional import leaky_relu
from torch_geometric.nn import GATv2Conv

import irostereo
from irostereo.encoders import StyleCounts, cache
from irostereo.encoders.neural.fine_tuning import with_rate_decay
from irostereo.encoders.neural.training import inner_split
from irostereo.graph.networks import SharingNetwork, needed_messages
from irostereo.graph.prototypes import feed_graph
from irostereo.papers import feed_network
from irostereo.papers.labadie.graph import GraphProfiler
from irostereo.papers.labadie.protocol import macro_f1_of
from irostereo.papers.yang.method import BiLSTMConvolution
from irostereo.runtime.errors import InputError


@pytest.fixture(scope="module")
def small(demo):
    return [feed[:8] for feed in demo.feeds[:12]], demo.labels[:12]


@pytest.fixture(scope="module")
def others(demo):
    return [feed[:8] for feed in demo.feeds[12:20]], demo.labels[12:20]


@pytest.mark.parametrize("cross", [False, True])
def test_pruned_batches_equal_full_message_passing_one_graph_at_a_time(cross):
    rng, network, plain = np.random.default_rng(0), SharingNetwork(6, 3), GATv2Conv(6, 6)
    plain.load_state_dict(network.attention.state_dict())
    batch, expected = [], []
    for posts, beta, sharing in [(40, 0.85, "log"), (1, 0.5, "log"), (9, 1, "greedy"), (30, 0.6, "greedy")]:
        graph, features = feed_graph(rng.normal(size=(posts, 3)), beta, sharing), torch.randn(posts, 6)
        batch.append((features.numpy(), needed_messages(graph, cross), graph.prototypes))
        edges = graph.edges[[cross or graph.communities[i] == graph.communities[j] for i, j in graph.edges]]
        for _ in range(graph.rounds):
            features = plain(features, torch.as_tensor(np.concatenate([edges, edges[:, ::-1]]).T))
        expected.append(network.condense(leaky_relu(features[graph.prototypes], 0.001).mean(dim=0)))
    assert len({len(rounds) for _, rounds, _ in batch}) > 1
    torch.testing.assert_close(network(batch)[0], torch.stack(expected))


@pytest.mark.parametrize("name", ["kernel+", "kernel-"])
def test_kernels_are_the_nearest_neighbour_by_cosine(name, small, others):
    model = irostereo.method(name, "smoke").fit(*small)
    profiles = model.pipeline_[0].transform
    oracle = KNeighborsClassifier(1, metric="cosine").fit(profiles(small[0]), small[1])
    assert model.predict(others[0]).tolist() == oracle.predict(profiles(others[0])).tolist()


def test_a_graph_without_edges_makes_every_post_a_prototype(small):
    model = irostereo.method("greedy-sharing", "smoke", beta=1).fit(*small)
    assert all(not len(graph.edges) and len(graph.prototypes) == 8 for graph in model.graphs(small[0]))
    assert_allclose(model.predict_proba(small[0]).sum(axis=1), 1)


def test_heads_share_a_network_and_other_labels_or_settings_do_not(small, monkeypatch, tmp_path):
    monkeypatch.setenv("IROSTEREO_CACHE", str(tmp_path))
    trainings, train = [], feed_network.train
    monkeypatch.setattr(feed_network, "train", lambda *args, **kwargs: trainings.append(1) or train(*args, **kwargs))
    for name in ("greedy-sharing", "greedy-svm", "greedy-dim"):
        irostereo.method(name, "smoke").fit(*small)
    assert len(trainings) == 1
    irostereo.method("greedy-sharing", "smoke").fit(small[0], np.roll(small[1], 1))
    irostereo.method("greedy-sharing", "smoke", beta=0.9).fit(*small)
    assert len(trainings) == 3


@pytest.mark.parametrize("name", ["yang", "log-sharing"])
def test_watched_authors_change_nothing_unless_they_choose_the_epoch(name, small, others):
    watching = irostereo.method(name, "smoke")
    with cache.disabled():
        history, blind = watching.fit_watching(*small, *others), clone(watching).fit(*small)
    assert all(np.array_equal(weight, blind.weights_[key]) for key, weight in watching.weights_.items())
    assert history[-1]["kept"] and history[-1]["predicted"] == blind.predict(others[0]).tolist()
    history = watching.fit_watching(*small, *others, keep_best=True)
    assert watching.score(*others) == max(epoch["val_accuracy"] for epoch in history)


def test_an_inner_split_chooses_the_epoch(demo):
    model = irostereo.method("yang", "smoke", validation_share=0.25, epochs=4).fit(demo.feeds, demo.labels)
    (kept,) = [epoch for epoch in model.history_ if epoch["kept"]]
    assert kept["val_loss"] == min(epoch["val_loss"] for epoch in model.history_)


def test_the_warm_up_sees_no_author_who_chooses_the_epoch(small, monkeypatch):
    seen, fit_network = [], feed_network.fit_network

    def spy(build, samples, *args, **kwargs):
        seen.append([sample.tolist() for sample in samples])
        return fit_network(build, samples, *args, **kwargs)

    monkeypatch.setattr(feed_network, "fit_network", spy)
    with cache.disabled():
        irostereo.method("yang", "smoke", validation_share=0.4).fit(*small)
    runs, feeds = seen
    fitted, held = inner_split(np.array(small[1]), 0.4)
    assert len(held) and max(map(len, runs)) <= 128
    assert np.concatenate(runs).tolist() == [word for row in fitted for word in feeds[row]]


def test_yang_keeps_no_word_of_two_authors_and_reads_no_further_than_its_limit(small):
    feeds = [[*feed, "thrice" if row < 3 else "doubly doubly" if row < 5 else ""] for row, feed in enumerate(small[0])]
    model = irostereo.method("yang", "smoke", max_words=500).fit(feeds, small[1])
    assert "thrice" in model.encoder_.vocabulary_ and "doubly" not in model.encoder_.vocabulary_
    first, second = model.predict_proba([["the " * 500], ["the " * 500 + "thrice " * 10**5]])
    assert_allclose(first, second)


def test_spatial_dropout_drops_a_channel_at_every_word():
    network, seen = BiLSTMConvolution(10, 2, embedding=64, spatial_dropout=0.5).train(), []
    network.lstm.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0] == 0))
    network([np.arange(10)])
    assert seen[0].any() and not seen[0].all() and (seen[0] == seen[0][0]).all()


def test_the_lstm_baseline_thins_a_long_feed(small):
    model, feed = irostereo.method("attention-lstm", "smoke").fit(*small), small[0][0]
    short, long = ([post for post in feed for _ in range(copies)] for copies in (25, 2500))
    assert_allclose(*model.predict_proba([short, long]), atol=1e-6)


def test_the_paper_preset_runs_on_a_small_bert(small):
    bert = "sentence-transformers/all-MiniLM-L6-v2"
    model = irostereo.method("greedy-sharing", "paper", epochs=2)
    model.raw_encoder.set_params(model=bert, layers=1)
    for encoder in model.irony_encoder, model.hate_encoder:
        encoder.set_params(network__model=bert, network__layers=1, network__epochs=1, demo_posts=True)
    assert model.fit(*small).beta_ == -1  # calibrated: eight posts cannot reach the degree
    assert model.weights_["condense.weight"].shape == (32, 32)
    irony = model.encoders_[0]
    assert [name for name in irony.network_.weights_ if name.startswith("head")] == ["head.0.0.weight", "head.0.0.bias"]
    assert irony.transform(small[0][0]).min() == 0  # ReLU
    assert_allclose(model.predict_proba([["#USER#"], ["a post"]]).sum(axis=1), 1)


def test_the_rate_decays_as_a_scheduler_would_have_it_and_resumes_in_place():
    ours, theirs = (torch.ones(1, requires_grad=True) for _ in range(2))
    optimiser, plain = with_rate_decay(torch.optim.RMSprop([ours], 0.1), 0.5), torch.optim.RMSprop([theirs], 0.1)
    schedule = torch.optim.lr_scheduler.LambdaLR(plain, lambda steps: 1 / (1 + 0.5 * steps))
    for step in range(6):
        if step == 3:
            state, optimiser = optimiser.state_dict(), with_rate_decay(torch.optim.RMSprop([ours], 0.1), 0.5)
            optimiser.load_state_dict(state)
        ours.grad, theirs.grad = torch.ones(2, 1)
        for each in optimiser, plain, schedule:
            each.step()
    torch.testing.assert_close(ours, theirs)


def test_a_constant_classifier_is_footnoted():
    truth = ["for", "against", "against"] * 20
    assert "59 of 60" in macro_f1_of({"truth": truth, "predicted": ["for"] + ["against"] * 59}).note
    assert not macro_f1_of({"truth": truth, "predicted": truth}).note


def test_a_graph_network_takes_any_encoders(small):
    model = GraphProfiler(StyleCounts(), StyleCounts(), StyleCounts(), mean_degree=4, epochs=2).fit(*small)
    assert model.network().attention.in_channels == 64
    assert_allclose(model.predict_proba(small[0]).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("greedy-sharing", {"head": "forest"}, "dense, svm, impostors"),
        ("greedy-sharing", {"beta": 97}, "from -1 to 1"),
        ("greedy-sharing", {"window": 0}, "window must be"),
        ("greedy-dim", {"impostor_share": 0}, "above 0"),
        ("yang", {"epochs": 0}, "epochs must be"),
        ("yang", {"dropout": 1}, "below 1"),
    ],
)
def test_bad_settings_are_named(name, parameters, message, small):
    with pytest.raises(InputError, match=message):
        irostereo.method(name, "smoke", **parameters).fit(*small)


def test_a_missing_post_set_says_where_to_get_it(small, tmp_path):
    with pytest.raises(InputError, match="cardiffnlp/tweeteval"):
        irostereo.method("spectral-gcn", "cpu", data_dir=tmp_path).fit(*small)
