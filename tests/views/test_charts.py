import pytest

import lessonlib
from lessonlib.messages.models import AS_OF


@pytest.mark.parametrize(("value", "figure"), [(1, "1 token"), (0, "0 tokens"), (1200, "1,200 tokens")])
def test_a_chart_counts_its_tokens(shown, value, figure):
    lessonlib.chart({"tea": value}, unit="tokens")
    assert shown[0][1] == f"tea: {figure}"


@pytest.mark.parametrize("unit", ["$", "tokens"])
def test_a_chart_of_costs_gives_the_date_of_the_prices(capsys, unit):
    lessonlib.chart(lambda n: {"cost": n}, unit=unit, over=[1, 2])
    assert (str(AS_OF) in capsys.readouterr().out) == (unit == "$")


def test_a_long_table_says_how_many_rows_it_leaves_out_and_its_text_has_them_all(shown):
    lessonlib.table([{"n": f"row {n}"} for n in range(1003)])
    html, text, _ = shown[0]
    assert "row 999" in html and "row 1000" not in html and "and 3 more" in html and text.endswith("row 1002")
