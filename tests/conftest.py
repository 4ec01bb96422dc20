import os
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
