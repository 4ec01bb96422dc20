"""Whether the contributions are true, on authors that the model has not seen.

    IROSTEREO_DATA=corpora python benchmarks/contributions.py [--folds 5]

A default profiler is fitted to the other authors of each common fold. The irony model has seen none of them.
"""

import argparse
import os
from pathlib import Path

import numpy as np

import irostereo
from irostereo.evaluation.protocols import splits
from irostereo.study.report.faithfulness import removal_effects, sign_agreement, sign_stability

DATA = Path(os.environ.get("IROSTEREO_DATA", "corpora"))
CORPORA = {"PAN 2022": "pan22-train/en", "PAN 2020 English": "pan20-train/en", "PAN 2020 Spanish": "pan20-train/es"}
CLEAR = 0.75


def row(name: str, pairs: list) -> str:
    """Return the figures for pairs of a model and the feeds to check it on."""
    clear = [(model.predict_proba(feeds).max(axis=1) >= CLEAR).sum() for model, feeds in pairs]
    agree = sum(count * sign_agreement(*pair, CLEAR) for count, pair in zip(clear, pairs, strict=True) if count)
    each = [(model, feed) for model, feeds in pairs for feed in feeds]
    kept = np.mean([sign_stability(*one, drops=3) for one in each])
    top, chance = np.mean([removal_effects(*one) for one in each], axis=0)
    return f"| {name} | {len(each)} | {agree:.0f} of {sum(clear)} | {kept:.1%} | {top / chance:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folds", type=int, default=5, help="how many of the five folds to check")
    folds = parser.parse_args().folds
    print("| corpus | authors | sums that agree | signs kept | top ten against ten at random |\n|---|--:|--:|--:|--:|")
    for name, path in CORPORA.items():
        corpus = irostereo.read(DATA / path)
        parts = [[*map(corpus.take, split)] for split in splits(corpus.labels)[:folds]]
        pairs = [(irostereo.Profiler().fit(rest.feeds, rest.labels), held.feeds) for rest, held in parts]
        print(row(name, pairs), flush=True)
        if name == "PAN 2020 English":
            print(row(f"{name}, `irony`", [(irostereo.load("irony"), feeds) for _, feeds in pairs]), flush=True)


if __name__ == "__main__":
    main()
