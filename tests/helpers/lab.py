"""Drive real JupyterLab in Chromium, started the way a learner starts it."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = os.environ.get("LESSONLIB_CHROMIUM") or shutil.which("chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Chromium heeds only the last such list, so this one repeats what Playwright's own turns off.
UNUSED_FEATURES = [
    *["AimEnabled", "HttpsUpgrades", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"],
    *["DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "PaintHolding", "PreconnectToSearch"],
    # The window's own controls are web pages too, and each new window would load them.
    *["InitialWebUI", "PreloadTopChromeWebUI", "WebUIOmniboxAimPopup", "WebUIOmniboxPopup", "WebUIReloadButton"],
    "SpareRendererForSitePerProcess",
]
NOTEBOOK = "window.jupyterapp.shell.currentWidget"
POLL_MS = 50  # by default, waiting makes the browser draw 60 frames a second


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = [*QUIET, "--disable-gpu", f"--disable-features={','.join(UNUSED_FEATURES)}"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


@contextmanager
def server(folder, scratch, python=sys.executable, env=None):
    """Run `lessonlib lab` on a working copy, and yield its address and token."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    settings = {
        "notebook-extension/tracker": {"windowingMode": "none"},
        "docmanager-extension/plugin": {"autosave": False},
    }
    for name, values in settings.items():
        path = scratch / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    (scratch / "config/labconfig").mkdir(parents=True, exist_ok=True)
    (scratch / "config/labconfig/page_config.json").write_text('{"buildCheck": false}')  # it runs Node at each load
    own = {"JUPYTERLAB_SETTINGS_DIR": "settings", "JUPYTERLAB_WORKSPACES_DIR": "spaces"}
    own |= {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data"}
    environment = (env or os.environ) | {name: str(scratch / part) for name, part in own.items()}
    flags = ["--no-browser", f"--port={port}", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    flags.append("--LanguageServerManager.autodetect=False")  # it asks npm where its packages are
    command = [python, "-m", "lessonlib", "lab", str(folder), *flags]
    with (scratch / "lab.log").open("w") as log:
        process = subprocess.Popen(
            command, env=environment | {"JUPYTER_TOKEN": token}, cwd=scratch, stdout=log, stderr=log
        )
    try:
        for _ in range(1200):
            assert process.poll() is None, (scratch / "lab.log").read_text()
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}", token
    finally:
        process.terminate()
        process.wait(60)


class Notebook:
    def __init__(self, browser, address, token, name=None, height=900, width=1280):
        """In a new window. With no name, that shows whatever `lessonlib lab` opens on."""
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self.page.set_default_timeout(120_000)
        place = f"lab/workspaces/{secrets.token_hex(4)}/tree/{name}" if name else ""
        self.page.goto(f"{address}/{place}?token={token}")
        self.wait_until_ready()

    @contextmanager
    def showing(self, name):
        """Another notebook, with a kernel of its own, in this window. JupyterLab takes seconds to load in a new one."""
        self.command("docmanager:open", path=name)
        self.wait_until_shown(name)
        panel = self.page.evaluate_handle(NOTEBOOK)
        try:
            self.wait_until_ready()
            yield self
        finally:
            panel.evaluate("async panel => { await panel.sessionContext.shutdown(); panel.dispose() }")

    @property
    def panel(self):
        return self.page.locator(f"[id='{self.page.evaluate(f'{NOTEBOOK}.id')}']")

    def wait_until_shown(self, name):
        self.page.wait_for_function(f"name => {NOTEBOOK}?.context.path === name", arg=name, polling=POLL_MS)

    def wait_until_ready(self):
        idle = f"() => window.jupyterapp && {NOTEBOOK}?.sessionContext?.session?.kernel?.status === 'idle'"
        self.page.wait_for_function(idle, polling=POLL_MS)
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def command(self, name, **arguments):
        self.page.evaluate("async ([n, a]) => { await window.jupyterapp.commands.execute(n, a) }", [name, arguments])

    def run_all(self):
        self.command("notebook:run-all-cells")

    def save(self):
        self.page.evaluate(f"async () => {{ await {NOTEBOOK}.context.save() }}")

    def cell(self, text):
        return self.panel.locator(".jp-Cell").nth(self._index(text))

    def select(self, text):
        self.page.evaluate(f"n => {{ {NOTEBOOK}.content.activeCellIndex = n }}", self._index(text))

    def run(self, text, source=None):
        """Run one cell, after typing `source` into it if that is given."""
        self.select(text)
        if source:
            self.page.evaluate(f"s => {NOTEBOOK}.content.activeCell.model.sharedModel.setSource(s)", source)
        self.command("notebook:run-cell")

    def _index(self, text):
        """Of the first code cell whose source holds this text."""
        index = self.page.evaluate(
            f"t => {NOTEBOOK}.content.widgets.findIndex(c => c.model.type === 'code' && "
            "c.model.sharedModel.getSource().includes(t))",
            text,
        )
        assert index >= 0, text
        return index

    def evaluate(self, expression):
        """The repr of a Python expression, from the notebook's kernel."""
        return self.page.evaluate(
            f"async e => (await {NOTEBOOK}.sessionContext.session.kernel.requestExecute("
            "{code: '', user_expressions: {e}}).done).content.user_expressions.e.data['text/plain']",
            expression,
        )

    def close(self):
        self.page.evaluate(f"() => {NOTEBOOK}.sessionContext.shutdown()")
        self.page.close()
