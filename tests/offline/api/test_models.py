"""What each model refuses, and what its tokens and images cost."""

import struct
from base64 import b64encode

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib import connect, estimate_tokens
from lessonlib.messages.images import read_image
from lessonlib.messages.usage import Usage, billed
from lessonlib.views.wording.refusals import explain_api_error
from tests.helpers.support import assistant, body, call, definition, result, user

TRIALS = {
    "forced": {"tools": [definition()], "tool_choice": {"type": "any"}},
    "disabled": {"thinking": {"type": "disabled"}},
    "between": {"thinking": {"type": "between_tools"}},
    "system": {"messages": [user("Hi"), {"role": "system", "content": "Be brief."}]},
}


def is_refused(request):
    try:
        connect(script=["Yes."]).messages.create(**request)
    except anthropic.BadRequestError:
        return True
    return False


@pytest.mark.parametrize(
    ("model", "refused"),
    [
        ("sonnet-4-6", "between system"),
        ("sonnet-5", "between system"),
        ("sonnet-5-5", "forced disabled"),
        ("sonnet-5-6", "forced disabled between edited"),
        ("opus-5", "between"),
        ("opus-5-5", "forced disabled between"),
        ("opus-5-6", "forced disabled between edited"),
        ("fable-5", "disabled between"),
        ("fable-5-1", "forced disabled between"),
        ("mythos-5", "disabled between"),
        ("mythos-5-1", "forced disabled between edited"),
        ("opus-5-10", "forced disabled between edited"),
        ("haiku-6", "between"),
    ],
)
def test_what_each_model_refuses(model, refused):
    request = body(model=f"claude-{model}")
    history = [*request["messages"], connect(script=["Yes."]).messages.create(**request).to_param(), user("More")]
    trials = TRIALS | {"edited": {"messages": history, "system": "Changed."}}
    assert " ".join(name for name, fields in trials.items() if is_refused(request | fields)) == refused


@pytest.mark.parametrize(
    "model",
    ["claude-sonnet-4.6", "claude-sonet-4-6", "claude-opus-5-3", "claude-opus-4-6[1m]", "anthropic/claude-opus-5"]
    + ["claude-sonnet-4-5", "claude-opus-4-1-20250805", "claude-3-opus-20240229"],
)
def test_a_misspelt_or_retired_id_is_not_found(model):
    with pytest.raises(anthropic.NotFoundError) as raised:
        connect().messages.create(**body(model=model))
    assert "misspelt or retired" in explain_api_error(raised.value)


TOKENS = {"input_tokens": 100_000, "output_tokens": 20_000}  # a dollar at $5 and $25 a million


@pytest.mark.parametrize(
    ("model", "more", "dollars"),
    [
        ("claude-opus-4-6[1m]", {}, 1),
        ("us.anthropic.claude-opus-4-6-v1:0", {}, 1),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-5-20251101-v1:0", {}, 1),
        ("claude-opus-4-5@20251101", {}, 1),
        ("anthropic/claude-opus-4.6", {}, 1),
        ("claude-opus-4-20250514", {}, 3),
        ("claude-mythos-5-2", {}, 1.6),
        ("claude-opus-5-6", {"cache_read_input_tokens": 1_000_000}, 1),
        ("claude-haiku-5-5", {"input_tokens": 200_000}, 0.15),
        ("claude-opus-5", {"speed": "fast"}, 2),
        ("claude-opus-5", {"inference_geo": "us"}, 1.1),
        ("claude-opus-5", {"inference_geo": "global", "speed": "standard", "service_tier": "standard"}, 1),
        ("claude-opus-5", {"service_tier": "batch", "server_tool_use": {"web_search_requests": 5}}, 0.55),
        ("claude-opus-5", {"speed": "fast", "inference_geo": "us", "iterations": [TOKENS, TOKENS]}, 4.4),
    ],
)
def test_the_cost_is_what_the_usage_says(model, more, dollars):
    assert billed(TOKENS | more, model).cost == pytest.approx(dollars)


@pytest.mark.parametrize("model", ["glm-4.6", "claude-opus-9", "claude-3-5-haiku-20241022", "not-claude-opus-5", None])
def test_an_unknown_price_is_no_cost_and_spoils_a_sum(model):
    assert billed(TOKENS, model) == Usage(uncached=100_000, output=20_000, cost=None)
    assert (billed(TOKENS, "claude-opus-5") + billed(TOKENS, model)).cost is None
    assert billed({"input_tokens": 0}, model).cost == 0


def picture(data, kind="png"):
    source = {"type": "base64", "media_type": f"image/{kind}", "data": b64encode(data).decode()}
    return {"type": "image", "source": source}


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height)


@pytest.mark.parametrize(
    ("size", "older", "newer"),
    [((200, 200), 64, 64), ((1920, 1080), 1560, 2691), ((1500, 2000), 1564, 3888), ((3840, 2160), 1560, 4784)],
)
def test_an_image_counts_as_in_the_documented_table(size, older, newer):
    def tokens(image, model):
        return estimate_tokens(body(user("Look"), assistant(call("a")), user(result("a", [image])), model=model))

    for model, patches in (("claude-sonnet-4-6", older), ("claude-opus-5", newer)):
        assert tokens(picture(png(*size)), model) - tokens(picture(png(1, 1)), model) == patches - 1


OPENINGS = [  # of images that are 300 pixels wide and 200 high
    ("gif", b"GIF89a\x2c\x01\xc8\x00"),
    ("jpeg", b"\xff\xd8\xff\xe1\x00\x04\xff\xc0\xff\xff\xc2\x00\x11\x08\x00\xc8\x01\x2c"),
    ("webp", b"RIFF....WEBPVP8 ....\0\0\0\x9d\x01\x2a\x2c\x01\xc8\x00\xff\xff"),
    ("webp", b"RIFF....WEBPVP8L....\x2f\x2b\xc1\x31\x10\xff\xff"),
    ("webp", b"RIFF....WEBPVP8X....\0\0\0\0\x2b\x01\x00\xc7\x00\x00"),
]


@pytest.mark.parametrize(("kind", "data"), OPENINGS)
def test_each_format_gives_its_size_and_is_taken_only_under_its_own_type(kind, data):
    assert read_image(picture(data, kind)["source"]) == (f"image/{kind}", 300, 200)
    assert not is_refused(body(user(picture(data, kind))))
    with pytest.raises(anthropic.BadRequestError, match="media type image/png") as raised:
        connect().messages.create(**body(user("Look"), assistant(call("a")), user(result("a", [picture(data)]))))
    assert "no image of that media_type" in explain_api_error(raised.value)


@given(st.sampled_from([png(9, 9), *(data for _kind, data in OPENINGS)]), st.integers(0, 30), st.binary(max_size=20))
def test_no_damaged_image_raises_or_counts_past_the_limit(opening, kept, rest):
    assert 0 < estimate_tokens(body(user(picture(opening[:kept] + rest)))) < 1600


@pytest.mark.parametrize("model", ["claude-sonnet-46", "claude-opus-56", "claude-sonnet-04-06"])
def test_a_slip_in_a_version_is_no_newer_model(model):
    with pytest.raises(anthropic.NotFoundError):
        connect().messages.create(**body(model=model))


@pytest.mark.parametrize(("setting", "times"), [({"speed": "fast"}, 2), ({"inference_geo": "us"}, 1.1)])
def test_the_offline_api_bills_the_terms_that_were_asked_for(setting, times):
    plain, other = connect(), connect()
    plain.messages.create(**body())
    other.messages.create(**body(), extra_body=setting)
    assert other.trace.cost == pytest.approx(times * plain.trace.cost)
