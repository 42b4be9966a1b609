"""Traffic for the audit's tests: sent through the offline API, or written out with a server's own usage."""

import json

from lessonlib import connect, open_trace
from lessonlib.analysis.bills import bills_of
from lessonlib.analysis.cache_misses import cache_misses
from lessonlib.views.wording.miss_causes import miss_sentence
from tests.helpers.support import assistant, body, call, result, user


def sent(*requests, first_reply="Noted."):
    """Every later reply is the same. A number among the requests is a wait, in minutes."""
    client = connect(script=[first_reply, *["Noted."] * len(requests)], window=1_000_000)
    for request in requests:
        if isinstance(request, dict):
            client.messages.create(**request)
        else:
            client.clock.advance(minutes=request)
    return client.trace


def last_miss(trace):
    bills = bills_of(trace.exchanges)
    return cache_misses(bills).get(bills[-1])


def last_cause(trace):
    miss = last_miss(trace)
    return miss and miss_sentence(bills_of(trace.exchanges)[-1], miss)


def tool_loop(results, **fields):
    """A request before each result, and one after the last."""
    history, requests = [user("Go.")], [body(user("Go."), **fields)]
    for n, content in enumerate(results):
        history += [assistant(call(f"c{n}")), user(result(f"c{n}", content))]
        requests.append(body(*history, **fields))
    return requests


def usage(read=0, written=0, uncached=3, **more):
    counts = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "input_tokens": uncached}
    return {"usage": counts | more}


def write_capture(path, requests, replies=None, seconds=10):
    """With no replies, only the bodies."""
    lines = requests
    if replies:
        lines = []
        for n, (request, reply) in enumerate(zip(requests, replies, strict=True)):
            response = {"status": 400 if "error" in reply else 200, "body": reply}
            lines.append({"timestamp": 1e9 + n * seconds, "request": {"body": request}, "response": response})
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    return path


def captured(folder, requests, replies=None, seconds=10):
    return open_trace(write_capture(folder / "capture.jsonl", requests, replies, seconds))
