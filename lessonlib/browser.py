"""In JupyterLite, Python runs inside the web page, where it has no processes, threads or sockets."""

import sys
from functools import cache

IN_BROWSER = sys.platform == "emscripten"
NOTICE = "lessonlib-browser"  # in the metadata of an output that a native run does not have


class NotInBrowser(RuntimeError):
    """Nothing in the learner's code is wrong, so IPython shows the sentence and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def notify(sentence: str) -> None:
    """Beside the cell, and never in a result: what travels in a request is the same as in a native run."""
    from IPython.display import display

    display({"text/markdown": f"> {sentence}", "text/plain": sentence}, raw=True, metadata={NOTICE: True})


notify_once = cache(notify)
