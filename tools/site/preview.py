"""Serve a built site on this machine, under a subpath, as a host of static files would."""

import argparse
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tools.site.places import SITE

SUBPATH = "/any/path/"


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if not self.path.startswith(SUBPATH):
            return self.send_error(404, f"The site is under {SUBPATH}")
        with suppress(ConnectionError):  # the reader has gone on to another page
            super().do_GET()

    def translate_path(self, path: str) -> str:
        return super().translate_path("/" + path.removeprefix(SUBPATH))

    def log_message(self, *_details: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # JupyterLite asks for many files at once


@contextmanager
def serving(site: Path, port: int = 0) -> Iterator[str]:
    """Yields the address of the front page's folder."""
    if not (site / "index.html").is_file():
        raise LookupError(f"there is no site in {site}; build it with: make site")
    with Server(("127.0.0.1", port), partial(Handler, directory=str(site))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{SUBPATH}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tools.site.preview", description=__doc__)
    parser.add_argument("site", nargs="?", type=Path, default=SITE, metavar="DIR", help="default: site")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    options = parser.parse_args()
    try:
        with serving(options.site, options.port) as address, suppress(KeyboardInterrupt):
            print(f"Open {address} and stop with Ctrl+C.", flush=True)
            threading.Event().wait()
    except LookupError as error:
        parser.error(str(error))
    except (OSError, OverflowError) as error:
        parser.error(f"port {options.port} cannot be opened ({error}). Choose another with --port")
