"""Tables as they are saved, and the columns, dates and kinds of table that come back. All posts are model-written."""

import csv
import html
import io
import json
import logging
import pickle
import tempfile
import unicodedata
import zipfile
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from irostereo import Corpus, InputError, read
from irostereo.data import batches
from irostereo.data.formats import delimited, dumps
from irostereo.data.formats.flat_json import flat_block
from irostereo.data.labels import label_text
from irostereo.data.reading import Reading, as_corpus
from irostereo.data.streaming import companions
from irostereo.data.text import normalise


@pytest.fixture
def put(tmp_path):
    def write(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
        return path

    return write


def feeds(source, **options):
    corpus = read(source, **options)
    return dict(zip(corpus.ids, corpus.feeds, strict=True))


# Tables as they are saved


@pytest.mark.parametrize("label", ["", "\tI"])
def test_bare_quotation_marks_never_merge_rows(put, label):
    posts = ['"I never said', "hello", 'so much for "peace', 'he said no"', '"cut off', "hi", 'the end"', '"a', 'b"']
    rows = "".join(f"{at}\t{post}{label}\n" for at, post in enumerate(posts))
    found = feeds(put("a.tsv", "author\ttext" + "\tlabel" * bool(label) + "\n" + rows))
    assert found == {str(at): [post] for at, post in enumerate(posts)}


def test_a_tsv_that_quotes_keeps_its_line_breaks(put):
    content = 'author\ttext\na\t"Say ""hi"""\nb\t"One\ntwo\tthree"\nc\t"Four\nfive"\n'
    assert feeds(put("a.tsv", content)) == {"a": ['Say "hi"'], "b": ["One\ntwo\tthree"], "c": ["Four\nfive"]}


@pytest.mark.parametrize("mark", ["NA", "#N/A", "NULL", "nan", "<NA>"])
def test_a_missing_label_is_counted_and_no_class(put, caplog, mark):
    path = put("a.csv", f"author,text,label\na,x,EU\na,y,{mark}\nb,z,{mark}\n")
    assert read(path).labels == ["EU", None]
    assert f"{mark!r} counts as no label, for 1 author. If it is a class, name it with keep_label=" in caplog.text
    assert read(put("b.csv", f"author,text,label\nb,z,{mark}\n"), keep_label=mark).labels == [mark]


def test_missing_labels_from_pandas():
    table = pd.DataFrame({"author": ["a", "b"], "text": "x", "label": pd.array([1, pd.NA], "Int64")})
    for labels in None, {"a": 1.0, "b": pd.NA}, table.set_index("author")["label"], table[["author", "label"]]:
        assert read(table, labels=labels).labels == ["1", None]


def test_a_number_is_one_label_however_it_is_written(put):
    assert read(put("a.csv", "author,text,label\na,x,1\na,y,1.0\nb,y,01\nc,z,0.00\n")).labels == ["1", "1", "0"]
    assert [*map(label_text, [np.float64(0), np.float32(1), np.int8(10), "-0", "1.10", True])] == [
        *["0", "1", "10", "0", "1.10", "True"]
    ]


def test_the_author_column_is_not_also_the_label(put):
    for path in put("a.csv", "label,text\nada,Hi\n"), put("a.jsonl", '{"label": "ada", "text": "Hi"}\n'):
        assert read(path, author_column="label") == Corpus(["ada"], [["Hi"]])


def test_one_file_or_folder_an_account(put, tmp_path):
    put("files/ada.csv", "id,text\n1,One\n")
    put("files/bo.b.jsonl", '{"id": 1, "text": "Two"}\n')
    with pytest.raises(InputError, match='author_from="file"'):
        read(tmp_path / "files")
    assert feeds(tmp_path / "files", author_from="file") == {"ada": ["One"], "bo.b": ["Two"]}
    for name in "ada", "bo":
        put(f"folders/{name}/posts.csv", "text\nHi\n")
    with pytest.raises(InputError, match='author_from="folder"'):
        read(tmp_path / "folders", author_from="file")
    assert feeds(tmp_path / "folders", author_from="folder") == {"ada": ["Hi"], "bo": ["Hi"]}


def test_merged_cells_and_escapes_in_a_workbook(tmp_path):
    table = pd.DataFrame({"author": [*"aaab"], "label": [*"IIIN"], "n": range(4), "text": [*"xyz", "_xD83D__xDE44_"]})
    table.set_index(["author", "label", "n"]).to_excel(path := tmp_path / "a.xlsx")
    assert read(path) == Corpus(["a", "b"], [["x", "y", "z"], ["🙄"]], ["I", "N"])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("D2:D3")
    book.save(path)
    assert read(path).feeds[0] == ["x", "z"]


def test_parquet_partitioned_by_author(tmp_path):
    table = pl.DataFrame({"party": [*"xxy"], "author": ["007", "a/b", "7"], "name": "Sam", "text": [*"abc"]})
    for (party, author), rows in table.partition_by("party", "author", as_dict=True, include_key=False).items():
        (folder := tmp_path / "posts.parquet" / f"party={party}" / f"author={author.replace('/', '%2F')}").mkdir(
            parents=True
        )
        rows.write_parquet(folder / "part-0.parquet")
    corpus = read(tmp_path / "posts.parquet")
    assert corpus == read(table) and corpus.column("party").to_list() == ["x", "y", "x"]


@pytest.mark.parametrize("orient", ["columns", "split", "records", "table"])
def test_json_as_pandas_writes_it(put, orient):
    table = pd.DataFrame({"author": ["007", "b"], "text": ["One", "Two"], "*": 1, "^a.*$": 2})
    assert feeds(put("a.json", table.to_json(orient=orient))) == {"007": ["One"], "b": ["Two"]}


def test_numbered_columns():
    assert feeds(pd.DataFrame([["a", "One"]]), author_column=0, text_column=1) == {"a": ["One"]}


def test_files_joined_end_to_end(put):
    first, second = "author,text,label\na,One,I\n", '\ufeff"author","text","label"\r\nb,Two,N\r\n'
    assert read(put("a.csv", first + second + first[:18])) == Corpus(["a", "b"], [["One"], ["Two"]], ["I", "N"])
    with pytest.raises(InputError, match="another order"):
        read(put("a.csv", first + "text,author,label\nTwo,b,N\n"))


@pytest.mark.parametrize(
    "ids",
    [
        ["1.02116E+018"],
        ["1,02116E+18"],
        ["1021159080151404544.0"],
        ["1021159080151400000", "1021159080151410000"],
        pl.Series([1021159080151404544.0]),
        pl.Series([123456789.0], dtype=pl.Float32),
    ],
)
def test_rounded_ids_are_refused(ids):
    with pytest.raises(InputError, match="was rounded"):
        read(pl.DataFrame({"author": ids, "text": "Hi"}))


def test_a_zip_with_backslashes(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("pan\\en\\", "")
        archive.writestr("pan\\en\\a.xml", "<author><document>Hi</document></author>")
        archive.writestr("pan\\en\\truth.txt", "a:::I")
        archive.writestr("__MACOSX\\pan\\en\\._a.xml", "\0")
    assert read(path) == Corpus(["a"], [["Hi"]], ["I"])


def test_the_companions_of_a_path(put):
    truth, author = put("en.txt", "a:::I"), put("en/a.xml", "<author/>")
    assert companions(author.parent) == [truth.resolve()]


def test_an_entity_of_thousands_of_digits():
    post = "So &#" + "9" * 5000 + "; true &amp; all"
    assert normalise([post]) == ["So \ufffd true & all"]
    assert feeds(pl.DataFrame({"author": "a", "content": [post], "spoiler_text": ""}))["a"] == ["So \ufffd true & all"]


@given(st.lists(st.sampled_from(["&", "amp;", "&amp;", "&lt;", "&#39;", "&copy", "e", "\u0301", "\u212b", "x;"])))
def test_entities_are_decoded_as_python_does(parts):
    post = "&gt;" + "".join(parts)
    assert normalise([post]) == [unicodedata.normalize("NFC", html.unescape(post))]


CELLS = st.text(st.sampled_from('"",;\t\r\n\ufeff\0aé '), max_size=5)


@given(
    st.lists(st.tuples(st.sampled_from("ab "), CELLS), max_size=9), st.sampled_from(",;\t"), CELLS, st.integers(1, 60)
)
def test_polars_and_the_csv_module_agree(rows, separator, damage, chunk):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("author", "text"), *[("c", "x")] * 30, *rows])
    outcomes = []
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        (path := Path(folder, "a.csv")).write_bytes((text.getvalue() + damage).encode())
        patch.setattr(delimited, "CHUNK", chunk)
        for worth in 0, 10**9:
            patch.setattr(delimited, "WORTH_POLARS", worth)
            try:
                reading = Reading(path)
                outcomes.append((pl.concat(reading.batches()).rows(), reading.tally))
            except InputError as error:
                outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


SCALARS = st.one_of(st.none(), st.text('a"\\/\n\0é🙃\ud83d{ ', max_size=3), st.integers(-(2**64), 2**64))
RECORDS = st.fixed_dictionaries({"author": st.sampled_from(["a", "b", "", None]), "text": SCALARS, "id": SCALARS})
DAMAGE = [
    "",
    "\n",
    "[1]\n",
    '{"author": "a"}\n' * 11,
    '{"author": "a", "text": {}, "id": 1.0}\n',
    '{"author": "z", "te',
]


@given(st.lists(RECORDS, max_size=6), st.booleans(), st.sampled_from(DAMAGE), st.sampled_from(["\n", "\r\n"]))
@example([], True, DAMAGE[3], "\n")
def test_polars_and_msgspec_agree_on_json_lines(records, escaped, damage, ending):
    sound = [{"author": "c", "text": f'"é🙃\\ {at}', "id": at + 10**18} for at in range(30)]
    lines = [json.dumps(record, ensure_ascii=escaped) + ending for record in [*sound, *records]]
    outcomes, taken = [], []

    def at_once(*given):
        taken.append(flat_block(*given))
        return taken[-1]

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        (path := Path(folder, "a.jsonl")).write_bytes(("".join(lines) + damage).encode(errors="backslashreplace"))
        patch.setattr(dumps, "MEGABYTE", 100)
        for reader in at_once, lambda *_: None:
            patch.setattr(dumps, "flat_block", reader)
            reading = Reading(path)
            outcomes.append((pl.concat(reading.batches()).rows(), reading.tally))
    assert outcomes[0] == outcomes[1]
    assert any(taken)


# The user's other columns

POSTS = {"user": [20, 3, 20, 5], "text": ["a", "b", "c", " "], "party": ["x", "y", None, "y"], "likes": [1, 2, 3, 4]}


def test_a_corpus_keeps_columns_and_the_order_of_posts(put):
    corpus = read(put("a.csv", pl.DataFrame(POSTS).write_csv()), labels=put("b.csv", "id,label,age\n20,I,41\n3,N,NA\n"))
    assert corpus.posts.select("author", "text", "likes").rows() == [("20", "a", 1), ("3", "b", 2), ("20", "c", 3)]
    assert corpus.authors.select("author", "label", "party", "age").rows() == [
        *[("20", "I", "x", 41), ("3", "N", "y", None), ("5", None, "y", None)]
    ]
    taken = pickle.loads(pickle.dumps(corpus.take([2, 0, 0])))
    assert taken == Corpus(["5", "20", "20"], [[], ["a", "c"], ["a", "c"]], [None, "I", "I"])
    assert taken.column("Party").to_list() == ["y", "x", "x"] and [feed.author for feed in taken.feeds] == taken.ids
    with pytest.raises(InputError, match="'likes' varies within an author: '20' has both 1 and 3"):
        corpus.column("likes")
    with pytest.raises(InputError, match=r"no column 'town'.*'party', 'likes'"):
        corpus.column("town")


def test_spaces_and_accents_make_no_second_group(put):
    path = put("a.csv", "author,text,town\na,x, Cre\u0301teil\na,y,Cr\u00e9teil \nb,z, \n")
    assert read(path).column("town").to_list() == ["Cr\u00e9teil", None]


def test_a_fingerprint_is_what_stored_records_hold():
    assert Corpus(["a", "b"], [["Oh, great."], []], ["I", None]).fingerprint() == "79b47950e2bc0e68"


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, lambda posts: read(pd.DataFrame(posts))])
def test_a_stream_carries_only_what_is_asked_for(kind):
    assert next(Reading(kind(POSTS)).batches()).columns == ["author", "text", "label", "key"]
    reading = Reading(kind(POSTS), keep=["likes"])
    for _ in range(2):
        assert pl.concat(reading.batches()).select("text", "likes").rows() == [("a", 1), ("b", 2), ("c", 3), (None, 4)]
    with pytest.raises(InputError, match=r"no column 'town'.*'party'"):
        as_corpus(kind(POSTS), keep="town")


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series([1021159080151404545, 3]),
        pd.Series([20.0, 3.0]),
        pd.Series([20, 3], dtype="Int32"),
        pd.Series([20, 3], dtype="category"),
        pd.Series([20, "cafe\u0301"], dtype=object),
    ],
)
def test_pandas_gets_back_what_merges(ids):
    columns = {"party": pd.Categorical(["x", "y"]), "age": pd.array([41, None], "Int8"), "since": date(2024, 3, 1)}
    table = pd.DataFrame({"author": ids, "text": "Hi", **columns})
    corpus = pickle.loads(pickle.dumps(read(table).take([1, 0])))
    result = corpus.origin.give(corpus.authors)
    assert result.dtypes.to_dict() == table.drop(columns="text").dtypes.to_dict()
    assert len(table.merge(result)) == 2


def test_polars_gets_its_ids_back_and_files_give_text(put):
    table = pl.DataFrame(POSTS)
    for source, expected in (table, [20, 3, 5]), (put("a.csv", table.write_csv()), ["20", "3", "5"]):
        assert Reading(source).origin.give(read(source).authors)["author"].to_list() == expected


# Dates


def dated(*times):
    return pl.DataFrame({"author": "a", "text": "Hi", "created": times})


@pytest.mark.parametrize(
    "written",
    [
        *["2024-03-14T22:05:00Z", "2024-03-14 22:05", "2024-03-15T00:05:00.000+02:00", "2024-03-14 22:05:00 UTC"],
        *["Thu Mar 14 22:05:00 +0000 2024", "Thu, 14 Mar 2024 17:05:00 -0500", "March 14, 2024 at 10:05 PM"],
        *["14/03/2024 22:05", "3/14/24 10:05 pm", "14.03.2024 22:05:00", "2024/3/14 22:05", "14-Mar-24 22:05"],
        *[1710453900, "1710453900.0", 1710453900000, datetime(2024, 3, 14, 22, 5)],
    ],
)
def test_dates_as_they_are_written(written):
    assert read(dated(written)).times().to_list() == [datetime(2024, 3, 14, 22, 5, tzinfo=UTC)]


def test_dates_that_could_be_either_are_refused_only_to_those_who_need_them():
    corpus = read(table := dated("03/04/2024", "05/05/2024"))
    assert corpus.feeds == [["Hi", "Hi"]] and "time" not in corpus.posts.columns
    for source in table, corpus, corpus.take([0]):
        with pytest.raises(InputError, match=r"'03/04/2024' could be day-first or month-first.*date_order="):
            as_corpus(source, times=True)
        assert as_corpus(source, times=True, date_order="month-first").times().dt.month().to_list() == [3, 5]
    assert read(table, date_order="day-first").times().dt.month().to_list() == [4, 5]
    with pytest.raises(InputError, match="'13/04/2024' is day-first and '04/13/2024' is month-first"):
        as_corpus(dated("13/04/2024", "04/13/2024"), times=True)


def test_a_later_batch_or_file_shows_the_order(put, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_POSTS", 2)
    put("a.csv", dated(*["01/02/2024"] * 5).write_csv())
    put("b.csv", dated("01/13/2024").write_csv())
    assert pl.concat(Reading(tmp_path, times=True).batches())["time"].dt.month().to_list() == [1] * 6


def test_unreadable_dates_are_counted(caplog):
    caplog.set_level(logging.INFO, "irostereo")
    table = dated("2024-03-14", "2024-02-30", "yesterday", "45000", None)
    assert as_corpus(table, times=True).times().null_count() == 4
    assert "4 of 5 posts have no date (1 blank, 3 unreadable, such as '2024-02-30')" in caplog.text
    with pytest.raises(InputError, match="1 of 1 posts have no date"):
        as_corpus(dated("soon"), times=True)
    with pytest.raises(InputError, match=r"no time column among 'author', 'text', 'when'.*time_column="):
        as_corpus(table.rename({"created": "when"}), times=True)
    for source in (renamed := table.rename({"created": "when"})), read(renamed):
        assert as_corpus(source, times=True, time_column="when").times().count() == 1
