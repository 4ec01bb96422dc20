"""Training time of the default profiler beside scikit-learn's TF-IDF SVM, on the same feeds in one run.

    python benchmarks/training.py CORPUS

Labels are dealt out in turn, so that any number of classes can be timed.
"""

import sys
import time
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import irostereo
from irostereo.data.corpus import flatten

SHAPES = [(200, 30, 2), (200, 30, 5), (200, 30, 50), (420, 200, 2), (20_000, 2, 3)]  # authors, posts, classes


def cpu_seconds(model: Any, feeds: Any, labels: Any) -> float:
    start = time.process_time()
    model.fit(feeds, labels)
    return time.process_time() - start


def svm() -> Any:
    grams = {"word": (1, 2), "char": (2, 5)}
    parts = [TfidfVectorizer(analyzer=kind, ngram_range=n, sublinear_tf=True, min_df=2) for kind, n in grams.items()]
    return make_pipeline(make_union(*parts), LinearSVC())


def main(path: str) -> None:
    demo, posts = irostereo.demo_corpus(), flatten(irostereo.read(path).feeds)[0]
    irostereo.Profiler(rounds=2).fit(demo.feeds, demo.labels)  # imports and compiles
    print("| authors | posts each | classes | `default` | SVM | ratio |\n|" + "--:|" * 6)
    for authors, length, classes in SHAPES:
        feeds = [posts[at : at + length] for at in range(0, len(posts), max(len(posts) // authors, length))][:authors]
        labels = np.arange(len(feeds)) % classes
        ours = cpu_seconds(irostereo.Profiler(), feeds, labels)
        peer = cpu_seconds(svm(), ["\n".join(feed) for feed in feeds], labels)
        print(f"| {len(feeds):,} | {length} | {classes} | {ours:.1f} | {peer:.1f} | {ours / peer:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))
