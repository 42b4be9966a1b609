"""What each case says of Claude Code was seen in the request of version 2.1.358, which the last test repeats."""

import json

import pytest

from lessonlib import scan_skills, serve
from lessonlib.messages.json_values import strings
from lessonlib.skills.claude_code import differences
from tests.helpers.real_client import ClaudeCode, ran_sealed
from tests.helpers.support import lessonlib

TEA, HIDDEN = "description: Brew tea.", "description: Brew tea.\ndisable-model-invocation: true"


def skill(header):
    return f"---\n{header}\n---\n\n# Steps\n\nBoil water.\n".encode()


# The file's place, its content, what Claude Code lists, and the words of our warning.
CASES = [
    ("plain/SKILL.md", skill(TEA), "Brew tea.", None),
    ("windows/SKILL.md", b"\xef\xbb\xbf" + skill(TEA).replace(b"\n", b"\r\n"), "Brew tea.", None),
    ("colon/SKILL.md", skill("description: Tea: it's #1."), "Tea: it's #1.", None),
    ("folded/SKILL.md", skill("description: >\n  Brew\n  tea."), "Brew tea.", None),
    ("wrapped/SKILL.md", skill("description: Brew\n  tea.\nargument-hint: [a] [b]"), "Brew tea.", None),
    ("hinted/SKILL.md", skill("description: >\n  Brew tea.\nargument-hint: [a] [b]"), "Steps", "it as “Steps”"),
    ("guests/SKILL.md", skill(f"{TEA}\nwhen_to_use: For guests."), "Brew tea. - For guests.", None),
    ("hidden/SKILL.md", skill(HIDDEN), None, None),
    ("anywhere/SKILL.md", skill(f"{TEA}\npaths: '**'"), "Brew tea.", None),
    ("underscores/SKILL.md", skill(HIDDEN.replace("-", "_")), "Brew tea.", "offer it to the model. Spell the key"),
    ("typo/SKILL.md", skill(HIDDEN.replace("true", "ture")), "Brew tea.", "offer it to the model. Write true"),
    ("blank/SKILL.md", b"\n" + skill(HIDDEN), "---", "offer it to the model. Begin the file"),
    ("comment/SKILL.md", b"<!-- Mine -->\n" + skill(HIDDEN), "&lt;!-- Mine --&gt;", "all the same, as “<!-- Mine"),
    ("broken/SKILL.md", skill(HIDDEN.replace(" tea", "\ntea")), "Steps", "offer it to the model. Write each"),
    ("hash/SKILL.md", skill("description: Brew tea #1."), "Brew tea", "describe it as “Brew tea”"),
    ("dashes/SKILL.md", skill("description: Brew --- tea."), "Brew", "describe it as “Brew”"),
    ("capital/SKILL.md", skill("Description: Brew tea."), "Steps", "“Steps”. Spell the key exactly as description"),
    ("drinks/deep/SKILL.md", skill(TEA), None, "not list it. Move its folder"),
    ("lower/skill.md", skill(TEA), None, "Rename it SKILL.md"),
    ("python/SKILL.md", skill(f"{TEA}\npaths:\n  - '*.py'"), None, "not list it at the start"),
    ("bare/SKILL.md", b"# Steps\n", "Steps", "all the same, as “Steps”"),
    ("twin/SKILL.md", skill("name: plain\ndescription: Pour tea."), "Pour tea.", "all the same, as “Pour tea.”"),
    ("latin/SKILL.md", skill(TEA) + b"Caf\xe9", "Brew tea.", "may list it all the same"),
]


def write(root, cases=CASES):
    for place, content, *_ in cases:
        (root / place).parent.mkdir(parents=True)
        (root / place).write_bytes(content)
    return root


def test_the_command_warns_exactly_where_claude_code_differs(tmp_path):
    problems = json.loads(lessonlib("skills", write(tmp_path / "mine"), "--json").stdout)["problems"]
    said = {each["path"]: f"{each['cause']} {each['fix']}" for each in problems if "Claude Code" in each["cause"]}
    expected = {f"mine/{place}": words for place, _content, _listed, words in CASES if words}
    assert said.keys() == expected.keys()
    assert [place for place, words in expected.items() if words not in said[place]] == []


@pytest.mark.parametrize("content", [skill(HIDDEN).decode().encode("utf-16"), skill(HIDDEN).replace(b"\n", b"\r")])
def test_a_file_that_only_we_can_read_is_warned_of(tmp_path, content):
    write(tmp_path, [("tea/SKILL.md", content)])
    [warning] = differences(tmp_path, scan_skills(tmp_path))
    assert "offer it, garbled" in warning.cause


@pytest.mark.parametrize("root", [".", ".claude/skills", ".claude/skills/tea", ".claude/skills/tea/SKILL.md"])
def test_a_well_placed_skill_is_fine_from_any_root_and_paths_are_no_fault(tmp_path, root):
    write(tmp_path, [(".claude/skills/tea/SKILL.md", skill(f"name: tea\n{TEA}\npaths: '*.py'"))])
    done = lessonlib("skills", tmp_path / root)
    assert (done.returncode, done.stdout.count("Warning"), done.stdout.count("because it has paths")) == (0, 1, 1)


def test_claude_code_lists_what_the_cases_say(request, tmp_path):
    if ran_sealed(request):
        return
    client = ClaudeCode(tmp_path)
    write(client.home / ".claude" / "skills")
    with serve() as server:
        client.ask(server.url, "Hello")
    lines = [line for text in strings(server.trace.requests) for line in text.splitlines()]
    for place, _content, listed, _words in CASES:
        entry = f"- {place.split('/')[-2]}: "
        assert next((line.removeprefix(entry) for line in lines if line.startswith(entry)), None) == listed, place
