import pytest
from playwright.sync_api import expect

from lessonlib import audit
from lessonlib.views.stepper.page import page as page_html
from tests.helpers import managed
from tests.helpers.viewing import offline_page


@pytest.fixture
def opened(browser, tmp_path):
    def open_page(trace):
        (tmp_path / "page.html").write_text(page_html(trace, audit(trace), "trace"), encoding="utf-8")
        return offline_page(browser, tmp_path / "page.html")

    return open_page


def test_a_cleared_body_moves_out_of_the_bar_at_the_same_scale(opened):
    with opened(managed.clearing()) as page:
        rows = page.locator(".row")
        before, after = rows.nth(2).locator("[title*='skill file']"), rows.nth(3).locator("[title*='skill file']")
        assert after.bounding_box()["width"] == pytest.approx(before.bounding_box()["width"], abs=1)
        assert after.bounding_box()["x"] > rows.nth(3).locator(".total").bounding_box()["x"]
        after.click()
        expect(page.locator(".sought")).to_contain_text("sent, not in the context: cleared by the server")
        page.get_by_label("Find text").fill("never sail")
        expect(page.get_by_role("status")).to_contain_text("text: 2–4. In request 4 it is sent, not in the context")


def test_search_follows_a_deferred_tool_into_the_context(opened):
    with opened(managed.searching()) as page:
        for port, requests in (("1", "1"), ("2", "1–3")):
            page.get_by_label("Find text").fill(f"ring harbour {port}")
            expect(page.get_by_role("status")).to_contain_text(f"In request {requests} it is sent, not in the context")


def test_search_cannot_tell_where_part_of_a_request_is_unknown(opened):
    with opened(managed.old_transcript()) as page:
        expect(page.locator(".row").first.locator(".bar .unknown")).to_have_attribute(
            "title", "unknown: the reported usage less what is known, 689 tokens"
        )
        for typed, requests in (("when?", "1"), ("absent", "1–2")):
            page.get_by_label("Find text").fill(typed)
            expect(page.get_by_role("status")).to_contain_text(f"Cannot tell for requests {requests}:")
