"""axe-core finds nothing serious, in either theme."""

import pytest

from lessonlib import audit
from lessonlib.views.stepper.page import page as page_html
from tests.helpers.viewing import HOSTILE_RUN
from tools.site.downloads import npm_package

# A sample, since a long page takes axe-core some seconds.
PAGES = ["index", "zh/index", "offline-model", "05_permission_gates", "06_cache_blocks", "16_what_the_server_keeps"]
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(rule => ["serious", "critical"].includes(rule.impact))
    .flatMap(rule => rule.nodes.map(node => `${rule.id}: ${node.html.slice(0, 150)} ${node.failureSummary}`))"""
themes = pytest.mark.parametrize("theme", ["light", "dark"])


def serious_faults(page):
    page.evaluate((npm_package("axe-core") / "axe.min.js").read_text(encoding="utf-8"))
    return page.evaluate(SERIOUS)


@themes
@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_no_serious_fault(visit, name, theme):
    assert serious_faults(visit(color_scheme=theme).open(f"{name}.html")) == []


def test_wide_tables_have_none_on_a_phone(visit):
    assert serious_faults(visit(viewport={"width": 390, "height": 800}).open("zh/13_five_surfaces.html")) == []


@themes
def test_the_stepper_has_none_as_it_searches_and_shows_json_and_a_fault_would_be_found(visit, theme):
    names = {}
    exec(HOSTILE_RUN, names)
    page = visit(color_scheme=theme).context.new_page()
    page.set_content(page_html(names["run"].trace, audit(names["run"]), "run"))
    page.get_by_label("Find text").fill("never delete")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Raw JSON").click()
    assert serious_faults(page) == []
    page.locator("[name=step]").evaluate("slider => slider.removeAttribute('aria-label')")
    assert [fault.partition(":")[0] for fault in serious_faults(page)] == ["label"]
