import os

import pytest
from playwright.sync_api import expect

from tests.helpers.lab import CHROMIUM, chromium

expect.set_options(timeout=60_000)
# A test's window closes before optimising its scripts, or collecting their garbage, could pay.
SHORT_LIVED = "--js-flags=--no-turbofan --no-maglev --min-semi-space-size=64 --initial-old-space-size=1024"


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        reason = "Chromium is not on PATH; install it, or name it in LESSONLIB_CHROMIUM"
        (pytest.fail if os.environ.get("LESSONLIB_REQUIRE_BROWSER") else pytest.skip)(reason)
    with chromium(SHORT_LIVED) as started:
        yield started
