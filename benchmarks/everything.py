"""Time every command and every registered method, then the comparisons with peers.

    IROSTEREO_DATA=corpora python benchmarks/everything.py [commands methods profiler streaming encoder graph lexicon]

Prints Markdown tables. Needs the extras `papers` and `benchmarks`, and PAN 2022 and PAN 2020 as data/README.md lays
them out. Run it on an idle machine.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from processes import IROSTEREO, run

from irostereo.models.registry import METHODS

HERE, DATA = Path(__file__).parent, Path(os.environ.get("IROSTEREO_DATA", "corpora")).resolve()
PAN22, SPANISH = DATA / "pan22-train" / "en", DATA / "pan20-train" / "es"
DEMO = HERE.parent / "irostereo" / "resources" / "demo" / "posts.csv"
SCRIPTS = {
    "profiler": [PAN22, SPANISH],
    "streaming": ["--posts", 10_000_000, "--corpus", PAN22, "--train"],
    "encoder": [PAN22],
    "graph": [],
    "lexicon": [],
    "reading": [],
    "irony": [PAN22],
    "study": [],
    "report": [],
    "contrast": ["speed", DATA],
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
        "`predict`, one author": ["predict", min(SPANISH.glob("*.xml"))],
        "`predict`, PAN 2022": ["predict", PAN22],
        "`explain`, PAN 2020 Spanish": ["explain", SPANISH, "--out", page],
        "`evaluate`, demo corpus": ["evaluate", DEMO],
        "`evaluate`, PAN 2020 Spanish": ["evaluate", SPANISH],
        "`reproduce stance`, smoke": ["reproduce", "stance", "--out", scratch / "reproduction"],
    }
    for warm_up in ("`demo`", "`train`, demo corpus"):
        run(*IROSTEREO, *jobs[warm_up])
    print("| command | seconds | CPU seconds | peak GB |\n|---|--:|--:|--:|")
    lines = {name: [*IROSTEREO, *arguments] for name, arguments in jobs.items()}
    for number, (name, line) in enumerate((lines | {"`papermill stance.ipynb`, smoke": papermill}).items()):
        os.environ["IROSTEREO_CACHE"] = str(scratch / f"cache{number}")
        cost = run(*line)
        print(f"| {name} | {cost.seconds:.2f} | {cost.cpu_seconds:.1f} | {cost.gigabytes:.2f} |", flush=True)


def one_method(name: str) -> None:
    """Print the seconds to fit the demo corpus, and the posts a second on a small and a larger Spanish input."""
    import irostereo

    demo, spanish, model = irostereo.demo_corpus(), irostereo.read(SPANISH), irostereo.method(name, "smoke")
    start = time.perf_counter()
    model.fit(demo.feeds, demo.labels)
    cells = [f"{time.perf_counter() - start:.1f}"]
    model.predict(demo.feeds[:1])
    for feeds in (spanish.feeds[:1], spanish.feeds[1:21]):
        start = time.perf_counter()
        model.predict(feeds)
        cells.append(f"{sum(map(len, feeds)) / (time.perf_counter() - start):,.0f}")
    print(" | ".join(cells), end="")


def methods(scratch: Path) -> None:
    print("| method | fit, seconds | 100 posts, a second | 2,000 posts, a second | peak GB |\n|---|--:|--:|--:|--:|")
    for name in METHODS:
        os.environ["IROSTEREO_CACHE"] = str(scratch / name)
        cost = run(sys.executable, __file__, "--method", name)
        print(f"| `{name}` | {cost.output} | {cost.gigabytes:.2f} |", flush=True)


def main(parts: list[str]) -> None:
    if parts[:1] == ["--method"]:
        return one_method(parts[1])
    own = {"commands": commands, "methods": methods}
    if set(parts) - {*own, *SCRIPTS}:
        sys.exit(__doc__)
    os.environ["IROSTEREO_DATA"] = str(DATA)
    for part in parts or [*own, *SCRIPTS]:
        print(f"\n## {part}\n", flush=True)
        if part in SCRIPTS:
            print(run(sys.executable, HERE / f"{part}.py", *SCRIPTS[part]).output, end="", flush=True)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            own[part](Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
