# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 4. Subagent boundaries
#
# The first step of `output-check` is a look at the source. If the agent reads it itself, the whole file stays in its history for good. It could hand the job to a helper instead. But what does that helper know?
#
# Here you see exactly what crosses the boundary, each way, and learn to write a task that survives the crossing.

# %%
from textwrap import shorten

from lessonlib import Agent, Subagent, Workspace, connect, estimate_tokens, scan_skills
from lessonlib import chart, check, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
skills = scan_skills().only("output-check", "sql-style")
project = Workspace("project")
TASK = "Does the output of main.py match expected.txt? Ask me before you run it."

# %% [markdown]
# ## A second history
#
# A **subagent** is a helper agent with a history of its own. To its parent, the agent that starts it, it is a tool called `delegate`. The argument, the **delegation**, becomes the helper's first message. This helper may only read.

# %%
# Predict: run this cell, then choose.
predict(
    "The parent loads output-check, then delegates. How much of the skill does the helper know?",
    {
        "Only what the delegation says.": "The delegation, its own system prompt and its own tools are its whole context.",
        "The catalog, but no bodies.": "The catalog is in the parent's system. The helper has a system prompt of its own.",
        "All of it: it inherits the parent's history.": "Its history starts empty. Look at its messages pane in step 6.",
    },
    answer="Only what the delegation says.",
)

# %%
[read_file] = project.tools("read_file")
run = Agent(client, skills=skills, tools=[read_file, Subagent([read_file])]).run(TASK)
show(run, step=6)

# %% [markdown]
# The helper's context is on the right. Press **Next** until it finishes, and watch what comes back. (The parent cannot run the program until the next lesson.)
#
# Now let's follow four texts: the user's words, the skill's body, a line of `main.py`, and the helper's conclusion. The two requests in the middle are the helper's.

# %%
where(run, "Ask me before", "line by line", "PRICES = {", "main.py says")

# %% [markdown]
# The helper never saw the user or the skill, and the parent never saw the source.
#
# This run used all three of our mechanisms. A tool delivers an **action**, a skill delivers **instructions**, and a subagent delivers a **conclusion**.

# %%
table({"call": call.name, "what the parent got": shorten(call.result, 100)} for call in run.calls)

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
# So far, delegating costs more. But the parent resends its history with every request that follows. Let's send each agent one more message.

# %%
later = {name: estimate_tokens(runs[name].agent.run("Thanks.").requests[0]) for name in runs}
totals = {name: sum(sizes[name]) + later[name] for name in runs}
chart(totals, "All requests, one message later", unit="tokens")

# %% [markdown]
# ## Break it: a rule that stays behind
#
# The helper only read the program, so its conclusion must carry the label "Derived, not run:". Our skill says so, and repeats it in the delegation. Let's delete the repeat, so that only the parent is told the rule.


# %%
def conclusion(skills, helper):
    run = Agent(client, skills=skills, tools=[read_file, helper]).run(TASK)
    return next(call.result for call in run.calls if call.name == "delegate")


# %%
repeat = ' Begin your answer with "Derived, not run:".'
forgetful = skills.edit("output-check", body=skills.load("output-check").replace(repeat, ""))
print("The parent's skill still says:", forgetful.load("output-check").splitlines()[0])
table(
    {
        "rule in the delegation": conclusion(skills, Subagent([read_file])),
        "rule in the skill only": conclusion(forgetful, Subagent([read_file])),
    }
)

# %% [markdown]
# The label is gone, and nothing failed. A guess from reading now looks like a fact.
#
# There is a second way across. Give the helper skills of its own, on purpose, and it can load a rule by itself. Here the sentence that we deleted is the body of a new skill.

# %%
shelf = Workspace()
header = "name: code-reading\ndescription: Read a .py file and say what it prints."
shelf.write("code-reading/SKILL.md", f"---\n{header}\n---\n{repeat}")
print(conclusion(forgetful, Subagent([read_file], skills=scan_skills(shelf.path))))

# %% [markdown]
# ### Exercise 1: write a delegation
#
# The user asked `question` about the file `path`, and conclusions must start with `label`. Return a delegation that tells a helper all it needs. The offline model obeys a sentence of the form `Begin your answer with "…".`


# %%
def delegation(path, question, label):
    ### BEGIN SOLUTION
    return f'Read {path}. {question} Begin your answer with "{label}".'
    ### END SOLUTION


# %%
with check("delegation", points=2):
    notes = Workspace()
    for path, question, fact, label in [
        ("hours.txt", "When does the shop close?", "The shop closes at six.", "From the file:"),
        ("oven.md", "How hot is the oven?", "The oven is hot: 220 degrees.", "Unchecked:"),
    ]:
        notes.write(
            path,
            f"Staff notes.\nAprons hang by the door.\n{fact}\nKeys stay here.\nMop on Fridays.",
        )
        task = delegation(path, question, label)
        assert isinstance(task, str), "Return the delegation as one text."
        assert path in task, (
            f"The helper cannot read {path}. It knows of no file unless you name it."
        )
        helper = Agent(connect(), tools=notes.tools("read_file")).run(task)
        if not helper.calls:  # naming the file is enough, but the offline model needs the verb
            helper = Agent(connect(), tools=notes.tools("read_file")).run(f"Read {path}. {task}")
        assert any(call.input.get("path") == path for call in helper.calls), (
            f"The helper did not read {path}. Say it plainly: Read {path}."
        )
        assert fact in helper.answer, (
            f"The helper said “{helper.answer}” It never heard the user's question, so pass that on."
        )
        assert helper.answer.startswith(label), (
            f'The label is missing. The helper cannot see the parent\'s rules, so spell this one out, quotes included: Begin your answer with "{label}".'
        )

# %% [markdown]
# Hint: Write three sentences, one for each argument.


# %%
### WRONG ANSWER: points at a rule that the helper cannot see
### EXPECT: cannot see the parent's rules
def delegation(path, question, label):
    return f"Read {path}. {question} Label your answer as the skill says."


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
    for extra in [["list_files", "write_file"], ["read_and_delete", "send_email"]]:
        offered = project.tools() + [read_file.replace(name=name) for name in extra]
        chosen = helper_tools(offered)
        assert isinstance(chosen, list), "Return a list."
        assert all(tool in offered for tool in chosen), (
            "Return a list of the tools themselves, not of their names."
        )
        probe = Agent(
            connect(script=[("delegate", {"task": "Hello"}), "Hello.", "Done."]),
            tools=[Subagent(chosen)],
        ).run("Delegate.")
        got, safe = (
            {tool["name"] for tool in probe.requests[1].get("tools", [])},
            {"read_file", "list_files"} & {tool.name for tool in offered},
        )
        assert got <= safe, (
            f"The helper was offered {', '.join(sorted(got - safe))}. List what is allowed, not what is forbidden, and match whole names."
        )
        assert got == safe, (
            f"The helper lacks {', '.join(sorted(safe - got))}, which it needs to look around."
        )

# %% [markdown]
# Hint: A list of forbidden names goes out of date with the next new tool. A list of allowed names does not.


# %%
### WRONG ANSWER: a list of forbidden tools
### EXPECT: List what is allowed, not what is forbidden
def helper_tools(tools):
    return [tool for tool in tools if tool.name not in ("run_main", "delegate", "write_file")]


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
    given = mechanisms()
    assert isinstance(given, dict) and set(given) == set("abcde"), (
        'Return a dict with the keys "a" to "e".'
    )
    for case, mechanism, nudge in [
        ("a", "tool", "Does it take any judgement, or one lookup?"),
        ("b", "skill", "Who does the writing, and what do they lack?"),
        ("c", "subagent", "Whose history would the logs fill?"),
        ("d", "subagent", "Which mechanism starts with an empty history?"),
        ("e", "skill", "A checklist does nothing by itself. Who carries it out?"),
    ]:
        assert str(given[case]).lower() == mechanism, f"Think again about {case}. {nudge}"

# %% [markdown]
# Hint: Choose a subagent when the parent should *not* see the working, or the helper should not see the parent's.


# %%
### WRONG ANSWER: takes a many-step procedure for a subagent
### EXPECT: A checklist does nothing by itself
def mechanisms():
    return {"a": "tool", "b": "skill", "c": "subagent", "d": "subagent", "e": "subagent"}


# %% [markdown]
# ## Takeaways
#
# - A tool delivers an action, a skill instructions, a subagent a conclusion.
# - The helper sees only the delegation, its own system prompt and its own tools. Any rule that it needs must be in one of them.
# - The parent gets only the conclusion, so its history stays small.

# %% [markdown]
# **In real products.** A Claude Code subagent starts with its own prompt, the task, the project's `CLAUDE.md` and any skills preloaded for it. Only a *fork* inherits the history. Subagents there nest three levels deep; ours stop at one. *Source: [Claude Code's documentation](https://code.claude.com/docs/en/sub-agents), version 2.1.240, as of 22 August 2026.*
#
# **Next: [5. Permission gates](05_permission_gates.ipynb)**
