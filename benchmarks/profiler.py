"""Scoring speed of the irony model and the default profiler beside fastText and char-svm, in one run.

    python benchmarks/profiler.py CORPUS [OTHER_CORPUS...] [--model irony]

All but the irony model are trained on CORPUS. Needs the extra `benchmarks`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fasttext

import irostereo
from irostereo.data.corpus import Corpus, Feeds, flatten

MODELS = ["irony", "default", "char-svm"]
MOST = 100_000  # posts of a corpus


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time, repeats: int = 3) -> float:
    """Return the least time of `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def one_line(post: str) -> str:
    return " ".join(post.split())


def train_fasttext(corpus: Corpus) -> fasttext.FastText._FastText:
    """Train on posts with their authors' labels, with word bigrams."""
    pairs = zip(corpus.feeds, corpus.labels, strict=True)
    lines = [f"__label__{label} {one_line(post)}\n" for feed, label in pairs for post in feed]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "posts").write_text("".join(lines), "utf-8")
        return fasttext.train_supervised(str(Path(folder, "posts")), wordNgrams=2, thread=1, verbose=0)


def trained(name: str, corpus: Corpus) -> object:
    if name == "irony":
        return irostereo.load(name)
    few = corpus.take(range(min(60, len(corpus)))) if name == "char-svm" else corpus
    return irostereo.method(name).fit(few.feeds, few.labels)


def inputs_of(paths: list[str], corpus: Corpus) -> dict[str, Feeds]:
    inputs, posts = {}, flatten(corpus.feeds)[0]
    for path in paths:
        feeds = irostereo.read(path, labels=False).feeds
        inputs["/".join(Path(path).parts[-2:])] = feeds[: (flatten(feeds)[1][1:] <= MOST).sum()]
    inputs["long posts (ten joined)"] = [
        ["\n".join(feed[at : at + 10]) for at in range(0, len(feed), 10)] for feed in corpus.feeds
    ]
    inputs["one huge feed"] = [posts]
    inputs["feeds of five posts"] = [posts[at : at + 5] for at in range(0, len(posts), 5)]
    return inputs


def rates(model: object, feeds: Feeds) -> list[float]:
    """Return the posts a processor second on one thread, and, if the model has threads, a second on all cores."""
    if "n_jobs" not in model.get_params():
        part = [feed[:4000] for feed in feeds[: max(1, len(feeds) // 20)]]
        return [sum(map(len, part)) / seconds(partial(model.predict, part), repeats=1)]
    return [
        sum(map(len, feeds)) / seconds(partial(model.set_params(n_jobs=jobs).judge, feeds), clock)
        for jobs, clock in ((1, time.process_time), (-1, time.perf_counter))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--model", action="append", choices=MODELS, help="by default all")
    options = parser.parse_args()
    corpus = irostereo.read(options.corpora[0]).labelled()
    peer, inputs, theirs = train_fasttext(corpus), inputs_of(options.corpora, corpus), {}
    print("| model | input | posts | fastText | one thread | × fastText | all cores | × fastText |")
    print("|---|---|" + "--:|" * 6)
    for name in options.model or MODELS:
        model = trained(name, corpus)
        for words, feeds in list(inputs.items())[: 1 if name == "char-svm" else None]:
            lines = [one_line(post) for post in flatten(feeds)[0]]  # fastText's own preparation is not timed
            if words not in theirs:
                theirs[words] = len(lines) / seconds(partial(peer.predict, lines))
            cells = [f"{round(rate, -2):,.0f} | {rate / theirs[words]:.1f}" for rate in rates(model, feeds)]
            known = f"`{name}` | {words} | {len(lines):,} | {round(theirs[words], -2):,.0f}"
            print(f"| {known} | {' | '.join([*cells, '|'][:2])} |", flush=True)


if __name__ == "__main__":
    main()
