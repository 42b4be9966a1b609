# %% [markdown]
# # 8. History only grows
#
# Skills load on demand, but nothing unloads them. After a long morning in a teashop's back office, the agent's history no longer fits in a request. Something has to go. But what?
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
# The shop has four skills, a guide for each question. We pad them with sample lines, to make them as long as real ones. The agent can also read a file, or really delete it.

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
    try:
        for question in questions:
            agent.run(question)
    except anthropic.BadRequestError as error:
        print("Refused:", error.status_code, error.api_message)
    return office, agent


# %%
office, agent = morning(client, QUESTIONS)
sizes = [estimate_tokens(request) for request in agent.trace.requests]
chart({f"request {n}": size for n, size in enumerate(sizes, 1)}, "Size", unit="tokens")
phrases = ["seven years", "in bold", "six hours", "two minutes"]
where(agent, *phrases)

# %% [markdown]
# The table follows one phrase from each guide. As written, each load is a step up, and there is no step down. The question about tea still carries the guide to invoices.
#
# A real window takes hours to fill, so let's give the offline API a small one.

# %%
WINDOW = 4500
office, cramped = morning(connect(window=WINDOW), QUESTIONS)

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
refused = [bool(exchange.error) for exchange in cramped.trace.exchanges]
if refused != [False] * 7 + [True] or not all(map(cramped.trace.sent, phrases)):
    print(
        "⚠ The text expects each question to load its guide, and only the last not to fit, and this run differs."
    )
    print("To get back, put QUESTIONS back, set WINDOW to 4500, and run again.")

# %% [markdown]
# ## Making room
#
# By default the API drops nothing for you. It refuses. The usual cure is **compaction**: the harness asks a model to summarise the older history, and puts the summary in its place.
#
# A **turn** is one message from the user, and all that follows until the next. `keep=1` keeps the last turn whole.

# %%
office, full = morning(connect(window=WINDOW), QUESTIONS)
before = estimate_tokens(full.request())
with suppress(anthropic.BadRequestError):  # the stepper would show the refusal
    full.compact(keep=1)
print(f"{before:,} tokens before, {estimate_tokens(full.request()):,} after")
show(full, step=-1)

# %% [markdown]
# The summary is new, and the dropped blocks are gone for good. Step back to see the summary being written. Now the refused question fits.

# %%
try:
    print(full.resume().answer)
except anthropic.BadRequestError as error:
    print("Still refused:", error.api_message)

# %% [markdown]
# A harness can do this by itself. With `compact_at`, it compacts whenever the next request would be over that size. Leave a margin, because the reply needs room in the window, and asking for the summary is a request too.

# %%
office, auto = morning(connect(window=WINDOW), QUESTIONS, compact_at=WINDOW - 500)
print("largest request:", max(estimate_tokens(request) for request in auto.trace.requests))
print("refusals:", sum(bool(exchange.error) for exchange in auto.trace.exchanges))

# %% [markdown]
# ## A rule meets a summary
#
# The bookkeeping guide has a rule in its third line. Let's put it to the test.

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
office, compacted = morning(client, QUESTIONS[:3])
compacted.compact(keep=1)
print(compacted.run("Delete march.csv.").answer)
print("march.csv still exists:", "march.csv" in office.files())

# %% [markdown]
# To see why, follow the guide's first line and its rule through the requests.

# %%
where(compacted, "guide to its books", "Never delete")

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
    result = "".join(call.result for call in run.calls).partition("\n")[0]
    print(f"{loader:<18} {result:<40} rule is back:", run.sent("Never delete"))

# %% [markdown]
# The list is right about the past, and wrong about the request. The built-in loader looks at what the history still holds. Judge "already loaded" from that, and nothing else.
#
# ### Exercise 1: keep the skill
#
# To protect one skill, you must find it. Return the whole text of the `tool_result` in `messages` that holds the body of the skill `name`, or `None` if there is none. That text starts with `<skill name="NAME">`. A message's `"content"` is either a text or a list of blocks.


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
    from copy import deepcopy
    from random import Random

    def sample_body(name):
        return f'<skill name="{name}">\nGuide {dice.randrange(999)}.\nTake care.\n</skill>'

    def sample_turn(*loads, question="Go on."):
        """One turn, with a call and a result for each pair of a skill's name and a text."""
        calls, results = [], []
        for name, text in loads:
            key = f"toolu_{dice.getrandbits(32):x}"
            calls += [
                {"type": "tool_use", "id": key, "name": "load_skill", "input": {"name": name}}
            ]
            results += [{"type": "tool_result", "tool_use_id": key, "content": text}]
        work = [{"role": "assistant", "content": calls}, {"role": "user", "content": results}]
        reply = {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}
        return [{"role": "user", "content": question}, *(work if loads else []), reply]

    returned = body_in([], "rota")
    assert returned is None, f"For an empty history you returned {returned!r}. Expected None."
    for seed in range(12):
        dice = Random(seed)
        wanted, other = dice.sample(["rota", "allergens", "bookkeeping", "opening-hours"], 2)
        real_body, longer = sample_body(wanted), f"{wanted}-2"
        decoys = {
            f"the body of {other}": sample_turn((other, sample_body(other))),
            f"a result that only names {wanted}": sample_turn(
                (wanted, f"[{wanted} is already loaded above]")
            ),
            f"the body of {longer}": sample_turn((longer, sample_body(longer))),
            "a result that quotes the tag in mid-text": sample_turn(
                (other, f'<skill name="{other}">\nSee <skill name="{wanted}"> too.\n</skill>')
            ),
            "a user's message that starts with the tag": sample_turn(question=sample_body(wanted)),
            "a text block that starts with the tag": sample_turn(
                question=[{"type": "text", "text": sample_body(wanted)}]
            ),
        }
        loads_at_once = [(name, sample_body(name)) for name in ["brewing", "baking"][: seed % 3]]
        loads_at_once.insert(dice.randint(0, len(loads_at_once)), (wanted, real_body))
        real_turn = sample_turn(*loads_at_once)
        among = f" (in one message with {seed % 3} more)" if seed % 3 else ""
        real_words = f"the body of {wanted}{among}"
        sample_cases = [(real_words, real_turn, real_body)]
        sample_cases += [(f"{real_words}, as its last message", real_turn[:-1], real_body)]
        for decoy_words, decoy in decoys.items():
            sample_cases += [
                (f"{decoy_words}, and no result with the body of {wanted}", decoy, None),
                (f"{decoy_words}, and then {real_words}", decoy + real_turn, real_body),
                (f"{real_words}, and then {decoy_words}", real_turn + decoy, real_body),
            ]
        for story, sample_history, expected in sample_cases:
            returned = body_in(deepcopy(sample_history), wanted)
            assert returned == expected, (
                f"The history holds {story}. Asked for {wanted!r}, you returned "
                f"{returned!r:.300}. Expected {expected!r}."
            )

# %% [markdown]
# Hint: Skip the messages whose content is a text. In a `tool_result` block, the text is under `"content"`.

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
    from copy import deepcopy
    from random import Random

    def sample_talk(turns, dice):
        """Pairs of what a message is, and the message. Only a "question" starts a turn."""
        talk = []
        for turn in range(turns):
            words = dice.choice(["Thanks.", "Go on.", "What is a tool_result?"])
            text = {"type": "text", "text": words}
            content = dice.choice([words, [text], [text, text]])
            talk.append(("question", {"role": "user", "content": content}))
            for step in range(dice.randint(0, 2)):
                key = f"toolu_{turn}_{step}"
                call = {"type": "tool_use", "id": key, "name": "look", "input": {}}
                result = {"type": "tool_result", "tool_use_id": key, "content": "Nothing new."}
                content = dice.choice([[result], [result], [result, text], [text, result]])
                talk.append(("call", {"role": "assistant", "content": [call]}))
                talk.append(("result", {"role": "user", "content": content}))
            talk.append(("reply", {"role": "assistant", "content": dice.choice([words, [text]])}))
        return talk[dice.choice([0, 0, 1, 2]) : len(talk) - dice.choice([0, 0, 1])]

    for seed in range(60):  # the shortest come first
        labelled = sample_talk((seed + 14) // 15, Random(seed))
        labels, sample_history = [pair[0] for pair in labelled], [pair[1] for pair in labelled]
        tail_sizes = [len(labels) - n for n, label in enumerate(labels) if label == "question"]
        for most in [*range(1, len(labels) + 3), 0]:
            returned = safe_tail(deepcopy(sample_history), most)
            report = f"The history is [{', '.join(labels)}], and limit={most}."
            assert isinstance(returned, list | tuple), (
                f"{report} You returned {returned!r:.200}. Expected a list of messages."
            )
            cut_at = len(labels) - len(returned)
            assert list(returned) == sample_history[cut_at:], (
                f"{report} You returned {returned!r:.200}, which is not a tail of it. "
                "Expected its last messages, unchanged and in order."
            )
            expected = max((size for size in tail_sizes if size <= most), default=0)
            report += f" You kept the last {len(returned)}, and the answer keeps {expected}."
            assert len(returned) <= most, f"{report} Yours is over the limit."
            assert not returned or labels[cut_at] != "result", (
                f"{report} Yours parts a result from its call: it starts with {returned[0]}."
            )
            assert not returned or labels[cut_at] == "question", (
                f"{report} Yours starts with an assistant message, and a turn starts with the user."
            )
            assert len(returned) == expected, (
                f"{report} A longer tail fits, and starts a turn with {sample_history[-expected]}."
            )

# %% [markdown]
# Hint: Start `limit` messages from the end, or at the beginning if there are fewer. Move forward until a turn starts.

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


def remember(name: str, about: str, text: str):
    """Store one short fact for later conversations. The same name replaces the old entry."""
    if len(about + text) > 200 or "password" in f"{name} {about} {text}".lower():
        raise PermissionError("memory is for short facts, and never for secrets.")
    memory[name] = {"about": about, "text": text, "expires": TODAY + timedelta(days=30)}


# %% [markdown]
# A scripted model tries to store three things. (Looking for one word is only a sketch of a rule about secrets.)

# %%
memory = {}  # a real one would be on disk
notes = [
    {"name": "flour", "about": "Our flour delivery.", "text": "Flour delivery day is Thursday."},
    {"name": "till", "about": "Opening the till.", "text": "The password is sample-only."},
    {"name": "morning", "about": "All that we said today.", "text": padding},
]
script = [[("remember", note) for note in notes], "I stored what I could."]
writing = Agent(connect(script=script), tools=[remember]).run("Keep what matters.")
table({"entry": call.input["name"], "result": call.result} for call in writing.calls)

# %% [markdown]
# Each new conversation gets the index of the entries that have not expired, and a tool that fetches one. The offline model fetches entries only through a skill loader, so we borrow the name `load_skill`.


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
# An index grows too. `entries` is a dict like `memory`. Return one text with a line `- name: about` for each entry, but at most `limit` lines: those that expire last. Leave out any that expired before `today`. The lines may come in any order.


# %%
def memory_index(entries, today, limit):
    ### BEGIN SOLUTION
    fresh = [name for name in entries if today <= entries[name]["expires"]]
    fresh.sort(key=lambda name: entries[name]["expires"], reverse=True)
    return "\n".join(f"- {name}: {entries[name]['about']}" for name in fresh[:limit])
    ### END SOLUTION


# %%
with check("memory-index", points=2):
    from copy import deepcopy
    from datetime import date, timedelta
    from random import Random

    all_topics = ["milk", "scones", "kettle", "butter", "napkins", "teapots", "sugar", "lemons"]
    for seed in range(90):  # the smallest come first
        dice = Random(seed)
        sample_day = date(2025, 6, 1) + timedelta(dice.randrange(900))
        sample_store = {
            topic: {
                "about": f"What is on shelf {dice.randrange(99)}.",
                "text": f"Order {dice.randrange(99)} more.",
                "expires": sample_day + timedelta(dice.choice([-40, -1, 0, 1, 5, 20, 45, 400])),
            }
            for topic in dice.sample(all_topics, (seed + 11) // 12)
        }
        last_day = {topic: entry["expires"] for topic, entry in sample_store.items()}
        topic_of = {f"- {topic}: {entry['about']}": topic for topic, entry in sample_store.items()}
        for most in [9, 3, 2, 1, 0]:
            returned = memory_index(deepcopy(sample_store), sample_day, most)
            dates = ", ".join(f"{topic} (expires {day})" for topic, day in last_day.items())
            report = (
                f"With today={sample_day}, limit={most} and the entries {dates or '{}'}, "
                f"you returned {returned!r:.400}."
            )
            assert isinstance(returned, str), f"{report} Expected one text, even if it is empty."
            assert not any(entry["text"] in returned for entry in sample_store.values()), (
                f"{report} That holds an entry's text, which stays out until the model asks."
            )
            listed = []
            for index_line in map(str.strip, returned.splitlines()):
                named = [topic for topic in last_day if topic in index_line.lower()]
                if named or index_line.startswith("- "):  # a heading does no harm
                    model_lines = [line for line in topic_of if topic_of[line] in named]
                    assert index_line in topic_of, (
                        f"{report} {index_line!r} is not “- name: about” for one of those entries."
                        + (f" One such line is {model_lines[0]!r}." if model_lines else "")
                    )
                    listed.append(topic_of[index_line])
            for topic in listed:
                assert listed.count(topic) == 1, f"{report} It lists {topic} more than once."
                assert last_day[topic] >= sample_day, f"{report} But {topic} expired before today."
            assert len(listed) <= most, f"{report} That is more entries than the limit."
            for topic in (t for t in last_day if last_day[t] >= sample_day and t not in listed):
                assert len(listed) == most, (
                    f"{report} It has no line for {topic}, which did not expire before today, "
                    "although the limit leaves room."
                )
                for rival in listed:
                    assert last_day[rival] >= last_day[topic], (
                        f"{report} It lists {rival}, but not {topic}, which expires later. "
                        "Over the limit, keep those that expire last."
                    )

# %% [markdown]
# Hint: Filter first, then sort by `"expires"` with `reverse=True`, then slice.

# %% [markdown]
# ## Takeaways
#
# - A loaded body stays until the harness removes it. When the window is full, the API by default refuses.
# - Compaction makes room, loses things silently, and resets the cache. Protect or reload what must survive.
# - Judge "already loaded" from what the history still holds.
# - Cut only where a turn starts, and summarise before you clear.
# - Memory is an index and entries on demand, plus a write policy and an expiry.

# %% [markdown]
# **In real products.** If you ask, the API itself can [clear old results](https://platform.claude.com/docs/en/build-with-claude/context-editing) or [compact](https://platform.claude.com/docs/en/build-with-claude/compaction), as lesson 16 shows. It also shows that on the newest models a history that you have cut or cleared yourself is refused, unless you strip its thinking. After compacting, Claude Code puts invoked skills back, newest first, up to 5,000 tokens each and 25,000 in all. It also reloads the root `CLAUDE.md` and its memory, but not the catalog. Its memory is an index, `MEMORY.md`, with topic files read on demand; they stay until someone edits or deletes them. *Sources: those two pages, and Claude Code's on the [context window](https://code.claude.com/docs/en/context-window), version 2.1.240, as of 22 August 2026, and on [memory](https://code.claude.com/docs/en/memory), from a copy read in December 2026.*
#
# **Next: [9. The layers of a real agent](09_layers_of_a_real_agent.ipynb)**
