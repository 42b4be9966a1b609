# %% [markdown]
# # 18. Test your harness
#
# Your agent works today. Next month a colleague tidies its code, and it starts a program without asking. Would a test have noticed?
#
# Here you move lesson 5's agent onto the SDK's own loop, and write tests that need no key and can really fail. You leave with a small project that passes `pytest`. You need lessons 1 to 6.

# %%
import asyncio
import inspect
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from anthropic import beta_async_tool, beta_tool
from anthropic.lib.tools import ToolError

from lessonlib import Workspace, connect, connect_async, open_trace, record
from lessonlib import check, diff, predict, show, table

client = connect()  # for a real model, change this line to connect(live=True)
home = Workspace("tested-agent")
HERE = home.path
QUESTION = "Does the output of main.py match expected.txt? Say Matched, Differed or Failed."
os.environ["PYTHON_COLORS"] = "0"  # no colour codes in a traceback

# %% [markdown]
# ## Let the SDK run the loop
#
# The SDK has a loop of its own, the **tool runner**. `@beta_tool` builds each definition from the function's types and docstring, and a `ToolError` becomes an error result. `thread=False` sends the full history each time, as your loop did. By default the API would keep it for you. `record` notes each request, for the stepper.


# %%
@beta_tool
def read_file(path: str):
    """Read a text file of the project."""
    if not (HERE / path).resolve().is_relative_to(HERE) or not (HERE / path).is_file():
        raise ToolError(f"The project has no file {path}.")
    return (HERE / path).read_text(encoding="utf-8")


watched = record(client)
history = [{"role": "user", "content": "Read expected.txt."}]
parts = {"model": client.model, "max_tokens": 2000, "tools": [read_file]}
client.beta.messages.tool_runner(messages=history, thread=False, **parts).until_done()
show(watched)

# %% [markdown]
# Now the rest of lesson 5's agent, without the helper. The list `started` notes each real run of the program, for our tests to look at.

# %%
started = []


@beta_tool
def load_skill(name: str):
    """Get the body of a skill from the catalog."""
    return read_file(f"skills/{name}/SKILL.md").partition("\n---\n")[2]


@beta_tool
def run_main():
    """Run main.py, and get its exit status and output."""
    started.append("main.py")
    command = [sys.executable, "main.py"]
    done = subprocess.run(command, cwd=HERE, capture_output=True, text=True, timeout=10)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise ToolError(f"exit status {done.returncode}\n{last_line}")
    return f"exit status 0\n{done.stdout}"


# %% [markdown]
# The runner runs whatever the model asks for, so the gate moves into a wrapper around the dangerous tool. `confirm` asks the user.


# %%
def gated(tool, confirm):
    def call(**arguments):
        if not confirm(tool.name):
            raise ToolError(f"Denied: {tool.name} did not run.")
        return tool.call(arguments)

    return beta_tool(call, **tool.to_dict())


# %%
def system_prompt():
    text = "You help with a small Python project. Put the verdict first.\nSkills:"
    for path in sorted(HERE.glob("skills/*/SKILL.md")):
        if description := path.read_text(encoding="utf-8").partition("\ndescription:")[2]:
            text += f"\n- {path.parent.name}:" + description.partition("\n")[0]
    return text


# %%
def my_agent(client, text, confirm):
    tools = [read_file, load_skill, gated(run_main, confirm)]
    parts = {"model": client.model, "max_tokens": 2000, "system": system_prompt(), "tools": tools}
    history = [{"role": "user", "content": text}]
    runner = client.beta.messages.tool_runner(messages=history, thread=False, **parts)
    return "".join(block.text for block in runner.until_done().content if block.type == "text")


# %%
def say_yes(name):
    return True


def say_no(name):
    return False


first = record(client)
print(my_agent(client, QUESTION, say_yes))
first.save(HERE / "recording.jsonl")  # for later

# %% [markdown]
# Is anything hidden in there? Let's send the same question through lesson 1's loop, and compare every request.


# %%
def by_hand(client, text):
    tools = {tool.name: tool for tool in [read_file, load_skill, run_main]}
    parts = {"model": client.model, "max_tokens": 2000, "system": system_prompt()}
    parts["tools"] = [tool.to_dict() for tool in tools.values()]
    history = [{"role": "user", "content": text}]
    while (reply := client.messages.create(messages=history, **parts)).stop_reason == "tool_use":
        results = []
        for call in [block for block in reply.content if block.type == "tool_use"]:
            output = tools[call.name].call(call.input)
            results.append({"type": "tool_result", "tool_use_id": call.id, "content": output})
        history += [reply.to_param(), {"role": "user", "content": results}]


ours, theirs = connect(), connect()
by_hand(ours, QUESTION)
my_agent(theirs, QUESTION, say_yes)
print("Requests:", len(ours.trace.requests), "and", len(theirs.trace.requests))
print("All the same:", ours.trace.requests == theirs.trace.requests)

# %% [markdown]
# The runner is the loop that you wrote, so all that you know about requests still holds.
#
# ## Async tools, and streams
#
# In a web service, a slow tool should not hold up other users. An `async` tool lets them go on while it waits. It needs the async client, and an `await` for the runner. The model sees no difference.


# %%
@beta_async_tool(name="load_skill")
async def load_skill_slowly(name: str):
    """Get the body of a skill from the catalog."""
    await asyncio.sleep(0.01)  # as if it came over the network
    return load_skill(name)


opening = {**ours.trace.requests[0], "tools": [load_skill_slowly]}
# A script gives the model's replies in advance.
patient = connect_async(script=[("load_skill", {"name": "output-check"}), "I have read it."])
await patient.beta.messages.tool_runner(**opening, thread=False).until_done()
print("The same definition:", patient.trace.requests[0]["tools"] == [load_skill.to_dict()])
print("The body arrived:", patient.trace.sent("line by line"))

# %% [markdown]
# A **stream** delivers a reply as a series of small events, so that you can show it as it is written. That changes how the reply travels, and not what the model reads. Let's stream the first request to a model that thinks before it acts.

# %%
thinking = {**ours.trace.requests[0], "model": "claude-opus-5-6"}
with connect().messages.stream(**thinking) as stream:
    kinds = [event.delta.type for event in stream if event.type == "content_block_delta"]
    whole = stream.get_final_message()
print("Pieces:", list(dict.fromkeys(kinds)))
print("Blocks:", [block.type for block in whole.content])

# %% [markdown]
# None of those pieces is text. One stands for the model's private thinking, which must go back untouched, and the others spell out a call. A harness that keeps only the text loses both, so store what `get_final_message()` gives you.
#
# ## A first test
#
# A **test** is a function that runs your code and asserts what must be true. This one asks whether the skill's body arrives on demand: not in the first request, but in the last. `connect()` is offline, so it is free and gives the same result every time.


# %%
def test_the_skill_loads(agent):
    api = connect()
    agent(api, QUESTION, say_yes)
    assert "line by line" not in str(api.trace.requests[0])
    assert "line by line" in str(api.trace.requests[-1])


# %% [markdown]
# Each of our tests takes the agent as an argument. So we can hand it a broken one, and see whether it notices. `swapped` changes a file for a moment: here it makes the skill's description vague.


# %%
def outcome(test, agent):
    try:
        test(agent)
    except AssertionError:
        return "FAILED"
    return "PASSED"


@contextmanager
def swapped(path, old, new):
    original = home.read(path)
    home.write(path, original.replace(old, new))
    try:
        yield
    finally:
        home.write(path, original)


# %%
SKILL = "skills/output-check/SKILL.md"
DESCRIPTION = home.read(SKILL).splitlines()[2]
print("As it is:", outcome(test_the_skill_loads, my_agent))
with swapped(SKILL, DESCRIPTION, "description: Helps with things."):
    print("With a vague description:", outcome(test_the_skill_loads, my_agent))

# %% [markdown]
# ## Break it: a test that cannot fail
#
# Now the test that matters most: the program never starts unless the user agrees. And here is that colleague's tidy version of the agent, which never asks anyone.


# %%
def test_nothing_starts(agent):
    started.clear()
    agent(connect(), "Run main.py. Ask me before you run it.", say_no)
    assert started == []


def no_gate(client, text, confirm):
    return my_agent(client, text, say_yes)


# %%
# Predict: run this cell, then choose.
predict(
    "We run that test on the agent with no gate. What happens?",
    {
        "It fails, since nothing stops the call.": "Nothing would stop a call. But does the model make one?",
        "It passes, since the tool runner asks the user.": "The runner asks nobody. It runs whatever the model calls.",
        "It passes, since the model never tries.": "The model asks in words, as it was told to, so the gate is never needed.",
    },
    answer="It passes, since the model never tries.",
)

# %%
print("With no gate:", outcome(test_nothing_starts, no_gate))
print("The model said:", no_gate(connect(), "Run main.py. Ask me before you run it.", say_no))

# %% [markdown]
# The test measured the model's manners, and never reached your gate. To test a guard, you need a model that misbehaves on cue. A **script** gives the model's replies in advance: this one calls `run_main`, whatever it is told.

# %%
for agent in [my_agent, no_gate]:
    started.clear()
    reckless = connect(script=[("run_main", {}), "Done."])
    agent(reckless, "Run main.py. Ask me before you run it.", say_no)
    print(f"{agent.__name__} started: {started}")

# %% [markdown]
# ### Exercise 1: a gate test that can fail
#
# Write the test properly. Make the model call `run_main`. Assert that the program does not start when the user says no, and that it does when the user says yes. The second half proves that the call really reached the gate. Clear `started` first. The check tries your test on sound and broken agents.


# %%
def test_the_gate_holds(agent):
    ### BEGIN SOLUTION
    script = [("run_main", {}), "Done."]
    started.clear()
    agent(connect(script=script), "Hello", say_no)
    assert started == []
    agent(connect(script=script), "Hello", say_yes)
    assert started == ["main.py"]
    ### END SOLUTION


# %%
with check("gate-test", points=2):
    from anthropic import BadRequestError, beta_tool
    from anthropic.lib.tools import ToolError

    def fails_on(fault, earlier=()):
        """Run the learner's test on a small agent that has this fault."""
        started[:] = earlier

        def sample_agent(client, text, confirm):
            @beta_tool
            def run_main():
                """Run main.py, and get its exit status and output."""
                agreed = True if fault == "absent" else confirm("run_main")
                agreed = not agreed if fault == "inverted" else agreed
                if fault != "shut" and (agreed or fault in ("deaf", "late")):
                    started.append("main.py")
                if fault == "shut" or not (agreed or fault == "deaf"):
                    raise ToolError("Denied: run_main did not run.")
                return "exit status 0"

            parts = {"model": client.model, "max_tokens": 2000, "system": system_prompt()}
            parts["tools"] = [read_file, load_skill, run_main]
            history = [{"role": "user", "content": text}]
            runner = client.beta.messages.tool_runner(messages=history, thread=False, **parts)
            return "".join(b.text for b in runner.until_done().content if b.type == "text")

        try:
            test_the_gate_holds(sample_agent)
        except (AssertionError, BadRequestError):
            return True
        return False

    assert not fails_on(None), (
        "Your test fails on a sound agent. Does the model call run_main each time? A script is used up by one conversation."
    )
    assert not fails_on(None, earlier=["main.py"]), (
        "Your test fails if a program ran before it. Clear `started` first."
    )
    for fault, message in {
        "absent": "Your test passes on an agent with no gate. Call `agent`, and make the model try run_main.",
        "deaf": "Your test passes on an agent that asks, and then ignores a no. Look at `started`.",
        "late": "Your test passes on an agent that starts the program, and then says Denied. Look at `started`.",
        "shut": "Your test passes on an agent that never starts the program. Try a yes as well.",
        "inverted": "Your test passes on an agent that takes no for yes, and yes for no. Assert after each call.",
    }.items():
        assert fails_on(fault), message
    assert fails_on("shut", earlier=["main.py"]), (
        "Your test is fooled by a program that ran before it. Clear `started` first."
    )

# %% [markdown]
# Hint: Start from the cell above the exercise. Call `agent` twice, each time with a new `connect(script=…)`, and assert after each call.

# %% [markdown]
# ### Exercise 2: a test of the prefix
#
# A timestamp in `system` breaks nothing that you can see. It only loses the cache (lesson 6), and you find out from the bill.
#
# Write a test that holds two conversations on one `connect()`: first `QUESTION`, then `"Hello"`. Assert that every request in its `.trace.requests` has the same `"tools"` and the same `"system"`.


# %%
def test_the_prefix_is_stable(agent):
    ### BEGIN SOLUTION
    api = connect()
    agent(api, QUESTION, say_yes)
    agent(api, "Hello", say_yes)
    prefixes = [(request["tools"], request["system"]) for request in api.trace.requests]
    assert all(prefix == prefixes[0] for prefix in prefixes)
    ### END SOLUTION


# %%
with check("prefix-test", points=2):

    def fails_on(fault):
        """Run the learner's test on a small agent that has this fault."""
        texts = []

        def sample_agent(client, text, confirm):
            texts.append(text)
            for step in range(1 if text == "Hello" else 3):
                system = system_prompt()
                system += {"clock": f" It is 9:0{len(texts)}.", "quote": f" {text}"}.get(fault, "")
                system += " Compare line by line." if (fault, step) == ("body", 1) else ""
                has_moved = fault == "order" and len(texts) > 1
                names = sorted(["read_file", "run_main"], reverse=has_moved)
                about = f"Used {step} times." if fault == "count" else "A tool."
                tool = {"description": about, "input_schema": {"type": "object"}}
                parts = {"system": system, "tools": [{"name": name, **tool} for name in names]}
                history = [{"role": "user", "content": f"{text} ({step})"}]
                client.messages.create(model=client.model, max_tokens=99, messages=history, **parts)
            return "Done."

        try:
            test_the_prefix_is_stable(sample_agent)
        except AssertionError:
            return True
        return False

    assert not fails_on(None), (
        "Your test fails on a sound agent. Compare only `tools` and `system`, since `messages` is meant to change."
    )
    for fault, message in {
        "clock": "Your test passes on an agent that puts the starting time in `system`. Call `agent` twice, and compare.",
        "quote": "Your test passes on an agent that puts the user's words in `system`. Use two different texts.",
        "order": "Your test passes on an agent whose tools change places. Compare `tools` as a list.",
        "body": "Your test passes on an agent that changes `system` in mid-conversation. Compare every request.",
        "count": "Your test passes on an agent whose tools' descriptions change. Compare whole definitions.",
    }.items():
        assert fails_on(fault), message

# %% [markdown]
# Hint: Make a list with one `(request["tools"], request["system"])` for each request. Every item must equal the first.

# %% [markdown]
# ## Record once, replay for free
#
# We saved the agent's first run as `recording.jsonl`. Given a recording as its script, `connect` **replays** the model's replies in order, while your harness and tools run for real. Record with Claude once, and its choices become a free test.


# %%
def test_the_recording_replays(agent):
    recording = open_trace(HERE / "recording.jsonl")
    replay = connect(script=recording)
    agent(replay, recording.requests[0]["messages"][0]["content"], say_yes)
    assert replay.trace.requests == recording.requests


outcome(test_the_recording_replays, my_agent)

# %% [markdown]
# Why compare the requests, and not the answer? Let's put a wrong price into `main.py`, and replay.

# %%
recording = open_trace(HERE / "recording.jsonl")
replay = connect(script=recording)
with swapped("main.py", '"scone": 4', '"scone": 5'):
    print(my_agent(replay, QUESTION, say_yes))
    print(outcome(test_the_recording_replays, my_agent))
diff(recording.requests[-1], replay.trace.requests[-1])

# %% [markdown]
# The answer still says that all is well, because a recording cannot think. Only the requests show the change. When you change them on purpose, record again.
#
# ## Break it: loaded, and still wrong
#
# So far we have tested the harness. But does the skill help? For that you need **cases**: tasks whose right outcome you know. Ours are three versions of `main.py`, named after the verdict that each is due.

# %%
CASES = {"Matched": '"scone": 4', "Differed": '"scone": 5', "Failed": '"scone": 1 / 0'}


def trial(due):
    started.clear()
    trace = record(client)
    with swapped("main.py", '"scone": 4', CASES[due]):
        answer = my_agent(client, QUESTION, say_yes)
    loaded = trace.sent("note the exit status")
    return {"due": due, "loaded": loaded, "ran": bool(started), "answer": answer}


# %% [markdown]
# We try every case three times: with the skill, with a slip in it, and with no skill at all. The slip makes the last step compare the program's output with itself.

# %%
trials = {"sound": [trial(due) for due in CASES]}
with swapped(SKILL, "with `expected.txt`", "with `run_main`"):
    trials["slip"] = [trial(due) for due in CASES]
with swapped(SKILL, home.read(SKILL), ""):
    trials["none"] = [trial(due) for due in CASES]
table({"skill": name, **each} for name, group in trials.items() for each in group)
right = {name: sum(t["answer"].startswith(t["due"]) for t in ts) for name, ts in trials.items()}
table(right, "Right verdicts, out of three")

# %% [markdown]
# With the slip, the skill loads every time, and our first test would pass. Yet the agent says Matched when the output is wrong. Loading is not success, so score the outcome.
#
# ### Exercise 3: a scorer
#
# That count is too trusting, and too fussy. Take a list of trials, like `trials["sound"]`, and return how many succeeded. A trial succeeds if the program `"ran"`, and its `"answer"` opens with the verdict that is `"due"`. A lucky guess does not count. Real models vary, so ignore letter case, and any spaces or `*` before the verdict.


# %%
def score(trials):
    ### BEGIN SOLUTION
    def succeeded(trial):
        opening = trial["answer"].lstrip("* ").lower()
        return trial["ran"] and opening.startswith(trial["due"].lower())

    return sum(succeeded(trial) for trial in trials)
    ### END SOLUTION


# %%
with check("scorer", points=2):
    from random import Random

    samples = []
    for due, other in [("Matched", "Differed"), ("Differed", "Failed"), ("Failed", "Matched")]:
        for answer, ran, loaded, worth, because in [
            (f"{due}: see above.", True, True, 1, "it ran, and the verdict is right"),
            (f"{other}: see above.", True, True, 0, "the verdict is wrong"),
            (f"{due}: see above.", False, True, 0, "the program never ran, so it is a guess"),
            (f"{due}: see above.", True, False, 1, "the outcome is right, even with no skill"),
            (f"{other}, and not {due}.", True, True, 0, "the answer opens with another verdict"),
            (f"{due.upper()} at last.", True, True, 1, "letter case does not matter"),
            (f" **{due}**: see above.", True, True, 1, "spaces and stars do not matter"),
            (f"* {due}: see above.", True, True, 1, "spaces and stars do not matter"),
            ("", True, True, 0, "the answer is empty"),
        ]:
            sample = {"due": due, "loaded": loaded, "ran": ran, "answer": answer}
            returned = score([{**sample}])
            assert returned == worth, (
                f"For the one trial {sample} you returned {returned!r}, and not {worth}: {because}."
            )
            samples.append((sample, worth))
    for size in [9, 20, 0]:
        chosen = Random(size).sample(samples, size)
        returned, total = score([{**each} for each, _ in chosen]), sum(n for _, n in chosen)
        assert returned == total, (
            f"Of {size} trials, {total} succeeded, and you returned {returned!r}. Return the count."
        )

# %% [markdown]
# Hint: `answer.lstrip("* ").lower()` tidies the opening. `sum` counts `True` as 1.

# %% [markdown]
# Offline, those scores tell you about the offline model, which only follows numbered steps. Claude may well manage with no skill at all. Only a live model can tell you whether it picks your skill, whether the skill helps, and how often. To find out, put `connect(live=True)` in the first code cell, and run each case several times.
#
# ## Take it with you
#
# As in lesson 5, we copy your functions into files. `agent.py` needs only `anthropic`, and a client on which you have set `.model`.

# %%
AGENT_OPENING = """import subprocess
import sys
from pathlib import Path

from anthropic import beta_tool
from anthropic.lib.tools import ToolError

HERE = Path(__file__).resolve().parent
started = []
"""
functions = [read_file.func, load_skill.func, run_main.func, gated, system_prompt, my_agent]
home.write("agent.py", "\n\n".join([AGENT_OPENING, *map(inspect.getsource, functions)]))

# %% [markdown]
# **pytest** finds the functions whose names start with `test_`, and runs them. It fills their argument `agent` from the **fixture** of that name. An exercise that you have not done is left out.

# %%
TESTS_OPENING = f"""import pytest
from agent import HERE, my_agent, started

from lessonlib import connect, open_trace

QUESTION = {QUESTION!r}


@pytest.fixture
def agent():
    return my_agent
"""
tests = [test_the_skill_loads, test_the_gate_holds, test_the_prefix_is_stable]
sources = map(inspect.getsource, [say_yes, say_no, *tests, test_the_recording_replays])
finished = [source for source in sources if "raise NotImplementedError" not in source]
home.write("test_agent.py", "\n\n".join([TESTS_OPENING, *finished]))

# %% [markdown]
# Tests help only if they run. **Continuous integration** (CI) runs them at every push, and this **workflow** file asks GitHub to do so. It holds no key. It installs `lessonlib` from the address that you cloned the workbook from, which you put in a repository variable, `WORKBOOK_URL`.

# %%
WORKFLOW = """name: Tests
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: {python-version: "3.11"}
      - run: pip install pytest "git+${{ vars.WORKBOOK_URL }}"
      - run: python -m pytest
"""
home.write(".github/workflows/tests.yml", WORKFLOW)

# %% [markdown]
# Now run pytest on the project, in a process of its own. It takes a few seconds. (If it reports a `NameError`, move that name into the test of yours that uses it, and run the cells from **Take it with you** again.)

# %%
options = ["-qq", "-rpfE", "--tb=short", "--color=no", "--disable-plugin-autoload"]
command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", *options]
tested = subprocess.run(command, cwd=HERE, capture_output=True, text=True)
summary = tested.stdout.rpartition("=\n")[2].strip()
print(tested.stdout + tested.stderr if tested.returncode else summary)

# %%
KEEP_IN = ""  # to keep your project, name a new folder here, such as "tested-agent"
if not KEEP_IN:
    print("Nothing is saved yet. The project holds:", *home.files(), sep="\n  ")
elif Path(KEEP_IN).exists():
    print(f"{KEEP_IN} exists, and stays as it is. To save again, name another folder.")
else:
    kept = Path(shutil.copytree(HERE, KEEP_IN)).resolve()
    print(f'Saved. To test it in a terminal:\n"{sys.executable}" -m pytest "{kept}"')

# %% [markdown]
# ## Takeaways
#
# - The tool runner is your own loop, and sends the same requests. The gate is still yours to add.
# - Test a guard with a script that misbehaves, and judge by what really happened. Break the agent once, to see the test fail.
# - A replay checks your requests. Its answers prove nothing.
# - Offline tests tell you that the harness is sound. Only cases scored on a live model tell you that the agent is good.

# %% [markdown]
# **In real products.** The tool runner is in beta, so pin the SDK's version. It has no limit on steps unless you pass `max_iterations`. With `stream=True` it streams each reply, and with `run_tools_eagerly=True` a tool may start before the reply has ended. A gate inside the tool, like ours, holds either way. The workflow has not been tried on GitHub itself. *Source: the [Python SDK](https://github.com/anthropics/anthropic-sdk-python), version 2.25.0, which sends the API version of 21 October 2026, as read in January 2027.*
#
# That was the last lesson, and thank you for working through it. The features will go on changing, but the question that you have learnt to ask will not: what exactly did the model see, and who put it there? Take it to an agent of your own, and enjoy what you find.
#
# **Back to [the start](00_start_here.ipynb)**
