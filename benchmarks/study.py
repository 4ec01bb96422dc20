"""Time and peak memory of `predict --per`, `predict --posts` and `prevalence`, and of a million one-post authors.

    IROSTEREO_DATA=corpora python benchmarks/study.py [--model irony] [--authors 1000000]

Needs authors/senate.parquet as data/README.md lays it out. Every command runs in a process of its own, start to end.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from processes import IROSTEREO, run

SENATE = Path(os.environ.get("IROSTEREO_DATA", "corpora"), "authors", "senate.parquet")
FROM_PANDAS = """
import sys, irostereo, pandas, polars
table = pandas.DataFrame(polars.read_parquet(sys.argv[1]).to_dict(as_series=False))
irostereo.prevalence(table, sys.argv[2], by="party", per="month")
"""
ONE_POST_EACH = """
import sys, polars
texts = polars.read_parquet(sys.argv[1]).select("text").sample(int(sys.argv[3]), with_replacement=True, seed=0)
texts.with_row_index("author").write_parquet(sys.argv[2])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", action="append", help="by default both packaged models")
    parser.add_argument("--authors", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        many = Path(scratch, "many.parquet")
        run(sys.executable, "-c", ONE_POST_EACH, SENATE, many, options.authors)
        commands = {
            "`predict`, senators": ["predict", SENATE],
            "`predict --per month`": ["predict", SENATE, "--per", "month", "--keep", "party"],
            "`predict --per day`": ["predict", SENATE, "--per", "day"],
            "`predict --posts`": ["predict", SENATE, "--posts"],
            "`prevalence --by party --per month`": ["prevalence", SENATE, "--by", "party", "--per", "month"],
            f"`predict`, {options.authors:,} one-post authors": ["predict", many],
        }
        print("| command | model | seconds | CPU seconds | peak GB |\n|---|---|--:|--:|--:|")
        for model in options.model or ["irony", "pan22"]:
            ending = ["--model", model, "--out", Path(scratch, "rows.csv"), "--force"]
            lines = {name: [*IROSTEREO, *arguments, *ending] for name, arguments in commands.items()}
            lines["`prevalence` from pandas, with making the table"] = [
                sys.executable,
                "-c",
                FROM_PANDAS,
                SENATE,
                model,
            ]
            run(*next(iter(lines.values())))  # Numba compiles
            for name, line in lines.items():
                seconds, cpu, gigabytes, _ = run(*line)
                print(f"| {name} | {model} | {seconds:.1f} | {cpu:.1f} | {gigabytes:.2f} |", flush=True)


if __name__ == "__main__":
    main()
