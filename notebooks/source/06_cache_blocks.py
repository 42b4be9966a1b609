# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 6. Cache blocks
#
# Your agent sends the same long handbook with every request, and you pay for it every time. The API can remember it for you, at a fraction of the price. But one misplaced line turns that saving into a surcharge, and no error tells you.
#
# Here you learn to order a request so that it caches, and to find the block that spoilt it.

# %%
from contextlib import suppress

import anthropic

from lessonlib import Agent, Workspace, connect, estimate_tokens, scan_skills
from lessonlib import cache_strip, chart, check, diff, predict, show

client = connect()  # for a real model, change this line to connect(live=True)
skills = scan_skills().only("output-check", "sql-style")
shop = Workspace("handbook")
HANDBOOK, DIARY = shop.read("handbook.md"), shop.read("diary.txt")

# %% [markdown]
# ## Context is blocks
#
# A request is not one string. It is a row of blocks, which the model always reads in the same order: `tools`, then `system`, then `messages`. A **prefix** is that row from its start up to some block.

# %%
IDENTITY = "You are the assistant of the Sample Teashop."
run = Agent(client, system=[IDENTITY, HANDBOOK], skills=skills).run("When does the kitchen close?")
show(run, step=1)

# %% [markdown]
# Nearly all of that will be the same in the next request. A **breakpoint** is a `cache_control` mark on a block. It says "cache the prefix up to here". Let's write one by hand. `ask` sends one request with the plain SDK, and returns its **usage**: the tokens that it was billed for.


# %%
def plain(text):
    return {"type": "text", "text": text}


def marked(text, ttl="5m"):  # ttl: how long the cache keeps it
    return {**plain(text), "cache_control": {"type": "ephemeral", "ttl": ttl}}


# %%
def ask(api, system, question="When does the kitchen close?", **more):
    messages = [{"role": "user", "content": question}]
    api.messages.create(model=api.model, max_tokens=200, system=system, messages=messages, **more)
    return api.trace.exchanges[-1].usage


# %%
# Predict: run this cell, then choose.
predict(
    "We mark the handbook, and ask three different questions. What comes from the cache?",
    {
        "Nothing: the requests differ.": "They differ only after the breakpoint.",
        "The handbook, all three times.": "The first request finds the cache empty.",
        "The handbook, the second and third time.": "The first request pays to put it there.",
    },
    answer="The handbook, the second and third time.",
)

# %%
api = connect()  # each connect() has an empty cache of its own
for question in ["When does the kitchen close?", "Are dogs welcome?", "How long is tea brewed?"]:
    ask(api, [marked(HANDBOOK)], question)
cache_strip(api)

# %% [markdown]
# The first request **writes** the prefix to the cache, and the others **read** it. Whatever follows the last breakpoint is **uncached**. We still sent the whole handbook each time, and each answer was made afresh.
#
# ## The price
#
# A write costs more than sending the text unmarked. A read costs far less. Move the slider to find where the mark starts to pay.

# %%
unmarked = ask(connect(), [plain(HANDBOOK)]).cost
api = connect()
write, read = ask(api, [marked(HANDBOOK)]).cost, ask(api, [marked(HANDBOOK)]).cost
print(f"Against an unmarked request: write {write / unmarked:.2f}×, read {read / unmarked:.2f}×")


def bill(requests):
    return {"no mark": requests * unmarked, "marked": write + (requests - 1) * read}


chart(bill, "Total cost", unit="$", over=range(1, 21), label="Requests")

# %% [markdown]
# ## Three ways to miss
#
# **Too short.** Each model has a minimum size for a cached prefix. Below it the API takes your mark, raises no error, and caches nothing. Here is half the handbook, twice.

# %%
api = connect()
half = HANDBOOK[: len(HANDBOOK) // 2]
for _ in range(2):
    ask(api, [marked(half)])
cache_strip(api)

# %% [markdown]
# **Too late.** An entry expires when its lifetime has passed, but every read refreshes it for free. The offline API has a clock, so let's move it on before each request.


# %%
def with_pauses(ttl):
    api = connect()
    for pause in [0, 4, 4, 6]:
        api.clock.advance(minutes=pause)
        ask(api, [marked(HANDBOOK, ttl)])
    return api


cache_strip(with_pauses("5m"))

# %% [markdown]
# The two short pauses add up to more than the lifetime, but the read between them restarted it. Only the long pause lost the entry. A lifetime of `"1h"` survives it, in return for a dearer write.

# %%
cache_strip(with_pauses("1h"))

# %% [markdown]
# **Too far.** As a request grows, you move its breakpoint to the new end. From there the API searches backwards for an earlier write, but only over a few blocks: the **lookback**. Let's add a few notes, and then many at once.

# %%
api = connect()
for how_many in [0, 5, 30]:
    texts = [HANDBOOK] + [f"Table {n + 1} is booked." for n in range(how_many)]
    ask(api, [plain(text) for text in texts[:-1]] + [marked(texts[-1])])
cache_strip(api)

# %% [markdown]
# The last write ended at `system.5`, which means `system[5]`. It was still in the cache, but out of reach. The cure is a second breakpoint that stays put. A request may have up to four.

# %%
notes = [plain(f"Order {n + 1} is paid.") for n in range(30)]
usage = ask(api, [marked(HANDBOOK), *notes, marked("That is all for today.")])
print(f"With a mark on the handbook too: {usage.read:,} tokens read, {usage.written:,} written")

# %% [markdown]
# ## A change spoils all that follows
#
# A prefix must match exactly. This request has a tool, two marked blocks in `system` (the handbook and the shop's diary), and a question. We send it, change one part, and see how much is still read.


# %%
def read_after_changing(part):
    api = connect()
    texts = {"tool": "Ring the bell.", "handbook": HANDBOOK, "diary": DIARY, "question": "Hello"}
    for sent in [texts, {**texts, part: texts[part] + "!"}]:
        bell = {"name": "ring", "description": sent["tool"], "input_schema": {"type": "object"}}
        system = [marked(sent["handbook"]), marked(sent["diary"])]
        usage = ask(api, system, sent["question"], tools=[bell])
    return usage.read


parts = ["tool", "handbook", "diary", "question"]
chart({part: read_after_changing(part) for part in parts}, "Tokens read after a change to the…")

# %% [markdown]
# One character in a tool's description cost us the handbook and the diary, though neither had changed.
#
# ## Break it: a timestamp first
#
# It seems helpful to tell the model the time, right at the top.

# %%
# Predict: run this cell, then choose.
predict(
    "Each request starts with a new time, and then the marked handbook. What does it cost?",
    {
        "More than with no mark.": "Every request pays for a write that nobody will read.",
        "The same as with no mark.": "The mark still asks for a write, and a write costs extra.",
        "Little: the handbook is still read from the cache.": "Its prefix starts with the time, so it never matches.",
    },
    answer="More than with no mark.",
)

# %%
first, after, no_mark = connect(), connect(), connect()
for minute in range(4):
    stamp = plain(f"The time is 09:0{minute}.")
    ask(first, [stamp, marked(HANDBOOK)])
    ask(after, [marked(HANDBOOK), stamp])
    ask(no_mark, [stamp, plain(HANDBOOK)])
cache_strip(first)

# %% [markdown]
# The same two blocks, the other way round, tell the model just as much.

# %%
designs = {"time first": first, "no mark": no_mark, "time after the breakpoint": after}
chart({name: each.trace.cost for name, each in designs.items()}, "Total cost", unit="$")

# %% [markdown]
# ## Rank the blocks
#
# So put what seldom changes first. Here are the usual blocks of an agent's request. The **bootstrap policy** is a short note on how to use skills. Before you read on, rank them by how often you expect each to change.

# %%
TEXTS = {
    "date": "Today is Monday.",
    "tool results": DIARY[:600],
    "version metadata": "teashop-agent, release 1",
    "user input": f"Here is the diary. What needs repair?\n{DIARY}",
    "catalog": "\n".join(skill.description for skill in skills.skills.values()),
    "identity": IDENTITY,
    "bootstrap policy": "Look through the catalog first, and load any skill that fits.",
    "instructions": HANDBOOK,
}

# %% [markdown]
# We invent a log of requests, with weeks of change squeezed into it. Each block lasts for some number of requests, and then gets a new text: a new **edition**.


# %%
def make_log(lasts):
    return [
        {name: f"{TEXTS[name]} (edition {n // lasts[name]})" for name in TEXTS} for n in range(16)
    ]


LASTS = {"identity": 16, "instructions": 16, "version metadata": 8, "bootstrap policy": 8}
LASTS |= {"catalog": 6, "date": 4, "user input": 2, "tool results": 1}
log = make_log(LASTS)
editions = {name: len({request[name] for request in log}) for name in LASTS}
chart(editions, f"Editions of each block in {len(log)} requests")

# %% [markdown]
# `replay` sends that log with the blocks in any order, and breakpoints on those that you name. To let them move freely, it puts them all in `system`. Add an order of your own to `orders`.


# %%
def replay(log, order, marks):
    api = connect(script=["Noted."] * len(log))  # only the cost matters here
    for request in log:
        ask(api, [(marked if name in marks else plain)(request[name]) for name in order])
    return api.trace.cost


ranked = list(editions)
orders = {"steadiest first": ranked, "as first listed": list(TEXTS)}
costs = {name: replay(log, order, ["instructions"]) for name, order in orders.items()}
chart(costs, "The same blocks, with one breakpoint on the instructions", unit="$")

# %% [markdown]
# ### Exercise 1: order the blocks
#
# Another application will have other habits, so measure them. `log` is a list of dicts, one for each request, from a block's name to its text. Return the list of names, from fewest editions to most.


# %%
def best_order(log):
    ### BEGIN SOLUTION
    return sorted(log[0], key=lambda name: len({request[name] for request in log}))
    ### END SOLUTION


# %%
with check("order", points=1):
    for habits in [LASTS, {**LASTS, "version metadata": 1, "date": 16, "tool results": 4}]:
        sample = make_log(habits)
        given = best_order(make_log(habits))
        assert isinstance(given, list | tuple) and sorted(map(str, given)) == sorted(TEXTS), (
            "Return a list that holds each block's name once."
        )
        seen = {name: len({request[name] for request in sample}) for name in given}
        for ahead, behind in zip(given, given[1:], strict=False):
            assert seen[ahead] <= seen[behind], (
                f"In this log “{ahead}” has {seen[ahead]} editions and “{behind}” only "
                f"{seen[behind]}. Each change to the first spoils the second, whatever their sizes."
            )

# %% [markdown]
# Hint: A set of one block's texts holds each edition once. Give its length to `sorted` as the `key`.


# %%
### WRONG ANSWER: puts the largest first
### EXPECT: whatever their sizes
def best_order(log):
    return sorted(log[0], key=lambda name: -len(log[0][name]))


# %%
### WRONG ANSWER: copies the ranking above
### EXPECT: “version metadata” has 16 editions
def best_order(log):
    return ranked


# %% [markdown]
# ### Exercise 2: place the breakpoints
#
# One breakpoint is not enough. A late one saves most, but often misses. An early one is then the fallback.
#
# `editions` maps each name to its number of editions, steadiest first. `requests` is the length of the log. Return at most four names to mark, so that the log costs at most `GOAL` times its unmarked cost. The check also tries other blocks.

# %%
GOAL = 0.38
print(f"One breakpoint: {costs['steadiest first'] / replay(log, ranked, []):.2f}. Goal: {GOAL}.")


# %%
def choose_marks(editions, requests):
    ### BEGIN SOLUTION
    last_of_group = {count: name for name, count in editions.items() if count < requests}
    names = list(last_of_group.values())
    return names if len(names) <= 4 else names[:2] + names[-2:]
    ### END SOLUTION


# %%
with check("breakpoints", points=2):
    other_log = [
        {"manual": HANDBOOK, "document": f"{n // 4} {DIARY}", "clock": f"Minute {n}."}
        for n in range(16)
    ]
    first_log = [{name: request[name] for name in LASTS} for request in make_log(LASTS)]
    for sample in [first_log, other_log]:
        seen = {name: len({request[name] for request in sample}) for name in sample[0]}
        seen = dict(sorted(seen.items(), key=lambda item: item[1]))
        given = choose_marks(dict(seen), len(sample))
        assert isinstance(given, list | tuple | set) and set(given) <= set(seen), (
            "Return a list of names from editions. They differ from one log to the next."
        )
        assert len(set(given)) <= 4, "The API refuses a request with more than four breakpoints."
        share = replay(sample, seen, given) / replay(sample, seen, [])
        wasted = [name for name in seen if name in given and seen[name] == len(sample)]
        steady = [name for name in seen if seen[name] == 1][-1]
        latest = [name for name in seen if seen[name] < len(sample)][-1]
        if wasted:
            advice = f"“{wasted[0]}” is new in every request, so its write is never read."
        elif steady not in given:
            advice = f"Nothing up to “{steady}” ever changes. Mark it, as the fallback."
        elif latest not in given:
            advice = f"Put one mark as late as can still be read: “{latest}” repeats too."
        else:
            advice = "Spend the spare marks in between, each just before a more changeable block."
        assert share <= GOAL, (
            f"Marks on {[name for name in seen if name in given]} cost {share:.2f} of the "
            f"unmarked price, and the goal is {GOAL}. {advice}"
        )

# %% [markdown]
# Hint: Blocks with equally many editions change together, so mark only the last of each group. Leave out any that are new in every request. If that leaves more than four, drop one from the middle.


# %%
### WRONG ANSWER: marks the last four blocks
### EXPECT: its write is never read
def choose_marks(editions, requests):
    return list(editions)[-4:]


# %%
### WRONG ANSWER: marks the four steadiest blocks
### EXPECT: as late as can still be read
def choose_marks(editions, requests):
    return list(editions)[:4]


# %%
### WRONG ANSWER: marks the last four blocks that repeat
### EXPECT: Mark it, as the fallback
def choose_marks(editions, requests):
    return [name for name in editions if editions[name] < requests][-4:]


# %%
### WRONG ANSWER: names that suit one log
### EXPECT: They differ from one log to the next
def choose_marks(editions, requests):
    return ["instructions", "user input"]


# %% [markdown]
# ## Break it: a body written into system
#
# In lesson 3 a skill's body came back as a result. Now we can see why. `Agent(cache=True)` puts one breakpoint at the end of `system`, and another at the end of the history. Our history already holds the diary when the model loads a skill.

# %%
TASK = "Does the output of main.py match expected.txt? Ask me before you run it."
history = [{"role": "user", "content": DIARY}, {"role": "assistant", "content": "Noted."}]
common = {"skills": skills, "messages": history, "cache": True}
as_result = Agent(connect(), system=[marked(HANDBOOK)], **common).run(TASK)
cache_strip(as_result)

# %% [markdown]
# The body joined the end, so all that came before was read. Now we swap in a loader that adds it to `system`. We pass `system` as a function, so that each request gets the latest list.

# %%
growing = [marked(HANDBOOK)]


def load_skill(name: str):
    """Get the body of a skill from the catalog."""
    growing.append(skills.load(name))
    return "[loaded into system]"


in_system = Agent(connect(), system=lambda agent: growing, tools=[load_skill], **common).run(TASK)
cache_strip(in_system)

# %% [markdown]
# The handbook was still read, thanks to its own breakpoint. But the whole history comes after `system`, so it was written again. The longer the conversation, the more each load costs. `diff` shows the block to blame, in the `system` pane.

# %%
diff(*in_system.requests[:2])

# %% [markdown]
# ### Exercise 3: find the block that broke a prefix
#
# `before` and `after` are requests, each with the lists `"tools"`, `"system"` and `"messages"`. Return the first place where they differ, such as `("system", 1)`. An added or missing item is a difference. But new messages at the very end break nothing: for those, or for no difference, return `None`.


# %%
def first_break(before, after):
    ### BEGIN SOLUTION
    for part in ["tools", "system", "messages"]:
        old, new = before[part], after[part]
        length = len(old) if part == "messages" else max(len(old), len(new))
        for n in range(length):
            if old[n : n + 1] != new[n : n + 1]:
                return part, n
    return None
    ### END SOLUTION


# %%
with check("culprit", points=2):
    ring, pour = ({"name": name, "input_schema": {"type": "object"}} for name in ["ring", "pour"])
    base = {"system": [plain(IDENTITY), plain("Monday.")], "messages": history, "tools": [ring]}
    tuesday, thanks = [plain(IDENTITY), plain("Tuesday.")], {"role": "user", "content": "Thanks"}
    for change, truth, why in [
        ({"system": tuesday}, ("system", 1), "The date changed. Count from 0."),
        ({"system": tuesday, "tools": [pour]}, ("tools", 0), "The model reads tools first."),
        ({"tools": [ring, pour]}, ("tools", 1), "An added tool moves all that follows it."),
        ({"system": tuesday[:1]}, ("system", 1), "A missing block moves all that follows it."),
        ({"messages": [thanks, history[1]]}, ("messages", 0), "An old message was edited."),
        ({"messages": [*history, thanks]}, None, "A history that only grew keeps its prefix."),
        ({}, None, "Nothing changed."),
    ]:
        given = first_break(base, base | change)
        given = tuple(given) if isinstance(given, list) else given
        assert given == truth, f"You said {given!r}, and the answer is {truth!r}. {why}"

# %% [markdown]
# Hint: Go through the parts in the model's order. The slice `items[n : n + 1]` is safe to compare even past the end of a list.


# %%
### WRONG ANSWER: zip stops at the shorter list
### EXPECT: An added tool moves all that follows it
def first_break(before, after):
    for part in ["tools", "system", "messages"]:
        for n, (old, new) in enumerate(zip(before[part], after[part], strict=False)):
            if old != new:
                return part, n


# %%
### WRONG ANSWER: follows the order of the dict
### EXPECT: The model reads tools first
def first_break(before, after):
    for part in before:
        for n, old in enumerate(before[part]):
            if [old] != after[part][n : n + 1]:
                return part, n


# %% [markdown]
# ## Money, not room
#
# The **window** is the most tokens that one request may hold. Do cached tokens count? Let's make the window small, cache the handbook, and then send the diary, which alone would fit with ease.

# %%
WINDOW = 1600
print(f"window: {WINDOW:,} tokens, diary: {estimate_tokens(DIARY):,} tokens")
small = connect(window=WINDOW)
for question in ["Hello", "Are dogs welcome?", DIARY]:
    with suppress(anthropic.BadRequestError):  # the strip will show the refusal
        ask(small, [marked(HANDBOOK)], question)
cache_strip(small)

# %% [markdown]
# They count in full. The model still reads every cached token. To make room you must send less, which is the subject of lessons 8 and 9.
#
# ## Takeaways
#
# - The cache holds exact prefixes, in the order tools, system, messages. A change spoils all that follows it.
# - Put steady blocks first, and a breakpoint after them. Add new things at the end.
# - A prefix that is too short, too old or too far back misses without an error. Look at the usage.
# - Caching saves money, not room in the window.

# %% [markdown]
# **In real products.** The minimum size and the price of a read depend on the model; the figures here are those of Sonnet 4.6, on estimated tokens. A real reply reports reads and writes as `cache_read_input_tokens` and `cache_creation_input_tokens` in its `usage`. Each model has a cache of its own, so a switch starts from nothing. *Source: [the API's documentation](https://platform.claude.com/docs/en/build-with-claude/prompt-caching), as of 22 August 2026.*
#
# **Next: [7. Descriptions decide](07_descriptions_decide.ipynb)**
