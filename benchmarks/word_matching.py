"""The offline model and the audit on awkward texts: eight times the text should take about eight times as long."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, best_of
from lessonlib import Agent, audit, connect
from lessonlib.offline.model.respond import respond
from lessonlib.skills.matching import remembered_terms

SIZE, FACTOR = 3_000, 8
MOST_GROWTH = 2  # of the time for each character; a quadratic search gives about FACTOR
RUNS = ["/", "~", "./", "../", "a.", "a-", "-", " ", "\n", "`", "'", ' "a', "“", "*", "1", "1,", "\\", ":", "<", "茶"]
PHRASES = [
    "- a: b ",
    "- a-b: c d e\n",
    "never a, ",
    "never delete it unless ",
    "ask before ",
    "delete a.txt and ",
    "please ",
    "the host ",
    "the helper must ",
    'begin your answer with "',
    '<skill name="a" ',
    "<system-reminder>",
    "summary ",
]
TEXTS: dict[str, Callable[[int], str]] = {
    "one-line JSON": lambda size: json.dumps([{f"key{n}": f"Name{n} f{n}.txt"} for n in range(size // 34)]),
    "distinct words": lambda size: " ".join(f"word{n:05}" for n in range(size // 10)),
    **{repr(unit): partial(lambda unit, size: unit * (size // len(unit)), unit) for unit in RUNS + PHRASES},
}


def read_file(path: str) -> str:
    """Read a file."""
    return ""


def delete_file(path: str, owner: str) -> str:
    """Delete a file."""
    return ""


def _work(text: str) -> Callable[[], object]:
    """Put the text in a system prompt, a request and a result, then reply to each request and audit them."""
    system, requests = f"Ask before you delete. The helper must read {text}", []
    traces = []
    for request in (f"What is in a.txt {text}?", f"Delete a.txt {text}", f"Summarise the conversation {text}"):
        script = [("read_file", {"path": "a.txt"}), "Done."]
        agent = Agent(connect(script=script), system=system, tools=[read_file, delete_file])
        run = agent.run(request)
        requests += json.loads(json.dumps(list(run.requests)))
        requests[-1]["messages"][-1]["content"][0]["content"] = text
        traces.append(run.trace)

    def work() -> object:
        remembered_terms.cache_clear()  # or a second round would time only what was remembered
        return [respond(request) for request in requests], [audit(trace) for trace in traces]

    return work


def measure(_scratch: Path) -> Iterator[Figure]:
    growth = {}
    for name, make in TEXTS.items():
        short, long = best_of(2, _work(make(SIZE)), _work(make(SIZE * FACTOR)))
        growth[name] = long / short / FACTOR
    worst = sorted(growth, key=growth.__getitem__, reverse=True)
    detail = f"worst of {len(TEXTS)} texts: " + ", ".join(f"{name} {growth[name]:.2f}" for name in worst[:3])
    yield Figure(f"Time for each character, at {FACTOR} times the length", growth[worst[0]], MOST_GROWTH, detail)
