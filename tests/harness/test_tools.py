"""From a function to a definition, and from its value to a result."""

import enum
import socket
from datetime import date
from functools import partial
from typing import Annotated, Literal

import anthropic
import pytest
from pydantic import BaseModel, Field

from lessonlib import Agent, Subagent, Tool, connect


def greet(name: str):
    """Greet someone
    by name."""
    return f"Hello, {name}."


def test_a_description_is_the_one_given_or_else_the_docstring_on_one_line():
    tools = [Tool(greet, "Greet", "Say hello."), Tool(greet), Tool(lambda: 1, "one")]
    assert [tool.definition["description"] for tool in tools] == ["Say hello.", "Greet someone by name.", ""]


def test_a_tool_can_be_called_like_its_function_but_a_subagent_cannot():
    assert Tool(greet)("Ada") == Tool(greet)(name="Ada") == "Hello, Ada."
    with pytest.raises(TypeError, match="tool of an Agent"):
        Subagent()("Tidy.")


def send_to(line: socket.socket):
    """Its parameter has no form in JSON."""


def test_a_tool_that_cannot_be_made_names_the_fix():
    for make in (lambda: Tool("greet"), lambda: Agent(connect(), tools=[Tool(needs_approval=True)])):
        with pytest.raises(TypeError, match="plain function"):
            make()
    with pytest.raises(TypeError, match="simpler types, or pass schema="):
        Tool(send_to)
    with pytest.raises(ValueError, match="name="):
        Tool(partial(greet, "Ada"))
    with pytest.raises(TypeError, match="no title.*description"):
        Tool(greet).replace(title="Greet")


@pytest.mark.parametrize(
    ("value", "sent"),
    [(None, "Done."), ({"茶": date(2030, 1, 2)}, '{"茶": "2030-01-02"}'), ("Half \ud800", "Half ?")],
    ids=ascii,
)
def test_any_value_reaches_the_model_as_text(value, sent):
    run = Agent(connect(script=[("look", {}), "Seen."]), tools=[Tool(lambda: value, "look")]).run("Go.")
    assert run.requests[1]["messages"][2]["content"][0]["content"] == sent


def test_a_subagent_ignores_an_argument_beside_its_task():
    script = [("delegate", {"task": "Tidy.", "urgent": True}), "Tidied.", "Done."]
    assert Agent(connect(script=script), tools=[Subagent()]).run("Go.").calls[0].result == "Tidied."


def test_a_call_to_an_unknown_tool_is_told_the_known_ones():
    assert "greet" in Agent(connect(script=[("nope", {}), "Done."]), tools=[greet]).run("Go.").calls[0].result


class Stage(enum.Enum):
    test = "test"
    live = "live"


class Article(BaseModel):
    title: str
    stage: Stage = Stage.test


def outcome(tool, **arguments):
    tool = tool if isinstance(tool, Tool) else Tool(tool)
    return Agent(connect(script=[(tool.name, arguments), "Done."]), tools=[tool]).run("Go.").calls[0]


def test_a_schema_says_what_the_annotations_and_the_docstring_say_and_no_more():
    def book(
        room: Literal["hall", "lab"],
        title: list[int],
        seats: Annotated[int, Field(gt=0, description="How many.")],
        note: str | None = None,
        floor=2,
        key: str = "private",
    ):
        """Book a room.

        Args:
            room: Which one,
                by its name.

        Returns:
            A receipt.
        """

    assert Tool(book).description == "Book a room. Returns: A receipt."
    assert Tool(book).schema == {
        "type": "object",
        "properties": {
            "room": {"type": "string", "enum": ["hall", "lab"], "description": "Which one, by its name."},
            "title": {"type": "array", "items": {"type": "integer"}},
            "seats": {"type": "integer", "exclusiveMinimum": 0, "description": "How many."},
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "floor": {"type": "integer"},
            "key": {"type": "string"},
        },
        "required": ["room", "title", "seats"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize("wrap", [Tool, anthropic.beta_tool, partial(Tool, schema={"type": "object"})])
def test_arguments_arrive_as_the_types_that_are_declared(wrap):
    got = []

    def publish(stage: Stage, article: Article, size: int | float, day: date, copies: int = Field(3)):
        got.extend([stage, article, size, day, copies])

    call = outcome(wrap(publish), stage="live", article={"title": "Tides"}, size=21, day="2030-01-02")
    assert got == [Stage.live, Article(title="Tides"), 21, date(2030, 1, 2), 3] and type(got[2]) is int
    assert "'title': '" not in str(Tool(anthropic.beta_tool(publish)).schema) + str(Tool(publish).schema)
    assert not call.is_error


@pytest.mark.parametrize(("arguments", "words"), [({"stage": "prod"}, "stage"), ({"day": "soon"}, "valid date")])
def test_an_argument_that_is_not_of_its_type_runs_nothing(arguments, words):
    def publish(stage: Stage = Stage.test, day: date | None = None):
        pytest.fail("It ran")

    call = outcome(publish, **arguments)
    assert call.is_error and call.result.startswith("Invalid arguments") and words in call.result


def test_a_default_is_the_functions_own_object():
    log = []
    outcome(Tool(lambda path, log=log: log.append(path), "note"), path="a")
    assert log == ["a"]


def test_a_model_or_a_member_is_returned_as_json():
    assert outcome(Tool(lambda: [Article(title="Tides")], "find")).result == '[{"title": "Tides", "stage": "test"}]'


def test_the_decorator_takes_settings_and_the_sdks_tool_keeps_its_own():
    @Tool(needs_approval=True, name="wipe")
    @anthropic.beta_tool(strict=True, description="Wipe it.")
    def clear(path: str):
        return [{"type": "text", "text": f"Wiped {path}."}]

    run = Agent(connect(script=[("wipe", {"path": "a"}), "Done."]), tools=[clear]).run("Go.")
    assert run.status == "waiting" and run.decide(True).calls[0].result == "Wiped a."
    [definition] = run.requests[1]["tools"]
    assert definition["strict"] and definition["description"].startswith("Wipe it. The host asks")
    assert run.requests[1]["messages"][2]["content"][0]["content"] == clear("a")


async def fetch():
    """Fetch."""


@pytest.mark.parametrize("function", [fetch, partial(fetch), anthropic.beta_async_tool(fetch)])
def test_an_async_function_is_refused_by_that_word(function):
    with pytest.raises(TypeError, match="is async"):
        Agent(connect(), tools=[function])


@pytest.mark.filterwarnings("ignore:coroutine")
def test_a_coroutine_is_not_reported_as_a_result():
    call = outcome(Tool(lambda: fetch(), "fetch"))
    assert call.is_error and "is async" in call.result
