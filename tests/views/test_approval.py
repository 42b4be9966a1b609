import re

import pytest

import lessonlib
from lessonlib import Agent, Tool, connect


def press(widget, action, html):
    """As the browser does, for a button in this drawing of the widget."""
    version = int(re.search(r'data-version="(\d+)"', html)[1])
    widget._handle_custom_msg({"version": version, "action": action, "typed": []}, [])


@pytest.mark.parametrize("first_by", ["button", "cell"])
def test_a_stale_allow_button_cannot_approve_the_next_call(shown, first_by):
    paid = []
    tool = Tool(lambda: paid.append(1), name="pay", needs_approval=True)
    run = Agent(connect(script=[("pay", {}), ("pay", {}), "Done."]), tools=[tool]).run("Pay.")
    lessonlib.approval(run)
    [form] = shown[0][2]
    first_drawing = form.html
    if first_by == "button":
        press(form, "allow", first_drawing)
    else:
        run.decide(True)
    press(form, "allow", first_drawing)
    assert paid == [1] and run.pending
    press(form, "deny", form.html)
    assert paid == [1] and "Done." in form.html and "You denied pay()" in form.html and "<button" not in form.html
    assert form.html.count("You allowed") == (first_by == "button")
