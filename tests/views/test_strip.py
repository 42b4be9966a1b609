import re

import lessonlib
from lessonlib import Agent, connect
from lessonlib.messages.models import AS_OF
from tests.helpers.support import MARK, prose


def test_the_strip_gives_each_request_its_figures_its_miss_and_the_prices(shown):
    client = connect()
    for day in ("Monday", "Monday", "Tuesday"):
        Agent(client, system=[day, {"type": "text", "text": prose(2000), "cache_control": MARK}]).run("Hello")
    lessonlib.cache_strip(client)
    html, text, _ = shown[0]
    assert [line.split()[1:3] for line in text.splitlines()[1:4]] == [["0", "2003"], ["2003", "0"], ["0", "2003"]]
    assert "system.0 changed" in html and "estimates" in html and "Show system.0" in html
    assert f"prices of {AS_OF}" in text and "$3 a million input tokens" in text and "A read costs 0.1 times" in text


def test_the_strip_folds_only_quiet_rows(shown):
    client = connect()
    for day in ["Monday"] * 30 + ["Tuesday"] * 10:
        Agent(client, system=[day, {"type": "text", "text": prose(1100), "cache_control": MARK}]).run("Hello")
    lessonlib.cache_strip(client)
    html = str(shown[0][0])
    assert re.findall(r"Requests \d+ to \d+", html) == ["Requests 21 to 30", "Requests 32 to 40"]
    assert "system.0 changed" in re.sub(r"<details>.*?</details>", "", html, flags=re.S)
