"""Posts read in one processor second, for each kind of file. Run: python benchmarks/reading.py [POSTS]

The posts are the demo corpus's, numbered so that none repeats. To compare two versions, run it under each.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import irostereo
from irostereo.data.text import coded

RESOURCES = Path(irostereo.__file__).parent / "resources"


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
    return {path: len(table) if path.stem == "posts" else len(some) for path in sorted(folder.iterdir())}


def rate(posts, work, *arguments):
    start = time.process_time()
    work(*arguments)
    return f"{posts / (time.process_time() - start):>12,.0f}"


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
    model = irostereo.load(RESOURCES / "pan22.irostereo")
    irostereo.predict(table.head(10), model)
    print(f"{'':20}{'read':>12}{'predict':>12}")
    with tempfile.TemporaryDirectory() as scratch:
        for path, posts in write(table, Path(scratch)).items():
            reading = rate(posts, lambda path: irostereo.read(path).feeds, path)
            print(f"{path.name:20}{reading}{rate(posts, irostereo.predict, path, model)}")
    print(f"{'normalising':20}{rate(count, coded, table['text'])}")
