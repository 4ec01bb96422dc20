"""Scoring speed of the packaged irony model beside fastText, on the same posts in one run.

    python benchmarks/irony.py CORPUS

fastText is trained on the labelled CORPUS. Needs the extra `benchmarks`.
"""

import sys
from functools import partial

from profiler import one_line, seconds, train_fasttext

import irostereo
from irostereo.data.corpus import flatten


def main(path: str) -> None:
    corpus = irostereo.read(path).labelled()
    model, peer = irostereo.load("irony"), train_fasttext(corpus)
    posts = flatten(corpus.feeds)[0]
    lines = [one_line(post) for post in posts]  # fastText's own preparation is not timed
    theirs = len(posts) / seconds(partial(peer.predict, lines), 3)
    inputs = {"the corpus": corpus.feeds, "one huge feed": [posts]}
    inputs["feeds of five posts"] = [posts[at : at + 5] for at in range(0, len(posts), 5)]
    print("| input | posts | irony | irony, `n_jobs=1` | fastText | × fastText | on one thread |")
    print("|---|" + "--:|" * 6)
    for name, feeds in inputs.items():
        ours = [len(posts) / seconds(partial(model.set_params(n_jobs=jobs).judge, feeds)) for jobs in (-1, 1)]
        cells = [f"{round(rate, -2):,.0f}" for rate in (*ours, theirs)] + [f"{rate / theirs:.1f}" for rate in ours]
        print(f"| {name} | {len(posts):,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
