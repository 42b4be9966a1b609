"""Visit the site in Chromium as a new reader would, with every other address refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import urljoin

from playwright.sync_api import Browser, BrowserContext, Page, Request, Response

from tests.helpers.lab import NOTEBOOK, Notebook

NOWHERE = "http://127.0.0.1:9"  # as a proxy, this refuses whatever would leave the machine
HEARTBEAT = "/api/service-worker-heartbeat"  # JupyterLite's service worker answers this itself, under any subpath
PATIENCE = 300_000  # milliseconds


@dataclass
class Visit:
    address: str
    context: BrowserContext
    asked_here: set[str] = field(default_factory=set)  # paths in the site
    asked_elsewhere: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def open(self, path: str) -> Page:
        page = self.context.new_page()
        page.goto(self.address + path)
        return page

    def note_request(self, request: Request) -> None:
        if request.url.startswith(self.address):
            self.asked_here.add(request.url.removeprefix(self.address).partition("?")[0])
        elif not request.url.startswith((urljoin(self.address, HEARTBEAT), "data:", "blob:")):
            self.asked_elsewhere.append(request.url)

    def note_response(self, response: Response) -> None:
        is_guess = response.url.endswith("/all.json")  # JupyterLite asks whether the site has a learner's new folder
        if response.status >= 400 and not is_guess:
            self.missing.append(response.url)


@contextmanager
def visiting(browser: Browser, address: str, **options: Any) -> Iterator[Visit]:
    """With nothing cached or stored. `options` are those of Playwright's new_context."""
    context = browser.new_context(proxy={"server": NOWHERE, "bypass": "127.0.0.1"}, **options)
    context.set_default_timeout(PATIENCE)
    visit = Visit(address, context)
    context.on("request", visit.note_request)
    context.on("response", visit.note_response)
    try:
        yield visit
    finally:
        context.close()


class LiteNotebook(Notebook):
    """The notebook that is open in a page of JupyterLite."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.wait_until_ready()

    @classmethod
    def new(cls, page: Page) -> Self:
        page.wait_for_function("() => window.jupyterapp?.commands.hasCommand('notebook:create-new')")
        page.evaluate(
            "async () => { await jupyterapp.restored;"
            "await jupyterapp.commands.execute('notebook:create-new', {kernelName: 'python'}) }"
        )
        return cls(page)

    def cells(self) -> list[dict[str, Any]]:
        return self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")

    def type_into(self, id: str, source: str) -> None:
        self.page.evaluate(
            f"([id, source]) => {NOTEBOOK}.model.sharedModel.cells.find(cell => cell.id === id).setSource(source)",
            [id, source],
        )

    def add_and_run(self, source: str) -> list[dict[str, Any]]:
        """In a new last cell. Returns its outputs."""
        self.page.evaluate(
            f"source => {{ const notebook = {NOTEBOOK}.content;"
            "notebook.model.sharedModel.addCell({cell_type: 'code', source, metadata: {trusted: true}});"
            "notebook.activeCellIndex = notebook.widgets.length - 1 }",
            source,
        )
        self.command("notebook:run-cell")
        return self.cells()[-1]["outputs"]

    def wait_until_saved(self) -> None:
        self.page.wait_for_function(f"() => !{NOTEBOOK}.model.dirty")
