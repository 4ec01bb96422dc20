import importlib
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from irostereo.papers.jang.method import Jang
from irostereo.runtime.files import RESOURCES
from irostereo.runtime.fingerprints import fingerprint

KEYS = """
from irostereo.encoders.neural.training import train
from irostereo.models.registry import method
from irostereo.runtime.fingerprints import fingerprint
print(fingerprint(method), fingerprint(train))
"""


@pytest.mark.parametrize(("edited", "matters"), [("mine.py", True), ("mine_parts.py", True), ("notes.txt", False)])
def test_a_users_code_counts_with_the_modules_beside_it(edited, matters, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text("def fit():\n    import mine_parts\n")
    (tmp_path / "mine_parts.py").write_text("FACTOR = 2\n")
    module = importlib.import_module("mine")
    before = fingerprint(module.fit)
    with (tmp_path / edited).open("a") as file:
        file.write("FACTOR = 3\n")
    assert fingerprint(module.fit) == before  # the code that runs is still the old one
    assert (fingerprint(importlib.reload(module).fit) != before) == matters


def test_any_edit_renews_a_step_and_only_their_own_renews_fine_tuned_weights(tmp_path):
    shutil.copytree(RESOURCES.parent, package := tmp_path / "irostereo", ignore=shutil.ignore_patterns("__pycache__"))

    def keys_after_editing(file):
        with (package / file).open("a") as source:
            source.write("# an edit\n")
        run = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True}
        return subprocess.check_output([sys.executable, "-c", KEYS], **run).split()

    files = "py.typed", "resources/presets/jang.toml", "encoders/neural/pretrained.py"
    steps, weights = zip(*map(keys_after_editing, files), strict=True)
    assert len(set(steps)) == 3 and weights[0] == weights[1] != weights[2]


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
