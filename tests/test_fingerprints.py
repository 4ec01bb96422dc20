import importlib
import sys

import numpy as np
import pytest

from irostereo.data import fingerprints
from irostereo.data.fingerprints import fingerprint
from irostereo.methods.jang import Jang

MODULES = {
    "mine": '''
from sklearn.base import BaseEstimator
from mine_parts import scale

class Mine(BaseEstimator):
    """A docstring."""
    def fit(self, x: int):
        from mine_lazy import shift
        if x < 0:
            raise ValueError("a message")
        return shift(scale(x))  # a comment

def unrelated():
    return "plot"
''',
    "mine_parts": "FACTOR = 2\nUNUSED = 5\n\ndef scale(x):\n    return x * FACTOR\n",
    "mine_lazy": "def shift(x):\n    return x + 1\n",
}


@pytest.mark.parametrize(
    ("before", "after", "matters"),
    [
        ("x < 0", "x <= 0", True),
        ("FACTOR = 2", "FACTOR = 3", True),
        ("x + 1", "x + 2", True),
        ("UNUSED = 5", "UNUSED = 6", False),
        ("plot", "table", False),
        ("A docstring", "Other words", False),
        ("a message", "another", False),
        ("a comment", "another", False),
        ("x: int", "x: float", False),
    ],
)
def test_only_code_that_is_reached_counts(before, after, matters, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for edit in (before, after):
        for name, source in MODULES.items():
            (tmp_path / f"{name}.py").write_text(source.replace(before, edit))
        importlib.invalidate_caches()
        fingerprints._definitions.cache_clear()
        found.append(fingerprint(importlib.import_module("mine").Mine()))
        for name in MODULES:
            sys.modules.pop(name, None)
    assert (found[0] != found[1]) == matters


def test_files_count_by_content_not_by_place(tmp_path):
    for name, text in (("a", "one"), ("b", "one"), ("c", "two")):
        (tmp_path / name / "posts").mkdir(parents=True)
        (tmp_path / name / "posts" / "x").write_text(text)
    (tmp_path / "b" / "another corpus").write_text("unrelated")
    for value in (lambda path: {"data_dir": str(path)}, lambda path: Jang(dictionary=str(path / "posts" / "x"))):
        a, b, c = (fingerprint(value(tmp_path / name)) for name in "abc")
        assert a == b != c


def test_different_values_differ(demo):
    values = [0, 0.5, "0", None, [0], {"0": 0}, np.zeros(2), np.zeros((2, 1)), np.zeros(2, int), demo, demo.take([0])]
    values += [Jang(), Jang(random_state=1)]
    assert len(set(map(fingerprint, values))) == len(values)


def test_code_that_uses_the_registry_depends_on_every_method_and_preset():
    reached = dict(fingerprints._reachable({("irostereo.methods.registry", "method")}))
    assert ("irostereo.methods.jang", "Jang") in reached
    assert "jang.toml" in str(reached["irostereo.methods.registry", "preset_settings"])
