"""Encoding speed with all-MiniLM-L6-v2, cache off, against sentence-transformers and the limit of the hardware.

python benchmarks/encoder.py CORPUS           a sample of the corpus's posts
python benchmarks/encoder.py CORPUS --whole   every post: peak memory, and what fewer blocks cost in accuracy
"""

import argparse
import os
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from irostereo.condensation.pooling import author_means
from irostereo.data.corpus import Corpus, Matrix, flatten
from irostereo.data.reading import read
from irostereo.data.text import normalise
from irostereo.encoders.neural.pretrained import MINILM
from irostereo.encoders.sentence import SentenceEncoder
from irostereo.evaluation.protocols import splits
from irostereo.runtime.hardware import device, fastest_precision

Clock = Callable[[], float]
FEWER = 3  # blocks in the opt-in faster mode


def rate(encode: Callable[[list[str]], Matrix], posts: list[str], clock: Clock) -> tuple[float, Matrix]:
    """Return posts a second, after a warm-up that loads the model, and the vectors."""
    encode(posts[:8])
    start = clock()
    vectors = encode(posts)
    return len(posts) / (clock() - start), vectors


def matrix_limit(model: SentenceTransformer, posts: list[str], clock: Clock) -> tuple[float, float]:
    """Return the best measured GFLOP/s, and the posts a second at which the dense layers alone would use them up."""
    config, dtype = model[0].auto_model.config, getattr(torch, fastest_precision())
    width, inner = config.hidden_size, config.intermediate_size
    states, weights = (torch.randn(rows, width).to(device(), dtype) for rows in (2048, inner))
    seconds = []
    for _ in range(10):
        start = clock()
        products = [torch.nn.functional.linear(states, weights)[0, 0].item() for _ in range(10)]
        seconds.append((clock() - start) / len(products))
    flops = 2 * len(states) * width * inner / min(seconds)
    tokens = np.mean([len(ids) for ids in model.tokenizer(posts, truncation=True)["input_ids"]])
    return flops / 1e9, flops / (tokens * 2 * config.num_hidden_layers * (4 * width**2 + 2 * width * inner))


def speed(posts: list[str], clock: Clock) -> None:
    """Print each way's rate and its agreement with sentence-transformers."""
    plain, precision = SentenceTransformer(MINILM), fastest_precision()
    tuned = SentenceTransformer(MINILM).to(getattr(torch, precision))
    rates = {"sentence-transformers, defaults": rate(plain.encode, posts, clock)}
    sizes = {size: rate(partial(tuned.encode, batch_size=size), posts, clock) for size in (8, 16, 32)}
    best = max(sizes, key=lambda size: sizes[size][0])
    rates[f"sentence-transformers, {precision}, best batch size ({best})"] = sizes[best]
    for name, encoder in {
        **{each: SentenceEncoder(precision=each, cache=False) for each in ("float32", precision)},
        f"layers={FEWER} (other vectors)": SentenceEncoder(layers=FEWER, cache=False),
    }.items():
        rates[f"SentenceEncoder, {name}"] = rate(encoder.encode, posts, clock)
    (baseline, reference), (gflops, limit) = next(iter(rates.values())), matrix_limit(plain, posts, clock)
    print("| way | posts a second | speed-up | least cosine |\n|:--|--:|--:|--:|")
    for name, (posts_a_second, vectors) in rates.items():
        cosine = ((vectors * reference).sum(axis=1) / np.linalg.norm(vectors, axis=1)).min()
        print(f"| {name} | {posts_a_second:,.0f} | {posts_a_second / baseline:.1f}× | {cosine:.4f} |")
    share = rates[f"SentenceEncoder, {precision}"][0] / limit
    print(f"\nMatrix products reach {gflops:,.0f} GFLOP/s, a limit of {limit:,.0f} posts a second.", end=" ")
    print(f"The default, {precision}, reaches {share:.0%} of it,")
    print(f"on {len(posts):,} posts with {torch.get_num_threads()} thread(s).")


def whole(corpus: Corpus, clock: Clock) -> None:
    """Print the rate, the process's peak memory so far and an SVM's accuracy on mean vectors, at both depths."""
    posts, bounds = flatten(corpus.feeds)
    posts, folds = normalise(posts), splits(corpus.labels, repeats=10)
    print(f"| blocks | posts a second, of {len(posts):,} | peak memory, GB | SVM accuracy, 10 × 5 folds |")
    print("|:--|--:|--:|--:|")
    for layers in (None, FEWER):
        posts_a_second, vectors = rate(SentenceEncoder(layers=layers, cache=False).encode, posts, clock)
        vectors = author_means(vectors, bounds)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        scores = cross_val_score(make_pipeline(StandardScaler(), SVC()), vectors, corpus.labels, cv=folds)
        print(f"| {layers or 'all'} | {posts_a_second:,.0f} | {peak:.2f} | {scores.mean():.4f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="?", default=Path(os.environ.get("IROSTEREO_DATA", "."), "pan22-train", "en"))
    parser.add_argument("--posts", type=int, default=2000, help="the size of the sample")
    parser.add_argument("--whole", action="store_true", help="encode every post; takes minutes")
    parser.add_argument("--cpu-time", action="store_true", help="count processor seconds, on one thread")
    arguments = parser.parse_args()
    if arguments.cpu_time:
        torch.set_num_threads(1)
    authors, timer = read(arguments.corpus), time.process_time if arguments.cpu_time else time.perf_counter
    if arguments.whole:
        whole(authors.labelled(), timer)
    else:
        distinct = sorted(set(normalise(flatten(authors.feeds)[0])))  # so that no way gains by skipping repeats
        speed([distinct[row] for row in np.random.default_rng(0).permutation(len(distinct))[: arguments.posts]], timer)
