from lessonlib.views.text_tables import text_grid


def test_a_text_table_aligns_chinese():
    assert text_grid(["名称", "n"], [["tea", 1], ["茶", 22]], right=[1]) == "名称   n\ntea    1\n茶    22"
