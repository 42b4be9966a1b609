import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib import connect, scan_skills, score_descriptions
from lessonlib.errors import UserError
from lessonlib.skills.request_lists import read_requests

CSV = 'request,skill\n"Check the output, please",output-check\n写 SQL 查询,sql-style\nHello,\n'
YAML = "- request: Check the output, please\n  skill: output-check\n"
YAML += "- Request: 写 SQL 查询\n  Skills: [sql-style]\n- request: Hello\n"
MEANT = [("Check the output, please", ("output-check",)), ("写 SQL 查询", ("sql-style",)), ("Hello", ())]
NAMES = ["output-check", "sql-style"]


def read(tmp_path, content, name="list.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_requests(tmp_path / name, NAMES)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\n,\n\n"),
        "My requests\n\n" + CSV,
        f"```csv\n{CSV}```".replace("the output", "the\xa0output"),
        "sep=,\n" + CSV,
    ]
    + [CSV.replace(",", separator).replace(f"{separator} please", ", please") for separator in (";", "\t", "|", ", ")]
    + [
        CSV.replace("request,skill", " Request , SKILL").replace("sql-style", "SQL-Style"),
        CSV.replace("Hello,", "Hello,none"),
    ],
    ids=lambda content: ascii(content[:20]),
)
def test_one_list_saved_in_many_ways(tmp_path, content):
    assert read(tmp_path, content) == MEANT


def test_a_request_may_span_lines(tmp_path):
    assert read(tmp_path, 'request,skill\n"Dear all,\nsay ""hi""",sql-style') == [
        ('Dear all,\nsay "hi"', ("sql-style",))
    ]


def test_a_request_may_hold_code_or_be_a_headings_word(tmp_path):
    listed = read(tmp_path, 'request,skill\n"Run\n```sql\nSELECT 1\n```",\nRequest,sql-style\n')
    assert listed == [("Run\n```sql\nSELECT 1\n```", ()), ("Request", ("sql-style",))]


def test_yaml(tmp_path):
    assert read(tmp_path, YAML, "list.YML") == MEANT
    assert read(tmp_path, "requests:\n  - {request: no, skill: ~}", "list.yaml") == [("no", ())]
    noted = "requests:\n- request: Hi  # a greeting\n- request: 'Fix #12'\n"
    assert read(tmp_path, noted, "list.yaml") == [("Hi", ()), ("Fix #12", ())]


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        (CSV.encode("gbk"), "a.csv", "UTF-8"),
        ("Hello,\n", "a.csv", "no heading row"),
        (CSV.replace("sql-style", "sql"), "a.csv", "line 3: no skill is named 'sql'"),
        (CSV.replace('"', ""), "a.csv", "line 2: more cells than headings"),
        (CSV.replace('please"', "please"), "a.csv", "quote is never closed"),
        ('request,skill\n"Fix it,sql-style\nTidy it,sql-style', "a.csv", "line 2: a quote is never closed"),
        ('request,skill\nHello,\n"Fix it,sql-style', "a.csv", "line 3: a quote is never closed"),
        ('request;skill\n"Fix it;\n"Tidy; then go";sql-style\n', "a.csv", "line 2: a quote is never closed"),
        ('request,skill\nHello,\n"Fix" it,sql-style\n', "a.csv", "line 3: .* something follows it"),
        ("request,skill\n", "a.csv", "no requests"),
        ("- request: Hi\n  skil: sql-style", "a.yaml", "entry 1"),
        ("- [", "a.yaml", "cannot be read"),
        ("- request: Hi\n  skill:\n  request: Bye\n  skill:", "a.yaml", "line 3: 'request' stands twice"),
        ("- request: Hi\n  skill:\n  Request: Bye", "a.yaml", "entry 1"),
        ("- request: Hi\n  skill:\n  - request: Bye", "a.yaml", "entry 1"),
        ("Hi: sql-style\nHi: output-check", "a.yaml", "line 2: 'Hi' stands twice"),
        ("requests:\n- request: Hi\nrequests:\n- request: Bye", "a.yaml", "line 3"),
        ("requests:\n- request: Hi\nmore:\n- request: Bye", "a.yaml", "entry 1"),
        ("requests:\n- request: Hi\nrequest: Bye", "a.yaml", "entry 1"),
        ("- request: Fix query #12 today", "a.yaml", "line 1: YAML would cut"),
        (CSV.encode("utf-16-le"), "a.csv", "UTF-8"),
    ],
)
def test_a_bad_list_names_the_cause(tmp_path, content, name, words):
    with pytest.raises(ValueError, match=words):
        read(tmp_path, content, name)


@given(
    st.lists(st.sampled_from(["request", "skill", "request,skill\n", "sql-style", *',;"\n :-[]{}&*a']), max_size=14),
    st.sampled_from(["a.csv", "a.yaml"]),
)
def test_any_list_is_read_or_refused_plainly(tmp_path, pieces, name):
    try:
        assert all(request and set(skills) <= set(NAMES) for request, skills in read(tmp_path, "".join(pieces), name))
    except ValueError as error:
        assert type(error) is UserError and len(str(error).splitlines()) == 1


def test_editing_a_description_changes_the_score_on_any_client():
    skills, requests = (
        scan_skills().only(*NAMES),
        {"Is the output as expected?": "output-check", "Water the garden roses": None},
    )
    assert score_descriptions(skills, requests).summary.startswith("1 hit, 0 misses and 0 false alarms")
    edited = skills.edit("output-check", description="Water roses.")
    assert score_descriptions(edited, requests).summary.startswith("0 hits, 1 miss and 1 false alarm")
    assert len(score_descriptions(skills, requests, connect(script=["No.", "No."])).misses) == 1


@pytest.mark.parametrize("separator", "，、；")
def test_chinese_punctuation_separates_skills(tmp_path, separator):
    assert read(tmp_path, f"请求,技能\n你好，世界,{separator.join(NAMES)}\n") == [("你好，世界", tuple(NAMES))]


def test_a_list_typed_with_wide_commas_is_read(tmp_path):
    assert read(tmp_path, "请求，技能\n写 SQL 查询，sql-style\n") == [MEANT[1]]


@pytest.mark.parametrize(
    ("start", "name"), [(b"PK\x03\x04", "a.xlsx"), (b"PK\x03\x04", "renamed.csv"), (b"\xd0\xcf\x11\xe0", "a.xls")]
)
def test_a_spreadsheets_own_file_is_called_that(tmp_path, start, name):
    with pytest.raises(ValueError, match="spreadsheet's own file.*CSV UTF-8"):
        read(tmp_path, start + b"\0\xff", name)


def test_a_list_past_its_limit_is_refused(tmp_path):
    with pytest.raises(UserError, match="over the limit of 1,048,576 bytes"):
        read(tmp_path, CSV + "Hello,\n" * 150_000)
