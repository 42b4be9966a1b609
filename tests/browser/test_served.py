"""The page of `lessonlib serve`, while a client sends."""

import httpx2
from playwright.sync_api import expect

from lessonlib import serve
from tests.helpers.support import body, user


def test_the_page_follows_new_requests_until_the_reader_is_busy_in_it(browser):
    with browser.new_context() as context, serve(script=["Poured.", "Stirred.", "Served."]) as server:

        def send(words):
            httpx2.post(f"{server.url}/v1/messages", json=body(user(words)))

        def expect_step_with(words):
            expect(frame.get_by_text(words).filter(visible=True).first).to_be_visible()

        window = context.new_page()
        window.goto(server.viewer_url)
        frame = window.frame_locator("iframe")
        expect_step_with("No request has been sent yet.")
        send("A long request about the kettle. " * 20)
        expect_step_with("Poured.")
        send("Milk")
        expect_step_with("Stirred.")
        frame.get_by_role("heading").first.click()
        send("Sugar")
        newer = window.get_by_role("button", name="Show the newer requests")
        expect(newer).to_be_visible()
        expect_step_with("Stirred.")
        newer.press("Enter")
        expect_step_with("Served.")
        window.reload()
        expect_step_with("Served.")
        server.close()
        expect(window.get_by_text("The server has stopped.")).to_be_visible()
