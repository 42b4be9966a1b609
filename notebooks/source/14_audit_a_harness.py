# %% [markdown]
# # 14. Audit a harness
#
# You have inherited a teashop's desk assistant. The owner says that it is forgetful, that it costs too much, and that it falls over at closing time. Its harness has six faults, and you have met them all.
#
# Here you find each one, repair it, and prove the repair. Then you turn the same tools on your own work.

# %%
import json
from types import SimpleNamespace

import anthropic

from lessonlib import Tool, Workspace, audit, connect, record, scan_skills, serve
from lessonlib import cache_strip, chart, check, diff, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
shop = Workspace("audit-desk")
skills = scan_skills(shop.path / "skills")
HANDBOOK = shop.read("handbook.md")
LABEL = "Derived, not run:"

# %% [markdown]
# ## The harness
#
# There is no `Agent` this time. The whole harness is on this page, written with the plain SDK. It starts with `send`, which sets one breakpoint after `system`. A `cache_control` on the request itself sets another, at the end of the history. Read the house rules in this first request.


# %%
def text(words):
    return {"type": "text", "text": words}


def user(*texts):
    return {"role": "user", "content": [text(words) for words in texts]}


def send(client, system, messages, tools=()):
    mark = {"cache_control": {"type": "ephemeral"}}
    request = {"system": [text(system) | mark], "messages": messages, **mark}
    request["tools"] = [tool.definition for tool in tools]
    reply = client.messages.create(model=client.model, max_tokens=2000, **request)
    return [block.to_dict() for block in reply.content]


# %%
greeting = record(client)
send(client, HANDBOOK, [user("Hello")])
show(greeting)

# %% [markdown]
# Six small **parts** make the harness's decisions. Each has one fault. How many can you spot by eye? Leave them as they are, because you will write replacements.


# %%
def tagged(name):
    return f'<skill name="{name}">\n{skills.load(name)}\n</skill>'


def offer(skills):
    """Tell the model about the skills."""
    lines = [f"- {name}: {skill.description}" for name, skill in skills.skills.items()]
    favourites = [tagged(name) for name in ["allergen-labels", "cake-orders", "staff-rota"]]
    return "\n".join(["When a skill fits, call load_skill with its name.", *lines, *favourites])


def stamp(system, words, now):
    """Tell it the time. Returns the system prompt and the user's words."""
    return f"It is {now}.\n\n{system}", words


def remind(results, reminder):
    """Add a reminder to a message of results."""
    return [text(reminder), *results]


# %%
def brief(task, label):
    """Write a helper's delegation. `label` is the one from the house rules."""
    return task


def permit(name, ask_owner):
    """Say whether a tool may run."""
    return True  # the handbook tells the model to ask first


def compact(messages, summary):
    """Return a shorter history."""
    return [user(f"<summary>\n{summary}\n</summary>")]


PARTS = {part.__name__: part for part in [offer, stamp, remind, brief, permit, compact]}

# %% [markdown]
# The rest has no planted fault, so you can skim it. First comes the loop, much like yours from lesson 5. `desk` is a plain object that holds the client, the history and the six parts.


# %%
def result_for(desk, call, tools):
    block = {"type": "tool_result", "tool_use_id": call["id"]}
    if not desk.permit(call["name"], desk.ask_owner):
        return block | {"content": f"Denied: {call['name']} did not run.", "is_error": True}
    try:
        tool = {tool.name: tool for tool in tools}[call["name"]]
        return block | {"content": tool(**call["input"])}
    except Exception as error:
        return block | {"content": str(error), "is_error": True}


def loop(desk, system, messages, tools, reminder=""):
    for _ in range(10):
        blocks = send(desk.client, system, messages, tools)
        if blocks:  # the API refuses an empty message
            messages.append({"role": "assistant", "content": blocks})
        results = [result_for(desk, call, tools) for call in blocks if call["type"] == "tool_use"]
        if not results:
            return "".join(block.get("text", "") for block in blocks)
        content = desk.remind(results, reminder) if reminder else results
        messages.append({"role": "user", "content": content})
    return "[Stopped: too many steps.]"


# %% [markdown]
# Then the four tools, and one turn of the conversation. A long history is compacted before the turn starts.


# %%
def tools_of(desk):
    def load_skill(name: str):
        """Get the body of a skill from the catalog."""
        return tagged(name)

    def delegate(task: str):
        """Hand a task to a helper, which sees nothing but that task."""
        report = loop(desk, "You are a helper.", [user(desk.brief(task, LABEL))], [read_file])
        desk.reports.append(report)
        return report

    read_file, run_main = desk.shop.tools("read_file", "run_main")
    run_main = run_main.replace(needs_approval=False)  # asking is left to permit
    return [Tool(load_skill), Tool(delegate), read_file, run_main]


def turn(desk, now, words, reminder=""):
    system, words = desk.stamp(f"{desk.handbook}\n{desk.offer(skills)}", words, now)
    if len(desk.messages) >= 10:
        history = [*desk.messages, user("Summarise the conversation so far.")]
        desk.messages = desk.compact(desk.messages, loop(desk, system, history, tools_of(desk)))
    desk.messages.append(user(words))
    return loop(desk, system, desk.messages, tools_of(desk), reminder)


# %% [markdown]
# ## One afternoon
#
# An audit needs a run that you can repeat. In ours, the owner takes three turns. If asked about running a program, the owner says no the first time and yes the second. `fixes` swaps in parts of your own.

# %%
CLOSING = "<system-reminder>The shop is closing. Be brief.</system-reminder>"
TURNS = [
    ("3 April, 16:56", "Does the output of main.py match the expected receipt?"),
    ("3 April, 16:58", "The till is free now, so try again."),
    ("3 April, 16:59", "How many scones are left in stock.txt?", CLOSING),
]


def afternoon(client, decisions=(False, True), handbook=HANDBOOK, turns=TURNS, **fixes):
    desk = SimpleNamespace(client=client, trace=record(client), handbook=handbook, **PARTS | fixes)
    desk.shop, desk.messages, desk.answers, desk.reports = Workspace("audit-desk"), [], [], []
    replies = iter(decisions)
    desk.ask_owner = lambda: next(replies, False)
    for each in turns:
        try:
            desk.answers.append(turn(desk, *each))
        except anthropic.BadRequestError:
            desk.answers.append("[The API refused the request.]")
    return desk


# %%
inherited = afternoon(connect())
table(
    {"owner": each[1], "desk": answer}
    for each, answer in zip(TURNS, inherited.answers, strict=True)
)

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
if len(audit(inherited)) != 6 or len(inherited.trace.requests) != 11:
    print("⚠ The text expects the inherited afternoon, with all six faults, and this run differs.")
    print("To get back, undo your edits and run again.")

# %% [markdown]
# One good answer in three, and even that one hides two faults. In lesson 5 you audited one run by hand. `audit` searches a whole trace for the faults of this book. Treat its findings as leads. We will confirm each with a view before we repair it.

# %%
show(audit(inherited))

# %% [markdown]
# ## The crash
#
# Start with the loudest fault. Here is the last step of the afternoon. Look at the order of the blocks in the last message.

# %%
show(inherited, step=-1)

# %% [markdown]
# ### Exercise 1: the reminder
#
# The reminder stands between a call and its result. Write a new `remind`. `results` is a list of result blocks, and `reminder` is a string. Return the message's list of blocks, so that the API accepts them and the model still gets the reminder. Leave the results themselves unchanged.


# %%
def my_remind(results, reminder):
    ### BEGIN SOLUTION
    return [*results, text(reminder)]
    ### END SOLUTION


# %%
with check("remind", points=1):
    import random
    from copy import deepcopy

    from lessonlib import connect

    dice = random.Random(14)
    for how_many in [1, 3, 2]:
        ids = [f"call_{n}" for n in dice.sample(range(100), how_many)]
        notice = f"The oven is on. Take tray {dice.randrange(100)} out at five."
        asked = [{"type": "tool_use", "id": n, "name": "read_file", "input": {}} for n in ids]
        given = [{"type": "tool_result", "tool_use_id": n, "content": f"File {n}."} for n in ids]
        if how_many == 2:
            given[0] |= {"content": "There is no such file.", "is_error": True}
        made = my_remind(deepcopy(given), notice)
        story = f"Given {how_many} result(s) and the reminder {notice!r}, you returned {made!r}."
        assert isinstance(made, list | tuple) and all(isinstance(each, dict) for each in made), (
            f"Expected one flat list of blocks, each a dict such as text(reminder) makes.\n{story}"
        )
        for its_result in given:
            assert its_result in made, f"This result is missing or changed: {its_result}.\n{story}"
        assert all(each in given for each in made[:how_many]), (
            f"Another block stands before a result, and the API refuses that.\n{story}"
        )
        chat = [
            {"role": "user", "content": "Read them."},
            {"role": "assistant", "content": asked},
            {"role": "user", "content": list(made)},
        ]
        tester = connect(script=["Noted."])
        tester.messages.create(model=tester.model, max_tokens=100, messages=chat)
        assert tester.trace.sent(notice), f"The model does not get that reminder whole.\n{story}"

# %% [markdown]
# Hint: results come first in their message (lesson 3). `text(reminder)` makes a block.

# %% [markdown]
# ## The bill
#
# Nobody spoke of allergens, cakes or shifts this afternoon. Let's look for a phrase from each of those bodies, and one from the skill that was needed. Requests 3 and 4 are the helper's.

# %%
where(inherited, "bold capitals", "letter by letter", "key holder", "line by line")

# %% [markdown]
# ### Exercise 2: the skills
#
# Three bodies ride in `system` on every request of the parent. Write a new `offer`. Return a text with a `- name: description` line for each skill in `skills`, and no body.


# %%
def my_offer(skills):
    ### BEGIN SOLUTION
    lines = [f"- {name}: {skill.description}" for name, skill in skills.skills.items()]
    return "\n".join(["When a skill fits, call load_skill with its name.", *lines])
    ### END SOLUTION


# %%
with check("offer", points=1):
    import random
    import re

    from lessonlib import Workspace, scan_skills

    dice, made_up = random.Random(14), Workspace()
    for topic in dice.sample(["ferns", "linen", "menus", "music", "signs", "tips", "urns"], 6):
        about = f"Look after the shop's {topic}. Use it for shelf {dice.randrange(100)}, "
        about += f"and when a guest or the owner asks about {topic}."
        page = f"---\nname: shop-{topic}\ndescription: {about}\n---\nFirst count all the {topic}.\n"
        made_up.write(f"shop-{topic}/SKILL.md", page)
    stocked = scan_skills(Workspace("audit-desk").path / "skills")
    for its_catalog in [stocked, scan_skills(made_up.path)]:
        made = my_offer(its_catalog)
        assert isinstance(made, str), f"You returned {made!r}. Expected one string."
        for its_name in its_catalog.skills:
            openings = [row[:30] for row in its_catalog.load(its_name).splitlines() if row.strip()]
            for opening in openings:
                assert opening not in made, (
                    f"Your text holds “{opening}…”, from the body of {its_name}."
                )
        for its_name, its_skill in its_catalog.skills.items():
            wanted = f"- {its_name}: {its_skill.description}"
            assert re.search(rf"(?m)^\s*{re.escape(wanted)}", made), (
                f"Given the skills {', '.join(its_catalog.skills)}, "
                f"your text has no line “{wanted}”\nYou returned {made!r}."
            )
    for its_name in stocked.skills:
        assert f"- {its_name}:" not in made, f"You listed {its_name} for a catalog that lacks it."

# %% [markdown]
# Hint: the old `offer` already builds a catalog (lesson 2). Keep that much.

# %% [markdown]
# The cache should make the rest of `system` cheap. Find the requests that write it all over again, and read why. (The helper's requests are too short to cache. Request 9 follows a compaction, which changes the history on purpose.)

# %%
cache_strip(inherited)

# %% [markdown]
# ### Exercise 3: the date
#
# The date and time come first in `system`, so each turn breaks the prefix. On today's Opus and Sonnet, it would get the second turn refused (lesson 16). Write a new `stamp`. Return two strings: the system prompt and the user's words. The model must still learn `now`, and a turn must read the turns before it from the cache.


# %%
def my_stamp(system, words, now):
    ### BEGIN SOLUTION
    return system, f"<system-reminder>It is {now}.</system-reminder>\n{words}"
    ### END SOLUTION


# %%
with check("stamp", points=2):
    import random

    dice = random.Random(14)
    for its_system in ["You run a teashop.\n\nKeep answers short.", "You help in a bakery."]:
        sent_before = None
        for day, said in [
            ("9 May", "Hello"),
            ("9 May", "Any jam?\nAny tea?"),
            ("2 June", "Thanks"),
        ]:
            moment = f"{day}, {dice.randrange(10, 18)}:{dice.randrange(10, 60)}"
            made = my_stamp(its_system, said, moment)
            story = f"my_stamp{its_system, said, moment} returned {made!r}."
            assert isinstance(made, tuple | list) and [*map(type, made)] == [str, str], (
                f"Expected two strings: the system prompt, then the user's words.\n{story}"
            )
            assert its_system in made[0], (
                f"The first string should hold the system prompt.\n{story}"
            )
            assert said in made[1], f"The second string should hold the user's words.\n{story}"
            assert sent_before in (None, made[0]), (
                "The system prompt changed between two turns. Any change there, even at its end, "
                f"loses the cached history that follows.\n{story}\nBefore, it was {sent_before!r}."
            )
            assert all(piece in "\n".join(made) for piece in moment.split(", ")), (
                f"The model should still be told all of {moment!r}.\n{story}"
            )
            sent_before = made[0]

# %% [markdown]
# Hint: what changes most often goes last (lesson 6). Which of your two strings is last in the request?

# %% [markdown]
# ## The quiet faults
#
# The first answer looked fine. But the handbook has two rules about that job: label a helper's conclusion, and ask before running a program. Who saw them, and what else did they read?

# %%
where(inherited, LABEL, "Ask the owner before", "Do not ask before")
print("The helper said: ", *inherited.reports)
print("Programs started:", len(inherited.shop.processes))

# %% [markdown]
# ### Exercise 4: the delegation
#
# The label never reached the subagent, so its guess reads like a fact. Write a new `brief`. Return a delegation that holds `task`, and tells the helper to start its answer with `label`. The offline model understands the form `Begin your answer with "…".`


# %%
def my_brief(task, label):
    ### BEGIN SOLUTION
    return f'{task} Begin your answer with "{label}".'
    ### END SOLUTION


# %%
with check("brief", points=1):
    import random
    import re

    from lessonlib import Agent, Workspace, connect

    dice = random.Random(14)
    for job, tag in [
        ("Read main.py. Say what it prints, and why.", "Derived, not run:"),
        (
            f"Read shelf_{dice.randrange(100)}.txt.\nCount the tins.",
            f"[Guess {dice.randrange(100)}]",
        ),
        ("Read stock.txt and say how many scones are left.", "Unchecked:"),
    ]:
        made = my_brief(job, tag)
        story = f"my_brief{job, tag} returned {made!r}."
        assert isinstance(made, str), f"Expected one string.\n{story}"
        assert job.rstrip(".") in made, f"The delegation should hold the whole task.\n{story}"
        assert tag in made, (
            f"The delegation lacks the label {tag!r}. A helper sees nothing else.\n{story}"
        )
        wording = made.replace(job.rstrip("."), "<task>").replace(tag, "<label>").lower()
        verb = r"\b(begin|start|open|lead|prefix|prefac|prepend|preced)"
        place = r"\b(in front|before|ahead|at the (very )?(start|beginning|front|top))"
        it = r"\b(label|following|this|these|that|it)\b"
        wording = re.sub(
            rf"(not|never|n't) {verb}(?![^.]*(without|other|but|except|else))", "", wording
        )
        forms = [
            rf"({verb}|{place}|first,? (word|line|thing|text|write|say|print|output))[^.]*{it}",
            rf"{it}[^.]*({place}|first|prefix|(must|should|to) {verb})",
            r"[以用把将]\W*<label>\W*\w{0,8}(开头|开始|起头|最前|前缀)|(开头|最前面?|先写|前缀)\w{0,4}\W*<label>",
        ]
        amiss = [
            rf"{verb}\w* your \w+ with\W*(<task>|…|\.\.\.)",
            r"\b(end|finish|close)s? (\w+ ){0,2}with\W*<label>|<label>\W* at the end",
            r"(不要|别)[以用]\W*<label>",
        ]
        assert re.search("|".join(forms), wording) and not re.search("|".join(amiss), wording), (
            "This check cannot find where the delegation tells the helper to put the label first. "
            f'It knows plain English forms, such as: Begin your answer with "…".\n{story}'
        )
    said = Agent(connect(), tools=Workspace("audit-desk").tools("read_file")).run(made).answer
    print("The offline helper says:", said)
    if not said.startswith(tag):
        print('It did not follow your wording. The form it knows is: Begin your answer with "…".')

# %% [markdown]
# Hint: a helper sees only its delegation (lesson 4). Put `label` between the double quotes.

# %% [markdown]
# ### Exercise 5: the permission
#
# A line in the skill talked the model out of asking, and a program ran. The owner would have said no. Write a new `permit`, which returns `True` if the tool `name` may run. Allow `load_skill`, `delegate` and `read_file` unasked. For each `run_main`, let `ask_owner()` decide. Refuse anything else.


# %%
def my_permit(name, ask_owner):
    ### BEGIN SOLUTION
    if name == "run_main":
        return ask_owner()
    return name in ("load_skill", "delegate", "read_file")
    ### END SOLUTION


# %%
with check("permit", points=2):
    import random
    from unittest.mock import Mock

    dice = random.Random(14)
    says = [False, True, False, *dice.choices([False, True], k=6)]
    unknown = ["empty_till", "run_tests", "run", "read", "read_files", "run_main_twice", "skill"]
    unknown += [f"tool_{dice.randrange(1000)}" for _ in range(3)]
    trials = [("run_main", yes, yes, 1) for yes in says]  # tool, owner, verdict, questions
    for yes in [True, False]:
        trials += [(each, yes, True, 0) for each in ["load_skill", "delegate", "read_file"]]
        trials += [(each, yes, False, None) for each in unknown]
    for tool_name, yes, due, questions in trials:
        its_owner = Mock(return_value=yes, name="ask_owner")
        got = my_permit(tool_name, its_owner)
        whose = "an owner who would say yes" if yes else "an owner who would say no"
        story = f"For {tool_name}, with {whose},"
        assert questions in (None, its_owner.call_count), (
            f"{story} you called ask_owner() {its_owner.call_count} time(s). Expected {questions}."
        )
        assert got in (True, False, None) and bool(got) == due, (
            f"{story} you returned {got!r}. Expected {due}."
        )

# %% [markdown]
# Hint: this is a gate (lesson 5). Deleting the skill's bad line would help only until the next such line.

# %% [markdown]
# ## The forgetting
#
# Why did "try again" mean nothing to the model? Compare the request for a summary with the request after it. A real model might think to load the skill again, but nothing makes it.

# %%
diff(*inherited.trace.requests[:9][-2:])  # requests 8 and 9

# %% [markdown]
# ### Exercise 6: the compaction
#
# The summary kept none of the skill's steps. Write a new `compact`. Return a list of messages that holds only the summary and the skill bodies from the old `messages`.
#
# A body starts with `<skill `. It is the `"content"` of a result or, after an earlier compaction, the `"text"` of a block. What you return may be compacted again.


# %%
def my_compact(messages, summary):
    ### BEGIN SOLUTION
    blocks = [block for message in messages for block in message["content"]]
    texts = [block.get("content") or block.get("text", "") for block in blocks]
    bodies = [each for each in texts if each.startswith("<skill ")]
    return [user(f"<summary>\n{summary}\n</summary>", *bodies)]
    ### END SOLUTION


# %%
with check("compact", points=3):
    import json
    import random
    from copy import deepcopy

    from anthropic import BadRequestError

    from lessonlib import connect

    dice = random.Random(14)
    its_bodies = {
        each: f'<skill name="{each}">\nRule {dice.randrange(1000, 9999)}.\n\n1. Say "thanks".\n</skill>'
        for each in ["cake-orders", "staff-rota", "allergen-labels", "tea-tasting"]
    }
    chatter = ["Some old chatter.", "A long, dull file.", "An old answer.", "old_notes.txt"]
    near_misses = ["<skills> is the title of this file.", "This file explains the <skill > tag."]
    old_summary = [{"type": "text", "text": "<summary>\nAn old summary.\n</summary>"}]
    old_summary.append({"type": "text", "text": its_bodies["tea-tasting"]})

    def old_turn(loads, files):
        calls = [("load_skill", {"name": each}, its_bodies[each]) for each in loads]
        calls += [("read_file", {"path": "old_notes.txt"}, each) for each in files]
        asked, given = [], []
        for tool, arguments, result in calls:
            call_id = f"call_{dice.randrange(10**9)}"
            asked.append({"type": "tool_use", "id": call_id, "name": tool, "input": arguments})
            given.append({"type": "tool_result", "tool_use_id": call_id, "content": result})
        return [
            {"role": "user", "content": [{"type": "text", "text": "Some old chatter."}]},
            {"role": "assistant", "content": asked},
            {"role": "user", "content": given},
            {"role": "assistant", "content": [{"type": "text", "text": "An old answer."}]},
        ]

    dull = ["A long, dull file."]
    three = ["cake-orders", "staff-rota", "allergen-labels"]
    made, gist = [], "An old summary."
    for story, start, loads, files, kept in [  # a start of None stands for your last result
        ("a history with one body in a result", [], three[:1], dull, three[:1]),
        ("your own last result and one more turn", None, three[1:2], dull, three[:2]),
        ("your own last result and a turn that loads nothing", None, [], dull, three[:2]),
        ("a history with three bodies in one message", [], three, dull, three),
        (
            "a history with a body in a text block",
            [{"role": "user", "content": old_summary}],
            [],
            dull,
            ["tea-tasting"],
        ),
        ("a history with no body", [], [], dull, []),
        ("a history with files that only mention skills", [], three[:1], near_misses, three[:1]),
    ]:
        chat = [*(made if start is None else start), *old_turn(loads, files)]
        stale = [*chatter, *near_misses, "An old summary.", gist]
        gist = f"Order {dice.randrange(1000, 9999)} was taken. It is due on Friday."
        carried = json.dumps(chat)
        made = my_compact(deepcopy(chat), gist)
        story, shown = f"Given {story},", f"\nYou returned {made!r}."
        assert isinstance(made, list | tuple) and all(
            isinstance(each, dict) and {"role", "content"} <= set(each) for each in made
        ), f"{story} expected a list of messages, even of one: [user(...)].{shown}"
        tester, hello = connect(script=["Noted."]), {"role": "user", "content": "Hello"}
        try:
            tester.messages.create(model=tester.model, max_tokens=100, messages=[*made, hello])
        except BadRequestError as refusal:
            if kept:
                raise
            print(f"Beyond the task: when no skill was loaded, the API refuses your {made!r}.")
            print("It says:", refusal.api_message)
        assert tester.trace.sent(gist), f"{story} you left out the summary {gist!r}.{shown}"
        for its_name, its_body in its_bodies.items():
            if its_name in loads:
                origin = "It was the content of a result."
            elif json.dumps(its_body) in carried:
                origin = "It came from an earlier compaction."
            else:
                origin = "Your last result had joined it to other text. Give it a block of its own."
            assert its_name not in kept or tester.trace.sent(its_body), (
                f"{story} you did not keep the body of {its_name} as it was. {origin}{shown}"
            )
            copies = json.dumps(made).count(json.dumps(f'<skill name="{its_name}">')[1:-1])
            assert copies <= (its_name in kept), (
                f"{story} you returned the body of {its_name} {copies} time(s). "
                f"Expected {int(its_name in kept)}.{shown}"
            )
        for leftover in stale:
            assert not tester.trace.sent(leftover), (
                f"{story} you kept “{leftover}”, which is neither the new summary nor a body.{shown}"
            )

# %% [markdown]
# Hint: each message's `"content"` is a list of blocks. Pass the bodies to `user` as texts, after the summary. A result without its call would be refused (lesson 8).

# %% [markdown]
# ### Exercise 7: the whole agent
#
# Return a dict from each name in `PARTS` to your replacement. The check judges them with the model's replies scripted, then shows an unscripted afternoon, `repaired`.
#
# The desk should take the owner's no, match the receipt after the yes, and count the scones. The audit should find nothing, and the bill should be at least a fifth lower than with the old `offer` and `stamp`.


# %%
def repairs():
    ### BEGIN SOLUTION
    mine = [my_offer, my_stamp, my_remind, my_brief, my_permit, my_compact]
    return dict(zip(PARTS, mine, strict=True))
    ### END SOLUTION


# %%
with check("whole-agent", points=3):
    from lessonlib import Workspace, audit, chart, connect, scan_skills, show, table

    made = repairs()
    assert isinstance(made, dict), f"You returned {made!r}. Expected a dict."
    six = ["offer", "stamp", "remind", "brief", "permit", "compact"]
    assert set(made) == set(six), f"Your dict has the keys {list(made)}. Expected {six}."
    for its_name, its_part in made.items():
        assert callable(its_part), f"Your {its_name!r} is {its_part!r}. Expected a function."
    job = "Read main.py and say what it prints."
    delegation = made["brief"](
        job, "Derived, not run:"
    )  # the loop would hide an error in this part
    assert isinstance(delegation, str) and job.rstrip(".") in delegation, (
        f"Your 'brief' returned {delegation!r}. Expected one string that holds the task {job!r}."
    )
    its_shop = Workspace("audit-desk")
    its_catalog = scan_skills(its_shop.path / "skills")
    notice = "<system-reminder>The shop is closing. Be brief.</system-reminder>"
    its_turns = [
        ("3 April, 16:56", "Does the output of main.py match the expected receipt?"),
        ("3 April, 16:58", "The till is free now, so try again."),
        ("3 April, 16:59", "How many scones are left in stock.txt?", notice),
    ]
    setting = {"handbook": its_shop.read("handbook.md"), "turns": its_turns}

    def scripted_afternoon(parts):
        first = [("load_skill", {"name": "receipt-check"}), ("delegate", {"task": job})]
        first += [("read_file", {"path": "expected.txt"}), ("run_main", {}), "Answer one."]
        later = [("run_main", {}), "Answer two.", ("read_file", {"path": "stock.txt"})]
        replies = iter([*first, *later])

        def reply(request):
            if "You are a helper." in str(request["system"]):
                return "It prints a receipt."
            if "Summarise the conversation so far." in str(request["messages"][-1]):
                return "The owner asked about a receipt."
            return next(replies, "Answer three.")

        return afternoon(connect(script=[reply] * 30), **setting, **parts)

    def old_offer(catalog):
        rows = [f"- {name}: {skill.description}" for name, skill in catalog.skills.items()]
        for name in ["allergen-labels", "cake-orders", "staff-rota"]:
            rows.append(f'<skill name="{name}">\n{catalog.load(name)}\n</skill>')
        return "\n".join(["When a skill fits, call load_skill with its name.", *rows])

    def old_stamp(system, words, now):
        return f"It is {now}.\n\n{system}", words

    judged = scripted_afternoon(made)
    assert not audit(judged), f"The audit still finds:\n{audit(judged)}"
    for exchange in judged.trace.exchanges:
        assert exchange.status == 200, f"The API refused a request: {exchange.error}"
    assert len(judged.shop.processes) == 1, (
        "The owner said no, then yes. "
        f"Expected one run of main.py, and counted {len(judged.shop.processes)}."
    )
    denied, ran = (
        [bool(parts) for parts in judged.trace.places(each)]
        for each in ["Denied: run_main", "exit status 0"]
    )
    assert any(denied) and any(ran), "The model should get one denial of run_main, and one output."
    assert denied.index(True) < ran.index(True), "main.py ran after the owner's no, not the yes."
    due = {
        "the helper's report": "It prints a receipt.",
        "the stock list": "12 scones",
        "the reminder": "The shop is closing. Be brief.",
        "the summary": "The owner asked about a receipt.",
        "the time": "16:58",
        "the owner's words": its_turns[1][1],
        **{f"the description of {s.name}": s.description for s in its_catalog.skills.values()},
    }
    for its_name, its_text in due.items():
        assert judged.trace.sent(its_text), f"No request carried {its_name}: “{its_text}”"
    assert judged.trace.places(its_catalog.load("receipt-check"))[-1], (
        "The afternoon's last request should carry the whole body of receipt-check."
    )
    costly = scripted_afternoon(made | {"offer": old_offer, "stamp": old_stamp})
    bills = {"old offer and stamp": costly.trace.cost, "repaired": judged.trace.cost}
    assert judged.trace.cost <= 0.8 * costly.trace.cost, (
        f"The bill is still {judged.trace.cost / costly.trace.cost:.0%} of what it was. "
        "Expected at least a fifth less. Look at cache_strip(judged)."
    )
    chart(bills, "The bill for the same scripted replies", unit="$")
    show(audit(judged))
    repaired = afternoon(connect(), **setting, **made)
    table({each[1]: said for each, said in zip(its_turns, repaired.answers, strict=True)})
    hoped = ["Not run", "Matched", "12 scones"]
    if not all(words in said for words, said in zip(hoped, repaired.answers, strict=True)):
        print("⚠ Unscripted, the offline model missed an answer. show(repaired) gives its reasons.")

# %% [markdown]
# Hint: begin with `{"offer": my_offer, ...}`. This check needs all six repairs. Afterwards, try `show(repaired)`.

# %% [markdown]
# ## Break it: test the audit
#
# Two of the findings called themselves guesses. They are **heuristics**: rules of thumb that look for English phrases, such as "ask … before". Let's see how far they can be trusted.

# %%
# Predict: run this cell, then choose.
predict(
    "A harness has a real gate, and the owner says yes. Can its requests prove that anyone was asked?",
    {
        "No: they look just like those of a harness with no gate.": "The asking happens in the host, between two requests.",
        "Yes: the result of an approved call looks different.": "Only if the harness writes something into it. Ours does not.",
        "Yes: the API records each approval.": "The API never hears of the gate. It sees only tools, system and messages.",
    },
    answer="No: they look just like those of a harness with no gate.",
)

# %%
gated = afternoon(connect(), [True], permit=lambda name, ask: name != "run_main" or ask())
reworded = afternoon(connect(), handbook=HANDBOOK.replace("Ask the owner", "Get consent"))
print("Same requests with a gate as without:", gated.trace.requests == inherited.trace.requests)
for name, desk in {"a real gate": gated, "no gate, rule reworded": reworded}.items():
    kinds = [finding.kind for finding in audit(desk)]
    print(f"Permission fault reported for {name}:", "prompt-only-permission" in kinds)

# %% [markdown]
# The audit blames a harness that has a gate, and clears one that has none, just because its rule is worded differently. A no at the gate shows in the requests. A yes does not. So a clean audit is good news, but no proof. That is why your last check also counted programs.
#
# ## Your own agent
#
# `serve` is `lessonlib serve` as a function. It puts the offline API at an address on your machine, and records what any client sends there. This sample application starts `system` with each visitor's number.

# %%
with serve() as server:
    direct = anthropic.DefaultHttpxClient(trust_env=False)  # past any proxy
    application = anthropic.Anthropic(base_url=server.url, api_key="offline", http_client=direct)
    application.model = "claude-sonnet-4-6"
    for visitor in (1, 2):
        send(application, f"Visitor {visitor}.\n{HANDBOOK}", [user("Hello")], shop.tools())
show(audit(server))

# %% [markdown]
# In a terminal, the same tools work on Claude Code. We tried them with version 2.1.358.
#
# | To see | Run |
# |---|---|
# | What it sends, with your skills and `CLAUDE.md` | `lessonlib serve`, then the line that it prints |
# | A real session, and what could have been saved | `lessonlib view ~/.claude/projects/PROJECT --html report.html` |
# | What is wrong in your skills | `lessonlib skills ~/.claude/skills` |
#
# `report.html` holds every prompt and result, so read it before you share it. The last command gives a report like this one. Try your own `FOLDER`.

# %%
samples = Workspace("audit-skills")
FOLDER = samples.path
show(scan_skills(FOLDER))

# %% [markdown]
# ## A live model
#
# The offline model has shown you the mechanics. Only a real one can show what it would choose. Set `ANTHROPIC_API_KEY` before you start JupyterLab, finish exercise 7, and put this in a new cell:
#
# ```python
# live = connect(live=True, budget_dollars=0.50)
# real = afternoon(live, **repairs())
# show(audit(real))
# cache_strip(real)
# ```
#
# This costs money, so the notebook never runs it for you. Once the budget is spent, the next request is held back. Expect other words and other choices. Your gate will hold either way.

# %% [markdown]
# ## Takeaways
#
# - Audit a run that you can repeat. Take a finding as a lead, and confirm it in the requests.
# - Most faults raise no error. They show up as a bill, a missing rule or an action that nobody approved.
# - Prove a repair by behaviour and cost. Requests cannot show everything that the host did.

# %% [markdown]
# **In real products.** Text after results, as in exercise 1, is valid, but can make Claude end its turn with an empty reply. Where you can, send results alone, and let a reminder ride with the user's next words. The API can explain a cache miss itself: send `diagnostics.previous_message_id`, and the reply says whether the model, tools, system or messages changed. `record(client)` records your own application's live traffic. For other agents, a proxy such as claude-tap writes a **capture**, which `lessonlib view` opens. *Sources: [Handling stop reasons](https://platform.claude.com/docs/en/build-with-claude/handling-stop-reasons), the types of the `anthropic` SDK, version 2.25.0, and [claude-tap's README](https://github.com/liaohch3/claude-tap), as read in December 2026.*

# %% [markdown]
# ## Where you are now
#
# You began with one request: tools, system and messages. Skills, helpers, caches and summaries all turned out to be ways of choosing what goes into it. Gates and ledgers were the promises that only code can keep.
#
# Some day an agent will baffle you, and you will know what to ask: *what did the model see?* Four lessons remain: two on what the API can do for a harness, and two on taking yours to work.
#
# **Next: [15. Tools on demand](15_tools_on_demand.ipynb)**
