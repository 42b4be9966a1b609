import jinja2
import pytest

from lessonlib.views.markup import _Compiled


@pytest.mark.parametrize("fault", ["damaged", "gone"])
def test_a_broken_cache_of_templates_costs_only_time(tmp_path, fault):
    def render():
        loader = jinja2.DictLoader({"sum": "{{ 1 + 1 }}"})
        return jinja2.Environment(loader=loader, bytecode_cache=_Compiled(str(tmp_path))).get_template("sum").render()

    render()
    [kept] = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:30])
    if fault == "gone":
        kept.unlink()
        tmp_path.rmdir()
    assert render() == "2"
