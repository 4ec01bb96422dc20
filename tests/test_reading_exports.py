"""A platform's rules hold in every container, under every spelling. All posts are model-written."""

import json
import logging
import re
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from irostereo import InputError, read
from irostereo.data.text import normalise

CASES = sorted(path.parent for path in (Path(__file__).parent / "exports").glob("*/expected.json"))


def feeds(source, **options):
    corpus = read(source, **options)
    return dict(zip(corpus.ids, corpus.feeds, strict=True))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_collection_tools_file(case):
    expected = json.loads((case / "expected.json").read_text("utf-8"))
    if "refusal" in expected:
        with pytest.raises(InputError, match="not a header"):
            read(case / expected["input"])
        return
    corpus = read(case / expected["input"])
    counts = dict(zip(corpus.ids, map(len, corpus.feeds), strict=True))
    assert counts == expected["posts"] if "posts" in expected else sorted(counts.values()) == expected["post_counts"]
    assert corpus.labels == ([expected["labels"][author] for author in corpus.ids] if "labels" in expected else None)
    text = "\0".join(corpus.posts["text"])
    assert all(part in text for part in expected["contains"]) and not any(part in text for part in expected["absent"])


ISO, OLD, PUBLIC = "2024-03-01T10:00:00.000Z", "Fri Mar 01 10:00:00 +0000 2024", "as:Public"


def v1(number, author, text, **more):
    user = {"id": author, "id_str": str(author), "name": "Sam", "screen_name": f"sam{author}"}
    return {"id": number, "id_str": str(number), "created_at": OLD, "text": text, "user": user, **more}


def v2(number, author, text, versions=None, **more):
    versions = [str(version) for version in versions or [number]]
    post = {"id": str(number), "author_id": str(author), "created_at": ISO, "text": text}
    return {**post, "edit_history_tweet_ids": versions, **more}


def reddit(number, author, **more):
    return {"id": f"a{number}", "author": str(author), "subreddit": "tea", "created_utc": 1709287200, **more}


def toot(number, author, content, visibility="public", reblog=None):
    account = {"id": str(author), "acct": f"sam{author}", "username": "sam", "display_name": "Sam"}
    post = {"id": str(number), "created_at": ISO, "content": content, "spoiler_text": ""}
    return {**post, "visibility": visibility, "reblog": reblog, "account": account}


def activity(number, author, content, to=PUBLIC):
    post = {"id": f"https://toots.example/{number}", "content": content}
    return {"type": "Create", "actor": str(author), "published": ISO, "to": [to], "cc": [], "object": post}


def skeet(number, author, text, reason=None, type_key="$type"):
    author = {"did": str(author), "handle": f"sam{author}.example", "display_name": "Sam"}
    post = {"uri": f"at://{number}", "author": author, "record": {"text": text, "created_at": ISO}}
    by = {"by": {"did": "8"}} if reason == "Repost" else {}
    return {"post": post, "reason": reason and {type_key: f"app.bsky.feed.defs#reason{reason}", **by}}


def bluesky(type_key):
    posts = [(1, 7, "One", "Pin"), (2, 7, "A long story", None), (3, 9, "Borrowed", "Repost"), (1, 7, "One", None)]
    return [skeet(*post, type_key) for post in posts]


def message(number, author, text, **more):
    post = {"id": number, "type": "message", "date": ISO, "text": text}
    return {**post, "from": "Sam", "from_id": str(author), **more}


QUOTING = '<p class="quote-inline">RE: <a href="#"><span>https://</span>toots.example/1</a></p><p>A long story</p>'
# In each, author 7 wrote "One" and "A long story", and their namesake 8 nothing of their own in public.
RECORDS = {
    "twitter-v1": [
        v1(1, 7, "Oen"),
        v1(2, 7, "One", edit_history={"initial_tweet_id": "1", "edit_tweet_ids": ["1", "2"]}),
        v1(3, 7, "A long…", extended_tweet={"full_text": "A long story"}),
        v1(4, 8, "Borrowed", retweeted_status=v1(9, 9, "Borrowed")),
    ],
    "twitter-v2": [
        v2(1, 7, "Oen", [1, 2]),
        v2(2, 7, "One", [1, 2], referenced_tweets=[{"type": "quoted", "id": "9"}]),
        v2(3, 7, "A long…", note_tweet={"text": "A long story"}),
        v2(4, 8, "Borrowed", referenced_tweets=[{"type": "retweeted", "id": "9"}]),
        v2(5, 8, "@sam8's account has been withheld in Freedonia in response to a legal demand. Learn more."),
    ],
    "reddit": [
        reddit(1, 7, body="&gt; Borrowed\n\nOne", link_id="t3_a"),
        reddit(1, 7, title="A long story", selftext="[removed]"),
        reddit(3, 8, title="Borrowed", selftext="", crosspost_parent="t3_a"),
        reddit(4, 8, body="[ Removed by Reddit ]", link_id="t3_a"),
    ],
    "mastodon": [
        toot(1, 7, "<p>One</p>"),
        toot(2, 7, QUOTING, "unlisted"),
        toot(3, 8, "<p>Secret</p>", "direct"),
        toot(4, 8, "<p>Borrowed</p>", reblog=toot(9, 9, "<p>Borrowed</p>")),
    ],
    "outbox": [activity(1, 7, "<p>One</p>"), activity(2, 7, QUOTING), activity(3, 8, "Secret", "https://x/followers")],
    "bluesky": bluesky("$type"),
    "bluesky-sdk": bluesky("py_type"),
    "telegram": [message(1, 7, "One"), message(2, 7, "A long story"), message(3, 8, "Borrowed", forwarded_from="News")],
}


def camel(value):
    if isinstance(value, dict):
        return {re.sub("_(.)", lambda start: start[1].upper(), key): camel(inner) for key, inner in value.items()}
    return [*map(camel, value)] if isinstance(value, list) else value


def saved(path, write):
    write(path)
    return path


def json_lines(records, folder):
    return saved(folder / "a.jsonl", lambda path: path.write_text("\n".join(map(json.dumps, records))))


def as_r_writes(records, folder):
    table = pd.json_normalize(records).rename(columns=lambda name: re.sub(r"\W", ".", name))
    return saved(folder / "a.csv", lambda path: table.to_csv(path, na_rep="NA", quoting=2))


CONTAINERS = {
    "lines": json_lines,
    "camelCase": lambda records, folder: json_lines(camel(records), folder),
    "page": lambda records, folder: json_lines([{"cursor": "x", "items": records}], folder),
    "wrapped": lambda records, folder: json_lines([{"_index": "a", "_source": record} for record in records], folder),
    "objects": lambda records, folder: pd.DataFrame(records),
    "printed": lambda records, folder: saved(folder / "a.csv", pd.DataFrame(records).to_csv),
    "normalised": lambda records, folder: pd.json_normalize(records),
    "snake.csv": lambda records, folder: saved(folder / "a.csv", pd.json_normalize(records, sep="_").to_csv),
    "wrapped.csv": lambda records, folder: saved(
        folder / "a.csv", pd.json_normalize([{"data": record} for record in camel(records)]).to_csv
    ),
    "xlsx": lambda records, folder: saved(folder / "a.xlsx", pd.json_normalize(records).to_excel),
    "R": as_r_writes,
    "parquet": lambda records, folder: saved(folder / "a.parquet", pl.DataFrame(records).write_parquet),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("platform", RECORDS)
def test_every_platform_in_every_container(tmp_path, platform, container):
    corpus = read(CONTAINERS[container](RECORDS[platform], tmp_path))
    assert (corpus.ids, corpus.feeds) == (["7", "8"], [["One", "A long story"], []])
    assert corpus.times().dt.to_string("%F %R").to_list() == ["2024-03-01 10:00"] * 2


def test_rare_fields_far_down_a_dump_still_count(tmp_path):
    many = [reddit(number, 6, body="x" * 500, link_id="t3_a") for number in range(10, 5000)]
    found = feeds(json_lines(many + RECORDS["reddit"], tmp_path))
    assert (len(found["6"]), found["7"], found["8"]) == (4990, ["One", "A long story"], [])


@pytest.mark.parametrize("platform", RECORDS)
def test_passing_over_unneeded_fields_changes_nothing(tmp_path, platform):
    """The first megabyte is parsed whole, and shows only one kind of record. The rest is parsed in part."""
    records = RECORDS[platform]
    whole = feeds(json_lines(records, tmp_path))
    assert feeds(json_lines([records[0] | {"unneeded": "x" * 600_000}] * 3 + records, tmp_path)) == whole


def test_a_reddit_thread_a_bluesky_stream_and_youtube_comments(tmp_path):
    def listing(*posts):
        return {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": post} for post in posts]}}

    thread = listing(reddit(1, 7, body="One", replies=listing(reddit(2, 8, body="Two", replies=""))))
    events = [
        {"did": did, "commit": {"collection": f"app.bsky.feed.{kind}", "rkey": text, "record": {"text": text}}}
        for did, kind, text in [("7", "post", "One"), ("8", "post", "Two"), ("8", "like", None)]
    ]
    comments = [
        {"snippet": {"textOriginal": text, "authorDisplayName": "Sam", "authorChannelId": {"value": channel}}}
        for channel, text in [("7", "One"), ("8", "Two")]
    ]
    for records in [thread], events, [{"items": comments}]:
        assert feeds(json_lines(records, tmp_path)) == {"7": ["One"], "8": ["Two"]}


def test_naming_a_column_keeps_the_platforms_rules(tmp_path, caplog):
    caplog.set_level(logging.INFO, "irostereo")
    path = json_lines(RECORDS["twitter-v1"], tmp_path)
    assert feeds(path, author_column="user.screen_name") == {"sam7": ["One", "A long story"], "sam8": []}
    assert "earlier versions of edited posts: 1, reposts: 1" in caplog.text
    table = pl.DataFrame({"author": "a", "said": ["One", "Borrowed"], "isRetweet": ["no", "yes"]})
    assert feeds(table, text_column="said") == {"a": ["One"]}


def test_a_table_that_only_resembles_a_platforms_loses_nothing(tmp_path):
    counted = pl.DataFrame({"author": "a", "text": ["One", "Two", "Three"], "retweet": [0, 1, 5]})
    assert feeds(counted) == {"a": ["One", "Two", "Three"]}
    turns = [{"conversation_id": chat, "id": 1, "author": "a", "text": chat} for chat in "xy"]
    assert feeds(json_lines(turns, tmp_path)) == {"a": ["x", "y"]}
    (tmp_path / "a.csv").write_text("tweet_id,author,text\n1.02E+18,a,One\n1.02E+18,a,Two\n")
    assert feeds(tmp_path / "a.csv") == {"a": ["One", "Two"]}
    assert feeds(pl.DataFrame({"author": "a", "text": ["RT @bo: kept"]})) == {"a": ["RT @bo: kept"]}


@pytest.mark.parametrize("names", [("author_id", "author"), ("user_id", "name"), ("screen_name", "user.name")])
def test_namesakes_stay_apart(names):
    assert read(pl.DataFrame({names[1]: ["Sam", "Sam"], names[0]: ["a", "b"], "text": "Hi"})).ids == ["a", "b"]


def test_a_name_stands_in_for_a_missing_id():
    table = pl.DataFrame({"user_id": ["7", None, "NA"], "author": ["ada", "bo", "cy"], "text": "Hi"})
    assert read(table).ids == ["7", "bo", "cy"]


def test_mentions_of_every_platform():
    mentions = ["@nytimes.com", "@sam-7.bsky.social", "@sam@toots.example", "u/sam_7", "/u/sam-7", r"u/sam\_7"]
    assert normalise([f"Ask {mention}, then." for mention in mentions]) == ["Ask #USER#, then."] * len(mentions)
    words = ["@sam.so true", "@sam.come on", "menu/drinks", "r/tea"]
    assert normalise(words) == ["#USER#.so true", "#USER#.come on", "menu/drinks", "r/tea"]
