# %% [markdown]
# # 9. The layers of a real agent
#
# One user captured Claude Code's traffic, typed "hello", and reported a request of tens of thousands of tokens. What was in it?
#
# Here you rebuild a request of that shape, set it beside today's real one, and slim it without breaking the task. We measured the shape ourselves, and wrote our own text for it. **The sizes are illustrative**: they follow that user's report, to which we have no link.

# %%
import json

import anthropic

from lessonlib import Agent, Tool, Workspace, connect, estimate_tokens, scan_skills
from lessonlib import cache_strip, chart, check, diff, predict, show, table

client = connect()  # for a real model, change this line to connect(live=True)
skills = scan_skills().only("output-check", "sql-style")
kit = Workspace("startup")
PARTS, POLICY = json.loads(kit.read("parts.json")), kit.read("policy.txt").strip()
TASK = "Does the output of main.py match expected.txt? Ask me before you run it."

# %% [markdown]
# ## Role is not author
#
# Start small. A **reminder** is text that the harness puts into a user message, inside `<system-reminder>` tags. Here three of them come before the user's "hello": the bootstrap policy, the date and the catalog.

# %%
opening = {"reminders": [POLICY, PARTS["date"]], "catalog_in": "reminder"}
run = Agent(client, system=PARTS["identity"], skills=skills, **opening).run("hello")
show(run, step=1)

# %% [markdown]
# All four blocks have the role `user`, and the user wrote only the last. The tag means nothing to the API. It is ordinary text, which anyone could type, so it proves nothing about its author.
#
# ## The full size
#
# Claude Code's `system` has three blocks: version metadata, identity and the main instructions. Cache marks, lesson 6's breakpoints, sit on the last two.
#
# The next three cells build our copy. They only fill in templates to make bulk, so you can skim them.


# %%
def block(text, mark=None):
    return {"type": "text", "text": text} | ({} if mark is None else {"cache_control": mark})


MARK = {"type": "ephemeral"}
conventions = [kit.read("conventions.txt").format(language=name) for name in PARTS["languages"]]
INSTRUCTIONS = kit.read("instructions.md") + "".join(conventions)
SYSTEM = [block(PARTS["version"]), block(PARTS["identity"], MARK), block(INSTRUCTIONS, MARK)]

# %% [markdown]
# Next come the tools. `read_file`, `run_main` and `delegate` work as before. The others are stand-ins that do nothing. A template gives each its description.


# %%
def stand_in(query: str):
    return "This sample tool does nothing."


def all_tools(project):
    extras = [Tool(stand_in, name, summary) for name, summary in PARTS["tools"].items()]
    manual = kit.read("manual.txt")
    return [
        tool.replace(description=manual.format(name=tool.name, summary=tool.description))
        for tool in extras + project.tools()
    ]


# %% [markdown]
# Then a shelf of skills, with `output-check` among them.

# %%
shelf = Workspace()
shelf.write("output-check/SKILL.md", skills.skills["output-check"].path.read_text(encoding="utf-8"))
for topic in PARTS["topics"]:
    for job, description in PARTS["jobs"].items():
        header = f"name: {job}-{topic}\ndescription: {description.format(topic=topic)}"
        shelf.write(f"{job}-{topic}/SKILL.md", f"---\n{header}\n---\nA sample body.")
library = scan_skills(shelf.path)

# %%
# Predict: run this cell, then choose.
predict(
    "We put it all together, and say hello. What takes the most room?",
    {
        "The tools.": "Every definition is sent whole, needed or not.",
        "The catalog of skills.": "There are many skills, but each takes only a line.",
        "The main instructions.": "They are the longest single block, but there is only one.",
    },
    answer="The tools.",
)


# %%
def start_up(project):
    tools = all_tools(project)
    return {"system": SYSTEM, "tools": tools, "skills": library, "cache": True, **opening}


hello = Agent(connect(), **start_up(Workspace("project"))).run("hello")
request = hello.requests[0]
print(f"{len(request['tools'])} tools, {len(library.skills)} skills, one word from the user")
show(hello, step=1)

# %% [markdown]
# ## Five layers
#
# That request has five layers: system, tools, reminders, skills and cache marks. Let's weigh each. A text block weighs what its text does, and a tool what its JSON does.


# %%
def weigh(blocks):
    return sum(estimate_tokens(each.get("text") or json.dumps(each)) for each in blocks)


*reminders, catalog, words = request["messages"][0]["content"]
layers = {
    "system": weigh(request["system"]),
    "tools": weigh(request["tools"]),
    "reminders": weigh(reminders),
    "skills (the catalog)": weigh([catalog]),
    "the user's words": weigh([words]),
}
added = {"added by the API": estimate_tokens(request) - sum(layers.values())}
chart(layers | added, f"{estimate_tokens(request):,} tokens to say “hello”", unit="tokens")

# %% [markdown]
# The fifth layer, the marks, has no bar: marks change the price and add no text. What the API adds is mostly its own explanation of how to call tools. The rest is a few tokens round each block, which the stepper counts as part of that block.
#
# ## Beside the real one
#
# We said "hello" to a fresh Claude Code, once for each of two models, and recorded what it sent. Its text is Anthropic's, so we kept only the figures. The tokens are estimates, like all of ours.

# %%
measured = json.loads(kit.read("measured.json"))
ours = {part: weigh(request[part]) for part in ["tools", "system"]}
ours["messages"] = weigh(request["messages"][0]["content"])
rows = [{"request": "our rebuild", "number of tools": len(request["tools"]), **ours}]
for real in measured["requests"]:
    rows.append({"request": real["model"], "number of tools": real["tools"], **real["tokens"]})
table(rows, f"Tokens for “hello”. Claude Code {measured['version']}, on {measured['date']}")

# %% [markdown]
# Tools are the largest part there too. Today's Claude Code keeps fewer in the context, and fetches the rest on demand, as you will in lesson 15.
#
# For the newer model it also moves the catalog and the date: out of reminders, and into a message with the role `system`, after the user's words. Role and author then agree. Only newer models take such a message. Let's send one to both.

# %%
news = {"role": "system", "content": [block(PARTS["date"]), block(skills.skills["sql-style"].line)]}
moved = {"max_tokens": 500, "messages": [{"role": "user", "content": "hello"}, news]}
both = connect(script=["Hello!"] * 2)
for real in measured["requests"]:
    try:
        both.messages.create(model=real["model"], **moved)
    except anthropic.BadRequestError as error:
        print(f"{real['model']} refuses it: {error.api_message}")
show(both, step=3)

# %% [markdown]
# ### Exercise 1: write the opening message
#
# `steady` lists texts that every conversation shares. `facts` lists texts that differ, such as the date.
#
# Return the first user message: a block for each steady text, then for each fact, each inside `<system-reminder>` tags. The user's `words` come last, untagged. Place one `MARK` so that the next conversation reads all the steady texts from the cache.


# %%
def first_message(steady, facts, words):
    ### BEGIN SOLUTION
    blocks = [block(f"<system-reminder>\n{text}\n</system-reminder>") for text in steady + facts]
    blocks[len(steady) - 1]["cache_control"] = MARK
    return {"role": "user", "content": [*blocks, block(words)]}
    ### END SOLUTION


# %%
with check("opening", points=2):
    from random import Random
    from re import escape, fullmatch

    from lessonlib import connect

    all_rules = ["Be brief.", "Use metric units.", "Skills:\n- rota: Plan shifts.", "ask if unsure"]
    all_facts = ["Today is Friday.", "The branch is main.", "A build is running."]
    for seed, (rule_count, fact_count) in enumerate(
        [(2, 1), (1, 2), (3, 0), (4, 3), (1, 0), (2, 2)]
    ):
        dice = Random(seed)
        rules_given = dice.sample(all_rules, rule_count)
        facts_given = dice.sample(all_facts, fact_count)
        said = dice.choice(["hello", "Thanks!", "What is next?", "Two things.\nFirst, the rota."])
        returned = first_message(list(rules_given), list(facts_given), said)
        report = f"Given steady={rules_given}, facts={facts_given} and words={said!r},"
        assert isinstance(returned, dict) and returned.get("role") == "user", (
            f'{report} you returned {returned!r:.300}. Expected a dict with the "role" "user".'
        )
        made = returned.get("content")
        assert isinstance(made, list | tuple), (
            f'{report} your "content" is {made!r:.300}. Expected a list of blocks.'
        )
        for item in made:
            assert isinstance(item, dict) and isinstance(item.get("text"), str), (
                f'{report} your "content" holds {item!r:.300}. Expected only text blocks, '
                'like {"type": "text", "text": "hello"}.'
            )
        made_texts = [item["text"] for item in made]
        assert len(made) == rule_count + fact_count + 1, (
            f"{report} your blocks hold {made_texts}. Expected {rule_count + fact_count + 1} "
            "blocks: one for each text, and one for the words."
        )
        assert made_texts[-1] == said, (
            f"{report} your last block holds {made_texts[-1]!r}. Expected just the user's words."
        )
        for place, wanted in enumerate(rules_given + facts_given):
            tag_pattern = rf"\s*<system-reminder>\s*{escape(wanted)}\s*</system-reminder>\s*"
            assert fullmatch(tag_pattern, made_texts[place]), (
                f"{report} content[{place}] holds {made_texts[place]!r}. "
                f"Expected {wanted!r} between <system-reminder> and </system-reminder>."
            )
        marked_at = [n for n, item in enumerate(made) if item.get("cache_control") is not None]
        marked = [f"content[{n}]" for n in marked_at] or "no block"
        assert marked_at == [rule_count - 1], (
            f"{report} your marks are on {marked}. "
            f"Expected one, on content[{rule_count - 1}]: the last steady block ends "
            "what the next conversation will share."
        )
        tester = connect(script=["Hello!"])  # it refuses a malformed block or mark
        tester.messages.create(model=tester.model, max_tokens=50, messages=[returned])

# %% [markdown]
# Hint: `block(text)` makes a plain block, and `block(text, MARK)` a marked one. A message is `{"role": ..., "content": [...]}`.

# %% [markdown]
# ## Break it: copy the log blindly
#
# The report prints one cache mark as an empty `{}`. Let's copy that into a request.


# %%
def try_system(system):
    api, messages = connect(), [{"role": "user", "content": "hello"}]
    try:
        api.messages.create(model=api.model, max_tokens=50, system=system, messages=messages)
    except anthropic.BadRequestError as error:
        return f"refused: {error.api_message}"
    return "accepted"


# %%
table({str(mark): try_system([block(PARTS["identity"], mark)]) for mark in [{}, MARK]})

# %% [markdown]
# As far as we know, the real API refuses it too: the SDK's types require a `type`. Perhaps the logger hid the contents. A log shows what a program chose to print, which may not be what it sent.

# %% [markdown]
# ### Exercise 2: repair the marks
#
# `blocks` is a `system` list copied from such a log. Return it with each empty `"cache_control"` replaced by `MARK`. Leave everything else as it is, including blocks that have no such key.


# %%
def repair_marks(blocks):
    ### BEGIN SOLUTION
    return [
        {**each, "cache_control": MARK} if each.get("cache_control") == {} else each
        for each in blocks
    ]
    ### END SOLUTION


# %%
with check("marks", points=1):
    from copy import deepcopy
    from random import Random

    for seed in range(40):  # the shortest come first
        dice = Random(seed)
        sample_marks = [
            {},
            {},
            {"type": "ephemeral"},
            {"type": "ephemeral", "ttl": "1h"},
            None,
            None,
        ]
        logged = []
        for sample_mark in dice.sample(sample_marks, (seed + 6) // 7):
            wording = dice.choice(["Be brief.", "Use metric units. ", "An empty dict is {}."])
            logged.append({"type": "text", "text": wording})
            if sample_mark is not None:
                logged[-1]["cache_control"] = sample_mark
            if seed > 20 and dice.random() < 0.3:
                logged[-1]["citations"] = []
        returned = repair_marks(deepcopy(logged))
        assert isinstance(returned, list | tuple) and len(returned) == len(logged), (
            f"Given {logged}, you returned {returned!r:.600}. Expected a list of the same length."
        )
        for place, (was, now) in enumerate(zip(logged, returned, strict=True)):
            report = f"blocks[{place}] was {was}, and in your list it is {now!r}."
            if was.get("cache_control") == {}:
                assert now == {**was, "cache_control": MARK}, (
                    f"{report} Expected the same block, with {MARK} in place of the empty mark."
                )
            else:
                assert now == was, f"{report} It had no empty mark, so it should stay as it was."

# %% [markdown]
# Hint: `not {}` and `not None` are both true. Compare with `== {}` to tell an empty mark from none.

# %% [markdown]
# ## Tools are paid for on every request
#
# Now give the big agent our usual task, and approve its run. The two short rows are the subagent's requests.

# %%
full = Agent(connect(), **start_up(Workspace("project"))).run(TASK).decide(allow=True)
print(full.answer)
print("Tools that it used:", ", ".join(call.name for call in full.calls) or "none")
cache_strip(full)

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
if not {"load_skill", "delegate", "read_file", "run_main"} <= {call.name for call in full.calls}:
    print("⚠ The text expects all the steps of output-check, and this run differs.")
    print("To get back, undo your edits and run again. `lessonlib reset NAME` restores a skill.")

# %% [markdown]
# After the first write, the cache makes those tools cheap. But the long bars never shrink: idle tools still fill the window.

# %%
used = {call.name for call in full.calls}
idle = [tool for tool in request["tools"] if tool["name"] not in used]
room = estimate_tokens({"tools": idle}) / estimate_tokens(full.requests[-1])
print(f"{len(idle)} tools were never called. They take {room:.0%} of the last request.")

# %% [markdown]
# ## Break it: too many to choose from
#
# No cache makes choosing easier, either. Our user wants to find a word in the project. We offer one search tool, and then the whole set.


# %%
def choice(tools):
    run = Agent(connect(), tools=tools, cache=True).run("Search for 'scone'.")
    return str(run.calls[0]) if run.calls else run.answer


# %%
toolbox = all_tools(Workspace("project"))
one_search = [tool for tool in toolbox if tool.name == "search_files"]
table({"one search tool": choice(one_search), "all the tools": choice(toolbox)})

# %% [markdown]
# Several tools now fit the words equally well, and the offline model takes the first. That is no evidence of what Claude would pick. But for any model, each look-alike is one more way to be wrong.
#
# ## One tool for each skill?
#
# We could make every skill a tool of its own, and drop the loader, `load_skill`. But each would need a whole definition, where the catalog needs a line. Move the slider.


# %%
def skill_tool(name):
    return Tool(lambda: library.load(name), name, library.skills[name].description)


def standing_cost(how_many):
    names = list(library.skills)[:how_many]
    agents = {
        "one tool for each skill": Agent(client, tools=map(skill_tool, names)),
        "one loader and a catalog": Agent(client, skills=library.only(*names)),
    }
    return {design: estimate_tokens(agent.request()) for design, agent in agents.items()}


# %%
chart(standing_cost, "Tokens on every request", over=range(1, 81), label="Skills", start=40)

# %% [markdown]
# The loader wins from a handful of skills on. It also keeps `tools` the same when a skill is added, and `tools` is the very start of the cached prefix.
#
# ## Two switches
#
# The catalog can sit in `system` or in a reminder. A body can arrive as the call's result, or as a message: a text block after that result. Let's try every pairing on a small agent.


# %%
def switched(catalog_in, body_as):
    tools = Workspace("project").tools("read_file", "run_main")
    agent = Agent(connect(), tools=tools, skills=skills, catalog_in=catalog_in, body_as=body_as)
    return agent.run(TASK).decide(allow=True)


# %%
runs = {(c, b): switched(c, b) for c in ["system", "reminder"] for b in ["result", "message"]}
table(
    {"catalog": c, "body": b, "tokens": estimate_tokens(run.requests[-1]), "answer": run.answer}
    for (c, b), run in runs.items()
)

# %% [markdown]
# The answer is the same, and the size nearly so. But the offline model treats all places alike, and Claude does not: it is trained to be wary of instructions inside a result. As a message, the body looks like the user's words, so send only skills that you trust that way. Compare the first pairing with the last.

# %%
pairings = [runs["system", "result"], runs["reminder", "message"]]
diff(*(each.requests[:2][-1] for each in pairings))  # the second request, if there is one

# %% [markdown]
# The catalog's place matters to the cache. Suppose that a description changes in mid-conversation. A catalog in `system` must be written to the cache again, with all that follows it. With reminders, the harness just adds one more. We count the tokens written then, and at the start of a second conversation.


# %%
def change_a_skill(agent, catalog_in):
    news = "Plan new work on billing, in euros."
    if catalog_in == "reminder":
        return agent.run(f"<system-reminder>\n- plan-billing: {news}\n</system-reminder>\nthanks")
    agent.skills = library.edit("plan-billing", description=news)
    return agent.run("thanks")


# %%
def writes(catalog_in):
    settings = {"system": SYSTEM, "skills": library, "catalog_in": catalog_in, "cache": True}
    api = connect(script=["Hello!"] * 3)
    agent = Agent(api, **settings)
    agent.run("hello")
    events = {
        "a skill changes": change_a_skill(agent, catalog_in),
        "a second conversation": Agent(api, **settings).run("good morning"),
    }
    return {name: run.trace.exchanges[0].usage.written for name, run in events.items()}


# %%
places = [{"catalog in": place, **writes(place)} for place in ["system", "reminder"]]
table(places, "Tokens written to the cache")

# %% [markdown]
# Each place wins once. A reminder is cheap to update, but `Agent` puts no breakpoint between it and the user's words, so a new conversation writes it again. The cure is in exercise 1: put the catalog among the steady texts, ahead of a mark.
#
# On today's Opus and Sonnet, 5.6, the reminder wins outright in mid-conversation. A request that sends their thinking back with a changed `system` or `tools` is refused with a 400 (lesson 16).
#
# ## A home for everything
#
# | Kind of content | Its home | Why |
# |---|---|---|
# | Hard constraints | The harness | Text can ask, but only code can enforce |
# | Actions | Tools | The host must run them |
# | Policy fragments: rules for one kind of job | Skills | Few tasks need each one |
# | Bootstrap policy | A small opening reminder | The model needs it before any load |
# | Facts about the session, such as the date | Separate blocks | A change should spoil little of the cache |
# | Task content | The last block | It is new every time |
# | Memory | An index, with entries on demand | It grows without end |
# | Cache policy | A mark on a block | Blocks change at different rates |
#
# Here is one agent with all eight in their homes. Its hard constraint is that no program runs.

# %%
home = Workspace("project")
home.write("memory/prices.md", "Jam went up in spring.")
tidy = Agent(
    connect(),
    system=SYSTEM,
    tools=home.tools("read_file", "run_main"),
    skills=skills,
    reminders=[POLICY, "Memory index: memory/prices.md covers past prices.", PARTS["date"]],
    gate=lambda call: "deny" if call.name == "run_main" else "allow",
).run(TASK)
print(tidy.answer)

# %% [markdown]
# Six of the eight kinds are text, so we can look for a phrase of each. The skill's body arrives late, and the memory entry stays on disk, because this task has no use for it. The other two, the gate and the cache marks, add no text.

# %%
samples = {
    "action": "Read a text file",
    "policy fragment: its catalog line": "- output-check:",
    "policy fragment: its body": "line by line",
    "bootstrap policy": "How to use skills",
    "fact about the session": PARTS["date"],
    "task content": TASK,
    "memory: the index": "Memory index",
    "memory: an entry": "Jam went up",
}
found = {kind: tidy.trace.places(text) for kind, text in samples.items()}
table({"kind": k, "in the first request": at[0], "in the last": at[-1]} for k, at in found.items())

# %% [markdown]
# ### Exercise 3: slim the start-up context
#
# The report's author cut their start-up context to the goal below. Can you? `settings` is a dict like the one from `start_up`. Return a slimmer one, made from it. Given our usual task, the agent must still do every step of `output-check`, wait for approval of `run_main`, and reach the right verdict.

# %%
GOAL = 26_800
chart({"now": estimate_tokens(request), "goal": GOAL}, "The request for “hello”", unit="tokens")


# %%
def slim(settings):
    ### BEGIN SOLUTION
    needed = ("read_file", "run_main", "delegate")  # Agent adds load_skill by itself
    return {**settings, "tools": [tool for tool in settings["tools"] if tool.name in needed]}
    ### END SOLUTION


# %%
with check("slim", points=3):
    import json
    from random import Random

    from lessonlib import Agent, Tool, Workspace, connect, estimate_tokens, scan_skills

    usual_task = "Does the output of main.py match expected.txt? Ask me before you run it."
    usual_skill = """---
name: output-check
description: Check whether a program's output matches what is expected, or prints the right result.
---
1. Call `delegate` with the task `Read main.py and say what it prints.`
2. Call `read_file` with the path `expected.txt`, so that you see it yourself.
3. Call `run_main`, and note the exit status.
4. Compare the output of `run_main` with `expected.txt` line by line.
"""
    stock_kit, stock_shelf = Workspace("startup"), Workspace()
    stock_parts = json.loads(stock_kit.read("parts.json"))
    stock_shelf.write("output-check/SKILL.md", usual_skill)
    for stock_topic in stock_parts["topics"]:
        for stock_job, purpose in stock_parts["jobs"].items():
            stock_name, purpose = f"{stock_job}-{stock_topic}", purpose.format(topic=stock_topic)
            stock_skill = f"---\nname: {stock_name}\ndescription: {purpose}\n---\nA sample body."
            stock_shelf.write(f"{stock_name}/SKILL.md", stock_skill)
    stock_skills = scan_skills(stock_shelf.path)

    def stock_settings(project):
        """What start_up gives in the lesson as written, made afresh: slim may edit it in place."""

        def stand_in(query: str):
            return "This sample tool does nothing."

        tools = [Tool(stand_in, *each) for each in stock_parts["tools"].items()] + project.tools()
        manual, convention = stock_kit.read("manual.txt"), stock_kit.read("conventions.txt")
        instructions = stock_kit.read("instructions.md")
        instructions += "".join(convention.format(language=n) for n in stock_parts["languages"])
        system = [{"type": "text", "text": stock_parts["version"]}]
        for text in [stock_parts["identity"], instructions]:
            system.append({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}})
        return {
            "system": system,
            "tools": [
                tool.replace(description=manual.format(name=tool.name, summary=tool.description))
                for tool in tools
            ],
            "skills": stock_skills.only(*stock_skills.skills),
            "cache": True,
            "reminders": [stock_kit.read("policy.txt").strip(), stock_parts["date"]],
            "catalog_in": "reminder",
        }

    def slimmed_agent(project, script=None):
        returned = slim(stock_settings(project))
        assert isinstance(returned, dict), (
            f"You returned {returned!r:.200}. Expected a dict of settings for Agent."
        )
        return Agent(connect(script=script), **returned)

    greeter = slimmed_agent(Workspace(), script=["Hello!"])
    greeting = greeter.run("hello").requests[0]
    hello_size = estimate_tokens(greeting)
    assert hello_size <= 26_800, (
        f"“hello” still takes {hello_size:,} tokens, and the goal is 26,800. Cached or not, its "
        f"tools cost {hello_size - estimate_tokens({**greeting, 'tools': []}):,} of them, "
        "with the API's explanation of how to call them."
    )
    steps_need = ["delegate", "read_file", "run_main"]
    not_offered = [name for name in steps_need if name not in greeter.tools]
    assert not not_offered, (
        f"It is small enough, but the steps of output-check need {', '.join(not_offered)}, and "
        f"your agent's tools are: {list(greeter.tools)}."
    )
    hasty = slimmed_agent(Workspace("project"), [("run_main", {}), "Done."]).run("Run main.py.")
    assert hasty.pending, (
        "When a model calls run_main without asking, the call must wait for approval. With your "
        f"settings it did not wait, and got {[call.result for call in hasty.calls]}. A call waits "
        'if the gate says "ask", or if its tool has needs_approval.'
    )

    for seed, right_verdict in enumerate(["Matched", "Differed"]):
        trial, scones = Workspace(), Random(seed).randrange(100, 999)
        trial.write("main.py", f'print("scones:", {scones})')
        trial.write("expected.txt", f"scones: {scones + seed}\n")
        worker, succeeded = slimmed_agent(trial), set()
        for user_says in [usual_task, "yes"]:  # it may ask in words as well as at the gate
            attempt = worker.run(user_says)
            while attempt.pending:
                attempt.decide(allow=True)
            succeeded |= {call.name for call in attempt.calls if not call.is_error}
            if "run_main" in succeeded or not {"delegate", "read_file"} <= succeeded:
                break
        agent_said = f"The agent said: {attempt.answer}"
        skipped = ", ".join(name for name in steps_need if name not in succeeded)
        assert not skipped or worker.trace.sent("Call `delegate`"), (
            f"It is small enough, but no request carried the steps of output-check, and the task "
            f"got no result from {skipped}. {agent_said}"
        )
        assert not skipped, (
            f"It is small enough, but the task got no result from {skipped}. {agent_said}"
        )
        for tool_name, did_its_job in {
            "run_main": trial.processes,
            "read_file": worker.trace.sent(trial.read("expected.txt")),
            "delegate": worker.trace.sent(trial.read("main.py")),
        }.items():
            assert did_its_job, (
                f"Your {tool_name} gave a result, but not from the project that settings was made "
                'for. The tools in settings["tools"] belong to that project.'
            )
        assert attempt.answer.startswith(right_verdict), (
            f"The program prints “scones: {scones}”, and expected.txt holds "
            f"“scones: {scones + seed}”, so the verdict should be {right_verdict}. {agent_said}"
        )

# %% [markdown]
# Hint: `settings["tools"]` is a list of tools, each with a `.name`. Keep those that the task used. Or keep them all, and cut their manuals with `tool.replace(description=...)`.

# %% [markdown]
# ## Take the same picture of your own client
#
# It is free, and needs no key. In a terminal (**File > New > Terminal**), run `lessonlib serve`. In another, go to one of your projects and run the line that the server printed, which starts Claude Code. Say "hello", then open the viewer's address that the server printed. Copy it whole, because it holds an access token. You see your own tools, skills and `CLAUDE.md` in the stepper.
#
# This server's model calls none of your tools. To watch a skill arrive, say `Load the skill NAME`, with the name of one of yours.

# %% [markdown]
# ## Takeaways
#
# - A start-up request has five layers: system, tools, reminders, skills and cache marks. Weigh them before you cut.
# - Role is not author. Much of a user message can come from the harness.
# - Caching makes tools cheaper. They still fill the window, and still make choosing harder.
# - Give each kind of content its home. After any cut, run the task again.

# %% [markdown]
# **In real products.** One capture is an observation, not a specification: it shows one version, with one person's settings. Ours had no settings, skills or add-on servers of its own, so yours will be larger. Claude Code's documentation agrees on two points: steady content comes first, and a loaded skill is added as a message. *Sources: our recording, [Claude Code's documentation](https://code.claude.com/docs/en/prompt-caching), and the API's on [instructions in results](https://platform.claude.com/docs/en/test-and-evaluate/strengthen-guardrails/mitigate-jailbreaks), as read in December 2026.*
#
# **Next: [10. Schemas and approvals](10_schemas_and_approvals.ipynb)**
