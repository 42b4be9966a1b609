import pytest

from lessonlib.authoring.running import Halt, Limits, Session
from lessonlib.grading.watching import LOOK, differing


def test_cells_run_as_in_a_kernel(tmp_path):
    with Session(tmp_path, Limits(60)) as session:
        session.run("import asyncio\nn = await asyncio.sleep(0, 6)\nwords = !echo tea")
        printed, value = session.run("%env SAMPLE=1\nprint(words[0], '茶')\nn * 7").outputs
        assert (printed["text"], value["data"]["text/plain"]) == ("env: SAMPLE=1\ntea 茶\n", "42")
        assert session.run("n;").outputs == []
        for code, error, line in [
            ("1\n\n1 / 0", "ZeroDivisionError", 3),
            ("1\nif", "SyntaxError", 2),
            ("input()", "EOF", 1),
        ]:
            ran = session.run(code)
            assert ran.error.startswith(error) and ran.line == line
        assert session.run("%nope").error.startswith("UsageError")


@pytest.mark.parametrize(("code", "cause"), [("while True: print('x')", "time"), ("import os; os._exit(1)", "died")])
def test_a_cell_that_cannot_end_halts_its_session(tmp_path, code, cause):
    with Session(tmp_path, Limits(60)) as session, pytest.raises(Halt) as halt:
        session.run("1")
        session._limits = Limits(0.5 if cause == "time" else 60)
        session.run(code)
    assert halt.value.cause == cause


def test_magics_and_tasks_behave_as_under_a_kernel(tmp_path):
    """Each result is what ipykernel 7.4 gave."""
    cells = [
        ("%time a = 2\na", "2"),
        ("%%time\nb = 3\nb", "3"),
        ("%%capture out\nprint(1)", None),
        ("out.stdout", "'1\\n'"),
        ("%%writefile helper.py\nk = 7", None),
        ("import helper\nnames = !ls helper.py\nhelper.k, names[0]", "(7, 'helper.py')"),
        ("%autosave 60\n%load_ext autoreload", None),
        ("import asyncio\ntask = asyncio.create_task(asyncio.sleep(0.01, 6))", None),
        ("await task", "6"),
        ("import decimal\ndecimal.getcontext().prec = 3", None),
        ("decimal.getcontext().prec", "3"),
        ("import subprocess, sys\nsubprocess.run(['true'], stdout=sys.stdout).returncode", "0"),
        ("import multiprocessing as mp\ndef sq(n): return n * n\nwith mp.Pool(1) as p: r = p.map(sq, [3])\nr", "[9]"),
    ]
    with Session(tmp_path, Limits(60)) as session:
        for code, value in cells:
            ran = session.run(code)
            values = [output["data"]["text/plain"] for output in ran.outputs if "data" in output]
            assert (ran.error, values) == ("", [value] if value else []), code
        assert session.run("len?").outputs == []
        assert session.run("asyncio.run(task)").error_kind == "RuntimeError"


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        ("Shop.rate = 3", {"Shop"}),
        ("shop.open = False", {"shop"}),
        ("shop = Shop()", set()),
        ("def greet(): return 'ho'", {"greet"}),
        ("def greet():\n    return 'hi'", set()),
    ],
)
def test_a_digest_follows_the_value_and_not_the_object(tmp_path, change, changed):
    look = LOOK.format(names=["Shop", "shop", "greet"])
    with Session(tmp_path, Limits(60)) as session:
        session.run("class Shop:\n    rate = 2\nshop = Shop()\ndef greet(): return 'hi'")
        before = session.run(look).digests
        session.run(change)
        assert differing(before, session.run(look).digests) == changed
