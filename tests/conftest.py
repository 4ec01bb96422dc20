import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import irostereo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IROSTEREO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def forget_own_modules(tmp_path_factory, monkeypatch):
    """A test that imports a module of its own leaves neither it nor its folder behind."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    before = set(sys.modules)
    yield
    for name in sys.modules.keys() - before:
        if str(vars(sys.modules[name]).get("__file__")).startswith(str(tmp_path_factory.getbasetemp())):
            del sys.modules[name]


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("IROSTEREO_DATA"):
        pytest.skip("set IROSTEREO_DATA to the folder of real corpora (see data/README.md)")
    return Path(os.environ["IROSTEREO_DATA"])


@pytest.fixture(scope="session")
def pan22(data_dir):
    return irostereo.read(data_dir / "pan22-train" / "en")


@pytest.fixture(scope="session")
def demo():
    return irostereo.demo_corpus()
