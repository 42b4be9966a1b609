# %% [markdown]
# # 6. Cache blocks
#
# Your agent sends the same long handbook with every request, and you pay for it every time. The API can **cache** it: you still send it, but pay a fraction of the price. But the saving is easy to lose, and no error tells you.
#
# Here you learn to order a request so that it caches, and to find the block that spoilt it.

# %%
from contextlib import suppress

import anthropic

from lessonlib import Agent, Workspace, connect, estimate_tokens, scan_skills
from lessonlib import cache_strip, chart, check, diff, predict, show, table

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
asked = connect()  # each connect() has an empty cache of its own
for question in ["When does the kitchen close?", "Are dogs welcome?", "How long is tea brewed?"]:
    ask(asked, [marked(HANDBOOK)], question)
cache_strip(asked)

# %% [markdown]
# Each row of this **strip** is one request. Tokens are **written** when they go into the cache, and **read** when they come from it. Those after the last breakpoint are **uncached**. We still sent the whole handbook each time, and each answer was made afresh.
#
# ## The price
#
# Each kind of token costs a multiple of the input price. So does the reply, or **output**.

# %%
PRICED_ON = "2026-08-22"
INPUT_PRICE = 3.00  # dollars for a million tokens
TIMES = {"uncached": 1, "written": 1.25, "written for an hour": 2, "read": 0.1, "output": 5}
prices = [
    {"tokens": kind, "multiplier": f"{times}×", "a million cost": f"${times * INPUT_PRICE:.2f}"}
    for kind, times in TIMES.items()
]
table(prices, f"Sonnet 4.6, on {PRICED_ON}")

# %% [markdown]
# Let's work out the second row of the strip by hand. Then try the first.

# %%
usage = asked.trace.exchanges[1].usage  # counting from 0
by_hand = 0
for kind in ["read", "written", "uncached", "output"]:
    tokens = getattr(usage, kind)
    dollars = tokens * TIMES[kind] * INPUT_PRICE / 1_000_000
    by_hand += dollars
    print(
        f"{kind:<9}{tokens:>6,} × {TIMES[kind]:<4} × ${INPUT_PRICE:.2f} a million = ${dollars:.6f}"
    )
print(f"by hand: ${by_hand:.6f}, usage.cost: ${usage.cost:.6f}, at the prices of {PRICED_ON}")

# %% [markdown]
# A write costs more than sending the text unmarked. A read costs far less. Move the slider to find where the mark starts to pay.


# %%
def bill(requests):
    without_mark, with_mark = connect(), connect()
    for _ in range(requests):
        ask(without_mark, [plain(HANDBOOK)])
        ask(with_mark, [marked(HANDBOOK)])
    return {"no mark": without_mark.trace.cost, "marked": with_mark.trace.cost}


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
# **Too far.** As a request grows, you move its breakpoint to the new end. From there the API searches backwards for an earlier write, but only over a fixed number of blocks: the **lookback**. Let's add a few notes, and then many at once.


# %%
def with_notes(handbook):
    api = connect()
    for how_many in [0, 5, 30]:
        notes = [plain(f"Table {n + 1} is booked.") for n in range(how_many)]
        *earlier, last = [handbook, *notes]
        ask(api, [*earlier, marked(last["text"])])
    return api


cache_strip(with_notes(plain(HANDBOOK)))

# %% [markdown]
# The second write ended at `system.5`, which means `system[5]`. It was still in the cache, but out of the third request's reach. A second breakpoint that stays put limits the loss: mark the handbook too, and only the notes miss. A request may have up to four.

# %%
cache_strip(with_notes(marked(HANDBOOK)))

# %% [markdown]
# ## A change spoils all that follows
#
# A prefix must match exactly. This request has a tool, two marked blocks in `system` (the handbook and the shop's diary), and a question. We send it, change one part, and see what the second request is billed for.


# %%
def after_changing(part):
    api = connect()
    texts = {"tool": "Ring the bell.", "handbook": HANDBOOK, "diary": DIARY, "question": "Hello"}
    for sent in [texts, {**texts, part: texts[part] + "!"}]:
        bell = {"name": "ring", "description": sent["tool"], "input_schema": {"type": "object"}}
        system = [marked(sent["handbook"]), marked(sent["diary"])]
        usage = ask(api, system, sent["question"], tools=[bell])
    return {"read": usage.read, "written": usage.written, "uncached": usage.uncached}


parts = ["tool", "handbook", "diary", "question"]
table({"what changed": part, **after_changing(part)} for part in parts)

# %% [markdown]
# One character in a tool's description cost us the handbook and the diary, though neither had changed.
#
# Why are some 300 tokens uncached in every row, for a question of one word? Once you offer any tool, the API adds its own instructions on calling tools. Most of them come after `system`, beyond our last breakpoint. (We infer that place from a real reply's usage.) A breakpoint in `messages` would cache them too.
#
# ## A timestamp first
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
# Another application will have other blocks and other habits, so measure them. `log` is a list of dicts, one for each request, from a block's name to its text. Return the list of its names, from fewest editions to most. Ties may go either way.


# %%
def best_order(log):
    ### BEGIN SOLUTION
    return sorted(log[0], key=lambda name: len({request[name] for request in log}))
    ### END SOLUTION


# %%
with check("order", points=1):
    from random import Random

    for seed in range(100):
        dice, log_length = Random(seed), [6, 3, 16, 1, 40][seed % 5]
        block_names = dice.sample(["menu", "rules", "clock", "stock", "rota", "news"], 3 + seed % 4)
        expected = {name: dice.randint(1, log_length) for name in block_names}
        sample_log = [{} for _ in range(log_length)]
        for block_name in block_names:  # it changes at random moments, and has a random size
            moments = dice.sample(range(1, log_length), expected[block_name] - 1)
            filler = "Some text. " * dice.randint(1, 9)
            wordings = [f"{filler}{n} {filler}" for n in dice.sample(range(10, 99), log_length)]
            for place, sample_request in enumerate(sample_log):
                sample_request[block_name] = wordings[sum(n <= place for n in moments)]

        returned = best_order(sample_log)
        report = f"For a log with these numbers of editions, {expected}, you returned {returned!r}."
        assert isinstance(returned, list | tuple), f"{report} Expected a list of names."
        assert sorted(returned, key=str) == sorted(expected), (
            f"{report} Expected each name in that log once, and nothing else."
        )
        for ahead, behind in zip(returned, returned[1:], strict=False):
            assert expected[ahead] <= expected[behind], (
                f"{report} “{behind}” has fewer editions than “{ahead}”, so it belongs earlier."
            )

# %% [markdown]
# Hint: A set of one block's texts holds each edition once. Give its length to `sorted` as the `key`.

# %% [markdown]
# ### Exercise 2: place the breakpoints
#
# One breakpoint is not enough. A late one saves most, but often misses. An early one is then the fallback.
#
# `editions` maps each name to its number of editions, steadiest first. `requests` is the length of the log. Return at most four names to mark, so that the log costs at most `GOAL` times its unmarked cost. The check also tries logs of other blocks and lengths.

# %%
GOAL = 0.38
share = replay(log, ranked, ["instructions"]) / replay(log, ranked, [])
print(f"One breakpoint: {share:.2f}. Goal: {GOAL}.")


# %%
def choose_marks(editions, requests):
    ### BEGIN SOLUTION
    last_of_group = {count: name for name, count in editions.items() if count < requests}
    names = list(last_of_group.values())
    return names if len(names) <= 4 else names[:2] + names[-2:]
    ### END SOLUTION


# %%
with check("breakpoints", points=2):
    from collections.abc import Iterable
    from random import Random

    from lessonlib import Workspace, connect

    def cost_with_marks(blocks, length, marks):
        """`blocks` maps each name to its text, and to how many requests an edition lasts."""
        api = connect(script=["Noted."] * length)
        question = [{"role": "user", "content": "When does the kitchen close?"}]
        for n in range(length):
            system = [
                {"type": "text", "text": f"{text} (edition {n // lasts})"}
                | ({"cache_control": {"type": "ephemeral"}} if name in marks else {})
                for name, (text, lasts) in blocks.items()
            ]
            api.messages.create(model=api.model, max_tokens=200, system=system, messages=question)
        return api.trace.cost

    long_text, short_text = map(Workspace("handbook").read, ["handbook.md", "diary.txt"])
    teashop_blocks = {
        "identity": ("You are the assistant of the Sample Teashop.", 16),
        "instructions": (long_text, 16),
        "version metadata": ("teashop-agent, release 1", 8),
        "bootstrap policy": ("Look through the catalog first, and load any skill that fits.", 8),
        "catalog": (
            "Check whether a program's output matches what is expected, or prints the right result."
            "\nWrite or review SQL queries for a database, with values passed safely.",
            6,
        ),
        "date": ("Today is Monday.", 4),
        "user input": (f"Here is the diary. What needs repair?\n{short_text}", 2),
        "tool results": (short_text[:600], 1),
    }
    sample_logs = [(teashop_blocks, 16)]
    for seed, (log_length, small_blocks) in enumerate([(16, 0), (64, 2)]):
        block_names = Random(seed).sample(["menu", "rules", "stock", "rota", "news", "orders"], 6)
        contents = [("Be brief.", log_length)] * small_blocks
        contents += [(long_text, log_length), (short_text * 3, 4), ("The time.", 1)]
        sample_logs.append((dict(zip(block_names, contents, strict=False)), log_length))

    for sample_blocks, log_length in sample_logs:
        counted = {
            name: (log_length - 1) // lasts + 1 for name, (_, lasts) in sample_blocks.items()
        }
        returned = choose_marks(dict(counted), log_length)
        if isinstance(returned, Iterable) and not isinstance(returned, str | dict):
            returned = list(returned)
        report = f"For editions={counted} and requests={log_length}, you returned {returned!r}."
        assert isinstance(returned, list) and all(name in list(counted) for name in returned), (
            f"{report} Expected a list of names from those editions."
        )
        assert len(set(returned)) <= 4, f"{report} The API allows only four breakpoints."

        # With no mark, each request costs what the first one does.
        cost_share = cost_with_marks(sample_blocks, log_length, returned)
        cost_share /= log_length * cost_with_marks(sample_blocks, 1, [])
        last_steady = [name for name in counted if counted[name] == 1][-1]
        *_, last_repeated, always_new = counted
        remarks = []
        if always_new in returned:
            remarks.append(f"“{always_new}” is new in every request, so its write is never read.")
        if last_steady not in returned:
            remarks.append(f"Nothing up to “{last_steady}” ever changes, and it has no mark.")
        if last_repeated not in returned:
            remarks.append(f"“{last_repeated}” is the last block that repeats, and it has no mark.")
        assert cost_share <= 0.38, (
            f"{report} That costs {cost_share:.4f} of the unmarked price, and the goal is 0.38. "
            + (" ".join(remarks) or "Try other marks between the early one and the late one.")
        )

# %% [markdown]
# Hint: Blocks with equally many editions change together, so mark only the last of each group. Leave out any that are new in every request. If that leaves more than four, drop one from the middle.

# %% [markdown]
# ## Break it: a body written into system
#
# In lesson 3 a skill's body came back as a result. Now we can see why. `Agent(cache=True)` puts one breakpoint at the end of `system`, and another at the end of the history. Our history already holds the diary when a scripted model loads a skill.

# %%
TASK = "Does the output of main.py match expected.txt? Ask me before you run it."
history = [{"role": "user", "content": DIARY}, {"role": "assistant", "content": "Noted."}]
common = {"skills": skills, "messages": history, "cache": True}
script = [("load_skill", {"name": "output-check"}), "I have read the guide."]
as_result = Agent(connect(script=script), system=[marked(HANDBOOK)], **common).run(TASK)
cache_strip(as_result)

# %% [markdown]
# The body joined the end, so all that came before was read. Now we swap in a loader that adds it to `system`. We pass `system` as a function, so that each request gets the latest list.

# %%
growing = [marked(HANDBOOK)]


def load_skill(name: str):
    """Get the body of a skill from the catalog."""
    growing.append(f'<skill name="{name}">\n{skills.load(name)}\n</skill>')
    return "[loaded into system]"


swapped = {"system": lambda agent: growing, "tools": [load_skill]}
in_system = Agent(connect(script=script), **swapped, **common).run(TASK)
cache_strip(in_system)

# %% [markdown]
# The handbook was still read, thanks to its own breakpoint. But the whole history comes after `system`, so it was written again. The longer the conversation, the more each load costs. `diff` shows the block to blame, in `system`.

# %%
diff(*in_system.requests[:2])

# %% [markdown]
# The stepper's map shows the same to scale, with a ◆ for each breakpoint. The body lands ahead of every ◆ but the handbook's.
#
# On today's Opus and Sonnet, 5.6, such a loader costs more than the cache. Their replies hold *thinking*, which the harness sends back. If `system` or `tools` has changed since, the API refuses the request with a 400. Lesson 16 shows why.

# %%
show(in_system, step=4)

# %% [markdown]
# ### Exercise 3: find the block that broke a prefix
#
# `before` and `after` are requests, each with the lists `"tools"`, `"system"` and `"messages"`. Return the first place where they differ, in the order that the model reads, such as `("system", 1)` for `system[1]`. An added or missing item is a difference. But new messages at the very end break nothing: for those, or for no difference, return `None`.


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
    from copy import deepcopy
    from itertools import product
    from random import Random

    def sample_item(part, n, ending=""):
        if part == "tools":
            schema = {"type": "object"}
            return {"name": f"bell_{n}", "description": f"Ring{ending}", "input_schema": schema}
        if part == "system":
            return {"type": "text", "text": f"Rule {n}{ending}"}
        return {"role": ["user", "assistant"][n % 2], "content": f"Thanks{ending}"}

    def sample_change(part, kind, dice):
        """One part before and after, the index where they first differ, and that in words."""
        size = dice.randint(0 if kind in ("same", "append") else 2, 6)
        old = [sample_item(part, n) for n in range(size)]
        new, at = deepcopy(old), dice.randrange(size or 1)
        if kind == "same":
            return old, new, None, ""
        if kind == "append":
            new += [sample_item(part, size + n) for n in range(dice.randint(1, 2))]
            at = None if part == "messages" else size
            return old, new, at, f"{part} grew at the end, from {size} to {len(new)} items"
        if kind == "cut":
            return old, new[:at], at, f"{part} was cut short, from {size} to {at} items"
        if kind == "swap":
            at = min(at, size - 2)
            new[at], new[at + 1] = new[at + 1], new[at]
            return old, new, at, f"{part}[{at}] and {part}[{at + 1}] changed places"
        if kind == "insert":
            new.insert(at, sample_item(part, 9, "?"))
            return old, new, at, f"a new item was inserted at {part}[{at}]"
        if kind == "remove":
            del new[at]
            return old, new, at, f"{part}[{at}] was removed"
        new[at] = sample_item(part, at, dice.choice("! "))
        return old, new, at, f"the text of {part}[{at}] gained one character"

    change_kinds = ["same", "edit", "append", "cut", "insert", "remove", "swap"]
    mixes = sorted([*product(change_kinds, repeat=3)] * 3, key=lambda mix: -mix.count("same"))
    for seed, mix in enumerate(mixes):  # the simplest come first
        dice, sent_first, sent_next, breaks, stories = Random(seed), {}, {}, [], []
        for section, change_kind in zip(["tools", "system", "messages"], mix, strict=True):
            *versions, place, story = sample_change(section, change_kind, dice)
            sent_first[section], sent_next[section] = versions
            if place is not None:
                breaks.append((section, place))
            if story:
                stories.append(story)
        key_order = dice.sample(list(sent_first), 3)
        returned = first_break(
            {key: sent_first[key] for key in key_order}, {key: sent_next[key] for key in key_order}
        )
        answered = tuple(returned) if isinstance(returned, list) else returned
        expected = breaks[0] if breaks else None
        happened = "; ".join(stories) or "nothing changed"
        assert answered == expected, (
            f"Between the two requests, {happened}. "
            f"You returned {returned!r}, and the answer is {expected!r}."
            + (" The model reads tools, then system, then messages." if answered in breaks else "")
        )

# %% [markdown]
# Hint: Go through the parts in the model's order. The slice `items[n : n + 1]` is safe to compare even past the end of a list.

# %% [markdown]
# ## Money, not room
#
# The **window** is the most tokens that a request and its reply may hold together. Do cached tokens count? Let's make the window small, cache the handbook, and then send the diary.

# %%
WINDOW = 1600
print(f"window: {WINDOW:,} tokens, diary: {estimate_tokens(DIARY):,} tokens")
small = connect(window=WINDOW)
for question in ["Hello", "Are dogs welcome?", DIARY]:
    with suppress(anthropic.BadRequestError):  # the strip will show the refusal
        ask(small, [marked(HANDBOOK)], question)
cache_strip(small)

# %% [markdown]
# As written, the diary alone would fit with ease, and yet it is refused. Raise `WINDOW` until it gets through.
#
# Cached tokens count in full, because the model still reads every one. To make room you must send less, which is the subject of lessons 8 and 9.
#
# ## Takeaways
#
# - The cache holds exact prefixes, in the order tools, system, messages. A change spoils all that follows it, and on the newest models can get the request refused.
# - Put steady blocks first, and a breakpoint after them. Add new things at the end.
# - A prefix that is too short, too old or too far back misses without an error. Look at the usage.
# - Caching saves money, not room in the window.

# %% [markdown]
# **In real products.** The minimum size and the price of a read depend on the model; the figures here are those of Sonnet 4.6, on estimated tokens. A reply that reaches the end of the window is cut short. Each reply reports reads and writes as `cache_read_input_tokens` and `cache_creation_input_tokens` in its `usage`. Each model has a cache of its own, so a switch starts from nothing. *Sources: the API's documentation on [caching](https://platform.claude.com/docs/en/build-with-claude/prompt-caching), as of 22 August 2026, and on [stop reasons](https://platform.claude.com/docs/en/build-with-claude/handling-stop-reasons), as read in December 2026.*
#
# **Next: [7. Descriptions decide](07_descriptions_decide.ipynb)**
