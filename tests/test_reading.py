"""Every input format, its traps and its limits. All fixtures are model-written."""

import bz2
import csv
import gzip
import html
import io
import json
import logging
import lzma
import tempfile
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo import Corpus, InputError, read
from irostereo.data import batches
from irostereo.data.formats import dumps
from irostereo.data.formats.sources import zstd

ROWS = [
    ("007", 'Oh, "great"; a\ttab', "I"),
    ("NA", "null", "NI"),
    ("1021159080151404544", "Two\nlines &amp; café 🙃", "NI"),
    ("007", "NA", "I"),
    ("7", "=1+1", None),
]
EXPECTED = Corpus(
    ["007", "1021159080151404544", "7", "NA"],
    [[ROWS[0][1], "NA"], [ROWS[2][1]], ["=1+1"], ["null"]],
    ["I", "NI", None, "NI"],
)
TABLE = pl.DataFrame(ROWS, schema=["author", "text", "label"], orient="row")
PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd.compress}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(content := io.BytesIO())
    return content.getvalue()


def pan(*posts, root='lang="en"'):
    documents = "".join(f"<document><![CDATA[{post}]]></document>\n" for post in posts)
    return f"<author {root}><documents>\n{documents}</documents></author>"


def feeds(source, **options):
    corpus = read(source, **options)
    return dict(zip(corpus.ids, corpus.feeds, strict=True))


def feeds_in(name, content):
    with tempfile.TemporaryDirectory() as folder:
        return feeds(put(Path(folder, name), content))


def encoded(suffix):
    if suffix == ".parquet":
        TABLE.write_parquet(content := io.BytesIO())
        return content.getvalue()
    return {
        ".csv": lambda: TABLE.write_csv().encode(),
        ".tsv": lambda: TABLE.write_csv(separator="\t").encode(),
        ".jsonl": lambda: TABLE.write_ndjson().encode(),
        ".json": lambda: json.dumps(TABLE.to_dicts(), indent=1).encode(),
        ".xlsx": lambda: workbook(notes=[["About this file"]], posts=[TABLE.columns, *ROWS]),
    }[suffix]()


SUFFIXES = [".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".parquet"]


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "irostereo")
    return caplog


# Tables


@pytest.mark.parametrize("packing", ["", ".zip", *PACKERS])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_table_format_and_packing_gives_one_corpus(tmp_path, suffix, packing):
    content = encoded(suffix)
    content = zipped({f"a/posts{suffix}": content}) if packing == ".zip" else PACKERS.get(packing, bytes)(content)
    assert read(put(tmp_path / "my [1] данные" / f"posts{suffix.upper()}{packing}", content)) == EXPECTED


def test_dataframes():
    pandas = pd.DataFrame(ROWS, columns=TABLE.columns)
    grouped = TABLE.group_by("author", "label").agg("text")
    categorical = TABLE.cast({"author": pl.Categorical})
    for table in TABLE, TABLE.lazy(), categorical, grouped, pandas, pandas.set_index("author").astype("category"):
        assert read(table) == EXPECTED
    numbers = pd.DataFrame({"user_id": [1.0, 2.0, None], "text": ["a", "b", "c"], "class": [1, None, 0]})
    assert read(numbers) == Corpus(["1", "2"], [["a"], ["b"]], ["1", None])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffAuthor ,TEXT\r\nada,Hi\r\n\r\nbo,Yo",
        "sep=;\nuser;tweet;\n ada ;Hi;\n;;\nbo;Yo;\n",
        "Export, 3 May\n\nScreen Name,likes,Full Text\rada,1,Hi\r   \rbo,2,Yo\rTotal,3,\r",
        'text, author\n"Hi", "ada"\nYo, bo\n',
        "author_id|username|body\nada|Ada|Hi\nbo|Bo|Yo\n",
    ],
)
def test_csv_as_people_save_it(content):
    assert feeds_in("posts.csv", content) == {"ada": ["Hi"], "bo": ["Yo"]}


def test_unquoted_tsv_keeps_its_quotation_marks():
    content = 'author\ttext\nada\t"Great," he said\nbo\t"never closed\ncy\tplain\ndi\tsay "hi" now\n'
    expected = {"ada": ['"Great," he said'], "bo": ['"never closed'], "cy": ["plain"], "di": ['say "hi" now']}
    assert feeds_in("posts.tsv", content) == expected


def test_named_columns(tmp_path):
    path = put(tmp_path / "posts.csv", "who,text,body,kind\nada,no,yes,I\n")
    assert read(path, author_column="Who", text_column="body", label_column="kind") == Corpus(["ada"], [["yes"]], ["I"])
    with pytest.raises(InputError, match="no column 'sort' among 'who', 'text'"):
        read(path, author_column="who", text_column="body", label_column="sort")


def test_workbook_cells_and_sheets(tmp_path, log):
    header = ["user_id", "text"]
    content = workbook(may=[["Title"], [], header, [12.0, "a_x000D_b"], [13, "#REF!"]], june=[header, [12, 42]])
    assert feeds(put(tmp_path / "posts.xlsx", content)) == {"12": ["a\rb", "42"], "13": []}
    assert "sheets 'may', 'june'" in log.text


def test_ids_and_labels_that_nearly_match_get_a_warning(tmp_path, log):
    read(put(tmp_path / "posts.csv", "author,text,label\nada,a,I\nAda,b,i\n12.0,c,I\n"))
    assert all(part in log.text for part in ("'Ada' and 'ada'", "'I' and 'i'", "'12.0'"))


# PAN and labels


@pytest.mark.parametrize("truth", ["en/truth.txt", "truth.txt", "en.txt", "en/en.txt"])
def test_pan_layouts(tmp_path, truth):
    files = {
        "en/b.xml": pan("One &amp; two", " spaced ", root='lang="en" class="1"'),
        "en/a.xml": pan(),
        "en/c.XML": '<?xml version="1.0"?><author><documents><document>1 &lt; 2</document></documents></author>',
        truth: "\ufeffb:::human:::female\r\n\r\na:::bot:::bot ",
        "__MACOSX/en/._b.xml": "\0",
        "en/._b.xml": "\0",
        "en/.DS_Store": "\0",
    }
    for name, content in files.items():
        put(tmp_path / "pan" / name, content)
    archive = put(tmp_path / "pan.zip", zipped(files))
    expected = Corpus(["a", "b", "c"], [[], ["One &amp; two", " spaced "], ["1 < 2"]], ["bot", "human", None])
    assert read(tmp_path / "pan") == read(tmp_path / "pan" / "en") == read(archive) == expected
    assert read([archive, tmp_path / "pan"]) == expected
    assert read(tmp_path / "pan" / "en" / "b.xml").labels == ["human"]
    assert read(archive, label_column="3").labels == ["bot", "female", None]
    assert read(archive, labels=False).labels is None


def test_pan_2023(tmp_path):
    put(tmp_path / "train_text.json", lines({"twitter user id": "a", "texts": [{"text": "Hi"}, {"text": "Yo"}]}))
    put(tmp_path / "train_truth.json", lines({"twitter user id": "a", "class": "nano"}))
    assert read(tmp_path) == read(tmp_path / "train_text.json") == Corpus(["a"], [["Hi", "Yo"]], ["nano"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("coded.txt", "007:::x\nNA:::y\n"),
        ("coded.csv", "id,class\n007,x\nNA,y\n7,\n"),
        ("coded.jsonl", lines({"user": "007", "label": "x"}, {"user": "NA", "label": "y"})),
        ("coded.xlsx", workbook(labels=[["Author", "Label"], ["007", "x"], ["NA", "y"]])),
    ],
    ids=lambda value: value if str(value).startswith("coded") else "",
)
def test_a_file_of_labels_replaces_the_column(tmp_path, log, name, content):
    put(tmp_path / "posts.csv", encoded(".csv"))
    assert read(tmp_path, labels=put(tmp_path / name, content)).labels == ["x", None, None, "y"]
    assert log.messages == ["Read 5 posts by 4 authors (x: 1, y: 1; unlabelled: 2). Skipped nothing."]


# Platforms


def test_x_archive(tmp_path, log):
    def script(name, *items):
        return f"window.YTD.{name}.part0 = {json.dumps(items, indent=2)}"

    def tweet(number, text, time="10:00:00"):
        created = f"Wed May 03 {time} +0000 2023"
        return {"tweet": {"id_str": str(number), "full_text": text, "created_at": created, "retweeted": False}}

    note = {"noteTweetId": "2", "createdAt": "2023-05-03T10:00:00.000Z", "core": {"text": "Tea & a long story"}}
    long = tweet(3, "Tea &amp; a lo… https://t.co/x")
    files = {
        "data/account.js": script("account", {"account": {"accountId": "42", "username": "ada"}}),
        "data/tweets.js": script("tweets", tweet(1, "RT @bo: Hi"), tweet(2, "Same second"), long),
        "data/tweets-part1.js": script("tweets", tweet(4, "Tea", "11:00:00"), long),
        "data/note-tweet.js": script("note_tweet", {"noteTweet": note}),
        "data/direct-messages.js": script("direct_messages", tweet(5, "Private")),
    }
    found = feeds(put(tmp_path / "archive.zip", zipped(files)))
    assert list(found) == ["42"] and sorted(found["42"]) == ["Same second", "Tea", "Tea & a long story"]
    assert "repeats of a post id: 1, reposts: 1" in log.text
    alone = put(tmp_path / "tweet.js", script("tweet", tweet(1, "Hi")))
    assert feeds(alone) == {str(alone): ["Hi"]}
    with pytest.raises(InputError, match="not a file of posts"):
        read(put(tmp_path / "direct-messages.js", files["data/direct-messages.js"]))


def test_twitter_apis_overlap(tmp_path, log):
    repost = {"id": "3", "author_id": "8", "text": "RT", "referenced_tweets": [{"type": "retweeted"}]}
    page = {
        "data": [{"id": "1", "author_id": "7", "text": "Lo…", "note_tweet": {"text": "Long"}}, repost],
        "includes": {"tweets": [{"id": "9", "author_id": "9", "text": "Context"}]},
    }
    item = {"data": {"id": "2", "author_id": "7", "text": "Quote", "referenced_tweets": [{"type": "quoted"}]}}
    v2 = lines({"meta": {"result_count": 0}}, page, item) + '{"data": {"id\n'
    put(tmp_path / "a.jsonl", v2 + lines({"id": "4", "author_id": "7", "text": "Flat"}))
    user = {"id": 7, "id_str": "7"}
    v1 = [
        {"id_str": "1", "user": user, "text": "Lo…"},
        {"id_str": "5", "user": user, "text": "Ext…", "extended_tweet": {"full_text": "Extended"}},
        {"id_str": "6", "user": user, "full_text": "RT", "retweeted_status": {"id_str": "9"}},
    ]
    for content in lines({"delete": {}}, *v1), json.dumps(v1), json.dumps({"statuses": v1}, indent=1):
        put(tmp_path / "b.json", content)
        assert feeds(tmp_path) == {"7": ["Long", "Quote", "Flat", "Extended"], "8": []}
    assert "a.jsonl: skipped 1 of 5 lines as broken: line 4" in log.text


def test_reddit_dump_with_a_long_window(tmp_path, log):
    records = [
        {"author": "ada", "id": "a", "subreddit": "x", "body": "> quoted\n\nMine\n&gt; more\n>!spoiler!<"},
        {"author": "ada", "id": "a", "title": "Title", "selftext": "Text"},
        {"author": "ada", "id": "b", "title": "Link", "selftext": "[removed]"},
        {"author": "bo", "id": "c", "title": "Again", "selftext": "", "crosspost_parent": "t3_a"},
        {"author": "bo", "id": "d", "body": "[deleted]"},
        {"author": "[deleted]", "id": "e", "body": "Orphan"},
        {"author": "AutoModerator", "id": "f", "body": "Rules"},
    ]
    frame = bytearray((packer := zstd.ZstdCompressor()).compress(lines(*records).encode()) + packer.flush())
    frame[5] = (31 - 10) << 3  # the frame header's window descriptor
    assert feeds(put(tmp_path / "RC_2020-01.zst", frame)) == {
        "ada": ["Mine\n>!spoiler!<", "Title\n\nText", "Link"],
        "bo": [],
    }
    assert "AutoModerator: 2, quoted lines: 2, removed posts: 1, reposts: 1" in log.text


def test_mastodon_reads_only_public_posts(tmp_path, log):
    public = "https://www.w3.org/ns/activitystreams#Public"

    def create(content, **addressed):
        return {"type": "Create", "actor": "ada", "object": {"content": content}, **addressed}

    items = [
        create("<p><a>@<span>bo</span></a> One<br />two</p><p><a>#<span>three</span></a></p>", to=[public]),
        create("Unlisted", to=["ada/followers"], cc=public),
        create("Followers only", to=["ada/followers"], cc=[]),
        create("Direct", to="https://example.org/users/Public"),
        {"type": "Announce", "actor": "ada", "object": "https://example.org/1", "to": [public]},
    ]
    files = {"outbox.json": json.dumps({"orderedItems": items}), "likes.json": '{"orderedItems": ["https://x"]}'}
    assert feeds(put(tmp_path / "archive.zip", zipped(files))) == {"ada": ["@bo One\ntwo\n\n#three", "Unlisted"]}
    assert "private posts: 2, reposts: 1" in log.text


def test_bluesky_pins_are_not_reposts():
    def item(did, text, reason=None):
        post = {"post": {"uri": text, "author": {"did": did}, "record": {"text": text}}}
        return post | ({"reason": {"$type": f"app.bsky.feed.defs#{reason}", "by": {"did": "ada"}}} if reason else {})

    feed = [item("ada", "Pinned", "reasonPin"), item("bo", "Other", "reasonRepost"), item("ada", "Pinned")]
    assert feeds_in("feed.json", json.dumps({"feed": feed}, indent=2)) == {"ada": ["Pinned"]}


def test_row_numbers_are_not_post_ids(tmp_path):
    put(tmp_path / "a.csv", "id,author,text\n1,ada,Same\n2,ada,Same\n")
    put(tmp_path / "b.csv", "id,author,text\n1,ada,Other\n2,ada,Same\n,ada,Same\n")
    assert feeds(tmp_path) == {"ada": ["Same", "Same", "Other", "Same"]}


def test_real_exports(data_dir, log):
    counts = {file.name: [len(feed) for feed in read(file).feeds] for file in (data_dir / "exports").iterdir()}
    assert counts == {
        "api-v1.1.json": [2],
        "edited.jsonl": [1],
        "streaming_output_with_error.jsonl": [1] * 7,
        "two_tweets.jsonl": [0],
    }
    assert "line 8" in log.text


def test_pan_2022_agrees_with_elementtree(data_dir, pan22):
    files = sorted((data_dir / "pan22-train" / "en").glob("*.xml"), key=lambda file: file.stem)
    assert pan22.ids == [file.stem for file in files] and Counter(pan22.labels) == {"I": 210, "NI": 210}
    assert pan22.feeds == [[post.text for post in ElementTree.parse(file).iter("document")] for file in files]


# Bad input

GOOD = lines({"author": "ada", "text": "Hi"})
BAD = {
    "broken.xml": (pan("Hi")[:-5], "broken XML.*line 3"),
    "other.xml": ("<rss/>", "not a PAN file"),
    "mostly.jsonl": (GOOD + "oops\n" * 2, "2 of 3 lines are broken: line 2"),
    "hopeless.jsonl": ("oops\n" * 20_000, "10,001 of 10,001 lines"),
    "cut.json": ('[\n{"author": "ada", "text": "Hi"},\n{"auth', "truncated JSON.*line 3"),
    "twice.csv": ("author,text,body\nada,a,b\n", "'text', 'body' could be the text column"),
    "twice.jsonl": (lines({"author": "ada", "text": "a", "body": "b"}), "'text', 'body' could be the text column"),
    "labels.csv": ("author,text,label\nada,a,I\nada,b,NI\n", "'ada' has two labels, 'I' and 'NI'"),
    "nameless.csv": ("id,text\n1,a\n", "no author column among 'id', 'text'"),
    "quote.csv": ('author,text\nada,"open\nbo,b\n', "line 2: a quotation mark"),
    "ragged.csv": ("author,text\nada,a,b\n", "line 2 .3 fields"),
    "latin.csv": ("author,text\nada,café\n".encode("latin-1"), "not UTF-8"),
    "rounded.csv": ("author,text\n1.02116E+18,a\n", "1.02116E.18 is a long number"),
    "rounded.xlsx": (workbook(a=[["author", "text"], [1.02116e18, "a"]]), "rounded"),
    "empty.csv": ("", "empty"),
    "header.csv": ("author,text\n", "no authors"),
    "fake.xlsx": ("author,text\n", "not a readable workbook"),
    "old.xls": ("\0", "Save it as .xlsx"),
    "cut.parquet": (encoded(".parquet")[:-9], "not a readable Parquet"),
    "cut.zip": (zipped({"a.jsonl": GOOD})[:-9], "truncated or damaged"),
    **{f"cut.jsonl{suffix}": (pack(GOOD.encode() * 9)[:-5], "truncated") for suffix, pack in PACKERS.items()},
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_names_the_file_and_the_cause(tmp_path, name):
    content, cause = BAD[name]
    with pytest.raises(InputError, match=cause) as error:
        read(put(tmp_path / name, content))
    assert name in str(error.value)


def test_bad_paths_and_truths(tmp_path):
    for source, cause in (tmp_path / "gone", "gone: no such file"), (tmp_path, "no file of posts"), ([["a"]], "Give a"):
        with pytest.raises(InputError, match=cause):
            read(source)
    put(tmp_path / "a.xml", pan("Hi"))
    for truth, cause in [
        ("a:::I\nb:::I\n", "truth.txt: a label has no author among the posts: 'b'"),
        ("a:::I\na:::NI\n", "two labels"),
        ("a:::I\nb,I\n", "truth.txt, line 2"),
    ]:
        put(tmp_path / "truth.txt", truth)
        with pytest.raises(InputError, match=cause):
            read(tmp_path)


def test_a_folder_may_hold_other_tables(tmp_path, log):
    put(tmp_path / "posts.jsonl", GOOD)
    put(tmp_path / "accounts.csv", "author,posts\nada,1\n")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert feeds(tmp_path) == {"ada": ["Hi"]}
    assert "accounts.csv: found no text column" in log.text


def test_a_label_far_down_a_dump_is_found(tmp_path):
    content = GOOD * 1500 + lines({"author": "bo", "text": "Yo", "label": "I"})
    assert read(put(tmp_path / "a.jsonl", content)).labels == [None, "I"]


def test_json_that_only_python_accepts():
    content = '{"author": "ada", "text": "Cut \\ud83d", "score": NaN}\n' + GOOD
    assert feeds_in("a.jsonl", content) == {"ada": ["Cut ?", "Hi"]}


# Properties

TEXTS = st.text(
    st.sampled_from("\"',;|\t\r\n\\{}[]<>& \u2028") | st.characters(categories=["L", "S", "P"]), max_size=12
)
POSTS = TEXTS.filter(str.strip)
RECORDS = st.lists(st.tuples(st.sampled_from(["007", "7", "NA", "a,b", 'é"']), POSTS), min_size=1, max_size=8)
FIELDS = (
    "data text author_id id type referenced_tweets user id_str statuses author body title selftext subreddit "
    "orderedItems actor object content to feed post did record reason texts tweet full_text"
)
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "x", "Create", "Public"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4),
    max_leaves=8,
)


def grouped(records):
    return {author: [text for owner, text in records if owner == author] for author, _ in records}


@given(RECORDS, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_csv_round_trip(records, separator, quoting):
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows([("author", "text"), *records])
    assert feeds_in("a.csv", text.getvalue()) == grouped(records)


@given(RECORDS, st.sampled_from(["\n", "\r\n", "\r"]), st.booleans(), st.integers(50, 200))
def test_json_lines_round_trip_across_blocks_and_batches(records, end, escaped, block):
    sound = [json.dumps({"author": author, "text": text}, ensure_ascii=escaped) for author, text in records] * 2
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dumps, "MEGABYTE", block)
        patch.setattr(dumps, "LINE_LIMIT", 1000)
        patch.setattr(batches, "BATCH_POSTS", 3)
        assert feeds_in("a.json", end.join([sound[0], sound[0][:-2], *sound[1:]])) == grouped(records * 2)


@given(st.lists(POSTS.map(lambda post: post.replace("\r", "\n")), max_size=5))
def test_pan_round_trip(posts):
    documents = ElementTree.SubElement(root := ElementTree.Element("author"), "documents")
    for post in posts:
        ElementTree.SubElement(documents, "document").text = post
    assert feeds_in("a.xml", ElementTree.tostring(root)) == {"a": posts}


@given(
    st.dictionaries(st.sampled_from(EXPECTED.ids), st.text("aZé-1", min_size=1), min_size=1), st.sampled_from("\n\r")
)
def test_truth_round_trip(labels, end):
    with tempfile.TemporaryDirectory() as folder:
        truth = put(Path(folder, "truth.txt"), end.join(f"{author}::: {label}" for author, label in labels.items()))
        assert read(TABLE, labels=truth).labels == [labels.get(author) for author in EXPECTED.ids]


@given(st.lists(POSTS, min_size=1, max_size=4))
def test_x_archive_and_mastodon_round_trip(posts):
    script = "window.YTD.tweets.part0 = " + json.dumps([{"tweet": {"full_text": post}} for post in posts])
    assert list(feeds_in("tweets.js", script).values()) == [posts]
    content = "".join(f"<span>{html.escape(post)}</span>" for post in posts)
    outbox = {"orderedItems": [{"type": "Create", "actor": "a", "to": "Public", "object": {"content": content}}]}
    assert feeds_in("outbox.json", json.dumps(outbox)) == {"a": ["".join(posts).strip()]}


@given(st.lists(st.tuples(st.sampled_from(["", "> ", "&gt;"]), st.text("ab", min_size=1)), max_size=6))
def test_reddit_keeps_exactly_the_unquoted_lines(parts):
    table = pl.DataFrame({"author": "a", "subreddit": "x", "body": "\n".join(mark + line for mark, line in parts)})
    assert "".join(read(table).feeds[0]).split() == [line for mark, line in parts if not mark]


@pytest.mark.parametrize(
    "sound",
    [
        {"author": "a", "text": "Hi"},
        {"data": {"author_id": "a", "text": "Hi"}},
        {"user": {"id_str": "a"}, "text": "Hi"},
        {"author": "a", "body": "Hi", "subreddit": "x"},
        {"feed": [{"post": {"author": {"did": "a"}, "record": {"text": "Hi"}}}]},
        {"orderedItems": [{"type": "Create", "actor": "a", "to": "Public", "object": {"content": "Hi"}}]},
        {"twitter user id": "a", "texts": [{"text": "Hi"}]},
    ],
)
@given(value=VALUES, data=st.data())
def test_a_misshapen_record_never_costs_the_others(sound, value, data):
    damaged = sound | {data.draw(st.sampled_from(list(sound))): value}
    assert (
        feeds_in("a.jsonl", lines(*[sound] * 1000, damaged) if "text" in sound else lines(sound, damaged))["a"][0]
        == "Hi"
    )


@pytest.mark.parametrize("name", [*(f"a{suffix}" for suffix in SUFFIXES), "a.xml", "a.zip", "a.csv.zst"])
def test_damaged_bytes_give_a_corpus_or_a_message(name):
    special = {"a.xml": pan("Hi", "Yo").encode(), "a.zip": zipped({"a.jsonl": GOOD * 3})}
    content = special.get(name) or (zstd.compress(encoded(".csv")) if "zst" in name else encoded(name[1:]))
    random = np.random.default_rng(0)
    for _ in range(60):
        damaged = bytearray(content)
        damaged[random.integers(len(damaged))] = random.integers(256)
        with suppress(InputError):
            assert feeds_in(name, damaged)


@given(st.lists(st.lists(st.integers(0, 40), max_size=12), max_size=8))
def test_seen_is_a_set(groups):
    seen, oracle = batches.Seen(), set()
    seen.IN_MEMORY = 8
    for keys in groups:
        batch = pl.DataFrame({"key": keys, "text": map(str, keys)}, schema={"key": pl.UInt64, "text": pl.String})
        fresh = [str(key) for key in dict.fromkeys(keys) if key not in oracle]
        assert seen.unseen(batch, batches.Tally())["text"].drop_nulls().to_list() == fresh
        oracle.update(keys)


def test_an_outbox_may_open_with_any_number_of_boosts():
    boost = {"type": "Announce", "actor": "ada", "object": "https://example.org/1", "to": ["as:Public"]}
    own = {"type": "Create", "actor": "ada", "to": ["as:Public"], "object": {"content": "<p>Mine</p>"}}
    empty = own | {"object": {"id": "https://example.org/2", "summary": "No words"}}
    for items, expected in ([*[boost] * 1200, own, empty], ["Mine"]), ([boost], []):
        assert feeds_in("outbox.json", json.dumps({"orderedItems": items})) == {"ada": expected}
