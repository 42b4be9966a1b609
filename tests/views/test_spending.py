"""A report opens with the cost and where the tokens went, and gives each figure once."""

import re

import pytest

from lessonlib import audit, cache_strip
from lessonlib.views.stepper.page import page
from tests.helpers.support import MARK, assistant, body, call, definition, prose, result, user
from tests.helpers.traffic import captured, sent, tool_loop, usage


def rows(findings):
    """The tokens and dollars of each row, in each of the two tables."""
    tables = repr(findings).split("\n\n")[1:3]
    found = [re.findall(r"(?m)^(.+?)  +([\d,]+) +<?\$([\d.]+)", table) for table in tables]
    return [{label: (int(n.replace(",", "")), float(cost)) for label, n, cost in table} for table in found]


def two_tools(**fields):
    fields |= {"tools": [definition("read"), definition("grep")], "system": prose(5000), "cache_control": MARK}
    first = [user("Go."), assistant(call("a", "read")), user(result("a", prose(9000, "jam")))]
    second = [*first, assistant(call("b", "grep")), user(result("b", prose(2000, "bun")))]
    return sent(body(first[0], **fields), body(*first, **fields), body(*second, **fields))


def test_each_kind_and_tool_is_priced_as_it_was_written_and_read():
    trace = two_tools()
    kinds, tools = rows(audit(trace))
    assert kinds["system prompt"] == pytest.approx((15_000, 5000 * (1.25 + 0.2) * 3e-6), rel=0.01)
    assert tools["read"] == pytest.approx((18_000, 9000 * (1.25 + 0.1) * 3e-6), rel=0.02)
    assert tools["grep"] == pytest.approx((2100, 2000 * 1.25 * 3e-6), rel=0.04)
    assert [*kinds][:2] == ["tool results", "system prompt"] and [*tools] == ["read", "grep"]
    billed = sum(each.usage.total + each.usage.output for each in trace.exchanges)
    assert sum(tokens for tokens, _ in kinds.values()) == pytest.approx(billed, abs=3)
    assert sum(cost for _, cost in kinds.values()) == pytest.approx(trace.cost, abs=0.0004)


def test_with_no_finding_every_form_of_the_report_still_opens_with_the_cost():
    trace = two_tools()
    findings, cost = audit(trace), f"${trace.cost:.4f}"
    assert findings == [] and cost in repr(findings).splitlines()[0]
    for html in (findings.as_view().html, page(trace, findings, "log")):
        assert html.index(cost) < html.index("tool results") < html.index("No findings.")


def test_searches_and_dearer_terms_are_in_the_rows(tmp_path):
    reply = usage(0, 0, 10_007, output_tokens=1000, speed="fast", server_tool_use={"web_search_requests": 3})
    findings = audit(captured(tmp_path, [body(user(prose(10_000)))], [reply]))
    costs = {label: cost for label, (_, cost) in rows(findings)[0].items()}
    expected = {"user's words": 0.06, "output": 0.03, "the server's own work": 0.03}
    assert {label: costs[label] for label in expected} == pytest.approx(expected, abs=0.0002)


def test_no_view_gives_dollars_for_a_model_with_no_known_price(capsys):
    trace = two_tools(model="claude-sonnet-9")
    findings = audit(trace)
    cache_strip(trace)
    before_steps, _, after_steps = re.sub(r"(?s)<script.*?</script>", "", page(trace, findings, "")).partition("Steps")
    assert findings.cost is None and re.search(r"tool results +[\d,]+ +\d+%", repr(findings))
    for shown in (repr(findings), capsys.readouterr().out, before_steps, after_steps):
        assert "The cost is unknown" in shown and "$" not in shown


def test_a_finding_gives_each_figure_once():
    findings = audit(sent(*(body(system=f"{n} {prose(5000)}", cache_control=MARK) for n in range(3))))
    [found] = findings
    for shown in (repr(findings), findings.as_view().html):
        below = shown.partition("1 finding.")[2]
        assert [below.count(figure) for figure in (f"{found.tokens:,}", f"${found.saving:.4f}", "$")] == [1, 1, 1]


def test_many_tools_are_summed_in_a_last_row():
    tools = [definition(f"tool_{n}", prose(100 + n)) for n in range(12)]
    kinds, by_tool = rows(audit(sent(*tool_loop([], tools=tools))))
    assert len(by_tool) == 9 and [*by_tool][-1] == "4 other tools"
    assert sum(tokens for tokens, _ in by_tool.values()) == kinds["tool definitions"][0]
