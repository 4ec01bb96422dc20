"""The shape of the project: notebooks and exports agree, imports run one way, and the manual's examples run."""

import ast
import doctest
import importlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import jedi
import pytest

from irostereo.app.cli import main, parser
from irostereo.data.demo import DEMO

ROOT = Path(__file__).parents[1]
LAYERS = ["runtime", "data", "encoders", "condensation", "graph", "models", "evaluation", "papers", "study", "app"]
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def sources(root):
    files = [*(root / "irostereo").rglob("*.py"), *(root / "nbs").rglob("*.ipynb")]
    return {file.relative_to(root): file.read_text("utf-8") for file in files if ".ipynb_checkpoints" not in file.parts}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "(?:sh|bash|shell)")).replace("\\\n", "").splitlines()
    return [
        shlex.split(re.split("[|>]", line)[0], comments=True)[1:] for line in lines if line.startswith("irostereo ")
    ]


def test_the_package_is_what_the_clean_notebooks_export(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    for name in ("settings.ini", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    for tool in ("nbdev_export", "nbdev_clean"):
        subprocess.run([Path(sys.executable).with_name(tool)], cwd=tmp_path, check=True)
    fresh, committed = sources(tmp_path), sources(ROOT)
    assert [file for file in fresh.keys() | committed.keys() if fresh.get(file) != committed.get(file)] == [], (
        "run make export"
    )


def test_the_notebooks_teach_and_have_a_reading_order():
    files = {file.relative_to(ROOT / "nbs").as_posix(): file for file in (ROOT / "nbs").rglob("[!.]*.ipynb")}
    files = {name: file for name, file in files.items() if ".ipynb_checkpoints" not in name}
    assert sorted(re.findall(r"\S+\.ipynb", (ROOT / "nbs" / "sidebar.yml").read_text("utf-8"))) == sorted(files)
    library = {
        name: json.loads(file.read_bytes())["cells"] for name, file in files.items() if "experiments/" not in name
    }
    shown = {name: [output for cell in cells for output in cell.get("outputs", [])] for name, cells in library.items()}
    assert len([name for name, outputs in shown.items() if not outputs]) <= len(library) / 10
    assert sum(any("image/png" in output.get("data", {}) for output in outputs) for outputs in shown.values()) >= 20
    assert len([name for name, cells in library.items() for cell in cells if len(cell["source"]) > 100]) <= 2
    for name, cells in library.items():
        prose = "".join(line for cell in cells if cell["cell_type"] == "markdown" for line in cell["source"])
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (files[name].parent / link).exists(), (name, link)


def test_the_examples_in_docstrings_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in (ROOT / "irostereo").rglob("*.py"):
        if ">>> " in file.read_text("utf-8"):
            module = importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
            assert doctest.testmod(module, optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).failed == 0, (
                file
            )


@pytest.mark.parametrize("package", ["irostereo", "irostereo.encoders", "irostereo.condensation"])
def test_each_public_name_completes_and_has_an_example(package):
    module = importlib.import_module(package)
    editor = jedi.Script(
        f"import {package}\n{package}.", project=jedi.Project(ROOT), environment=jedi.InterpreterEnvironment()
    )
    offered = {completion.name: completion for completion in editor.complete()}
    for name in set(module.__all__) - {"cache"}:
        assert name in dir(module)
        assert ">>> " in getattr(module, name).__doc__, name
        assert ">>> " in offered[name].docstring(), name


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    for file in (ROOT / "irostereo" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                package = file.relative_to(ROOT).parts[: -node.level]
                names = [".".join([*package, *filter(None, [node.module]), alias.name]) for alias in node.names]
            elif isinstance(node, ast.ImportFrom | ast.Import):
                names = [f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names]
            else:
                continue
            used = {name.split(".")[1] for name in names if name.startswith("irostereo.")}
            assert used <= {*LAYERS[: LAYERS.index(layer) + 1], "__version__"}, file


def test_the_readme_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks(ROOT / "README.md", "python")), names := {})
    assert names["model"].classes_.tolist() == ["I", "NI"] and Path("report.html").exists()
    shutil.copy(DEMO, "posts.csv")
    examples = [arguments for arguments in commands(ROOT / "README.md") if arguments[0] != "reproduce"]
    assert len(examples) >= 4
    for arguments in examples:
        assert main(arguments) == 0, arguments


def test_the_guide_to_a_new_method_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DEMO, "posts.csv")
    page = ROOT / "docs" / "new-method.md"
    *parts, own = blocks(page, "python")
    exec("".join(parts), {})
    Path("mine.py").write_text(own)
    assert main(commands(page)[0]) == 0
    assert "mine:WordBayes" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for arguments in commands(page):
        assert parser().parse_args(arguments).command == arguments[0]
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists(), link
