"""A trace as one HTML page that loads nothing. Each distinct piece of a step is stored once."""

import base64
import hashlib
import json
import os
from pathlib import Path
from urllib.parse import quote

from lessonlib.locations import MARKER, home, stock_course
from lessonlib.trace.findings import Findings
from lessonlib.trace.steps import steps_of
from lessonlib.trace.trace import Trace
from lessonlib.views import markup as m
from lessonlib.views.reports import findings_html
from lessonlib.views.stepper import fragments
from lessonlib.views.strip import Strip

SCRIPT = """
const {pieces, steps} = JSON.parse(document.getElementById("data").textContent);
const slider = document.getElementById("slider");
function go(by) {
  slider.value = Number(slider.value) + by;
  document.getElementById("picture").innerHTML = (steps[slider.value] || []).map(n => pieces[n]).join("");
}
document.getElementById("back").onclick = () => go(-1);
document.getElementById("next").onclick = () => go(1);
slider.oninput = () => go(0);
go(0);
"""
STYLE = ":root{color-scheme:light dark}body{max-width:1100px;margin:24px auto;padding:0 16px}button{padding:4px 16px}"


def _lessons_link(folder: Path) -> str:
    """Where the lessons are, seen from the page."""
    found = next(
        (place for place in (home(), Path.cwd() / "work") if (place / MARKER).is_file()), stock_course() / "notebooks"
    )
    try:
        return quote(Path(os.path.relpath(found, folder)).as_posix(), errors="surrogateescape") + "/"
    except ValueError:  # on another Windows drive
        return found.as_uri() + "/"


def page(trace: Trace, findings: Findings, name: str, folder: Path) -> str:
    steps = steps_of(trace)
    pieces: dict[str, int] = {}
    numbered = [[pieces.setdefault(part, len(pieces)) for part in fragments(steps, n)] for n in range(len(steps))]
    data = json.dumps({"pieces": [*pieces], "steps": numbered}, ensure_ascii=False, separators=(",", ":"))
    data = data.replace("<!--", "\\u003c!--").replace("</", "<\\/")
    script_hash = base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()
    controls = (
        f'<div style="{m.ROW}"><button id="back">◀ Back</button><button id="next">Next ▶</button>'
        f'<input id="slider" type="range" min="0" max="{max(0, len(steps) - 1)}" value="0" '
        'aria-label="Step" style="flex:1">'
        '</div><div id="picture"></div>'
    )
    body = m.frame(
        m.tag("h1", name),
        m.lines(trace.summary),
        m.tag("h2", "Findings"),
        findings_html(findings, _lessons_link(folder)),
        m.tag("h2", "Steps"),
        m.Html(controls),
        m.tag("h2", "Cache"),
        Strip(trace).html(0, len(trace.exchanges)),
    )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
        f"script-src 'sha256-{script_hash}'\">{m.tag('title', name)}<style>{STYLE}</style>{body}"
        f'<script id="data" type="application/json">{data}</script><script>{SCRIPT}</script></html>'
    )
