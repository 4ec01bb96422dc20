"""Kernel condensation and feed graphs against their textbook definitions and networkx."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import cosine_similarity

from irostereo.condensation.kernel import centrality, kernel_half
from irostereo.condensation.pooling import author_means, by_author, thinned
from irostereo.graph.build import beta_edges, calibrate_beta, graph_statistics
from irostereo.graph.communities import betweenness, first_split, inner_edges
from irostereo.graph.drawing import draw_graph, to_networkx
from irostereo.graph.impostors import Impostors
from irostereo.graph.prototypes import feed_graph, greedy_prototypes
from irostereo.runtime.errors import InputError

seeds = st.integers(0, 2**32 - 1)


def kernel_profile(vectors, central=True):
    return (vectors[kernel_half(vectors, central)] if len(vectors) else vectors).sum(axis=0)


def edges_of(graph):
    return np.array(sorted(map(sorted, graph.edges)), dtype=int).reshape(-1, 2)


def groups(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in np.unique(labels))


def oracle(graph, refine=True, spacing=3):
    """Communities and greedy prototypes by networkx, with ties going to the first edge or post."""

    def busiest(remaining):
        counts = nx.edge_betweenness_centrality(remaining, normalized=False)
        return min(counts, key=lambda edge: (-round(counts[edge], 6), sorted(edge)))

    communities = next(nx.community.girvan_newman(graph, busiest)) if refine else list(nx.connected_components(graph))
    refined = nx.union_all(graph.subgraph(community) for community in communities)
    counts, chosen = nx.betweenness_centrality(refined, normalized=False), set()
    for post in sorted(refined, key=lambda post: (-round(counts[post], 6), post)):
        if chosen.isdisjoint(nx.single_source_shortest_path_length(refined, post, cutoff=spacing - 1)):
            chosen.add(post)
    return sorted(map(sorted, communities)), sorted(chosen)


@given(st.lists(st.integers(0, 5), max_size=6), seeds)
def test_author_means_equal_a_loop(sizes, seed):
    bounds = np.cumsum([0, *sizes])
    vectors = np.random.default_rng(seed).normal(size=(bounds[-1], 3))
    expected = [feed.mean(axis=0) if len(feed) else np.zeros(3) for feed in by_author(vectors, bounds)]
    assert_allclose(author_means(vectors, bounds), np.reshape(expected, (-1, 3)), atol=1e-12)


@given(st.integers(0, 60), st.integers(1, 30))
def test_thinning_keeps_order_and_repeats_nothing(posts, limit):
    kept = thinned(range(posts), limit)
    assert kept == sorted(set(kept)) and len(kept) == min(posts, limit)


@given(st.integers(2, 30), seeds)
def test_kernels_equal_the_quadratic_definition(posts, seed):
    vectors = np.random.default_rng(seed).normal(size=(posts, 5))
    scores = (cosine_similarity(vectors).sum(axis=1) - 1) / (posts - 1)
    assert_allclose(centrality(vectors), scores, atol=1e-12)
    assert_allclose(kernel_profile(vectors) + kernel_profile(vectors, central=False), vectors.sum(axis=0), atol=1e-12)
    if posts > 2:
        assert_allclose(kernel_profile(vectors), vectors[scores >= np.median(scores) - 1e-13].sum(axis=0), atol=1e-12)


@pytest.mark.parametrize("central", [True, False])
def test_kernels_of_one_post_and_of_none(central):
    assert kernel_profile(np.array([[1.0, 2]]), central).tolist() == [1, 2]
    assert kernel_profile(np.empty((0, 2)), central).tolist() == [0, 0]


@given(st.integers(1, 25), st.floats(0, 1), seeds)
def test_betweenness_equals_networkx(posts, density, seed):
    graph = nx.gnp_random_graph(posts, density, seed)
    through_post, through_edge = betweenness(posts, edges_of(graph))
    assert_allclose(through_post, list(nx.betweenness_centrality(graph, normalized=False).values()), atol=1e-6)
    expected = nx.edge_betweenness_centrality(graph, normalized=False)
    assert_allclose(through_edge, [expected[edge] for edge in sorted(expected)], atol=1e-6)


@given(st.integers(1, 40), st.floats(0.3, 0.99), st.booleans(), st.sampled_from([2, 3]), seeds)
def test_communities_and_prototypes_equal_networkx(posts, beta, refine, spacing, seed):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(posts, 4))[rng.integers(posts, size=posts)]  # repeated posts make ties
    graph = nx.from_numpy_array(np.triu(cosine_similarity(vectors) > beta, 1), edge_attr=None)
    ours = feed_graph(vectors, beta, refine=refine, spacing=spacing)
    assert ours.edges.tolist() == edges_of(graph).tolist()
    assert (groups(ours.communities), ours.prototypes.tolist()) == oracle(graph, refine, spacing)


@pytest.mark.parametrize(
    "graph",
    [nx.complete_graph(8), nx.cycle_graph(9), nx.petersen_graph(), nx.grid_2d_graph(5, 6), nx.karate_club_graph()],
    ids=["complete", "cycle", "petersen", "grid", "karate"],
)
def test_symmetric_graphs_break_ties_like_the_oracle(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    communities = first_split(len(graph), edges_of(graph))
    prototypes = greedy_prototypes(len(graph), inner_edges(edges_of(graph), communities))
    assert (groups(communities), prototypes.tolist()) == oracle(graph)


@given(st.integers(0, 70), st.sampled_from(["greedy", "log"]), seeds)
def test_every_post_of_every_window_is_represented(posts, sharing, seed):
    graph = feed_graph(np.random.default_rng(seed).normal(size=(posts, 3)), 0.8, sharing, window=20, spacing=2)
    assert len(graph.communities) == posts
    if sharing == "log":
        assert sorted(graph.communities[graph.prototypes]) == sorted(set(graph.communities))
    else:
        refined = nx.empty_graph(posts)
        refined.add_edges_from(inner_edges(graph.edges, graph.communities).tolist())
        assert nx.is_dominating_set(refined, graph.prototypes.tolist())
        assert not refined.subgraph(graph.prototypes.tolist()).edges


def test_the_threshold_is_strict_and_a_zero_vector_is_harmless():
    assert not len(beta_edges(np.full((5, 7), 0.1, dtype=np.float32), beta=1))
    assert beta_edges(np.array([[0.0, 0], [1, 0], [1, 0]]), beta=0).tolist() == [[1, 2]]


def test_calibration_of_feeds_too_short_for_the_degree_joins_everything():
    feeds = [np.eye(3), np.eye(3)[:1], np.empty((0, 3))]
    assert graph_statistics(feeds, calibrate_beta(feeds, 18)) == {"degree": 4, "component_size": 3, "isolated": 0.25}


def test_a_long_feed_costs_linear_memory():
    vectors = np.random.default_rng(0).normal(size=(20_000, 16)).astype(np.float32)
    feed_graph(vectors[:50], 0.5)  # compiling is not measured
    tracemalloc.start()
    kernel_profile(vectors)
    graph = feed_graph(vectors, calibrate_beta([vectors], 4))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(graph.communities) == 20_000 and peak < 20e6  # all pairs would take 1,600 MB


def test_an_unknown_sharing_rule_is_refused():
    with pytest.raises(InputError, match="'greedy' or 'log'"):
        feed_graph(np.eye(2), 0.5, sharing="best")


@pytest.mark.parametrize("posts", [1, 2, 12])
def test_a_graph_survives_graphml_and_is_drawn(posts, tmp_path):
    from matplotlib.figure import Figure

    graph = feed_graph(np.random.default_rng(0).normal(size=(posts, 2)), 0.9)
    nx.write_graphml(to_networkx(graph, ["<b> & co"] * posts), tmp_path / "feed.graphml")
    network = nx.read_graphml(tmp_path / "feed.graphml", node_type=int)
    assert edges_of(network).tolist() == graph.edges.tolist() and network.nodes[0]["text"] == "<b> & co"
    stars = draw_graph(network, Figure().subplots()).collections[-1].get_offsets()
    assert len(stars) == len(graph.prototypes) and np.isfinite(stars).all()


def test_impostors_separate_three_classes_whoever_else_is_judged():
    rng = np.random.default_rng(0)
    labels = np.repeat(list("abc"), 20)
    vectors = np.repeat(np.eye(3), 20, axis=0) + 0.15 * rng.normal(size=(60, 3))
    judge = Impostors().fit(vectors[::2], labels[::2])
    assert judge.predict(vectors[1::2]).tolist() == labels[1::2].tolist()
    doubtful = rng.normal(size=(12, 3))
    assert judge.predict(doubtful).tolist() == [judge.predict(vector[None])[0] for vector in doubtful]
