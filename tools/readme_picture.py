"""Record docs/stepper.gif from a real run. Needs Chromium and Pillow: python -m tools.readme_picture"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from lessonlib import Agent, Workspace, audit, connect, scan_skills
from lessonlib.views.stepper.page import page
from tests.helpers.lab import chromium

TASK = "Does the output of main.py match expected.txt? Ask me before you run it."
STEPS, WIDTH, HEIGHT = 12, 1000, 660

skills = scan_skills().only("output-check", "sql-style")
run = Agent(connect(), skills=skills, tools=Workspace("project").tools("read_file", "delegate")).run(TASK)
frames = []
with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
    file = Path(scratch, "run.html")
    file.write_text(page(run.trace, audit(run), "run"), encoding="utf-8")
    tab = browser.new_page(viewport={"width": WIDTH, "height": 1200})
    tab.goto(file.as_uri())
    tab.evaluate("document.querySelector('.picture').style.minHeight = '600px'")
    corner = {"x": 8, "y": tab.locator(".controls").evaluate("box => box.getBoundingClientRect().top") - 4}
    for _ in range(STEPS):
        frames.append(Image.open(io.BytesIO(tab.screenshot(clip={**corner, "width": WIDTH - 16, "height": HEIGHT}))))
        tab.get_by_role("button", name="Next").click()
frames[0].save("docs/stepper.gif", save_all=True, append_images=frames[1:], duration=2200, loop=0, optimize=True)
