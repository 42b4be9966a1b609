"""Playing the model from code. tests/browser/test_play.py does it by keyboard."""

import enum

import pytest
from pydantic import BaseModel

from lessonlib import Agent, Tool, Workspace, connect, play, scan_skills
from lessonlib.views.widgets.tool_forms import arguments_from, fields_of
from tests.helpers.support import TASK, assistant, prose, user

MOVES = [
    ("load_skill", {"name": "output-check"}),
    ("delegate", {"task": "Read main.py."}),
    ("read_file", {"path": "main.py"}),
    "It prints three lines.",
    ("run_main", {}),
]


def agent_on(client, **settings):
    return Agent(client, skills=scan_skills(), tools=Workspace("project").tools(), **settings)


def test_a_played_run_goes_through_the_helper_and_the_gate_and_replays():
    game = play(agent_on(connect(), cache=True), TASK)
    assert (game.run.status, game.run.requests) == ("your turn", [])
    for move in MOVES:
        game.reply(move)
    assert game.run.pending.name == "run_main"
    with pytest.raises(ValueError, match="decide"):
        game.reply("I approve it myself.")
    assert game.run.decide(True).status == "your turn"
    assert game.reply("Matched.").run.answer == "Matched." and game.script == [*MOVES, "Matched."]
    assert agent_on(connect(script=game.script), cache=True).run(TASK).decide(True).requests == game.run.requests
    with pytest.raises(ValueError, match="not the model's turn"):
        game.reply("More.")


def test_each_turn_shows_its_request_and_nothing_more(capsys):
    game = play(agent_on(connect()), TASK)
    shown = [capsys.readouterr().out]
    for move in MOVES[:4]:
        game.reply(move)
        shown.append(capsys.readouterr().out)
    first, loaded, helper, helper_read, parent = shown
    assert TASK in first and "<skill" not in first and "<skill" in loaded
    assert "subagent" in helper and "Read main.py." in helper and TASK not in helper and "<skill" not in helper_read
    assert "It prints three lines." in parent and "print(" in helper_read and "print(" not in parent


def test_a_live_agent_sends_nothing_while_it_is_played_and_goes_on_afterwards(server):
    agent = Agent(connect(live=True))
    play(agent, "Hello").reply("Low tide.")
    assert not server.seen
    assert agent.run("Hello").sent("Low tide.") and len(server.seen) == 1


def test_games_share_their_clients_cache_and_clock():
    agent = Agent(connect(script=[]), system=prose(2000), cache=True)
    for minutes in (0, 1, 10):
        agent.client.clock.advance(minutes=minutes)
        play(agent, "Hello").reply("Hi.")
    assert [bool(each.usage.read) for each in agent.trace.exchanges] == [False, True, False]


def test_a_new_message_ends_the_game():
    agent = Agent(connect())
    game = play(agent, "Hello")
    assert (agent.run("Hello").status, game.run.status) == ("done", "stopped")


def test_a_malformed_reply_costs_no_turn():
    game = play(Agent(connect()), "Hello")
    with pytest.raises(ValueError, match="tool name, arguments"):
        game.reply({"name": "look"})
    assert (game.run.status, game.script, game.run.requests) == ("your turn", [], [])


def test_the_player_writes_the_summary_too(capsys):
    game = play(Agent(connect(), messages=[user("Hello"), assistant("Hi.")], compact_at=1), "Again")
    assert "asks you for a summary" in capsys.readouterr().out
    assert game.reply("We met.").reply("Done.").run.requests[-1]["messages"][0]["content"][0]["text"].count("We met.")


class Size(enum.Enum):
    small = "小"
    large = "大"


class Box(BaseModel):
    size: Size
    inner: "Box | None" = None


def pack(box: Box, size: Size, label: str, count: int, tags: list[str], urgent: bool, note: str | None = None):
    """Pack."""


def test_a_form_has_a_field_for_each_argument_and_all_but_a_text_is_json():
    fields = {field.name: field for field in fields_of(Tool(pack).schema)}
    assert fields["size"].choices == {'"小"': "小", '"大"': "大"} and [*fields["urgent"].choices] == ["true", "false"]
    assert [name for name in fields if not fields[name].is_required] == ["note"] and fields["note"].is_text
    typed = {"box": '{"size": "小"}', "size": '"大"', "label": "007", "count": "7", "urgent": "false"}
    arguments = arguments_from([*fields.values()], [typed.get(name, "") for name in fields])
    assert arguments == {"box": {"size": "小"}, "size": "大", "label": "007", "count": 7, "urgent": False}


@pytest.mark.parametrize("typed", ["seven", "NaN", "[1]"])
def test_a_tool_with_no_named_arguments_takes_a_json_object(typed):
    fields = fields_of({"type": "object"})
    assert arguments_from(fields, ['{"a": 1}']) == {"a": 1} and arguments_from(fields, [""]) == {}
    with pytest.raises(ValueError, match="Write input as JSON"):
        arguments_from(fields, [typed])
