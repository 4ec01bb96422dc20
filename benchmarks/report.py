"""What `explain` costs beside `predict`: on 2,000 authors, on forty posts of 1 MB, and on a feed of a million posts.

    IROSTEREO_DATA=corpora python benchmarks/report.py [--model irony]

Every command runs in a process of its own, start to end. With Chromium and chromedriver, each page is also opened.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from processes import IROSTEREO, run

PAN22 = Path(os.environ.get("IROSTEREO_DATA", "corpora"), "pan22-train", "en")
INPUTS = {"authors": "2,000 authors of 200 posts", "long": "forty posts of 1 MB", "many": "a feed of a million posts"}
MAKE = """
import sys, irostereo, polars as pl
corpus, folder = irostereo.read(sys.argv[1]), sys.argv[2]
posts = corpus.posts["text"]
feeds = [corpus.posts.filter(author=author)["text"] for author in corpus.ids]
drawn = [feeds[row % len(feeds)].sample(200, with_replacement=True, seed=row) for row in range(2000)]
tables = {
    "authors": pl.concat(pl.DataFrame({"author": f"user{row}", "text": own}) for row, own in enumerate(drawn)),
    "long": pl.DataFrame({"author": "one", "text": [" ".join(posts.sample(9000, seed=n))[: 10**6] for n in range(40)]}),
    "many": pl.DataFrame({"author": "one", "text": posts.sample(10**6, with_replacement=True, seed=0)}),
}
for name, table in tables.items():
    table.write_parquet(f"{folder}/{name}.parquet")
"""
OPEN = """
import os, shutil, sys
from selenium import webdriver
options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium")
for flag in ["headless", "disable-background-networking", *["no-sandbox"] * (os.geteuid() == 0)]:
    options.add_argument(f"--{flag}")
with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
    browser.get(sys.argv[1])
    painted = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"
    print(f"{browser.execute_async_script(painted) / 1000:.1f}")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", action="append", help="by default both packaged models")
    models = parser.parse_args().model or ["irony", "pan22"]
    has_browser = shutil.which("chromium") and shutil.which("chromedriver")
    print("| input | model | seconds | CPU seconds | times `predict` | in CPU | peak GB | page MB | seconds to open |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        run(sys.executable, "-c", MAKE, PAN22, scratch)
        page, rows = Path(scratch, "report.html"), Path(scratch, "rows.csv")
        for model in models:
            run(*IROSTEREO, "explain", PAN22, "--model", model, "--out", page)  # Numba compiles
            for name, words in INPUTS.items():
                given = [Path(scratch, f"{name}.parquet"), "--model", model]
                predict = run(*IROSTEREO, "predict", *given, "--out", rows, "--force")
                for flags in [[], ["--anonymise"]] if name == "authors" else [[]]:
                    cost = run(*IROSTEREO, "explain", *given, *flags, "--out", page)
                    opens = run(sys.executable, "-c", OPEN, page.as_uri()).output.strip() if has_browser else ""
                    ratios = cost.seconds / predict.seconds, cost.cpu_seconds / predict.cpu_seconds
                    figures = [*cost[:2], *ratios, cost.gigabytes, page.stat().st_size / 1e6]
                    cells = [words + ", anonymised" * len(flags), model, *(f"{each:.1f}" for each in figures), opens]
                    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
