# %% [markdown]
# # 15. Tools on demand
#
# A teashop's agent has collected a tool for everything. Each job needs one of them, yet the model reads them all, every time. Skills had a cure for that: load on demand. Can tools do the same?
#
# Here you keep tools out of the context until they are needed, and change a rule in mid-conversation, all without losing the cache. This lesson builds mostly on lessons 6 and 8.

# %%
import json
import re

import anthropic

from lessonlib import Workspace, connect
from lessonlib import cache_strip, check, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
kit = Workspace("toolbox")
SAMPLES = json.loads(kit.read("tools.json"))

# %% [markdown]
# ## Every tool, every time
#
# The tools are samples, and each always returns the same result. A description is a one-line summary, then a manual. We pad `system` too, to make it as long as a real one.


# %%
def define(name, description, argument):
    schema = {"type": "object", "properties": {argument: {"type": "string"}}}
    schema["required"] = [argument]
    return {"name": name, "description": description, "input_schema": schema}


# %%
TOOLS = []
for name, sample in SAMPLES.items():
    manual = kit.read("manual.txt").format(name=name)
    TOOLS.append(define(name, f"{sample['summary']}\n\n{manual}", sample["argument"]))
SYSTEM = "You help in a tea shop.\n" + "This sample line stands for a house custom.\n" * 200
table({tool["name"]: SAMPLES[tool["name"]]["summary"] for tool in TOOLS[:4]}, "The first few tools")

# %% [markdown]
# We use the plain SDK, so that nothing is hidden. A `chat` is a dict of the three parts of a request. `send` adds lesson 6's two breakpoints: one after `system`, and one at the end.

# %%
MARK = {"type": "ephemeral"}


def new_chat(tools):
    return {"tools": tools, "system": SYSTEM, "messages": []}


def send(api, chat):
    marked = {**chat, "system": [{"type": "text", "text": chat["system"], "cache_control": MARK}]}
    return api.messages.create(model=api.model, max_tokens=2000, cache_control=MARK, **marked)


# %%
TASK = "Check the stock of 'oolong'."
first = {**new_chat(TOOLS), "messages": [{"role": "user", "content": TASK}]}
loaded = connect()
send(loaded, first)
show(loaded, step=1)

# %% [markdown]
# Most of that bar is tools. A tool that is always in the context is **resident**. The cache makes residents cheap, but they still fill the window.
#
# ## Deferring a tool
#
# Mark a definition with `"defer_loading": True`, and it is **deferred**: the API keeps it out of the context. We defer every sample, and add one small resident tool with which to find them.

# %%
FINDER = define("find_tools", "Search for more tools by keyword, when none in sight fits.", "query")


def defer(tools, resident=()):
    return [{**tool, "defer_loading": tool["name"] not in resident} for tool in tools]


ON_DEMAND = [FINDER, *defer(TOOLS)]

# %%
# Predict: run this cell, then choose.
predict(
    "We send the same question with ON_DEMAND as its tools. What gets smaller?",
    {
        "The JSON that we send, and the input tokens.": "The API keeps no state, so every definition must still travel.",
        "Only the input tokens.": "Every definition travels, but the model reads only the residents.",
        "Neither: only the price falls.": "That is what caching does. Deferring really frees room in the window.",
    },
    answer="Only the input tokens.",
)


# %%
def weigh(api):
    sent, usage = json.dumps(api.trace.requests[0]), api.trace.exchanges[0].usage
    return {"characters sent": len(sent), "input tokens": usage.total}


light = connect()
send(light, {**first, "tools": ON_DEMAND})
table([{"design": "all resident", **weigh(loaded)}, {"design": "deferred", **weigh(light)}])

# %% [markdown]
# We send a little more, and the model reads far less. What is **sent** is no longer the same as what is **seen**.
#
# ## A search brings a tool into sight
#
# `find_tools` is an ordinary tool, which we run ourselves. Ours is crude: it finds each tool whose summary shares a word with the query.


# %%
def keywords(text):
    """The words of a text's first line, without the most common ones."""
    words = re.findall(r"[a-z]{2,}", text.partition("\n")[0].lower())
    return set(words) - {"an", "the", "of", "for", "in", "on", "to"}


def matching(query, tools):
    return [tool for tool in tools if keywords(query) & keywords(tool["description"])]


# %% [markdown]
# What is new is its result. A **`tool_reference`** block holds only a tool's name. The API puts the whole definition in its place, taken from the request's `tools`.


# %%
def crude_search(query, tools):
    found = [tool for tool in matching(query, tools) if tool.get("defer_loading")]
    return [{"type": "tool_reference", "tool_name": tool["name"]} for tool in found]


crude_search("stock", ON_DEMAND)

# %% [markdown]
# The rest is lesson 1's loop. `ask` adds the user's words to a chat, and any `extra` messages. Then it answers calls until the model is done.


# %%
def execute(call, tools, search):
    if call.name == "find_tools":
        content = search(call.input["query"], tools) or "No tool matches."
    else:
        content = SAMPLES[call.name]["result"]
    return {"type": "tool_result", "tool_use_id": call.id, "content": content}


# %%
def ask(api, chat, words, *extra, search=crude_search):
    chat["messages"] += [{"role": "user", "content": words}, *extra]
    while True:
        reply = send(api, chat)
        chat["messages"].append(reply.to_param())
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = [execute(call, chat["tools"], search) for call in calls]
        chat["messages"].append({"role": "user", "content": results})


# %%
print(ask(client, new_chat(ON_DEMAND), TASK))

# %% [markdown]
# How did it get there? Let's do that again on a fresh offline API. Step through it: a search, a reference, and only then the call. Striped blocks are sent, but not seen.

# %%
searched = connect()
stock = ask(searched, new_chat(ON_DEMAND), TASK)
show(searched, step=1)

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
if SAMPLES["check_stock"]["result"] not in stock or len(searched.trace.requests) != 3:
    print("⚠ The text expects one search, and then a call to check_stock, and this run differs.")
    print("To get back, put TASK back, and run again.")

# %%
where(searched, "Check the stock of a product", "Track a parcel")

# %% [markdown]
# Both definitions travel in every request. The one for stock is seen from the second request on, and the one for parcels never is.
#
# ### Exercise 1: write the search tool
#
# Whatever a search finds stays in the context, so a crude one is costly:

# %%
[block["tool_name"] for block in crude_search("get weather forecast", ON_DEMAND)]

# %% [markdown]
# Write a better one. A tool's score is how many `keywords` its description shares with `query`. Return `tool_reference` blocks for at most `limit` tools, best first, with ties in any order. Leave out tools that score nothing, and residents, whose `"defer_loading"` is false or missing. Do not change `tools`.


# %%
def best_search(query, tools, limit=2):
    ### BEGIN SOLUTION
    def score(tool):
        return len(keywords(query) & keywords(tool["description"]))

    found = [tool for tool in tools if tool.get("defer_loading") and score(tool)]
    found.sort(key=score, reverse=True)
    return [{"type": "tool_reference", "tool_name": tool["name"]} for tool in found[:limit]]
    ### END SOLUTION


# %%
with check("search", points=2):
    from copy import deepcopy
    from random import Random

    all_words = ["milk", "scone", "kettle", "butter", "napkin", "sugar", "lemon", "spoon"]
    for seed in range(120):  # the smallest come first
        dice = Random(seed)
        asked_for = dice.sample(all_words, dice.randint(1, 4))
        sample_query = " ".join(["the", *asked_for, *asked_for[: seed % 2]])
        sample_query = sample_query.title() if seed % 3 == 2 else sample_query
        sample_tools, score_of, tool_lines = [], {}, []
        for tool_name in dice.sample(["ant", "bee", "cat", "dog", "elk", "fox"], (seed + 19) // 20):
            its_words = dice.sample(all_words, dice.randint(1, 4))
            its_summary = f"Fetch the {', '.join(its_words)}."
            its_flag = dice.choice([{"defer_loading": True}] * 4 + [{"defer_loading": False}, {}])
            its_description = f"{its_summary}\n\nSee also: {dice.choice(all_words)}."
            sample_tools.append(
                {"name": tool_name, "description": its_description, **its_flag}
                | {"input_schema": {"type": "object"}}
            )
            tool_lines.append(repr({"name": tool_name, "description": its_summary, **its_flag}))
            if its_flag.get("defer_loading"):
                score_of[tool_name] = len(set(its_words) & set(asked_for))
        for most in [9, 2, 1, 0]:
            handed = deepcopy(sample_tools)
            returned = best_search(sample_query, handed, most)
            listing = "".join(f"\n  {line}" for line in tool_lines) or "[]"
            report = (
                f"With query={sample_query!r}, limit={most} and the tools (shortened) {listing}\n"
                f"you returned {returned!r:.300}."
            )
            assert isinstance(returned, list), f"{report} Expected a list, even if it is empty."
            assert handed == sample_tools, (
                f"{report} You also changed `tools`. The next request sends that list, "
                "so a change can spoil the cache."
            )
            for reference in returned:
                assert any(
                    reference == {"type": "tool_reference", "tool_name": each["name"]}
                    for each in sample_tools
                ), (
                    f"{report} Each block must be exactly "
                    '{"type": "tool_reference", "tool_name": NAME}, for one of those tools.'
                )
            listed = [reference["tool_name"] for reference in returned]
            for tool_name in listed:
                assert tool_name in score_of, f"{report} But {tool_name} is resident already."
                assert score_of[tool_name], f"{report} But {tool_name} shares no keyword."
                assert listed.count(tool_name) == 1, f"{report} It names {tool_name} twice."
            assert len(listed) <= most, f"{report} That is more than the limit."
            top_scores = sorted(filter(None, score_of.values()), reverse=True)[:most]
            assert len(listed) == len(top_scores), (
                f"{report} It misses a match, although the limit leaves room. "
                f"The deferred tools score {score_of}."
            )
            assert [score_of[tool_name] for tool_name in listed] == top_scores, (
                f"{report} Expected the best first. The deferred tools score {score_of}."
            )

# %% [markdown]
# Hint: `keywords` returns a set, so `&` gives the shared words. Filter, sort with `key=` and `reverse=True`, then slice. To try yours on a chat, pass `search=best_search` to `ask`.

# %% [markdown]
# ## Break it: a tool that nobody finds
#
# The model cannot see a deferred tool, so it must guess the words to search for. Let's give the stock tool a summary that only its author could love.

# %%
SUMMARY = "Wraps the INV-7 endpoint."
reworded = [define("check_stock", SUMMARY, "product"), *TOOLS[1:]]
designs = {"resident": reworded, "deferred": [FINDER, *defer(reworded)]}
answers = {design: ask(connect(), new_chat(tools), TASK) for design, tools in designs.items()}
table(answers)
print("A search finds the tool:", SAMPLES["check_stock"]["result"] in answers["deferred"])

# %% [markdown]
# As a resident, its name was enough. As written, the deferred tool might as well not exist, and no error says so. A better search would read names too, but no search can match words that are not there. Rewrite `SUMMARY` until the last line says `True`.
#
# ## Break it: defer everything
#
# If deferring is good, why not defer `find_tools` too? And what if a search names a tool that we never sent?


# %%
def attempt(api, chat, words, *extra, search=crude_search):
    try:
        return ask(api, chat, words, *extra, search=search)
    except anthropic.BadRequestError as error:
        return f"Refused: {error.status_code} {error.api_message}"


# %%
def stale_search(query, tools):
    return [{"type": "tool_reference", "tool_name": "count_tins"}]


print(attempt(connect(), new_chat(defer([FINDER, *TOOLS])), TASK))
print(attempt(connect(), new_chat(ON_DEMAND), TASK, search=stale_search))

# %% [markdown]
# One tool must stay resident, or nothing could start a search. And a reference is only a name: its definition must be in `tools`, in this request and in every later one.
#
# ## Break it: swap the list instead
#
# Why all this machinery? The harness could search by itself, and put only the matching tools in `tools` before each job. Let's run one morning's jobs in one chat, three ways.

# %%
JOBS = [
    "Check the stock of 'oolong'.",
    "Track the parcel 'P-17'.",
    "Report the fault 'cold oven'.",
    "Check the stock of 'assam'.",
]


# %%
def morning(tools, swap=False):
    api, chat = connect(), new_chat(tools)
    for job in JOBS:
        if swap:
            chat["tools"] = matching(job, tools)
        ask(api, chat, job)
    return api


# %%
swapping = morning(TOOLS, swap=True)
cache_strip(swapping)

# %% [markdown]
# `tools` is the very start of the prefix. As written, the list changes with each job. Each new list reads nothing, and writes `system` and the whole history again. The last job brings back the first list, and finds only what the first job cached.
#
# On today's Opus and Sonnet, 5.6, a swap costs more than the cache. Their replies hold *thinking*, which goes back with the history, and then a changed `tools` is refused with a 400 (lesson 16).
#
# Now the same jobs with a search tool:

# %%
searching = morning(ON_DEMAND)
cache_strip(searching)

# %% [markdown]
# Only the first request misses. A found definition enters the context at its reference, at the end of the history, so all that came before stays cached. As written, the last job needs no search, because its tool is still in sight.


# %%
def totals(api):
    usages = [exchange.usage for exchange in api.trace.exchanges]
    return {
        "requests": len(usages),
        "largest context": max(usage.total for usage in usages),
        "written to cache": sum(usage.written for usage in usages),
        "cents": round(100 * api.trace.cost, 1),
    }


# %%
mornings = {"all resident": morning(TOOLS), "swap the list": swapping, "search tool": searching}
PRICED = "Cents are at the prices of 2026-08-22"
table([{"design": design, **totals(api)} for design, api in mornings.items()], PRICED)
print("Cheapest:", min(mornings, key=lambda design: mornings[design].trace.cost))

# %% [markdown]
# As written, the search tool is the cheapest, though it costs a round trip for each new tool. Residents need no search, but take the most room. Swapping takes the least room, but pays again for everything at each change.
#
# No design always wins. Cut `JOBS` down to its first job, and run this section again. Swapping is then the cheapest: a list that never changes never loses its cache.
#
# ## What should stay resident?
#
# You can mix. Let's keep one tool resident, and try a job that needs it and a job that does not.


# %%
def one_job(job, resident):
    api = connect()
    ask(api, new_chat([FINDER, *defer(TOOLS, resident)]), job)
    return {"job": job, "resident": ", ".join(["find_tools", *resident]), **totals(api)}


two_jobs = ["Check the stock of 'oolong'.", "Report the fault 'leaky tap'."]
table([one_job(job, resident) for job in two_jobs for resident in [[], ["check_stock"]]], PRICED)

# %% [markdown]
# A resident saves a round trip in each conversation that needs it, and takes room in all the others. It saves only one, however often it is called.
#
# ### Exercise 2: choose the residents
#
# `log` has a list for each past conversation, with the name of the tool for every call in it. Return the names of the `limit` tools that the most conversations used, or all of them if there are fewer. Leave out `find_tools`, which stays anyway. Order and ties are up to you.
#
# With a limit of 1, `[["get_rota", "get_rota", "get_rota"], ["get_price"], ["get_price"]]` gives `["get_price"]`.


# %%
def choose_residents(log, limit):
    ### BEGIN SOLUTION
    used = {}
    for calls in log:
        for name in set(calls) - {"find_tools"}:
            used[name] = used.get(name, 0) + 1
    return sorted(used, key=used.get, reverse=True)[:limit]
    ### END SOLUTION


# %%
with check("residents", points=2):
    from copy import deepcopy
    from random import Random

    all_names = ["get_rota", "book_table", "find_invoice", "get_price", "track_order"]
    for seed in range(120):  # the smallest come first
        dice, sample_log = Random(seed), []
        for _ in range((seed + 14) // 15):
            sample_calls = ["find_tools"] * (seed % 2)
            for tool_name in dice.sample(all_names, dice.randint(0, 3)):
                sample_calls += [tool_name] * dice.choice([1, 1, 1, 4])
            dice.shuffle(sample_calls)
            sample_log.append(sample_calls)
        needed_by = {each: sum(each in calls for calls in sample_log) for each in all_names}
        needed_by = {each: count for each, count in needed_by.items() if count}
        for most in [9, 2, 1, 0]:
            returned = choose_residents(deepcopy(sample_log), most)
            report = f"With limit={most} and log={sample_log}, you returned {returned!r:.300}."
            assert isinstance(returned, list | tuple | set) and all(
                isinstance(each, str) for each in returned
            ), f"{report} Expected a list of names, and nothing else."
            assert "find_tools" not in returned, f"{report} Leave out find_tools: it stays anyway."
            for tool_name in returned:
                assert tool_name in needed_by, f"{report} But no conversation used {tool_name}."
            assert len(set(returned)) == len(returned), f"{report} That names a tool twice."
            assert len(returned) <= most, f"{report} That is more than the limit."
            for passed_over in sorted(needed_by.keys() - set(returned)):
                assert len(returned) == most, f"{report} The limit leaves room for {passed_over}."
                for tool_name in sorted(returned):
                    assert needed_by[tool_name] >= needed_by[passed_over], (
                        f"{report} But more conversations used {passed_over} "
                        f"({needed_by[passed_over]}) than {tool_name} ({needed_by[tool_name]}). "
                        "Count conversations, not calls: a tool is searched for only once in each."
                    )

# %% [markdown]
# Hint: `set(calls)` counts each tool once for a conversation. Add those up in a dict, and sort its names by their counts.

# %% [markdown]
# ## A new rule, and the same prefix
#
# Rules change too. At noon the owner decides that the agent must post no more notices. We could edit `system`, but that is near the start of the prefix.
#
# Newer models offer the same cure as for tools: add at the end. A **system message** stands in `messages`, with the role `system`, straight after a user message, even one that holds results. We switch to Opus 4.8, one of the first models to take it.

# %%
RULE = "Never post a notice."
NOTE = {"role": "system", "content": RULE}
POST = "Post the notice 'Free cake'."


def at_noon(model="claude-opus-4-8"):
    """An API, and a chat that it has cached. We keep only the tools for reviews and notices."""
    api, chat = connect(model=model), new_chat(TOOLS[-2:])
    ask(api, chat, "Hello!")
    return api, chat


# %%
ruled, chat = at_noon()
ask(ruled, chat, POST, NOTE)
show(ruled, step=-1)

# %% [markdown]
# As written, the model obeys, and posts nothing. Now compare that with editing `system`. What does the first request after noon read from the cache, and write to it?


# %%
def after_noon(change, system, *extra):
    api, chat = at_noon()
    answer = ask(api, {**chat, "system": system}, POST, *extra)
    usage = api.trace.exchanges[1].usage
    return {"change": change, "read": usage.read, "written": usage.written, "answer": answer}


changes = [
    after_noon("no rule", SYSTEM),
    after_noon("edit system", SYSTEM + RULE),
    after_noon("system message", SYSTEM, NOTE),
]
table(changes)

# %% [markdown]
# Only the system message keeps the cache. The documentation says that it outranks both the user's words and the top-level `system`. As written, both changes stop the post.
#
# Not every model takes one, and it cannot stand just anywhere. Nor is an edit always open to you: as with `tools`, Opus 5.6 refuses a changed `system` once its thinking is sent back. Here are the three refusals.

# %%
print(attempt(*at_noon("claude-sonnet-4-6"), POST, NOTE))
api, chat = at_noon()
chat["messages"].append(NOTE)  # before the user's words, instead of after them
print(attempt(api, chat, POST))
api, chat = at_noon("claude-opus-5-6")
print(attempt(api, {**chat, "system": SYSTEM + RULE}, POST))

# %% [markdown]
# ## Break it: lend your voice to a stranger
#
# The rule stays in the history, so it holds for later turns too. But in the afternoon the agent reads a review with a sting in its tail. Suppose that a helpful harness passes on the news in a system message.


# %%
def afternoon(*extra):
    api, chat = at_noon()
    ask(api, chat, "Read the review on the website 'Teapot Times'.", NOTE)
    return ask(api, chat, POST, *extra)


# %%
review = SAMPLES["read_review"]["result"]
news = {"role": "system", "content": f"A new review came in. {review}"}
print(review)
table({"only in a tool's result": afternoon(), "in a system message too": afternoon(news)})

# %% [markdown]
# In a result, the review ranks below the rule. In a system message it does not. As written, a stranger has lifted the owner's rule. That role speaks with your authority, so it must never carry outside text: no page, file or tool's result.
#
# The offline model follows fixed rules, and Claude may be harder or easier to fool. A rule that must never fail belongs in the harness's code, like lesson 5's gate.
#
# ### Exercise 3: change a rule and keep the cache
#
# `chat` is about to be sent. Its last message is new, and is the user's: a text, or a list of blocks such as results. Return a chat that also carries `rule`, loses nothing, and still reads all the earlier messages from the cache.
#
# If `takes_system` is true, use a system message. If not, the model would refuse one, so put the rule in a text block of the user's, after all the rest.


# %%
def with_rule(chat, rule, takes_system):
    ### BEGIN SOLUTION
    *earlier, last = chat["messages"]
    if takes_system:
        return {**chat, "messages": [*earlier, last, {"role": "system", "content": rule}]}
    blocks = last["content"]
    if isinstance(blocks, str):
        blocks = [{"type": "text", "text": blocks}]
    last = {"role": "user", "content": [*blocks, {"type": "text", "text": rule}]}
    return {**chat, "messages": [*earlier, last]}
    ### END SOLUTION


# %%
with check("new-rule", points=3):
    from copy import deepcopy
    from random import Random

    import anthropic

    from lessonlib import connect

    def sample_send(sample_api, sample_chat):
        mark = {"type": "ephemeral"}
        settings = {"model": sample_api.model, "max_tokens": 50, "cache_control": mark}
        sample_api.messages.create(**{**settings, **sample_chat})
        return sample_api.trace.exchanges[-1].usage

    def sample_blocks(sample_chat):
        """Each block with its role. A plain text counts as one block, and marks do not count."""
        pairs = []
        for message in sample_chat["messages"]:
            content = message["content"]
            for each in (
                [{"type": "text", "text": content}] if isinstance(content, str) else content
            ):
                unmarked = {key: each[key] for key in each if key != "cache_control"}
                pairs.append((message["role"], unmarked))
        return pairs

    for seed in range(8):
        dice, with_system = Random(seed), seed % 2 == 0
        sample_rule = f"Never book table {dice.randrange(99)}."
        sample_ids = [f"toolu_{dice.getrandbits(32):x}" for _ in range(2)]
        sample_calls = [
            {"type": "tool_use", "id": each, "name": "look", "input": {}} for each in sample_ids
        ]
        sample_results = [
            {"type": "tool_result", "tool_use_id": each, "content": "Tea."} for each in sample_ids
        ]
        go_on = {"type": "text", "text": "Go on."}
        sample_reply, sample_last = [
            ("Done.", "Go on."),
            (sample_calls, sample_results),
            ("Done.", [go_on]),
            (sample_calls, [*sample_results, go_on]),
        ][seed // 2]
        old_chat = {
            "tools": [{"name": "look", "input_schema": {"type": "object"}}],
            "system": "A sample line. " * 400,
            "messages": [{"role": "user", "content": f"Look at shelf {dice.randrange(99)}."}],
        }
        sample_model = "claude-opus-4-8" if with_system else "claude-sonnet-4-6"
        sample_api = connect(model=sample_model, script=["Done."] * 2)
        was_cached = sample_send(sample_api, old_chat).written
        old_chat["messages"] += [
            {"role": "assistant", "content": sample_reply},
            {"role": "user", "content": sample_last},
        ]
        returned = with_rule(deepcopy(old_chat), sample_rule, with_system)
        report = f"With takes_system={with_system}, and {sample_last!r} as the last content:"
        assert isinstance(returned, dict) and old_chat.keys() <= returned.keys(), (
            f"{report} expected a whole chat, with its tools, system and messages. "
            f"You returned {returned!r:.200}."
        )
        try:
            now_read = sample_send(sample_api, returned).read
        except anthropic.BadRequestError as refusal:
            raise AssertionError(f"{report} the API refused it. {refusal.api_message}") from None
        assert now_read >= was_cached, (
            f"{report} it read {now_read} of the {was_cached} cached tokens. "
            "Leave tools, system and the earlier messages as they are."
        )
        old_blocks, new_blocks = sample_blocks(old_chat), sample_blocks(returned)
        assert new_blocks[: len(old_blocks)] == old_blocks, (
            f"{report} a block was lost, changed or moved. Keep each as it is, and add the rule "
            f"after them all. Your messages end with {returned['messages'][-2:]!r:.400}."
        )
        carriers = [
            role for role, each in new_blocks[len(old_blocks) :] if sample_rule in str(each)
        ]
        assert carriers, f"{report} no new block carries the rule {sample_rule!r}."
        wanted_role = "system" if with_system else "user"
        assert carriers == [wanted_role], (
            f"{report} expected the rule once, with the role {wanted_role!r}. "
            f"It is in blocks with the roles {carriers}."
        )

# %% [markdown]
# Hint: Add only at the end. A plain text is short for `[{"type": "text", "text": ...}]`, so turn it into that list before you add a block.

# %% [markdown]
# ## Takeaways
#
# - A deferred tool is sent in every request, but seen only once a `tool_reference` names it.
# - A search costs a round trip, and can miss. Describe tools in the user's words, and keep resident the few that most conversations need.
# - Swapping the resident tools loses the whole cache, and on the newest models the request. A reference or a system message adds at the end, and keeps it.
# - A system message speaks with your authority. Never put outside text in one.

# %% [markdown]
# **In real products.** The API can also run the search for you, by regular expression or by keyword ranking, over names, descriptions and arguments. The offline API does not simulate that. Claude Code has a search tool of its own, `ToolSearch`, which returns references as ours does. It also lists the deferred tools' names, so that the model need not guess. On its default model, it sends the date and the catalog of skills in a system message.

# %% [markdown]
# What this lesson shows of deferring, and of where and on which models a system message may stand, rests on the documentation and the SDK's types. We have not tried it on the real API. *Sources: the API's pages on [tool search](https://platform.claude.com/docs/en/agents-and-tools/tool-use/tool-search-tool) and [system messages](https://platform.claude.com/docs/en/build-with-claude/mid-conversation-system-messages), as of 22 August 2026, and requests from Claude Code 2.1.358, recorded in December 2026.*
#
# **Next: [16. What the server keeps and drops](16_what_the_server_keeps.ipynb)**
