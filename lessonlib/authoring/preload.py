"""Importing this does the slow work that every lesson would repeat. The process that lessons are forked from does."""

import gc
from contextlib import suppress
from importlib import import_module

gc.disable()  # all that the imports make stays, so looking for garbage in it only takes time

import anthropic  # noqa: E402

import lessonlib  # noqa: E402

SHELL_PARTS = ["application", "completer", "completerlib", "logger", "magics", "oinspect"]  # imported as a shell starts

for name in ["lessonlib.authoring.running", *(f"IPython.core.{part}" for part in SHELL_PARTS)]:
    import_module(name)
for name in lessonlib.__all__:
    getattr(lessonlib, name)

# The SDK builds its models, for a reply and for an error, at their first use.
client = lessonlib.connect()
lessonlib.Agent(client).run("Hello")
with suppress(anthropic.BadRequestError):
    client.messages.create(model=client.model, max_tokens=1, messages=[])

gc.freeze()  # a collection in a fork would copy every page that it shares
gc.set_threshold(5_000)  # by default, looking for garbage takes a twentieth of a lesson's run
gc.enable()
