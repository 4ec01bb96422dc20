"""Rate and peak memory of `irostereo predict`, start to end, on posts of interleaved authors.

    python benchmarks/streaming.py [--posts 1000000] [--authors 100000] [--corpus PATH] [--model irony] [--train]

Posts are drawn at random from the demo corpus, or from the corpus given. Each has a post id, so the time and memory
include the check for repeats. Every command runs in a process of its own.
"""

import argparse
import multiprocessing
import sys
import tempfile
from pathlib import Path

from processes import IROSTEREO, run

DEMO = Path(__file__).parent.parent / "irostereo" / "resources" / "demo" / "posts.csv"
FILES = {"Parquet": "posts.parquet", "zstd JSON Lines": "posts.jsonl.zst", "CSV": "posts.csv"}


def generate(folder: Path, corpus_path: str | None, posts: int, authors: int) -> None:
    """Write the same posts in each format, and 5,000 labelled authors of 100 posts to train on."""
    import numpy as np
    import polars as pl

    import irostereo
    from irostereo.data.corpus import flatten
    from irostereo.data.formats.sources import zstd

    corpus = irostereo.read(corpus_path) if corpus_path else irostereo.demo_corpus()
    texts, bounds = flatten(corpus.feeds)
    pool, random = pl.Series(texts), np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "id": np.arange(posts) + 10**18,
            "author": pl.Series(random.permutation(posts) % authors).cast(pl.String).str.pad_start(12, "u"),
            "text": pool.gather(random.integers(len(pool), size=posts)),
        }
    )
    table.write_parquet(folder / FILES["Parquet"])
    table.write_csv(folder / FILES["CSV"])
    with zstd.open(folder / FILES["zstd JSON Lines"], "wt", encoding="utf-8") as dump:
        for piece in table.iter_slices(100_000):
            dump.write(piece.write_ndjson())
    owners = np.repeat(np.arange(5000), 100)
    models = owners % len(corpus)  # each invented author draws on one real feed, and takes its label
    drawn = pool.gather(random.integers(bounds[models], bounds[models + 1]))
    labels = pl.Series(corpus.labels).gather(models)
    pl.DataFrame({"author": owners, "text": drawn, "label": labels}).write_parquet(folder / "train.parquet")


def measure(name: str, posts: int, *arguments: object) -> None:
    """Run one command and print its row of the table."""
    seconds, cpu, gigabytes, _ = run(*IROSTEREO, *arguments)
    print(f"| {name} | {posts:,} | {seconds:.1f} | {cpu:.1f} | {posts / seconds:,.0f} | {gigabytes:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--authors", type=int, default=100_000)
    parser.add_argument("--corpus", help="a labelled corpus to draw posts from")
    parser.add_argument("--model", action="append", help="by default both packaged models")
    parser.add_argument("--train", action="store_true", help="also time training on 5,000 authors of 100 posts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # A child inherits its parent's peak of memory, so this process must stay small.
        writer = multiprocessing.Process(target=generate, args=(folder, options.corpus, options.posts, options.authors))
        writer.start()
        writer.join()
        if writer.exitcode:
            sys.exit("The input could not be written")
        print("| command | posts | seconds | CPU seconds | posts a second | peak GB |\n|---|--:|--:|--:|--:|--:|")
        for model in options.model or ["irony", "pan22"]:
            ending = ["--model", model, "--out", folder / "rows.csv", "--force"]
            run(*IROSTEREO, "predict", DEMO, *ending)  # Numba compiles
            for kind, file in FILES.items():
                measure(f"`predict --model {model}`, {kind}", options.posts, "predict", folder / file, *ending)
        if options.train:
            measure("`train`, 5,000 authors", 500_000, "train", folder / "train.parquet", "--out", folder / "model")


if __name__ == "__main__":
    main()
