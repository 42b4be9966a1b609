# %% [markdown]
# # 3. The load_skill round trip
#
# "The agent loaded a skill" sounds like one event. It is five, and most bugs in a skill loader hide between them.
#
# Here you follow one body from disk to model. Then you write a loader, repair a history that the API refuses, and add skills to lesson 1's loop.

# %%
import inspect
from contextlib import suppress

import anthropic

from lessonlib import Agent, Workspace, connect, scan_skills
from lessonlib import check, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
skills = scan_skills().only("output-check", "sql-style")
TASK = "Does the output of main.py match expected.txt? Ask me before you run it."

# %% [markdown]
# ## Five steps
#
# This agent has the catalog and `load_skill`, and no other tool. We follow three phrases through its run: one from the catalog, one from the body of `output-check`, and one from that of `sql-style`.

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
RULE = "line by line"
where(run, "output-check:", RULE, "bound parameter")
first, last = run.requests[0], run.requests[-1]
print("system is identical in the first and last request:", first["system"] == last["system"])

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
if len(run.calls) != 1 or run.trace.places(RULE) != [[], ["messages"]]:
    print(
        "⚠ The text expects one load, which brings the body of output-check, and this run differs."
    )
    print("To get back, undo your edits and run again. `lessonlib reset NAME` restores a skill.")

# %%
show(run)

# %% [markdown]
# This agent cannot finish the task yet, so the load is all there is to watch. Press **Next** through it:
#
# 1. The catalog goes out in `system`.
# 2. The model asks for one skill, by name alone.
# 3. The harness reads that one file, and stores the body as a result under the call's id. The model has not seen it yet.
# 4. Only the *next* request carries it.
# 5. The model answers, with the body in sight.
#
# Through all five, `system` stays the same.
#
# ## What a load is not
#
# A body goes out only if the model asks for it. No new agent starts. And a body is only text: loading it runs nothing.
#
# To prove that, we write a body that says to run the program, offer the tool for that, `run_main`, and use a **scripted model**: a list of replies written in advance. A tuple is a call, and a text is an answer.

# %%
project = Workspace("project")
eager = skills.edit("output-check", body="Call `run_main` at once.")
script = [("load_skill", {"name": "output-check"}), "Loaded. I will stop here."]
runner = project.tools("run_main")
loaded = Agent(connect(script=script), skills=eager, tools=runner).run("Check the output.")
silent = Agent(connect(script=["I will load nothing."]), skills=eager).run("Check the output.")
before, after = (request["messages"] for request in loaded.requests)
print("body sent when the model asks:   ", loaded.sent("Call `run_main`"))
print("body sent when it does not ask:  ", silent.sent("Call `run_main`"))
print("the same history carries on:     ", after[: len(before)] == before)
print("programs started by loading it:  ", len(project.processes))

# %% [markdown]
# ## How long does it last?
#
# The body is now part of the history, so it is resent with everything else, and needs no second load. A new conversation starts without it. Let's ask the same question three times.

# %%
one, other = Agent(client, skills=skills), Agent(client, skills=skills)
for when, who in [("first question", one), ("same conversation", one), ("new conversation", other)]:
    each = who.run(TASK)
    at_start = RULE in str(each.requests[0])
    print(f"{when:<18} loads: {len(each.calls)}   starts with the body: {at_start}")

# %% [markdown]
# ## A third level
#
# A skill's folder can hold **reference files**. A load only lists them. The model must ask for one, as the body of `sql-style` tells it to. So there are three levels: description, body, reference file. As written, our question needs all three. Watch each arrive one request later.

# %%
sql = Agent(client, skills=skills).run("Which placeholder should my SQL query use for sqlite3?")
print(sql.answer)
where(sql, "sql-style:", "load_skill can fetch", "is a question mark")

# %% [markdown]
# ## When a load fails
#
# A name can be unknown, a file too large, or its encoding wrong. None of these should crash the agent. Each goes back as a result marked `is_error`, so that the model can react. A large body is never cut, because half a procedure looks like a whole one. We give this agent a loader of our own, so that you can stop inside it.

# %%
shelf = Workspace()
HEADER = "---\nname: {}\ndescription: A sample.\n---\n"
shelf.write("huge/SKILL.md", HEADER.format("huge") + "word " * 20_000)
shelf.write("menu/SKILL.md", HEADER.format("menu") + "Café", encoding="latin-1")
faulty = scan_skills(shelf.path)


# %%
def load_skill(name: str):
    """Get the body of a skill from the catalog."""
    return faulty.load(name)


three_calls = [("load_skill", {"name": name}) for name in ["nope", "huge", "menu"]]
failed = Agent(connect(script=[three_calls, "No luck."]), tools=[load_skill]).run("Load them all.")
table({**call.input, "is_error": call.is_error, "result": call.result} for call in failed.calls)

# %% [markdown]
# Because the harness catches these errors, you get no traceback. To stop before one, use JupyterLab's debugger:
#
# 1. Click the bug icon at the top right of this notebook.
# 2. In the cell above, click left of the line number at `return`. A dot appears.
# 3. Run that cell. It pauses at each load, with `name` under Variables. Press **F9** to go on.
#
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
    import random

    from lessonlib import Workspace

    dice, cupboard = random.Random(5), Workspace()
    recipes = {
        "green-tea": "Boil water.",
        "plum-jam": "Wash fruit.\n---\nAdd sugar.\n---\nStir.",
        "scones": "- Rub in butter.\n\n    Bake.\n\n---",
        "custard": "Crème brûlée needs 180 °C.",
        "stew": " ".join(f"Stir {dice.randrange(99)} times." for _ in range(dice.randint(9, 20))),
    }
    on_disk = {}
    for number, (item, recipe) in enumerate(recipes.items()):
        above = f"name: {item}\ndescription: A recipe.\n" + "license: MIT\n" * (number % 2)
        cupboard.write(f"{item}/SKILL.md", f"---\n{above}---\n{recipe}")
        on_disk[item] = cupboard.path / item / "SKILL.md"

    def try_loading(item, most):
        """What load_body returned and what it raised. One of them is None."""
        try:
            return load_body(dict(on_disk), item, most), None
        except (ValueError, KeyError) as error:
            return None, error

    sizes_returned = {}
    for item, recipe in recipes.items():
        try:
            returned = load_body(dict(on_disk), item, 5000)
        except ValueError as error:
            error.args = (f"{error} (given the body {recipe!r} and a limit of 5000)",)
            raise
        assert isinstance(returned, str) and returned.strip() == recipe, (
            f"The file of {item} holds {on_disk[item].read_text(encoding='utf-8')!r}"
            f"\nExpected: {recipe!r}\nReturned: {returned!r}"
        )
        sizes_returned[item] = len(returned)

    refusals = [(item, 5000, "is not in files") for item in ["pea-soup", "green"]]
    for item, recipe in recipes.items():
        fault = f"has a body of {len(recipe)} characters"
        refusals += [(item, most, fault) for most in (5, len(recipe) - 1)]
    for item, most, fault in refusals:
        returned, raised = try_loading(item, most)
        seen = f"The skill {item} {fault}. With a limit of {most}, load_body"
        assert not isinstance(returned, Exception), (
            f"{seen} returned {returned!r}. Use raise, not return, or it passes for a body."
        )
        assert raised, f"{seen} returned {returned!r:.200}. It should raise ValueError."
        assert isinstance(raised, ValueError), f"{seen} raised {raised!r}, not ValueError."
        assert item in str(raised), f"{seen} raised {raised!r}. Name {item} in the message."

    # A body that just fits. An answer may keep the line break before it, and count that too.
    for item, recipe in recipes.items():
        most = sizes_returned[item]
        returned, raised = try_loading(item, most)
        assert str(returned).strip() == recipe, (
            f"The body of {item}, {recipe!r}, has {len(recipe)} characters, which is not more than "
            f"a limit of {most}. It should come back whole, but we got {raised or returned!r}."
        )

# %% [markdown]
# Hint: `text.split("\n---\n", 1)` cuts at the header's closing line only.

# %% [markdown]
# ## Break it: unpair the result
#
# The id is all that ties a result to its call, and the API checks it. Let's take the history of our scripted load, change the id, and send it by hand. `send` takes `tools` and `system` from our `first` request.


# %%
def send(messages):
    tester = connect()
    with suppress(anthropic.BadRequestError):  # the stepper will show the refusal
        tester.messages.create(**{**first, "model": tester.model, "messages": messages})
    return tester


question, call, answer = loaded.requests[1]["messages"]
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
# `call` is a `tool_use` block, as a dict with an `"id"` and an `"input"`. Call `load` with the skill's name, and return the body in a `tool_result` block. If `load` raises `ValueError`, its message is the content, and the block has `"is_error": True`.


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
    import copy
    import random

    import anthropic

    from lessonlib import connect

    dice = random.Random(6)
    recipes = {
        "green-tea": f"Boil water.\n\nSteep for {dice.randrange(2, 9)} minutes.",
        "kettle": "Error 4 means that the kettle is dry. Fill it.",
    }
    complaints = {
        "pea-soup": "There is no skill named pea-soup.",
        "stew": f"The body of stew is {dice.randrange(2, 999)} characters too long.",
    }
    loads_made = []

    def load_recipe(name):
        loads_made.append(name)
        if name in list(recipes):
            return recipes[name]
        raise ValueError(complaints.get(str(name), "No such skill."))

    for item, due in (recipes | complaints).items():
        asked = {"type": "tool_use", "id": f"toolu_{dice.randrange(9999)}", "name": "load_skill"}
        asked["input"] = {"name": item}
        loads_made.clear()
        returned = escaped = None
        try:
            returned = result_for(copy.deepcopy(asked), load_recipe)
        except ValueError as error:
            if str(error) not in [*complaints.values(), "No such skill."]:
                raise
            escaped = error
        assert loads_made, f"Given {asked}, result_for never called the load that it was given."
        assert all(given == item for given in loads_made), (
            f"Given {asked}, load should be called with {item!r}. It was called with {loads_made}."
        )
        assert not escaped, (
            f"load raised {escaped!r}, and so did result_for. Return an error result instead."
        )
        happened = f"returned {due!r}" if item in recipes else f"raised ValueError({due!r})"
        seen = f"load({item!r}) {happened}, and result_for returned {returned!r:.500}.\n"
        assert isinstance(returned, dict) and returned.get("type") == "tool_result", (
            seen + 'Return a dict whose "type" is "tool_result".'
        )
        assert returned.get("tool_use_id") == asked["id"], (
            f'{seen}It should carry the id of its call, {asked["id"]!r}, under "tool_use_id".'
        )
        inside = returned.get("content")
        if isinstance(inside, list | tuple) and all(isinstance(b, dict) for b in inside):
            inside = "".join(str(block.get("text", "")) for block in inside)
        if item in recipes:
            assert isinstance(inside, str) and due in inside, (
                seen + '"content" should be a text that holds the whole body.'
            )
            assert not returned.get("is_error"), seen + 'This load worked. Leave out "is_error".'
        else:
            assert isinstance(inside, str) and inside.strip() == due, (
                seen + '"content" should be the error\'s message, which str(error) gives.'
            )
            assert returned.get("is_error") is True, (
                seen + 'Set "is_error" to True. Otherwise the model takes the message for a body.'
            )
        foreign = sorted(set(returned) - set(anthropic.types.ToolResultBlockParam.__annotations__))
        assert not foreign, f"{seen}A tool_result has no such keys as {foreign}. Leave them out."
        fresh = connect(script=["Thank you."])
        turns = [("user", "Cook."), ("assistant", [asked]), ("user", [returned])]
        turns = [{"role": role, "content": content} for role, content in turns]
        try:
            fresh.messages.create(model=fresh.model, max_tokens=50, messages=turns)
        except anthropic.BadRequestError as error:
            raise AssertionError(f"{seen}The API refuses that: {error.api_message}") from None

# %% [markdown]
# Hint: A result looks like `{"type": "tool_result", "tool_use_id": ..., "content": ...}`. The name is in `call["input"]["name"]`.

# %% [markdown]
# ### Exercise 3: repair a broken history
#
# `calls` is the list of `tool_use` blocks in a reply, and `blocks` is the content of the user message after it, which the API refuses. Every block is a dict, and no call has two results.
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
    import copy
    import random

    import anthropic

    from lessonlib import connect

    def in_brief(content):
        """The blocks in a few words each."""
        labels = (
            f"text {b.get('text')!r}"
            if b.get("type") == "text"
            else f"{b.get('type')} {b.get('tool_use_id')}"
            for b in content
        )
        return f"[{', '.join(labels)}]"

    # Each case lists its calls, then its blocks. A letter is a result, and a digit is a text.
    cases = [("ab", "1ab"), ("ab", "bza"), ("ab", "a1"), ("ab", "az"), ("abc", ""), ("a", "1yz21a")]
    dice = random.Random(7)
    for _ in range(12):
        called = dice.sample("abcde", dice.randint(1, 4))
        present = dice.sample(called, dice.randrange(len(called))) + dice.sample("xyz123", 4)
        cases.append((called, dice.sample(present, len(present))))

    for called, present in cases:
        asked = [
            {"type": "tool_use", "id": f"toolu_{n}", "name": "load_skill", "input": {"name": n}}
            for n in called
        ]
        broken = [
            {"type": "text", "text": f"Note {n}."}
            if n.isdigit()
            else {"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": f"Result {n}."}
            for n in present
        ]
        had = {b["tool_use_id"]: b for b in broken if b["type"] == "tool_result"}
        if "toolu_c" in had:
            had["toolu_c"]["is_error"] = True  # a load that failed still answers its call
        called_ids = [b["id"] for b in asked]

        returned = repair(copy.deepcopy(asked), copy.deepcopy(broken))
        given = f"Given the calls {called_ids} and the blocks {in_brief(broken)},"
        assert isinstance(returned, list | tuple) and all(isinstance(b, dict) for b in returned), (
            f"{given} you returned {returned!r:.500}. Return a list of blocks, each a dict."
        )
        seen = f"{given} you returned {in_brief(returned)}.\n"
        fresh = connect(script=["Thank you."])
        turns = [("user", "Cook."), ("assistant", asked), ("user", list(returned))]
        turns = [{"role": role, "content": content} for role, content in turns]
        try:
            fresh.messages.create(model=fresh.model, max_tokens=50, messages=turns)
        except anthropic.BadRequestError as error:
            raise AssertionError(f"{seen}The API still refuses: {error.api_message}") from None

        texts_had = [b["text"] for b in broken if b["type"] == "text"]
        texts_kept = " ".join(b["text"] for b in returned if b["type"] == "text")
        for wording in texts_had:
            assert texts_kept.count(wording) == texts_had.count(wording), (
                f"{seen}Keep every text, as often as it was there. That is not so for {wording!r}."
            )
        has = {b["tool_use_id"]: b for b in returned if b["type"] == "tool_result"}
        for call_id in called_ids:
            was, now = had.get(call_id), has[call_id]
            if was:
                same_mark = bool(now.get("is_error")) == bool(was.get("is_error"))
                assert now.get("content") == was["content"] and same_mark, (
                    f"{seen}{was} answers a call, so keep it as it is. It became {now}."
                )
            else:
                assert now.get("is_error") is True, (
                    f'{seen}{call_id} had no result, so it needs one with "is_error": True. '
                    f"It got {now}."
                )
        for call_id, was in had.items():
            assert call_id in called_ids or was["content"] not in str(returned), (
                f"{seen}The result for {call_id} answers no call, but its content, "
                f"{was['content']!r}, is still there. Drop it."
            )

# %% [markdown]
# Hint: Go through `calls`, and find or make one result for each. Put the other blocks after them.

# %% [markdown]
# ## Your own loop
#
# `Agent` holds no secret. Let's take lesson 1's loop, and let it offer plain Python functions as tools. Their arguments and results are texts. `describe` writes a function's definition, `execute` answers a call, and the SDK's `to_param` turns a reply into a message. Nothing here comes from `lessonlib`.


# %%
def describe(tool):
    if not inspect.isroutine(tool):
        raise TypeError(f"Give loop plain functions, with no Tool or Subagent. It got {tool!r}.")
    parameters = inspect.signature(tool).parameters
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in parameters}}
    schema["required"] = [name for name, each in parameters.items() if each.default is each.empty]
    return {"name": tool.__name__, "description": tool.__doc__ or "", "input_schema": schema}


def execute(call, tools):
    block = {"type": "tool_result", "tool_use_id": call.id}
    try:
        tool = {tool.__name__: tool for tool in tools}[call.name]
        return {**block, "content": str(tool(**call.input))}
    except Exception as error:
        return {**block, "content": f"{type(error).__name__}: {error}", "is_error": True}


# %%
def loop(client, text, tools, system="You help with a small Python project."):
    parts = {"max_tokens": 2000, "system": system, "tools": [describe(tool) for tool in tools]}
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(model=client.model, messages=history, **parts)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = [execute(call, tools) for call in calls]
        history += [reply.to_param(), {"role": "user", "content": results}]


# %% [markdown]
# ### Exercise 4: give it skills
#
# `skills` maps each name to a dict with a `"description"` and a `"body"`. Return what `loop` answers to `text`, with two additions: a catalog of names and descriptions in `system`, and a tool `load_skill(name)` that returns a body, or raises if there is none. Leave the list `tools` as it is.


# %%
def with_skills(client, text, tools, skills):
    ### BEGIN SOLUTION
    def load_skill(name):
        """Get the body of a skill from the catalog."""
        return skills[name]["body"]

    catalog = "".join(f"\n- {name}: {skill['description']}" for name, skill in skills.items())
    return loop(client, text, [*tools, load_skill], system="Skills:" + catalog)
    ### END SOLUTION


# %%
with check("own-skills", points=2):
    import json
    import random

    from lessonlib import connect, show

    def look_around():
        """Say what is in the kitchen."""
        return "A kettle."

    dice = random.Random(8)
    for size in [3, 1, 6]:
        book = {
            dish: {
                "description": f"Make {dish} for {dice.randrange(2, 99)} guests.",
                "body": f"Heat the {dish} to {dice.randrange(999)}.\nStir it well.",
            }
            for dish in dice.sample(["tea", "jam", "soup", "stew", "buns", "fudge"], size)
        }
        picked, asked, ending = dice.choice(list(book)), f"Cook for {size}.", f"Serves {size}."
        turns = [("load_skill", {"name": picked}), ("look_around", {})]
        turns += [("load_skill", {"name": "pie"}), ending]
        fresh, lent = connect(script=turns), [look_around]
        said = with_skills(fresh, asked, lent, book)
        assert fresh.trace.requests, "Nothing was sent. Call loop with the client that you get."
        assert lent == [look_around], (
            "The list tools has changed, so a second call would offer load_skill twice. "
            "Pass a new list, such as [*tools, load_skill]."
        )
        offered = {tool["name"]: tool for tool in fresh.trace.requests[0].get("tools", [])}
        assert set(offered) == {"look_around", "load_skill"}, (
            f"tools held look_around, and the request offered {list(offered)}. "
            "Offer each of tools, and one function named load_skill."
        )
        takes = list(offered["load_skill"]["input_schema"]["properties"])
        assert takes == ["name"], f"load_skill takes {takes}. Give it one parameter, name."
        assert fresh.trace.places(asked)[0] == ["messages"], "Send text as the user's message."
        for dish, recipe in book.items():
            listed = json.dumps(fresh.trace.requests[0].get("system"))
            assert recipe["description"] in listed and listed.count(dish) > 1, (
                f"system should give the name {dish} and its description. It is {listed}."
            )
            carried = fresh.trace.places(recipe["body"].splitlines()[0])
            assert not carried[0], f"The body of {dish} went out before the model asked for it."
            assert dish == picked or not any(carried), (
                f"The model asked for {picked}, and got the body of {dish}."
            )
        assert fresh.trace.places(book[picked]["body"])[1:2] == [["messages"]], (
            f"The model asked for {picked}. The next request should hold its whole body, as the "
            f"result. It ended with {fresh.trace.requests[:2][-1]['messages'][-1]}."
        )
        unknown = fresh.trace.requests[-1]["messages"][-1]["content"][0]
        assert unknown.get("is_error"), (
            f"There is no skill named pie, and its result was {unknown}. Let load_skill raise, "
            "so that the model does not take that for a body."
        )
        assert said == ending, f"loop answered {ending!r}. Return that, not {said!r:.200}."
    fresh = connect(script=[("load_skill", {"name": picked}), ending])
    with_skills(fresh, asked, [], book)
    show(fresh, step=4)

# %% [markdown]
# Hint: Define `load_skill` inside `with_skills`, where it can see `skills`. Its docstring is what the model reads.

# %% [markdown]
# ## Takeaways
#
# - A load is an ordinary call. The body is its result, and only the next request carries it.
# - `system` stays the same. The body lives in the history, and ends with it.
# - A failed load is an error result. A body is refused whole, never cut.
# - Every call needs one result with its id, first in the next message.
# - In your own loop, skills are one text in `system` and one more tool.
#
# **In real products.** In Claude Code, too, a skill's body joins the conversation once. There a user can also invoke a skill by name, and a skill's header can ask for a separate agent. Those are features of that harness, not of the API. *Source: [Claude Code's documentation](https://code.claude.com/docs/en/skills), version 2.1.240, as of 22 August 2026.*
#
# **Next: [4. Subagent boundaries](04_subagent_boundaries.ipynb)**
