"""The Chinese edition says everything in Chinese, and does just what the English one does."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import pytest
from markdown_it import MarkdownIt
from wcwidth import wcswidth

from lessonlib.authoring.editions import catalog_path, read_edition, sentences_of, translations
from lessonlib.authoring.source import source_paths
from lessonlib.i18n import speaking
from lessonlib.locations import stock_course
from lessonlib.messages.json_values import strings
from lessonlib.offline.api.endpoint import OfflineAPI
from tests.helpers.lesson_runner import Session, starts_pytest, stock_lesson

LESSONS = [path.stem[:2] for path in source_paths(stock_course())]
SENTENCE = re.compile(r"[A-Za-z][A-Za-z']*(?:,? [A-Za-z][A-Za-z']*){3,}")
FROM_JSONSCHEMA = re.compile("is a required property|Additional properties are not allowed|is not of type")
CHINESE = re.compile(r"[一-鿿]")


@cache
def chinese(number):
    return read_edition(stock_lesson(number).path, "zh")


@dataclass
class Played:
    requests: list
    replies: list
    shown: list
    statuses: dict


def play(cells, language):
    requests, replies, answer = [], [], OfflineAPI.__call__

    def listen(api, request):
        response = answer(api, request)
        requests.append(request.content)
        replies.append(response.content)
        return response

    with pytest.MonkeyPatch.context() as patch, speaking(language):
        patch.setattr(OfflineAPI, "__call__", listen)
        patch.setenv("LESSONLIB_LANG", language)  # for a server's thread
        session = Session()
        shown = session.run_all(cells)
    return Played(requests, replies, shown, session.statuses)


def letters(text):
    return re.sub(r"[^a-z]", "", text.lower())


def not_ours(played):
    """What travelled, the files that lessons read, and the loop's code, which lesson 5 prints."""
    texts = set()
    for body in {*played.requests, *played.replies}:
        with suppress(ValueError):  # a stream
            texts.update(strings(json.loads(body)))
    folders = [stock_course() / "skills", stock_course() / "notebooks" / "data"]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    texts.update(path.read_text("utf-8", "ignore") for path in [*files, stock_course() / "lessonlib/harness/loop.py"])
    return "|".join(letters(text.replace("\\n", " ")) for text in texts)


@pytest.mark.parametrize("number", LESSONS)
def test_both_editions_send_the_same_requests_and_no_english_of_ours_is_shown(number):
    lesson = chinese(number)
    english = play([cell for cell in stock_lesson(number).code if not starts_pytest(cell.text)], "en")
    translated = play(lesson.code, "zh")
    assert translated.requests == english.requests and translated.replies == english.replies
    assert translated.statuses == {exercise.name: "passed" for exercise in lesson.exercises}
    allowed = not_ours(translated)
    prose = [re.sub(r"(?s)```.*?```|`.*?`|\]\(.*?\)", "|", c.text) for c in lesson.cells if c not in lesson.code]
    shown = FROM_JSONSCHEMA.sub("|", "\n".join(translated.shown))
    on_screen = SENTENCE.findall("\n".join([shown, *prose]).replace("\\n", "\n"))
    assert sorted({sentence for sentence in on_screen if letters(sentence) not in allowed}) == []


@pytest.mark.parametrize("number", LESSONS[1:])
def test_cells_of_the_two_editions_work_together(number):
    """A switch of language keeps the cells that a learner has edited."""
    pairs = list(zip(stock_lesson(number).code, chinese(number).code, strict=True))
    played = play([pair[position % 2] for position, pair in enumerate(pairs)], "zh")
    assert set(played.statuses.values()) == {"passed"} and "⚠" not in "".join(played.shown)


@pytest.mark.parametrize("number", LESSONS)
def test_the_translation_is_whole_and_well_set(number):
    lesson = chinese(number)
    english = {(each.text, each.context) for cell in stock_lesson(number).cells for each in sentences_of(cell)}
    assert not lesson.untranslated and not translations(catalog_path(lesson.path, "zh")).keys() - english
    for cell in lesson.cells:
        if cell.kind in ("markdown", "hint"):
            html = re.sub(r"(?s)<code.*?</code>", "", MarkdownIt().enable("table").render(cell.text))
            assert "*" not in html and CHINESE.search(html), html
            assert cell.kind != "hint" or cell.text.startswith("提示：")
        elif cell.text.startswith("# 猜一猜"):
            question, choices = map(ast.literal_eval, ast.parse(cell.text, mode="eval").body.args)
            assert all(CHINESE.search(text) for text in [question, *choices.values()])
            assert not [choice for choice in choices if re.fullmatch(r"[A-Z][a-z]+\.", choice)]
        elif cell.kind != "check":
            assert [row for row in cell.text.split("\n") if wcswidth(row) > 104] == []
