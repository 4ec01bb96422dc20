"""Time every command and every registered method, then the comparisons with peers.

    IROSTEREO_DATA=corpora python benchmarks/everything.py [--write] [PART...]

The parts are the headings of docs/speed.md. Prints Markdown tables, and with --write also puts them on that page.
Needs the extras `papers` and `benchmarks`, and the corpora as data/README.md lays them out. Run it on an idle machine.
POSTS in the environment shortens `streaming`.
"""

import io
import os
import re
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import psutil
from processes import IROSTEREO, run

from irostereo.models.registry import METHODS

HERE, DATA = Path(__file__).parent, Path(os.environ.get("IROSTEREO_DATA", "corpora")).resolve()
PAN22, SPANISH = DATA / "pan22-train" / "en", DATA / "pan20-train" / "es"
DEMO = HERE.parent / "irostereo" / "resources" / "demo" / "posts.csv"
PAGE = HERE.parent / "docs" / "speed.md"
SCRIPTS = {
    "profiler": [PAN22, SPANISH, DATA / "authors" / "pan19-en.parquet"],
    "training": [PAN22],
    "streaming": ["--posts", os.environ.get("POSTS", 10_000_000), "--corpus", PAN22],
    "reading": [],
    "study": [],
    "report": [],
    "contrast": ["speed", DATA],
    "encoder": [PAN22, "--cpu-time", "--posts", 1000],
    "graph": [],
    "lexicon": [],
}


def commands(scratch: Path) -> None:
    """Start to end, with Numba's compiled code already on disk and the cache of results empty."""
    model, page, notebook = scratch / "model", scratch / "report.html", HERE.parent / "nbs/experiments/stance.ipynb"
    papermill = [sys.executable, "-m", "papermill", notebook, scratch / "out.ipynb", "--log-level", "ERROR"]
    jobs = {
        "`--help`": ["--help"],
        "`methods`": ["methods"],
        "`demo`": ["demo", "--out", page],
        "`train`, demo corpus": ["train", DEMO, "--out", model],
        "`train`, PAN 2022": ["train", PAN22, "--out", model],
        "`predict`, one author": ["predict", min(PAN22.glob("*.xml"))],
        "`predict --model pan22`, one author": ["predict", min(PAN22.glob("*.xml")), "--model", "pan22"],
        "`predict`, PAN 2022": ["predict", PAN22],
        "`explain`, PAN 2020 Spanish": ["explain", SPANISH, "--out", page],
        "`evaluate`, demo corpus": ["evaluate", DEMO],
        "`evaluate`, PAN 2020 Spanish": ["evaluate", SPANISH],
        "`reproduce stance`, smoke": ["reproduce", "stance", "--out", scratch / "reproduction"],
    }
    for warm_up in ("`demo`", "`train`, demo corpus", "`predict`, one author", "`predict --model pan22`, one author"):
        run(*IROSTEREO, *jobs[warm_up])
    print("| command | seconds | CPU seconds | peak GB |\n|---|--:|--:|--:|")
    lines = {name: [*IROSTEREO, *arguments] for name, arguments in jobs.items()}
    for number, (name, line) in enumerate((lines | {"`papermill stance.ipynb`, smoke": papermill}).items()):
        os.environ["IROSTEREO_CACHE"] = str(scratch / f"cache{number}")
        cost = min(run(*line) for _ in range(5 if "one author" in name else 1))
        print(f"| {name} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.gigabytes:.2f} |", flush=True)


def one_method(name: str) -> None:
    """Print the processor seconds to fit the demo corpus, and the rates on a small and a larger Spanish input."""
    import irostereo

    demo, spanish, model = irostereo.demo_corpus(), irostereo.read(SPANISH), irostereo.method(name, "smoke")
    start = time.process_time()
    model.fit(demo.feeds, demo.labels)
    cells = [f"{time.process_time() - start:.1f}"]
    model.predict(demo.feeds[:1])
    for feeds in (spanish.feeds[:1], spanish.feeds[1:21]):
        start = time.process_time()
        model.predict(feeds)
        cells.append(f"{sum(map(len, feeds)) / (time.process_time() - start):,.0f}")
    print(" | ".join(cells), end="")


def methods(scratch: Path) -> None:
    print("| method | fit, CPU seconds | 100 posts, a CPU second | 2,000 posts | peak GB |\n|---|--:|--:|--:|--:|")
    for name in METHODS:
        os.environ["IROSTEREO_CACHE"] = str(scratch / name)
        cost = run(sys.executable, __file__, "--method", name)
        print(f"| `{name}` | {cost.output} | {cost.gigabytes:.2f} |", flush=True)


OWN = {"commands": commands, "methods": methods}


def others_seconds() -> float:
    """Return the processor time that the machine has given to anything but this process and its children."""
    machine = psutil.cpu_times()
    return machine.user + machine.nice + machine.system - sum(os.times()[:4])


def measured(part: str) -> str:
    """Return the table of one part, with a warning if other work got in its way."""
    start, others = time.perf_counter(), others_seconds()
    if part in SCRIPTS:
        table = run(sys.executable, HERE / f"{part}.py", *SCRIPTS[part]).output
    else:
        with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()) as printed:
            OWN[part](Path(scratch))
        table = printed.getvalue()
    busy = (others_seconds() - others) / (time.perf_counter() - start)
    return table + f"\nOther work kept {busy:.1f} cores busy during this run.\n" * (busy > 0.2)


def write(part: str, table: str) -> None:
    """Replace a section of the page from its table on."""
    page = PAGE.read_text("utf-8")
    start, end = re.search(rf"(?ms)^## {part}\n.*?^(\|.*?)(?=\n^## |\Z)", page).span(1)
    PAGE.write_text(page[:start] + table + page[end:], "utf-8")


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--method"]:
        return one_method(arguments[1])
    parts = [argument for argument in arguments if argument != "--write"]
    if set(parts) - {*OWN, *SCRIPTS}:
        sys.exit(__doc__)
    os.environ["IROSTEREO_DATA"] = str(DATA)
    for part in parts or [*OWN, *SCRIPTS]:
        table = measured(part)
        print(f"\n## {part}\n\n{table}", end="", flush=True)
        if "--write" in arguments:
            write(part, table)


if __name__ == "__main__":
    main(sys.argv[1:])
