import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from benchmarks.long_traces import conversation
from lessonlib import audit, open_trace
from lessonlib.views.stepper.page import page as page_html
from tests.helpers.support import (
    MARK,
    assistant,
    body,
    call,
    definition,
    full_run,
    lessonlib,
    prose,
    result,
    text,
    user,
)
from tests.helpers.viewing import HOSTILE, HOSTILE_RUN, UNFOLD_ALL, offline_page, steps_and_searches


@pytest.fixture
def page_of(tmp_path):
    def write(*bodies):
        (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, bodies)))
        trace = open_trace(tmp_path / "log.jsonl")
        (tmp_path / "page.html").write_text(page_html(trace, audit(trace), HOSTILE), encoding="utf-8")
        return tmp_path / "page.html"

    return write


def test_it_steps_and_searches_shows_markup_as_text_and_loads_nothing(browser, tmp_path):
    exec(f"{HOSTILE_RUN}run.trace.save({str(tmp_path / 'run.jsonl')!r})", {})
    with (tmp_path / "run.jsonl").open("a") as file:
        file.write(HOSTILE)
    assert lessonlib("view", tmp_path / "run.jsonl", "--html", tmp_path / "page.html").returncode == 1
    with offline_page(browser, tmp_path / "page.html") as page:
        steps_and_searches(page.locator(".lessonlib-viewer"))
        assert "run.jsonl, line 6" in page.inner_text("body")
    with offline_page(browser, tmp_path / "page.html", java_script_enabled=False) as page:
        expect(page.locator(".pane-system")).to_contain_text(HOSTILE)
        expect(page.get_by_text("let this file run its script")).to_be_visible()


def test_the_search_takes_real_keys_and_tab_leaves_it(browser, page_of):
    with offline_page(browser, page_of(body(user("Low tide.")))) as page:
        page.get_by_label("Find text").focus()
        page.keyboard.type("low tidee")
        page.keyboard.press("Backspace")
        expect(page.locator("mark")).to_have_text("Low tide")
        page.keyboard.press("Tab")
        expect(page.get_by_label("Go to request")).to_be_focused()


def test_it_opens_on_the_main_conversation_and_links_each_fault_to_its_block(browser, page_of):
    def turn(day, *messages):
        return body(*messages, system=[text("A helper."), text(day), text(prose(2000), MARK)])

    unpaired = [user("Go."), assistant(call(HOSTILE, HOSTILE)), user("Well?")]
    path = page_of(body(user("Write a title.")), turn("Monday", user("Go.")), turn("Tuesday", *unpaired))
    with offline_page(browser, path) as page:
        expect(page.locator(".sentence")).to_contain_text("Request 2 goes out")
        expect(page.locator(".row")).to_have_count(2)
        page.get_by_label("Conversation").select_option(label="conversation 1")
        expect(page.locator(".pane-messages")).to_contain_text("Write a title.")
        assert not page.locator("a").count() and "Lesson 3 of the context workbook" in page.inner_text("body")
        for link in page.get_by_role("button", name="Go to system.1").all():
            link.click()
            expect(page.locator(".sought")).to_contain_text("Tuesday")
            page.get_by_role("button", name="Back").click()
        page.get_by_role("button", name="Go to messages.1.content.0").click()
        expect(page.locator(".sought")).to_contain_text(HOSTILE)


def test_the_map_is_to_scale_and_a_long_one_still_goes_to_a_block(browser, page_of, tmp_path):
    path = page_of(body(user(text(prose(96)), text(prose(300), MARK)), system=prose(199)))
    with offline_page(browser, path) as page:
        system, first, second = (bar.bounding_box()["width"] for bar in page.locator(".bar .segment:not(.added)").all())
        assert (system / first, second / first) == pytest.approx((2, 3), rel=0.02)
        expect(page.locator(".bar .marked")).to_have_count(1)
    lines = conversation(tmp_path / "long.jsonl", 60).read_text().splitlines()
    with offline_page(browser, page_of(*map(json.loads, lines))) as page:
        assert page.locator(".overview").bounding_box()["y"] < page.locator(".headline").bounding_box()["y"]
        page.locator(".rows").hover()
        page.mouse.wheel(0, 5000)
        page.locator(".row").last.locator(".segment").nth(50).click()
        expect(page.locator(".sentence")).to_contain_text("Request 60")
        expect(page.locator(".folded .sought")).to_be_visible()


def test_the_map_marks_the_same_rows_whichever_way_a_step_is_reached(browser, page_of, tmp_path):
    lines = conversation(tmp_path / "short.jsonl", 4).read_text().splitlines()
    with offline_page(browser, page_of(*map(json.loads, lines))) as page:
        seen = {}
        for number in [1, 2, 3, 4, 2, 4, 1, 3]:
            page.locator("[name=request]").fill(str(number))
            expect(page.locator(".row.current .label")).to_have_text([str(number)])
            expect(page.locator(".row.later .label")).to_have_text([str(later) for later in range(number + 1, 5)])
            assert page.inner_html(".rows") == seen.setdefault(number, page.inner_html(".rows"))


def test_raw_json_is_as_it_was_sent_whatever_it_holds(browser, page_of):
    blanks = "<!--0--> <!--data--> <!--row--> $& $1"
    odd = {"b": 1.0, "2": 10**30, "1": [[], {}, [{}]], "\0text 1": "\0text 1", 'a":\\': ["\0list 0", ",", blanks * 9]}
    request = body(user(blanks), assistant(call("c1", **odd)), user(result("c1", "Done.")), system=blanks * 9, odd=odd)
    with offline_page(browser, page_of(request)) as page:
        expect(page.locator(".picture .pane-messages .text").first).to_contain_text(blanks)
        page.get_by_role("button", name="Raw JSON").click()
        assert page.locator("pre").text_content() == json.dumps(request, indent=2)


def test_search_finds_what_where_finds(browser, page_of):
    found = json.dumps({"path": "C:\\quay\\café"})
    first = body(user("Go."), tools=[definition("ring_up")], metadata={"user_id": "harbour-7"})
    second = first | {
        "messages": [user("Go."), assistant(call("toolu_42", note='say "aye"')), user(result("toolu_42", found))]
    }
    path = page_of(first, second)
    trace = open_trace(path.with_name("log.jsonl"))
    with offline_page(browser, path) as page:
        for wanted in ("ring_up", "toolu_42", 'say "aye"', '"type": "object"', "harbour-7", "quay\\café", "absent"):
            carriers = [str(n) for n, places in enumerate(trace.places(wanted), 1) if places]
            assert bool(carriers) == (wanted != "absent")
            page.get_by_label("Find text").fill(wanted)
            words = f"carry the text: {'–'.join(carriers)}." if carriers else "No block holds this text."
            expect(page.get_by_role("status")).to_contain_text(words)


def test_a_link_to_a_cache_break_opens_at_the_change(browser, page_of):
    def on(day):
        return body(system=[text(f"{prose(6000)} Today is {day}. {prose(3000)}", MARK)])

    with offline_page(browser, page_of(on("Monday"), on("Tuesday"))) as page:
        page.get_by_role("button", name="Go to system.0").first.click()
        expect(page.locator("mark")).to_have_text("Tuesday.")
        expect(page.locator("mark")).to_be_in_viewport()


def test_the_legend_lists_what_is_drawn_and_a_stale_notice_goes(browser, page_of):
    sent = body(user("Go."))
    with offline_page(
        browser, page_of({"request": {"body": sent}, "response": {"body": assistant(text("Aye."))}})
    ) as page:
        expect(page.locator(".legend > span")).to_have_text(["added by the API", "user"])
        page.get_by_label("Go to request").press_sequentially("99")
        expect(page.get_by_role("status")).to_have_text("There is no request 99.")
        page.get_by_role("button", name="Next").click()
        expect(page.locator(".legend > span")).to_have_text(
            ["added by the API", "user", "model", "waits for the next request"]
        )
        expect(page.locator(".notice")).to_be_empty()


def test_a_text_is_folded_only_if_it_has_more_to_show(browser, page_of):
    short, long = "How many days does a customer have to ask for a refund?", f"{prose(20)} The end."
    path = page_of(body(user(short), assistant(long), user("One."), assistant("Two."), user("Three.")))
    for has_script in (True, False):
        with offline_page(browser, path, java_script_enabled=has_script) as page:
            history = page.locator(".pane-messages")
            expect(history.get_by_text(short)).to_be_visible()
            expect(history.locator(".block summary")).to_contain_text(["tea…"])
            assert history.locator(".block summary").count() == 1
            history.locator(".block summary").click()
            expect(history.get_by_text(long)).to_be_visible()


def test_on_a_phone_what_changes_is_in_sight_of_the_buttons(browser, tmp_path):
    run = full_run()[0].decide(True)
    (tmp_path / "page.html").write_text(page_html(run.trace, audit(run), "run"), encoding="utf-8")
    with offline_page(browser, tmp_path / "page.html", viewport={"width": 390, "height": 740}) as page:
        page.locator(".lessonlib-viewer").evaluate("viewer => viewer.scrollIntoView()")
        for _ in range(int(page.get_by_role("slider").get_attribute("max")) - 1):
            page.get_by_role("button", name="Next").click()
            expect(page.locator(".active .pane-messages .head").last).to_be_in_viewport()


TEXTS = st.builds(lambda piece, times: piece * times, st.text(min_size=1, max_size=12), st.sampled_from([1, 9, 700]))


@pytest.fixture
def window(browser, page_of):
    """One for all of a property's examples, since opening a window takes longer than trying one."""
    with offline_page(browser, page_of(body(user("Go.")))) as page:
        yield page


@settings(max_examples=20)
@given(st.lists(TEXTS, min_size=3, max_size=3), st.integers(1, 30), st.integers(1, 20))
def test_every_character_of_every_block_can_be_reached(window, page_of, texts, tools, turns):
    def some(n):
        return f"{n}:{texts[n % 3]}."

    history = [user(some(0))]
    for n in range(turns):
        history += [assistant(text(some(n)), call(f"c{n}", note=some(n + 1))), user(result(f"c{n}", some(n + 2)))]
    request = body(
        *history,
        tools=[definition(f"t{n}", some(n)) for n in range(tools)],
        system=[*map(text, map(some, range(tools)))],
    )
    path = page_of(request)
    window.goto(path.as_uri())
    viewer = window.locator(".lessonlib-viewer")
    expect(viewer).to_contain_text("Request 1 of 1")
    window.add_style_tag(content=".picture { content-visibility: hidden }")  # finding a font for each character is slow
    shown = viewer.evaluate(UNFOLD_ALL)
    for block in open_trace(path.with_name("log.jsonl")).exchanges[0].request.blocks():
        assert block.data.get("description", block.text) in shown, block.path
    window.get_by_role("button", name="Raw JSON").click()
    assert json.loads(viewer.locator("pre").text_content()) == request
