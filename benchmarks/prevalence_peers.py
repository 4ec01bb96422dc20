"""The shares and intervals of `prevalence` beside those of QuaPy and ppi-python, on the same scores.

    pip install quapy ppi-python
    python benchmarks/prevalence_peers.py CORPUS [--fits 20]

CORPUS has two classes of at least 150 authors. Each fit learns from 100 authors, and is tried on groups of 100 others.
QuaPy's PACC gets a percentile bootstrap over both sets of authors. For ppi-python, 20 of each group are labelled.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from quapy.method.aggregative import ACC, PACC

import irostereo
from irostereo.study.quantification.correction import corrected_shares
from irostereo.study.quantification.sample import sampled_shares
from irostereo.study.quantification.simulation import TRUE_SHARES, draw_group

GROUP, SAMPLE = np.zeros(100, int), 20


def ours(held_out, probabilities, sizes, targets, rng):
    return [each[0, 0] for each in corrected_shares(held_out, probabilities, sizes, GROUP, sizes > 0)]


def quapy(held_out, probabilities, sizes, targets, rng):
    def pacc(rows, scores):
        rates = PACC.getPteCondEstim([0, 1], held_out.targets[rows], held_out.probabilities[rows])
        return ACC.solve_adjustment(rates, scores.mean(axis=0), solver="exact-cc", method="inversion")[0].clip(0, 1)

    whole = held_out.whole
    again = [pacc(rng.choice(whole, len(whole)), rng.choice(probabilities, len(GROUP))) for _ in range(300)]
    return [pacc(whole, probabilities), *np.quantile(again, [0.025, 0.975])]


def ours_sampled(held_out, probabilities, sizes, targets, rng):
    labels = np.where(np.arange(len(GROUP)) < SAMPLE, targets, -1)
    return [each[0, 0] for each in sampled_shares(probabilities, labels, GROUP, 1)]


def ppi(held_out, probabilities, sizes, targets, rng):
    given = (targets[:SAMPLE] == 0) * 1.0, probabilities[:SAMPLE, 0], probabilities[SAMPLE:, 0]
    return np.r_[np.ravel(ppi_mean_pointestimate(*given)), np.ravel(ppi_mean_ci(*given, alpha=0.05))].clip(0, 1)


PAIRS = [{"held-out scores": ours, "QuaPy": quapy}, {"a labelled sample": ours_sampled, "ppi-python": ppi}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--fits", type=int, default=20)
    options = parser.parse_args()
    corpus, rng, found = irostereo.read(options.corpus), np.random.default_rng(0), defaultdict(list)
    targets, sizes = np.unique(corpus.labels, return_inverse=True)[1], np.array(list(map(len, corpus.feeds)))
    for _ in range(options.fits):
        training = np.concatenate([rng.permutation(np.flatnonzero(targets == target))[:50] for target in (0, 1)])
        others = np.setdiff1d(np.arange(len(corpus)), training)
        model = irostereo.Profiler().fit(corpus.take(training).feeds, targets[training])
        probabilities = model.predict_proba(corpus.feeds)
        for truth in TRUE_SHARES.repeat(2):
            group = others[draw_group(targets[others], truth, len(GROUP), rng)]
            for pair in PAIRS:
                shares = []
                for name, method in pair.items():
                    start = time.process_time()
                    share, low, high = method(model.held_out_, probabilities[group], sizes[group], targets[group], rng)
                    shares.append(share)
                    cost = 1000 * (time.process_time() - start)
                    found[name].append([abs(share - shares[0]), low <= truth <= high, high - low, cost])
    print("| method | share differs from ours by | coverage | width | CPU ms a group |\n|---|--:|--:|--:|--:|")
    for name, values in found.items():
        difference, coverage, width, cost = np.mean(values, axis=0)
        print(f"| {name} | {difference:.3f} | {coverage:.2f} | {width:.2f} | {cost:.1f} |")


if __name__ == "__main__":
    main()
