"""The cache: what must hit, what must miss, and what must never be trusted."""

import os
import stat
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo.encoders import cache
from irostereo.runtime.errors import InputError
from irostereo.runtime.timing import Stopwatch


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("IROSTEREO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def counts(posts):
    return np.array([[len(post), sum(map(ord, post))] for post in posts])


class Spy:
    def __init__(self, fail_after=None):
        self.asked, self.fail_after = [], fail_after

    def __call__(self, posts):
        if self.fail_after is not None and len(self.asked) >= self.fail_after:
            raise KeyboardInterrupt
        self.asked += posts
        return counts(posts)


def test_any_subset_in_any_order_gets_its_own_rows():
    spy = Spy()

    @given(st.lists(st.text("ab \0é\ud83d", max_size=3), min_size=1))
    def check(posts):
        assert np.array_equal(cache.per_post("test", "key", posts, spy), counts(posts))

    check()
    assert len(spy.asked) == len(set(spy.asked))


def test_a_killed_run_resumes_at_its_last_whole_shard(monkeypatch):
    monkeypatch.setattr(cache, "SHARD", 3)
    posts, spy = list("abcdefgh"), Spy()
    with pytest.raises(KeyboardInterrupt):
        cache.per_post("test", "key", posts, Spy(fail_after=6))
    assert np.array_equal(cache.per_post("test", "key", posts, spy), counts(posts))
    assert len(spy.asked) == 2


def test_no_damaged_byte_is_trusted(folder):
    posts = ["one", "three"]
    cache.per_post("test", "key", posts, counts)
    (file,) = folder.rglob("*.npz")
    whole = file.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 3)]
    for damaged in [b"", whole[: len(whole) // 2], *flipped]:
        file.write_bytes(damaged)
        assert np.array_equal(cache.per_post("test", "key", posts, counts), counts(posts))


def test_a_damaged_result_is_computed_again():
    cache.memoise("test", "key", lambda: np.ones(5000))
    file = cache.entry("test", "key")
    file.write_bytes(file.read_bytes().replace(np.ones(2).tobytes(), np.zeros(2).tobytes(), 1))
    assert cache.memoise("test", "key", lambda: "again") == "again"
    assert cache.memoise("test", "key", lambda: "a third time") == "again"


def test_values_come_back_as_they_were():
    value = {"none": None, "text": np.array(["é", "b"]), "nested": [{"x": np.float32(0.5), "y": np.eye(2, dtype="f2")}]}
    cache.memoise("test", "key", lambda: value)
    np.testing.assert_equal(cache.memoise("test", "key", dict), value)


def test_a_hit_is_charged_its_first_cost_once_for_the_posts_it_uses(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.process_time", lambda: clock[0])

    def slow(posts):
        clock[0] += 10 * len(posts)
        return counts(posts)

    cache.per_post("test", "key", ["a", "b", "c"], slow)
    with Stopwatch() as watch:
        for posts in (["a", "b"], ["b", "d"], ["d", "a"]):
            cache.per_post("test", "key", posts, slow)
    assert watch.cpu_seconds == 30


def test_disabled_neither_reads_nor_writes(folder):
    with cache.disabled(), cache.disabled(False):
        cache.per_post("test", "key", ["a"], counts)
        cache.memoise("test", "key", int)
    assert not folder.exists()
    cache.memoise("test", "key", int)
    with cache.disabled():
        assert cache.memoise("test", "key", lambda: 7) == 7


def test_two_processes_share_it_without_torch():
    script = """
import sys, numpy as np
from irostereo.encoders import cache
cache.SHARD = 7
posts = [str(number) for number in range(300)]
vectors = cache.per_post("test", "key", posts, lambda new: np.array([[int(post)] for post in new]))
assert vectors.ravel().tolist() == list(range(300)) and "torch" not in sys.modules
"""
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert cache.per_post("test", "key", ["299", "0"], Spy(fail_after=0)).tolist() == [[299], [0]]


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_only_the_owner_can_read_it_and_it_holds_no_post(folder):
    cache.per_post("test", "key", ["a planted secret"], counts)
    (file,) = folder.rglob("*.npz")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / "test", file)] == [0o700, 0o700, 0o600]
    assert b"planted" not in file.read_bytes()


def test_clearing_removes_entries_and_nothing_else(folder):
    cache.memoise("first", "key", int)
    cache.per_post("second", "key", ["a"], counts)
    (folder / "first" / "thesis.npz").write_text("mine")
    cache.clear("second")
    assert [usage.kind for usage in cache.contents()] == ["first"]
    with pytest.raises(InputError, match="It holds: first"):
        cache.clear("..")
    assert cache.clear() > 0
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["thesis.npz"]


def test_a_folder_that_cannot_be_written_names_the_remedy(folder):
    folder.write_text("a file")
    with pytest.raises(InputError, match="IROSTEREO_CACHE"):
        cache.memoise("test", "key", int)
