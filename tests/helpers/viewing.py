"""What the viewer must do, wherever it stands."""

import json
from contextlib import contextmanager

import pytest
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
CONTROLS = """viewer => [...viewer.querySelectorAll("button, input, select, summary, [tabindex]")]
    .filter(control => control.checkVisibility())"""
MAX_TABS = 40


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


def tab_to(control, key="Tab"):
    for _ in range(MAX_TABS):
        if control.evaluate("control => control === document.activeElement"):
            return
        control.page.keyboard.press(key)
    pytest.fail(f"{key} does not reach {control}")


def reaches_every_control(viewer):
    """Tab comes in from what stands before the viewer, and stops at each control in order."""
    keyboard, back = viewer.page.keyboard, viewer.get_by_role("button").first
    back.focus()
    keyboard.press("Shift+Tab")
    expect(back).not_to_be_focused()
    tab_to(back)
    controls = viewer.evaluate_handle(CONTROLS)
    total = controls.evaluate("controls => controls.length")
    assert total >= 10  # three buttons, three fields, three panes and the map
    for position in range(1, total):
        keyboard.press("Tab")
        reached = controls.evaluate("controls => controls.indexOf(document.activeElement)")
        assert reached == position, f"Tab leads to control {reached}, and should lead to {position}"


def steps_and_searches(viewer):
    """On the steps of HOSTILE_RUN. With real keys, except in the map, which is a shortcut for the mouse."""
    keyboard = viewer.page.keyboard
    expect(viewer.locator(".sentence")).to_contain_text("Request 1 goes out")
    expect(viewer.locator(".pane-system")).to_contain_text(HOSTILE)
    reaches_every_control(viewer)
    tab_to(viewer.get_by_role("button", name="Next"), "Shift+Tab")
    for key, step in [("Enter", "2"), ("Space", "3"), ("ArrowLeft", "2")]:
        keyboard.press(key)
        expect(viewer.get_by_role("slider")).to_have_value(step)
    expect(viewer.locator(".sentence")).to_contain_text("The model asks for echo(")
    tab_to(viewer.get_by_label("Find text"))
    keyboard.type("never  DELETE")
    expect(viewer.get_by_role("status")).to_contain_text("Requests that carry the text: 2.")
    expect(viewer.get_by_role("slider")).to_have_value("3")
    expect(viewer.locator("mark")).to_have_text("Never Delete")
    expect(viewer.locator(".sought")).to_contain_text(f"Never Delete {HOSTILE}")
    tab_to(viewer.get_by_role("button", name="Raw JSON"))
    keyboard.press("Enter")
    expect(viewer).to_contain_text("to go out with the next request")
    assert json.loads(viewer.locator("pre").last.text_content())["messages"] == [{"role": "user", "content": HOSTILE}]
    viewer.locator(".row").last.locator(".segment:not(.added)").first.click()
    expect(viewer.locator(".place")).to_have_text("Request 2 of 2")
    expect(viewer.locator(".sought")).to_contain_text(HOSTILE)
    tab_to(viewer.get_by_role("slider"))
    keyboard.press("Home")
    expect(viewer.locator(".place")).to_have_text("Request 1 of 2")
    tab_to(viewer.get_by_label("Go to request"))
    keyboard.type("2")
    expect(viewer.locator(".place")).to_have_text("Request 2 of 2")
    assert not viewer.locator("img").count() and viewer.page.evaluate("window.hacked") is None
