"""What the server keeps: in its file, and within bounds in memory."""

import errno
import gc
import os
import re
import signal
import subprocess
import sys
import weakref
from contextlib import contextmanager
from unittest.mock import Mock

import httpx2
import pytest

from lessonlib import open_trace, serve
from lessonlib.cli import main, serving
from lessonlib.offline.api import cache
from lessonlib.offline.api.endpoint import OfflineAPI
from lessonlib.server import records
from tests.helpers.support import MARK, assistant, body, post, prose, text, user


def send(server, *requests):
    with httpx2.Client(base_url=server.url, verify=False) as http:  # loading certificates is slow
        return [http.post("/v1/messages", json=request).json() for request in requests]


@contextmanager
def command(*flags):
    """The running command, and the settings in the line that it prints."""
    words = [sys.executable, "-m", "lessonlib", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stdout if "ANTHROPIC_BASE_URL" in line)
            yield process, dict(re.findall(r"(\w+)=(\S+)", line))
        finally:
            process.kill()


@pytest.mark.skipif(os.name != "posix", reason="These are POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 0), ("SIGTERM", 0), ("SIGKILL", -9)])
def test_however_the_command_ends_its_private_file_opens_whole(tmp_path, name, status):
    path = tmp_path / "run.jsonl"
    with command("--save", path) as (process, settings):
        assert settings["ANTHROPIC_API_KEY"] == "offline"
        send(Mock(url=settings["ANTHROPIC_BASE_URL"]), body(user("One")), body(user("Two")))
        process.send_signal(getattr(signal, name))
        assert (process.wait(30), process.stderr.read()) == (status, "")
    saved = open_trace(path)
    assert (saved.requests, saved.problems) == ([body(user("One")), body(user("Two"))], [])
    assert path.stat().st_mode & 0o777 == 0o600


def test_the_printed_command_points_a_client_here_in_this_systems_shell():
    show_variables = "set ANTHROPIC_" if os.name == "nt" else "env"
    line = serving.client_command("http://127.0.0.1:8765").replace("claude", show_variables)
    shown = subprocess.run(line, shell=True, capture_output=True, text=True).stdout.splitlines()
    assert {"ANTHROPIC_BASE_URL=http://127.0.0.1:8765", "ANTHROPIC_API_KEY=offline"} <= set(shown)


def test_a_port_in_use_is_said_plainly_and_leaves_no_file(tmp_path, capsys):
    with serve() as server:
        port = httpx2.URL(server.url).port
        assert main(["serve", "--port", str(port), "--save", str(tmp_path / "run.jsonl")]) == 2
    assert capsys.readouterr().err.startswith(f"lessonlib: Port {port} cannot be opened (")
    assert not [*tmp_path.iterdir()]


def test_saving_never_takes_the_place_of_what_is_there(tmp_path):
    (tmp_path / "notes").write_text("Mine.")
    (tmp_path / "empty").touch()
    with serve(save=tmp_path / "empty"):
        for name, words in [("notes", "exists"), ("empty", "exists"), (".", "Cannot write"), ("a/b", "Cannot write")]:
            with pytest.raises(ValueError, match=words):
                serve(save=tmp_path / name)
    assert (tmp_path / "notes").read_text() == "Mine." and open_trace(tmp_path / "empty").events == []


def test_a_full_disk_stops_the_saving_and_not_the_server(tmp_path, caplog):
    with serve(save=tmp_path / "run.jsonl") as server:
        send(server, body())
        server._records._file.close()
        server._records._file = Mock(write=Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
        assert [reply["type"] for reply in send(server, body(), body())] == ["message"] * 2
        assert "No space left" in httpx2.get(server.viewer_url.replace("/?", "/page?")).text
    assert caplog.text.count("Request 2 and later ones are only in memory") == 1
    assert (len(server.trace.exchanges), len(open_trace(tmp_path / "run.jsonl").exchanges)) == (3, 1)


def test_old_requests_leave_memory_with_a_word_and_stay_in_the_file(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(records, "BATCH_BYTES", 20_000)
    messages, sent, freed = [], [], []
    with serve(save=tmp_path / "run.jsonl") as server:
        for turn in range(30):
            messages.append(user(f"Turn {turn}."))
            requests = [body(*messages), body(user(prose(300, f"aside{turn}")))]
            messages.append(assistant(*send(server, *requests)[0]["content"]))
            sent += requests
            if turn == 0:
                first = server.trace.exchanges
                freed = [
                    weakref.ref(each) for each in (*first, first[1].conversation, first[0].request.tails["messages"])
                ]
                del first
        page = httpx2.get(server.viewer_url.replace("/?", "/page?")).text
        gc.collect()
        assert [reference() for reference in freed] == [None] * 4
    kept = len(server.trace.exchanges)
    assert 1 < kept < 30 and server.trace.requests == sent[-kept:]
    [notice] = server.trace.problems
    assert f"1 to {60 - kept} have left" in notice and notice in page
    assert len(caplog.records) == 1
    saved = open_trace(tmp_path / "run.jsonl")
    assert saved.requests == sent and len({exchange.conversation for exchange in saved.exchanges[::2]}) == 1


def test_the_cache_forgets_what_has_gone_unused_for_longest(monkeypatch):
    monkeypatch.setattr(cache, "MOST_ENTRIES", 6)
    api = OfflineAPI()

    def is_read(salt):
        api.clock.advance(seconds=1)
        reply = post(api, body(system=[text(prose(1100, salt), MARK)])).json()
        return reply["usage"]["cache_read_input_tokens"] > 0

    is_read("busy")
    for n in range(8):
        assert not is_read(f"idle{n}") and is_read("busy")
    assert not is_read("idle0")
