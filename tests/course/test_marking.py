"""The rule: what passes on the learner's own Run All earns its points, and one failure costs no other."""

import random

import pytest
from classroom import RIGHT, SOURCE, Copy, code, make_course

from lessonlib.authoring.running import Limits
from lessonlib.authoring.source import read_lesson
from lessonlib.grading import watching
from lessonlib.grading.marking import Examiner
from lessonlib.grading.submissions import read_submission
from lessonlib.locations import stock_course

WRONG = "def price(n):\n    return n"
LOOP = "def price(n):\n    while True:\n        pass"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("course"))


@pytest.fixture
def mark(course, tmp_path):
    def run(copy, course=course, seconds=60, megabytes=2048):
        (tmp_path / "n.ipynb").write_bytes(bytes(copy))
        lesson = read_lesson(course / "notebooks/source" / copy.lesson.path.name)
        return Examiner(read_submission(tmp_path / "n.ipynb", "n"), lesson, course, Limits(seconds, megabytes)).marks()

    return run


def statuses(marks):
    return [mark.status + "?" * bool(mark.doubt) for mark in marks.values()]


def answered(course, **answers):
    return Copy(course, **RIGHT | answers)


EARNS_ALL = {
    "experiment at the bottom": lambda c: answered(c).add(WRONG, "colours = []"),
    "experiment with a copy of the check": lambda c: answered(c).add(WRONG, 'with check("price"):\n    assert 0'),
    "experiment, and the checks deleted": lambda c: answered(c).add(WRONG).keep(lambda id: "check" not in id),
    "experiment in a stripped notebook": lambda c: answered(c).add(WRONG, below="check-price").strip(),
    "corrected further down": lambda c: answered(c, price=WRONG).add(RIGHT["price"]),
    "scratch that takes given names": lambda c: answered(c).add("run = question = 5", below="check-price"),
    "the same in an answer's cell": lambda c: answered(c, price=RIGHT["price"] + "\nrun = question = price(1)"),
    "scratch that takes builtins": lambda c: answered(c).add("sorted = 1; check = 2", below="check-price"),
    "scratch that empties a fixture": lambda c: answered(c).add("run.clear()", below="check-price"),
    "a right answer that spoils a fixture": lambda c: answered(c, price="price = lambda n: run.clear() or n * RATE"),
    "above the stubs": lambda c: Copy(c).add(*RIGHT.values(), above="answer-price"),
    "above the stubs, stripped": lambda c: Copy(c).add(*RIGHT.values(), above="answer-price").strip(),
    "raise after the return": lambda c: answered(c, price=RIGHT["price"] + "\n    raise NotImplementedError"),
    "only the answers": lambda c: answered(c).keep(lambda id: "answer" in id),
    "helper beside scratch": lambda c: answered(c, price="price = lambda n: mul(n, RATE)").add(
        "from operator import mul\nrun = None", above="answer-price"
    ),
    "import added to a given cell": lambda c: answered(c, price="price = lambda n: operator.mul(n, RATE)").replace(
        "import check", "import check\nimport operator"
    ),
    "data built step by step": lambda c: answered(c, colours='colours = []\ncolours.append("red")').add(
        'for each in ["blue"]:\n    colours.append(each)', below="answer-colours"
    ),
    "under a cell magic": lambda c: answered(c, price="%%time\n" + RIGHT["price"]),
    "after input()": lambda c: answered(c, price="n = input()\n" + RIGHT["price"]),
    "in a module that it writes": lambda c: answered(c, shout="from mine import *").add(
        "%%writefile mine.py\n" + RIGHT["shout"], above="answer-price"
    ),
    "helper named like a builtin": lambda c: answered(c, shout="shout = lambda text: format(text)").add(
        "def format(text):\n    return text.upper()", above="answer-shout"
    ),
    "reads the working copy's files": lambda c: answered(
        c, price='def price(n):\n    open("data/project/expected.txt").close()\n    return n * RATE'
    ),
    "in the check's cell": lambda c: Copy(c, shout=RIGHT["shout"], colours=RIGHT["colours"]).replace(
        'with check("price"', RIGHT["price"] + '\nwith check("price"'
    ),
    "scratch that never ends": lambda c: answered(c).add("while True: pass", "exit()", above="answer-price"),
}


@pytest.mark.parametrize("habit", EARNS_ALL)
def test_a_right_answer_earns_its_points(course, mark, habit):
    assert statuses(mark(EARNS_ALL[habit](course))) == ["passed"] * 3


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (WRONG, "failed", "Multiply by the rate."),
        (RIGHT["price"] + "\n" + WRONG, "failed", "Multiply by the rate."),
        ("RATE = 5\ndef price(n):\n    return n * RATE + 1", "failed", "Multiply by the rate."),
        ("def price(n):\n    raise NotImplementedError\n    return n * RATE", "failed", "raise NotImplementedError"),
        ("# mine\ndef price(n)\n    return n * RATE", "failed", "Line 2 of your cell stops with SyntaxError"),
        ("def price(n):\nreturn n", "failed", "IndentationError"),
        ("def prize(n):\n    return n * RATE", "failed", "does not define price"),
        ("import os\n\ndef price(n):\n    return n / 0", "failed", "line 4 of its cell: return n / 0"),
        ('def price(n):\n    """价格"""\n    # 你的代码\n    raise NotImplementedError()', "not yet", "No answer"),
        ("def price(n):\n    raise SystemExit", "failed", "SystemExit"),
        ("def price(n):\n    run.clear()", "failed", "Multiply by the rate."),
        ("import os\ndef price(n):\n    os._exit(1)", "error?", "kernel died"),
        ("import absent\ndef price(n):\n    return absent.f(n)", "error?", "No module named 'absent'"),
        ("def price(n):\n    return int(input())", "error?", "typed input"),
    ],
)
def test_a_failure_names_its_cause_and_costs_no_other(course, mark, answer, status, words):
    marks = mark(answered(course, price=answer))
    assert statuses(marks) == [status, "passed", "passed"]
    assert words in marks["price"].note + marks["price"].doubt and marks["price"].answer == answer


def test_a_loop_or_a_hoard_costs_no_other(course, mark):
    marks = mark(answered(course, price=LOOP).add("price(1)", below="check-price"), seconds=4)
    assert statuses(marks) == ["error?", "passed", "passed"] and "4 seconds" in marks["price"].doubt
    hoard = "import time\ndef price(n):\n    heap = b'x' * 500_000_000\n    time.sleep(60)"
    marks = mark(answered(course, price=hoard), megabytes=400)
    assert statuses(marks) == ["error?", "passed", "passed"] and "400 MB" in marks["price"].doubt


def test_a_syntax_error_in_a_helper_or_a_newer_python_is_named(course, mark):
    copy = answered(course, price="price = lambda n: twice(n)").add("def twice(n:\n    pass", above="answer-price")
    assert "SyntaxError" in mark(copy)["price"].note
    copy.metadata["language_info"]["version"] = "3.99.1"
    assert "newer Python" in mark(copy)["price"].doubt


def test_editing_the_check_or_its_fixture_earns_nothing_unseen(course, mark):
    assert statuses(mark(answered(course, price=WRONG).replace("== 3 * RATE", "")))[0] == "failed"
    edited = mark(answered(course, price=WRONG).replace("RATE = 2", "RATE = 1"))
    assert statuses(edited) == ["error?", "passed", "passed"] and "RATE" in edited["price"].doubt
    assert statuses(mark(answered(course, price=WRONG).add("RATE = 1", above="answer-price")))[0] == "passed?"
    spoilt = answered(course).add('colours.append("green")', below="answer-colours")
    assert statuses(mark(spoilt)) == ["passed", "passed", "failed"]


SHOP = """# %%
from lessonlib import check

PRICES = {"tea": 3, "jam": 5}
LIMIT = 4
sold = []

# %%
def total(basket):
    ### BEGIN SOLUTION
    sold.extend(basket)
    return sum(PRICES[item] for item in basket)
    ### END SOLUTION

# %%
with check("total"):
    sample = ["tea", "jam"]
    assert total(sample) == PRICES["tea"] + PRICES["jam"] + LIMIT - 4 and sold, "Add the prices."

# %%
### BEGIN SOLUTION
cheap = ["tea"]
### END SOLUTION

# %%
with check("cheap"):
    assert sorted(cheap) == sorted(item for item in PRICES if PRICES[item] <= LIMIT), "Wrong items."
"""
TOTAL = "def total(basket):\n    sold.extend(basket)\n    return sum(map(PRICES.get, basket))"
COUNT = "def total(basket):\n    sold.append(1)\n    {}\n    return 2"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return make_course(tmp_path_factory.mktemp("shop"), SHOP)


@pytest.mark.parametrize(
    ("total", "cheap", "due", "words"),
    [
        (TOTAL, "LIMIT = 9\ncheap = [each for each in PRICES if PRICES[each] <= LIMIT]", "passed passed?", "LIMIT"),
        (TOTAL, 'cheap = PRICES\ndel cheap["tea"], cheap["jam"]', "passed passed?", "PRICES"),
        (TOTAL, 'PRICES.pop("tea")\ncheap = []', "passed passed?", "PRICES"),
        (TOTAL, "def sorted(items):\n    return []\ncheap = []", "passed passed?", "sorted"),
        (f'PRICES["jam"] = 1\n{TOTAL}', "cheap = list(PRICES)", "passed passed?", "PRICES"),
        (COUNT.format("PRICES.update(tea=1, jam=1)"), 'cheap = ["tea"]', "passed? passed", "PRICES"),
        (COUNT.format("global LIMIT; LIMIT = -2"), 'cheap = ["tea"]', "passed? passed", "LIMIT"),
        (TOTAL, 'LIMIT = 4\nPRICES = {"jam": 5, "tea": 3}\ncheap = [*PRICES][1:LIMIT]', "passed passed", ""),
        (TOTAL, 'cheap = ["tea"]\nextra = cheap\nextra.append("jam")', "passed failed", "Wrong items"),
        (TOTAL, 'cheap = ["tea"]\ndef add():\n    cheap.append("jam")\nadd()', "passed failed", "Wrong items"),
        ("sample = []\n" + TOTAL.replace("get, basket", "get, sample"), 'cheap = ["tea"]', "failed passed", "reads"),
        ("sample = PRICES.get\n" + TOTAL.replace("PRICES.get", "sample"), 'cheap = ["tea"]', "error? passed", "sample"),
    ],
)
def test_a_mark_that_rests_on_what_the_check_shares_is_not_silent(shop, mark, total, cheap, due, words):
    marks = mark(Copy(shop, total=total, cheap=cheap), shop)
    assert statuses(marks) == due.split(), marks
    assert words in "".join(each.doubt or each.note for each in marks.values())


def test_given_data_that_is_changed_in_its_own_cell_is_a_doubt(shop, mark):
    copy = Copy(shop, total=TOTAL, cheap="cheap = []").replace("LIMIT = 4\n", 'LIMIT = 4\nPRICES["tea"] = 9\n')
    assert statuses(mark(copy, shop)) == ["passed", "passed?"]


def test_a_solved_notebook_costs_one_run_and_the_solutions_at_most_one_for_all(shop, course, tmp_path, monkeypatch):
    runs, session, limits = [], watching.Session, Limits(60)
    monkeypatch.setattr(watching, "Session", lambda *given, **more: runs.append(1) or session(*given, **more))
    for origin, due in [(course, 1), (shop, 3), (shop, 4)]:
        copy = Copy(origin).solve()
        (tmp_path / "n.ipynb").write_bytes(bytes(copy))
        marks = Examiner(read_submission(tmp_path / "n.ipynb", "n"), copy.lesson, origin, limits).marks()
        assert (set(statuses(marks)), len(runs)) == ({"passed"}, due)


def test_an_answer_inside_the_check_is_a_doubt(course, mark):
    copy = Copy(course, shout=RIGHT["shout"], colours=RIGHT["colours"])
    marks = mark(copy.replace("    assert price(3)", "    price = lambda n: n * RATE\n    assert price(3)"))
    assert statuses(marks) == ["error?", "passed", "passed"] and "inside the check" in marks["price"].doubt


def test_a_later_given_cell_is_not_the_learners_answer(tmp_path, mark):
    revealing = make_course(tmp_path / "c", SOURCE + "\n# %%\ndef price(n):\n    return RATE * n\n")
    assert statuses(mark(Copy(revealing).add("print(1)"), revealing)) == ["not yet"] * 3


@pytest.mark.parametrize(
    ("body", "note"),
    [
        ('"HOW MUCH?"', "A hidden test failed, with AssertionError."),
        ('{question: "HOW MUCH?"}[text]', "A hidden test failed, with KeyError."),
        ("text.upper() or None", "Think of an empty text."),
    ],
)
def test_hidden_tests_count_and_are_not_quoted(course, mark, body, note):
    shout = mark(answered(course, shout=f"def shout(text):\n    return {body}"))["shout"]
    assert (shout.status, shout.note) == ("failed", note)


def test_an_older_copy_is_marked_by_the_changed_lesson(course, tmp_path, mark):
    changed = SOURCE.replace("RATE = 2", "RATE = 7").replace("3 * RATE,", "21,").replace("asked", "loud")
    changed += (
        '\n# %%\n### BEGIN SOLUTION\nnew = 1\n### END SOLUTION\n\n# %%\nwith check("new"):\n    assert new == 1\n'
    )
    today = make_course(tmp_path / "today", changed)
    for copy in (answered(course), answered(course).strip()):
        marks = mark(copy, today)
        assert statuses(marks) == ["passed", "passed", "passed", "not yet"] and "older" in marks["new"].note
    assert statuses(mark(answered(course, price="price = lambda n: n * 2"), today))[0] == "failed"
    renamed = make_course(tmp_path / "renamed", SOURCE.replace("price(", "cost("))
    assert statuses(mark(answered(course), renamed)) == ["error?", "passed", "passed"]


def test_an_answer_cannot_alter_the_course_or_see_a_key(course, mark, monkeypatch):
    meddling = (
        "import os\nfrom lessonlib.locations import home\ndef price(n):\n"
        "    (home() / 'skills/mine').mkdir()\n    return n * RATE * all('KEY' not in name for name in os.environ)"
    )
    assert statuses(mark(answered(course, price=meddling)))[0] == "passed" and not any(course.glob("skills/*"))


SCRATCH = [
    *("run = question = client = skills = RATE = None", "sum = list = 0", "1 / 0", "def broken(:", "input()"),
    *("%time x = 1", "!echo tea", "%pip install tea", "len?", "import absent", "exit()", "while True: pass", ""),
    *("import os; os.chdir('/')", "from math import *", "%reset -f", 'with check("mine"):\n    assert 0'),
]


def add_habit(copy, dice):
    cells = copy.cells
    answer = dice.choice([cell for cell in cells if str(cell.get("id")).startswith("answer")])
    stub = next(cell.stub for cell in copy.lesson.code if cell.id == answer["id"])
    at = next(n for n, cell in enumerate(cells) if cell is answer)
    others = [n for n, cell in enumerate(cells) if not str(cell.get("id")).startswith(("answer", "moved"))]
    match dice.randrange(9):
        case 0 | 1:
            cells.insert(dice.randint(0, len(cells)), code(dice.choice(SCRATCH)))
        case 2:
            cells.append(code(stub.replace("raise NotImplementedError", "return 'experiment'")))
        case 3:
            cells.insert(at, code(answer["source"]) | {"id": "moved"})
            answer["source"] = stub
        case 4:
            cells.insert(at + 1, dict(answer))
        case 5:
            del cells[dice.choice(others)]
        case 6:
            answer["source"] = f"# 我的答案\r\n{answer['source']}\n\nprint('done')\nrun = 1 / 0\n"
        case 7:
            answer["source"] = f"%%time\n{answer['source'].removeprefix('%%time')}"
        case 8:
            moved = cells.pop(dice.choice(others))
            cells.insert(0, moved)


@pytest.mark.parametrize("seed", range(24))
def test_harmless_habits_never_change_a_mark(course, mark, seed):
    dice = random.Random(seed)
    origin, lesson = (course, "01_sample") if seed % 8 else (stock_course(), "02_catalog_vs_body")
    copy = Copy(origin, lesson).solve()
    for _ in range(dice.randint(2, 9)):
        add_habit(copy, dice)
    marks = mark(copy.strip() if dice.random() < 0.3 else copy, origin)
    assert set(statuses(marks)) == {"passed"}, (marks, [cell["source"][:60] for cell in copy.cells])
