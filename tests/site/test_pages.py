"""The readable pages, in both editions."""

import re
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from lessonlib.authoring.source import read_lesson, source_paths
from lessonlib.i18n import LANGUAGES
from tests.helpers.viewing import UNFOLD_ALL, reaches_every_control, tab_to
from tools.site.places import LITE, MAX_PAGE_BYTES, MAX_SITE_BYTES, ROOT, edition_folder, readable_pages, size_of
from tools.site.visiting import visiting

PHONE = {"width": 390, "height": 800}
LESSONS = [path.stem for path in source_paths(ROOT)]
editions = pytest.mark.parametrize("language", LANGUAGES)


def html_of(site, language, name):
    return (site / edition_folder(language) / f"{name}.html").read_text(encoding="utf-8")


def test_the_site_and_each_page_are_within_their_sizes(site):
    assert size_of(site) <= MAX_SITE_BYTES == 70_000_000
    assert len(readable_pages(site)) == len(LANGUAGES) * (len(LESSONS) + 2)
    assert max(page.stat().st_size for page in readable_pages(site)) <= MAX_PAGE_BYTES == 500_000


def test_every_link_within_the_site_is_relative_and_leads_somewhere(site):
    for page in readable_pages(site):
        links = [urlsplit(unescape(link)) for link in re.findall(r'<\w+ [^>]*href="([^"]*)"', page.read_text("utf-8"))]
        assert len(links) > 5
        for link in (link for link in links if not link.scheme):
            target = (page.parent / link.path).resolve() if link.path else page
            assert target.is_file() and target.is_relative_to(site), f"{page.name}: {link.geturl()}"
            assert not link.fragment or f'id="{link.fragment}"' in target.read_text("utf-8")
            for notebook in parse_qs(link.query).get("path", []):
                cells = (site / LITE / "files" / notebook).read_text("utf-8")
                assert all(f'"id": "{id}"' in cells for id in parse_qs(link.query).get("cell", []))


@editions
def test_each_lesson_is_listed_and_leads_to_its_neighbours_its_notebook_and_its_other_edition(site, language):
    for number, name in enumerate(LESSONS):
        html = html_of(site, language, name)
        assert f'href="{name}.html"' in html_of(site, language, "index")
        assert re.findall(r'rel="prev" href="(\w+)', html) == LESSONS[:number][-1:]
        assert re.findall(r'rel="next" href="(\w+)', html) == LESSONS[number + 1 :][:1]
        notebooks = set() if name == "17_mcp_and_hooks" else {f"{language}/{name}.ipynb"}
        assert set(re.findall(r';path=([^"&]+)', html)) == notebooks
        assert f'href="{"zh/" if language == "en" else "../"}{name}.html" rel="alternate"' in html


@editions
def test_no_page_holds_a_solution(site, language):
    for path in source_paths(ROOT):
        answers = re.findall(r'(?s)class="answer cell".*?</pre>', html_of(site, language, path.stem))
        cells = [cell for exercise in read_lesson(path).exercises for cell in exercise.answers]
        assert len(answers) == len(cells)
        for html, cell in zip(answers, cells, strict=True):
            shown = unescape(re.sub("<[^>]+>", "", html))
            rows = [row for row in cell.text.split("\n") if not row.lstrip().startswith("#") and row not in cell.stub]
            assert max(rows, key=len) not in shown and "SOLUTION" not in shown


@editions
def test_on_a_phone_each_page_fits_and_each_stepper_starts(visit, address, language):
    page, errors = visit(viewport=PHONE).context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    for name in ["index", *LESSONS]:
        page.goto(f"{address}{edition_folder(language)}{name}.html")
        expect(page.locator(".lessonlib-viewer")).to_have_count(page.locator(".output:has(script)").count())
        page.evaluate("document.querySelectorAll('.cell > details').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], name
    assert errors == []


@pytest.mark.parametrize(("path", "forward"), [("index.html", "Next"), ("zh/index.html", "下一步")])
def test_on_a_phone_the_front_pages_demo_keeps_what_changes_in_sight_and_ends_on_the_answer(visit, path, forward):
    page = visit(viewport=PHONE).open(path)
    viewer = page.locator(".lessonlib-viewer")
    tab_to(viewer.get_by_role("button", name=forward))
    for holds_body in [False, True, True, True]:
        page.keyboard.press("Enter")
        expect(viewer.locator(".sentence")).to_be_in_viewport(ratio=1)
        expect(viewer.locator(".moved").last).to_be_in_viewport(ratio=0.9)
        assert ("30 days" in viewer.locator(".pane-messages").text_content()) == holds_body
    expect(viewer.get_by_role("button", name=forward)).to_be_disabled()
    expect(viewer.locator(".moved")).to_contain_text(re.compile("assistant.*30 days", re.S))
    viewer.evaluate(UNFOLD_ALL)
    assert "30 days" not in viewer.locator(".pane-system").text_content()


def test_tab_reaches_every_control_of_a_lessons_stepper(visit):
    reaches_every_control(visit().open("04_subagent_boundaries.html").locator(".lessonlib-viewer").first)


@editions
def test_the_front_page_has_one_title_and_every_lesson_in_a_group(visit, language):
    page = visit().open(f"{edition_folder(language)}index.html")
    expect(page.get_by_text(page.title(), exact=True)).to_have_count(1)
    links = page.locator(".group:has(h3) li a").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert links == [f"{name}.html" for name in LESSONS[1:]] and page.locator(".group").count() > 3


@editions
def test_each_page_lists_its_sections_and_says_where_a_slider_or_the_debugger_is(site, language):
    asking = []
    for name in [*LESSONS, "offline-model"]:
        html = html_of(site, language, name)
        assert re.findall(r'<li class="h\d"><a href="#([^"]+)', html) == re.findall(r'<h[23] id="([^"]+)', html) != []
        asking += [text for text in re.findall("<p>.*</p>", html) if re.search("slider|滑块|debugger|调试器", text)]
    assert asking and [text for text in asking if not re.search("[:：]</a>", text)] == []


def test_a_prediction_and_a_hint_wait_for_a_click_and_a_control_asks_for_the_button(visit):
    page = visit().open("05_permission_gates.html")
    prediction, hint = page.locator(".prediction").first, page.locator(".text details", has_text="Hint").first
    assert not re.search("[✓✗]|sealed", prediction.inner_text())
    prediction.locator("summary").first.click()
    assert len(re.findall("[✓✗]", prediction.inner_text())) == 1
    assert hint.inner_text().strip() == "Hint"
    hint.locator("summary").click()
    expect(hint.locator("p").first).to_be_visible()
    approval = page.locator(".cell", has_text="approval(waiting")
    expect(approval).to_contain_text("Its controls are in the notebook")
    expect(approval).not_to_contain_text("run this cell")
    expect(approval.get_by_role("link", name="Run in your browser")).to_be_visible()


def test_a_page_follows_the_dark_scheme(visit):
    brightness = "getComputedStyle(document.body).color.match(/\\d+/)[0]"
    light, dark = (int(visit(color_scheme=each).open("index.html").evaluate(brightness)) for each in ("light", "dark"))
    assert light < 60 and dark > 200


def test_a_visit_notices_a_request_that_leaves_the_site(browser, address):
    outside = address.replace("/any/", "/other/")
    with visiting(browser, address) as visit:
        visit.open("index.html").evaluate("async url => { await fetch(url) }", outside)
        assert visit.asked_elsewhere == [outside]
