"""One request to the offline model, with tools that are only definitions."""

from lessonlib.offline.model.respond import respond
from tests.helpers.support import user


def tool(name, description="", *required, **more):
    schema = {"type": "object", "properties": {slot: {"type": "string"} for slot in required}, "required": [*required]}
    return {"name": name, "description": description, "input_schema": schema, **more}


def reply(request, *tools, history=(), **body):
    return respond({"messages": [user(request), *history], "tools": list(tools), **body})
