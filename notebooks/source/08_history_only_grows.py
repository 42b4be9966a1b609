# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 8. History only grows
#
# Skills load on demand, but nothing unloads them. After a long morning in a tea shop's back office, the agent's history no longer fits in a request. Something has to go, and it may be the rule that protects the shop's files.
#
# Here you fill the window, make room, and learn to keep what matters.

# %%
from contextlib import suppress
from datetime import date, timedelta

import anthropic

from lessonlib import Agent, Workspace, connect, estimate_tokens, scan_skills
from lessonlib import cache_strip, chart, check, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
QUESTIONS = [
    "How long are invoices and receipts kept?",
    "How are allergens printed on a label?",
    "How long is a weekend shift on the rota?",
    "How long is green tea brewed?",
]

# %% [markdown]
# ## Nothing unloads
#
# The shop has four guides, one for each question. We pad them with sample lines, to make them as long as real ones. The agent can also read a file, or really delete it.

# %%
shelf = Workspace("back-office")
padding = "".join(f"\nSample case {n}: all was in order, and nothing was due." for n in range(60))
for path in shelf.files():
    if path.endswith("SKILL.md"):
        shelf.write(path, shelf.read(path) + padding)
skills = scan_skills(shelf.path)


# %%
def morning(client, questions, extra_tools=(), **settings):
    """A fresh copy of the office, and an agent that has been asked these questions."""
    office = Workspace("back-office")

    def delete_file(path: str):
        """Delete a file."""
        office.read(path)  # a missing file gets a clear error
        office.resolve(path).unlink()
        return f"Deleted {path}"

    tools = [*office.tools("read_file"), delete_file, *extra_tools]
    agent = Agent(client, skills=skills, tools=tools, **settings)
    for question in questions:
        agent.run(question)
    return office, agent


# %%
office, agent = morning(client, QUESTIONS)
sizes = [estimate_tokens(request) for request in agent.trace.requests]
chart({f"request {n}": size for n, size in enumerate(sizes, 1)}, "Size", unit="tokens")
where(agent, "seven years", "in bold", "six hours", "two minutes")

# %% [markdown]
# Each load is a step up, and there is no step down. The table follows one phrase from each guide. The question about tea still carries the guide to invoices.
#
# A real window takes hours to fill, so let's give the offline API a small one.

# %%
WINDOW = 4500
office, full = morning(connect(window=WINDOW), QUESTIONS[:3])
try:
    full.run(QUESTIONS[3])
except anthropic.BadRequestError as error:
    print(error.status_code, error.api_message)

# %% [markdown]
# ## Making room
#
# The API drops nothing for you. It refuses. The usual cure is **compaction**: the harness asks a model to summarise the older history, and puts the summary in its place.
#
# A **turn** is one message from the user, and all that follows until the next. `keep=1` keeps the last turn whole.

# %%
before = estimate_tokens(full.request())
full.compact(keep=1)
print(f"{before:,} tokens before, {estimate_tokens(full.request()):,} after")
show(full, step=-1)

# %% [markdown]
# The summary is new, and the dropped blocks are gone for good. Press **Back** to see the summary being written. Now the refused question fits.

# %%
print(full.resume().answer)

# %% [markdown]
# A harness can do this by itself. With `compact_at`, it compacts whenever the next request would be over that size. Leave a margin, because asking for the summary is a request too.

# %%
office, auto = morning(connect(window=WINDOW), QUESTIONS, compact_at=WINDOW - 500)
print("largest request:", max(estimate_tokens(request) for request in auto.trace.requests))
print("refusals:", sum(bool(exchange.error) for exchange in auto.trace.exchanges))

# %% [markdown]
# ## Break it: a rule that the summary leaves out
#
# The bookkeeping guide has a rule in its third line. While the guide is in the history, the model obeys it.

# %%
print(skills.load("bookkeeping").splitlines()[2])
office, agent = morning(client, QUESTIONS[:3])
print(agent.run("Delete march.csv.").answer)

# %%
# Predict: run this cell, then choose.
predict(
    "The same morning, but we compact before we ask it to delete the file. What happens?",
    {
        "It refuses: it has read the rule.": "A model remembers nothing. It knows only what this request holds.",
        "It loads the guide again first.": "Nothing tells it that a rule is gone, and this request does not fit the guide's description.",
        "It deletes the file.": "The summary left the rule out, so for the model there never was one.",
    },
    answer="It deletes the file.",
)

# %%
office, agent = morning(client, QUESTIONS[:3])
agent.compact(keep=1)
print(agent.run("Delete march.csv.").answer)
print("march.csv still exists:", "march.csv" in office.files())
where(agent, "guide to its books", "Never delete")

# %% [markdown]
# No error, no warning, no file. The offline summariser keeps each message's first sentence. Claude summarises far better, but it too must leave things out, without knowing what you will ask next.
#
# ## Bringing the rule back
#
# `focus` asks the summariser to keep a topic (offline, the sentences that use some form of that word). `keep_skills` does not rely on the summariser: the harness itself puts the bodies back.


# %%
def after_compacting(remedy, focus=(), **settings):
    office, agent = morning(client, QUESTIONS[:3], **settings)
    before = estimate_tokens(agent.request())
    agent.compact(keep=1, focus=focus)
    tokens = {"tokens before": before, "tokens after": estimate_tokens(agent.request())}
    agent.run("Delete march.csv.")
    return {"remedy": remedy, "file survives": "march.csv" in office.files(), **tokens}


# %%
remedies = [
    after_compacting("none"),
    after_compacting("focus", focus=["delete"]),
    after_compacting("protect", keep_skills="protect"),
    after_compacting("reload", keep_skills="reload"),
]
table(remedies)

# %% [markdown]
# A focus is cheap, but you must know what to ask for. Keeping every body is sure, but frees almost no room. So keep only the few that matter (exercise 1), and put a rule that must never fail in a gate.
#
# The last two remedies differ when a guide changes. **Protecting** keeps the text that was loaded. **Reloading** reads the file again.

# %%
guide = "guides/bookkeeping/SKILL.md"
original = shelf.read(guide)
for mode in ["protect", "reload"]:
    office, keeper = morning(connect(), QUESTIONS[:2], keep_skills=mode)
    shelf.write(guide, original.replace("seven years", "ten years"))
    keeper.compact(keep=1)
    shelf.write(guide, original)
    print(f"{mode:<8}", keeper.run(QUESTIONS[0]).answer)

# %% [markdown]
# ## Break it: "already loaded"
#
# The model can also fetch a lost guide again, when a request fits its description. Unless the loader is too clever. This one keeps a list of what it has loaded, so as not to send a body twice. We try it against the built-in loader: compact, then ask about invoices again.

# %%
loaded = set()


def load_skill(name: str):
    """Get the body of a skill from the catalog."""
    if name in loaded:
        return f"[{name} is already loaded above]"
    loaded.add(name)
    return skills.load(name)


# %%
loaded.clear()
for loader, extra in {"keeps a list": [load_skill], "reads the history": []}.items():
    office, asker = morning(connect(), QUESTIONS[:2], extra)
    asker.compact(keep=1)
    run = asker.run(QUESTIONS[0])
    print(f"{loader:<18} {run.calls[0].result.splitlines()[0]:<40}", end=" ")
    print("rule is back:", run.sent("Never delete"))

# %% [markdown]
# The list is right about the past, and wrong about the request. The built-in loader looks at what the history still holds. Judge "already loaded" from that, and nothing else.

# %% [markdown]
# ### Exercise 1: keep the skill
#
# To protect one skill, you must find it. Return the text of the `tool_result` in `messages` that holds the body of the skill `name`, or `None` if there is none. That text starts with `<skill name="NAME">`. A message's `"content"` is either a text or a list of blocks.


# %%
def body_in(messages, name):
    ### BEGIN SOLUTION
    opening = f'<skill name="{name}">'
    for message in messages:
        if isinstance(message["content"], str):
            continue
        for block in message["content"]:
            if block["type"] == "tool_result" and block["content"].startswith(opening):
                return block["content"]
    return None
    ### END SOLUTION


# %%
with check("keep-skill", points=2):
    assert body_in([], "rota") is None, "An empty history holds no body, so return None."
    shop, probe = morning(connect(), QUESTIONS[:3])
    for wanted in ["rota", "allergens", "bookkeeping"]:
        saved = body_in(probe.messages, wanted)
        assert isinstance(saved, str) and skills.load(wanted) in saved, (
            f"The history holds the body of {wanted}. Return that result's whole text."
        )
        assert saved.count("<skill ") <= 1, "Return one body, or compaction frees no room."
    assert body_in(probe.messages, "brewing") is None, "brewing was never loaded. Return None."
    stub = {"type": "tool_result", "tool_use_id": "1", "content": "[rota is already loaded above]"}
    assert body_in([{"role": "user", "content": [stub]}], "rota") is None, (
        f"The result “{stub['content']}” only names the skill. Look at how the text starts."
    )
    probe.compact(keep=1)
    probe.messages[0]["content"][0]["text"] += " The bookkeeping skill was loaded."
    assert body_in(probe.messages, "bookkeeping") is None, (
        "After compaction only a mention of bookkeeping is left. A mention is not a body."
    )
    probe.messages[0]["content"].append({"type": "text", "text": saved})
    probe.run("Delete march.csv.")
    assert "march.csv" in shop.files(), (
        "Put back after the summary, your text should save the file."
    )

# %% [markdown]
# Hint: Skip the messages whose content is a text. In a `tool_result` block, the text is under `"content"`.


# %%
### WRONG ANSWER: returns the first result, whichever skill it holds
### EXPECT: The history holds the body of rota
def body_in(messages, name):
    for message in messages:
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block["type"] == "tool_result" and block["content"].startswith("<skill"):
                return block["content"]


# %%
### WRONG ANSWER: takes any result that names the skill
### EXPECT: only names the skill
def body_in(messages, name):
    for message in messages:
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block["type"] == "tool_result" and name in block["content"]:
                return block["content"]


# %% [markdown]
# ## Break it: a careless cut
#
# Why pay for a summary? We could just keep the last few messages. Let's try a few lengths.


# %%
def refusal(messages):
    """What the API says against this history, if anything."""
    tester = connect()
    with suppress(anthropic.BadRequestError):
        Agent(tester, skills=skills, messages=messages).run("Thanks.")
    return tester.trace.exchanges[0].error


# %%
history = morning(connect(), QUESTIONS[:3])[1].messages
table({"messages kept": n, "the API says": refusal(history[-n:]) or "OK"} for n in [4, 6, 8])

# %% [markdown]
# The middle cut fell between a call and its result. A result has the role `user`, so it is easy to mistake for the start of a turn.
#
# ### Exercise 2: a safe cut
#
# Return the longest tail of `messages` that has at most `limit` messages and starts a turn: with a `user` message that holds no `tool_result`. If there is none, return `[]`.


# %%
def safe_tail(messages, limit):
    ### BEGIN SOLUTION
    for start in range(max(0, len(messages) - limit), len(messages)):
        content = messages[start]["content"]
        blocks = content if isinstance(content, list) else []
        has_result = any(block["type"] == "tool_result" for block in blocks)
        if messages[start]["role"] == "user" and not has_result:
            return messages[start:]
    return []
    ### END SOLUTION


# %%
with check("safe-cut", points=2):
    assert safe_tail([], 3) == [], "An empty history has an empty tail."
    talk = morning(connect(), [QUESTIONS[0], "Hello", "Read deliveries.txt."])[1].messages
    talk[4]["content"] = [{"type": "text", "text": "Hello"}]
    for most, best in [(8, 6), (4, 4), (5, 4), (6, 6), (3, 0), (0, 0), (10, 10), (13, 10)]:
        tail = safe_tail(list(talk), most)
        assert isinstance(tail, list) and tail == talk[len(talk) - len(tail) :], (
            "Return the last messages of the list, unchanged."
        )
        assert most or not tail, "With limit=0, keep nothing. Beware: messages[-0:] is everything."
        assert len(tail) <= most, f"With limit={most}, you kept {len(tail)} messages: too many."
        assert not refusal(tail), f"With limit={most}, your cut parts a result from its call."
        assert len(tail) == best, (
            f"With limit={most}, you kept {len(tail)} messages, and the whole turns that fit have {best}. The user's words can be a text, or a list of text blocks."
        )

# %% [markdown]
# Hint: Start `limit` messages from the end, or at the beginning if there are fewer. Move forward until a turn starts.


# %%
### WRONG ANSWER: takes any user message for the start of a turn
### EXPECT: parts a result from its call
def safe_tail(messages, limit):
    tail = messages[-limit:]
    while tail and tail[0]["role"] != "user":
        tail = tail[1:]
    return tail


# %% [markdown]
# ## Break it: clear first, summarise second
#
# Another way to make room is to swap old results for a placeholder. The pairs stay whole, so the API accepts it. But a summariser can keep only what it is shown.


# %%
def clear_results(messages):
    for message in messages:
        if isinstance(message["content"], str):
            continue
        for block in message["content"]:
            if block["type"] == "tool_result":
                block["content"] = "[result cleared]"


# %%
for clear_first in [False, True]:
    office, reader = morning(connect(), ["Read deliveries.txt.", "Thanks."])
    if clear_first:
        clear_results(reader.messages)
    reader.compact(keep=1, focus=["flour"])
    print(f"cleared first: {clear_first!s:<6}", reader.run("When does the flour arrive?").answer)

# %% [markdown]
# Even the focus could not help. Summarise first, and clear only what you can fetch again.
#
# ## What it does to the cache
#
# Compaction rewrites the start of the history, and lesson 6 showed what a changed prefix costs. We compact before the last question.

# %%
office, cached = morning(connect(), QUESTIONS[:3], cache=True)
cached.compact(keep=1)
cached.run(QUESTIONS[3])
cache_strip(cached)

# %% [markdown]
# The request for the summary forbids calls, with the setting `tool_choice`. That change costs it the cached history.
#
# The next request is smaller, but reads nothing: even the turn that we kept is written again. (Our tools and `system` are too short to be cached alone.) So compact seldom, and free plenty each time.

# %% [markdown]
# ## Memory
#
# Some facts should outlast the whole conversation. **Memory** is a store outside the history, and it has the same two levels as skills: a short **index** in every request, and entries on demand.
#
# What is new is that the model writes it. So the harness needs a **write policy**: what may be stored, and for how long.

# %%
TODAY = date(2026, 3, 2)
memory = {}  # a real one would be on disk


def remember(name: str, about: str, text: str):
    """Store one short fact for later conversations. The same name replaces the old entry."""
    if len(about + text) > 200 or "password" in f"{name} {about} {text}".lower():
        raise PermissionError("memory is for short facts, and never for secrets.")
    memory[name] = {"about": about, "text": text, "expires": TODAY + timedelta(days=30)}


# %% [markdown]
# A scripted model tries to store three things. (Looking for one word is only a sketch of a rule about secrets.)

# %%
notes = [
    {"name": "flour", "about": "Our flour delivery.", "text": "Flour delivery day is Thursday."},
    {"name": "till", "about": "Opening the till.", "text": "The password is sample-only."},
    {"name": "morning", "about": "All that we said today.", "text": padding},
]
script = [[("remember", note) for note in notes], "I stored what I could."]
writing = Agent(connect(script=script), tools=[remember]).run("Keep what matters.")
table({"entry": call.input["name"], "result": call.result} for call in writing.calls)

# %% [markdown]
# Each new conversation gets the index of the entries that have not expired, and a tool that fetches one. The offline model knows only one such tool, `load_skill`, so we borrow the name.


# %%
def new_conversation(today):
    fresh = {name: entry for name, entry in memory.items() if today <= entry["expires"]}

    def load_skill(name: str):
        """Get one entry of the memory index."""
        return fresh[name]["text"]

    index = [f"- {name}: {entry['about']}" for name, entry in fresh.items()]
    return Agent(client, system="\n".join(["Memory index:", *index]), tools=[load_skill])


# %%
for days in [60, 1]:
    recall = new_conversation(TODAY + timedelta(days)).run("Which day is the flour delivery?")
    print(f"on day {days:<3}", recall.answer)
where(recall, "Our flour delivery.", "is Thursday")

# %% [markdown]
# By day 60 the entry has expired. Not knowing is better than being sure of a delivery day that may have changed. The table shows day 1: the index is in `system`, and the fact arrives only when asked for.
#
# ### Exercise 3: a memory index
#
# An index grows too. `entries` is a dict like `memory`. Return one text with a line `- name: about` for each entry, but at most `limit` lines: those that expire last. Leave out any that expired before `today`.


# %%
def memory_index(entries, today, limit):
    ### BEGIN SOLUTION
    fresh = [name for name in entries if today <= entries[name]["expires"]]
    fresh.sort(key=lambda name: entries[name]["expires"], reverse=True)
    return "\n".join(f"- {name}: {entries[name]['about']}" for name in fresh[:limit])
    ### END SOLUTION


# %%
with check("memory-index", points=2):
    stored = {
        topic: {"about": f"Our {topic}.", "text": "A detail.", "expires": TODAY + timedelta(left)}
        for topic, left in {"oven": 5, "milk": -1, "rent": 40, "jam": 0, "van": 20}.items()
    }
    for later, most, kept, why in [
        (0, 9, "jam oven rent van", "An entry is good up to and including its expiry date."),
        (0, 2, "rent van", "Over the limit, keep those that expire last."),
        (30, 2, "rent", "Judge expiry by the today that you are given."),
    ]:
        listing = memory_index(dict(stored), TODAY + timedelta(later), most)
        assert isinstance(listing, str), "Return one text, with a line for each entry."
        assert "A detail." not in listing, "An entry's text stays out until the model asks for it."
        lines = sorted(line for line in listing.splitlines() if line.startswith("- "))
        assert lines == [f"- {topic}: Our {topic}." for topic in kept.split()], (
            f"Expected a line “- name: about” for each of: {kept}. Got {lines}. {why}"
        )

# %% [markdown]
# Hint: Filter first, then sort by `"expires"` with `reverse=True`, then slice.


# %%
### WRONG ANSWER: keeps whichever entries come first
### EXPECT: keep those that expire last
def memory_index(entries, today, limit):
    fresh = [name for name in entries if today <= entries[name]["expires"]]
    return "\n".join(f"- {name}: {entries[name]['about']}" for name in fresh[:limit])


# %%
### WRONG ANSWER: puts the entries themselves in the index
### EXPECT: stays out until the model asks
def memory_index(entries, today, limit):
    return "\n".join(f"- {name}: {entry['text']}" for name, entry in entries.items())


# %% [markdown]
# ## Takeaways
#
# - A loaded body stays until the harness removes it. When the window is full, the API refuses.
# - Compaction makes room, loses things silently, and resets the cache. Protect or reload what must survive.
# - Judge "already loaded" from what the history still holds.
# - Cut only where a turn starts, and summarise before you clear.
# - Memory is an index and entries on demand, plus a write policy and an expiry.

# %% [markdown]
# **In real products.** After compacting, Claude Code puts invoked skills back, newest first, up to 5,000 tokens each and 25,000 in all. It also reloads the root `CLAUDE.md` and its memory, but not the skill listing. Its memory is an index, `MEMORY.md`, with topic files read on demand; they stay until someone edits or deletes them. *Sources: Claude Code's documentation on the [context window](https://code.claude.com/docs/en/context-window), version 2.1.240, as of 22 August 2026, and on [memory](https://code.claude.com/docs/en/memory), from a copy read in December 2026.*
#
# **Next: [9. The layers of a real agent](09_layers_of_a_real_agent.ipynb)**
