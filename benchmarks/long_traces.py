"""Stepping, memory and export on long conversations."""

import gc
import json
import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, best_of
from lessonlib import audit, open_trace
from lessonlib.views.stepper.page import page
from lessonlib.views.stepper.trace_cards import TraceCards
from lessonlib.views.stepper.viewer_data import ViewerData

LINE = "A line of the file. "


def conversation(
    path: Path, requests: int, filler: str = LINE * 20, system: str = LINE * 20, tool_count: int = 1
) -> Path:
    """Write a capture of one tool loop, with a breakpoint that moves on with each request."""
    schema = {"type": "object", "properties": {"path": {"type": "string", "description": LINE * 5}}}
    tools = [{"name": f"read{n or ''}", "description": LINE * 30, "input_schema": schema} for n in range(tool_count)]
    messages = [{"role": "user", "content": [{"type": "text", "text": "Read every file."}]}]
    with path.open("w", encoding="utf-8") as file:
        for n in range(requests):
            marked = {
                "role": "user",
                "content": [messages[-1]["content"][0] | {"cache_control": {"type": "ephemeral"}}],
            }
            body = {
                "model": "claude-sonnet-4-6",
                "tools": tools,
                "system": system,
                "messages": [*messages[:-1], marked],
            }
            call = [{"type": "tool_use", "id": f"toolu_{n}", "name": "read", "input": {"path": f"{n}.txt"}}]
            usage = {"input_tokens": 3, "cache_read_input_tokens": 200 * n, "cache_creation_input_tokens": 200}
            entry = {
                "request": {"path": "/v1/messages", "body": body},
                "response": {"body": {"content": call, "usage": usage}},
            }
            file.write(json.dumps(entry) + "\n")
            result = [{"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": f"File {n}. {filler}"}]
            messages += [{"role": "assistant", "content": call}, {"role": "user", "content": result}]
    return path


def large_capture(scratch: Path) -> Figure:
    path = conversation(scratch / "large.jsonl", 500, LINE * 55, LINE * 3334, tool_count=25)  # 20,000 tokens of system

    def parse() -> None:
        with path.open(encoding="utf-8") as lines:
            for line in lines:
                json.loads(line)

    command = [sys.executable, "-m", "lessonlib", "view", path, "--html", scratch / "large.html"]
    bare, ours = best_of(3, parse, lambda: subprocess.run(command, capture_output=True, check=False))
    sizes = f"{path.stat().st_size / 1e6:.0f} MB, a page of {(scratch / 'large.html').stat().st_size / 1e6:.1f} MB"
    return Figure(
        "`view --html` on 500 requests ÷ bare `json.loads`", ours / bare, 6, f"{ours:.1f} s and {bare:.1f} s; {sizes}"
    )


def measure(scratch: Path) -> Iterator[Figure]:
    yield large_capture(scratch)
    memory, exported = {}, {}
    for requests in (100, 1000):
        path = conversation(scratch / f"{requests}.jsonl", requests)
        tracemalloc.start()
        trace = open_trace(path)
        stepper = TraceCards(trace)
        b"".join(ViewerData(stepper).as_json(0))
        gc.collect()
        memory[requests] = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        exported[requests] = len(page(trace, audit(trace), "log").encode()) / 1e6
    for name, size in (("Memory", memory), ("Exported page", exported)):
        detail = f"{size[1000]:.1f} MB and {size[100]:.2f} MB"
        yield Figure(f"{name}, 1,000 requests ÷ 100", size[1000] / size[100], 15, detail)
