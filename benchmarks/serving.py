"""serve() under many clients at once, and over a long time."""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psutil

from benchmarks.figures import Figure
from lessonlib import open_trace, serve
from lessonlib.messages.json_values import Json, digest, dump
from lessonlib.server.records import BATCH_BYTES
from lessonlib.trace.trace import Trace

CLIENTS, TURNS = 20, 50
LINE = "A line of the file. "
SYSTEM = [{"type": "text", "text": "tea " * 1200, "cache_control": {"type": "ephemeral"}}]
BATCHES = 8  # of new text, sent to see whether memory levels off


def request(messages: list[Json]) -> Json:
    return {"model": "claude-sonnet-4-6", "max_tokens": 200, "system": SYSTEM, "messages": messages}


def talk(url: str, client: int) -> list[str]:
    """One conversation. Returns a name for each request with its reply."""
    messages: list[Json] = []
    names = []
    with httpx2.Client(base_url=url, trust_env=False, timeout=120) as http:
        for turn in range(TURNS):
            messages.append({"role": "user", "content": f"Client {client} is at turn {turn}. {LINE * 10}"})
            reply = http.post("/v1/messages", json=request(messages)).raise_for_status().json()
            names.append(digest(dump(request(messages)), dump(reply)))
            messages.append({"role": "assistant", "content": reply["content"]})
    return names


def mismatches(sent: Counter[str], trace: Trace) -> int:
    """Records that are missing, changed or doubled."""
    kept = Counter(digest(dump(each.request.body()), dump(each.response)) for each in trace.exchanges)
    return (sent - kept).total() + (kept - sent).total()


def many_clients(scratch: Path) -> Iterator[Figure]:
    start, sent = time.perf_counter(), Counter[str]()
    with serve(save=scratch / "many.jsonl") as server, ThreadPoolExecutor(CLIENTS) as pool:
        for names in pool.map(talk, [server.url] * CLIENTS, range(CLIENTS)):
            sent.update(names)
    detail = f"{sent.total():,} requests in {time.perf_counter() - start:.1f} s"
    for place, trace in {"memory": server.trace, "the saved file": open_trace(scratch / "many.jsonl")}.items():
        conversations = len({exchange.conversation for exchange in trace.exchanges})
        name = f"Records lost from {place}, with {CLIENTS} clients of {TURNS} requests"
        yield Figure(name, mismatches(sent, trace), 0, f"{detail}, seen as {conversations} conversations")


def long_life(scratch: Path) -> Iterator[Figure]:
    path, filler = scratch / "long.jsonl", ("QUJD" * 250 + "\n") * 200  # encoded data, which is quick to count
    count = BATCHES * BATCH_BYTES // len(filler)
    command = [sys.executable, "-m", "lessonlib", "serve", "--port", "0", "--save", str(path)]
    sizes = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            url = next(word for word in process.stdout.readline().split() if word.startswith("http")).rstrip(".")
            with httpx2.Client(base_url=url, trust_env=False, timeout=120) as http:
                for n in range(count):
                    said = {"user": f"Show file {n}.", "assistant": f"File {n}: {filler}"}
                    messages = [{"role": role, "content": words} for role, words in said.items()]
                    body = request([*messages, {"role": "user", "content": "Thanks"}])
                    body |= {"cache_control": {"type": "ephemeral"}, "diagnostics": {}}
                    http.post("/v1/messages", json=body).raise_for_status()
                    sizes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
        finally:
            process.terminate()
    early, late = max(sizes[: count // 2]), max(sizes)
    total = count * len(filler) // 10**6
    detail = f"{late:.0f} MB against {early:.0f} MB; {sizes[0]:.0f} MB at the start"
    yield Figure(
        f"The server's peak memory after {total} MB of new text, over that after half", late / early, 1.1, detail
    )
    yield Figure("Records lost from its saved file", count - len(open_trace(path).exchanges), 0, f"{count:,} requests")


def measure(scratch: Path) -> Iterator[Figure]:
    yield from many_clients(scratch)
    yield from long_life(scratch)
