"""The speed of `contrast` and `compare`, and how often `contrast` finds what is not there.

python benchmarks/contrast.py speed DATA_DIR
python benchmarks/contrast.py chance DATA_DIR [--runs 20]
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer

import irostereo
from irostereo import Corpus
from irostereo.data.text import normalise
from irostereo.evaluation.comparison import compare, comparison
from irostereo.study.contrast import contrast


def timed(name, work):
    wall, processor = time.perf_counter(), time.process_time()
    result = work()
    print(f"| {name} | {time.perf_counter() - wall:.1f} | {time.process_time() - processor:.1f} |", flush=True)
    return result


def speed(data):
    senate = data / "authors" / "senate.parquet"
    print("| call | seconds | CPU seconds |\n|---|--:|--:|")
    timed("contrast, demo corpus (first call)", lambda: contrast(irostereo.demo_corpus()))
    timed("contrast, Senate by party", lambda: contrast(senate, label_column="party"))
    timed("contrast, the same given region", lambda: contrast(senate, label_column="party", controls="region"))
    timed("contrast, PAN 2019 bots", lambda: contrast(data / "authors" / "pan19-en.parquet", label_column="kind"))
    pan22, names = irostereo.read(data / "pan22-train" / "en"), ["default", "ldse", "jang"]
    timed("compare, three methods on PAN 2022", lambda: compare(names, pan22, metric="macro_f1"))
    evaluations = [irostereo.evaluate(name, pan22) for name in names[1:]]
    timed("its intervals and test, for two methods", lambda: comparison(evaluations, "macro_f1"))


def correlations(corpus):
    """Count the findings of the usual recipe: Pearson's r on roots of relative frequencies, and the same q."""
    counter = CountVectorizer(analyzer="word", ngram_range=(1, 2), min_df=max(3, len(corpus) // 20))
    counts = counter.fit_transform(" ".join(normalise(feed, masks=False)) for feed in corpus.feeds).toarray()
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1))
    p = stats.pearsonr(roots, (np.array(corpus.labels) == "a")[:, None].astype(float)).pvalue
    return int((stats.false_discovery_control(np.nan_to_num(p, nan=1)) <= 0.05).sum())


def designs(feeds, rng):
    """Return feeds and labels that have nothing to do with each other, 120 authors each."""
    feeds = [feeds[row] for row in rng.choice(len(feeds), 120, replace=False)]
    even = ["a", "b"] * 60

    def cut(lengths):
        return [rng.permutation(feed)[:length].tolist() for feed, length in zip(feeds, lengths, strict=True)]

    return {
        "even classes": (cut([50] * 120), even),
        "6 authors against 114": (cut([50] * 120), ["a"] * 6 + ["b"] * 114),
        "feeds of 2 to 200 posts": (cut(rng.choice([2, 10, 50, 200], 120)), even),
        "100 posts against 10": (cut([100, 10] * 60), even),
        "each feed under three ids": (cut([50] * 120)[:40] * 3, even),
    }


def confounded(corpus, rng):
    """Return 120 authors whose label agrees with their irony 85 times in 100, and says nothing else."""
    sample = corpus.take(rng.choice(len(corpus), 120, replace=False))
    agrees = (np.array(sample.labels) == "I") == (rng.random(120) < 0.85)
    feeds = [feed[:50] for feed in sample.feeds]
    columns = {"author": sample.ids, "text": feeds, "label": np.where(agrees, "a", "b"), "irony": sample.labels}
    return pl.DataFrame(columns).explode("text")


def chance(data, runs):
    pan22, rows, ids = irostereo.read(data / "pan22-train" / "en"), [], [*map(str, range(120))]
    for seed in range(runs):
        made = designs(pan22.feeds, np.random.default_rng(seed))
        for design, (sample, labels) in made.items():
            corpus = Corpus(ids, sample, labels)
            ours = (contrast(corpus, top=None)["q"] <= 0.05).sum()
            rows.append({"design": design, "contrast": ours, "correlations": correlations(corpus)})
        table = confounded(pan22, np.random.default_rng(seed))
        for design, controls in {"confounded": [], "confounded, with the control": ["irony"]}.items():
            ours = (contrast(table, controls=controls, top=None)["q"] <= 0.05).sum()
            rows.append({"design": design, "contrast": ours})
        sample, labels = made["even classes"]
        planted = [[f"{feed[0]} purple monkey", *feed[1:]] if row % 4 == 0 else feed for row, feed in enumerate(sample)]
        planted[2] = planted[2] + ["orange walrus"] * 200
        found = set(contrast(Corpus(ids, planted, labels), top=None).filter(pl.col("q") <= 0.05)["term"])
        rows.append({"design": "planted phrase: found", "contrast": int("purple monkey" in found)})
        rows.append({"design": "planted: other terms", "contrast": len(found - {"purple", "monkey", "purple monkey"})})
    found = pl.col("contrast", "correlations")
    figures = (found > 0).sum().name.suffix(": runs with any"), found.mean().name.suffix(": mean")
    with pl.Config(tbl_rows=-1, fmt_str_lengths=40):
        print(pl.DataFrame(rows).group_by("design", maintain_order=True).agg(*figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "chance"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    logging.getLogger("irostereo").setLevel(logging.ERROR)
    speed(options.data) if options.what == "speed" else chance(options.data, options.runs)
