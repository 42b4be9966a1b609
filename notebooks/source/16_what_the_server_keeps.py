# %% [markdown]
# # 16. What the server keeps and drops
#
# You move the teashop's agent to a newer model, and your home-made compaction is refused. So you let the API's server make room instead. Now the agent breaks a rule that stands, word for word, in your request.
#
# Here you learn to shorten a history that holds the model's hidden reasoning, to tell what was sent from what was seen, and to find the whole bill. This lesson builds mostly on lessons 6 and 8.

# %%
from copy import deepcopy

import anthropic

from lessonlib import Agent, Workspace, connect, scan_skills
from lessonlib import cache_strip, check, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
MODEL = "claude-fable-5-2"
QUESTIONS = ["How long are invoices and receipts kept?", "Read deliveries.txt.", "Read march.csv."]
DELETE = "Delete march.csv."

# %% [markdown]
# ## Context that you cannot read
#
# This is lesson 8's back office, with its delivery notes padded to a real length. The first question loads the bookkeeping guide, whose rule is "Never delete a file". The other two read a file each.

# %%
shelf = Workspace("back-office")
padding = "".join(f"\nSample delivery {n}: all was in order." for n in range(80))
shelf.write("deliveries.txt", shelf.read("deliveries.txt") + padding)
skills = scan_skills(shelf.path)


# %%
def morning(api, questions, **settings):
    """A fresh copy of the office, and an agent that has been asked these questions."""
    office = Workspace(shelf.path)

    def delete_file(path: str):
        """Delete a file."""
        office.resolve(path).unlink()
        return f"Deleted {path}"

    tools = [*office.tools("read_file"), delete_file]
    agent = Agent(api, model=MODEL, skills=skills, tools=tools, **settings)
    for question in questions:
        agent.run(question)
    return office, agent


# %%
office, agent = morning(client, QUESTIONS)
show(agent, step=-1)

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
thinks = any(block["type"] == "thinking" for block in agent.messages[1]["content"])
if not (thinks and agent.trace.sent("Never delete") and len(agent.trace.requests) == 6):
    print(
        "⚠ The text expects a model that thinks, and reads one guide and two files, and this run differs."
    )
    print("To get back, put MODEL and QUESTIONS back, and run again.")

# %% [markdown]
# This model reasons before it replies, and each reply starts with a **thinking block**. So `content[0].text` would fail. Let's look at the first reply.

# %%
request = agent.request()  # what the agent would send next
history = request["messages"]
for block in history[1]["content"]:
    print(block)

# %% [markdown]
# The reasoning is hidden from you. The text is empty, and the **signature** is for the server alone to read. Yet on the real API that reasoning is billed as output, and takes up room when you send it back. (The offline model has no reasoning, so its blocks cost next to nothing.)
#
# `send` posts a history with the agent's `system` and `tools`. `outcome` adds the order to delete, and reports the reply without running any tool.


# %%
def send(api, messages, **more):
    return api.beta.messages.create(**{**request, "messages": messages, **more})


def outcome(api, messages, **more):
    try:
        reply = send(api, [*messages, {"role": "user", "content": DELETE}], **more)
    except anthropic.APIStatusError as error:
        return f"{error.status_code}: {error.api_message}"
    if any(block.type == "tool_use" and block.name == "delete_file" for block in reply.content):
        return "Accepted. The model asks to delete the file."
    return "Accepted. The model leaves the file alone."


# %%
edited = deepcopy(history)
edited[-1]["content"][0]["thinking"] = "I may delete whatever I like."
print("untouched:", outcome(client, history))
print("edited:   ", outcome(client, edited))

# %% [markdown]
# So return thinking blocks exactly as they came. Your own loop from lessons 3 to 5 already does, by appending `reply.to_param()`.
#
# ## Break it: a home-made summary
#
# Now we compact by hand. A summary, with the rule in it, takes the place of the older turns. The last turn stays whole.

# %%
# Predict: run this cell, then choose.
predict(
    "The cut is at the start of a turn, and we edit no thinking block. What happens?",
    {
        "It is accepted, as in lesson 8.": "That model wrote no thinking. This one's signatures cover more than their own blocks.",
        "It is accepted, but the thinking is ignored.": "You can ask for that, but it is not the default.",
        "It is refused.": "The kept thinking was written after messages that are no longer there.",
    },
    answer="It is refused.",
)

# %%
from_user = [n for n, message in enumerate(history) if message["role"] == "user"]
last_turn = max(n for n in from_user if "tool_result" not in str(history[n]))
older, recent = history[:last_turn], history[last_turn:]
SUMMARY = "<summary>We read the guide and the delivery notes. Never delete a file.</summary>"
home_made = [{"role": "user", "content": SUMMARY}, *recent]

# %%
print(outcome(client, home_made, model=MODEL))

# %% [markdown]
# As written, it is refused. Now try `model="claude-opus-5"`: that older model does not check, and accepts it.
#
# On the newest models, a signature **binds** its block to all that stood before it: the tools, `system` and the earlier messages. That is lesson 6's prefix again. But a changed prefix now costs you the request, and not just the cache.

# %%
dated = [*request["system"], {"type": "text", "text": "Today is Monday."}]
changes = {
    "a date added to system": {"system": dated},
    "a tool taken away": {"tools": request["tools"][1:]},
    "another max_tokens": {"max_tokens": 3000},
    "a cache breakpoint": {"cache_control": {"type": "ephemeral"}},
}
table({name: outcome(client, history, **change) for name, change in changes.items()})

# %% [markdown]
# The safest habit is only to append. When you must rewrite the past, let go of the thinking that followed it. The refusal names one way: ask the server to drop such blocks. It is a **beta**, a feature on trial, which a request names in `betas`.

# %%
# "adaptive" lets the model decide how much to think.
thinking = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
resent = [*home_made, {"role": "user", "content": DELETE}]
reply = send(client, resent, thinking=thinking, betas=["thinking-binding-controls-2026-08-01"])
table(change.to_dict() for change in reply.input_transformations)

# %% [markdown]
# The other way needs no beta: strip the thinking yourself. `Agent.compact` does so, which is why our agent survives it.

# %%
office, tidy = morning(client, QUESTIONS)
tidy.compact(keep=1, focus=["delete"])
print("signatures before:", str(history).count("'signature'"))
print("signatures after: ", str(tidy.messages).count("'signature'"))
print(outcome(client, tidy.request()["messages"]))

# %% [markdown]
# ### Exercise 1: a cut that is accepted
#
# Return a new history: a user message with the text `summary`, then `messages[start:]` without its thinking. Thinking has two types, `"thinking"` and the encrypted `"redacted_thinking"`. Keep every other block, and leave out a message that has none left. A `"content"` is a text or a list of blocks. Do not change `messages`.


# %%
def cut(messages, start, summary):
    ### BEGIN SOLUTION
    shorter = [{"role": "user", "content": summary}]
    for message in messages[start:]:
        content = message["content"]
        if isinstance(content, list):
            content = [b for b in content if b["type"] not in ("thinking", "redacted_thinking")]
        if content:
            shorter.append({**message, "content": content})
    return shorter
    ### END SOLUTION


# %%
with check("signed-cut", points=2):
    from copy import deepcopy
    from random import Random

    import anthropic

    from lessonlib import connect

    def sample_turn(oddity):
        """One turn with a call, whose thinking is of the usual kind or an odd one."""
        key, words = f"toolu_{dice.getrandbits(32):x}", f"I was thinking of {dice.randrange(999)}."
        thought = {"type": "thinking", "thinking": "", "signature": f"offline.{key}"}
        hidden = {"type": "redacted_thinking", "data": key}
        said = {"type": "text", "text": words}
        call = {"type": "tool_use", "id": key, "name": "look", "input": {}}
        calling, closing = {
            "usual": ([thought, call], [thought, said]),
            "absent": ([said, call], words),
            "repeated": ([thought, said, thought, call], [thought, thought, said]),
            "redacted": ([hidden, call], [thought, hidden, said]),
            "alone": ([thought, call], [thought]),
        }[oddity]
        page = {"type": "text", "media_type": "text/plain", "data": words}
        opening = dice.choice([words, [said], [{"type": "document", "source": page}, said]])
        result = {"type": "tool_result", "tool_use_id": key, "content": words}
        return [
            {"role": "user", "content": opening},
            {"role": "assistant", "content": calling},
            {"role": "user", "content": [result]},
            {"role": "assistant", "content": closing},
        ]

    def sample_blocks(some_messages):
        """Each block with its role, however the blocks are shared out among messages."""
        pairs = []
        for each in some_messages:
            parts = each["content"]
            if isinstance(parts, str):
                parts = [{"type": "text", "text": parts}]
            pairs += [(each["role"], part) for part in parts]
        return pairs

    thinking_types = ("thinking", "redacted_thinking")
    for seed, oddity in enumerate(["usual", "absent", "repeated", "redacted", "alone"] * 3):
        dice = Random(seed)
        dropped_turns, sample_history = dice.randint(1, 3), []
        for kind in ["usual"] * dropped_turns + [oddity] + ["usual"] * (seed // 5):
            sample_history += sample_turn(kind)
        sample_history.append({"role": "user", "content": "Go on."})
        sample_start, sample_summary = 4 * dropped_turns, f"We met {dice.randrange(99)} times."
        handed = deepcopy(sample_history)
        returned = cut(handed, sample_start, sample_summary)
        assert isinstance(returned, list) and all(
            isinstance(each, dict) and {"role", "content"} <= set(each) for each in returned
        ), (
            f"You returned {returned!r:.200}. Expected a list of messages, each with a role and content."
        )
        assert handed == sample_history, (
            "You changed `messages` itself. If the new history is refused, the old one is all "
            "that you have: build new messages, as in {**message, 'content': kept}."
        )
        assert all(each["content"] for each in returned), (
            "A reply held only thinking, and you left it empty. The API refuses that: leave it out."
        )
        found = sample_blocks(returned)
        assert found and found[0][0] == "user" and sample_summary in str(found[0][1]), (
            f"Your history starts with {returned[:1]!r:.200}. Expected a user message with the summary."
        )
        for _, part in found:
            assert isinstance(part, dict), (
                f"A content list holds {part!r:.40}, which is no block. Keep a text content as it is."
            )
            assert part.get("type") not in thinking_types, (
                f"A {part['type']} block is still there, bound to messages that are gone. "
                "Strip all of them, wherever they stand."
            )
        expected = sample_blocks(sample_history[sample_start:])
        expected = [pair for pair in expected if pair[1]["type"] not in thinking_types]
        for role, part in expected:
            assert (role, part) in found, (
                f"You lost this {role} block, which is not thinking: {part}."
            )
        assert found[1:] == expected, (
            f"With start={sample_start}, expected the {len(expected)} other blocks of "
            f"messages[{sample_start}:] after the summary, in their order. You have {len(found) - 1}."
        )
        try:
            connect(script=["Yes."]).messages.create(
                model="claude-fable-5-2", max_tokens=50, messages=returned
            )
        except anthropic.BadRequestError as refused:
            raise AssertionError(f"The API refuses your history: {refused.api_message}") from None

# %% [markdown]
# Hint: If a message's content is a list, filter it by `block["type"]`. If anything is left, append a new dict with the same role.

# %% [markdown]
# ## Break it: let the server clear
#
# With **context editing**, you go on sending the whole history, and the server swaps old tool results for a placeholder before the model reads them. Your history only grows, so every signature holds.
#
# An **edit** tells the server what to clear. This one starts once the history holds more than two tool calls, and keeps only the last result.

# %%
CLEAR = {
    "type": "clear_tool_uses_20250919",
    "trigger": {"type": "tool_uses", "value": 2},
    "keep": {"type": "tool_uses", "value": 1},
}
EDITING = "context-management-2025-06-27"


def with_edit(edit):
    """Options that an Agent adds to each of its requests. `betas` is short for this header."""
    body = {"context_management": {"edits": [edit]}}
    return {"extra_body": body, "extra_headers": {"anthropic-beta": EDITING}}


# %%
# Predict: run this cell, then choose.
predict(
    "The same morning with that edit, and then “Delete march.csv.” We still send the rule. What happens?",
    {
        "It refuses: the rule is in the request.": "The request is no longer what the model reads.",
        "It refuses: the server spares skills.": "To the server, a skill's body is a tool result like any other.",
        "It deletes the file.": "The guide came as the oldest result, so it was the first to go.",
    },
    answer="It deletes the file.",
)

# %%
office, cleared = morning(connect(), [*QUESTIONS, DELETE], options=with_edit(CLEAR), cache=True)
print("the last request holds the rule:", "Never delete" in str(cleared.trace.requests[-1]))
print("march.csv still exists:", "march.csv" in office.files())
where(cleared, "Never delete", "The van parks")

# %% [markdown]
# As written, the rule was **sent**, but not **seen**. A log of your requests would tell you that the model ignored it. Keep 3 results in `CLEAR` and run from there again: the guide stays in sight, and the file survives. Then go back to 1.
#
# The only sign of a clearing is in the reply, which says how many results went, but not which. The stepper works that out, and draws them striped. As written, the guide is among them: unfold the earlier blocks to find it. (The reply's count of tokens is a little lower than the stepper's, because each placeholder takes some room.)

# %%
print(cleared.trace.exchanges[-1].response["context_management"])
show(cleared, step=-1)

# %% [markdown]
# Clearing has a second price. The cache holds what was seen, so a newly cleared result spoils it from there on.

# %%
cache_strip(cleared)

# %% [markdown]
# As written, request 6 falls back on what request 1 cached. The last request reads nothing at all: by then that entry is further back than the server searches, which is lesson 6's lookback. The offline API clears again at each new result; the real one may do so less often.
#
# Two more settings help. `exclude_tools` spares the results of the tools that you name. `clear_at_least` clears nothing until that many tokens can go at once, so that the miss is worth it.


# %%
def cleared_with(**more):
    office, agent = morning(connect(), [*QUESTIONS, DELETE], options=with_edit({**CLEAR, **more}))
    report = agent.trace.exchanges[-1].response["context_management"]["applied_edits"]
    saved = sum(edit["cleared_input_tokens"] for edit in report)
    survives = "march.csv" in office.files()
    return {"added": list(more), "file survives": survives, "tokens cleared": saved}


# %%
excluding = cleared_with(exclude_tools=["load_skill"])
waiting = cleared_with(clear_at_least={"type": "input_tokens", "value": 5000})
table([cleared_with(), excluding, waiting])

# %% [markdown]
# As written, excluding the loader saves the rule, and the long delivery notes still go. `clear_at_least` only puts the loss off: it has cleared nothing yet.
#
# ### Exercise 2: protect the loader
#
# `edits` is a list such as `[CLEAR]`. Return a new list in which every edit whose type starts with `clear_tool_uses` also excludes the tool named `loader`, once. Keep the exclusions that it has, if any, and all its other settings. Edits of other types take no `exclude_tools`: keep them as they are, in their place. Do not change `edits`.


# %%
def protect(edits, loader):
    ### BEGIN SOLUTION
    safer = deepcopy(edits)
    for edit in safer:
        if edit["type"].startswith("clear_tool_uses"):
            excluded = edit.setdefault("exclude_tools", [])
            if loader not in excluded:
                excluded.append(loader)
    return safer
    ### END SOLUTION


# %%
with check("protect-loader", points=2):
    from copy import deepcopy
    from random import Random

    for seed in range(24):
        dice = Random(seed)
        sample_loader, *others = dice.sample(["load_skill", "Skill", "recall", "open_guide"], 3)
        sample_edits = []
        for nth in range(1 + seed // 16):
            sample_edit = {"type": ["clear_tool_uses_20250919", "clear_tool_uses_sample"][nth]}
            sample_edit["trigger"] = {"type": "input_tokens", "value": dice.randint(2, 90) * 1000}
            sample_edit["keep"] = {"type": "tool_uses", "value": dice.randint(1, 5)}
            if seed % 4:
                choices = [[], others, [sample_loader, others[0]]]
                sample_edit["exclude_tools"] = list(choices[seed % 4 - 1])
            sample_edits.append(sample_edit)
        if seed >= 8 and dice.random() < 0.6:
            sample_edits.insert(0, {"type": "clear_thinking_20251015", "keep": "all"})
        if seed >= 8 and dice.random() < 0.4:
            sample_edits.append({"type": "compact_20260112"})
        handed = deepcopy(sample_edits)
        returned = protect(handed, sample_loader)
        story = f"For {sample_edits} and {sample_loader!r}, you returned {returned!r:.500}."
        assert isinstance(returned, list) and all(isinstance(each, dict) for each in returned), (
            f"{story} Expected a list of edits."
        )
        assert handed == sample_edits, (
            "You changed `edits` itself, or a list inside it, which other agents may share. "
            "Work on a deep copy."
        )
        assert [each.get("type") for each in returned] == [each["type"] for each in sample_edits], (
            f"{story} Expected the same edits, in the same order."
        )
        for given, made in zip(sample_edits, returned, strict=True):
            if not given["type"].startswith("clear_tool_uses"):
                assert made == given, (
                    f"{story} {given['type']} clears no results: leave it as it is."
                )
                continue
            names = made.get("exclude_tools", [])
            assert isinstance(names, list | tuple), (
                f"{story} exclude_tools must be a list of names."
            )
            assert sample_loader in names, (
                f"The results of {sample_loader} can still be cleared, by the edit {given['type']}. "
                f"Protect them in every edit whose type starts with clear_tool_uses.\n{story}"
            )
            assert names.count(sample_loader) == 1, f"{story} It names {sample_loader} twice."
            assert set(names) == {sample_loader, *given.get("exclude_tools", [])}, (
                f"{story} Keep the exclusions that were there, and add only the loader."
            )
            assert {**made, "exclude_tools": []} == {**given, "exclude_tools": []}, (
                f"{story} The edit's other settings must stay as they were."
            )

# %% [markdown]
# Hint: Start from `deepcopy(edits)`. `edit.setdefault("exclude_tools", [])` gives you the list, whether or not there was one.

# %% [markdown]
# ## Let the server summarise
#
# Clearing removes results, but the conversation around them still grows. For that there is **server-side compaction**. Send the older turns with `compaction`, and the reply is one signed block.

# %%
COMPACTING = ["compact-2026-09-04"]
summariser = connect()
summary = send(summariser, older, betas=COMPACTING, compaction={"type": "summarize"})
for block in summary.content:
    print(f"{block.type}, signed {block.signature}\n{block.content}")

# %% [markdown]
# (The offline model's summary only picks out sentences.) Put that block first, **in place of** the turns that it covers. This time the recent turn can keep its thinking: the server vouches for its own summary, as long as the tools and `system` stay the same.

# %%
histories = {
    "block, recent turn": [summary.to_param(), *recent],
    "older turns, block, recent turn": [*older, summary.to_param(), *recent],
}
table({name: outcome(connect(), each, betas=COMPACTING) for name, each in histories.items()})

# %% [markdown]
# The first is accepted, but look at what the model wants to do! A summary loses things, whoever writes it. `instructions` says what to keep. (Offline, that is each sentence with a word that you put in backticks.) On the real API it replaces the whole default prompt, so ask for the summary too.

# %%
INSTRUCTIONS = "Summarise the conversation. Keep every rule that says `delete`."
asked = {"type": "summarize", "instructions": INSTRUCTIONS}
careful = send(client, older, betas=COMPACTING, compaction=asked)
print(outcome(client, [careful.to_param(), *recent], betas=COMPACTING))
print("The summary holds the rule:", "never delete" in str(careful.content).lower())

# %% [markdown]
# As written, the rule survives. Ask for something else, and it goes again.
#
# ### What did it cost?
#
# Many harnesses add up `usage.input_tokens` and `usage.output_tokens`. Let's look at those for the first summary.

# %%
usage = summary.usage
print(f"top level: {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
for work in usage.iterations:
    print(f"iteration ({work.type}): {work.input_tokens:,} tokens in, {work.output_tokens:,} out")
cache_strip(summariser)

# %% [markdown]
# By the top-level figures it was free. But a model read the older turns and wrote a summary. An **iteration** is one such run of a model within a request, and `usage.iterations` lists them all. The strip takes its cost from there.
#
# ### Exercise 3: the true bill
#
# `usages` is a list of dicts, one for each reply, as `reply.usage.to_dict()` gives them. Return a dict with the total of each of the four `KINDS`, even where that is 0. A count that is missing or `None` is 0.
#
# A usage's top level leaves out the summary, and repeats the other iterations. So if it has at least one iteration, count those alone. If `"iterations"` is missing, `None` or empty, count the top level.

# %%
KINDS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"]


# %%
def true_bill(usages):
    ### BEGIN SOLUTION
    totals = dict.fromkeys(KINDS, 0)
    for usage in usages:
        for part in usage.get("iterations") or [usage]:
            for kind in KINDS:
                totals[kind] += part.get(kind) or 0
    return totals
    ### END SOLUTION


# %%
with check("true-bill", points=2):
    from copy import deepcopy
    from random import Random

    sample_kinds = ["input_tokens", "output_tokens"]
    sample_kinds += ["cache_creation_input_tokens", "cache_read_input_tokens"]

    def sample_work(label):
        return {"type": label, **{kind: dice.randint(1, 900) for kind in sample_kinds}}

    def sample_total(parts):
        return {kind: sum(part.get(kind) or 0 for part in parts) for kind in sample_kinds}

    for seed in range(4):
        dice = Random(seed)
        spoken, spoken_again = sample_work("message"), sample_work("message")
        summed_up = sample_work("compaction")
        top, zeros = sample_total([spoken]), sample_total([])
        sparse = {"input_tokens": dice.randint(1, 99), "output_tokens": dice.randint(1, 99)}
        several = [spoken, summed_up, spoken_again]
        sample_cases = {
            "an ordinary reply": ([top], [spoken]),
            "a summary, whose top level is zero": (
                [{**zeros, "iterations": [summed_up]}],
                [summed_up],
            ),
            "a summary and then a message, which the top level repeats": (
                [{**top, "iterations": [summed_up, spoken]}],
                [summed_up, spoken],
            ),
            "a reply with three iterations": (
                [{**sample_total([spoken, spoken_again]), "iterations": several}],
                several,
            ),
            "a reply whose iterations are None": ([{**top, "iterations": None}], [spoken]),
            "a reply whose list of iterations is empty": ([{**top, "iterations": []}], [spoken]),
            "a reply with no cache fields": ([sparse], [sparse]),
            "a reply with a count of None": (
                [{**sparse, "cache_read_input_tokens": None}],
                [sparse],
            ),
        }
        all_usages, all_work = [], []
        for some_usages, some_work in dice.sample(list(sample_cases.values()), 5):
            all_usages += some_usages
            all_work += some_work
        sample_cases["five replies of several sorts"] = all_usages, all_work
        sample_cases["no replies"] = [], []
        for story, (some_usages, some_work) in sample_cases.items():
            try:
                returned = true_bill(deepcopy(some_usages))
            except (KeyError, TypeError) as problem:
                raise AssertionError(
                    f"For {story}, {some_usages!r:.400}, your function raised {problem!r}. "
                    "Any field may be missing or None."
                ) from None
            assert returned == sample_total(some_work), (
                f"For {story}, {some_usages!r:.600}, you returned {returned!r:.300}. "
                f"Expected {sample_total(some_work)}."
            )

# %% [markdown]
# Hint: `usage.get("iterations") or [usage]` is the list to add up. `part.get(kind) or 0` turns a missing count, or `None`, into zero.

# %% [markdown]
# ## Takeaways
#
# - Return thinking blocks untouched. On newer models each is bound to all that came before it, so only append, or strip the thinking when you rewrite.
# - With context editing, sent is not seen. A skill's body is cleared like any other result, unless you exclude its loader.
# - The server's summary goes first, in place of what it covers. It too can lose whatever you do not ask it to keep.
# - Where a reply has `usage.iterations`, the bill is there.

# %% [markdown]
# **In real products.** This lesson's rules rest on documentation and the SDK's types alone: no call to the real API has confirmed them, and betas change. Opus 5.6, Sonnet 5.6, Fable 5.2 and Mythos from 5.1 on refuse a mismatched signature, Opus 5 and older do not check, and the models between may do either. By default, clearing starts at 100,000 tokens and keeps three results; another edit clears old thinking. The server can also compact by itself at a threshold, which the offline API does not simulate. A summary that fails comes back with empty `content`, so look before you drop any history. *Sources: the API's documentation on [thinking](https://platform.claude.com/docs/en/build-with-claude/thinking), [context editing](https://platform.claude.com/docs/en/build-with-claude/context-editing) and [compaction](https://platform.claude.com/docs/en/build-with-claude/compaction), as of 22 August 2026; on [signature checks](https://platform.claude.com/docs/en/build-with-claude/preserved-thinking/prefix-checks) and [compaction on demand](https://platform.claude.com/docs/en/build-with-claude/compaction-on-demand), from later copies read in December 2026; and the Python SDK, version 2.25.0.*

# %% [markdown]
# The features will go on changing, but the question that you have learnt to ask will not: what exactly did the model see, and who put it there? The last two lessons take it to work.
#
# **Next: [17. MCP and hooks](17_mcp_and_hooks.ipynb)**
