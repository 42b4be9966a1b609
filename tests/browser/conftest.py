import os

import pytest
from playwright.sync_api import expect

from tests.helpers.lab import CHROMIUM, chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        reason = "Chromium is not on PATH; install it, or name it in LESSONLIB_CHROMIUM"
        (pytest.fail if os.environ.get("LESSONLIB_REQUIRE_BROWSER") else pytest.skip)(reason)
    with chromium() as started:
        yield started
