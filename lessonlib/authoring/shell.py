"""Run cells in this process as a kernel would, magics and all, and collect their outputs as a notebook holds them."""

import contextvars
import io
import pprint
import re
import traceback
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from IPython.core.async_helpers import get_asyncio_loop
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from lessonlib.messages.json_values import Json, digest
from lessonlib.views.display import WIDGET_TYPE

MAX_PRINTED = 1_000_000  # characters of one cell; the rest is dropped
FRONT_END_MAGICS = ("autosave", "clear", "less", "more", "man", "store", "connect_info")  # need only not fail


@dataclass
class Ran:
    outputs: list[Json] = field(default_factory=list)
    error_kind: str = ""  # the class of the exception that ended the cell,
    error_text: str = ""
    line: int = 1  # and where in the cell
    missing_name: str = ""  # of a NameError
    digests: dict[str, str] = field(default_factory=dict)  # from `Shell.look_at`

    @property
    def error(self) -> str:
        return f"{self.error_kind}: {self.error_text}" if self.error_kind else ""

    @property
    def verdict(self) -> dict[str, str]:
        """The exercise, status and message of the last check that the cell showed."""
        shown = [output["metadata"] for output in self.outputs if "lessonlib" in output.get("metadata", {})]
        return shown[-1]["lessonlib"] if shown else {}


def _described(value: object) -> str:
    """The same text for the same value, in any process."""
    if isinstance(value, FunctionType):
        constants = [each for each in value.__code__.co_consts if isinstance(each, int | float | str)]
        constants = [each for each in constants if each != value.__doc__]
        return repr((value.__code__.co_code, value.__code__.co_names, constants))
    kind = value if isinstance(value, type) else type(value)
    if kind.__module__ == "__main__":  # the notebook's own classes seldom have a repr
        value = (value, {name: part for name, part in getattr(value, "__dict__", {}).items() if name[:1] != "_"})
    try:
        return re.sub(r" at 0x\w+", "", pprint.saferepr(value))
    except Exception:
        return type(value).__name__


class _Stream(io.TextIOBase):
    encoding = "UTF-8"

    def __init__(self, name: str, outputs: list[Json]) -> None:
        self._name, self._outputs, self._room = name, outputs, MAX_PRINTED

    def fileno(self) -> int:
        return 1 if self._name == "stdout" else 2

    def write(self, text: str) -> int:
        if kept := text[: self._room]:
            self._room -= len(kept)
            if not self._outputs or self._outputs[-1].get("name") != self._name:
                self._outputs.append({"output_type": "stream", "name": self._name, "text": ""})
            self._outputs[-1]["text"] += kept
        return len(text)


class _Displays(DisplayPublisher):
    shell: Any

    def publish(self, data: Json, metadata: Json | None = None, *more: Any, **options: Any) -> None:
        if WIDGET_TYPE not in data and not options.get("update"):
            self.shell.ran.outputs.append({"output_type": "display_data", "data": data, "metadata": metadata or {}})

    def clear_output(self, wait: bool = False) -> None:
        self.shell.ran.outputs.clear()


class _Results(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Json, md_dict: Json | None = None) -> None:
        if WIDGET_TYPE not in format_dict:
            result = {"output_type": "execute_result", "execution_count": 1}
            self.shell.ran.outputs.append(result | {"data": format_dict, "metadata": md_dict or {}})


class Shell(InteractiveShell):
    kernel = None  # so views show their saved form, and make no widgets
    ran = Ran()
    _context: contextvars.Context

    @classmethod
    def fresh(cls) -> "Shell":
        cls.clear_instance()
        # IPython formats each traceback for its history, though none is shown. In full, that outlasts the lesson.
        config = Config(HistoryManager={"enabled": False}, InteractiveShell={"separate_out2": "", "xmode": "Minimal"})
        shell = cls.instance(config=config, display_pub_class=_Displays, displayhook_class=_Results)
        shell._context = contextvars.copy_context()
        shell.set_hook("show_in_pager", lambda *help_text, **options: None)  # `name?` is no output of the cell
        for name in FRONT_END_MAGICS:
            shell.register_magic_function(lambda line: None, magic_name=name)
        return shell

    def enable_gui(self, gui: object = None) -> None:
        """%matplotlib asks for an event loop, which inline figures do not need."""

    def ask_exit(self) -> None:
        raise SystemExit

    def showtraceback(self, *details: Any, **options: Any) -> None:
        """Errors are reported by `run`."""

    showsyntaxerror = showindentationerror = showtraceback

    def look_at(self, names: list[str]) -> None:
        """For a cell to call: its result then holds a digest of each of these variables that exists."""
        self.ran.digests = {name: digest(_described(self.user_ns[name])) for name in names if name in self.user_ns}

    def run_in_loop(self, code: str) -> Ran:
        """A kernel's event loop is running in every cell, so a task may start in one cell and end in the next."""

        async def run() -> Ran:
            return self.run(code)

        awaits = False
        if "await" in code or "async" in code:
            with suppress(Exception):  # then running it tells the error
                awaits = self.should_run_async(code, transformed_cell=self.transform_cell(code))
        if awaits:
            return self.run(code)  # IPython starts the same loop for these
        loop = get_asyncio_loop()
        return loop.run_until_complete(loop.create_task(run(), context=self._context))

    def run(self, code: str) -> Ran:
        self.ran = ran = Ran()
        with redirect_stdout(_Stream("stdout", ran.outputs)), redirect_stderr(_Stream("stderr", ran.outputs)):
            result = self.run_cell(code, store_history=True)
        if error := result.error_before_exec or result.error_in_exec:
            text = error.msg if isinstance(error, SyntaxError) else error
            ran.error_kind, ran.error_text = type(error).__name__, " ".join(str(text).split())
            ran.missing_name = (error.name or "") if isinstance(error, NameError) else ""
            frames = traceback.walk_tb(error.__traceback__)
            lines = [line for frame, line in frames if frame.f_globals is self.user_global_ns]
            ran.line = lines[0] if lines else getattr(error, "lineno", None) or 1
        return ran
