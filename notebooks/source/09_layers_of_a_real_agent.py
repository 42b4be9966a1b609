# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 9. The layers of a real agent
#
# One user captured Claude Code's traffic, typed "hello", and reported a request of tens of thousands of tokens. What was in it?
#
# Here you rebuild a request of that shape, take it apart layer by layer, and slim it without breaking the task. We have no link to the report, and all the text is our own, so **every figure is illustrative**.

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
# The reported `system` had three blocks: version metadata, identity and the main instructions. Cache marks, lesson 6's breakpoints, sat on single blocks.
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
# Next come the tools. `read_file`, `run_main` and `delegate` work as before. The others are stand-ins that do nothing. Each gets a long manual as its description.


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
# Then a well-stocked shelf of skills, with `output-check` among them.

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
# That request has five layers: system, tools, reminders, skills and cache marks. Let's weigh each one. The tools' share includes what the API adds to explain them. The marks change the price and add no text.

# %%
policy, date, catalog, words = (each["text"] for each in request["messages"][0]["content"])
unmarked = [block(each["text"]) for each in SYSTEM]
layers = {
    "system": estimate_tokens({"system": SYSTEM}),
    "tools": estimate_tokens({"tools": request["tools"]}),
    "reminders": estimate_tokens(policy + date),
    "skills (the catalog)": estimate_tokens(catalog),
    "cache marks": estimate_tokens({"system": SYSTEM}) - estimate_tokens({"system": unmarked}),
}
chart(layers, f"About {estimate_tokens(request):,} tokens to say “{words}”", unit="tokens")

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
    for steady, facts, said in [
        ([POLICY, "Use metric units."], ["Today is Friday."], "hello"),
        (["Be brief."], ["Today is Sunday.", "The branch is main."], "thanks"),
    ]:
        message = first_message(list(steady), list(facts), said)
        assert isinstance(message, dict) and message.get("role") == "user", (
            'Return a dict with the "role" "user". Reminders have no role of their own.'
        )
        content = message.get("content")
        assert isinstance(content, list) and len(content) == len(steady + facts) + 1, (
            'Make "content" a list, with one block for each text and one for the words.'
        )
        connect().messages.create(model=request["model"], max_tokens=50, messages=[message])
        assert content[-1]["text"] == said, "The user's words come last, with no tags."
        for text, made in zip(steady + facts, content, strict=False):
            tagged = made["text"].strip()
            inner = tagged.removeprefix("<system-reminder>").removesuffix("</system-reminder>")
            assert (
                inner.strip() == text and tagged == f"<system-reminder>{inner}</system-reminder>"
            ), (
                "Put the steady texts first, then the facts, each between "
                "<system-reminder> and </system-reminder>."
            )
        marks = [n for n, made in enumerate(content) if made.get("cache_control")]
        assert marks == [len(steady) - 1], (
            "Mark just the last steady block. An earlier mark leaves some out, "
            "and a later one takes in text that the next conversation will not share."
        )

# %% [markdown]
# Hint: `block(text)` makes a plain block, and `block(text, MARK)` a marked one. A message is `{"role": ..., "content": [...]}`.


# %%
### WRONG ANSWER: marks the end of the message
### EXPECT: the next conversation will not share
def first_message(steady, facts, words):
    blocks = [block(f"<system-reminder>{text}</system-reminder>") for text in steady + facts]
    return {"role": "user", "content": [*blocks, block(words, MARK)]}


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
    for logged in [[None, {}], [{**MARK, "ttl": "1h"}, {}, None, None, {}]]:
        fixed = repair_marks([block(f"Part {n}.", mark) for n, mark in enumerate(logged)])
        assert isinstance(fixed, list) and len(fixed) == len(logged), "Return all the blocks."
        for n, (mark, made) in enumerate(zip(logged, fixed, strict=True)):
            assert made.get("text") == f"Part {n}.", "Keep the texts, and their order."
            if mark == {}:
                assert made.get("cache_control") == MARK, "An empty mark should become MARK."
            else:
                assert made.get("cache_control") == mark, (
                    "A block with no mark, or a good one, must stay as it is. "
                    "A request has only four marks to spend."
                )
        assert try_system(fixed) == "accepted", f"The request was {try_system(fixed)}"

# %% [markdown]
# Hint: `not {}` and `not None` are both true. Compare with `== {}` to tell an empty mark from none.


# %%
### WRONG ANSWER: takes no mark for an empty one
### EXPECT: only four marks to spend
def repair_marks(blocks):
    return [{**each, "cache_control": each.get("cache_control") or MARK} for each in blocks]


# %% [markdown]
# ## Tools are paid for on every request
#
# Now give the big agent our usual task, and approve its run. The two short rows are the subagent's requests.

# %%
full = Agent(connect(), **start_up(Workspace("project"))).run(TASK).decide(allow=True)
print(full.answer)
print("Tools that it used:", ", ".join(call.name for call in full.calls))
cache_strip(full)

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


runs = {(c, b): switched(c, b) for c in ["system", "reminder"] for b in ["result", "message"]}
table(
    {"catalog": c, "body": b, "tokens": estimate_tokens(run.requests[-1]), "answer": run.answer}
    for (c, b), run in runs.items()
)

# %% [markdown]
# The answer is the same, and the size nearly so. Only the text's place changes. Compare the first row's second request with the last row's. As a message, the body looks like the user's words, although a skill file wrote it.

# %%
diff(runs["system", "result"].requests[1], runs["reminder", "message"].requests[1])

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


rows = [{"catalog in": place, **writes(place)} for place in ["system", "reminder"]]
table(rows, "Tokens written to the cache")

# %% [markdown]
# Each place wins once. A reminder is cheap to update, but `Agent` puts no breakpoint between it and the user's words, so a new conversation writes it again. The cure is in exercise 1: put the catalog among the steady texts, ahead of a mark.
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
# Now we look for a sample of each kind in its requests. The gate is never sent, the skill's body arrives late, and the memory entry stays on disk because this task has no use for it.

# %%
samples = {
    "hard constraint (only its effect)": "Denied by the gate",
    "action": "Run main.py, and get",
    "policy fragment": "line by line",
    "bootstrap policy": "How to use skills",
    "fact about the session": PARTS["date"],
    "task content": TASK,
    "memory: the index": "Memory index",
    "memory: an entry": "Jam went up",
    "cache policy": "ephemeral",
}
places = {kind: tidy.trace.places(text) for kind, text in samples.items()}
table({"kind": kind, "first request": at[0], "last request": at[-1]} for kind, at in places.items())

# %% [markdown]
# ### Exercise 3: slim the start-up context
#
# The report's author cut their start-up context to the goal below. Can you? `settings` is a dict like the one from `start_up`. Return a slimmer one, made from it. Given `TASK`, the agent must still do every step of the task, wait for approval, and reach the right verdict.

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
    for variant, verdict in [("project", "Matched"), ("project-wrong", "Differed")]:
        trial = Workspace(variant)
        copies = json.loads(json.dumps({"system": SYSTEM, **opening}))  # slim may edit in place
        lean = slim(start_up(trial) | copies)
        assert isinstance(lean, dict), "Return a dict of settings for Agent."
        size = estimate_tokens(Agent(connect(), **lean).run("hello").requests[0])
        assert size <= GOAL, (
            f"“hello” still takes {size:,} tokens, and the goal is {GOAL:,}. "
            "Cached tokens count too. Start with the largest layer."
        )
        attempt = Agent(connect(), **lean).run(TASK)
        paused = attempt.pending and not trial.processes
        attempt.decide(allow=True)
        done = {call.name for call in attempt.calls if not call.is_error}
        missed = [name for name in ["delegate", "read_file", "run_main"] if name not in done]
        assert not missed, (
            f"It is small enough, but the task broke: no result from {', '.join(missed)}. "
            f"Keep output-check, and the tools that it names. The agent said: {attempt.answer}"
        )
        assert paused, "The program ran without waiting for approval. Keep needs_approval."
        assert attempt.answer.startswith(verdict), (
            f"On {variant} the verdict should be {verdict}. Use the tools in settings, "
            f"which belong to that project. The agent said: {attempt.answer}"
        )

# %% [markdown]
# Hint: `settings["tools"]` is a list of tools, each with a `.name`. Keep those that the task used. Or keep them all, and cut their manuals with `tool.replace(description=...)`.


# %%
### WRONG ANSWER: keeps the first few tools
### EXPECT: the task broke
def slim(settings):
    return {**settings, "tools": settings["tools"][:10]}


# %%
### WRONG ANSWER: cuts everything but the tools
### EXPECT: Start with the largest layer
def slim(settings):
    return {**settings, "system": "Be brief.", "reminders": [], "skills": skills}


# %%
### WRONG ANSWER: drops the skills too
### EXPECT: Keep output-check
def slim(settings):
    return {**settings, "tools": settings["tools"][-3:], "skills": None}


# %% [markdown]
# ## Takeaways
#
# - A start-up request has five layers: system, tools, reminders, skills and cache marks. Weigh them before you cut.
# - Role is not author. Much of a user message can come from the harness.
# - Caching makes tools cheaper. They still fill the window, and still make choosing harder.
# - Give each kind of content its home. After any cut, run the task again.

# %% [markdown]
# **In real products.** One capture is an observation, not a specification: it shows one version, with one person's settings. Claude Code's documentation agrees on two points: steady content comes first, and a loaded skill is added as a message. It also describes a further saving: tools from add-on servers are by default deferred, and kept out of the prefix. *Source: [Claude Code's documentation](https://code.claude.com/docs/en/prompt-caching), as read in December 2026.*
#
# **Next: [10. Schemas and approvals](10_schemas_and_approvals.ipynb)**
