"""What shows only in a process of its own: signals, full disks, redirection, and other machines' installs."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from irostereo import InputError
from irostereo.app.cli import main
from irostereo.data.demo import DEMO
from irostereo.runtime.parallel import local_map

psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and process groups")

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "irostereo"]
STUCK = '''
import hashlib, os, pathlib
import numpy as np
from irostereo import FeedClassifier

def stick():
    """One call into C that lasts for hours, as a solver's may."""
    pathlib.Path(f"stuck-{os.getpid()}").touch()
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)

class InFit(FeedClassifier):
    def fit(self, X, y):
        stick()

class InScoring(FeedClassifier):
    def fit(self, X, y):
        self._check_training(X, y)
        return self
    def predict_proba(self, X):
        stick()
'''


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(tmp_path)]))


@pytest.fixture
def start():
    """Start a process in a group of its own, which the test's end kills."""
    started = []

    def start(*arguments):
        def heed_interrupts():  # a shell's background job inherits an ignored SIGINT
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True, "preexec_fn": heed_interrupts}
        started.append(subprocess.Popen([*map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        try:
            os.killpg(process.pid, signal.SIGKILL)
        except ProcessLookupError:
            continue
        finally:
            process.communicate()


def wait_until(condition, process):
    for _ in range(3000):
        if found := condition():
            return found
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    raise TimeoutError


def assert_stops_cleanly(process, number):
    """Ctrl-C goes to the whole group, and SIGTERM to one process. Standard error closes when the last child ends."""
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    _, said = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert not re.search("Traceback|Interrupt|Warning", said), said
    assert not list(Path("temporary").iterdir()) and not list(Path().rglob(".irostereo-*"))


@pytest.mark.parametrize(
    ("command", "stuck", "number"),
    [
        ("train --method stuck:InFit --out out", 1, signal.SIGINT),
        ("evaluate --method stuck:InFit --jobs 2", 2, signal.SIGINT),
        ("predict --model model --trust stuck:InScoring --jobs 2 --out out", 2, signal.SIGTERM),
    ],
)
def test_a_signal_stops_work_in_c_and_its_workers(start, command, stuck, number):
    Path("stuck.py").write_text(STUCK)
    assert main(["train", str(DEMO), "--method", "stuck:InScoring", "--out", "model"]) == 0
    process = start(*COMMAND, command.split()[0], DEMO, *command.split()[1:])
    wait_until(lambda: len(list(Path().glob("stuck-*"))) == stuck, process)
    assert_stops_cleanly(process, number)
    assert not Path("out").exists()


def test_a_signal_while_writing_leaves_the_earlier_output_and_no_draft(start):
    Path("sub/en").mkdir(parents=True)
    Path("sub/en/old.xml").write_text('<author id="old" lang="en" type="I"/>\n')
    slow = "import time; from irostereo.app import cli, outputs; import irostereo.app.outputs.pan as pan\n"
    slow += "pan._verdict = lambda *fields: time.sleep(3600); cli.run()"
    process = start(sys.executable, "-c", slow, "predict", DEMO, "--format", "pan", "--out", "sub")
    wait_until(lambda: list(Path().rglob(".irostereo-*/en")), process)
    assert_stops_cleanly(process, signal.SIGTERM)
    assert [path.name for path in Path("sub").rglob("*")] == ["en", "old.xml"]


def test_a_signal_stops_all_experiments_and_their_kernel(start):
    pytest.importorskip("papermill")
    Path("stuck.py").write_text(STUCK)
    settings = "--set", "methods=[]", "--set", "add=stuck:InFit"
    process = start(*COMMAND, "reproduce", "leaderboard", "jang", *settings)
    wait_until(lambda: list(Path().glob("stuck-*")), process)
    assert_stops_cleanly(process, signal.SIGTERM)


def test_a_killed_worker_is_a_message():
    with pytest.raises(InputError, match="jobs=1"):
        list(local_map(os._exit, [1, 1], jobs=2))


def shell(line):
    line = line.replace("irostereo", shlex.join(COMMAND))
    return subprocess.run(line, shell=True, capture_output=True, text=True)


def test_standard_output_is_added_to_and_never_erased():
    shutil.copy(DEMO, "posts.csv")
    Path("log").write_text("earlier\n")
    assert shell("irostereo predict posts.csv --out /dev/stdout >> log").returncode == 0
    assert Path("log").read_text().startswith("earlier\nauthor,label,")
    assert "both an input and standard output" in shell("irostereo predict posts.csv >> posts.csv").stderr
    assert Path("posts.csv").read_bytes() == DEMO.read_bytes()


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_a_failure(unbuffered, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for line in "ulimit -f 1; irostereo methods > cut", "irostereo methods > /dev/full", "irostereo -h > /dev/full":
        done = shell(line)
        assert done.returncode == 2 and len(done.stderr.splitlines()) == 1, line


def test_it_runs_where_nothing_can_be_cached(monkeypatch):
    """Root can write anywhere, so a file stands where each of Numba's folders would be made."""
    shutil.copytree(ROOT / "irostereo", "site/irostereo", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {file.parent for file in Path("site").rglob("*.py")}:
        (folder / "__pycache__").touch()
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    for name in "HOME", "XDG_CACHE_HOME", "IROSTEREO_CACHE":
        monkeypatch.setenv(name, "/dev/null/home")
    done = subprocess.run([*COMMAND, "predict", DEMO, "--model", "pan22"], capture_output=True, text=True)
    assert done.returncode == 0 and len(done.stdout.splitlines()) == 33, done.stderr


def test_a_wheel_holds_the_experiments_and_the_clone_needs_no_link():
    assert not [path for part in ("irostereo", "data", "nbs") for path in (ROOT / part).rglob("*") if path.is_symlink()]
    for part in "irostereo", "nbs/experiments":
        shutil.copytree(ROOT / part, Path("clone", part), ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "setup.py", "README.md", "LICENSE":
        shutil.copy(ROOT / name, "clone")
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd="clone", check=True, capture_output=True)
    names = set(zipfile.ZipFile(next(Path().glob("*.whl"))).namelist())
    wanted = {f"irostereo/resources/experiments/{file.name}" for file in (ROOT / "nbs/experiments").glob("*.ipynb")}
    wanted |= {file.relative_to("clone").as_posix() for file in Path("clone/irostereo").rglob("*") if file.is_file()}
    assert len(wanted) > 100 and not wanted - names


def test_the_documented_cluster_listens_on_loopback_alone(start):
    pytest.importorskip("distributed")
    page = (ROOT / "docs" / "scaling.md").read_text("utf-8")
    scheduler, worker = (re.search(rf"^dask ({part} .*)", page, re.MULTILINE)[1] for part in ("scheduler", "worker"))
    for line in scheduler, worker:  # checked before anything starts
        assert "--host 127.0.0.1 " in line and "--dashboard-address 127.0.0.1:" in line
    dask = sys.executable, "-m", "dask"
    first = start(*dask, *scheduler.replace(":8787", ":0").split(), "--port", "0", "--scheduler-file", "scheduler.json")
    own = re.sub(r"tcp://\S+", "--scheduler-file scheduler.json", re.sub(r"--nworkers \d+", "--nworkers 1", worker))
    second = start(*dask, *own.split())
    assert any("Registered to" in line for line in second.stderr)
    processes = [psutil.Process(first.pid), psutil.Process(second.pid), *psutil.Process(second.pid).children()]
    listening = [each.laddr.ip for one in processes for each in one.net_connections() if each.status == "LISTEN"]
    assert len(listening) >= 4 and set(listening) == {"127.0.0.1"}
