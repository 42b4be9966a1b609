"""The offline API against recordings of the real one."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import httpx2

from benchmarks.figures import Figure
from lessonlib.offline.api.endpoint import OfflineAPI

VERSION = {"anthropic-version": "2023-06-01"}  # that of every recording
INPUT_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def replay(path: Path) -> Iterator[tuple[dict, dict]]:
    """Each recorded call, beside the offline API's answer in the same form."""
    api = OfflineAPI()
    calls = [json.loads(line) for line in path.read_bytes().splitlines()]

    def send(call: dict) -> httpx2.Response:
        body = {name: value for name, value in call["request"].items() if name != "stream"}
        return api(httpx2.Request("POST", f"http://offline.invalid{call['endpoint']}", json=body, headers=VERSION))

    if "warm_start" in path.name:  # recording began with the cache already filled
        send(next(call for call in calls if call["endpoint"] == "/v1/messages"))
    for call in calls:
        if "<MASSIVE_TEXT>" not in str(call["request"]):  # that request's text was not kept
            response = send(call)
            yield call, {"status": response.status_code, "usage": response.json()} | response.json()


def errors(path: Path) -> list[float]:
    totals = [
        [sum(side["usage"].get(name) or 0 for name in INPUT_FIELDS) for side in pair]
        for pair in replay(path)
        if pair[0]["status"] == 200
    ]
    return [abs(ours / real - 1) for real, ours in totals]


def measure(scratch: Path) -> Iterator[Figure]:
    folder = Path(os.environ.get("LESSONLIB_REFERENCE_DATA", scratch), "recorded-calls")
    if not folder.is_dir():
        raise LookupError("set LESSONLIB_REFERENCE_DATA to the folder that holds recorded-calls")
    ordinary = sorted(100 * error for error in errors(folder / "ordinary_calls.jsonl"))
    yield Figure("Ordinary calls, median error (%)", median(ordinary), 3, f"{len(ordinary)} calls")
    yield Figure(
        "Ordinary calls, nine in ten (%)", ordinary[int(0.9 * len(ordinary))], 12, f"worst {ordinary[-1]:.0f}%"
    )
    for name, error in zip(("English", "Chinese"), errors(folder / "count_english_chinese.jsonl"), strict=False):
        yield Figure(f"{name} prose, older tokenizer (%)", 100 * error, 15)
    cached = [100 * error for path in folder.glob("cache_*.jsonl") for error in errors(path)]
    yield Figure("Cache sequences, worst error (%)", max(cached), 25, f"{len(cached)} calls")
    rest = [100 * error for path in folder.glob("t*.jsonl") for error in errors(path)]
    yield Figure(
        "Calls to other models, median error (%)", median(rest), None, f"{len(rest)} calls, worst {max(rest):.0f}%"
    )
