"""Posts read in one processor second, for each kind of file. Run: python benchmarks/reading.py [POSTS]

The posts are the demo corpus's, numbered so that none repeats. To compare two versions, run it under each.
"""

import json
import sys
import tempfile
import time
import timeit
from pathlib import Path

import polars as pl

import irostereo
from irostereo.data.text import coded

NAMES = {
    "posts.parquet": "Parquet",
    "posts.csv": "CSV",
    "posts.jsonl": "JSON Lines, four fields",
    "reddit.jsonl": "a Reddit dump, 35 fields",
    "tweets.jsonl": "Twitter API JSON, 56 fields",
    "pan-by-author": "PAN XML, a file of 200 posts an author",
    "tweets-by-author": "Twitter API JSON, the same",
    "csv-by-author": "CSV, the same",
}


def tweet(row):
    user = {"id_str": row["author"], "screen_name": "name", **{f"setting_{at}": at for at in range(30)}}
    fields = {f"field_{at}": None for at in range(20)}
    return {"id_str": str(row["id"]), "full_text": row["text"], "created_at": row["date"], "user": user, **fields}


def comment(row):
    fields = {f"field_{at}": "value" for at in range(30)}
    post = {"id": f"{row['id']:x}", "author": row["author"], "body": row["text"]}
    return post | {"subreddit": "tea", "created_utc": 1_700_000_000, **fields}


def write(table, folder):
    """Write `table` in every form, and return each path with its number of posts."""
    table.write_csv(folder / "posts.csv")
    table.write_ndjson(folder / "posts.jsonl")
    table.write_parquet(folder / "posts.parquet")
    some = table.head(len(table) // 5)
    for name, record in ("tweets", tweet), ("reddit", comment):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(record(row)) + "\n" for row in some.to_dicts()))
    for name in "csv", "tweets", "pan":
        (folder / f"{name}-by-author").mkdir()
    for (author,), rows in some.group_by("author"):
        rows.write_csv(folder / "csv-by-author" / f"{author}.csv")
        (folder / "tweets-by-author" / f"{author}.json").write_text(json.dumps([*map(tweet, rows.to_dicts())]))
        documents = "".join(f"<document><![CDATA[{text}]]></document>" for text in rows["text"])
        (folder / "pan-by-author" / f"{author}.xml").write_text(f"<author>{documents}</author>", "utf-8")
    return {folder / name: len(table) if name.startswith("posts") else len(some) for name in NAMES}


def report(name, posts, work):
    seconds = min(timeit.repeat(work, "import gc; gc.enable()", time.process_time, repeat=2, number=1))
    print(f"| {name} | {posts:,} | {round(posts / seconds, -3):,.0f} |", flush=True)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 400_000
    demo = pl.Series([post for feed in irostereo.demo_corpus().feeds for post in feed])
    row = pl.int_range(count)
    table = pl.select(
        id=row + 10**18,
        author=pl.format("user{}", row // 200),
        date=pl.lit("2024-03-01T10:00:00Z"),
        text=pl.format("{} {}", demo.sample(count, with_replacement=True, seed=0), row),
    )
    print("| input | posts | posts a CPU second |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for path, posts in write(table, Path(scratch)).items():
            report(NAMES[path.name], posts, lambda path=path: irostereo.read(path).feeds)
    report("normalising text, which scoring adds", count, lambda: coded(table["text"]))
