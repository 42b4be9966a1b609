import json

from support import assistant, body, call, definition, lessonlib, result, user

HOSTILE = '</script><!-- <img src="http://127.0.0.1:9/x" onerror="window.hacked=1"><b>bold</b>'


def test_an_exported_page_shows_markup_as_text_and_loads_nothing(browser, tmp_path):
    first = body(user(HOSTILE), system=HOSTILE, tools=[definition(HOSTILE, HOSTILE)])
    second = first | {"messages": [user(HOSTILE), assistant(call(HOSTILE, HOSTILE)), user(result("other", HOSTILE))]}
    (tmp_path / "log.jsonl").write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n{HOSTILE}")
    assert lessonlib("view", tmp_path / "log.jsonl", "--html", tmp_path / "page.html").returncode == 1
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    assert HOSTILE in page.locator(".pane-system").inner_text() and "line 3" in page.inner_text("body")
    for _ in range(2):
        page.get_by_role("button", name="Next").click()
    assert "Step 3 of 4" in page.inner_text("#picture") and "onerror" in page.inner_text(".pane-messages")
    assert page.locator("img").count() == 0 and page.evaluate("window.hacked") is None and len(fetched) == 1
    assert page.locator("a").first.get_attribute("href").endswith(".ipynb")
