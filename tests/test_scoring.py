"""Streaming prediction, its outputs, and real Dask workers on loopback."""

import csv
import io
import json
import logging
import os
import signal
import threading
from functools import partial
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import irostereo
from irostereo import InputError
from irostereo.app import cluster, outputs
from irostereo.app.outputs import check_output, write
from irostereo.data import batches
from irostereo.data.formats import tables
from irostereo.data.formats.sources import zstd
from irostereo.evaluation.protocols import evaluate
from irostereo.runtime import parallel
from irostereo.study.scoring import predict


@pytest.fixture(scope="module")
def model():
    return irostereo.load()


@pytest.fixture(scope="module")
def posts(demo):
    table = pl.DataFrame({"author": demo.ids, "text": demo.feeds}).explode("text")
    return table.sample(fraction=1, shuffle=True, seed=0).with_row_index("id")


@pytest.fixture(scope="module")
def rows(posts, model):
    return predict(posts, model)


@pytest.fixture
def files(posts, tmp_path):
    """Eight exports, each of which repeats some posts of the next."""
    (folder := tmp_path / "exports").mkdir()
    for start in range(0, len(posts), size := len(posts) // 8):
        posts[start : start + size + 5].write_ndjson(folder / f"{start:04}.jsonl")
    return folder


class Longest:
    """Hard outputs, labels that are numbers, and no care for an empty feed."""

    classes_ = np.array([-1, 1])

    def predict(self, X):
        return np.array([1 if max(map(len, feed)) > 3 else -1 for feed in X])


# Streaming


def test_streamed_rows_equal_the_feeds_in_memory(posts, model, rows):
    corpus = irostereo.read(posts)
    assert rows.columns == ["author", "label", "confidence", "posts", "status", "p_I", "p_NI"]
    assert rows["author"].to_list() == corpus.ids and rows["posts"].to_list() == list(map(len, corpus.feeds))
    assert_allclose(rows.select("p_I", "p_NI"), model.predict_proba(corpus.feeds), atol=1e-9)


def test_every_format_gives_the_same_rows(posts, model, rows, files, tmp_path, monkeypatch):
    for module in batches, tables:
        monkeypatch.setattr(module, "BATCH_POSTS", 97)
    posts.write_csv(tmp_path / "a.csv")
    posts.reverse().write_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.zst").write_bytes(zstd.compress(posts.write_ndjson().encode()))
    (tmp_path / "en").mkdir()
    for author, texts in posts.group_by("author").agg("text").iter_rows():
        root = ElementTree.Element("author")
        for text in texts:
            ElementTree.SubElement(root, "document").text = text
        ElementTree.ElementTree(root).write(tmp_path / "en" / f"{author}.xml")
    for name in "a.csv", "a.parquet", "a.zst", "en", files:
        assert_frame_equal(predict(tmp_path / name, model), rows)


def test_threads_change_nothing_while_authors_keep_coming(posts, model, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_POSTS", 2500)
    many = posts.sample(9000, with_replacement=True, seed=0).select(
        "text", author=pl.int_range(9000) ** 2 // 9000 % 5000
    )
    assert_frame_equal(predict(many, model, jobs=3), predict(many, model, jobs=1), check_exact=True)


def test_a_raw_post_scores_as_its_masked_twin(model):
    texts = ["@ada Q&amp;A went well #blessed https://t.co/x", "#USER# Q&A went well #HASHTAG# #URL#"]
    raw, masked = predict(pl.DataFrame({"author": ["a", "b"], "text": texts}), model).drop("author").rows()
    assert raw == masked


def test_labels_of_posts_do_not_stop_prediction(model):
    table = pl.DataFrame({"author": ["a", "a"], "text": ["Hi", "Yo"], "label": ["x", "y"]})
    assert predict(table, model)["posts"].to_list() == [2]
    with pytest.raises(InputError, match="no author among the posts: 'b'"):
        predict(table, model, labels={"b": "x"})


def test_an_error_rate_withholds_labels(posts, model):
    strict = predict(posts.unique("author", keep="first"), model, error_rate=0.01)
    undecided = strict.filter(status="undecided")
    assert len(undecided) and undecided["label"].is_null().all() and undecided["p_I"].is_not_null().all()


def test_hard_outputs_and_silent_authors(tmp_path):
    table = pl.DataFrame({"author": ["a", "b", "c"], "text": ["A long post", "Hi", " "]})
    hard = Longest()
    rows = predict(table, hard)
    assert rows.rows() == [
        ("a", "1", None, 1, "ok", None, None),
        ("b", "-1", None, 1, "ok", None, None),
        ("c", None, None, 0, "no_posts", None, None),
    ]
    assert "\nb,-1," in outputs.as_csv(rows)
    write(rows, tmp_path / "pan", "pan")
    assert {file.stem: ElementTree.parse(file).getroot().get("type") for file in tmp_path.rglob("*.xml")} == {
        "a": "1",
        "b": "-1",
    }
    for options, cause in ({"error_rate": 0.1}, "cannot keep"), ({"error_rate": 5}, "between"), ({"jobs": 0}, "--jobs"):
        with pytest.raises(InputError, match=cause):
            predict(table, hard, **options)


# Outputs

IDS = ["=1+1", "+1", "-2", "@ada", "../x", "/etc/x", "..", "a\\b", "Ada", "ada", "nul", "007", 'a"<&\n', "я" * 300]


@pytest.fixture(scope="module")
def hostile(model):
    return predict(pl.DataFrame({"author": IDS, "text": "Oh, great."}), model, language=True)


def test_csv_holds_no_formula_and_json_lines_change_nothing(hostile, tmp_path, capsys):
    write(hostile)
    cells = [row["author"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out, newline=""))]
    assert cells == [f"'{author}" if author[0] in "=+-@" else author for author in sorted(IDS)]
    write(hostile, tmp_path / "rows.jsonl")
    records = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_bytes().splitlines()]
    assert records == hostile.drop("lang").to_dicts()
    assert "\x1b" not in outputs.as_table(hostile.with_columns(author=pl.lit("\x1b[2J")))


def test_pan_output_stays_in_its_folder_and_replaces_an_earlier_one(hostile, tmp_path):
    write(hostile, out := tmp_path / "run", "pan")
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in written} == {out / "en"} and len({path.name.lower() for path in written}) == len(
        IDS
    )
    assert sorted(ElementTree.parse(path).getroot().get("id") for path in written) == sorted(IDS)
    write(hostile.filter(author="007"), out, "pan")
    assert [path.name for path in out.rglob("*")] == ["en", "007.xml"]


def test_pan_output_keeps_the_language(model, tmp_path):
    (tmp_path / "in").mkdir()
    for author, language in ("a", "es"), ("b", "../.."):
        (tmp_path / "in" / f"{author}.xml").write_text(f'<author lang="{language}"><document>Hola</document></author>')
    write(predict(tmp_path / "in", model, language=True), out := tmp_path / "out", "pan")
    assert sorted(path.relative_to(out).as_posix() for path in out.rglob("*.xml")) == ["en/b.xml", "es/a.xml"]


def test_harmful_outputs_are_refused(tmp_path):
    (corpus := tmp_path / "corpus" / "en").mkdir(parents=True)
    (file := corpus / "a.xml").write_text('<author lang="en"><documents/></author>')
    for out, format, inputs, cause in [
        (file, "csv", [file], "overwrite"),
        (corpus / "rows.csv", None, [None, corpus], "overwrite"),
        (corpus.parent, "pan", [], "not an earlier PAN output"),
        (file, "pan", [], "not an earlier PAN output"),
        (corpus, "csv", [], "is a folder"),
        (file / "rows.csv", "csv", [], "not a writable folder"),
        (None, "pan", [], "--out"),
        (None, "xml", [], "no output format"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_output(out, format, inputs)


def test_a_failed_write_leaves_the_earlier_output(hostile, tmp_path, monkeypatch):
    write(hostile, out := tmp_path / "run", "pan")
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.setattr(outputs, "_file_name", lambda author, taken: "no/such/folder.xml")
    with pytest.raises(InputError, match="cannot be written"):
        write(hostile, out, "pan")
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(rows, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (writer := threading.Thread(target=write, args=(rows, pipe), daemon=True)).start()
    assert pipe.read_text() == outputs.as_csv(rows) and pipe.is_fifo()
    writer.join()


# Cores and clusters

LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": logging.CRITICAL,
}


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as local:
        yield local


def test_local_processes_keep_the_order(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_SPREADING", 0)
    monkeypatch.setattr(parallel.joblib, "cpu_count", lambda: 2)
    with cluster.workers() as mapper:
        squares, processes = zip(*mapper(lambda number: (number**2, os.getpid()), range(5)), strict=True)
    assert squares == (0, 1, 4, 9, 16) and processes[0] == os.getpid() and os.getpid() not in processes[1:]


def test_other_methods_score_on_local_processes(posts, demo):
    ldse = irostereo.method("ldse").fit(demo.feeds, demo.labels)
    assert_frame_equal(predict(posts, ldse, jobs=2), predict(posts, ldse))


def test_two_workers_give_the_rows_and_summary_of_one_process(dask, files, model, rows, caplog):
    caplog.set_level(logging.INFO, "irostereo")
    assert_frame_equal(predict(files, model, scheduler=dask.scheduler_address), predict(files, model), check_exact=True)
    spread, alone = (record.message for record in caplog.records if record.name == "irostereo")
    assert spread == alone and "repeats of a post id: 35" in alone
    (files / "cut.jsonl.zst").write_bytes(zstd.compress(b'{"author": "a", "text": "b"}')[:-2])
    with pytest.raises(InputError, match=r"cut\.jsonl\.zst: the archive is truncated"):
        predict(files, model, scheduler=dask.scheduler_address)


def test_other_methods_and_evaluation_run_on_the_cluster(dask, posts, demo):
    ldse = irostereo.method("ldse")
    with cluster.workers(scheduler=dask.scheduler_address) as mapper:
        spread = evaluate(ldse, demo, folds=3, mapper=mapper)
    assert (spread.predicted == evaluate(ldse, demo, folds=3).predicted).all()
    ldse.fit(demo.feeds, demo.labels)
    assert_frame_equal(predict(posts, ldse, scheduler=dask.scheduler_address), predict(posts, ldse))


def test_a_worker_killed_mid_run_changes_nothing(dask, files, rows, tmp_path):
    doomed, marker = irostereo.load(), tmp_path / "killed"

    def accumulate(model, *arguments):
        """Add the posts up, then die with the sums undelivered: once, and after other jobs have finished."""
        model.accumulate(*arguments)
        (tmp_path / f"job-{os.urandom(8).hex()}").touch()
        if len(list(tmp_path.glob("job-*"))) > 3:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    doomed.accumulate = partial(accumulate, irostereo.load())
    assert_frame_equal(predict(files, doomed, scheduler=dask.scheduler_address), rows, check_exact=True)
    assert marker.exists()


def test_a_cluster_without_workers_or_scheduler_is_a_message(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "PATIENCE", 1)
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as empty:
        address = empty.scheduler_address
        with pytest.raises(InputError, match="no workers"), cluster.workers(scheduler=address):
            pass
    with pytest.raises(InputError, match="no Dask scheduler answers"), cluster.workers(scheduler=address):
        pass
