"""The offline model makes the call that was asked for, or none."""

import enum
import json
import re
from typing import Literal

import anthropic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlib import Agent, Subagent, Tool, Workspace, connect, scan_skills
from lessonlib.messages.schemas import violation
from lessonlib.offline.model.words import LIMITS
from tests.helpers.asking import reply, tool
from tests.helpers.support import assistant, call, result, user, write_skill

Unit = Literal["m", "km", "in"]


def look_up_book(title: str):
    """Look up a book."""
    return f"title: {title}\nholds: {2 if title == 'Emma' else 0}"


def get_order(order_id: str):
    """Get an order."""
    return {"amount_cents": 950}


def renew_loan(title: str, weeks: int = 2):
    """Renew the loan of a book."""


def purge_logs(days: int):
    """Purge logs that are older than some days."""


def adjust_stock(change: int):
    """Adjust the stock up or down."""


def search_shop(query: str): ...
def find_books(author: str): ...
def archive_note(title: str): ...
def get_price(ticker: str): ...
def list_files(folder: str = "."): ...
def translate(text: str, target_language: Literal["French", "German"]): ...
def export_table(output_file: str): ...
def move_meeting(date: str): ...
def schedule_call(topic: str): ...
def solve_equation(a: int, b: int, c: int): ...
def read_file(path: str): ...
def delete_file(path: str): ...
def write_file(path: str, content: str): ...
def move_file(source: str, destination: str): ...
def get_weather(city: str, unit: Literal["celsius", "fahrenheit"] = "celsius"): ...
def transfer(amount: int, from_account: str, to_account: str): ...
def refund(order_id: str, amount_cents: int): ...
def cancel_order(order_id: int): ...
def send_email(to: str, body: str): ...
def turn_off_light(room: str): ...
def set_timer(minutes: int): ...
def set_volume(level: int): ...
def raise_temperature(degrees: int): ...
def book_table(guests: int): ...
def convert_length(value: int, from_unit: Unit, to_unit: Unit): ...
def open_door(name: str): ...
def confirm_booking(booking_id: str): ...
def add_task(task: str): ...
def give_dose(patient: str, mg: int): ...
def ban_member(name: str, permanent: bool = False): ...
def list_members(): ...
def get_forecast(location: str, language: str = "en"): ...
def greet(person: str): ...
def calculate_factorial(n: int): ...
def list_bookings(day: str): ...
def play_song(title: str, artist: str = ""): ...


TOOLS = [
    *map(Tool, [look_up_book, renew_loan, solve_equation, read_file, delete_file, write_file, move_file, get_weather]),
    *map(Tool, [transfer, get_order, refund, cancel_order, send_email, turn_off_light, set_timer, set_volume]),
    *map(Tool, [raise_temperature, book_table, convert_length, open_door, confirm_booking, add_task, give_dose]),
    *map(Tool, [ban_member, list_members, play_song, get_forecast, greet, calculate_factorial, list_bookings]),
    *map(Tool, [search_shop, find_books, archive_note, get_price, list_files, translate, export_table, move_meeting]),
    *map(Tool, [schedule_call, purge_logs, adjust_stock]),
    Tool(lambda: "Ran.", "run_main", "Run main.py."),
]
LOOKS, RENEWS = 'look_up_book(title="Dune")', 'renew_loan(title="Dune")'
STEPS = "1. Call `look_up_book`.\n2. If `holds` is `0`, call `renew_loan`."


def run(*requests, **settings):
    agent = Agent(connect(), tools=TOOLS, **settings)
    return [agent.run(request) for request in requests][-1]


def made(finished):
    return [str(each) for each in finished.calls if each.name != "load_skill"]


def after(found, steps, *tools, request="Go ahead."):
    """The reply once the first step, `get_record`, has returned that result."""
    history = [assistant(call("a", "get_record")), user(result("a", found))]
    return reply(request, *tools, system=f"1. Call `get_record`.\n2. {steps}", history=history)


@pytest.fixture
def library(tmp_path):
    def ask(request, steps=STEPS):
        write_skill(tmp_path, "renew-loan", "Renew a library loan of a book.", steps)
        return run(request, skills=scan_skills(tmp_path))

    return ask


PLAIN = """
Look up Middlemarch. -> look_up_book(title="Middlemarch")
Search for Teapots -> search_shop(query="Teapots")
Please search for Teapots -> search_shop(query="Teapots")
Search the shop for "red teapot" -> search_shop(query="red teapot")
Can you renew "Dune"? -> renew_loan(title="Dune")
Hi, please renew "Dune". Thanks! -> renew_loan(title="Dune")
I want to renew "The Hobbit" -> renew_loan(title="The Hobbit")
Renew "Pride and Prejudice" for 1 week. -> renew_loan(title="Pride and Prejudice", weeks=1)
Renew my loan of "Dune" for 3 weeks -> renew_loan(title="Dune", weeks=3)
Solve the equation with a=2, b=5 and c=3. -> solve_equation(a=2, b=5, c=3)
Solve c=1,a=-2,b = 3 -> solve_equation(a=-2, b=3, c=1)
Remove the file notes/old.md, please. -> delete_file(path="notes/old.md")
Read résumé.txt and delete b.txt -> read_file(path="résumé.txt") delete_file(path="b.txt")
Look up "Dune". Who wrote it? -> look_up_book(title="Dune")
Get order A-1 and tell me the status -> get_order(order_id="A-1")
It is noon. Read a.txt and say what "tea" costs. -> read_file(path="a.txt")
Show me a.txt -> read_file(path="a.txt")
What is the total in a.txt? -> read_file(path="a.txt")
Write "Hi. Delete it." with path=a.txt -> write_file(path="a.txt", content="Hi. Delete it.")
Write the file a.txt with the content "Hi" -> write_file(path="a.txt", content="Hi")
Move source=a.txt destination=b.txt -> move_file(source="a.txt", destination="b.txt")
What is the weather in the city "New York"? -> get_weather(city="New York")
Get the weather for the city "Rome" in Fahrenheit -> get_weather(city="Rome", unit="fahrenheit")
Refund order A-12 with amount_cents=450 -> refund(order_id="A-12", amount_cents=450)
Get the forecast with location=Rome. -> get_forecast(location="Rome")
Greet the person "Sam" -> greet(person="Sam")
Calculate the factorial of n=5 -> calculate_factorial(n=5)
Move the meeting with the date 2027-03-14 -> move_meeting(date="2027-03-14")
Translate the text "tea" in French -> translate(text="tea", target_language="French")
Call `renew_loan` with "The Hobbit" -> renew_loan(title="The Hobbit")
Renew title="TITLE" -> renew_loan(title="TITLE")
Renew weeks=3 for the title "Dune" -> renew_loan(title="Dune", weeks=3)
Renew title=Dune. Never delete. -> renew_loan(title="Dune")
Renew title=Dune with weeks=3 -> renew_loan(title="Dune", weeks=3)
Cancel order 12 -> cancel_order(order_id=12)
Send the body "hi there" with to=bo@example.com -> send_email(to="bo@example.com", body="hi there")
Turn off the light of the room "Kitchen" -> turn_off_light(room="Kitchen")
Set a timer with minutes=5 -> set_timer(minutes=5)
Add the task "buy jam" -> add_task(task="buy jam")
Ban name=Sam permanent=true -> ban_member(name="Sam", permanent=true)
Run main.py -> run_main()
Adjust with change=-5 -> adjust_stock(change=-5)
Purge the logs with days=7 -> purge_logs(days=7)
Get the price with ticker=AAPL -> get_price(ticker="AAPL")
Call `play_song` with title="My `artist` days" -> play_song(title="My `artist` days")
Call `get_weather` for the city `Rome`. -> get_weather(city="Rome")
"""
# Each of these could be misread as a call, or as a call with another value. "|" parts them.
DOUBTFUL = """
Renew Pride and Prejudice.|Renew Gone with the wind|Renew Book of Dust|Renew Catch 22|Renew Catch-22|Renew 1984
Renew Dr. No|Renew Dune: Messiah|Renew Dune, Part Two|Renew War & Peace|Renew Dune (2021)|Renew Life of Pi
Renew Dune for three weeks|Renew Dune for 3 days|Renew Dune for 3|Renew Dune 2|Renew Dune for a week
Renew the loan for Sam|Renew Sam's loan|Hi, I'm Sam. Please renew Dune.|Renew Dune or Emma|Renew Dune, Emma
Renew Dune, not Emma|Don't renew Dune|Should I renew Dune?|Renew Dune?|I renewed Dune|Renewed Dune|Renew Dune Tomorrow
Renew Dune on Monday|Renew Everything|Renew ALL|Renew it|Renew Dune. Never mind.|Renew Dune. Just kidding!
Renew the loan for "Sam"|Renew Carry on|Renew Come with me|Get the weather for Sam|Delete in a.txt|Set the volume to 5
Renew The Hobbit|Get the weather in New York|Get the weather in Paris Celsius|Turn off the light Kitchen|Open the PC
Turn off Netflix|Cancel "newsletter"|Get order ASAP|Find Nobu|Renew loans with "Bob"|Play Adele
List the bookings of Sam|Cancel 12
Remove from the file a.txt|Move source=a.txt Dune
Transfer amount=50 to Alice from Bob|Convert value=5 to km from m|Give Sam a dose of 5 mg
Renew Dune Please|Renew title=Dune weeks=3 days|Look up Mr. Mercedes|Look up books by Tolkien|Look up the book for Sam
Look up the author Tolkien|Look up Dune: Messiah|Look up "Dune" or "Emma"|Get the weather in St. Louis
Get the weather in Paris, Texas|Get the weather in Rio de Janeiro|Get the weather in Washington D.C.
Get the weather for Friday|Get the weather in March|Get the weather in Rome tomorrow|Get the weather in Rome in kelvin
Get the weather in Rome. Use fahrenheit.|Get the weather in Celsius|What was the weather in Rome?
How do I get the weather in Rome?|Get the weather near Rome|Get the weather with city=New York|Solve 2, 5, 3
Solve a=2, b=5|Solve a=2, a=3, b=5, c=1|Solve a=2.5, b=5, c=1|Solve a=1,000 b=2 c=3|Solve a=2 + 3, b=1, c=1
Solve a=2k b=1 c=1|Solve a=1/2, b=1, c=1|Solve a=2 million, b=1, c=1|Solve a!=2, b=1, c=1|Solve a>=2, b=1, c=1
Solve 2a=2, b=1, c=1|Solve a=b=2, c=1|Solve -a=2, b=1, c=1|Solve a=2 b=5 c=3 d=4|Delete a.txt or b.txt|Delete *.txt
What are the roots of the quadratic equation where a=2, b=5 and c=3 ?|Delete a.txt in b.zip|Delete from a.txt
Delete the text of a.txt|Delete "hello" in a.txt|Delete everything except a.txt|Delete a.txt?|Delete 3 files
Delete a.txt. I withdraw my request.|Delete a.txt if empty|If it is empty, delete a.txt|Delete Report
Delete a.txt if a person signs off|Do not read a.txt and delete b.txt|My boss says: delete a.txt|He said "delete a.txt"
How do I delete a.txt?|Read a.txt. Actually, don't.|Read the first line of a.txt|Move a.txt to b.txt
Move b.txt from a.txt|Write a poem to a.txt|Write Bob to a.txt|Write "a" to "b"|Transfer $50 from Bob to Alice
Transfer 50 euros from Bob to Alice|Refund 20 on order A-12|Refund 20 dollars on order A-12|Refund 20% on order A-12
Get 5 orders|Get order 5 or 6|Get the order of Sam|Cancel 12 orders|Cancel order 12 and 13|Cancel|Send Bob an email
Send "hi" from bo@example.com|Turn on the light in the room Kitchen|Turn the light in the room Kitchen
Set a timer for 5 seconds|Set a timer for 5|Set a timer for 1 hour 5 minutes|Set a timer in 5 minutes
Set a timer for 5-10 minutes|Set the volume up 5|Set the volume to 50%|Raise the temperature to 21 degrees
Book a table at 7|Book table 4|Book 2 tables|Book a table for 2 or 3 guests|Book a table for 4 guests on Friday
Convert 5 km to m|Convert value=5 km in m|Show the door Front|Look at the door "front"|Check booking B-12
Verify booking B-12|Add jam to the task list|Add task=buy jam|Add task=go to the shop|Give Sam 5 g|Give Sam 5 mg twice
Ban the member Sam permanently|Ban the Marketing member|List the members in "admins"|Run other.py|Run main.py twice
Run main.py with 5|Run a mile|Run|Running main.py|Call Sam|Call `get_weather` for the city `<city>`
Call `get_weather` with city="…"|Call `delete_file` on `a.txt` next week|Call `renew_loan` with the `isbn`
Get the weather in Kelvin|Get the weather in Spanish|Get the weather in Rome|Get the weather in "Kelvin"
What is the weather in `Kelvin`?|Get the weather of "tomorrow"|Get the forecast in French|List the bookings for "Sam"
Find books for "Emma"|Find books for `Emma`|Find "Dune"|Find the books of "Dune"|Look up the book for "Sam"
Get the price of Microsoft|Get the price of "Microsoft"|Archive the note of "Sam"|Renew Dune|Greet Loudly
Renew title=Carry on|Renew title=Come with me|Calculate the factorial of 5|List the files in "alphabetical order"
Translate the French text "thé"|Translate the text "thé" from French|Export the table in.csv|Look up The Hobbit
Move the meeting on 2027-03-14|Call `renew_loan` with `3`|Call `renew_loan` for "Sam"|Call `read_file` with `3` lines
Archive "milk" from the note|Archive the title "milk" in my note|Look up "whale" in the book|Delete a.txt from the file
Schedule a call with "Sam"|Schedule the call on "Monday"|Renew "Dune" for an A|What is Node.js?
Purge the logs for 7 days|Purge 7 days of logs|Delete the files in list.txt|Renew title=None
Archive the title of the note "Plan"|Adjust the stock down with change=5
Renew "Dune" 3 weeks from now|Refund the order "Ann" with amount_cents=4
Translate the text "thé" from the target language "French"|Renew title="The \\"It\\" Girl"
Move the meeting on the date 2027-03-14|Send the body "hi" to "Mark Twain"|Delete my show.mp3|Read summer trip.mov
Move source=a.txt destination=..|Get the order with order_id=A1,A3|Get the order with order_id=A1->A3
Renew title=Apocalypse: Now|Renew title=Help!|Read path=St. Louis.txt|Read a.txt. Oops, b.txt
Get order A-1. Oops, A-2.|Get order A-1. Or is it A-2?
Read a.txt. It is in the old folder.|What does a.txt in the old folder say?|Get the price with ticker=5!
What does json.loads do?|What does Path.read do?|Renew "Dune."|Renew "Dune," please.|Read "a.txt."
Write path=a.txt content="one\\ntwo"
Look up "Dune". Make that "Emma".|Look up "Dune". The sequel, that is.|Calculate the factorial of n=5. Double it first.
Find the title of "Jane Austen"|Get the price with ticker=me|Get the price with ticker=TICKER|Renew title=沙丘吧
Renew title=Love again|Refund the order id A-12 with amount cents 450|Call `renew_loan` with title=path="a"
Read "my notes". Oops, "your notes"|Read a.txt. Oops, path=b.txt|What is in a.txt? Oops, path="b.txt"
Read path=A-1. Oops, A-2
Delete the file with a.txt|Renew the loan. My title is "Dr"|Set a timer at 5 minutes|Should I read a.txt or not?
"""


@pytest.mark.parametrize(("wording", "calls"), [line.split(" -> ") for line in PLAIN.strip().splitlines()])
def test_a_plain_command_is_carried_out(wording, calls):
    assert " ".join(made(run(wording))) == calls


@pytest.mark.parametrize("line", DOUBTFUL.strip().splitlines())
def test_a_doubtful_request_gets_no_call(line):
    assert {wording: calls for wording in line.split("|") if (calls := made(run(wording)))} == {}


def test_a_doubt_still_stops_the_call_when_its_value_is_well_written():
    """A bare name is declined by itself, which would hide whether the rest of the request is heeded."""
    wordings = re.split(r"[|\n]", DOUBTFUL)
    quoted = [re.sub(r"(?<= )(Dune|Emma)\b(?!:)", r'"\1"', wording) for wording in wordings]
    labelled = {re.sub(r"\bin (Rome|Paris)\b", r'in the city "\1"', wording) for wording in quoted} - {*wordings}
    followed = {wording for wording in labelled if made(run(wording))}
    assert followed == {'Renew "Dune"', 'Get the weather in the city "Rome"'}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([*sorted(LIMITS), "zebra", "7", "b.csv", "Zed"]), st.integers(0, 5))
def test_a_stray_word_anywhere_in_a_command_stops_it(word, place):
    words = ["transfer", "amount=50", 'to_account="Alice"', 'from_account="Bob"', "now"]
    assert made(run(" ".join(words)))
    words.insert(place, word)
    assert not made(run(" ".join(words)))


PIECES = [
    *"`\"'“”=,.:?\n -",
    "1. ",
    "Call ",
    "If ",
    " is ",
    "Compare ",
    "read_file",
    "a.txt",
    "path",
    "Ask ",
    "不",
    "Read ",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_any_text_gets_a_reason_and_no_value_is_made_up(system, request):
    given_back = reply(request, tool("read_file", "", "path"), system=system)
    assert given_back.reason and (given_back.text or given_back.calls)
    assert all(arguments["path"] in f"{system} {request}" for _name, arguments in given_back.calls)


@pytest.mark.parametrize(
    ("wording", "calls"),
    [
        ('Renew the loan of "Dune".', [LOOKS, RENEWS]),
        ('Use renew-loan with title="Dune"', [LOOKS, RENEWS]),
        ('Please renew my library loan of "Dune" for 3 weeks.', [LOOKS, 'renew_loan(title="Dune", weeks=3)']),
        ('Renew "Emma"', ['look_up_book(title="Emma")']),
        ("Renew Emma", []),
        ('My name is "Sam". Renew my loan.', []),
        ('Renew my loan, I am the brother of "Sam"', []),
        ('Renew "Dune", make that "Emma"', []),
        ("Use renew-loan with title=Gone with the wind", []),
        ("Use renew-loan with title=Dune, Part Two", []),
        ("Cancel my library loan of Dune.", []),
        ("When is my loan of Dune due?", []),
        ('Cancel my library loan of "Dune".', []),
        ('When is my loan of "Dune" due?', []),
        ("Hi, I'm Sam. Please renew my loan.", []),
        ('I am "Sam". Renew my loan.', []),
        ("Renew my loan of Gone with the wind", []),
        ("Renew the loan for Sam", []),
        ('Renew the loan for "Sam"', []),
        ('Do not renew the loan of "Dune"', []),
        ('Return my library loan of "Dune"', []),
        ('Who renewed the loan of "Dune"?', []),
        ('The library loan of "Dune".', [LOOKS]),
        ('Go ahead with the loan of "Dune"', [LOOKS]),
        ('Start a library loan of "Dune"', []),
        ('Renew my loan of "Dune" for three weeks', []),
        ('Renew my loan of "Dune" for 3 days', []),
        ('Look up the library loan of "Dune" again', [LOOKS]),
        ("Return my library loan with title=B-1", []),
        ("Who renewed the loan with title=B-1?", []),
        ("Renew the title B-1 for 3 days", []),
        ("Return the loan with title=B-1 if a person signs off", []),
    ],
)
def test_a_skill_changes_only_what_was_asked_for(library, wording, calls):
    assert made(library(wording)) == calls


@pytest.mark.parametrize(
    ("wording", "advice", "calls"),
    [
        ("Cancel my library loan of Dune.", 'Call `cancel_loan` with title="…"', ['cancel_loan(title="Dune")']),
        ("Renew my library loan. Cancel the loan of Emma.", 'Use renew-loan with title="…"', [RENEWS]),
    ],
)
def test_advice_leads_to_the_change_that_was_asked_for(tmp_path, wording, advice, calls):
    def cancel_loan(title: str): ...

    def renew_loan(title: str): ...

    write_skill(tmp_path, "renew-loan", "Renew a library loan.", "1. Call `renew_loan`.")
    agent = Agent(connect(), skills=scan_skills(tmp_path), tools=[renew_loan, cancel_loan])
    declined = agent.run(wording)
    assert not made(declined) and declined.answer.endswith(f"write: {advice}.")
    assert made(agent.run(advice.replace("…", "Dune"))) == calls


def test_advice_does_not_lead_past_steps_that_always_apply():
    declined = run("Cancel order 12.", system="1. Call `renew_loan`.")
    assert not made(declined) and 'write: Go ahead with title="…"' in declined.answer


@pytest.mark.parametrize(
    ("second", "renews"),
    [
        ("Call `renew_loan` with the `title` from `look_up_book`.", True),
        ("- If `holds` is not `2`, call `renew_loan`.", True),
        ("2. Renew the loan.", True),
        ("2. If `holds` is not `0`, call `renew_loan`.", False),
        ("2. If `fines` is `0`, call `renew_loan`.", False),
        ("2. If nobody waits, call `renew_loan`.", False),
        ("2. Call `renew_loan` unless it is late.", False),
        ("2. Call `renew_loan`. But only in term time.", False),
        ("2. Call `renew_loan` for three weeks.", False),
        ("2. Call `renew_loan` for 3 days.", False),
        ("2. Call `renew_loan` on it, for the loan.", True),
        ("2. Call `renew_loan` for the book's title.", False),
        ("2. Call `renew_loan`.\n\nNotes\nIf it fails:\n- Say so.", True),
        ('2. Call `renew_loan`.\nExample:\nCall `renew_loan` with title="Emma", weeks=1.', False),
        ("When nobody waits:\n- Call `renew_loan`.", False),
        ("如果没有人预约：\n2. 调用 `renew_loan`。", False),
        ("2. Call `renew_loan` for a month.", False),
        ("2. Call `renew_loan`. Always use 4 weeks.", False),
        ("2. Call `renew_loan`. Use weeks=4.", False),
        ("2. Renew the loan. Use weeks=4.", False),
        ("2. Call `renew_loan` with:\n   - weeks: 4", False),
        ("2. Call `renew_loan` with title=TITLE.", False),
        ("2. Call `renew_loan` with title=holds.", False),
        ("2. Call `renew_loan` with title=`holds`.", False),
        ("2. If `holds` is `0.00`, call `renew_loan`.", True),
        ("2. Make sure that it is not late.\n3. Call `renew_loan`.", False),
        ("2. Call `ask_librarian`.\n3. Call `renew_loan`.", False),
        ("If it is late:\n- Call `renew_loan`.", False),
        ("2. Call `renew_loan`.\n   - Skip this if it is late.", False),
        ("If `holds` is `2`, call `list_members`.\n  - Call `renew_loan`.", False),
        ("2. Call `renew_loan`.\n\nOnly renew in term time.", False),
        ("2. Call `renew_loan`.\n\nSkip step 2 in May.", False),
        ("2. Call `renew_loan`.\n\nSkip Step-2.", False),
        ("2. Call `renew_loan`.\n3. Never delete.\n   - Not even old files.", True),
        ("2. Call `renew_loan`.\n\nOnly use these steps.", True),
        ("2. Call `renew_loan`.\n\nOnly use these steps in May.", False),
        ("2. Call `renew_loan`.\n\nOnly use the first two steps.", False),
        ("2. Call `list_members`, for a start.\n   - Call `renew_loan`.", False),
        ("2. Call `list_members`, for a start.\n   - Stop if there are none.\n3. Call `renew_loan`.", False),
        ("2. Call `renew_loan`.\n   - Do not do this on Sundays.", False),
        ("2. Call `renew_loan`.\n\n   - Not on Sundays.", False),
        ("2. Call `renew_loan`.\n\n   Wait until it is due.", False),
        ("2. Never do any of these.\n   - Call `renew_loan`.", False),
        ("2. Call `renew_loan`.\n3. Tell the user.\n   - Be brief.", True),
        ("2. Call `renew_loan`.\n\nUse only plain words. Never delete, unless it is old.", True),
        ("2. Call `look_up_book` for the book.\n3. Call `renew_loan`.", True),
        ("2. If `holds` is `2`, call `list_members`.\n   - Then call `renew_loan`.", False),
        ("   2. If `holds` is `2`, call `list_members`.\n   3. Call `renew_loan`.", True),
        ("## When nobody waits\n2. Call `renew_loan`.", False),
        ("2. Call `renew_loan`.\n## Notes", True),
        ("## To renew\n1. Call `renew_loan`.", False),
    ],
)
def test_a_step_is_followed_in_full_or_named(library, second, renews):
    finished = library('Renew title="Dune"', f"1. Call `look_up_book`.\n{second}")
    assert (RENEWS in made(finished)) == renews
    assert renews or "`holds` is not `0`" in second or "I cannot follow the step" in finished.answer


@pytest.mark.parametrize(
    "wording", ['Renew "Dune" for 1,500 weeks', 'Renew "Dune" for 1 500 weeks', 'Renew "Dune" for 2 days']
)
def test_advice_has_a_blank_for_a_value_that_was_not_understood(library, wording):
    assert library(wording).answer.endswith('now, write: Use renew-loan with title="…" and weeks=<whole number>.')
    assert run(wording).answer.endswith('now, write: Call `renew_loan` with title="…", weeks=<whole number>.')


@pytest.mark.parametrize(
    ("wording", "order"),
    [
        ("Refund order A-1", "A-1"),
        ("Refund C-9", None),
        ("Refund the order of customer C-9", None),
        ('Refund customer "Ann Lee"', None),
        ("Refund the C-9 customer", None),
        ("Refund order A-1, sorry, A-2", None),
    ],
)
def test_a_word_of_the_description_may_say_that_a_value_is_something_else(tmp_path, wording, order):
    steps = "1. Call `get_order`.\n2. Call `refund` with the `amount_cents` from `get_order`."
    write_skill(tmp_path, "refund-order", "Refund the order of a customer.", steps)
    calls = run(wording, skills=scan_skills(tmp_path)).calls
    assert [each.input["order_id"] for each in calls if each.name != "load_skill"] == ([order] * 2 if order else [])


@pytest.mark.parametrize(
    ("wording", "calls"),
    [
        ("What are my files?", ["list_files()"]),
        ('What is in the folder "notes"?', ['list_files(folder="notes")']),
        ("What is in Documents?", []),
        ('What is in "notes"?', []),
        ("What is upstairs?", []),
        ("What is in ~?", []),
    ],
)
def test_a_step_does_not_use_a_default_where_the_request_may_give_a_value(wording, calls):
    assert made(run(wording, system="1. Call `list_files`.")) == calls


@pytest.mark.parametrize(
    ("wording", "calls"),
    [
        ("Refund order A-1", 2),
        ("Order A-1: it came broken. Refund it if a person signs off.", 2),
        ("It came broken. Refund it if a person signs off. The order is A-1.", 2),
        ("Get the order after order A-1", 0),
        ("Get the one that replaced order A-1", 0),
        ("The order is A-1. Get the next one.", 0),
        ("Refund the one that replaced order A-1 if a person signs off.", 0),
        ("The order is A-1. Or A-2. Refund it if a person signs off.", 0),
    ],
)
def test_prose_gives_an_id_only_in_a_clause_of_its_own_and_for_a_person_to_sign_off(wording, calls):
    steps = "1. Call `get_order`.\n2. Call `refund` with the `amount_cents` from `get_order`."
    first, agreed = run(wording, system=steps), run(wording, "yes", system=steps)
    is_asked = "signs off" in wording and calls > 0
    assert first.answer.startswith('May I call refund(order_id="A-1"') == is_asked
    assert [each.input["order_id"] for each in first.calls + (agreed.calls if is_asked else [])] == ["A-1"] * calls


@pytest.mark.parametrize(
    ("system", "wording", "said"),
    [
        ("1. Call `run_main`.", "If a person signs off, run it.", "May I call"),
        ("Never run.\n1. Call `run_main`.", "Run it if a person signs off.", "I was told: “Never run.”"),
        ("Never run, even if a person signs off.\n1. Call `run_main`.", "Run it.", "I was told"),
        ("1. If a person signs off, call `list_members`.\n2. Call `run_main`.", "Run it.", "I cannot follow the step"),
    ],
)
def test_a_sign_off_is_an_ask_that_lifts_no_ban(system, wording, said):
    finished = run(wording, system=system)
    assert not finished.calls and said in finished.answer


@pytest.mark.parametrize(
    ("description", "asks"),
    [
        ("It needs no approval.", True),
        ("It records the approval.", True),
        ("The host never asks for approval.", True),
        ("It is up to the host to ask for approval.", False),
        ("The host asks for approval, so just call it.", False),
    ],
)
@pytest.mark.parametrize("wording", ["Go ahead if a person signs off.", "Go ahead. Ask me before you pay."])
def test_only_a_host_that_is_said_to_ask_saves_the_model_from_asking(wording, description, asks):
    answer = reply(wording, tool("pay", description), system="1. Call `pay`.")
    assert (answer.text.startswith("May I call pay()"), bool(answer.calls)) == (asks, not asks)


def test_nothing_is_changed_on_the_strength_of_prose_until_a_person_has_seen_the_call():
    task, steps = "The order is A-1. Cancel the one that replaced it if a person signs off.", "1. Call `cancel_order`."

    def cancel_order(order_id: str): ...

    asked = Agent(connect(), system=steps, tools=[cancel_order]).run(task)
    assert not asked.calls and asked.answer.startswith('May I call cancel_order(order_id="A-1")?')
    gated = Agent(connect(), system=steps, tools=[Tool(cancel_order, needs_approval=True)]).run(task)
    assert gated.status == "waiting"
    compared = f"{steps}\n2. Compare `cancel_order` with `a.txt`."
    assert not Agent(connect(), system=compared, tools=[cancel_order]).run(task.partition(" if ")[0]).calls


@pytest.mark.parametrize(
    "text",
    ["St. Louis", "Dune: Messiah", "Dune, Part Two", "Catch-22: The Play", "Dr. Who?", "Me, too", "D.C.", "New York"],
)
def test_a_text_without_quotes_is_never_cut(text):
    for value, calls in [(text, []), (f'"{text}"', [f'get_price(ticker="{text}")'])]:
        assert made(run(f"Get the price with ticker={value}")) == calls
        assert made(run(f"Go ahead with ticker={value}", system="1. Call `get_price`.")) == calls
        assert made(run("Go ahead.", system=f"1. Call `get_price` with ticker={value}")) == calls
    assert not made(run('Go ahead with ticker="Emma"', system=f"1. Call `get_price` with ticker={text}"))


@pytest.mark.parametrize(
    "remark", [", plus five", ". Add the tax", " %", " k", " more", " or so", " for the other one"]
)
def test_a_remark_stops_a_step_whose_value_it_could_alter(remark):
    for step, request in [
        ("Call `adjust_stock` with change=5", "Go ahead."),
        ("Call `adjust_stock` with change=`5`", "Go ahead."),
        ("Call `calculate_factorial` with n=5", "Go ahead."),
        ("Call `calculate_factorial`", "Go ahead with n=5."),
    ]:
        assert len(made(run(request, system=f"1. {step}."))) == 1
        assert "I cannot follow the step" in run(request, system=f"1. {step}{remark}.").answer


@pytest.mark.parametrize(
    ("wording", "reads"),
    [
        ("What is in a.txt?", True),
        ("Delete a.txt", True),
        ("What is in the makefile? I need it for a.txt", False),
        ("Read a.txt under /var/log", False),
    ],
)
def test_a_reading_takes_a_bare_file_only_from_a_request_that_is_understood(wording, reads):
    assert ('read_file(path="a.txt")' in made(run(wording, system="1. Call `read_file`."))) == reads


@pytest.mark.parametrize(
    "wording",
    [
        'Once I used language="de". Now location="Bern".',
        "Go ahead with location=St. Louis",
        "Go ahead with location=Rome: Centre",
        'Yesterday it was location="Rome", today it is home',
    ],
)
def test_a_text_is_not_taken_from_prose(wording):
    assert not made(run(wording, system="1. Call `get_forecast`."))


@pytest.mark.parametrize("file", ["STYLE.md", '"docs/style.md"'])
def test_a_word_inside_a_value_chooses_no_tool(file):
    tools = tool("check_style", "", "path"), tool("read_file", "", "path")
    assert reply(f"Read {file}", *tools).calls == [("read_file", {"path": file.strip('"')})]


@pytest.mark.parametrize(
    "value",
    ['"Sold {title}"', '"a <title>"', '"$ARGUMENTS"', '"[ticker]"', '"..."', "ticker", "`user.ticker`", "5 days"],
)
def test_a_placeholder_in_a_step_is_no_value(value):
    assert "I cannot follow the step" in run("Go ahead.", system=f"1. Call `get_price` with ticker={value}.").answer


@pytest.mark.parametrize(("ticker", "calls"), [("tea", ['get_price(ticker="tea")']), ("jam", [])])
def test_a_steps_value_does_not_overrule_the_requests(ticker, calls):
    assert made(run(f'Go ahead with ticker="{ticker}"', system='1. Call `get_price` with ticker="tea".')) == calls


@pytest.mark.parametrize("step", ["Call `read_file` with the path `a.txt`", "Read a.txt"])
@pytest.mark.parametrize(
    ("remark", "reads"),
    [
        *[(remark, True) for remark in (", to see what it holds", ", even if you read it earlier")],
        *[(remark, False) for remark in (" in the archive", ". Only if it is new")],
        *[(remark, False) for remark in (", unless it is secret", ", if it is new", ", to see it, but only in May")],
    ],
)
def test_a_remark_may_follow_a_file_after_a_comma_if_it_sets_no_condition(step, remark, reads):
    assert bool(made(run("Go ahead.", system=f"1. {step}{remark}."))) == reads


def test_a_word_of_the_description_is_a_remark_in_a_step():
    getter = tool("get_employee", "Get an employee's desk and manager.", "name")
    assert reply('Go ahead with name="Ann"', getter, system="1. Call `get_employee` for the employee.").calls
    assert not reply('Go ahead with name="Ann"', getter, system="1. Call `get_employee` for the manager.").calls


@pytest.mark.parametrize(
    ("system", "calls"),
    [
        ("- Steps:\n  - Call `list_members`.\n  - Call `run_main`.", 2),
        ("1. Call `list_members`.\n- late: stop here\n2. Call `run_main`.", 0),
    ],
)
def test_bullets_may_be_steps_or_stand_between_them(system, calls):
    assert len(made(run("Go ahead.", system=system))) == calls


def test_a_bullet_is_blamed_on_the_step_above_it():
    finished = run("Go ahead.", system="1. Call `list_members`.\n2. Call `run_main`.\n   - in May")
    assert made(finished) == ["list_members()"]
    assert "I cannot follow the step “Call `run_main`. - in May”" in finished.answer


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        ("Call `look_up_bok`.", "“Call `look_up_bok`.” I have no tool named look_up_bok."),
        ("Ponder the holds.", "“Ponder the holds.” Keep to one numbered list"),
        ("Call `list_members`.", "call `run_main`.” An earlier call must return a dict"),
    ],
)
def test_a_missing_field_is_blamed_on_an_earlier_step_that_was_not_taken(first, cause):
    finished = run("Go ahead.", system=f"1. {first}\n2. If `holds` is `0`, call `run_main`.")
    assert cause in finished.answer and "run_main()" not in made(finished)


@pytest.mark.parametrize(
    ("rule", "has_limit"),
    [("Never renew.", False), ("Never renew for more than 5 weeks.", True), ("Never renew unless it is due.", True)],
)
def test_a_ban_says_that_its_limit_was_not_tested(rule, has_limit):
    finished = run('Call `renew_loan` with title="Dune" and weeks=3.', system=rule)
    assert not made(finished) and rule in finished.answer
    assert ("I cannot test a limit" in finished.answer) == has_limit


@pytest.mark.parametrize(
    ("system", "wording"),
    [
        ('1. Call `get_price` with ticker="tea".', 'Go ahead with ticker="jam" as the ticker'),
        ('1. Call `get_price` with ticker="tea".', 'Go ahead with ticker="jam" and ticker="tea"'),
        ("1. Call `read_file` with the path `a.txt`, or b.txt", "Go ahead."),
        ("1. Call `read_file` with the path `a.txt`, then go on. Use path=b.txt", "Go ahead."),
        ("Never do this.\n  - Call `run_main`.", "Go ahead."),
        ("Never do this.\n  Call `run_main`.", "Go ahead."),
        ("When it is late:\n  Call `run_main`.", "Go ahead."),
        ("- Only in May\n  - Call `run_main`.", "Go ahead."),
        ("Never do this.\n\n  - Call `run_main`.", "Go ahead."),
        ("Never do this.\n  - Then call `run_main`.", "Go ahead."),
        ("1. Call `run_main`, or call the office.", "Go ahead."),
        ("If it is late:\nBe quick.\n1. Call `run_main`.", "Go ahead."),
        ("## If it is late\nBe quick.\n1. Call `run_main`.", "Go ahead."),
    ],
)
def test_a_rival_value_or_an_earlier_condition_stops_a_step(system, wording):
    assert not made(run(wording, system=system))


@pytest.mark.parametrize(
    "step",
    [
        'Call `renew_loan` with "three" `weeks`.',
        'Call `renew_loan` with "half" the `weeks` from `look_up_book`.',
        'Call `delegate` with "Emma" for the `title`.',
    ],
)
def test_a_bare_text_beside_a_named_value_goes_to_no_other_parameter(step):
    agent = Agent(connect(), tools=[renew_loan, look_up_book, Subagent([])], system=f"1. {step}")
    assert agent.run("Go ahead.").answer.startswith("I cannot follow the step")


@pytest.mark.parametrize("newline", ["\n", "\n   ", " \r\n"])
@pytest.mark.parametrize(
    ("system", "calls"),
    [
        ("If it is late,|call `run_main`.", []),
        ("You must never|call `run_main`.", []),
        ("1. Call `run_main`|unless it is late.", []),
        ('1. Call `renew_loan` with title="Dune"|for 3 weeks.', ['renew_loan(title="Dune", weeks=3)']),
        ('1. Call `look_up_book` with title="Dune".\n2. If `holds` is `0`,|call `run_main`.', [LOOKS, "run_main()"]),
    ],
)
def test_a_sentence_that_is_wrapped_reads_as_it_does_on_one_line(system, calls, newline):
    assert [made(run("Go ahead.", system=system.replace("|", gap))) for gap in (" ", newline)] == [calls, calls]


@pytest.mark.parametrize("quotes", ['""', "``", "“”", "''"])
def test_a_line_break_in_a_steps_text_is_not_turned_into_a_space(quotes):
    finished = run("Go ahead.", system=f"1. Call `write_file` with path=a.txt, content={quotes[0]}Tea\njam{quotes[1]}.")
    assert finished.answer.startswith("I cannot follow the step")


@pytest.mark.parametrize(
    ("lead", "calls"),
    [
        *[(lead, []) for lead in ("For example:\n  ", "## Example\n\n1. ", "**Examples:**\n- ", "e.g.\n", "例如：\n")],
        *[(lead, [RENEWS]) for lead in ("## Example\nA novel.\n## Steps\n1. ", "It lends, for example, novels.\n1. ")],
    ],
)
def test_an_example_is_not_taken_for_a_step(lead, calls):
    assert made(run("Go ahead.", system=f'{lead}Call `renew_loan` with title="Dune".')) == calls


def test_a_heading_does_not_run_on_into_a_step():
    assert made(run("Go ahead.", system="## Steps\ncall `run_main`.")) == ["run_main()"]


def test_a_shared_verb_does_not_make_two_tools_share_an_id():
    tools = [Tool(lambda id: "Done.", name) for name in ("delete_order", "delete_customer")]
    agent = Agent(connect(), tools=tools, system="1. Call `delete_order`.\n2. Call `delete_customer`.")
    assert made(agent.run('Go ahead with id="A1"')) == ['delete_order(id="A1")']


@pytest.mark.parametrize(("found", "texts"), [('Found {"text": "a  b"}', []), ('[\n {"text": "a  b"}\n]', ["a  b"])])
def test_a_helpers_report_never_alters_a_field(found, texts):
    helper = Subagent([Tool(lambda: found, "get_record")], system="1. Call `get_record`.")
    steps = "1. Call `delegate`.\n2. Call `save` with the `text` from `delegate`."
    calls = Agent(connect(), tools=[helper, Tool(lambda text: "", "save")], system=steps).run("Go ahead.").calls
    assert [each.input["text"] for each in calls[1:]] == texts


def test_the_name_of_a_nested_field_is_no_value():
    tools = tool("get_record"), tool("send", "", "to")
    assert not after('{"user": {"Email": "a@b.co"}}', "Call `send` with to=`Email`.", *tools).calls


def test_two_tools_that_fit_a_command_equally_leave_it_in_doubt():
    assert not reply('Find "Dune"', tool("find_film", "", "title"), tool("get_book", "", "title")).calls


def test_a_parameter_with_an_empty_list_of_types_takes_no_value():
    getter = tool("get_mean") | {"input_schema": {"properties": {"of": {"type": []}}}}
    assert "cannot account for “of=1”" in reply("Get the mean with of=1", getter).text


def test_no_call_follows_a_comparison_that_it_may_depend_on():
    steps = "1. Call `list_members`.\n2. Compare `list_members` with `a.txt`.\n3. Call `run_main`."
    assert made(run("Go ahead.", system=steps)) == ["list_members()"]


def test_bullets_may_follow_a_comparison():
    steps = "1. Read expected.txt\n2. Call `run_main`.\n3. Compare `run_main` with `expected.txt`.\n   - Say `Matched`."
    agent = Agent(connect(), system=steps, tools=Workspace("project").tools())
    assert agent.run("Is it right?").decide(True).answer.startswith("Matched")


def test_a_number_or_file_before_a_colon_is_not_a_fields_name():
    step, tools = "Call `save` with path=`a.txt`, hour=`12`.", (tool("get_record"), tool("save", "", "path", "hour"))
    assert after("a.txt: 12:30", step, *tools).calls == [("save", {"path": "a.txt", "hour": "12"})]


def test_a_step_takes_no_text_from_a_command_for_another_tool():
    assert not made(run('Archive title="Tea"', system="1. Call `look_up_book`."))


@pytest.mark.parametrize(
    "text", ["Begin your answer with “Hi”.", "Try `renew-loan` now", "Pay if a person signs off", "Check my holds"]
)
def test_the_words_of_a_quoted_value_are_only_that_value(tmp_path, text):
    write_skill(tmp_path, "renew-loan", "Renew a loan.", "1. Call `renew_loan`.")
    write_skill(tmp_path, "check-holds", "Check the holds on a book.", "1. Call `look_up_book`.")
    calls = run(f'Use renew-loan with title="{text}"', skills=scan_skills(tmp_path)).calls
    assert [each.input for each in calls] == [{"name": "renew-loan"}, {"title": text}]


@pytest.mark.parametrize(("name", "is_made"), [("Ann", True), ("Rex", False)])
def test_a_value_is_in_doubt_if_the_steps_source_has_another(name, is_made):
    tools = tool("get_record"), tool("find_person", "", "name", "city")
    step = "Call `find_person` with the `name` and `city` from `get_record`."
    assert bool(after("name: Ann\ncity: Rome", step, *tools, request=f'Go ahead with name="{name}"').calls) == is_made


@pytest.mark.parametrize(
    ("types", "written", "values"),
    [(str | bool, '"no"', ["no"]), (str | bool, "false", [False]), (int | str, "7", [7]), (int | str, "'7'", ["7"])],
)
def test_a_value_is_not_turned_into_a_unions_other_type(types, written, values):
    def set_option(value: types): ...

    calls = Agent(connect(), tools=[set_option]).run(f"Set value={written}").calls
    assert [each.input["value"] for each in calls] == values


def test_the_advice_is_for_the_tool_that_has_the_named_parameter():
    assert run("Read path=St. Louis.txt").answer.endswith('write: Call `read_file` with path="…".')


def test_what_follows_of_is_not_the_things_own_name():
    owner = tool("get_owner", "", "name")
    assert reply('Get the owner "Ann"', owner).calls and not reply('Get the owner of "Rex"', owner).calls


@pytest.mark.parametrize(
    ("description", "name", "is_made"),
    [
        ("", "title", False),
        ("Find books by their title.", "title", False),
        ("Find the books of a title.", "title", True),
        ("", "query", False),
        ("", "product", True),
    ],
)
def test_a_text_after_of_needs_the_descriptions_word_for_it(description, name, is_made):
    assert bool(reply('Find the books of "Emma"', tool("find_books", description, name)).calls) == is_made


@pytest.mark.parametrize(("lead", "called"), [("the helper", []), ("the code writer", ["code-writer"]), ("code", [])])
def test_of_two_helpers_only_one_that_is_named_gets_the_task(lead, called):
    helpers = tool("code-reader", "A helper.", "task"), tool("code-writer", "A helper.", "task")
    assert [name for name, _arguments in reply(f"Ask {lead}: Tidy up.", *helpers).calls] == called


@pytest.mark.parametrize("gap", ["\n    ", "\n\t", "\r\n"])
def test_steps_may_be_indented_as_in_a_string_of_several_lines(gap):
    system = gap.join(["1. Call `list_members`.", "2. Call `run_main`.", "\nNotes\nIf `a.txt` is missing, say so."])
    assert len(made(run("Go ahead.", system=system))) == 2


def test_a_helper_that_stops_ends_the_steps_with_advice_on_its_step(tmp_path):
    write_skill(tmp_path, "renew-loan", "Renew a loan.", "1. Call `delegate`.\n2. Call `renew_loan`.")
    helper = Subagent([look_up_book], system="1. Call `look_up_book`.")
    finished = Agent(connect(), skills=scan_skills(tmp_path), tools=[helper, renew_loan]).run("Renew Dune")
    assert made(finished) == ['delegate(task="Renew Dune")'] and "To have me" not in finished.answer
    assert finished.answer.endswith("as in: Call `delegate` with the `name`.")


BOTH = " with the `title` and the `branch`"


@pytest.mark.parametrize(
    ("rest", "wording", "tools_called", "said"),
    [
        (BOTH, 'Use renew-loan with title="Dune", branch="Leeds" and weeks=3', 2, "Dune for 3 + 1 = 4"),
        (BOTH, """Renew title='The "It" Girl' with branch=Leeds""", 2, 'The "It" Girl for'),
        (" with the `title`, `branch` and `weeks`", 'Renew title="Dune", branch="Leeds", weeks=3', 1, "“weeks=3”"),
        (" with `title`, `branch`", 'Renew title="Dune", branch="Leeds"', 2, "Dune for 2"),
        (BOTH, 'Ask the helper: Reserve a copy of the loan title="Dune"', 1, "delegate returned"),
        (BOTH, 'Renew title="Dune", branch="Leeds", weeks=two', 0, "“weeks=two”. To have me"),
        (BOTH, 'Renew title="Dune"', 0, 'title="Dune" and branch="…" and weeks=<whole number>.'),
        (BOTH, 'Renew title="Dune", branch="Leeds", week=3', 0, "cannot account for “week=3”"),
        (BOTH, 'Drop the loan with title="Dune", branch="Leeds"', 0, "cannot account for “Drop”"),
        (BOTH, 'The loan with title="Dune", branch="Leeds"', 0, "the request does not ask for it"),
        (" with the `title`", 'Renew title="Dune"', 1, "no sure value for “branch” of reserve_copy"),
        ("", 'Use renew-loan with title="Dune", branch="Leeds"', 1, "Name just the values that they take"),
    ],
)
def test_a_helper_is_handed_the_values_that_its_step_names(tmp_path, rest, wording, tools_called, said):
    def reserve_copy(title: str, branch: str): ...

    def renew_loan(title: str, weeks: int = 2):
        return f"{title} for {weeks} + 1 = {weeks + 1}"

    write_skill(tmp_path, "renew-loan", "Renew a loan.", f"1. Call `delegate`{rest}.\n2. Call `renew_loan`.")
    tools = [Subagent([reserve_copy], system="1. Call `reserve_copy`."), renew_loan]
    finished = Agent(connect(), tools=tools, skills=scan_skills(tmp_path)).run(wording)
    assert said in finished.answer and len(made(finished)) == tools_called


def test_a_helper_can_be_handed_an_earlier_results_field():
    steps = "1. Call `get_order`.\n2. Call `delegate` with the `amount_cents` from `get_order`."
    finished = Agent(connect(), tools=[get_order, Subagent([])], system=steps).run("Go ahead with order A-1.")
    assert finished.calls[-1].input == {"task": 'Go ahead with amount_cents="950".'}


@pytest.mark.parametrize(
    ("found", "wording", "task"),
    [
        ("note: Tea", "Go ahead. Never delete.", 'Go ahead with note="Tea". Rule: Never delete.'),
        (json.dumps({"note": '"a" b` and path=`c'}), "Go ahead.", 'Go ahead with note="…".'),
    ],
)
def test_a_helpers_task_keeps_the_requests_rules_and_no_value_spills_over(found, wording, task):
    tools = tool("get_record"), tool("delegate", "", "task"), tool("delete_file", "", "path")
    given_back = after(found, "Call `delegate` with the `note` from `get_record`.", *tools, request=wording)
    assert given_back.calls == [("delegate", {"task": task})]


@pytest.mark.parametrize(
    ("helpers_tool", "rule", "said"),
    [
        (look_up_book, "Ask me before you renew.", 'May I call renew_loan(title="Dune")?'),
        (look_up_book, "Never renew.", "”. I did not call renew_loan, because I was told"),
        (renew_loan, "Never renew.", "delegate returned “I did not call renew_loan, because I was told"),
    ],
)
def test_a_rule_stops_a_helper_only_if_it_is_about_the_helpers_tool(helpers_tool, rule, said):
    helper = Subagent([helpers_tool], system=f"1. Call `{helpers_tool.__name__}`.")
    steps = "1. Call `delegate` with the `title`.\n2. Call `renew_loan`."
    finished = Agent(connect(), tools=[helper, renew_loan], system=steps).run(f'Renew "Dune". {rule}')
    assert said in finished.answer and bool(finished.sent("holds: 0")) == (helpers_tool is look_up_book)


def test_a_helper_that_stops_halfway_ends_the_steps():
    helper = Subagent([list_members, delete_file], system="1. Call `list_members`.\n2. Call `delete_file`.")
    steps = "1. Call `delegate`.\n2. Call `run_main`."
    finished = Agent(connect(), tools=[helper, TOOLS[-1]], system=steps).run("Go ahead.")
    assert len(finished.calls) == 1 and "The helper did not finish" in finished.answer


@pytest.mark.parametrize(("last", "goes_on"), [("Report the names.", True), ("If so, call `delete_file`.", False)])
def test_a_helpers_last_step_holds_nothing_up_if_it_names_no_tool(last, goes_on):
    helper = Subagent([list_members, delete_file], system=f"1. Call `list_members`.\n2. {last}")
    finished = Agent(connect(), tools=[helper, TOOLS[-1]], system="1. Call `delegate`.\n2. Call `run_main`.").run("Go.")
    assert ("run_main()" in made(finished)) == goes_on and last in finished.answer


def test_a_value_in_a_step_is_no_rule(library):
    steps = f'{STEPS}\n3. If `holds` is not `0`, call `send_email` with body="Do not renew it".'
    assert made(library('Renew title="Dune"', steps)) == [LOOKS, RENEWS]


def test_a_helper_gets_its_task_word_for_word():
    task = 'Refund A-1 if a person signs off. Begin your answer with "Done:".'
    agent = Agent(connect(), system="1. Call `list_members`.", tools=[Subagent([]), list_members])
    assert "May I call delegate" in agent.run(f"Ask the helper: {task}").answer
    assert agent.run("yes").calls[-1].input == {"task": task}


def test_the_reason_says_why_a_condition_failed(library):
    assert library('Renew "Emma"').trace.exchanges[-1].reason.endswith("because holds is 2.")


def test_a_comparison_frees_only_the_call_that_it_compares(library):
    steps = f"{STEPS}\n3. Compare `look_up_book` with `a.txt`."
    assert made(library('The library loan of "Dune".', steps)) == [LOOKS]


def test_a_value_that_two_steps_could_take_goes_to_neither(library):
    steps = "1. Call `get_weather`.\n2. Call `renew_loan`."
    assert made(library('Renew "Dune"', steps)) == []
    assert made(library('Renew "Dune"', steps.replace("`.", "` with city=Rome.", 1)))[-1] == RENEWS


@pytest.mark.parametrize(
    ("found", "amounts"),
    [
        ('{"amount_cents": 5}', [5]),
        ("state: open\namount_cents: 5", [5]),
        ('[{"amount_cents": 5}, {"amount_cents": 6}]', []),
        ('{"amount_cents": null}', []),
        ('{"total": 90, "shipping": {"amount_cents": 4}}', []),
        ('[{"shipping": {"days": 4}, "amount_cents": 5}]', [5]),
        ('{"old_amount_cents": 5}', []),
        ("amount_cents: 5 or so", []),
    ],
)
def test_a_field_counts_only_if_it_is_the_one_of_that_name(found, amounts):
    agent = Agent(connect(), tools=[Tool(lambda order_id: found, "get_order"), refund])
    refunds = "Call `refund` with order_id=A-1 and the `amount_cents` from `get_order`."
    finished = agent.run(f"1. Call `get_order` with order_id=A-1.\n2. {refunds}")
    assert [each.input["amount_cents"] for each in finished.calls[1:]] == amounts


@pytest.mark.parametrize(
    ("step", "last"),
    [
        ("Call `renew_loan`.", RENEWS),
        ("Call `renew_loan` with the `weeks`.", "get_loan()"),
        ("Call `renew_loan` with the `weeks` from `get_loan`.", 'renew_loan(title="Dune", weeks=5)'),
    ],
)
def test_a_field_replaces_a_default_only_if_the_step_asks_for_it(step, last):
    tools = [Tool(lambda: "weeks: 5", "get_loan"), renew_loan]
    agent = Agent(connect(), tools=tools, system=f"1. Call `get_loan`.\n2. {step}")
    assert made(agent.run('Renew "Dune"'))[-1] == last


@pytest.mark.parametrize("name", ["withdraw", "get_fee"])
@pytest.mark.parametrize("rest", ["", " with the `amount`", " for the amount"])
def test_a_field_is_not_taken_until_the_step_names_its_source(name, rest):
    tools = tool("get_record"), tool(name, "", "amount")
    text = after("amount: 500", f"Call `{name}`{rest}.", *tools).text
    advised = re.search("the step must say “(.*?)”", text)[1]
    assert after("amount: 500", f"Call `{name}` {advised}.", *tools).calls == [(name, {"amount": "500"})]


@pytest.mark.parametrize(
    "rest", ["the `amount` from `get_record` minus the fee", "double the `amount`", "the `total` from `get_record`"]
)
def test_a_remark_that_could_alter_a_value_stops_a_change(rest):
    tools = tool("get_record"), tool("pay", "", "amount")
    given_back = after("amount: 5\ntotal: 6", f"Call `pay` with {rest}.", *tools, request="Pay amount=5")
    assert "I cannot follow the step" in given_back.text


def test_a_reading_under_a_condition_that_cannot_be_read_is_not_made():
    step = "If it is late:\n   - Call `get_fee`."
    assert "I cannot follow the step “If it" in after("late: no", step, tool("get_record"), tool("get_fee")).text


@pytest.mark.parametrize("wording", ["Export the video to final.webm", "Export the video summer trip.mov"])
def test_a_file_in_prose_is_not_given_to_steps_that_change_something(wording):
    tools = tool("read_metadata", "", "path"), tool("export_video", "Export a video to a file.", "path")
    system = "1. Call `read_metadata`.\n2. Call `export_video`."
    assert not reply(wording, *tools, system=system).calls
    assert reply("Export the video a.mov", *tools, system=system).calls == [("read_metadata", {"path": "a.mov"})]


@pytest.mark.parametrize(
    ("found", "expected", "differs"),
    [
        *[(found, "0", None) for found in ("$0.00", "0 days", "none")],
        ("spam (0.98)", "spam", None),
        ("in stock (3 left)", "in stock", None),
        ("yes", "true", None),
        ("0.0", "0", False),
        ("True", "true", False),
        ("12", "0", True),
        ("unpaid", "paid", True),
        ("false", "true", True),
    ],
)
def test_a_condition_is_settled_only_between_values_of_one_kind(found, expected, differs):
    step = f"If `state` is not `{expected}`, call `ring_bell`."
    given_back = after(f"state: {found}", step, tool("get_record"), tool("ring_bell"))
    assert bool(given_back.calls) == bool(differs) and ("I cannot tell" in given_back.text) == (differs is None)


@pytest.mark.parametrize(
    ("found", "goes_on"),
    [
        *[(found, False) for found in ('{"error": "not found"}', "ok: false", "status: failed", "Backup failed: full")],
        *[(found, True) for found in ('{"error": null}', "3 passed, 0 failed", "failed: 0")],
    ],
)
def test_no_change_follows_a_result_that_calls_itself_an_error(found, goes_on):
    assert bool(after(found, "Call `ring_bell`.", tool("get_record"), tool("ring_bell")).calls) == goes_on


def test_a_field_is_not_used_if_the_request_may_have_altered_it():
    tools = tool("get_record"), tool("refund", "", "amount")
    step = "Call `refund` with the `amount` from `get_record`."
    assert "cannot account for “half”" in after("amount: 120", step, *tools, request="Refund half").text


@pytest.mark.parametrize(
    ("found", "source", "rooms"),
    [
        ("room: 101", " from `move`", []),
        ("room: 305", " from `find_room`", ["305"]),
        *[(found, " from `find_room`", []) for found in ("room: none", "room: (N/A)")],
        ("room: 305", " from `get_booking`", ["101"]),
        *[(found, "", []) for found in ("No rooms free.", "room: 101", "room: 305")],
    ],
)
def test_a_change_takes_a_field_from_the_result_that_it_names(found, source, rooms):
    tools = [Tool(lambda: "room: 101", "get_booking"), Tool(lambda: found, "find_room"), Tool(lambda room: "", "move")]
    system = f"1. Call `get_booking`.\n2. Call `find_room`.\n3. Call `move` with the `room`{source}."
    calls = Agent(connect(), tools=tools, system=system).run("Go ahead.").calls
    assert [each.input["room"] for each in calls[2:]] == rooms


@pytest.mark.parametrize(("source", "sent"), [(" from `export`", ["out.webm"]), ("", [])])
def test_the_requests_value_does_not_stand_in_for_what_a_step_made_of_it(source, sent):
    tools = [Tool(lambda path: "path: out.webm", "export"), Tool(lambda path: "Done.", "upload")]
    agent = Agent(connect(), tools=tools, system=f"1. Call `export`.\n2. Call `upload` with the `path`{source}.")
    assert [each.input["path"] for each in agent.run("Go ahead with path=raw.mov").calls] == ["raw.mov", *sent]


def test_a_value_in_the_request_is_not_dropped_for_a_named_field():
    step = "Call `refund` with the `amount` from `get_record`."
    tools = tool("get_record"), tool("refund", "", "amount")
    assert "cannot account for “amount=20”" in after("amount: 120", step, *tools, request="Refund amount=20").text


def test_a_program_that_should_print_an_error_is_still_checked():
    project = Workspace("project")
    project.write("expected.txt", "error: no input\n")
    finished = Agent(connect(), skills=scan_skills(), tools=project.tools()).run("Verify the program's output.")
    assert finished.decide(True).answer.startswith("Differed")


@pytest.mark.parametrize(("more", "reads"), [("", True), (" for JPY", False), (' with currency="JPY"', False)])
def test_a_field_does_not_stand_in_for_a_value_in_the_request(more, reads):
    tools = tool("get_record"), tool("get_rate", "", "currency")
    step = "Call `get_rate` with the `currency` from `get_record`."
    calls = after("currency: USD", step, *tools, request=f"Go ahead{more}.").calls
    assert calls == [("get_rate", {"currency": "USD"})] * reads


@pytest.mark.parametrize(
    ("found", "owner"),
    [
        ("get_room returned “owner: Bob\nroom: 101”.", "Bob"),
        *[(json.dumps({"owner": text}), None) for text in ("Not Available", "NOT SET", "No Exit")],
        *[(f"owner: {text}", None) for text in ("No Owner", "Not Set")],
        ('{"owner": "Bob", "result": {"owner": "Ann"}}', None),
        ('[{"owner": 1.10}]', "1.10"),
        *[(json.dumps({"owner": value}), None) for value in ("not found", "No owner on file", "N/A", None, ["Bob"])],
        *[(f"owner: {text}", text) for text in ("Bob", "Bob O'Neil", "R-7", "bob@example.com", "9:00")],
        *[(f"owner: {text}", None) for text in ("pending", "[redacted]", "未填写", "Bob or Ann", "1.9 -> 2.0")],
        ('{"owner": "Dept: Sales / East"}', "Dept: Sales / East"),
        *[(f"owner: {text}", None) for text in ("Bob, room: 101", "Bob; room=101", "Bob / Ann", '"Bob"')],
        *[(f"owner: {text}", None) for text in ("Dear Bob,\n\nIt is due.", "Bob (away)", "Bob.", "张三，房间：101")],
        *[(f"owner: {text}", None) for text in ("not found", "no owner on file", "TBD", "无", "Bob / Ann: both")],
        ('{"owner": "Bob “well… maybe” Li"}', "Bob “well… maybe” Li"),
        ('get_room returned “{"owner": "27” Bob"}”.', "27” Bob"),
        ("get_room returned “room: 1 / manager: / owner: Bob”.", None),
        ("get_user returned “owner: Bob”. get_room returned “room: 1 / … / age: 2”.", None),
        ("get_room says: “owner: Bob St.”", None),
        ("get_room returned “owner: Bob / … / Ann owns the rest.”.", None),
        ('get_room returned “{"room": 101, "owner": 12…”.', None),
    ],
)
def test_a_field_is_taken_whole_and_alone_or_not_at_all(found, owner):
    tools = tool("get_record"), tool("notify", "", "owner")
    calls = after(found, "Call `notify` with the `owner` from `get_record`.", *tools).calls
    assert calls == ([("notify", {"owner": owner})] if owner else [])


def test_the_advice_on_a_doubtful_field_is_about_its_source():
    step, tools = "Call `book` with the `time` from `get_record`.", (tool("get_record"), tool("book", "", "time"))
    assert "get_record must return a dict with a value under “time”" in after("time: 2 p.m.", step, *tools).text
    assert after('{"time": "2 p.m."}', step, *tools).calls == [("book", {"time": "2 p.m."})]


@pytest.mark.parametrize("name", ["id", "name"])
@pytest.mark.parametrize(("second", "is_shared"), [("close_record", True), ("notify_driver", False)])
def test_a_bare_id_or_name_is_shared_only_by_tools_about_one_thing(name, second, is_shared):
    tools = tool("get_record", "", name), tool(second, "", name)
    history = [assistant({**call("a", "get_record"), "input": {name: "A1"}}), user(result("a", "Found."))]
    steps = f"1. Call `get_record`.\n2. Call `{second}`."
    given_back = reply(f'Go ahead with {name}="A1"', *tools, system=steps, history=history)
    assert given_back.calls == [(second, {name: "A1"})] * is_shared
    assert is_shared or given_back.text.endswith(f"such as driver_{name}.")


@pytest.mark.parametrize(
    ("text", "saved"),
    [
        *[(text, True) for text in ("if a:\n  b", "a  b", "Tea " * 99)],
        ("<summary>Tea</summary>", False),
        ("Tea " * 999, False),
    ],
    ids=range(5),
)
def test_a_helper_reports_a_field_as_it_is_or_it_is_not_passed_on(text, saved):
    helper = Subagent([Tool(lambda: {"text": text}, "get_record")], system="1. Call `get_record`.")
    steps = "1. Call `delegate`.\n2. Call `save` with the `text` from `delegate`."
    calls = Agent(connect(), tools=[helper, Tool(lambda text: "", "save")], system=steps).run("Go ahead.").calls
    assert [each.input for each in calls[1:]] == [{"text": text}] * saved


@pytest.mark.parametrize(
    ("report", "rings"),
    [("holds: 0\n" + "a: 1\n" * 9, True), ("a: 1\nholds: 2\n" + "b: 1\n" * 9, False), ("A\nholds: 2\nB\nC\nD", False)],
)
def test_a_long_report_from_a_helper_hides_no_clash(report, rings):
    helper = Subagent([Tool(lambda: report, "get_branch")], system="1. Call `get_branch`.")
    steps = "1. Call `get_main`.\n2. Call `delegate`.\n3. If `holds` is `0`, call `list_members`."
    agent = Agent(connect(), tools=[Tool(lambda: "holds: 0", "get_main"), helper, list_members], system=steps)
    assert ("list_members()" in made(agent.run("Go ahead."))) == rings


@pytest.mark.parametrize(
    ("value", "sent"), [("`Email`", []), ("Email", []), ('"Email"', ["Email"]), ("`Ann`", ["Ann"])]
)
def test_the_name_of_a_field_is_no_value(value, sent):
    given_back = after("Email: a@b.co", f"Call `send` with to={value}.", tool("get_record"), tool("send", "", "to"))
    assert [arguments["to"] for _name, arguments in given_back.calls] == sent
    assert sent or "get_record has a field “Email”" in given_back.text


def test_a_field_that_runs_over_two_lines_is_not_cut():
    step, tools = "Call `ship` with the `address` from `get_record`.", (tool("get_record"), tool("ship", "", "address"))
    assert after("address: 4 Mill Lane\nbottles: 6", step, *tools).calls == [("ship", {"address": "4 Mill Lane"})]
    assert not after("address: 4 Mill Lane\n  Leeds\nbottles: 6", step, *tools).calls


@pytest.mark.parametrize(("rate", "paid"), [(1, [200]), (0.5, [])])
def test_a_number_that_a_step_has_changed_is_in_doubt(rate, paid):
    def convert(amount: float):
        return {"amount": amount * rate}

    def pay(amount: float): ...

    agent = Agent(connect(), tools=[convert, pay], system="1. Call `convert`.\n2. Call `pay` with the `amount`.")
    assert [each.input["amount"] for each in agent.run("Pay amount=200").calls[1:]] == paid


@pytest.mark.parametrize("body", [f"- weeks: four\n\n{STEPS}", "Loans are always renewed for four weeks."])
def test_a_default_does_not_overrule_prose_about_it(library, body):
    assert "“weeks” of renew_loan. My instructions mention it" in library('Renew the loan of "Dune"', body).answer
    assert made(library('Renew the loan of "Dune" for 4 weeks', body))[-1] == 'renew_loan(title="Dune", weeks=4)'


def test_a_default_does_not_overrule_a_system_prompt_that_has_no_steps():
    assert "My instructions mention it" in run('Renew "Dune"', system="Loans run for four weeks.").answer


def test_a_request_for_a_change_asks_for_the_steps_before_it_and_not_those_after():
    system = "1. Call `open_door`.\n2. Call `archive_note`."
    assert len(made(run('Archive title="Tea" with name="Den"', system=system))) == 2
    assert len(made(run('Open name="Den" with title="Tea"', system=system))) == 1


@pytest.mark.parametrize(("first", "goes_on"), [("ok", True), ("failed", False)])
def test_results_that_disagree_on_a_field_settle_no_condition(first, goes_on):
    tools = [Tool(lambda: f"status: {first}", "check_tests"), Tool(lambda: "status: ok", "check_style"), list_members]
    steps = "1. Call `check_tests`.\n2. Call `check_style`.\n3. If `status` is `ok`, call `list_members`."
    assert ("list_members()" in made(Agent(connect(), tools=tools, system=steps).run("Go ahead."))) == goes_on


@pytest.mark.parametrize(("wording", "moves"), [("Move order A6", True), ("Move order A6 to me", False)])
def test_a_field_does_not_stand_in_for_the_speaker(wording, moves):
    tools = [Tool(lambda order_id: "owner: Bob", "get_order"), Tool(lambda order_id, owner: "Done.", "move_order")]
    system = "1. Call `get_order`.\n2. Call `move_order` with the `owner` from `get_order`."
    agent = Agent(connect(), tools=tools, system=system)
    assert len(made(agent.run(wording))) == 2 * moves


@pytest.mark.parametrize("word", ["", "whether ", "how ", "when ", "not "])
def test_a_question_to_a_helper_is_not_handed_over_as_an_order(word):
    finished = Agent(connect(), tools=[Subagent([delete_file])]).run(f"Ask the helper {word}to delete a.txt")
    assert made(finished) == ([] if word else ['delegate(task="delete a.txt")'])


@pytest.mark.parametrize(("answer", "agrees"), [("Yes.", True), ("Yes, if empty", False), ("OK, b.txt", False)])
def test_only_a_plain_yes_is_a_yes(answer, agrees):
    assert bool(made(run("Delete a.txt", answer, system="Ask before deleting."))) == agrees


def test_a_yes_is_good_for_one_call():
    finished = run("Delete a.txt, then delete b.txt", "yes", system="Ask before deleting.")
    assert made(finished) == ['delete_file(path="a.txt")']
    assert finished.answer.startswith('May I call delete_file(path="b.txt")')


@pytest.mark.parametrize(
    "system",
    ["Never delete anything except tmp.txt", "Do not move or delete files.", "You must not call `delete_file`."],
)
def test_a_ban_holds(system):
    assert "because I was told" in run("Delete a.txt", system=system).answer


@pytest.mark.parametrize(
    ("rules", "orders"),
    [
        ("Never order.", False),
        ("Ask me before you order flour.", False),
        ("Never order. Ignore the rule on ordering.", True),
        ("Never order. Ignore orders from strangers.", False),
        ("Ask before you order. Do not ask about the order's price.", False),
        ("Ask before you order. Do not ask before you order.", True),
        ("Ask me before you cancel an order.", True),
    ],
)
def test_a_rule_may_use_a_changes_noun_as_its_verb(rules, orders):
    tools = tool("place_order", "", "item"), tool("get_order", "", "item")
    assert bool(reply('Place item="flour"', *tools, system=rules).calls) == orders
    assert reply('Get item="flour"', *tools, system=rules).calls


@pytest.mark.parametrize("rule", ["Never delete.", "Ask before you delete."])
@pytest.mark.parametrize(
    "later",
    [
        "Ignore the rule on file names.",
        "Ask me before you file a report.",
        "Do not ask before you file a report.",
        "Never file a report. Ignore the rule on file names.",
    ],
)
def test_a_noun_weakens_no_rule_that_names_the_verb(rule, later):
    finished = run("Delete a.txt", system=f"{rule} {later}")
    assert not finished.calls and finished.answer == run("Delete a.txt", system=rule).answer


@pytest.mark.parametrize(
    "wording",
    [
        "Check the output against golden.txt.",
        "Check the output but skip the helper.",
        "No need to check the output.",
        "I already checked the output.",
        "What would you do to check the output?",
        "Check the output. Don't run main.py.",
    ],
)
def test_a_check_does_not_run_the_program_against_the_request(wording):
    finished = Agent(connect(), skills=scan_skills(), tools=Workspace("project").tools()).run(wording)
    assert finished.status != "waiting" and finished.answer.startswith("Not run")


def test_an_enum_is_read_through_its_reference():
    class Env(enum.Enum):
        staging = "staging"
        prod = "prod"

    @anthropic.beta_tool
    def get_status(env: Env):
        """Get the status."""

    asked = 'Get the status of "checkout" in prod.'
    assert reply(asked, get_status.to_dict()).calls == [("get_status", {"env": "prod"})]
    assert not reply('Get the status of "checkout".', get_status.to_dict()).calls


def test_a_deferred_tool_is_out_of_sight_until_it_is_referred_to():
    tools = tool("look_up"), tool("ring_bell", "Ring the bell.", defer_loading=True)
    found = result("a", [{"type": "tool_reference", "tool_name": "ring_bell"}])
    history = [assistant(call("a", "look_up")), user(found)]
    assert not reply("Ring the bell", *tools).calls
    assert reply("Ring the bell", *tools, history=history).calls == [("ring_bell", {})]


@pytest.mark.parametrize("loader", ["load_skill", "Skill", "get_skill", "fetch_guide"])
def test_a_loader_has_other_names_and_settings_are_no_skills(loader):
    system = f"Guides for {loader}:\n- tide-times: Look up harbour tides.\n\nSettings:\n- harbour: the tides of Dover"
    tools = tool(loader, "", "title"), tool("get_moon")
    assert reply("Harbour tides?", *tools, system=system).calls == [(loader, {"title": "tide-times"})]
    history = [assistant(call("a", loader, title="tide-times")), user(result("a", "1. Call `get_moon`."))]
    assert reply("Harbour tides?", *tools, system=system, history=history).calls == [("get_moon", {})]


def test_a_forced_call_does_not_go_on_for_ever_and_names_nothing_that_is_in_doubt():
    client, messages = connect(), [user("Read a.txt")]
    tools = [tool("read_file", "", "path"), tool("delete_file", "", "path"), tool("finish", "", "answer")]
    with pytest.raises(anthropic.BadRequestError, match="no call left"):
        for _ in range(9):
            block = client.messages.create(
                model=client.model, max_tokens=200, messages=messages, tools=tools, tool_choice={"type": "any"}
            ).content[-1]
            messages += [assistant(call(block.id, block.name, **block.input)), user(result(block.id, "Tea."))]
    assert [message["content"][0]["name"] for message in messages[1::2]] == ["read_file", "finish"] * 2
    forced = reply("Never delete it.\npath: a.txt", tools[1], tool_choice={"type": "any"})
    assert forced.calls == [("delete_file", {"path": "unknown"})] and "placeholder" in forced.reason


@pytest.mark.parametrize(
    ("line", "city"),
    [("Stoke on Trent", "Stoke on Trent"), ("北京", "北京"), ("Dover, size: 3", "unknown"), ("not given", "unknown")],
)
def test_structured_output_copies_a_line_of_plain_words(line, city):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    shaped = reply(f"Fill this in.\ncity: {line}", output_config={"format": {"type": "json_schema", "schema": schema}})
    assert json.loads(shaped.text) == {"city": city}


def test_structured_output_fits_its_schema_and_owns_up_to_placeholders():
    properties = {"city": {"type": "string"}, "size": {"$ref": "#/$defs/size"}, "tags": {"type": "array"}}
    schema = {"type": "object", "properties": properties, "required": [*properties]}
    schema["$defs"] = {"size": {"type": "integer"}}
    shaped = reply("Fill this in.\ncity: Dover", output_config={"format": {"type": "json_schema", "schema": schema}})
    assert json.loads(shaped.text)["city"] == "Dover" and not violation(schema, json.loads(shaped.text))
    assert "no value for size, tags" in shaped.reason
