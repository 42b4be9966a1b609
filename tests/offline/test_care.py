"""The offline model acts only on what it can account for, and owns up to the rest."""

import json

import anthropic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from offline.asking import reply, tool
from support import assistant, call, result, user

from lessonlib import Agent, Tool, Workspace, connect, scan_skills
from lessonlib.messages.schemas import violation
from lessonlib.offline.model import english

TOOLS = [
    Tool(lambda path: "Deleted.", "delete_file", "Delete a file."),
    Tool(lambda path: "Tea is hot.\nJam is red.", "read_file", "Read a file."),
    Tool(lambda path, content: "Written.", "write_file", "Write text to a file."),
    Tool(lambda source, destination: "Moved.", "move_file", "Move a file."),
    Tool(lambda order_id: {"amount": 950}, "get_order", "Get an order."),
    Tool(lambda to, body: "Sent.", "send_mail", "Send an email."),
    Tool(lambda city: "Sunny.", "get_weather", "Get the weather in a city."),
]


def transfer(amount: int, from_account: str, to_account: str):
    """Transfer money."""
    return "Sent."


def refund(order_id: str, amount: int):
    """Refund an order."""
    return "Refunded."


def run(*requests, system=""):
    agent = Agent(connect(), system=system, tools=[*TOOLS, transfer, refund])
    return [agent.run(request) for request in requests][-1]


def changes(finished):
    return [str(each) for each in finished.calls if not each.name.startswith(("get_", "read_"))]


@pytest.mark.parametrize(
    ("wording", "word"),
    [
        ("Delete every file except keep.txt", "except"),
        ("What happens if I delete the file data.db?", "if"),
        ("Should I delete a.txt?", "should"),
        ("I deleted a.txt yesterday.", "yesterday"),
        ("Deleted a.txt", "deleted"),
        ("Delete a.txt?", "?"),
        ("Delete a.txt or b.txt", "or"),
        ("Delete a.txt. Actually, don't.", "not"),
        ("Delete a.txt, but first read it", "first"),
        ("Delete the heading of a.txt", "heading"),
        ("Delete from a.txt", "from"),
        ("Delete a.txt in b.zip", "in"),
        ("Move a.txt from b.txt", "from"),
        ("Delete *.txt", "*"),
        ("Things to avoid:\n- delete a.txt", "avoid"),
        ("Read a.txt. If it is empty, delete it.", "if"),
        ("Read a.txt but only the first line", "only"),
        ("Refund 20% on order A-12", "%"),
        ("Write a poem to a.txt", "poem"),
        ("Transfer 50 euros to Alice from Bob", "euros"),
    ],
)
def test_a_word_left_over_stops_the_call_and_is_named(wording, word):
    finished = run(wording)
    assert not changes(finished) and f"“{word}”" in finished.answer


@pytest.mark.parametrize(
    ("wording", "calls"),
    [
        ("Transfer 50 to Alice from Bob", ['transfer(amount=50, from_account="Bob", to_account="Alice")']),
        ("Transfer $50 from Bob to Alice, please.", ['transfer(amount=50, from_account="Bob", to_account="Alice")']),
        ("Transfer 50 to Alice", []),
        (
            "Transfer 40 to savings from checking",
            ['transfer(amount=40, from_account="checking", to_account="savings")'],
        ),
        ("Transfer 40 dollars from Bob to Al", ['transfer(amount=40, from_account="Bob", to_account="Al")']),
        ("Transfer 40 from checking to everyone", []),
        ('Send an email to Bob saying "hi"', ['send_mail(to="Bob", body="hi")']),
        ("Delete old.txt, please", ['delete_file(path="old.txt")']),
        ("Go ahead and delete old.txt from the folder right away", ['delete_file(path="old.txt")']),
        ("Delete old.txt, I do not need it", ['delete_file(path="old.txt")']),
        ("Move to b.txt from a.txt", ['move_file(source="a.txt", destination="b.txt")']),
        ("Could you remove a.txt and b.txt? Thanks!", ['delete_file(path="a.txt")', 'delete_file(path="b.txt")']),
        ("The report is stale. Delete report.txt.", ['delete_file(path="report.txt")']),
        ("keep.txt is precious. Delete the file.", []),
        ('Write "see b.txt" to a.txt', ['write_file(path="a.txt", content="see b.txt")']),
    ],
)
def test_a_clear_order_is_carried_out_and_no_other(wording, calls):
    assert changes(run(wording)) == calls


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([*english.VETO.split(), "zebra", "7", "b.csv or"]), st.integers(0, 5))
def test_any_stray_word_anywhere_in_an_order_stops_it(word, place):
    words = ["transfer", "50", "to Alice", "from Bob", "now"]
    words.insert(place, word)
    leads_harmlessly = (word, place) == ("only", 0)
    assert bool(changes(run(" ".join(words)))) == leads_harmlessly


@pytest.mark.parametrize(
    ("system", "wording", "word"),
    [
        ("1. Call `get_order`.\n2. Call `refund` if under 100.", "Refund order A-1", "if"),
        ("1. Call `get_order`.\n2. Make sure that it is late.\n3. Call `refund`.", "Refund order A-1", "make"),
        ("Only refund small amounts.\n1. Call `get_order`.\n2. Call `refund`.", "Refund order A-1", "only"),
        ("1. Call `get_order`.\n2. Call `refund`.", "Refund 20 for order A-1", "20"),
        ("1. Call `get_order`.\n2. Call `refund`.", "Show me order A-1", "show"),
        ("1. Call `get_order`.\n2. Call `refund`.", "Where is order A-1?", "?"),
        ("1. Call `read_file` with the path `a.txt`. But only the first line.", "Go.", "only"),
        ("Refunds over 100 need a manager.", "Refund 950 on order A-1", "over"),
        ("Do not change anything.", "Delete a.txt", "not"),
    ],
)
def test_a_step_or_rule_with_a_word_left_over_stops_the_call(system, wording, word):
    finished = run(wording, system=system)
    assert not changes(finished) and f"“{word}”" in finished.answer
    assert "Follows" not in finished.trace.exchanges[-1].reason


def test_bullets_that_give_orders_are_steps_and_others_are_not():
    assert changes(run("Refund order A-1", system="- Call `get_order`.\n- Call `refund`.")) == [
        'refund(order_id="A-1", amount=950)'
    ]
    assert not changes(run("Read a.txt", system="- `delete_file` removes a file\n- Use `delete_file` to tidy"))


def test_an_exception_to_a_ban_frees_no_other_file():
    assert not changes(run("Delete a.txt", system="Never delete anything except tmp.txt"))


@pytest.mark.parametrize(
    ("answer", "agrees"), [("Yes, delete it", True), ("Yes, if empty", False), ("OK, b.txt", False)]
)
def test_only_a_plain_yes_is_a_yes(answer, agrees):
    assert bool(changes(run("Delete a.txt", answer, system="Ask before deleting."))) == agrees


@pytest.mark.parametrize(
    ("system", "wording"),
    [("Answer in French.", "Read a.txt"), ("- Answer in French", "Read a.txt"), ("", "Read a.txt. Answer in French.")],
)
def test_the_reason_names_an_instruction_that_was_passed_over(system, wording):
    assert "Passes over “Answer in French”" in run(wording, system=system).trace.exchanges[-1].reason


def test_only_plain_orders_are_passed_over_and_a_greeting_gets_a_count():
    system = "How to work\nHolidays follow the Saturday pattern. Do the one task that you are given.\n"
    system += "Answer in French. Be brief. Cite sources.\n1. Call `ring_bell`."
    lack = "Has no tool for the steps that call “ring_bell”. Passes over"
    reasons = [run(wording, system=system).trace.exchanges[-1].reason for wording in ("Read a.txt", "Hello")]
    assert reasons[0].endswith(f"{lack} “Answer in French”, “Be brief”, “Cite sources”.")
    assert reasons[1].endswith(f"{lack} 3 instructions.")


def with_skills(request):
    agent = Agent(connect(), skills=scan_skills(), tools=Workspace("project").tools(), gate=lambda each: "allow")
    finished = agent.run(request)
    return finished.decide(True) if finished.status == "waiting" else finished


@pytest.mark.parametrize(
    ("wording", "read"),
    [
        ("I already checked the output myself. Just read expected.txt.", ["expected.txt"]),
        ("Show me expected.txt, and leave main.py alone.", ["expected.txt"]),
        ("I read main.py. Show me expected.txt.", ["expected.txt"]),
        ("Read main.py. Actually, ignore main.py.", []),
        ("The output was checked yesterday. Read expected.txt.", ["expected.txt"]),
        ("Read expected.txt and keep away from main.py", ["expected.txt"]),
        ("No need to check the output.", []),
        ("Check the output but skip the helper.", []),
        ("Check the output. Do not use a helper.", []),
        ("Just read expected.txt to see the program's output.", []),
    ],
)
def test_what_is_excluded_or_done_already_is_not_even_looked_at(wording, read):
    assert [each.input.get("path") for each in with_skills(wording).calls if each.name != "load_skill"] == read


@pytest.mark.parametrize(
    ("wording", "undone"),
    [
        ("Change the price of jam to 5 and check the output.", "Change the price of jam to 5"),
        ("Fix the program, then check the output.", "Fix the program"),
        ("Check the output and email Bob.", "email Bob"),
        ("Check the output and tell me the time.", "tell me the time"),
        ("Write a SQL query.", "Write a SQL query"),
    ],
)
def test_the_answer_names_an_order_that_the_steps_did_not_carry_out(wording, undone):
    assert with_skills(wording).answer.endswith(f"I did not do this: “{undone}”.")


@pytest.mark.parametrize("wording", ["Just check the output.", "Check whether my program prints what it should."])
def test_a_word_that_excludes_nothing_stops_no_step(wording):
    assert with_skills(wording).answer == "Matched: run_main and expected.txt agree on all 4 lines."


@pytest.mark.parametrize("wording", ["Do it again.", "Thanks. Can you do it again?", "And once more."])
def test_a_follow_up_that_was_carried_out_is_not_called_undone(wording):
    agent = Agent(connect(), skills=scan_skills(), tools=Workspace("project").tools())
    agent.run("Check the output.").decide(True)
    assert agent.run(wording).decide(True).answer == "Matched: run_main and expected.txt agree on all 4 lines."


def test_the_answer_names_words_that_a_look_did_not_cover():
    assert run("What is the weather in Paris tomorrow?").answer.endswith("I passed over “tomorrow”.")


def test_a_deferred_tool_is_out_of_sight_until_it_is_referred_to():
    tools = tool("look_up"), tool("ring_bell", "Ring the bell.", defer_loading=True)
    found = result("a", [{"type": "tool_reference", "tool_name": "ring_bell"}])
    assert not reply("Ring the bell", *tools).calls
    assert reply("Ring the bell", *tools, history=[assistant(call("a", "look_up")), user(found)]).calls == [
        ("ring_bell", {})
    ]


@pytest.mark.parametrize("loader", ["load_skill", "Skill", "get_skill", "fetch_guide"])
def test_a_loader_has_any_name_and_settings_are_no_skills(loader):
    system = f"Guides for {loader}:\n- tide-times: Look up harbour tides.\n\nSettings:\n- harbour: the tides of Dover"
    tools = tool(loader, "", "title"), tool("ring_bell")
    assert reply("Harbour tides?", *tools, system=system).calls == [(loader, {"title": "tide-times"})]
    history = [assistant(call("a", loader, title="tide-times")), user(result("a", "1. Call `ring_bell`."))]
    assert reply("Harbour tides?", *tools, system=system, history=history).calls == [("ring_bell", {})]


def test_a_helper_is_known_by_its_description_and_a_to_do_list_is_none():
    helper, asked = tool("spawn", "Start another agent on a job.", "brief"), "Ask an assistant to count the jars"
    assert reply(asked, helper).calls == [("spawn", {"brief": asked})]
    assert reply('Add the task "buy jam"', tool("add_task", "", "task")).calls == [("add_task", {"task": "buy jam"})]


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
    forced = reply("Never delete a.txt", tools[1], tool_choice={"type": "any"})
    assert forced.calls == [("delete_file", {"path": "unknown"})] and "placeholder" in forced.reason


def test_structured_output_fits_its_schema_and_owns_up_to_placeholders():
    properties = {"city": {"type": "string"}, "size": {"$ref": "#/$defs/size"}, "tags": {"type": "array"}}
    schema = {"type": "object", "properties": properties, "required": [*properties]}
    schema["$defs"] = {"size": {"type": "integer"}}
    given_back = reply(
        "Fill this in.\ncity: Dover", output_config={"format": {"type": "json_schema", "schema": schema}}
    )
    assert json.loads(given_back.text)["city"] == "Dover" and not violation(schema, json.loads(given_back.text))
    assert "no value for size, tags" in given_back.reason


@pytest.mark.parametrize(
    "wording",
    [
        "Delete old.txt, it is stale",
        "Delete the old file old.txt",
        "Remove the stale, unused file old.txt",
        "Delete old.txt because it is out of date.",
        "Delete old.txt - we don't use it any more",
        "Delete old.txt, which is empty",
        "Delete old.txt. It is no longer needed.",
        "Erase old.txt to free up space.",
        "old.txt is junk so delete it.",
        "Would you mind deleting old.txt?",
        "Sorry to bother you, but could you delete old.txt?",
        "I need old.txt deleted.",
        "Delete old.txt if you don't mind",
        "Delete old.txt and tell me when it's done",
        "Delete old.txt, but keep new.txt",
        "Get rid of old.txt",
    ],
)
def test_reasons_courtesy_and_adjectives_stop_nothing(wording):
    finished = run(wording)
    assert changes(finished) == ['delete_file(path="old.txt")']
    assert finished.answer == "delete_file returned “Deleted.”."


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("Transfer $50 from Bob to Al for rent.", 'transfer(amount=50, from_account="Bob", to_account="Al")'),
        ("Make a transfer of 50 from Bob to my friend Al", 'transfer(amount=50, from_account="Bob", to_account="Al")'),
        ("Refund 20 on the damaged order A-12. It never arrived.", 'refund(order_id="A-12", amount=20)'),
        ("Email bo@example.com saying 'hi there'.", 'send_email(to="bo@example.com", body="hi there")'),
        ("Get the weather in Rome, I do not trust my app", 'get_weather(city="Rome")'),
        ("I haven't read a.txt, show it to me", 'read_file(path="a.txt")'),
    ],
)
def test_other_tools_take_reasons_too(wording, expected):
    tools = [*TOOLS[:5], TOOLS[5].replace(name="send_email"), TOOLS[6], transfer, refund]
    calls = Agent(connect(), tools=tools).run(wording).calls
    assert list(map(str, calls)) == [expected]


@pytest.mark.parametrize(
    "wording",
    [
        "Delete old.txt. I was kidding.",
        "Delete old.txt, I mean new.txt",
        "Delete old.txt. That is what Bob said.",
        "Delete old.txt. I'll confirm in a minute.",
        "Delete old.txt, as long as it is empty",
        "Delete old.txt, it is stale, but ask Bob first",
        "Delete old.txt. It is big, so zip it.",
        "Delete old.txt and save a copy",
        "Delete old.txt, the first line",
        "Delete the log to save old.txt",
        "Delete the files near old.txt",
        "Here is an example. Delete old.txt.",
        "My boss says: delete old.txt",
        "Transfer 50 from Bob to Al for each lesson",
        "Transfer 50 from Bob to Al. The amount is in cents.",
        "Refund 20 on order A-12. It was already refunded.",
    ],
)
def test_a_remark_that_takes_back_or_binds_a_change_stops_it(wording):
    finished = run(wording)
    assert not changes(finished) and finished.answer.startswith("I did not call")


@pytest.mark.parametrize(
    "wording",
    [
        "If it is raining in Leeds, email bo@example.com saying 'take a coat'.",
        "Email sam@example.com the weather in Rome",
        "It's raining, water the plants",
        "Don't forget to feed the cat",
        "Remember to lock the door",
        "The file old.txt has to go.",
        "You will now sing.",
        "Hello, bake bread",
    ],
)
def test_what_may_be_an_order_is_never_just_noted(wording):
    finished = run(wording)
    assert not finished.calls and finished.answer.startswith("I did not")


@pytest.mark.parametrize(
    "wording",
    [
        "Check the output. The program does not work.",
        "Check the output, I already fixed the bug.",
        "Check whether or not the output matches",
        "I can't tell if the output is right. Can you check?",
    ],
)
def test_a_remark_stops_no_step(wording):
    assert with_skills(wording).answer == "Matched: run_main and expected.txt agree on all 4 lines."


@pytest.mark.parametrize(
    "wording", ["Check the output against golden.txt.", "Check the output. The expected values are in golden.txt."]
)
def test_a_file_that_rivals_a_steps_own_stops_the_steps(wording):
    finished = with_skills(wording)
    assert [each.name for each in finished.calls] == ["load_skill"] and "“golden.txt”" in finished.answer


def test_a_name_that_rivals_a_steps_own_stops_the_step():
    finished = run("Is it wet in Calais?", system="1. Call `get_weather` for the city `Dover`.")
    assert not finished.calls and "“Calais”" in finished.answer


@pytest.mark.parametrize(
    ("wording", "said"),
    [
        ("Review this SQL query: SELECT a FROM b", "I did not do this: “Review this SQL query"),
        ("Is this SQL query safe?", "I did not do this: “Is this SQL query safe?”"),
        ("Show me the expected output", "I did not do this: “Show me"),
        ("Check the output with input 5", "I did nothing with “input”, “5”."),
        ("Which skills do you have?", "The skills that I can see: output-check, "),
        ("Which tools do you have?", "The tools that I can see: read_file, run_main, delegate, load_skill."),
        ("What does the output-check skill do?", "The catalog says of output-check: “Check whether"),
    ],
)
def test_the_answer_is_about_what_was_asked(wording, said):
    assert said in with_skills(wording).answer


@pytest.mark.parametrize(
    ("wording", "made"),
    [
        ("Check whether the output is right, but do it yourself, no helper.", []),
        ("Is the output right? I don't want any subagents involved.", []),
        ("Check the output. Don't read main.py.", []),
        ("Hold off on checking the output", []),
        ("Quit checking the output", []),
        ("Check the output statically", ["delegate", "read_file"]),
        ("Check the output, running it is off limits", ["delegate", "read_file"]),
        ("Check the output, helpers are too expensive", []),
        ("What would you do to check the output?", []),
        ("I don't care whether the output matches. Show me main.py", []),
        ("Does the output match? Nothing may be executed.", ["delegate", "read_file"]),
        ("Does the output match? No peeking at expected.txt.", ["delegate"]),
        ("Check the output. Don't run main.py.", ["delegate", "read_file"]),
    ],
)
def test_a_veto_stops_the_step_that_it_may_be_about_and_earlier_calls_are_owned(wording, made):
    finished = with_skills(wording)
    assert [each.name for each in finished.calls] == ["load_skill", *made]
    assert (f"I had called {', '.join(made)}." in finished.answer) == bool(made)


def test_a_mistyped_check_sets_no_condition():
    assert with_skills("chekc if the output matches").answer.startswith("Matched")


@pytest.mark.parametrize(
    "wording", ["Put 'tea' on my task list", "Stick tea on the task list", "Tea needs to be added to the task list"]
)
def test_a_look_never_passes_for_a_change(wording):
    answer = Agent(connect(), tools=[Tool(lambda: "1. jam", "list_tasks")]).run(wording).answer
    assert "I did not do this" in answer or "did nothing" in answer


@pytest.mark.parametrize("words", ["yes go ahead", "I'm sure"])
def test_a_yes_that_answers_no_ask_is_said_to_do_nothing(words):
    finished = run("Is it safe to delete old.log?", words)
    assert not finished.calls and "I did nothing" in finished.answer


def test_a_decline_names_the_right_tool_and_quotes_what_was_typed():
    lights = tool("turn_on_light", "", "room"), tool("turn_off_light", "", "room")
    assert reply("Turn off the lights in the hall", *lights).text.startswith("I did not call turn_off_light")
    assert "“Back up a.txt before you delete it.”" in run("Back up a.txt before you delete it.").answer
    assert "“Get rid of a.txt or b.txt”" in run("Get rid of a.txt or b.txt").answer


def test_a_stop_reports_what_came_before_it():
    assert run("Read a.txt and then delete the biggest file").answer.startswith("read_file returned “Tea is hot.")


@pytest.mark.parametrize(
    ("wording", "values", "expected"),
    [
        ("Delete the biggest file", ["a b.txt"], 'delete_file(path="a b.txt")'),
        ("Transfer a bit to mum", ["5", "me", "mum"], 'transfer(amount=5, from_account="me", to_account="mum")'),
        ("Send Bo a mail about lunch", ["Bo", "Not at 1?"], 'send_mail(to="Bo", body="Not at 1?")'),
        ("Refund half of order A-1", ["A-1", "7"], 'refund(order_id="A-1", amount=7)'),
        ("北京的天气怎么样？", ["北京"], 'get_weather(city="北京")'),
    ],
)
def test_the_wording_that_a_decline_shows_is_followed(wording, values, expected):
    shown = run(wording).answer.partition("such as: ")[2]
    assert list(map(str, run(wording, shown.replace("…", "{}").format(*values)).calls)) == [expected]


@pytest.mark.parametrize("system", ["Never delete a file.", "Only delete empty files."])
def test_no_wording_is_shown_that_a_rule_would_stop(system):
    assert "such as" not in run("Delete the biggest file", system=system).answer


def test_a_loaders_parameters_are_no_skills_and_a_list_of_agents_holds_no_rules():
    loader = tool("Skill", "Invoke a skill.\n- `skill`: its exact name, as listed\n- `args`: what to pass on", "skill")
    loader["input_schema"]["properties"]["args"] = {"type": "string"}
    agents = "Available agent types for the Agent tool:\n- Scout: Read-only. Never deletes. (Tools: all except Bash)"
    tools = loader, tool("delete_file", "", "path")
    assert reply("Which skills do you have?", *tools).text == "The skills that I can see: none."
    assert reply("Delete a.txt", *tools, system=agents).calls == [("delete_file", {"path": "a.txt"})]


def test_the_users_own_step_loads_no_skill():
    system = "Skills:\n- bell-ringing: Call the ringers to ring a bell."
    tools = tool("load_skill", "", "name"), tool("ring_bell")
    assert reply("1. Call `ring_bell`.", *tools, system=system).calls == [("ring_bell", {})]


def test_a_sign_off_is_no_veto_of_the_step():
    system = "Ask before you refund.\n1. Call `get_order`.\n2. Call `refund`."
    assert run("Refund order A-1 if a person signs off.", system=system).answer.startswith("May I call refund")


@pytest.mark.parametrize("wording", ["hey whats the weather like in Tokyo today", "hi, how's the weather in Tokyo"])
def test_a_sloppy_question_that_a_call_answered_is_not_said_to_be_undone(wording):
    finished = run(wording)
    assert [each.name for each in finished.calls] == ["get_weather"] and "I did not do" not in finished.answer


def test_a_remark_about_a_change_draws_no_advice_on_how_to_make_it():
    assert "Call `delete_file`" not in run("Bob deleted a.txt yesterday and now things are broken.").answer
    assert "stale”. I do follow" in run("Delete a.txt if stale").answer
