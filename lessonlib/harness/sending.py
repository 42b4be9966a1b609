"""Send one request. Only a whole, sound reply comes back, so nothing else can get into a history."""

from typing import Any

import anthropic

from lessonlib.i18n import _
from lessonlib.messages.json_values import Json
from lessonlib.messages.replies import is_sound
from lessonlib.trace.harness_events import Interrupted

FAULTS_OF_THE_REQUEST = (400, 413)  # sending it again would not help


def send(client: Any, request: Json) -> Json:
    patience = {}
    if client.timeout == anthropic.DEFAULT_TIMEOUT:  # the SDK refuses a large max_tokens unless told how long to wait
        patience["timeout"] = anthropic.Timeout(max(600, request["max_tokens"] / 30), connect=5)
    try:
        response = client.messages.with_raw_response.create(**patience | request)
    except anthropic.APIStatusError as error:
        if error.status_code in FAULTS_OF_THE_REQUEST:
            raise
        raise Interrupted("status", error.status_code) from error
    except anthropic.APIConnectionError as error:
        raise Interrupted("connection") from error
    except anthropic.AnthropicError as error:  # such as the cap on spending
        raise Interrupted("held back", error) from error
    except TypeError as error:
        if "authentication method" not in str(error):
            raise
        raise Interrupted("no key") from error
    try:
        message = response.parse()
    except (anthropic.APIResponseValidationError, ValueError, RecursionError) as error:
        raise Interrupted("bad reply") from error
    reply: Json = message.to_dict(warnings=False) if isinstance(message, anthropic.types.Message) else {}
    if not is_sound(reply):
        raise Interrupted("bad reply") from anthropic.AnthropicError(_("The reply is no whole Messages API message."))
    # The API can write a blank text, but refuses to be sent one.
    return reply | {"content": [b for b in reply["content"] if b["type"] != "text" or b["text"].strip()]}
