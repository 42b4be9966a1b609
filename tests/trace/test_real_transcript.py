import pytest

from lessonlib import open_trace, serve
from lessonlib.messages.cache_prefixes import is_attribution
from tests.helpers.real_client import ClaudeCode, ran_sealed
from tests.helpers.support import write_skill

TASK = "Count the cups, and say how many there are."
SCRIPT = [
    ("Skill", {"skill": "picnic"}),
    ("ToolSearch", {"query": "select:NotebookEdit", "max_results": 1}),
    ("Agent", {"description": "Count cups", "prompt": TASK, "run_in_background": False}),
    "There are four cups.",
    "The picnic is planned.",
    "<summary>The user asked for a picnic. Its skill was loaded, and a helper counted four cups.</summary>",
    "You are welcome.",
]


def blocks(exchange):
    return [block for block in exchange.request.blocks() if not is_attribution(block)]


def conversations(trace):
    order = [exchange.conversation for exchange in trace.exchanges]
    return [
        (conversation.role, order.index(conversation), conversation.parent and order.index(conversation.parent))
        for conversation in order
    ]


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "claude-opus-5-6"])
def test_each_request_rebuilt_from_a_real_transcript_is_the_one_that_the_server_received(request, tmp_path, model):
    if ran_sealed(request):
        return
    client, flags = ClaudeCode(tmp_path), ("--model", model, "--allowedTools", "Skill")
    write_skill(client.project / ".claude/skills", "picnic")
    with serve(script=SCRIPT) as server:
        client.ask(server.url, "Plan a picnic.", *flags)
        client.ask(server.url, "/compact", "--continue", *flags)
        cost = client.ask(server.url, "Thank you.", "--continue", *flags)["total_cost_usd"]
    [path] = client.transcripts()
    received, rebuilt = server.trace, open_trace(path)
    # Opus refuses the thinking that the client keeps over a compaction, and the client tries again without it.
    refusals = [exchange.error for exchange in received.exchanges if exchange.error]
    assert ["bound to a different conversation" in each for each in refusals] == ([True] if "opus" in model else [])
    roles = ["agent", "agent", "agent", "subagent", "agent", "summariser", "agent"] + ["agent"] * len(refusals)
    assert [role for role, _, _ in conversations(rebuilt)] == roles
    assert conversations(rebuilt) == conversations(received)
    assert (rebuilt.problems, rebuilt.remarks) == ([], []) and '"tool_reference"' in path.read_text()
    assert not any(exchange.real for exchange in rebuilt.exchanges)
    assert rebuilt.cost == pytest.approx(received.cost) == pytest.approx(cost)
    for ours, theirs in zip(rebuilt.exchanges, received.exchanges, strict=True):
        assert [block.key for block in blocks(ours)] == [block.key for block in blocks(theirs)]
        if ours.conversation.role != "summariser":  # whose cache marks, and some of whose settings, are in no file
            assert ours.fidelity == "exact"
            assert [block.data for block in blocks(ours)] == [block.data for block in blocks(theirs)]
            settings = theirs.request.settings
            assert ours.request.settings == {name: settings[name] for name in settings.keys() - {"metadata", "stream"}}
