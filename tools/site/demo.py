"""The front page's demo: a run that is recorded when the site is built, and is small enough to read whole."""

import tempfile
from pathlib import Path

from lessonlib.execute import Kernel
from tools.site.lessons import Output, read_output

CELL = r"""
from lessonlib import Agent, Workspace, connect, scan_skills, show

shelf = Workspace()
for name, description, body in [
    ("refund-rules", "When a customer can get a refund.", "A customer has 30 days to ask for a refund."),
    ("delivery-rules", "What delivery costs.", "Delivery is free for orders over $40."),
]:
    shelf.write(f"{name}/SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\n{body}")
agent = Agent(connect(), system="You answer questions for a tea shop.", skills=scan_skills(shelf.path))
run = agent.run("How many days does a customer have to ask for a refund?")
assert len(run.requests) == 2 and "30 days" in run.answer, run.answer
show(run)
"""


def record_demo() -> Output:
    with tempfile.TemporaryDirectory() as folder, Kernel(Path(folder)) as kernel:
        *_earlier, last = kernel.run(CELL).outputs
    if last["output_type"] == "error":
        raise ValueError(f"The demo in {__file__} does not finish its task. {last['ename']}: {last['evalue']}")
    return read_output(last)
