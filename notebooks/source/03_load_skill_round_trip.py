# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 3. The load_skill round trip
#
# "The agent loaded a skill" sounds like one event. It is five, and most bugs in a skill loader hide between them.
#
# Here you follow one body from disk to model. Then you write a loader, and repair a history that the API refuses.

# %%
from contextlib import suppress

import anthropic

from lessonlib import Agent, Tool, Workspace, connect, scan_skills
from lessonlib import check, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
skills = scan_skills().only("output-check", "sql-style")
TASK = "Does the output of main.py match expected.txt? Ask me before you run it."

# %% [markdown]
# ## Five steps
#
# This agent has the catalog and `load_skill`, and no other tool. It cannot finish the task yet, so the load is all there is to watch.

# %%
# Predict: run this cell, then choose.
predict(
    "The model asks for output-check. Where does the body end up?",
    {
        "In system, next to the catalog.": "It could be built that way, but watch system: it never changes.",
        "In messages, as a tool's result.": "A load is an ordinary call, and the body is its result.",
        "In a new agent that runs the skill.": "No second agent starts. The same model reads the body and carries on.",
    },
    answer="In messages, as a tool's result.",
)

# %%
agent = Agent(client, skills=skills)
run = agent.run(TASK)
show(run)

# %% [markdown]
# Press **Next** through the steps:
#
# 1. The catalog goes out in `system`.
# 2. The model asks for one skill, by name alone.
# 3. The harness reads that one file, and stores the body as a result under the call's id. The model has not seen it yet.
# 4. Only the *next* request carries it.
# 5. The model answers, with the body in sight.
#
# Here is the same run by three phrases: one from the catalog, one from this body, and one from the body of `sql-style`.

# %%
first, last = run.requests[0], run.requests[-1]
print(first["system"][0]["text"])
print("\nsystem is identical in both requests:", first["system"] == last["system"])
where(run, "output-check:", "line by line", "bound parameter")

# %% [markdown]
# ## What a load is not
#
# The model asks; nothing is slipped in for it. No new agent starts. And a body is only text: step 3 of this one says to run the program, but loading it runs nothing.
#
# To prove that, we offer `run_main` and use a **scripted model**: a list of replies written in advance. A tuple is a call, and a text is an answer.

# %%
project = Workspace("project")
script = [("load_skill", {"name": "output-check"}), "Loaded. I will stop here."]
runner = project.tools("run_main")
loaded = Agent(connect(script=script), skills=skills, tools=runner).run(TASK)
silent = Agent(connect(script=["I will not load anything."]), skills=skills).run(TASK)

# %%
before, after = (request["messages"] for request in loaded.requests)
print("body sent when the model asks:   ", loaded.sent("Call `run_main`"))
print("body sent when it does not ask:  ", silent.sent("Call `run_main`"))
print("the same history carries on:     ", after[: len(before)] == before)
print("programs started by loading it:  ", len(project.processes))

# %% [markdown]
# ## How long does it last?
#
# The body is now part of the history, so it is resent with everything else, and needs no second load. A new conversation starts without it.

# %%
again = agent.run("Check whether the output matches once more.")
fresh = Agent(client, skills=skills).run("Hello")
runs = {"first question": run, "same conversation": again, "new conversation": fresh}
for name, each in runs.items():
    print(f"{name:<18} loads: {len(each.calls)}   body sent: {each.sent('line by line')}")

# %% [markdown]
# ## A third level
#
# A skill's folder can hold **reference files**. A load only lists them. The model must ask for one, as the body of `sql-style` tells it to. So there are three levels: description, body, reference file. Watch each arrive one request later.

# %%
sql = Agent(client, skills=skills).run("Which placeholder should my SQL query use for sqlite3?")
print(sql.answer)
where(sql, "Write or review SQL", "Reference files", "is a question mark")

# %% [markdown]
# ## When a load fails
#
# A name can be unknown, a file too large, or its encoding wrong. None of these should crash the agent. Each goes back as a result marked `is_error`, so that the model can react. A large body is never cut, because half a procedure looks like a whole one.

# %%
shelf = Workspace()
HEADER = "---\nname: {}\ndescription: A sample.\n---\n"
shelf.write("huge/SKILL.md", HEADER.format("huge") + "word " * 20_000)
shelf.write("menu/SKILL.md", HEADER.format("menu") + "Café", encoding="latin-1")
faulty = scan_skills(shelf.path)

# %%
script = [
    [("load_skill", {"name": name}) for name in ["nope", "huge", "menu"]],  # one reply, three calls
    "None of them loaded.",
]
failed = Agent(connect(script=script), skills=faulty).run("Load them all.")
table({"call": call, "is_error": call.is_error, "result": call.result} for call in failed.calls)

# %% [markdown]
# Because the harness catches these errors, you get no traceback. To stop on one, use JupyterLab's debugger:
#
# 1. Click the bug icon at the top right of this notebook.
# 2. In the next cell, click left of the line number at `raise`. A dot appears.
# 3. Run the cell. It pauses there, with `name` and `error` under Variables. Press **F9** to go on.


# %%
@Tool  # makes a tool of a function, from its name, docstring and parameters
def load_skill(name: str):
    """Get the body of a skill from the catalog."""
    try:
        return faulty.load(name)
    except ValueError as error:
        print("caught:", error)
        raise


script = [("load_skill", {"name": "nope"}), "No luck."]
failed = Agent(connect(script=script), tools=[load_skill]).run("Load it.")

# %% [markdown]
# ### Exercise 1: write the loader
#
# `files` maps each skill's name to the `Path` of its `SKILL.md`. Return the body of the one named: the text after the header, whole. Raise `ValueError` for an unknown name, or a body of more than `limit` characters. The model will read your message, so name the skill in it.


# %%
def load_body(files, name, limit):
    ### BEGIN SOLUTION
    if name not in files:
        raise ValueError(f"There is no skill named {name}. Try: {', '.join(files)}.")
    body = files[name].read_text(encoding="utf-8").split("\n---\n", 1)[1].strip()
    if len(body) > limit:
        raise ValueError(
            f"The body of {name} is over {limit} characters. Split it into reference files."
        )
    return body
    ### END SOLUTION


# %%
with check("loader", points=2):
    folder, samples = (
        Workspace(),
        {"tea": "Boil water.", "jam": "Wash fruit.\n---\nAdd sugar.", "epic": "Stir. " * 50},
    )
    for name, body in samples.items():
        folder.write(f"{name}.md", f"---\nname: {name}\ndescription: A recipe.\n---\n{body}\n")
    files = {name: folder.path / f"{name}.md" for name in samples}
    assert str(load_body(files, "tea", 100)).strip() == "Boil water.", (
        "Return only the text after the header's closing --- line."
    )
    assert load_body(files, "jam", 100).strip() == samples["jam"], (
        "A body can hold --- lines of its own. Return all of it."
    )
    for name, fault in [("soup", "unknown"), ("epic", "over the limit")]:
        try:
            outcome = load_body(files, name, 100)
        except (ValueError, KeyError) as error:
            outcome = error
        assert isinstance(outcome, ValueError), (
            f"The skill {name} is {fault}. Raise ValueError; never return part of a body."
        )
        assert name in str(outcome), f"Say in the message which skill is {fault}."

# %% [markdown]
# Hint: `text.split("\n---\n", 1)` cuts at the header's closing line only.


# %%
### WRONG ANSWER: cuts a long body
### EXPECT: never return part of a body
def load_body(files, name, limit):
    if name not in files:
        raise ValueError(f"No skill {name}")
    return files[name].read_text(encoding="utf-8").split("---", 2)[2][:limit]


# %% [markdown]
# ## Break it: unpair the result
#
# The id is all that ties a result to its call, and the API checks it. Let's take a real history, change the id, and send it by hand. `send` takes `tools` and `system` from our `first` request.


# %%
def send(messages):
    tester = connect()
    with suppress(anthropic.BadRequestError):  # the stepper will show the refusal
        tester.messages.create(**{**first, "model": tester.model, "messages": messages})
    return tester


# %%
question, call, answer = Agent(connect(), skills=skills).run(TASK).requests[1]["messages"]
result = answer["content"][0]
unpaired = {**result, "tool_use_id": "toolu_other"}
show(send([question, call, {"role": "user", "content": [unpaired]}]), step=2)

# %% [markdown]
# Order matters too. Results must come first in their message, before any text.

# %%
note = {"type": "text", "text": "Here is the skill."}
for order, content in [("text first", [note, result]), ("result first", [result, note])]:
    exchange = send([question, call, {"role": "user", "content": content}]).trace.exchanges[0]
    print(f"{order}: status {exchange.status}", exchange.error)

# %% [markdown]
# ### Exercise 2: pair the result
#
# `call` is a `tool_use` block, as a dict with an `"id"` and an `"input"`. Call `load` with the skill's name, and return the `tool_result` block. If `load` raises `ValueError`, its message is the content, and the block has `"is_error": True`.


# %%
def result_for(call, load):
    ### BEGIN SOLUTION
    block = {"type": "tool_result", "tool_use_id": call["id"]}
    try:
        return {**block, "content": load(call["input"]["name"])}
    except ValueError as error:
        return {**block, "content": str(error), "is_error": True}
    ### END SOLUTION


# %%
with check("pair", points=1):
    for name, expected in [
        ("sql-style", "bound parameter"),
        ("output-check", "line by line"),
        ("nope", "no skill named"),
    ]:
        asked = {
            "type": "tool_use",
            "id": f"toolu_{len(name)}",
            "name": "load_skill",
            "input": {"name": name},
        }
        block = result_for(asked, skills.load)
        assert isinstance(block, dict) and block.get("type") == "tool_result", (
            'Return a dict whose "type" is "tool_result".'
        )
        assert block.get("tool_use_id") == asked["id"], (
            'A result carries the id of its call, under the key "tool_use_id".'
        )
        assert isinstance(block.get("content"), str | list), (
            '"content" should be a text. For an error, str(error) gives its message.'
        )
        tester = send(
            [
                question,
                {"role": "assistant", "content": [asked]},
                {"role": "user", "content": [block]},
            ]
        )
        assert not tester.trace.exchanges[0].error, (
            f"The API refused it: {tester.trace.exchanges[0].error}"
        )
        assert tester.trace.sent(expected), (
            f'For {name}, "content" should hold the body, or the message of the error.'
        )
        assert bool(block.get("is_error")) == (name == "nope"), (
            'Set "is_error" on a failed load, and only then. Otherwise the model takes the message for a body.'
        )

# %% [markdown]
# Hint: A result looks like `{"type": "tool_result", "tool_use_id": ..., "content": ...}`. The name is in `call["input"]["name"]`.


# %%
### WRONG ANSWER: an error that looks like a body
### EXPECT: takes the message for a body
def result_for(call, load):
    try:
        content = load(call["input"]["name"])
    except ValueError as error:
        content = str(error)
    return {"type": "tool_result", "tool_use_id": call["id"], "content": content}


# %% [markdown]
# ### Exercise 3: repair a broken history
#
# `calls` is the list of `tool_use` blocks in a reply, and `blocks` is the content of the user message after it, which the API refuses. Every block is a dict.
#
# Return a list that the API accepts. Keep every text and every good result. Drop results that answer no call, and give each unanswered call an error result.


# %%
def repair(calls, blocks):
    ### BEGIN SOLUTION
    found = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
    lost = {"type": "tool_result", "content": "The result was lost.", "is_error": True}
    results = [found.get(call["id"], {**lost, "tool_use_id": call["id"]}) for call in calls]
    return results + [block for block in blocks if block["type"] != "tool_result"]
    ### END SOLUTION


# %%
with check("repair", points=2):
    calls = [
        {
            "type": "tool_use",
            "id": f"toolu_{n}",
            "name": "load_skill",
            "input": {"name": f"skill-{n}"},
        }
        for n in "ab"
    ]
    a, b, stray = (
        {"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": f"Body {n}."} for n in "abz"
    )
    for fault, blocks in [
        ("text before the results", [note, a, b]),
        ("a stray result", [b, stray, a]),
        ("a missing result", [a, note]),
    ]:
        fixed = repair(calls, [dict(block) for block in blocks])
        assert isinstance(fixed, list), "Return a list of blocks."
        error = (
            send(
                [
                    question,
                    {"role": "assistant", "content": calls},
                    {"role": "user", "content": fixed},
                ]
            )
            .trace.exchanges[0]
            .error
        )
        assert not error, f"With {fault}, the API still refuses: {error}"
        assert all(block in fixed for block in blocks if block != stray), (
            f"With {fault}, something was lost. Keep every text and every good result."
        )
    assert all(block.get("is_error") for block in fixed if block.get("tool_use_id") == "toolu_b"), (
        'Mark a result that you made up with "is_error": True.'
    )

# %% [markdown]
# Hint: Go through `calls`, and find or make one result for each. Put the other blocks after them.


# %%
### WRONG ANSWER: only sorts the blocks
### EXPECT: With a stray result, the API still refuses
def repair(calls, blocks):
    return sorted(blocks, key=lambda block: block["type"] != "tool_result")


# %% [markdown]
# ## Takeaways
#
# - A load is an ordinary call. The body is its result, and only the next request carries it.
# - `system` stays the same. The body lives in the history, and ends with it.
# - A failed load is an error result. A body is refused whole, never cut.
# - Every call needs one result with its id, first in the next message.

# %% [markdown]
# **In real products.** In Claude Code, too, a skill's body joins the conversation once. There a user can also invoke a skill by name, and a skill's header can ask for a separate agent. Those are features of that harness, not of the API. *Source: [Claude Code's documentation](https://code.claude.com/docs/en/skills), version 2.1.240, as of 22 August 2026.*
#
# **Next: [4. Subagent boundaries](04_subagent_boundaries.ipynb)**
