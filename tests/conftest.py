import os

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, and torch's threads would spin for each other
os.environ["NEXTWORD_PRETRAINED"] = "none"  # unless a test names one

import shutil

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from nextword import Problem
from nextword.models.transformer import source
from tests.running import Server, require, settings_as_variables
from tests.worker.traps import Traps
from webapp.runtime.settings import configure
from webapp.services.installation import Installation

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SLOW = [("tests/browser/",), ("tests/test_machines.py", "tests/worker/", "tests/test_install.py"), ("tests/web/",)]


def pytest_collection_modifyitems(items):
    """Each of three processes starts with one slow group, so that the quick tests fill the end and none idles there.

    xdist deals out equal runs of this list, and a process that has finished takes from the end of another's.
    """
    if not os.environ.get("PYTEST_XDIST_WORKER"):
        return
    quick = [item for item in items if not item.nodeid.startswith(sum(SLOW, ()))]
    ordered = []
    for dealt, group in enumerate(SLOW):
        share = (len(items) - len(ordered)) // (len(SLOW) - dealt)
        slow = [item for item in items if item.nodeid.startswith(group)]
        room = max(share - len(slow), 0)
        ordered, quick = ordered + slow + quick[:room], quick[room:]
    items[:] = ordered + quick


@pytest.fixture(scope="session")
def _personal_traps(tmp_path_factory):
    return Traps(tmp_path_factory.mktemp("personal"))


@pytest.fixture
def personal_traps(_personal_traps):
    yield _personal_traps
    _personal_traps.release()


@pytest.fixture(scope="session")
def personal(tmp_path_factory, _personal_traps, built_in):
    """A laptop's Nextword, with the built-in n-gram models ready."""
    folder = tmp_path_factory.mktemp("personal")
    shutil.copytree(built_in, folder / "data")
    with Server(folder, builtins="ngram", **_personal_traps.settings) as server:
        yield server


@pytest.fixture(scope="session")
def built_in(tmp_path_factory):
    """A data folder with them, which is made once for all the processes of a run."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own) / "built-in"
    with FileLock(f"{folder}.lock"):
        if not (folder / "done").exists():
            with Server(folder, builtins="ngram") as server:
                client = server.client()
                for model in client.get("/api/models").json()["items"]:
                    client.ready(f"/api/models/{model['id']}")
            (folder / "done").touch()
    return folder / "data"


@pytest.fixture(scope="session")
def public(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("public"), public=1, requests_per_minute=10**6, queued_jobs=20) as server:
        yield server


@pytest.fixture
def traps(tmp_path):
    return Traps(tmp_path)


@pytest.fixture
def installed(tmp_path):
    """Makes an installation in this process, without a worker."""
    return lambda **given: Installation(configure(settings_as_variables({"data": tmp_path / "data", **given})))


@pytest.fixture
def tiny_transformer(monkeypatch):
    from tests import tiny

    monkeypatch.setenv(source.SETTING, str(tiny.transformer()))
    return tiny.transformer()


@pytest.fixture
def real_transformer(monkeypatch):
    """The default model's folder."""
    monkeypatch.setenv(source.SETTING, source.DEFAULT)
    try:
        return source.fetch(source.DEFAULT)
    except Problem as problem:
        require(False, f"the pretrained model ({problem})")
