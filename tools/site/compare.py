"""Run lessons in the built site and natively, and compare each cell's text. Exits 1 if any differs unexpectedly."""

import argparse
import difflib
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser

from lessonlib.authoring.editions import read_edition
from lessonlib.authoring.source import pick, source_paths
from lessonlib.browser import NOTICE
from lessonlib.execute import Kernel
from lessonlib.i18n import LANGUAGES, speaking
from lessonlib.messages.json_values import Json
from tests.helpers.lab import chromium
from tools.site.places import NEED_AN_INSTALL, ROOT, SITE, lab_address
from tools.site.preview import serving
from tools.site.visiting import LiteNotebook, visiting

# By a piece of the cell's code. docs/site.md lists them too.
EXCEPTIONS = {
    "with serve()": "a web page cannot open a port",
    '"pytest"': "a web page cannot start pytest",
    "progress()": "the native run has no working copy to report on",
}


def text_shown(outputs: list[Json]) -> str:
    """Without widgets, whose twins have the text, and without the notices that only a browser shows."""
    text = ""
    for output in outputs:
        if output["output_type"] == "stream":
            text += "".join(output["text"])
        elif output["output_type"] == "error":
            text += f"{output['ename']}: {output['evalue']}\n"
        elif "text/plain" in output["data"] and NOTICE not in output["metadata"]:
            text += "".join(output["data"]["text/plain"]) + "\n"
    return text


def solutions(source: Path, language: str) -> dict[str, str]:
    """The code of each answer cell, by its id."""
    lesson = read_edition(source, language)
    return {cell.id: cell.visible for exercise in lesson.exercises for cell in exercise.answers}


def run_in_browser(browser: Browser, address: str, path: str, answers: dict[str, str]) -> list[Json]:
    with visiting(browser, address) as visit:
        notebook = LiteNotebook(visit.open(path))
        for id, code in answers.items():
            notebook.type_into(id, code)
        notebook.run_all()
        if strays := visit.asked_elsewhere + visit.missing:
            sys.exit(f"{path} asked for {strays[0]}, which is not in the site.")
        return [cell for cell in notebook.cells() if cell["cell_type"] == "code"]


def differences(cells: list[Json], language: str) -> int:
    """Run the same cells natively. Prints each difference, and returns how many are not stated exceptions."""
    unexpected = 0
    with speaking(language), tempfile.TemporaryDirectory() as folder, Kernel(Path(folder)) as kernel:
        for cell in cells:
            ran = kernel.run(cell["source"])
            native, shown = text_shown(ran.outputs), text_shown(cell["outputs"])
            has_run = cell["execution_count"] and all(each["output_type"] != "error" for each in cell["outputs"])
            excuse = next((why for code, why in EXCEPTIONS.items() if code in cell["source"]), None)
            if has_run and native == shown:
                continue
            if has_run and excuse:
                print(f"  cell {cell['id']} differs, as stated: {excuse}")
                continue
            unexpected += 1
            print(f"  cell {cell['id']} {'differs' if has_run else 'did not run to its end'}:")
            for line in difflib.unified_diff(native.split("\n"), shown.split("\n"), "native", "browser", n=0):
                print(f"    {line.rstrip()}")
    return unexpected


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.site.compare", description=__doc__)
    parser.add_argument("lessons", nargs="*", metavar="LESSON", help="numbers or names; default: all")
    parser.add_argument("--lang", choices=LANGUAGES, help="default: each")
    parser.add_argument("--solved", action="store_true", help="with the worked solutions typed in")
    parser.add_argument("--site", type=Path, default=SITE, metavar="DIR", help="default: site")
    options, unexpected = parser.parse_args(), 0
    sources = [pick(source_paths(ROOT), name) for name in options.lessons] or source_paths(ROOT)
    with serving(options.site) as address, chromium() as browser:
        for language in [options.lang] if options.lang else LANGUAGES:
            for source in sources:
                if source.stem in NEED_AN_INSTALL:
                    print(f"{language} {source.stem}: does not run in the browser, as stated")
                    continue
                answers = solutions(source, language) if options.solved else {}
                cells = run_in_browser(browser, address, lab_address(language, source.stem), answers)
                print(f"{language} {source.stem}: {len(cells)} cells", flush=True)
                unexpected += differences(cells, language)
    print(f"Unexpected differences: {unexpected}")
    return 1 if unexpected else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (LookupError, ValueError) as error:
        sys.exit(str(error))
