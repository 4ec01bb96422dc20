"""Time graph building, Girvan–Newman refinement and greedy prototypes against plain networkx.

    python benchmarks/graph.py [--authors N]

With IROSTEREO_DATA set, the graphs are those of the first PAN 2022 authors under all-MiniLM-L6-v2. Without it, feeds
are 200 random vectors around a few themes. Either way β is calibrated to the paper's mean degree of 18.
"""

import argparse
import os
import time
from pathlib import Path

import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

import irostereo
from irostereo.data.text import normalise
from irostereo.graph.build import calibrate_beta
from irostereo.graph.prototypes import feed_graph


def with_networkx(vectors, beta):
    """Return communities and prototypes the plain way, with ties going to the first edge or post."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    graph = nx.from_numpy_array(np.triu(unit @ unit.T > beta, 1), edge_attr=None)

    def busiest(remaining):
        counts = nx.edge_betweenness_centrality(remaining, normalized=False)
        return min(counts, key=lambda edge: (-round(counts[edge], 6), sorted(edge)))

    communities = next(nx.community.girvan_newman(graph, busiest))
    refined = nx.union_all(graph.subgraph(community) for community in communities)
    counts, chosen = nx.betweenness_centrality(refined, normalized=False), set()
    for post in sorted(refined, key=lambda post: (-round(counts[post], 6), post)):
        if chosen.isdisjoint(refined[post]):
            chosen.add(post)
    return sorted(map(sorted, communities)), sorted(chosen)


def with_irostereo(vectors, beta):
    graph = feed_graph(vectors, beta, spacing=2)  # as in the authors' code, which `with_networkx` follows
    communities = [np.flatnonzero(graph.communities == label).tolist() for label in np.unique(graph.communities)]
    return sorted(communities), graph.prototypes.tolist()


def feeds_of(authors):
    if folder := os.environ.get("IROSTEREO_DATA"):
        from irostereo.encoders import SentenceEncoder

        encoder, corpus = SentenceEncoder(), irostereo.read(Path(folder, "pan22-train", "en"))
        return "PAN 2022", [encoder.encode(normalise(feed)) for feed in corpus.feeds[:authors]]
    rng = np.random.default_rng(0)
    themes = rng.normal(size=(authors, 5, 16))
    return "synthetic", [own[rng.integers(5, size=200)] + 1.2 * rng.normal(size=(200, 16)) for own in themes]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--authors", type=int, default=20)
    source, feeds = feeds_of(parser.parse_args().authors)
    beta = calibrate_beta(feeds, mean_degree=18)
    with_irostereo(feeds[0], beta)  # Numba compiles once and keeps the result on disk
    seconds, answers = {}, []
    with threadpool_limits(1):
        for name, way in [("networkx", with_networkx), ("irostereo", with_irostereo)]:
            start = time.process_time()
            answers.append([way(feed, beta) for feed in feeds])
            seconds[name] = time.process_time() - start
    same = sum(ours == theirs for theirs, ours in zip(*answers, strict=True))
    print("| β-graph, first split, prototypes | CPU ms an author | speed-up |\n|---|--:|--:|")
    for name, spent in seconds.items():
        print(f"| {name} | {1000 * spent / len(feeds):.1f} | {seconds['networkx'] / spent:.1f}× |")
    print(f"\n{len(feeds)} {source} feeds, β = {beta}; equal communities and prototypes for {same}.")


if __name__ == "__main__":
    main()
