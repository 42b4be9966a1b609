"""JupyterLite, with a working copy for each language, and nothing left that would ask another host."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from lessonlib.i18n import ENGLISH, LANGUAGES, TRANSLATIONS
from lessonlib.learner.lab import SETTINGS
from lessonlib.messages.json_values import Json
from tools.site import downloads
from tools.site.browser import PAGE_LANGUAGE
from tools.site.course import stock_files, write_working_copies
from tools.site.pages import lab_bar
from tools.site.places import lab_folder
from tools.site.runtime import EXPECTED_BY_KERNEL, KERNEL_EXTENSION, LESSONS, STARTUP, build_runtime

CONFIG, KERNEL_PLUGIN = "jupyter-config-data", "@jupyterlite/pyodide-kernel-extension:kernel"
WIDGETS_EXTENSION = "share/jupyter/labextensions/@jupyter-widgets/jupyterlab-manager"
OVERRIDES = "labconfig/default_setting_overrides.json"
HAS_FILES = re.compile(r"!!\(\(null==(?P<worker>\w+)\?void 0:(?P=worker)\.enabled\)\|\|crossOriginIsolated\)")


def build_lite(folder: Path, scratch: Path) -> None:
    stock, project, builder = stock_files(), scratch / "project", downloads.builder()
    write_working_copies(project / "files", stock, scratch)
    anywidget = next(wheel for wheel in downloads.wheels(LESSONS) if wheel.name.startswith("anywidget-"))
    options = {
        "apps": ["lab"],
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "output_dir": str(folder),
        "ignore_sys_prefix": ["federated_extensions", "settings"],  # so only what is pinned gets in
        "federated_extensions": [str(builder / KERNEL_EXTENSION), str(builder / WIDGETS_EXTENSION), str(anywidget)],
    }
    _write(project / "jupyter_lite_config.json", {"LiteBuildConfig": options})
    _write(project / "jupyter-lite.json", {"jupyter-lite-schema-version": 0, CONFIG: _page_config()})
    environment = os.environ | {"PYTHONPATH": str(builder)}
    command = [sys.executable, "-m", "jupyterlite_core", "build"]
    downloads.run("Building JupyterLite", *command, folder=project, env=environment)
    _make_kernels_wait_for_files(folder)
    for language in TRANSLATIONS:
        _add_way_in(folder, language)
    for language in LANGUAGES:
        _add_bar(folder / lab_folder(language) / "index.html", language)
    build_runtime(folder / "pyodide", stock, scratch)


def _page_config() -> Json:
    settings = json.loads((SETTINGS / OVERRIDES).read_bytes())
    settings["@jupyterlab/docmanager-extension:plugin"] = {"autosaveInterval": 3}  # a tab is closed without a thought
    settings["@jupyterlab/apputils-extension:themes"] = {"adaptive-theme": True}  # as the readable pages are
    del settings["@jupyterlab/apputils-extension:notification"]  # JupyterLite fetches no news
    return {
        "exposeAppInBrowser": True,  # the tests drive it
        "settingsOverrides": settings,
        "litePluginSettings": {
            KERNEL_PLUGIN: {"pyodideUrl": "./pyodide/pyodide.mjs", "disablePyPIFallback": True} | _loading(ENGLISH)
        },
    }


def _loading(language: str) -> Json:
    variables = {"PYTHONSTARTUP": STARTUP, PAGE_LANGUAGE: language}
    return {"loadPyodideOptions": {"packages": [*EXPECTED_BY_KERNEL, LESSONS], "env": variables}}


def _make_kernels_wait_for_files(folder: Path) -> None:
    """A service worker gives Python the learner's files. After a reload, a kernel could start before it, with none."""
    mended = 0
    for script in (folder / "extensions" / "@jupyterlite").rglob("*.js"):
        waiting = r"(navigator.serviceWorker&&await \g<worker>?.ready.catch(()=>{}),\g<0>)"
        code, count = HAS_FILES.subn(waiting, script.read_text(encoding="utf-8"))
        if count:
            script.write_text(code, encoding="utf-8")
            mended += count
    if mended != 1:
        raise ValueError(f"This version of the Pyodide kernel starts differently. Adapt HAS_FILES in {__file__}.")


def _add_way_in(folder: Path, language: str) -> None:
    copy = shutil.copytree(folder / "lab", folder / lab_folder(language))
    config = json.loads((copy / "jupyter-lite.json").read_bytes())
    config[CONFIG]["appUrl"] = f"/{copy.name}"
    config[CONFIG]["settingsOverrides"] = json.loads((SETTINGS / language / OVERRIDES).read_bytes())
    config[CONFIG]["litePluginSettings"] = {KERNEL_PLUGIN: _loading(language)}
    _write(copy / "jupyter-lite.json", config)


def _add_bar(page: Path, language: str) -> None:
    html = page.read_text(encoding="utf-8").replace("</body>", f"{lab_bar(language)}</body>")
    icon = '<link rel="icon" href="favicon.ico">'  # JupyterLite names it late, so a browser would ask the host's root
    page.write_text(html.replace("</head>", f"{icon}</head>"), encoding="utf-8")


def _write(path: Path, content: Json) -> None:
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")
