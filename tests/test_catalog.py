"""The library's Chinese: whole, current, and never in a request."""

import ast
import json
import re
from pathlib import Path
from string import Formatter

import pytest
from wcwidth import wcswidth

import lessonlib
from lessonlib import Agent, Tool, audit, cache_strip, chart, connect, open_trace, scan_skills, show, where
from lessonlib.cli import main
from lessonlib.i18n import CATALOGS, LANGUAGE_VARIABLE, N_, _, join_names, join_sentences, speaking
from tools import translations

PACKAGE = Path(lessonlib.__file__).parent
CHINESE = re.compile("[\u4e00-\u9fff]")
ENGLISH_SENTENCE = re.compile(r"[A-Za-z]+( [a-z]+){3}")


def first(forms):
    return forms if isinstance(forms, str) else forms[0]


def fields(text):
    return {part[1:] for part in Formatter().parse(text) if part[1] is not None}


@pytest.fixture(scope="module")
def sentences():
    return {first(entry.id) for entry in translations.library_sentences() if entry.id}


@pytest.fixture(scope="module")
def catalog():
    entries = translations.read(CATALOGS / "zh.po")
    return {first(entry.id): "" if entry.fuzzy else first(entry.string) for entry in entries if entry.id}


@pytest.fixture(scope="module")
def trees():
    return {path: ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


@pytest.fixture
def chinese(monkeypatch):
    monkeypatch.setenv(LANGUAGE_VARIABLE, "zh")


@pytest.fixture
def skills(tmp_path):
    files = {"tides": "---\nname: tides\ndescription: Look up harbour tides.\n---\nRead the table.", "bare": "Hello."}
    for name, text in files.items():
        (tmp_path / "skills" / name).mkdir(parents=True)
        (tmp_path / "skills" / name / "SKILL.md").write_text(text)
    return tmp_path / "skills"


def test_every_sentence_has_a_current_translation(sentences, catalog):
    assert sorted(text for text in sentences if not catalog.get(text)) == [], "Run: python -m tools.translations"


def test_no_translation_is_left_over(sentences, catalog):
    assert sorted(catalog.keys() - sentences) == [], "Run: python -m tools.translations"


def test_a_translation_has_the_same_fields(catalog):
    assert [text for text, said in catalog.items() if said and fields(text) != fields(said)] == []


def test_no_sentence_is_copied_over_in_english(catalog):
    assert [said for said in catalog.values() if ENGLISH_SENTENCE.search(said) and not CHINESE.search(said)] == []


def calls_to(names, node):
    return [each for each in ast.walk(node) if isinstance(each, ast.Call) and getattr(each.func, "id", "") in names]


def test_every_marked_sentence_is_found(sentences, trees):
    """Babel passes over one that stands inside an f-string."""
    for path, tree in trees.items():
        for call in calls_to(("_", "N_", "ngettext"), tree):
            assert not isinstance(call.args[0], ast.JoinedStr), f"{path}:{call.lineno}"
            if isinstance(call.args[0], ast.Constant):
                assert call.args[0].value in sentences, f"{path}:{call.lineno}"


def test_a_sentence_is_given_each_of_its_fields(trees):
    for path, tree in trees.items():
        for call in ast.walk(tree):
            marked = getattr(call.func, "value", None) if isinstance(call, ast.Call) else None
            if getattr(getattr(marked, "func", None), "id", "") in ("_", "N_") and call.func.attr == "format":
                given = {keyword.arg for keyword in call.keywords}
                if isinstance(marked.args[0], ast.Constant) and None not in given:
                    assert {name for name, *_form in fields(marked.args[0].value)} <= given, f"{path}:{call.lineno}"


def test_nothing_is_translated_on_import(trees):
    for path, tree in trees.items():
        statements = [*tree.body, *(each for node in tree.body if isinstance(node, ast.ClassDef) for each in node.body)]
        for statement in statements:
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                assert not calls_to(("_", "ngettext", "count"), statement), f"{path}:{statement.lineno}"


def test_pieces_are_joined_as_each_language_joins_them():
    assert join_sentences("One.", "", "Two.") == "One. Two."
    assert join_sentences("一。", "二。", "Three.", "四。") == "一。二。Three. 四。"
    assert join_names("ab") == "a, b"
    with speaking("zh"):
        assert join_names("ab") == "a、b"


def test_a_marked_sentence_is_english_until_it_is_shown(chinese):
    marked = N_("{what} is not UTF-8 text.").format(what=N_("The body of {name}").format(name="{tides}"))
    assert marked == "The body of {tides} is not UTF-8 text."
    assert _(marked) == "{tides} 的正文不是 UTF-8 文本。"


def columns(line):
    """Where on screen each cell of a text table begins."""
    return [wcswidth(line[: cell.start()]) for cell in re.finditer(r"(?<![^ ])(?<![^ ] )[^ ]", line)]


def test_views_speak_chinese_and_their_tables_line_up(chinese, skills, capsys):
    run = Agent(connect(), skills=scan_skills(skills)).run("Look up the harbour tides")
    show(run)
    assert "请求 1 发出。模型看到的就是这些" in (steps := capsys.readouterr().out)
    assert "作者：用户" in steps and "分才会加载。" in steps and "。 " not in steps

    where(run, "Read the table.", "没发过的话")
    heading, body, unsent = capsys.readouterr().out.splitlines()
    assert "请求 2" in heading and "未发送" in body and "messages" in body
    assert columns(heading) == columns(body) == columns(unsent) and len(columns(heading)) == 3

    cache_strip(run)
    heading, row, *notes = capsys.readouterr().out.splitlines()
    assert heading.split() == ["请求", "读取", "写入", "未缓存", "有效期", "费用"]
    assert columns(heading)[:4] + columns(heading)[5:] == columns(row)[:5]  # it wrote nothing, so has no lifetime
    assert not ENGLISH_SENTENCE.search("\n".join([row, *notes, repr(audit(run))]))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: connect(live="yes"),
        lambda: Agent(connect(), max_steps=-1),
        lambda: Agent(connect()).run(""),
        lambda: Agent("client"),
        lambda: Tool(3),
        lambda: chart([1]),
        lambda: show(3),
        lambda: open_trace("nowhere.jsonl"),
        lambda: connect().trace.save("no/such/folder.jsonl"),
        lambda: lessonlib.solution("99", "loader"),
    ],
)
def test_an_error_follows_the_language(mistake):
    def message(language):
        with speaking(language), pytest.raises((TypeError, ValueError)) as raised:
            mistake()
        return str(raised.value)

    assert CHINESE.search(message("zh")) and not ENGLISH_SENTENCE.search(message("zh"))
    assert message("en").isascii()


def test_a_skills_error_is_sent_in_english_and_shown_in_both(chinese, skills):
    with pytest.raises(ValueError, match="^The skill bare could not be read. The file has no frontmatter") as raised:
        scan_skills(skills).load("bare")
    assert not CHINESE.search(f"{raised.value} {raised.value!r}")
    assert raised.value.__notes__[0].startswith("无法读取技能 bare。文件没有头部。请")


def test_what_a_loader_tool_or_gate_raises_travels_in_english(skills):
    def draw():
        chart([1])

    def judged():
        pass

    def gate(call):
        return chart([1]) if call.name == "judged" else "allow"

    def requests():
        script = [[("load_skill", {"name": "bare"}), ("draw", {}), ("judged", {})], "Done."]
        agent = Agent(connect(script=script), tools=[Tool(draw), Tool(judged)], skills=scan_skills(skills), gate=gate)
        return agent.run("Go.").requests

    english = requests()
    assert [block["is_error"] for block in english[1]["messages"][-1]["content"]] == [True] * 3
    with speaking("zh"):
        assert requests() == english


@pytest.mark.parametrize("command", [[], ["lab"], ["init"], ["status"], ["reset"], ["skills"], ["view"], ["serve"]])
def test_help_follows_the_working_copy(command, tmp_path, monkeypatch, capsys):
    (tmp_path / ".lessonlib.json").write_text('{"language": "zh"}')
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(LANGUAGE_VARIABLE, raising=False)
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    ours = " ".join(capsys.readouterr().out.split()).replace("show this help message and exit", "")
    assert CHINESE.search(ours) and not ENGLISH_SENTENCE.search(ours)


def test_the_report_on_skills_is_chinese_and_its_json_keeps_the_causes(chinese, skills, capsys):
    assert main(["skills", str(skills), "--try", "harbour tides"]) == 1
    report = capsys.readouterr().out
    assert "未加载：skills/bare/SKILL.md\n  文件没有头部。请" in report and "  加载：" in report
    main(["skills", str(skills), "--json"])
    assert json.loads(capsys.readouterr().out)["problems"][0]["cause"] == "The file has no frontmatter."


@pytest.mark.parametrize(("language", "tag", "problem"), [("zh", "zh-Hans", "行：不是 JSON"), ("en", "en", "not JSON")])
def test_a_page_names_its_language(language, tag, problem, tmp_path, capsys):
    saved, page = tmp_path / "run.jsonl", tmp_path / "run.html"
    Agent(connect()).run("Hello").trace.save(saved)
    saved.write_bytes(saved.read_bytes() + b"broken\n")
    main(["view", str(saved), "--html", str(page), "--lang", language])
    assert problem in capsys.readouterr().out
    assert f'<html lang="{tag}">' in page.read_text(encoding="utf-8")
