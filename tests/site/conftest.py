"""These tests need the site as `make site` builds it, so `make site-test` runs them and `make test` does not."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.helpers.lab import CHROMIUM, chromium
from tools.site.places import SITE
from tools.site.preview import serving
from tools.site.visiting import PATIENCE, visiting

expect.set_options(timeout=PATIENCE / 3)


@pytest.fixture(scope="session")
def site():
    assert (SITE / "index.html").is_file(), "There is no site to test. Run: make site-test"
    return SITE


@pytest.fixture(scope="session")
def address(site):
    with serving(site) as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    assert CHROMIUM, "Chromium is not on PATH; install it, or name it in LESSONLIB_CHROMIUM"
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, address):
    """Starts a visit. The test fails if it asks for anything outside the site, or for something that is not there."""
    visits = []
    with ExitStack() as stack:

        def start(**options):
            visits.append(stack.enter_context(visiting(browser, address, **options)))
            return visits[-1]

        yield start
    for each in visits:
        assert each.asked_elsewhere == []
        assert each.missing == []
