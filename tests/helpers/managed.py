"""Traces in which the context is not what was sent: the server holds some back, or the trace lacks some."""

from lessonlib import connect
from lessonlib.trace.conversations import Log
from lessonlib.trace.trace import Trace
from tests.helpers.support import assistant, body, call, definition, prose, result, text, user

RULES = f'<skill name="tides">\nNever sail at dusk.\n{prose(300)}\n</skill>'


def talk(script, answer, **settings):
    """Answer each call until the script ends. Returns the client and the history."""
    client, messages = connect(script=script), [user("Plan the crossing.")]
    for _ in script:
        reply = client.beta.messages.create(**body(*messages, **settings)).to_dict()
        messages.append(assistant(*reply["content"]))
        if calls := [block for block in reply["content"] if block["type"] == "tool_use"]:
            messages.append(user(*(result(each["id"], answer(each)) for each in calls)))
    return client, messages


def searching(deferred=3):
    def answer(asked):
        return [{"type": "tool_reference", "tool_name": "port_1"}] if asked["name"] == "search" else "Open."

    tools = [
        definition(f"port_{n}", f"Ring harbour {n}. {prose(80)}") | {"defer_loading": True} for n in range(deferred)
    ]
    return talk([("search", {}), ("port_1", {}), "Go."], answer, tools=[definition("search"), *tools])[0].trace


def clearing(reads=2):
    def answer(asked):
        return RULES if asked["name"] == "load_skill" else f"Depth {asked['input']['n']}. {prose(200, 'sand')}"

    edit = {"trigger": {"type": "tool_uses", "value": 2}, "keep": {"type": "tool_uses", "value": 2}}
    settings = {
        "tools": [definition("load_skill"), definition("look")],
        "context_management": {"edits": [{"type": "clear_tool_uses_20250919", **edit}]},
        "betas": ["context-management-2025-06-27"],
    }
    script = [("load_skill", {"name": "tides"}), *(("look", {"n": n}) for n in range(reads)), "Go."]
    return talk(script, answer, **settings)[0].trace


def logged(*bodies, reported=None, **facts):
    """With `reported` input tokens for each request, and these facts set on each."""
    log, trace = Log(), Trace()
    for each in bodies:
        trace.events.append(exchange := log.begin(each))
        if reported:
            exchange.status, exchange.response = 200, {"content": [text("Aye.")], "usage": {"input_tokens": reported}}
        for name, value in facts.items():
            setattr(exchange, name, value)
    return trace


def old_transcript(reported=900):
    turns = [user(f"Plan the crossing. {prose(200)}"), assistant(text("Aye.")), user("When?")]
    facts = {"fidelity": "partial", "unknown": ("tools", "system")}
    return logged(body(*turns[:1]), body(*turns), reported=reported, **facts)


def thread():
    return logged(body(user(result("a", "Depth 4.")), thread={"type": "continue"}), reported=900)


def compacted():
    summary = {"type": "compaction", "content": "We chose Dover."}
    turns = [user(f"Calais or Dover? {prose(300)}"), assistant(call("a")), user(result("a", "Yes"))]
    return logged(body(*turns), body(*turns, assistant(summary, text("Dover.")), user("Yes")))
