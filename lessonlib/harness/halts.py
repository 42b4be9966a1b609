"""Why a run halted, and how to go on, in words."""

from lessonlib.i18n import N_, _, ngettext
from lessonlib.trace.harness_events import Halted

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
        "The model declined to go on. That turn is taken out of the history, unless a call in it already has its "
        "result. Reword the request."
    ),
    "model_context_window_exceeded": N_("The window filled up during the reply. Compact the history."),
    "schema_enforcement_failed": N_("The model could not fit its reply to the schema. Simplify the schema."),
    "server_timeout": N_("The server ran out of time. Ask again."),
}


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
            return why.detail or _("The request failed, and the file does not say why.")
        case "held back":
            cause = why.detail
        case "status" if why.detail not in INTERRUPTIONS:  # its own words are left to the trace, which hides any key
            fault = _("The API had a fault ({status}). Wait a little.")
            other = _("The endpoint answered with status {status}. Check ANTHROPIC_BASE_URL.")
            cause = (fault if why.detail.startswith("5") else other).format(status=why.detail)
        case _:
            cause = _(INTERRUPTIONS[why.detail if why.cause == "status" else why.cause])
    return _("{cause} Then call run.resume(); no tool will run twice.").format(cause=cause) if resumable else cause
