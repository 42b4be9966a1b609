"""In words: why a run halted, why the API refused a request, and what could not be read of a file."""

from typing import Any

from lessonlib.analysis.refusals import Rule, broken_rule, faulty_field, unknown_name
from lessonlib.harness.events import Halted
from lessonlib.i18n import N_, _, count, join_names, join_sentences, ngettext
from lessonlib.trace.events import Exchange
from lessonlib.trace.trace import Trace

INTERRUPTIONS = {
    "401": N_("The API key was refused. Correct ANTHROPIC_API_KEY, and set agent.client = connect(live=True)."),
    "402": N_("The account has no credit left. Add some."),
    "403": N_("The API key may not use this. Check its permissions."),
    "404": N_("The model was not found; it may be misspelt or retired. Set agent.model to a current id."),
    "407": N_("A proxy wants you to sign in (407). Check your proxy settings."),
    "408": N_("The request timed out on its way (408). Check the network."),
    "429": N_("The API is limiting your rate (429). Wait a little."),
    "529": N_("The API is overloaded (529). Wait a little."),
    "connection": N_("The connection failed or was dropped. Check the network and ANTHROPIC_BASE_URL."),
    "no key": N_("The client has no API key. Give the agent a client that has one: agent.client = ..."),
    "bad reply": N_("The reply is no whole Messages API message, so it was not kept. Check ANTHROPIC_BASE_URL."),
    "bad summary": N_("The summary was empty or cut off, so the history is unchanged. Raise agent.max_tokens."),
}
STOP_REASONS = {
    "max_tokens": N_("The reply was cut off at max_tokens. Raise it, or ask for less."),
    "refusal": N_(
        "The model declined to go on. That turn is taken out of the history, though any tool that ran in it has run. "
        "Reword the request."
    ),
    "model_context_window_exceeded": N_("The window filled up during the reply. Compact the history."),
    "schema_enforcement_failed": N_("The model could not fit its reply to the schema. Simplify the schema."),
    "server_timeout": N_("The server ran out of time. Ask again."),
}
RULES = {
    Rule.UNKNOWN_FIELD: N_("This endpoint does not take the field that the path names. Leave it out."),
    Rule.UNKNOWN_TYPE: N_("No such type is taken here. The API lists those that are."),
    Rule.UNKNOWN_REFERENCE: N_("A tool_reference names a tool that is not in tools. Send deferred tools every time."),
    Rule.UNKNOWN_CHOICE: N_("tool_choice demands a tool that the request does not offer."),
    Rule.NO_COMPACTION: N_("The server cannot compact for this model. Use a newer one, or write the summary yourself."),
    Rule.COMPACTION_CLASH: N_("A request for compaction gets a summary and no reply. Leave that setting out of it."),
    Rule.NOTHING_TO_SUMMARISE: N_("A request for compaction must carry the messages that it is to summarise."),
    Rule.UNFINISHED_TURN: N_("The history ends in a call that has no result. Add the result, then compact."),
    Rule.SEVERAL_SUMMARIES: N_("Each compaction block takes in the one before it. Send only the latest."),
    Rule.MISPLACED_SUMMARY: N_(
        "A compaction block replaces the messages that it summarises. Delete those, and put it first."
    ),
    Rule.EDITED_SUMMARY: N_(
        "The server's summary or its signature was edited. Send the block back exactly as it came."
    ),
    Rule.EDIT_ORDER: N_("In context_management, the edit that clears thinking goes before any other."),
    Rule.NO_THINKING_TO_CLEAR: N_("An edit clears thinking, but thinking is off. Turn it on, or leave the edit out."),
    Rule.FLEETING: N_(
        "A system message with clear_at is soon gone, so it can hold no breakpoint and no change of tools."
    ),
    Rule.NO_RESULT: N_(
        "A call has no result where one is due. The next message must begin with a tool_result of the same id."
    ),
    Rule.STRAY_RESULT: N_("A result answers no call. Its id must be that of a tool_use in the message before."),
    Rule.REPEATED_CALL: N_("Two calls share an id. Was one reply added to the history twice?"),
    Rule.REPEATED_RESULT: N_("One call has two results. Keep one."),
    Rule.REPEATED_TOOL: N_("Two tools have the same name. Rename or remove one."),
    Rule.EMPTY_ERROR: N_("A result that is marked as an error must say what went wrong. Give it some content."),
    Rule.WRONG_ROLE: N_("Calls and thinking belong in assistant messages, and results in user messages."),
    Rule.TOOL_NAME: N_("A tool's name may hold only letters, digits, _ and -, from 1 to 128 of them."),
    Rule.CALL_ID: N_("A call's id is made of letters, digits, _ and - only. Change it in the call and in its result."),
    Rule.PROPERTY_NAME: N_("A property's name may hold only letters, digits, _, . and -, from 1 to 64 of them."),
    Rule.SCHEMA_UNION: N_("A schema cannot have anyOf, oneOf or allOf at its top. Move that into a property."),
    Rule.INVALID_SCHEMA: N_(
        'The tool\'s input_schema is not valid JSON Schema. Common slips are a Python type ("str" for "string"), '
        'and a "required" that is no list of names.'
    ),
    Rule.ALL_DEFERRED: N_("Every tool is deferred, so the model could not find any. Leave one without defer_loading."),
    Rule.TOO_MANY_DEFERRED: N_("Too many tools are deferred. Send fewer."),
    Rule.MARKED_DEFERRED: N_("A deferred tool is outside the cached prefix. Put the mark on a tool that is not."),
    Rule.SCHEMA: N_('A tool needs an input_schema with "type": "object".'),
    Rule.MARKED_BLANK: N_("An empty block cannot be a breakpoint. Mark a block that has text."),
    Rule.BLANK: N_("A message or text block is blank. Leave it out."),
    Rule.TOO_MANY_MARKS: N_("Too many breakpoints. Remove old marks as you add new ones; a top-level mark counts too."),
    Rule.MARK_ORDER: N_("Longer lifetimes go first: put every 1h breakpoint before the 5m ones."),
    Rule.MARK_LIFETIME: N_('A mark\'s ttl is "5m" or "1h", and a block can have only one lifetime.'),
    Rule.MARK: N_('A cache mark looks like {"type": "ephemeral"}.'),
    Rule.NO_MESSAGES: N_("The history is empty. Add a user message."),
    Rule.SMALL_BUDGET: N_("A thinking budget must be at least 1,024 tokens."),
    Rule.LARGE_BUDGET: N_("Thinking is paid for out of max_tokens, so max_tokens must be larger than its budget."),
    Rule.THINKING_MODE: N_("This model does not have that thinking mode. Leave thinking out to get its default."),
    Rule.THINKING_AND_FORCED: N_('Thinking with a budget cannot go with a forced call. Set tool_choice to "auto".'),
    Rule.FORCED: N_('This model cannot be forced to call a tool. Set tool_choice to "auto".'),
    Rule.EDITED_THINKING: N_("The model's latest thinking was edited. Send it back exactly as it came."),
    Rule.UNBOUND_THINKING: N_(
        "Thinking is signed for all that stood before it, and some of that has changed. "
        "Only append, or take the thinking blocks out."
    ),
    Rule.SIGNATURE: N_("A thinking block does not match its signature. Send it back exactly as it came."),
    Rule.ONLY_WARMING: N_("max_tokens=0 only warms the cache. There is no reply to stream, and no call to force."),
    Rule.HALF_CHARACTER: N_("A text holds half of a character, such as an emoji that was cut in two."),
    Rule.TOO_LONG: N_("The request does not fit the model's window. Send less, or compact the history."),
    Rule.TOO_LARGE: N_("The request has too many bytes. Send less."),
    Rule.MODEL: N_("No model has this id. It may be misspelt or retired."),
    Rule.PREFILL: N_("The history ends with the model's own message. Add a user message."),
    Rule.SYSTEM_ROLE: N_("This model takes no system message. Standing instructions go in the top-level system field."),
    Rule.SYSTEM_PLACE: N_(
        "A system message goes after a user message or a server tool's result, and only the model may speak next."
    ),
    Rule.MISSING_FIELD: N_("The required field {name} is missing or misspelt."),
    Rule.WRONG_VALUE: N_("A field has a value that it cannot take. The path names it."),
}
REPLY_FIELDS = ("id", "type", "model", "container", "stop_reason", "stop_sequence", "usage")
MAX_PROBLEMS = 20


def halt_sentence(why: Halted, resumable: bool = True) -> str:
    match why.cause:
        case "max_steps":
            steps = ngettext("{n} step", "{n} steps", 1 if why.detail == "1" else 2).format(n=why.detail)
            return _("Stopped at the limit of {steps} (max_steps).").format(steps=steps)
        case "stop reason" if why.detail in STOP_REASONS:
            return _(STOP_REASONS[why.detail])
        case "stop reason":
            return _("The model stopped for a reason that this harness does not know: {why}.").format(why=why.detail)
        case "new message":
            return _("Cancelled: the user sent a new message instead.")
        case "quoted":
            return why.detail
        case "held back":
            cause = why.detail
        case "status" if why.detail not in INTERRUPTIONS:  # its own words are left to the trace, which hides any key
            fault = _("The API had a fault ({status}). Wait a little.")
            other = _("The endpoint answered with status {status}. Check ANTHROPIC_BASE_URL.")
            cause = (fault if why.detail.startswith("5") else other).format(status=why.detail)
        case _:
            cause = _(INTERRUPTIONS[why.detail if why.cause == "status" else why.cause])
    return _("{cause} Then call run.resume(); no tool will run twice.").format(cause=cause) if resumable else cause


def explain_api_error(error: Any) -> str:
    """For an APIStatusError of the SDK's."""
    return explain_refusal(error.api_message or "")


def explain_refusal(exchange: Exchange | str) -> str:
    message = exchange if isinstance(exchange, str) else exchange.error
    rule = broken_rule(message)
    if rule is Rule.MISSING_FIELD:
        return _(RULES[rule]).format(name=faulty_field(message))
    if not (unknown := unknown_name(message)):
        return _(RULES[rule]) if rule else ""
    cause = _("There is no field {name} here.") if rule is Rule.UNKNOWN_FIELD else _("There is no type {name} here.")
    if unknown.nearest:
        advice = _("The nearest valid one is {nearest}.").format(nearest=unknown.nearest)
    elif unknown.is_on_message and unknown.name in REPLY_FIELDS:
        advice = _("Was a whole reply appended? Only its role and content go back: append reply.to_param().")
    elif unknown.is_on_message and unknown.name == "cache_control":
        advice = _("A mark goes on a block in the message's content.")
    else:
        advice = _("The valid ones are {names}.").format(names=join_names(unknown.valid))
    return join_sentences(cause.format(name=unknown.name), advice)


def trace_summary(trace: Trace) -> str:
    lines = [count(len(trace.exchanges), "request"), *trace.problems[:MAX_PROBLEMS]]
    if trace.skipped:
        lines[0] += _(", {calls} to other endpoints passed over").format(calls=count(trace.skipped, "call"))
    if len(trace.problems) > MAX_PROBLEMS:
        lines.append(_("… and {n} more broken lines").format(n=len(trace.problems) - MAX_PROBLEMS))
    return "\n".join(lines)
