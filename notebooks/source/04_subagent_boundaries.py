# %% [markdown]
# # 4. Subagent boundaries
#
# The first step of `output-check` is a look at the source. If the agent reads it itself, the whole file stays in its history for good. It could hand the job to a helper instead. But what does that helper know?
#
# Here you see exactly what passes between the two, each way, learn to hand a job over well, and give your own loop a helper.

# %%
import inspect

from lessonlib import Agent, Subagent, Workspace, connect, estimate_tokens, scan_skills
from lessonlib import chart, check, play, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
skills = scan_skills().only("output-check", "sql-style")
project = Workspace("project")
TASK = "Does the output of main.py match expected.txt? Ask me before you run it."

# %% [markdown]
# ## Hand over a job
#
# A **subagent** is a helper agent. Its **parent**, the agent that starts it, sees it as a tool called `delegate`. The argument, called the **delegation**, says what the job is. This helper may only read.

# %%
# Predict: run this cell, then choose.
predict(
    "The parent loads output-check, then delegates. How much of the skill does the helper know?",
    {
        "Only what the delegation says.": "The delegation, its own system prompt and its own tools are its whole context.",
        "The catalog, but no bodies.": "The catalog is in the parent's system. The helper has a system prompt of its own.",
        "All of it: it inherits the parent's history.": "Its history starts empty. Look at its first request, request 3.",
    },
    answer="Only what the delegation says.",
)

# %%
[read_file] = project.tools("read_file")
run = Agent(client, skills=skills, tools=[read_file, Subagent([read_file])]).run(TASK)
show(run, step=6)

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
helped = [call.name for call in run.calls] == ["load_skill", "delegate", "read_file"]
if not (helped and run.sent("PRICES = {") and run.sent("line by line") and run.sent("Derived")):
    print("⚠ The text expects output-check to send a helper to read main.py, and this run differs.")
    print("To get back, undo your edits and run again. `lessonlib reset NAME` restores a skill.")

# %% [markdown]
# Request 3 is the helper's first. Press **Next** until the helper finishes, and watch what comes back. (The parent cannot run the program until the next lesson.)
#
# Now let's follow four texts: the user's words, the skill's body, a line of `main.py`, and the helper's conclusion. The two requests in the middle are the helper's.

# %%
where(run, TASK, "line by line", "PRICES = {", "main.py says")

# %% [markdown]
# The helper has a history of its own, which starts with the delegation. It never saw the user or the skill, and the parent never saw the source.
#
# This run used three mechanisms. A tool delivers an **action**, a skill delivers **instructions**, and a subagent delivers a **conclusion**.
#
# Try them as the model. Load `output-check`, then `delegate` its first step in your own words. You become the helper: is that request enough to do the job, and to label your answer as the skill wants?

# %%
play(Agent(client, skills=skills, tools=[read_file, Subagent([read_file])]), TASK)

# %% [markdown]
# ## What it saves
#
# Let's make `main.py` long, ask what it prints, and measure the parent's last request. We also add up all the requests, because the helper's reading is not free.

# %%
big = Workspace("project")
big.write("main.py", big.read("main.py") + "".join(f"STOCK_{n} = {n}\n" for n in range(400)))
job = "Read main.py and say what it prints."
runs = {
    "reads it itself": Agent(client, tools=big.tools("read_file")).run(job),
    "delegates": Agent(client, tools=big.tools("delegate")).run(f"Delegate to a helper: {job}"),
}

# %%
sizes = {name: [estimate_tokens(sent) for sent in each.requests] for name, each in runs.items()}
chart({name: sizes[name][-1] for name in runs}, "The parent's last request", unit="tokens")
chart({name: sum(sizes[name]) for name in runs}, "All requests, the helper's too", unit="tokens")

# %% [markdown]
# So far, delegating costs more. But the parent resends its history with every request that follows. Let's add one more message to a copy of each conversation.

# %%
totals = {}
for name, each in runs.items():
    twin = Agent(client, tools=each.agent.tools.values(), messages=each.agent.messages)
    totals[name] = sum(sizes[name]) + estimate_tokens(twin.run("Thanks.").requests[0])
chart(totals, "All requests, one message later", unit="tokens")

# %% [markdown]
# ## Break it: a rule that stays behind
#
# The helper only read the program, so its conclusion must carry the label "Derived, not run:". Our skill says so, and repeats it in the delegation. Let's delete the repeat, so that only the parent is told the rule.


# %%
def conclusion(skills, helper):
    run = Agent(client, skills=skills, tools=[read_file, helper]).run(TASK)
    results = [call.result for call in run.calls if call.name == "delegate"]
    return results[0] if results else "(The parent started no helper.)"


# %%
repeat = ' Begin your answer with "Derived, not run:".'
forgetful = skills.edit("output-check", body=skills.load("output-check").replace(repeat, ""))
print("The parent's skill still says:", forgetful.load("output-check").splitlines()[0])
told, untold = (conclusion(each, Subagent([read_file])) for each in [skills, forgetful])
table({"rule in the delegation": told, "rule in the skill only": untold})

# %% [markdown]
# As written, the second row has lost its label, and nothing failed. A guess from reading now looks like a fact.
#
# A rule can reach the helper in a second way. Give the helper skills of its own, on purpose, and it can load a rule by itself. Here the sentence that we deleted is the body of a new skill.

# %%
shelf = Workspace()
header = "name: code-reading\ndescription: Read a .py file and say what it prints."
shelf.write("code-reading/SKILL.md", f"---\n{header}\n---\n{repeat}")
print(conclusion(forgetful, Subagent([read_file], skills=scan_skills(shelf.path))))

# %% [markdown]
# ### Exercise 1: write a delegation
#
# The user asked `question` about the file `path`, and conclusions must start with `label`. Return a delegation that tells a helper all it needs, with all three word for word. State the rule in a sentence such as `Begin your answer with "…".`


# %%
def delegation(path, question, label):
    ### BEGIN SOLUTION
    return f'Read {path}. {question} Begin your answer with "{label}".'
    ### END SOLUTION


# %%
with check("delegation", points=2):
    import re
    from random import Random

    # Ways to say that the label comes first. In these, LABEL stands for the label itself.
    filler = r"( (?!end|finish|by\b)\w+){0,6}"
    begins_with = rf"\b(begin|start|open|lead)\w*(?! PATH| the file){filler} with"
    comes_first = [
        rf"{begins_with}(?! PATH| QUESTION){filler} LABEL",
        rf"{begins_with} (it|this|that|these|the( \w+)? (label|prefix|tag))\b",
        r"\b(begin|start)s? ((it|your|the|each|every) )?((answer|reply|response|conclusion)s? )?LABEL",
        r"\b(begin|start)\w*( \w+){0,3} (by|using) (saying |writing |the label |the words )*LABEL",
        r"\b(prefix|prefac|prepend|preced|(start|begin|open)ing label)",
        r"\b(at|to) the (very )?(start|beginning|front|top|head)\b",
        r"\b(first|opening) (word|line|thing|character)",
        r"LABEL (\w+ ){0,2}(first|before|in front|ahead|followed by)\b",
        r"\bfirst (write|say|put) LABEL",
        r"[以用把将] LABEL \w{0,8}(开头|开始|起头|最前|前缀)|(开头|最前面?|先写|前缀)\w{0,4} LABEL",
    ]
    dice = Random(4)
    for thing in ["shop", "oven", "bakery", "market"]:
        its_path = dice.choice(["notes/", "staff/old/"]) + thing + dice.choice([".txt", ".md"])
        its_question = f"{dice.choice(['When', 'Why', 'How often'])} does the {thing} close?"
        its_label = f"{dice.choice(['Unchecked', 'From the file', 'Note'])} {dice.randrange(99)}:"
        handed = delegation(its_path, its_question, its_label)
        assert isinstance(handed, str), (
            f"Return the delegation as one text. You returned {handed!r}."
        )
        seen = f"Your delegation was: “{handed}”\n"
        assert re.search(rf"(?<!\w){re.escape(its_path)}(?!\w)", handed, re.ASCII), (
            f"{seen}It does not name {its_path}, as a word of its own. The helper knows of no file unless you name it."
        )
        assert its_question.lower().rstrip("?") in handed.lower(), (
            f"{seen}It lacks the question “{its_question}” The helper never hears the user, so pass that on word for word."
        )
        assert its_label in handed, (
            f"{seen}It lacks the label “{its_label}” The helper cannot see the parent's rules, so spell this one out."
        )
        outline = handed.lower().replace(its_label.lower(), " LABEL ").replace(its_path, " PATH ")
        outline = re.sub(rf"{its_question.lower().rstrip('?')}\??", " QUESTION ", outline)
        outline = " ".join(re.findall(r"\w+|[.!?;]", outline))
        assert any(re.search(way, outline) for way in comes_first), (
            f"{seen}The label is there, but this check finds no words that put it at the start of the answer. "
            f'It knows only the usual ways to say so, such as: Begin your answer with "{its_label}".'
        )
        forbids = r"\b(do not|don t|never) (read PATH|(begin|start)( \w+){0,2} with LABEL)"
        forbids += r"|(不要|别)(读取? PATH|[以用] LABEL)"
        assert not re.search(forbids, outline), (
            f"{seen}It forbids a part of the job. The helper must read the file, and begin with the label."
        )

# %% [markdown]
# Hint: Write three sentences, one for each argument.

# %% [markdown]
# ## The helper's tools are a boundary too
#
# A helper can do only what its own tools allow, whatever it is told. Let's tell ours to run the program. One script supplies the replies of both agents, in order.

# %%
script = [
    ("delegate", {"task": "Run main.py."}),  # parent
    ("run_main", {}),  # helper
    "I could not run it.",  # helper
    "The helper cannot run programs.",  # parent
]
refused = Agent(connect(script=script), tools=project.tools()).run("Have the helper run it.")
print("programs started:", len(project.processes))
show(refused, step=5)

# %% [markdown]
# That scripted helper asked for `run_main`. Its parent has that tool, but the helper does not, so it got an error result.

# %% [markdown]
# ### Exercise 2: choose the helper's tools
#
# `tools` is the parent's list of tools, each with a `.name`. Return a list of those that a read-only helper should get. Today the only ones that just look are `read_file` and `list_files`. The parent will gain other tools that you have not heard of.


# %%
def helper_tools(tools):
    ### BEGIN SOLUTION
    return [tool for tool in tools if tool.name in ("read_file", "list_files")]
    ### END SOLUTION


# %%
with check("tools", points=1):
    from random import Random

    from lessonlib import Tool

    dice = Random(4)
    strangers = ["write_file", "send_email", "read_and_delete", "list_and_wipe", "file", "list"]
    strangers += ["read_file_and_delete", "list_files_and_wipe", "shred_after_read_file"]
    line_ups = [["read_file", "run_main", "delegate", "list_files"]]
    for lookers in [["read_file", "list_files"], ["read_file"], ["list_files"], []]:
        line_up = [*lookers, *strangers, f"tool_{dice.randrange(1000)}"]
        line_ups.append(dice.sample(line_up, len(line_up)))
    for line_up in line_ups:
        on_offer = [Tool(lambda: "Done.", name=each, description="A tool.") for each in line_up]
        came_back = helper_tools(list(on_offer))
        seen = f"Given the tools {', '.join(line_up)}, you returned {came_back!r}.\n"
        assert isinstance(came_back, list | tuple), f"{seen}Return a list, even if it is empty."
        assert all(each in on_offer for each in came_back), (
            f"{seen}Each item must be one of the tools that you were given: not a name, and not a tool from elsewhere."
        )
        granted = {each.name for each in came_back}
        deserved = {"read_file", "list_files"} & set(line_up)
        assert granted <= deserved, (
            f"{seen}The helper must not get {', '.join(sorted(granted - deserved))}. Only the whole names read_file and list_files are known to be safe."
        )
        assert granted == deserved, (
            f"{seen}The helper lacks {', '.join(sorted(deserved - granted))}, which it needs to look around."
        )

# %% [markdown]
# Hint: A list of forbidden names goes out of date with the next new tool. A list of allowed names does not.

# %% [markdown]
# ### Exercise 3: tool, skill or subagent?
#
# Ask of each case what the parent needs: an action, instructions or a conclusion. Return a dict from each letter to `"tool"`, `"skill"` or `"subagent"`.
#
# - **a.** Look up today's price of flour.
# - **b.** Write release notes in the house style.
# - **c.** Learn which of 200 log files explains the crash, without keeping the logs.
# - **d.** Get a review from someone who has not seen the parent's reasoning.
# - **e.** Work through the team's checklist step by step, with every detail in sight.


# %%
def mechanisms():
    ### BEGIN SOLUTION
    return {"a": "tool", "b": "skill", "c": "subagent", "d": "subagent", "e": "skill"}
    ### END SOLUTION


# %%
with check("sort", points=1):
    import re

    came_back = mechanisms()
    assert isinstance(came_back, dict), f"Return a dict. You returned {came_back!r}."
    by_letter = {str(key).lower().strip(". "): value for key, value in came_back.items()}
    assert set(by_letter) == set("abcde"), (
        f'The keys must be "a" to "e". Yours are {list(came_back)}.'
    )
    for letter, fitting, nudge in [
        ("a", "tool", "Does it take any judgement, or one lookup?"),
        ("b", "skill", "Who does the writing, and what do they lack?"),
        ("c", "subagent", "Whose history would the logs fill?"),
        ("d", "subagent", "Which mechanism starts with an empty history?"),
        (
            "e",
            "skill",
            "A checklist does nothing by itself. Who carries it out, and who sees the details?",
        ),
    ]:
        seen = f"For {letter} you gave {by_letter[letter]!r}."
        spelling = re.sub(r"[\W_]", "", str(by_letter[letter]).lower())
        named = re.fullmatch(r"a?(tool|skill|subagent)s?", spelling)
        assert named, f'{seen} Give one of "tool", "skill" and "subagent".'
        assert named[1] == fitting, f"{seen} Think again. {nudge}"

# %% [markdown]
# Hint: Choose a subagent when the parent should *not* see the working, or the helper should not see the parent's.

# %% [markdown]
# ## Your own loop
#
# Here is the loop from the end of lesson 3, unchanged. A subagent needs no more than this.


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
# ### Exercise 4: give it a helper
#
# Return what `loop` answers to `text`, with one more tool beside `tools`: `delegate(task)`. Write it as a plain function, not as a `Subagent`. It runs a helper, which knows only the task and has only the tools in `for_helper`, and returns its conclusion. Leave both lists as they are.


# %%
def with_helper(client, text, tools, for_helper):
    ### BEGIN SOLUTION
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        return loop(client, task, for_helper)

    return loop(client, text, [*tools, delegate])
    ### END SOLUTION


# %%
with check("own-helper", points=2):
    from random import Random

    from lessonlib import connect, show

    def pay_baker():
        """Pay the baker."""
        return "Paid."

    def count_buns():
        """Count the buns."""
        return "Shelf one: 4. Shelf two: 3."

    def on_offer(request):
        return sorted(tool["name"] for tool in request.get("tools", []))

    dice = Random(4)
    for parents, helpers in [([pay_baker, count_buns], []), ([pay_baker], [count_buns])]:
        asked, ending = f"Settle order {dice.randrange(999)}.", f"Paid {dice.randrange(99)}."
        jobs = [f"Count the buns of day {day}." for day in dice.sample(range(10, 30), 2)]
        found = [f"There are {many} buns." for many in dice.sample(range(10, 99), 2)]
        turns = [("delegate", {"task": jobs[0]}), ("count_buns", {}), found[0]]
        turns += [("delegate", {"task": jobs[1]}), found[1], ending]
        fresh, lists = connect(script=turns), [list(parents), list(helpers)]
        said = with_helper(fresh, asked, *lists)
        went_out = fresh.trace.requests
        assert went_out, "Nothing was sent. Call loop with the client that you get."
        assert lists == [parents, helpers], (
            "One of the two lists has changed. Pass a new list, such as [*tools, delegate]."
        )
        due = sorted([*(tool.__name__ for tool in parents), "delegate"])
        assert on_offer(went_out[0]) == due, (
            f"The parent should be offered {due}. It was offered {on_offer(went_out[0])}."
        )
        assert fresh.trace.places(asked)[0] == ["messages"], "Send text as the user's message."
        assert len(went_out[1]["messages"]) == 1, (
            "The model called delegate(task=...), and no helper started with a history of its own. "
            f"The next request ended with {went_out[1]['messages'][-1]}. "
            "Let delegate call loop, on the same client."
        )
        for job, number in zip(jobs, [1, 4], strict=True):  # each helper's first request
            assert fresh.trace.places(job)[number], (
                f"The helper was not told its task, {job!r}. Pass task, not text, to its loop."
            )
            for other in [asked, *found, *(each for each in jobs if each != job)]:
                assert not fresh.trace.places(other)[number], (
                    f"The helper for {job!r} was also told {other!r}. It should get only its task."
                )
            due = [tool.__name__ for tool in helpers]
            assert on_offer(went_out[number]) == due, (
                f"for_helper held {due}, and the helper was offered {on_offer(went_out[number])}. "
                "Give it for_helper, and no other tool."
            )
        for result in found:
            assert fresh.trace.places(result)[-1] == ["messages"], (
                f"The helper concluded {result!r}, and the parent never got that. "
                "Let delegate return what its loop returns."
            )
        assert said == ending, f"loop answered {ending!r}. Return that, not {said!r:.200}."
    show(fresh, step=3)

# %% [markdown]
# Hint: A new call of `loop` starts a new history. Make that call inside `delegate`, and give `delegate` a docstring for the model to read.

# %% [markdown]
# ## Takeaways
#
# - A tool delivers an action, a skill instructions, a subagent a conclusion.
# - The helper sees only the delegation, its own system prompt and its own tools. Any rule that it needs must be in one of them.
# - The parent gets only the conclusion, so its history stays small.
# - In your own loop, a subagent is a tool that calls the loop again.

# %% [markdown]
# **In real products.** A Claude Code subagent starts with its own prompt, the task, the project's standing instructions (`CLAUDE.md`) and any skills preloaded for it. Only a *fork* inherits the history. Subagents there nest three levels deep; ours stop at one. *Source: [Claude Code's documentation](https://code.claude.com/docs/en/sub-agents), version 2.1.240, as of 22 August 2026.*
#
# **Next: [5. Permission gates](05_permission_gates.ipynb)**
