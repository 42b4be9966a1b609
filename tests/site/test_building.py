"""What the build promises before it downloads anything."""

import json
import re

import pytest
from babel.messages.extract import extract_from_dir

from lessonlib.i18n import speaking
from tools.site.__main__ import LISTING, build, require_replaceable
from tools.site.browser.words import translations
from tools.site.elsewhere import with_directions
from tools.site.places import HERE, PINS
from tools.site.prose import markdown_html, python_html


@pytest.mark.parametrize("listed", [None, "index.html"])
def test_a_folder_with_files_of_someone_elses_is_left_alone(tmp_path, listed):
    (tmp_path / "CNAME").write_text("mine")
    if listed:
        (tmp_path / LISTING).write_text(listed)
    with pytest.raises(ValueError, match="holds CNAME.*--out"):
        build(tmp_path)
    assert (tmp_path / "CNAME").read_text() == "mine"


def test_a_built_site_may_be_replaced_but_a_file_may_not(site):
    require_replaceable(site)
    with pytest.raises(ValueError, match="is a file"):
        require_replaceable(site / "index.html")


def test_each_download_has_a_version_and_a_hash_and_names_no_registry():
    lines = [line for path in PINS.glob("*.txt") for line in path.read_text().splitlines() if line[:1] != "#"]
    assert lines and [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+ --hash=sha256:\w{64}", line)] == []
    locked = [
        package for name, package in json.loads((PINS / "package-lock.json").read_text())["packages"].items() if name
    ]
    assert locked and all("integrity" in package and "resolved" not in package for package in locked)


def test_the_catalog_holds_exactly_the_sentences_of_the_site():
    found = extract_from_dir(HERE, [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")])
    assert {sentence for _file, _line, sentence, *_ in found} == set(translations("zh"))


@pytest.mark.parametrize(
    ("language", "text", "directed"),
    [
        ("en", "It grows. Move the slider. So.", "It grows. [In the notebook:](lab) Move the slider. So."),
        ("en", "Use the debugger:\n\n1. Click.", "[On your own computer:](own) Use the debugger:\n\n1. Click."),
        ("zh", "它会变大。拖动滑块看看。", "它会变大。[在笔记本里：](lab) 拖动滑块看看。"),
        ("en", "## The slider\n\n```\n\nslider = 1\n```", "## The slider\n\n```\n\nslider = 1\n```"),
    ],
)
def test_a_sentence_that_a_page_cannot_follow_says_where_to_go(language, text, directed):
    with speaking(language):
        assert with_directions(text, "lab", "own") == directed


def test_code_stays_text_and_only_links_to_lessons_become_pages():
    assert "<script" not in python_html("'</pre><script>'") + markdown_html("`<script>`\n```\n<script>\n```")
    html = markdown_html('[a](02_x.ipynb) [b](https://example.org/c.ipynb) `<a href="d.ipynb">`')
    assert re.findall(r"\w+\.(?:html|ipynb)", html) == ["02_x.html", "c.ipynb", "d.ipynb"]
