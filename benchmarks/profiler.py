"""Scoring speed of the default profiler beside fastText and char-svm, on the same posts in one run.

    python benchmarks/profiler.py CORPUS [OTHER_CORPUS...]

All three are trained on CORPUS. Needs the extra `benchmarks`.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fasttext

import irostereo
from irostereo.data.corpus import Corpus, flatten


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """Return the least wall time of `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def one_line(post: str) -> str:
    return " ".join(post.split())


def train_fasttext(corpus: Corpus) -> fasttext.FastText._FastText:
    """Train on posts with their authors' labels, with word bigrams."""
    pairs = zip(corpus.feeds, corpus.labels, strict=True)
    lines = [f"__label__{label} {one_line(post)}\n" for feed, label in pairs for post in feed]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "posts").write_text("".join(lines), "utf-8")
        return fasttext.train_supervised(str(Path(folder, "posts")), wordNgrams=2, verbose=0)


def main(paths: list[str]) -> None:
    corpus = irostereo.read(paths[0]).labelled()
    profiler, peer = irostereo.Profiler().fit(corpus.feeds, corpus.labels), train_fasttext(corpus)
    few = corpus.take(range(min(60, len(corpus))))
    svm = irostereo.method("char-svm").fit(few.feeds, few.labels)
    posts = flatten(corpus.feeds)[0]
    inputs = {"/".join(Path(path).parts[-2:]): irostereo.read(path).feeds for path in paths}
    inputs["long posts (ten joined)"] = [
        ["\n".join(feed[at : at + 10]) for at in range(0, len(feed), 10)] for feed in corpus.feeds
    ]
    inputs["one huge feed"] = [posts]
    inputs["feeds of five posts"] = [posts[at : at + 5] for at in range(0, len(posts), 5)]
    print("| input | posts | default | default, `n_jobs=1` | fastText | char-svm | × fastText | × char-svm |")
    print("|---|" + "--:|" * 7)
    for name, feeds in inputs.items():
        lines = [one_line(post) for post in flatten(feeds)[0]]  # fastText's own preparation is not timed
        rates = [
            len(lines) / seconds(partial(profiler.set_params(n_jobs=jobs).predict_proba, feeds)) for jobs in (-1, 1)
        ]
        rates.append(len(lines) / seconds(partial(peer.predict, lines), 3))
        part = [feed[:4000] for feed in feeds[: max(1, len(feeds) // 20)]]
        rates.append(sum(map(len, part)) / seconds(partial(svm.predict, part), 1))
        cells = [f"{round(rate, -2):,.0f}" for rate in rates] + [
            f"{rates[0] / rates[2]:.1f}",
            f"{rates[0] / rates[3]:.0f}",
        ]
        print(f"| {name} | {len(lines):,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
