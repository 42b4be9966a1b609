"""What a visitor to the web site waits for, with nothing cached. Needs `make site` first."""

import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.figures import Figure
from tests.helpers.lab import CHROMIUM, chromium
from tools.site.lite import CONFIG, KERNEL_PLUGIN
from tools.site.places import LITE, MAX_PAGE_BYTES, MAX_SITE_BYTES, SITE, lab_address, readable_pages, size_of
from tools.site.preview import serving
from tools.site.runtime import LESSONS
from tools.site.visiting import LiteNotebook, Visit, visiting

ROUNDS = 2
ROUND_TRIP = "03_load_skill_round_trip"


def front_page(visit: Visit) -> None:
    visit.open("index.html").locator(".lessonlib-viewer").get_by_role("button", name="Next").wait_for()


def first_picture(visit: Visit) -> None:
    notebook = LiteNotebook(visit.open(lab_address("en", ROUND_TRIP)))
    notebook.select("show(run)")
    notebook.command("notebook:run-all-above")
    notebook.run("show(run)")
    notebook.page.locator(".lessonlib-live").get_by_role("button", name="Next").wait_for()


def empty_notebook(visit: Visit) -> None:
    notebook = LiteNotebook.new(visit.open(f"{LITE}/lab/index.html"))
    assert notebook.add_and_run("1 + 1")[0]["data"]["text/plain"] == "2"


def without_the_workbook(site: Path) -> Path:
    """The same JupyterLite, whose kernel loads none of the lessons' packages."""
    (site / LITE).mkdir(parents=True)
    for path in [SITE / "index.html", *(SITE / LITE).iterdir()]:
        if path.name != "jupyter-lite.json":
            (site / path.relative_to(SITE)).symlink_to(path)
    config = json.loads((SITE / LITE / "jupyter-lite.json").read_bytes())
    options = config[CONFIG]["litePluginSettings"][KERNEL_PLUGIN]["loadPyodideOptions"]
    options["packages"].remove(LESSONS)
    del options["env"]
    (site / LITE / "jupyter-lite.json").write_text(json.dumps(config))
    return site


def cold(browser: Browser, address: str, action: Callable[[Visit], None]) -> tuple[float, float]:
    """The seconds that it takes, and the megabytes of the files that it asks for."""
    with visiting(browser, address) as visit:
        start = time.perf_counter()
        action(visit)
        seconds = time.perf_counter() - start
        files = [SITE / name for name in visit.asked_here]
    return seconds, sum(path.stat().st_size for path in files if path.is_file()) / 1e6


def measure(scratch: Path) -> Iterator[Figure]:
    if not CHROMIUM:
        raise LookupError("install Chromium, or name it in LESSONLIB_CHROMIUM")
    with serving(SITE) as address, serving(without_the_workbook(scratch / "bare")) as bare, chromium() as browser:
        visits = [(address, front_page), (address, first_picture), (bare, empty_notebook)]
        rounds = [[cold(browser, *visit) for visit in visits] for _ in range(ROUNDS)]
    front, lesson, empty = (min(results) for results in zip(*rounds, strict=True))
    yield Figure("Cold front page to its stepper (s)", front[0], None, f"{front[1] * 1000:.0f} KB")
    yield Figure("Cold JupyterLite to lesson 03's stepper (s)", lesson[0], None, f"{lesson[1]:.0f} MB")
    yield Figure("Cold JupyterLite to `1 + 1` in an empty notebook (s)", empty[0], None, f"{empty[1]:.0f} MB")
    yield Figure("The site (MB)", size_of(SITE) / 1e6, MAX_SITE_BYTES / 1e6)
    largest = max(readable_pages(SITE), key=lambda page: page.stat().st_size)
    name = largest.relative_to(SITE).as_posix()
    yield Figure("Largest readable page (KB)", largest.stat().st_size / 1000, MAX_PAGE_BYTES / 1000, name)
