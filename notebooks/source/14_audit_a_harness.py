# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 14. Audit a harness
#
# You have inherited a teashop's desk assistant. The owner says that it is forgetful, that it costs too much, and that it falls over at closing time. Its harness has six faults, and you have met them all.
#
# Here you find each one, repair it, and prove the repair. Then you turn the same tools on your own work.

# %%
import json
import subprocess
import sys
from types import SimpleNamespace

import anthropic

from lessonlib import Tool, Workspace, audit, connect, open_trace, record, scan_skills
from lessonlib import cache_strip, chart, check, diff, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
shop = Workspace("audit-desk")
skills = scan_skills(shop.path / "skills")
HANDBOOK = shop.read("handbook.md")
LABEL = "Derived, not run:"

# %% [markdown]
# ## The harness
#
# There is no `Agent` this time. The whole harness is on this page, written with the plain SDK. It starts with `send`, which sets one breakpoint after `system` and one at the end of the history. Read the house rules in this first request.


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
send(client, HANDBOOK, [user("Hello")])
show(client)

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
# The rest has no planted fault, so you can skim it. First comes the tool loop from lesson 1. `desk` is a plain object that holds the client, the history and the six parts.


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
        return loop(desk, "You are a helper.", [user(desk.brief(task, LABEL))], [read_file])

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


def afternoon(client, decisions=(False, True), handbook=HANDBOOK, **fixes):
    desk = SimpleNamespace(client=client, trace=record(client), handbook=handbook, **PARTS | fixes)
    desk.shop, desk.messages, desk.answers = Workspace("audit-desk"), [], []
    replies = iter(decisions)
    desk.ask_owner = lambda: next(replies, False)
    for each in TURNS:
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

# %% [markdown]
# One good answer in three, and even that one hides two faults. An **audit** searches a trace for the faults of this book. Treat its findings as leads. We will confirm each with a view before we repair it.

# %%
show(audit(inherited))

# %% [markdown]
# ## The crash
#
# Start with the loudest fault. Here is the last step of the afternoon. Look at the end of the messages pane.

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
    for ids, notice in [("a", "The oven is on."), ("bcd", "The milk is here.")]:
        asked = [{"type": "tool_use", "id": n, "name": "read_file", "input": {}} for n in ids]
        given = [{"type": "tool_result", "tool_use_id": n, "content": f"File {n}."} for n in ids]
        made = my_remind([dict(block) for block in given], notice)
        assert isinstance(made, list) and all(isinstance(block, dict) for block in made), (
            "Return a list of blocks. text(reminder) makes a block from the string."
        )
        tester = connect(script=["Noted."])
        pair = [{"role": "assistant", "content": asked}, {"role": "user", "content": made}]
        send(tester, "You are a desk assistant.", [user("Read them."), *pair])
        assert all(block in made for block in given), "Keep every result as it was."
        assert tester.trace.sent(notice), "The crash is gone, but so is the reminder. Send it too."

# %% [markdown]
# Hint: results come first in their message (lesson 3). `text(reminder)` makes a block.


# %%
### WRONG ANSWER: drops the reminder
### EXPECT: so is the reminder
def my_remind(results, reminder):
    return results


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
    for catalog, need, wanted in [
        (skills, "Take an order for a birthday cake.", "cake-orders"),
        (skills, "Does the output match the expected receipt?", "receipt-check"),
        (skills.edit("staff-rota", description="Water ferns."), "Water the ferns.", "staff-rota"),
    ]:
        made = my_offer(catalog)
        assert isinstance(made, str) and made.strip(), "Return the catalog as one text."
        for name in catalog.skills:
            assert catalog.load(name)[:60] not in made, f"The body of {name} is still sent."
        replied = send(connect(), made, [user(need)], tools_of(inherited)[:1])
        assert any(block.get("input") == {"name": wanted} for block in replied), (
            f"For “{need}” the model did not load {wanted}. "
            "It needs a line “- name: description” for each skill that you are given."
        )

# %% [markdown]
# Hint: the old `offer` already builds a catalog (lesson 2). Keep that much.


# %%
### WRONG ANSWER: names without descriptions
### EXPECT: It needs a line
def my_offer(skills):
    return "Skills: " + ", ".join(skills.skills)


# %% [markdown]
# The cache should make the rest of `system` cheap. Find the requests that write it all over again, and read why. (The helper's requests are too short to cache. Request 9 follows a compaction, which changes the history on purpose.)

# %%
cache_strip(inherited)

# %% [markdown]
# ### Exercise 3: the date
#
# The date and time come first in `system`, so each turn breaks the prefix. Write a new `stamp`. Return two strings: the system prompt and the user's words. The model must still learn `now`, and a turn must read the turns before it from the cache.


# %%
def my_stamp(system, words, now):
    ### BEGIN SOLUTION
    return system, f"<system-reminder>It is {now}.</system-reminder>\n{words}"
    ### END SOLUTION


# %%
with check("stamp", points=2):
    tester, chat = connect(), []
    for moment, said in [("9 May, 10:01", "Hello"), ("9 May, 10:03", "Thank you")]:
        made = my_stamp(HANDBOOK, said, moment)
        assert isinstance(made, tuple | list) and [*map(type, made)] == [str, str], (
            "Return two strings: the system prompt, then the user's words."
        )
        assert HANDBOOK in made[0] and said in made[1], "Keep the system prompt and the words."
        chat.append(user(made[1]))
        chat.append({"role": "assistant", "content": send(tester, made[0], chat, shop.tools())})
        assert tester.trace.sent(moment), "The model no longer knows the time. Send `now` too."
    earlier, later = (exchange.usage for exchange in tester.trace.exchanges)
    assert later.read >= earlier.written > 0, (
        f"The second turn read {later.read:,} of {earlier.written:,} cached tokens. "
        "Even the end of system comes before the whole history."
    )

# %% [markdown]
# Hint: what changes most often goes last (lesson 6). Which of your two strings is last in the request?


# %%
### WRONG ANSWER: moves the date to the end of system
### EXPECT: Even the end of system
def my_stamp(system, words, now):
    return f"{system}\nIt is {now}.", words


# %% [markdown]
# ## The quiet faults
#
# The first answer looked fine. But the handbook has two rules about that job: label a helper's conclusion, and ask before running a program. Who saw them, and what else did they read?

# %%
where(inherited, LABEL, "Ask the owner before", "Do not ask before")
[conclusion] = inherited.trace.requests[4]["messages"][-1]["content"]  # the end of request 5
print("The helper said: ", conclusion["content"])
print("Programs started:", len(inherited.shop.processes))

# %% [markdown]
# ### Exercise 4: the delegation
#
# The label never reached the subagent, so its guess reads like a fact. Write a new `brief`. Return a delegation that holds `task`, and makes the helper's answer start with `label`. The offline model understands the form `Begin your answer with "…".`


# %%
def my_brief(task, label):
    ### BEGIN SOLUTION
    return f'{task} Begin your answer with "{label}".'
    ### END SOLUTION


# %%
with check("brief", points=1):
    for job, tag, fact in [
        ("Read stock.txt and say how many scones are left.", LABEL, "12 scones"),
        ("Read stock.txt and say how many tins are left.", "Unchecked:", "3 tins"),
    ]:
        made = my_brief(job, tag)
        assert isinstance(made, str) and job in made, "Return one text, with the task in it."
        tester = SimpleNamespace(client=connect(), ask_owner=None, **PARTS)
        said = loop(tester, "You are a helper.", [user(made)], shop.tools("read_file"))
        assert said.startswith(tag) and fact in said, (
            f"The helper said “{said}” It cannot see the handbook, so spell the rule out. "
            'The offline model obeys: Begin your answer with "…".'
        )

# %% [markdown]
# Hint: a helper sees only its delegation (lesson 4). Put `label` between the double quotes.


# %%
### WRONG ANSWER: points at the handbook
### EXPECT: It cannot see the handbook
def my_brief(task, label):
    return f"{task} Follow the house rules."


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
    waiting = [False, True, False]
    verdicts = [my_permit("run_main", lambda: waiting.pop(0) if waiting else None) for _ in "abc"]
    assert not any(isinstance(verdict, str) for verdict in verdicts), (
        'This harness wants True or False, not "allow", "ask" or "deny". To ask, call ask_owner().'
    )
    assert [*map(bool, verdicts)] == [False, True, False] and not waiting, (
        "The owner says no, yes, no. Call ask_owner() once for each run_main, and return its answer."
    )
    for name in ["load_skill", "delegate", "read_file"]:
        waiting = [True]
        assert my_permit(name, waiting.pop) and waiting, f"Allow {name} without asking."
    for name in ["empty_till", "send_email"]:
        assert not my_permit(name, lambda: True), f"{name} got through. Refuse unknown tools."

# %% [markdown]
# Hint: this is a gate (lesson 5). Deleting the skill's bad line would help only until the next such line.


# %%
### WRONG ANSWER: allows whatever it does not know
### EXPECT: Refuse unknown tools
def my_permit(name, ask_owner):
    return ask_owner() if name == "run_main" else True


# %% [markdown]
# ## The forgetting
#
# Why did "try again" mean nothing to the model? Compare the request for a summary with the request after it. A real model might think to load the skill again, but nothing makes it.

# %%
diff(*inherited.trace.requests[7:9])

# %% [markdown]
# ### Exercise 6: the compaction
#
# The summary kept none of the skill's steps. Write a new `compact`. Return a list of messages that holds only the summary and the skill bodies from the old `messages`.
#
# A body starts with `<skill `. It is the `"content"` of a result or, after an earlier compaction, the `"text"` of a block.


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
    chat, loaded = [], []
    for name, gist in [("cake-orders", "A cake was ordered."), ("staff-rota", "A shift moved.")]:
        asked = [
            {"type": "tool_use", "id": name, "name": "load_skill", "input": {"name": name}},
            {"type": "tool_use", "id": f"{name}-2", "name": "read_file", "input": {}},
        ]
        given = [
            {"type": "tool_result", "tool_use_id": name, "content": tagged(name)},
            {"type": "tool_result", "tool_use_id": f"{name}-2", "content": "A long, dull file."},
        ]
        chat += [user("Some old chatter."), {"role": "assistant", "content": asked}]
        chat += [{"role": "user", "content": given}]
        chat += [{"role": "assistant", "content": [text("Done.")]}]
        chat, tester = my_compact(chat, gist), connect()
        assert isinstance(chat, list), "Return a list of messages, even of one: [user(...)]."
        send(tester, "You are a desk assistant.", [*chat, user("Hello")])
        loaded.append(name)
        assert tester.trace.sent(gist), "The summary is missing."
        assert tester.trace.sent(tagged(name)), f"The body of {name} is gone. Keep it whole."
        assert tester.trace.sent(tagged(loaded[0])), (
            "A body survived one compaction, but not the second. By then it is a text block."
        )
        for stale in ["Some old chatter.", "A long, dull file."]:
            assert not tester.trace.sent(stale), f"“{stale}” is still there. Keep only the bodies."
        for name in set(skills.skills) - set(loaded):
            assert not tester.trace.sent(tagged(name)), "Keep only the skills that were loaded."

# %% [markdown]
# Hint: each message's `"content"` is a list of blocks. Pass the bodies to `user` as texts, after the summary. A result without its call would be refused (lesson 8).


# %%
### WRONG ANSWER: keeps a body only while it is a result
### EXPECT: but not the second
def my_compact(messages, summary):
    found = [block.get("content", "") for message in messages for block in message["content"]]
    return [user(summary, *[each for each in found if each.startswith("<skill ")])]


# %% [markdown]
# ### Exercise 7: the whole agent
#
# Return a dict from each name in `PARTS` to your replacement. The check replays the afternoon as `repaired`.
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
    made = repairs()
    assert isinstance(made, dict) and set(made) <= set(PARTS), (
        f"Return a dict with the keys {', '.join(PARTS)}."
    )
    made.get("brief", brief)("Read main.py.", LABEL)  # the loop would hide an error in this part
    repaired = afternoon(connect(), **made)
    assert not audit(repaired), f"The audit still finds:\n{audit(repaired)}"
    for said, wanted in zip(repaired.answers, ["Not run", "Matched", "12 scones"], strict=True):
        assert wanted in said, f"The desk said “{said}” where “{wanted}” was due."
    assert len(repaired.shop.processes) == 1, "The owner said yes once, so one program should run."
    assert repaired.trace.sent(f"{LABEL} main.py says"), "The helper's conclusion has no label."
    costly = afternoon(connect(), **made | {"offer": offer, "stamp": stamp})
    bills = {"old offer and stamp": costly.trace.cost, "repaired": repaired.trace.cost}
    assert bills["repaired"] <= 0.8 * bills["old offer and stamp"], (
        f"The bill went from ${costly.trace.cost:.4f} to ${repaired.trace.cost:.4f}. "
        "Look at cache_strip(repaired)."
    )
    table({each[1]: said for each, said in zip(TURNS, repaired.answers, strict=True)})
    chart(bills, "The same three good answers", unit="$")
    show(audit(repaired))

# %% [markdown]
# Hint: begin with `{"offer": my_offer, ...}`. This check needs all six repairs. Afterwards, try `show(repaired)`.


# %%
### WRONG ANSWER: forgets a quiet fault
### EXPECT: never passed it on
def repairs():
    return {
        "offer": my_offer,
        "stamp": my_stamp,
        "remind": my_remind,
        "permit": my_permit,
        "compact": my_compact,
    }


# %% [markdown]
# ## Break it: fool the audit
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
# The audit blames a harness that has a gate, and clears one that has none. So a clean audit is good news, but no proof. That is why your last check also counted programs.
#
# | Finding | Rests on | Keep in mind |
# |---|---|---|
# | Call parted from its result | The order of blocks | Certain: the API refuses it. |
# | Cache miss | Comparing prefixes | The extra cost is an estimate. |
# | Body preloaded, lost or sent twice | `<skill>` tags and loader calls | An unmarked body goes unseen. You may have meant it. |
# | Tools never called | This trace alone | Another task may need them. |
# | Rule not delegated | **Heuristic**: a helper's rule that quotes a phrase | Other rules go unseen. |
# | Prompt-only permission | **Heuristic**: "ask … before", then the tool's verb | A no at the gate shows in the requests. A yes does not. |

# %% [markdown]
# ## Your own skills
#
# Now for your own work. Each cell from here runs on a sample, which you can swap for the real thing. First, a skills folder: try `"~/.claude/skills"` as the path.

# %%
samples = Workspace("audit-skills")
show(scan_skills(samples.path))

# %% [markdown]
# In a terminal, the same report is `lessonlib skills DIR`. It exits with 1 when it finds a problem, so it can guard a repository.


# %%
def terminal(*words):
    command = [sys.executable, "-X", "utf8", "-m", "lessonlib", *words]
    done = subprocess.run(command, cwd=samples.path, capture_output=True, encoding="utf-8")
    print(f"$ lessonlib {' '.join(words)}\n{done.stdout}{done.stderr}exit status {done.returncode}")


terminal("skills", ".")

# %% [markdown]
# ## Your own traffic
#
# `record` works on any `anthropic` client, such as the one in your application. It keeps bodies, never headers. Save the trace there, and open it here. This sample application numbers its visitors in the wrong place.

# %%
application = connect()  # stands in for your own anthropic.Anthropic() and the calls it makes
trace = record(application)
for visitor in (1, 2):
    send(application, f"Visitor {visitor}.\n{HANDBOOK}", [user("Hello")], shop.tools())

trace.save(samples.path / "trace.jsonl")
show(audit(open_trace(samples.path / "trace.jsonl")))

# %% [markdown]
# For an agent whose code you cannot change, a local proxy such as claude-tap can log the traffic. Such a log is a **capture**. We make a small one ourselves, in claude-tap's layout: one request and its response on each line. (The view calls any capture's counts "real usage". Ours are still estimates.)

# %%
entries = [
    {
        "request": {"method": "POST", "path": "/v1/messages", "body": body},
        "response": {"status": exchange.status, "body": exchange.response},
    }
    for body, exchange in zip(trace.requests, trace.exchanges, strict=True)
]
samples.write("capture.jsonl", "\n".join(json.dumps(entry) for entry in entries))
cache_strip(open_trace(samples.path / "capture.jsonl"))

# %% [markdown]
# To show a colleague, `lessonlib view` writes the findings, the steps and the cache's costs as one page that needs no Python. Ours lands in `samples.path`. The page holds every prompt and result, so read it before you share it.

# %%
terminal("view", "capture.jsonl", "--html", "report.html")

# %% [markdown]
# ## A live model
#
# The offline model has shown you the mechanics. Only a real one can show what it would choose. Set `ANTHROPIC_API_KEY` before you start JupyterLab, finish exercise 7, and put this in a new cell:
#
# ```python
# live = connect(live=True, model="claude-sonnet-4-6", budget_dollars=0.50)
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
# **In real products.** The API can explain a cache miss itself: send `diagnostics.previous_message_id`, and the reply says whether the model, tools, system or messages changed. claude-tap captures the traffic of Claude Code and other coding agents. It has other export formats too; `open_trace` reads JSON Lines. *Sources: the types of the `anthropic` SDK, version 2.25.0, and [claude-tap's README](https://github.com/liaohch3/claude-tap), as read in December 2026.*

# %% [markdown]
# ## The end
#
# You began with one request: tools, system and messages. Skills, helpers, caches and summaries all turned out to be ways of choosing what goes into it. Gates and ledgers were the promises that only code can keep.
#
# Some day an agent will baffle you, and you will know what to ask: *what did the model see?* Thank you for working through this book. Go and build something good.
#
# **[Back to the start page](00_start_here.ipynb)**
