"""What a learner waits for: Run All, a step in the browser, and the quick commands."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from benchmarks.figures import Figure, best_of
from benchmarks.rivals import ROOT
from tests.helpers.lab import CHROMIUM, Notebook, chromium, server

HEAVY = ("anthropic", "jupyter", "ipy", "IPython", "nbformat", "nbclient")
BARE_BUTTON = """
import ipywidgets
label, button = ipywidgets.Label("0"), ipywidgets.Button(description="Bare")
button.on_click(lambda _: setattr(label, "value", str(int(label.value) + 1)))
ipywidgets.VBox([button, label])
"""
STEPPER = """
from lessonlib import Agent, Workspace, connect, scan_skills, show
agent = Agent(connect(), skills=scan_skills(), tools=Workspace("project").tools())
show(agent.run("Does the output of main.py match expected.txt?").decide(True))
"""
# From the click until the frame after the cell's text has changed is painted.
TIME_A_CLICK = """async (button) => {
    const cell = button.closest(".jp-Cell"), before = cell.textContent, start = performance.now();
    await new Promise(done => {
        const watcher = new MutationObserver(() => cell.textContent !== before && done(watcher.disconnect()));
        watcher.observe(cell, {subtree: true, childList: true, characterData: true});
        button.click();
    });
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""


def run_all(notebook: nbformat.NotebookNode, folder: Path, finishes: list[float]) -> None:
    """From a kernel's start to its end, as in Restart and Run All. `finishes` gets the time up to the last cell."""
    start, cell_ends = perf_counter(), []
    client = NotebookClient(notebook, kernel_name="python3", resources={"metadata": {"path": folder}})
    client.on_cell_executed = lambda **cell: cell_ends.append(perf_counter())
    client.execute(stderr=subprocess.DEVNULL)
    finishes.append(cell_ends[-1] - start)


def heavy_imports(*arguments: str) -> list[str]:
    command = [sys.executable, "-X", "importtime", "-m", "lessonlib", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    modules = [line.rpartition("|")[2].strip() for line in log.splitlines()]
    assert "lessonlib.cli" in modules
    return [module for module in modules if module.startswith(HEAVY)]


def repaints(scratch: Path) -> tuple[float, float]:
    if not CHROMIUM:
        raise LookupError("install Chromium, or name it in LESSONLIB_CHROMIUM")
    (scratch / "work").mkdir()
    notebook = nbformat.read(ROOT / "notebooks" / "00_start_here.ipynb", 4)
    notebook.cells = [new_code_cell(BARE_BUTTON), new_code_cell(STEPPER)]
    nbformat.write(notebook, scratch / "work" / "race.ipynb")
    with server(scratch / "work", scratch) as (address, token), chromium() as browser:
        tab = Notebook(browser, address, token, "race.ipynb", height=1600)
        tab.run_all()
        times: dict[str, list[float]] = {"Bare": [], "step": []}
        for direction in ["Next"] * 20 + ["Back"] * 20:
            for name, label in (("Bare", "Bare"), ("step", direction)):
                tab.page.wait_for_timeout(150)
                times[name].append(tab.page.locator(".jp-Cell button:visible", has_text=label).evaluate(TIME_A_CLICK))
    return median(times["step"]), median(times["Bare"])


def measure(scratch: Path) -> Iterator[Figure]:
    paths = sorted((ROOT / "notebooks").glob("*.ipynb"))[1:]
    notebooks = [
        new_notebook(cells=[new_code_cell("import anthropic, ipywidgets")]),
        *(nbformat.read(path, 4) for path in paths),
    ]
    finishes: list[list[float]] = [[] for _ in notebooks]
    runs = [partial(run_all, notebook, scratch, times) for notebook, times in zip(notebooks, finishes, strict=True)]
    bare, *lessons = best_of(3, *runs)
    slowest = paths[lessons.index(max(lessons))].stem[:2]
    yield Figure(
        "Run All, median lesson ÷ bare imports",
        median(lessons) / bare,
        1.5,
        f"{median(lessons):.1f} s and {bare:.1f} s",
    )
    bare_finish, *lesson_finishes = map(min, finishes)
    yield Figure(
        "The same, only up to the last cell",
        median(lesson_finishes) / bare_finish,
        None,
        f"{median(lesson_finishes):.1f} s and {bare_finish:.1f} s",
    )
    yield Figure(
        "Run All, slowest lesson ÷ bare imports", max(lessons) / bare, None, f"lesson {slowest}, {max(lessons):.1f} s"
    )
    heavy = heavy_imports("--help") + heavy_imports("skills", str(ROOT / "skills"))
    yield Figure("SDK or Jupyter modules that `--help` and `skills` import", len(heavy), 0)
    largest = max(paths, key=lambda path: path.stat().st_size)
    yield Figure("Largest handed-out notebook (KB)", largest.stat().st_size / 1000, 400, f"lesson {largest.stem[:2]}")
    step, button = repaints(scratch)
    yield Figure(
        "Repaint of a step ÷ a bare button", step / button, 1, f"{step:.0f} ms and {button:.0f} ms, median of 40"
    )
