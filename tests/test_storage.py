"""Stored models open whole in every later release, and other files are refused."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import irostereo
from irostereo import InputError
from irostereo.condensation import Pool
from irostereo.encoders import NGrams, StyleCounts
from irostereo.models.files.packaged import model_path
from irostereo.models.files.storage import FORMAT_VERSION
from irostereo.models.files.tags import TAGS, part_class, tag_of
from irostereo.models.registry import METHODS

PACKAGED_MODEL = model_path("pan22")
STORED = Path(__file__).parent / "stored"
EXPECTED = {
    name: answers | {"feeds": stored["feeds"]}
    for stored in (json.loads(file.read_text("utf-8")) for file in STORED.glob("expected*.json"))
    for name, answers in stored.items()
    if name != "feeds"
}


@pytest.fixture(autouse=True)
def as_when_stored(monkeypatch):
    """The stored transformer models name the folder tiny-bert, and gave their answers in float32."""
    monkeypatch.chdir(STORED)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **options: False)


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def written(tmp_path, files):
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return tmp_path / "model"


def edited(tmp_path, change, file=STORED / "format1-default.irostereo"):
    manifest = json.loads((files := members(file))["model.json"])
    change(manifest)
    return written(tmp_path, files | {"model.json": json.dumps(manifest)})


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize("name", sorted(file.stem for file in STORED.glob("*.irostereo")))
def test_a_stored_model_gives_its_stored_answers_and_again_once_saved_anew(name, tmp_path):
    """Never regenerate these files: users hold others like them."""
    expected, opened = EXPECTED[name], irostereo.load(f"{name}.irostereo")
    irostereo.save(opened, tmp_path / "again")
    manifests = [json.loads(members(file)["model.json"]) for file in (f"{name}.irostereo", tmp_path / "again")]
    assert manifests[0]["holds_author_vectors"] == manifests[1]["holds_author_vectors"]
    assert b"irostereo." not in members(tmp_path / "again")["model.json"]
    for model in opened, irostereo.load(tmp_path / "again"):
        assert model.predict(expected["feeds"]).tolist() == expected["labels"]
        assert hasattr(model, "predict_proba") == ("probabilities" in expected)
        if "probabilities" in expected:
            exact = "default" in name or name.endswith(("jang", "ldse"))
            assert_allclose(
                model.predict_proba(expected["feeds"]), expected["probabilities"], atol=1e-9 if exact else 1e-4
            )


def test_every_method_of_the_first_release_is_stored():
    assert {f"format1-{name}" for name in METHODS} - {"format1-pan22"} <= EXPECTED.keys()


def test_every_tag_names_its_class():
    assert [tag_of(part_class(tag)) for tag in TAGS] == list(TAGS)


@pytest.mark.parametrize("stem", ["format1-default", "format1-best", "format1-kernel+", "format1-greedy-dim"])
def test_an_array_of_another_shape_is_refused(stem, tmp_path):
    irostereo.save(irostereo.load(f"{stem}.irostereo"), tmp_path / "new")
    files = members(tmp_path / "new")
    for name in (name for name in files if name.endswith(".npy")):
        cut = as_npy(np.load(io.BytesIO(files[name]))[..., :-1])
        with pytest.raises(InputError, match="damaged"):
            irostereo.load(written(tmp_path, files | {name: cut}))


def test_the_arrays_that_compiled_loops_trust_are_checked_in_format_1_too(tmp_path):
    files = members("format1-default.irostereo")
    for name in (name for name in files if name.endswith(".npy")):
        array = np.load(io.BytesIO(files[name]))
        wrong = [array[None], array[:1]] if array.dtype.kind != "U" and len(array) > 30 else []
        wrong += [array * np.nan] if array.dtype.kind == "f" else [array + 10**6] if array.dtype == np.int64 else []
        for damaged in wrong:
            with pytest.raises(InputError, match="damaged"):
                irostereo.load(written(tmp_path, files | {name: as_npy(damaged)}))


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.update(tag="no-such-part"),
        lambda model: model.update(tag="trees"),
        lambda model: model["state"]["keys"].__setitem__(-1, "predict"),
        lambda model: model["state"]["values"][model["state"]["keys"].index("experts_")].pop(),
    ],
)
def test_an_unknown_tag_or_a_part_out_of_place_is_refused(change, tmp_path):
    irostereo.save(irostereo.load("format1-default.irostereo"), tmp_path / "new")
    with pytest.raises(InputError, match="damaged"):
        irostereo.load(edited(tmp_path, lambda manifest: change(manifest["model"]), tmp_path / "new"))


class Private(irostereo.FeedClassifier):
    def __init__(self):
        self._lengths, self._measure = {}, lambda feed: len(feed[0])

    def fit(self, X, y):
        self._check_training(X, y)
        self._lengths.update(zip(map(self._measure, X), y, strict=True))
        return self

    def predict(self, X):
        return np.array([self._lengths[self._measure(feed)] for feed in X])


def test_what_a_model_keeps_in_private_is_saved_too(tmp_path, demo):
    irostereo.save(Private().fit([["a"], ["bb"]], ["x", "y"]), tmp_path / "model")
    assert irostereo.load(tmp_path / "model", f"{__name__}:Private").predict([["cc"]]) == ["y"]
    frozen = FrozenEstimator(NGrams().fit(demo.feeds[0]))
    boosted = make_pipeline(Pool(StyleCounts()), LGBMClassifier(n_estimators=5, min_child_samples=2, verbose=-1))
    for model in boosted, make_pipeline(Pool(frozen), boosted[-1].__sklearn_clone__()):
        irostereo.save(model.fit(demo.feeds, demo.labels), tmp_path / "model")
        assert_array_equal(
            irostereo.load(tmp_path / "model").predict_proba(demo.feeds), model.predict_proba(demo.feeds)
        )


def test_a_model_that_could_not_be_opened_is_not_saved(tmp_path):
    class Local(Private):
        pass

    with pytest.raises(InputError, match="could not be opened again"):
        irostereo.save(Local().fit([["a"], ["bb"]], ["x", "y"]), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_the_packaged_model_is_small_and_made_of_plain_arrays():
    assert PACKAGED_MODEL.stat().st_size < 5_000_000
    with zipfile.ZipFile(PACKAGED_MODEL) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}


def test_the_packaged_model_is_what_its_recipe_gives(pan22):
    rebuilt, feeds = irostereo.Profiler().fit(pan22.feeds, pan22.labels), [feed[:20] for feed in pan22.feeds]
    assert abs(rebuilt.predict_proba(feeds) - irostereo.load("pan22").predict_proba(feeds)).mean() < 0.01


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(InputError, match=r"newer.*Upgrade"):
        irostereo.load(edited(tmp_path, lambda manifest: manifest.update(format_version=FORMAT_VERSION + 1)))


@pytest.mark.parametrize(
    "target", ["pathlib:Path", "irostereo.runtime.files:Path", "irostereo.models.files.storage:save"]
)
def test_a_file_can_build_nothing_but_a_model(tmp_path, target):
    with pytest.raises(InputError, match=target.removeprefix("irostereo.")):
        irostereo.load(edited(tmp_path, lambda manifest: manifest["model"].update({"class": target})))


@pytest.mark.parametrize("place", [0.01, 0.3, 0.6, 0.9])
def test_a_changed_byte_is_noticed(tmp_path, place):
    data = bytearray(PACKAGED_MODEL.read_bytes())
    data[int(place * len(data))] ^= 0x55
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        irostereo.load(tmp_path / "model")


def test_a_model_that_would_need_code_is_not_saved_and_the_earlier_one_stays(tmp_path, demo):
    (tmp_path / "model").write_bytes(earlier := PACKAGED_MODEL.read_bytes())
    model = make_pipeline(FunctionTransformer(list), irostereo.method("ldse")).fit(demo.feeds, demo.labels)
    model[0].func = json.dumps
    with pytest.raises(InputError, match="run code"):
        irostereo.save(model, tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == earlier
