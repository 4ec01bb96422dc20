"""Stored models open whole in every later release, and other files are refused."""

import json
import zipfile
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import irostereo
from irostereo import InputError
from irostereo.models.files.packaged import model_path
from irostereo.models.files.storage import FORMAT_VERSION

PACKAGED_MODEL = model_path("pan22")
STORED = Path(__file__).parent / "stored"


def edited(tmp_path, change):
    with zipfile.ZipFile(STORED / "format1-default.irostereo") as old, zipfile.ZipFile(tmp_path / "model", "w") as new:
        manifest = json.loads(old.read("model.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "model.json" else old.read(name))
    return tmp_path / "model"


@pytest.mark.parametrize("file", sorted(STORED.glob("*.irostereo")), ids=lambda file: file.stem)
def test_a_stored_model_gives_its_stored_answers(file):
    """Never regenerate these files: users hold others like them."""
    expected, model = json.loads((STORED / "expected.json").read_text("utf-8")), irostereo.load(file)
    assert model.predict(expected["feeds"]).tolist() == expected[file.stem]["labels"]
    if "probabilities" in expected[file.stem]:
        assert_allclose(model.predict_proba(expected["feeds"]), expected[file.stem]["probabilities"], atol=1e-9)


def test_the_packaged_model_is_small_and_made_of_plain_arrays():
    assert PACKAGED_MODEL.stat().st_size < 5_000_000
    with zipfile.ZipFile(PACKAGED_MODEL) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}


def test_the_packaged_model_is_what_its_recipe_gives(pan22):
    rebuilt, feeds = irostereo.Profiler(min_words=7).fit(pan22.feeds, pan22.labels), [feed[:20] for feed in pan22.feeds]
    assert abs(rebuilt.predict_proba(feeds) - irostereo.load().predict_proba(feeds)).mean() < 0.01


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(InputError, match=r"newer.*Upgrade"):
        irostereo.load(edited(tmp_path, lambda manifest: manifest.update(format_version=FORMAT_VERSION + 1)))


@pytest.mark.parametrize(
    "target", ["pathlib:Path", "irostereo.runtime.files:Path", "irostereo.models.files.storage:save"]
)
def test_a_file_can_build_nothing_but_a_model(tmp_path, target):
    with pytest.raises(InputError, match=target):
        irostereo.load(edited(tmp_path, lambda manifest: manifest["model"].update({"class": target})))


@pytest.mark.parametrize("place", [0.01, 0.3, 0.6, 0.9])
def test_a_changed_byte_is_noticed(tmp_path, place):
    data = bytearray(PACKAGED_MODEL.read_bytes())
    data[int(place * len(data))] ^= 0x55
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        irostereo.load(tmp_path / "model")


def test_a_model_that_would_need_code_is_not_saved_and_the_earlier_one_stays(tmp_path, demo):
    (tmp_path / "model").write_text("earlier")
    model = make_pipeline(FunctionTransformer(list), irostereo.method("ldse")).fit(demo.feeds, demo.labels)
    model[0].func = json.dumps
    with pytest.raises(InputError, match="run code"):
        irostereo.save(model, tmp_path / "model")
    assert (tmp_path / "model").read_text() == "earlier"
