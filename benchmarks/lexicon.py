"""Time lexicon scoring and Jang's method on PAN 2022, uncached. Needs IROSTEREO_DATA."""

import os
from pathlib import Path

import irostereo
from irostereo.encoders import cache
from irostereo.encoders.lexicons.files import open_lexicon
from irostereo.runtime.timing import Stopwatch

corpus = irostereo.read(Path(os.environ["IROSTEREO_DATA"], "pan22-train", "en"))
posts = sum(map(len, corpus.feeds))
jang = irostereo.method("jang")
jobs = {
    "lexicon scores": lambda: open_lexicon().score(corpus.feeds),
    "`jang`, training": lambda: jang.fit(corpus.feeds, corpus.labels),
    "`jang`, scoring": lambda: jang.predict_proba(corpus.feeds),
}
print(f"| {posts:,} posts | seconds | CPU seconds | posts a CPU second |\n|---|--:|--:|--:|")
for name, job in jobs.items():
    with cache.disabled(), Stopwatch() as watch:
        job()
    print(f"| {name} | {watch.seconds:.2f} | {watch.cpu_seconds:.2f} | {posts / watch.cpu_seconds:,.0f} |")
