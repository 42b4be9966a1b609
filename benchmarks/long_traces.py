"""Stepping, memory and export on a conversation of 1,000 requests."""

import gc
import json
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, best_of
from lessonlib import audit, open_trace
from lessonlib.trace.steps import steps_of
from lessonlib.views.page import page
from lessonlib.views.stepper import stepper_widgets


def conversation(path: Path, requests: int, filler: str = "A line of the file. " * 20) -> Path:
    """Write a capture of one tool loop, with a breakpoint that moves on with each request."""
    tools = [{"name": "read", "description": "Read a file.", "input_schema": {"type": "object"}}]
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
                "system": filler,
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


def measure(scratch: Path) -> Iterator[Figure]:
    memory, exported = {}, {}
    for requests in (100, 1000):
        path = conversation(scratch / f"{requests}.jsonl", requests)
        tracemalloc.start()
        trace = open_trace(path)
        steps = steps_of(trace)
        gc.collect()
        memory[requests] = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        exported[requests] = len(page(trace, audit(trace), "log", scratch).encode()) / 1e6
    controls, picture = stepper_widgets(steps, 0)
    slider, sizes = controls.children[2], []

    def walk(first: int) -> None:
        for slider.value in range(first, first + 60):
            sizes.append(len(picture.value.encode()))

    start, end = best_of(7, lambda: walk(1), lambda: walk(len(steps) - 60))
    yield Figure(
        "A step at the end of 1,000 requests ÷ at the start",
        end / start,
        2,
        f"{end / 0.06:.1f} ms and {start / 0.06:.1f} ms, over 60 steps",
    )
    yield Figure("Largest step sent (KB)", max(sizes) / 1000, 50)
    for name, size in (("Memory", memory), ("Exported page", exported)):
        yield Figure(
            f"{name}, 1,000 requests ÷ 100", size[1000] / size[100], 15, f"{size[1000]:.1f} MB and {size[100]:.2f} MB"
        )
