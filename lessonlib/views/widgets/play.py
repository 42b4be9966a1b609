"""play(): you are the model. You see each request and nothing more, and the harness does the rest as it always does."""

from pprint import pformat
from typing import Any, Self

from markupsafe import Markup

from lessonlib.analysis.authors import noted_authors
from lessonlib.client import offline_api_of, offline_client
from lessonlib.errors import UserError
from lessonlib.harness.agent import Agent
from lessonlib.harness.run import Run, YourTurn
from lessonlib.i18n import N_, _
from lessonlib.messages.blocks import SECTIONS, request_blocks
from lessonlib.messages.context_edits import sight
from lessonlib.messages.json_values import Json, as_dict
from lessonlib.messages.models import facts
from lessonlib.offline.api.script import scripted
from lessonlib.offline.model.respond import Reply
from lessonlib.offline.refusal import Refusal
from lessonlib.trace.events import Conversation
from lessonlib.views.cards import Card, cards_of
from lessonlib.views.display import cell_number
from lessonlib.views.markup import macros
from lessonlib.views.parts import View
from lessonlib.views.widgets.live_form import LiveForm
from lessonlib.views.widgets.tool_forms import Field, arguments_from, fields_of

PARTS = {
    "agent": N_("You are the model. This request is all that you know."),
    "subagent": N_("Now you are the subagent's model. You have never seen the parent's context."),
    "summariser": N_("The history is too long, so the harness asks you for a summary. The rest will be lost."),
}
PAUSES = {
    "waiting": N_("The gate holds {call}. Nothing that a model writes can open it, so now answer as the user."),
    "done": N_("The run is done. The user reads: {answer}"),
}


class Play:
    """`.run` is the run, `.script` is what you have replied, and `.reply(item)` replies from code."""

    def __init__(self, agent: Agent, text: str) -> None:
        self.script: list[Any] = []
        self.client = offline_client(offline_api_of(agent.client).with_model(self._take_reply))
        self._given: list[Any] = []  # a reply that waits for its request to go out
        self._request: Json = {}
        self._conversation = Conversation()
        self._form = LiveForm(self._draw, self._act)
        self._shown_in: int | None = None
        agent.add_words(text)
        self.run: Run[Agent] = agent.new_run(self)
        self.run.advance()

    def __repr__(self) -> str:
        return f"<Play: {self.run.status}, script={self.script!r}>"

    def _ipython_display_(self) -> None:
        if self._shown_in != cell_number():
            self._show()

    def reply(self, item: Any) -> Self:
        """Take the model's turn with one item of a script: a text, a (tool, arguments) pair, or a list of those."""
        if self.run.status == "waiting":
            words = _("The gate holds {call}. Answer it with .run.decide(allow).")
            raise UserError(words.format(call=self.run.pending))
        if self.run.status != "your turn":
            raise UserError(_("It is not the model's turn: {answer}").format(answer=self.run.answer))
        item = item(self._request) if callable(item) else item
        try:
            scripted(item, self._request)
        except Refusal as refusal:
            raise UserError(str(refusal)) from None
        self._given = [item]
        try:
            self.run.resume()
        finally:
            self._given = []
        return self

    # What the run asks of a player.

    def await_reply(self, request: Json, conversation: Conversation) -> None:
        if not self._given:
            self._request, self._conversation = request, conversation
            raise YourTurn

    def refresh(self) -> None:
        if self._shown_in is None:  # the first pause, or any outside a notebook
            self._show()
        self._form.redraw()

    def _take_reply(self, request: Json) -> Reply | Json:
        self.script.append(self._given.pop())
        reply = scripted(self.script[-1], request)
        return Reply(reply.text, _("You gave this reply."), reply.calls) if isinstance(reply, Reply) else reply

    # What is shown.

    def _cards(self) -> dict[Card, bool]:
        """What the model sees of the request, and whether each block has come since its last reply."""
        blocks = sight(self._request, request_blocks(self._request)).blocks
        replied = max((n for n, block in enumerate(blocks) if block.role == "assistant"), default=-1)
        tokenizer = facts(self._request.get("model")).tokenizer
        cards = cards_of(blocks, self._conversation, tokenizer, noted_authors(self.run.agent.trace.events))
        return {cards[block]: block.section == "messages" and n > replied for n, block in enumerate(blocks)}

    def _forms(self) -> list[tuple[Json, list[Field]]]:
        """Each tool that may be called now, with its fields."""
        choice = as_dict(self._request.get("tool_choice"))
        if choice.get("type") == "none":
            return []
        tools = [card.block.data for card in self._cards() if card.block.kind == "tool"]
        allowed = [tool for tool in tools if choice.get("name", tool["name"]) == tool["name"]]
        return [(tool, fields_of(as_dict(tool.get("input_schema")))) for tool in allowed]

    def _draw(self, is_live: bool) -> View:
        if self.run.status == "your turn":
            return self._turn(is_live)
        headline = _(PAUSES.get(self.run.status, "{answer}")).format(call=self.run.pending, answer=self.run.answer)
        script = pformat(self.script, width=100, sort_dicts=False)
        return View(macros("play").pause(self.run.status, headline, script, is_live), headline)

    def _turn(self, is_live: bool) -> View:
        headline, place = _(PARTS[self._conversation.role]), _("Request {n}").format(n=self.run.steps + 1)
        panes: dict[str, list[tuple[Markup, bool]]] = {section: [] for section in SECTIONS}
        lines = [headline]
        for card, is_new in self._cards().items():
            html = card.html("new" if is_new else "", is_brief=card.block.kind == "tool")
            panes[card.block.section].append((html, is_new))
            lines.append(f"   {'+' if is_new else ' '} {card}")
        must_call = as_dict(self._request.get("tool_choice")).get("type") in ("any", "tool")
        form = macros("play").form(self._forms(), must_call) if is_live else ""
        return View(
            macros("play").turn(place, headline, self._conversation.role == "subagent", panes, form), "\n".join(lines)
        )

    def _show(self) -> None:
        self._shown_in = cell_number()
        self._form.show()

    def _act(self, action: str, typed: list[str]) -> None:
        if self.run.is_over:  # a new message has taken its place
            self.refresh()
        elif action in ("allow", "deny"):
            self.run.decide(action == "allow")
        elif action == "words":
            self.reply(typed[0])
        else:
            tool, fields = self._forms()[int(action)]
            self.reply((tool["name"], arguments_from(fields, typed)))


def play(agent: Agent, text: str) -> Play:
    """Give the agent the user's words, and take the model's turns yourself. No request leaves this machine."""
    if not isinstance(agent, Agent):
        raise TypeError(_("play() needs an Agent, as in play(Agent(connect(), tools=[...]), text)."))
    return Play(agent, text)
