"""The templates, which escape every value. Styles are inline and translucent, to work untrusted and in both themes."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup

from lessonlib.i18n import _, count, join_sentences, language
from lessonlib.messages.json_values import shorten

FOLDER = Path(__file__).with_name("templates")
COLOURS = {
    "grey": "150,150,150",
    "blue": "75,145,245",
    "green": "30,170,95",
    "amber": "240,165,0",
    "red": "225,60,60",
    "purple": "170,120,240",
    "teal": "0,165,180",
    "pink": "230,85,165",
}


@cache
def asset(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def page_language() -> str:
    """For HTML's lang. With no script named, a browser may draw Chinese characters in their Japanese forms."""
    return {"zh": "zh-Hans"}.get(language(), language())


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates is the dearest part of a lesson's first view. If the cache fails, it is done again."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled() -> _Compiled | None:
    try:  # Jinja keeps it in a temporary folder that only this user can open
        return _Compiled(pattern=f"lessonlib-{jinja2.__version__}-%s.cache")
    except (OSError, RuntimeError):
        return None


_templates = jinja2.Environment(
    loader=jinja2.FunctionLoader(asset),
    bytecode_cache=_compiled(),
    auto_reload=False,
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_templates.globals |= {"_": _, "count": count, "join_sentences": join_sentences, "page_language": page_language}
_templates.globals |= {"rgb": COLOURS, "dim": Markup("opacity:.75;font-size:12px")}
_templates.filters |= {"shorten": shorten, "commas": "{:,}".format}


@cache
def macros(name: str) -> Any:
    """The macros of one template, as functions that return markup."""
    return _templates.get_template(f"{name}.html").module


def encodable(text: str) -> str:
    """Captured text can hold half a character, which neither a kernel nor a page can carry."""
    return text.encode(errors="replace").decode()
