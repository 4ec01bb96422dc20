"""Every limit that the manual states is kept, with a message, by a process whose memory is capped."""

import gzip
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest

from irostereo.data.formats.sources import zstd

pytest.importorskip("resource")

MEGABYTE, GOOD = 2**20, b'{"author": "ada", "text": "Hi"}\n'
READER = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)
import irostereo
for path in sys.argv[1:]:
    try:
        outcome = repr(irostereo.read(path))
    except irostereo.InputError as error:
        outcome = str(error)
    print(json.dumps([path, outcome]), flush=True)
"""


def packed(head, piece, times):
    def write(path):
        with zstd.open(path, "wb") as file:
            file.write(head)
            for _ in range(times):
                file.write(piece)

    return write


def written(content):
    return lambda path: path.write_bytes(content)


def sparse(head):
    def write(path):
        path.write_bytes(head)
        os.truncate(path, 257 * MEGABYTE)

    return write


def declaring(size, padding):
    """Write a zip whose table of contents declares `size` bytes."""

    def write(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("a.xml", b" " * padding)
            archive.infolist()[0].file_size = size

    return write


def one_long_cell(path):
    pl.DataFrame({"author": "a", "text": ["x" * 80 * MEGABYTE]}).write_parquet(path, statistics=False)


def endless_rows(path):
    pl.select(author=pl.repeat(1, 40_000_000, dtype=pl.Int8), text=pl.lit("a", pl.Enum(["a"]))).write_parquet(
        path, row_group_size=40_000_000
    )


LONG, SWOLLEN, WHOLE = b"x" * 1_000_001, "over 500 times its size", "over 256 MB"
CASES = {
    "post.jsonl": (written(GOOD.replace(b"Hi", LONG)), "'ada' is over 1,000,000 characters"),
    "post.xml": (written(b"<author><document>" + LONG + b"</document></author>"), "over 1,000,000 characters"),
    "field.csv": (written(b"author,text\nada," + LONG + b"\n"), "line 2: a field is over 1,000,000"),
    "longest.csv": (written(b"author,text\nada," + LONG[1:] + b"\n"), "1 posts"),
    "line.csv.zst": (packed(b"author,text\n", LONG, 20), "line 2: over 16 MB"),
    "line.jsonl.zst": (packed(GOOD * 2, LONG, 20), "line 3: over 16 MB"),
    "columns.csv": (written(b"author,text" + b"," * 6000 + b"\n" + b"a,b\n" * 50_000), "over 5,000 columns"),
    "blank.csv": (written(b"author,text" + b"\n" * 2_100_000), "empty rows"),
    "whole.xml": (sparse(b"<author>"), WHOLE),
    "whole.json": (sparse(b"[\n{\n"), WHOLE),
    "whole.xlsx": (sparse(b"PK"), WHOLE),
    "values.json.zst": (packed(b"[\n", b"{}," * 1_000_000, 20), "over 20,000,000 JSON values"),
    "unpacked.xlsx": (declaring(1100 * MEGABYTE, 3 * MEGABYTE), "over 1 GB"),
    "swollen.xlsx": (declaring(100 * MEGABYTE, 1), SWOLLEN),
    "swollen.zip": (declaring(100 * MEGABYTE, 1), SWOLLEN),
    "swollen.xml.gz": (written(gzip.compress(b" " * MEGABYTE) * 4000), SWOLLEN),
    "swollen.jsonl.zst": (packed(b"", GOOD.replace(b"Hi", LONG[1:]), 200), SWOLLEN),
    "repeated.parquet": (written((Path(__file__).parent / "exports" / "expands.parquet").read_bytes()), SWOLLEN),
    "cell.parquet": (one_long_cell, SWOLLEN),
    "rows.parquet": (endless_rows, SWOLLEN),
    "deep.xml": (written(b"<author>" + b"<a>" * 200), "nested over 100"),
    "deep.jsonl": (written(GOOD + b'{"a":' + b"[" * 200_000 + b"\n" + GOOD), "line 2: JSON nested"),
    "pages.jsonl": (written(GOOD * 2 + b'{"data":[' * 300 + b"]}" * 300), "2 posts"),
    "entities.xml": (written(b'<!DOCTYPE a [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><author/>'), "line 1: XML entities"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (write, _) in CASES.items():
        write(folder / name)
    paths = [str(folder / name) for name in CASES]
    threads = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    run = subprocess.run([sys.executable, "-c", READER, *paths], capture_output=True, env=os.environ | threads)
    return {Path(path).name: outcome for path, outcome in map(json.loads, run.stdout.splitlines())}, run.stderr


@pytest.mark.parametrize("name", CASES)
def test_a_limit_holds_under_a_memory_cap(outcomes, name):
    found, errors = outcomes
    assert re.search(CASES[name][1], found.get(name, "")), errors[-1000:]
