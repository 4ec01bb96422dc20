"""Streaming prediction of authors and posts, and real Dask workers on loopback."""

import logging
import os
import signal
from datetime import date, datetime
from functools import partial
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import irostereo
from irostereo import InputError
from irostereo.app import cluster
from irostereo.data import batches
from irostereo.data.demo import DEMO
from irostereo.data.formats import tables
from irostereo.data.formats.sources import zstd
from irostereo.evaluation.protocols import evaluate
from irostereo.runtime import parallel
from irostereo.study import totals
from irostereo.study.posts import post_batches, score_posts
from irostereo.study.scoring import predict


@pytest.fixture(scope="module")
def model():
    return irostereo.load("pan22")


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
    monkeypatch.setattr(batches, "BATCH_POSTS", 2500)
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


def test_hard_outputs_and_silent_authors():
    table = pl.DataFrame({"author": ["a", "b", "c"], "text": ["A long post", "Hi", " "]})
    hard = Longest()
    rows = predict(table, hard)
    assert rows.rows() == [
        ("a", "1", None, 1, "ok", None, None),
        ("b", "-1", None, 1, "ok", None, None),
        ("c", None, None, 0, "no_posts", None, None),
    ]
    for options, cause in ({"error_rate": 0.1}, "cannot keep"), ({"error_rate": 5}, "between"), ({"jobs": 0}, "jobs"):
        with pytest.raises(InputError, match=cause):
            predict(table, hard, **options)


# Periods, kept columns and kinds of table


@pytest.fixture(scope="module")
def dated():
    return pl.read_csv(DEMO, try_parse_dates=True).drop("label")


@pytest.mark.parametrize("per", ["day", "week", "month", "year"])
def test_each_period_scores_as_its_posts_alone(dated, model, per):
    rows = predict(dated, model, per=per, keep="community")
    frame = pd.DataFrame(dated.to_dict(as_series=False))
    frame["period"] = frame["time"].dt.tz_localize(None).dt.to_period(per[0].upper()).dt.start_time.dt.date
    feeds = frame.groupby(["author", "period", "community"])["text"].agg(list)
    assert rows.select("author", "period", "community").rows() == list(feeds.index)
    assert_allclose(rows.select("p_I", "p_NI"), model.predict_proba(list(feeds)), atol=1e-9)


@pytest.mark.parametrize("name", ["pan22", Longest()])
def test_undated_posts_are_counted_and_belong_to_no_period(name, caplog):
    times = [datetime(2024, 3, 9), None, None]
    rows = predict(pl.DataFrame({"author": list("aab"), "text": "Oh, great.", "time": times}), name, per="month")
    assert rows.select("author", "period", "posts").rows() == [("a", date(2024, 3, 1), 1)]
    assert "2 of 3 posts have no date" in caplog.text


def test_a_kept_column_has_one_value_an_author(model):
    table = pl.DataFrame({"author": list("abab"), "text": "Hi", "age": [None, 7, 30, 7], "town": list("xyzy")})
    assert predict(table, model, keep="age")["age"].to_list() == [30, 7]
    for options, cause in [
        ({"keep": ["age", "town"]}, "author 'a' has both 'x' and 'z'"),
        ({"keep": "city"}, "town"),
        ({"per": "decade"}, "day, week, month, year"),
        ({"per": "day"}, "time_column="),
    ]:
        with pytest.raises(InputError, match=cause):
            predict(table, model, **options)


def test_a_kept_column_may_be_named_like_one_of_ours(model):
    table = pd.DataFrame({"author": [1], "text": "Hi", "status": 3, "label": "x", "p_I": "y", "period": "spring"})
    rows = predict(table, model, keep=["status", "label", "p_I", "period"])
    assert rows.iloc[0, 1:5].to_dict() == {"input_status": 3, "input_label": "x", "input_p_I": "y", "period": "spring"}
    assert rows.loc[0, "status"] == "ok"


def test_pandas_rows_merge_on_integer_ids(posts, model, rows):
    ids = posts["author"].rank("dense").cast(pl.Int64) + 10**17
    frame = pd.DataFrame({"author": ids.to_list(), "text": posts["text"].to_list()})
    merged = frame.merge(predict(frame, model), on="author")
    assert_allclose(merged["p_I"], posts.join(rows, "author", maintain_order="left")["p_I"])


def test_a_corpus_and_a_saved_model_give_the_same_rows(demo, model, rows, tmp_path):
    irostereo.save(model, tmp_path / "mine")
    assert_frame_equal(predict(demo, tmp_path / "mine"), rows)


def test_a_plain_pipeline_scores(demo):
    join = FunctionTransformer(lambda feeds: [" ".join(feed) for feed in feeds])
    pipeline = make_pipeline(join, CountVectorizer(), LogisticRegression())
    with pytest.raises(InputError, match="not fitted"):
        predict(demo, pipeline)
    expected = pipeline.fit(demo.feeds, demo.labels).predict_proba(demo.feeds)
    assert_allclose(predict(demo, pipeline).sort("author").select("p_I", "p_NI"), expected[np.argsort(demo.ids)])


def test_the_label_is_the_class_that_the_model_names():
    class Wary:
        classes_ = np.array(["common", "rare"])

        def judge(self, X, error_rate=None):
            return np.tile([0.7, 0.3], (len(X), 1)), np.array(["ok", "unfamiliar"])

        def decide(self, probabilities):
            return (probabilities[:, 1] > 0.2).astype(int)

    rows = predict(pl.DataFrame({"author": ["a", "b"], "text": "Hi"}), Wary(), language=True)
    assert rows.select("label", "confidence", "decided").rows() == [("rare", 0.3, "rare"), (None, 0.3, "rare")]


def test_a_models_measures_become_columns(demo):
    irony, silent = irostereo.load("irony"), pl.DataFrame({"author": ["~silent"], "text": " "})
    rows = predict([demo.posts, silent])
    expected = pl.DataFrame(irony.author_measures(irony.states(irostereo.read(demo.posts).feeds)))
    assert_frame_equal(rows[:-1].select(expected.columns), expected)
    assert rows.select(expected.columns).row(-1) == (None, None, None)
    assert_allclose(score_posts(demo)["p_ironic"], irony.post_measures(demo.posts["text"])["p_ironic"])


# Many authors


@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 40)), max_size=30), max_size=5), st.integers(0, 3))
def test_waiting_posts_give_the_same_states(model, stream, room):
    numbered = [
        (pl.Series(["Oh, great. " * words for _, words in batch], dtype=str), np.array([at for at, _ in batch], int))
        for batch in stream
    ]
    expected = sum((model.summarise(*batch, 12) for batch in numbered), model.summarise([], np.zeros(0, int), 12))
    with mock.patch.object(totals, "ROOM", room * expected[0].nbytes):
        assert (totals.add_up(model, numbered)(np.arange(12)[::-1]) == expected[::-1]).all()


def test_only_busy_authors_get_a_row_once_the_room_is_full(model, monkeypatch):
    monkeypatch.setattr(totals, "ROOM", 0)
    sums = totals.Totals(model)
    sums.admit(pl.Series(["Oh, great."] * 5200), np.r_[np.arange(5000), np.full(200, 7)])
    assert len(sums.state) == 1


# Posts


@pytest.mark.parametrize("room", [0, totals.ROOM])
def test_streamed_contributions_equal_those_of_whole_feeds(posts, model, room, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_POSTS", 301)
    monkeypatch.setattr(totals, "ROOM", room)
    monkeypatch.setattr(totals, "BLOCK", 20)
    rows = pl.concat(parts := list(post_batches(posts, model, keep="id")))
    assert len(parts) > 1 and rows.select(posts.columns).equals(posts)
    feeds = posts.group_by("author").agg("id", "text")
    expected = model.contributions(feeds["text"].to_list())[np.argsort(feeds["id"].explode())]
    assert_allclose(rows.select("contribution_I", "contribution_NI"), expected, atol=1e-6)


def test_a_model_without_sums_scores_posts_in_the_order_given():
    class Lengths(Longest):
        def baseline(self):
            return np.zeros(2)

        def contributions(self, X):
            return np.array([[len(feed), len(post)] for feed in X for post in feed], float)

    frame = pd.DataFrame({"author": [2, 3, 1, 2], "text": ["a", " ", "bb", "ccc"]})
    assert score_posts(frame, Lengths()).to_numpy().tolist() == [[2, "a", 2, 1], [1, "bb", 1, 2], [2, "ccc", 2, 3]]
    with pytest.raises(InputError, match="cannot say what each post contributes"):
        score_posts(frame, Longest())
    with pytest.raises(InputError, match="no post"):
        score_posts(frame[1:2], Lengths())


def test_posts_that_change_between_the_passes_are_refused(files, model):
    next(parts := post_batches(files, model))
    max(files.iterdir()).write_text('{"author": "newcomer", "text": "Hi"}')
    with pytest.raises(InputError, match="changed"):
        list(parts)


# Cores and clusters

LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "worker_dashboard_address": "127.0.0.1:0",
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


def test_workers_agree_on_periods_and_kept_columns(dask, dated, model, tmp_path):
    for at, part in enumerate(dated.sample(fraction=1, shuffle=True, seed=0).iter_slices(200)):
        part.write_parquet(tmp_path / f"{at}.parquet")
    options = {"per": "month", "keep": "community"}
    spread = predict(tmp_path, model, scheduler=dask.scheduler_address, **options)
    assert_frame_equal(spread, predict(dated, model, **options), check_exact=True)


def test_other_methods_and_evaluation_run_on_the_cluster(dask, posts, demo):
    ldse = irostereo.method("ldse")
    with cluster.workers(scheduler=dask.scheduler_address) as mapper:
        spread = evaluate(ldse, demo, folds=3, mapper=mapper)
    assert (spread.predicted == evaluate(ldse, demo, folds=3).predicted).all()
    ldse.fit(demo.feeds, demo.labels)
    assert_frame_equal(predict(posts, ldse, scheduler=dask.scheduler_address), predict(posts, ldse))


def test_a_worker_killed_mid_run_changes_nothing(dask, files, rows, tmp_path):
    doomed, marker = irostereo.load("pan22"), tmp_path / "killed"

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

    doomed.accumulate = partial(accumulate, irostereo.load("pan22"))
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


def test_posts_get_their_period_and_keep_their_scores():
    dates = ["2026-01-31T23:30:00-02:00", "2026-01-05", None]
    posts = pd.DataFrame({"author": [7, 7, 8], "text": ["Oh, great.", "Thanks!", "No date."], "date": dates})
    rows = irostereo.score_posts(posts, per="month")
    assert rows["period"][:2].astype(str).tolist() == ["2026-02-01", "2026-01-01"] and pd.isna(rows["period"][2])
    pd.testing.assert_frame_equal(rows.drop(columns="period"), irostereo.score_posts(posts))
    with pytest.raises(InputError, match="per= is one of"):
        irostereo.score_posts(posts, per="moon")
    with pytest.raises(InputError, match="time_column="):
        irostereo.score_posts(posts.drop(columns="date"), per="month")
