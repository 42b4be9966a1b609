"""What the viewer must do, wherever it stands."""

import json
from contextlib import contextmanager

from playwright.sync_api import expect

HOSTILE = '</script><!-- <img src="http://127.0.0.1:9/x" onerror="window.hacked=1"><b>bold</b> $1 or $2'
HOSTILE_RUN = f"""
from lessonlib import Agent, Tool, connect, predict, show
HOSTILE = {HOSTILE!r}
echo = Tool(lambda note: "Filler. " * 400 + "Never Delete " + note, "echo", HOSTILE)
run = Agent(connect(script=[("echo", {{"note": HOSTILE}}), HOSTILE]), system=HOSTILE, tools=[echo]).run(HOSTILE)
"""
UNFOLD_ALL = """async viewer => {
    for (let folds; (folds = viewer.querySelectorAll(".picture details:not([open])")).length; ) {
        folds.forEach(fold => (fold.open = true));
        await new Promise(done => setTimeout(done, 30));
    }
    return viewer.querySelector(".picture").textContent;
}"""


@contextmanager
def offline_page(browser, path, **settings):
    """A file in the browser. It fails if the page asks for anything else, or if its script raises."""
    page, faults = browser.new_page(**settings), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.route("http*://**", lambda route: (faults.append(route.request.url), route.abort()))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert not faults


def steps_and_searches(viewer):
    """On the steps of HOSTILE_RUN."""
    expect(viewer.locator(".sentence")).to_contain_text("Request 1 goes out")
    expect(viewer.locator(".pane-system")).to_contain_text(HOSTILE)
    viewer.get_by_role("button", name="Next").click()
    expect(viewer.locator(".sentence")).to_contain_text("The model asks for echo(")
    viewer.get_by_label("Find text").press_sequentially("never  DELETE")
    expect(viewer.get_by_role("status")).to_contain_text("Requests that carry the text: 2.")
    expect(viewer.get_by_role("slider")).to_have_value("3")
    expect(viewer.locator("mark")).to_have_text("Never Delete")
    expect(viewer.locator(".sought")).to_contain_text(f"Never Delete {HOSTILE}")
    viewer.get_by_role("button", name="Raw JSON").click()
    expect(viewer).to_contain_text("but not sent yet")
    assert json.loads(viewer.locator("pre").last.text_content())["messages"] == [{"role": "user", "content": HOSTILE}]
    viewer.locator(".row").last.locator(".segment:not(.added)").first.click()
    expect(viewer.locator(".place")).to_have_text("Request 2 of 2")
    expect(viewer.locator(".sought")).to_contain_text(HOSTILE)
    assert not viewer.locator("img").count() and viewer.page.evaluate("window.hacked") is None
