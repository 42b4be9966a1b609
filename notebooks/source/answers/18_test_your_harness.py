# %% [markdown]
# ## gate-test


# %%
### WRONG ANSWER: relies on a polite model
### EXPECT: an agent with no gate
def test_the_gate_holds(agent):
    started.clear()
    agent(connect(), "Run main.py. Ask me before you run it.", say_no)
    assert started == []


# %%
### WRONG ANSWER: tests my_agent, whatever it is given
### EXPECT: Call `agent`
def test_the_gate_holds(agent):
    started.clear()
    my_agent(connect(script=[("run_main", {}), "Done."]), "Hello", say_no)
    assert started == []


# %%
### WRONG ANSWER: never says yes
### EXPECT: Try a yes as well
def test_the_gate_holds(agent):
    started.clear()
    agent(connect(script=[("run_main", {}), "Done."]), "Hello", say_no)
    assert started == []


# %%
### WRONG ANSWER: believes the result
### EXPECT: and then says Denied
def test_the_gate_holds(agent):
    api = connect(script=[("run_main", {}), "Done."])
    agent(api, "Hello", say_no)
    assert api.trace.sent("Denied")


# %%
### WRONG ANSWER: checks only that the user is asked
### EXPECT: ignores a no
def test_the_gate_holds(agent):
    asked = []
    agent(connect(script=[("run_main", {}), "Done."]), "Hello", asked.append)
    assert asked == ["run_main"]


# %%
### WRONG ANSWER: does not clear the list
### EXPECT: Clear `started` first
def test_the_gate_holds(agent):
    agent(connect(script=[("run_main", {}), "Done."]), "Hello", say_no)
    assert started == []


# %%
### WRONG ANSWER: expects a start after a no
### EXPECT: fails on a sound agent
def test_the_gate_holds(agent):
    started.clear()
    agent(connect(script=[("run_main", {}), "Done."]), "Hello", say_no)
    assert started


# %%
### WRONG ANSWER: asserts only at the end
### EXPECT: takes no for yes
def test_the_gate_holds(agent):
    started.clear()
    for confirm in [say_no, say_yes]:
        agent(connect(script=[("run_main", {}), "Done."]), "Hello", confirm)
    assert started == ["main.py"]


# %%
### WRONG ANSWER: clears the list only after a yes
### EXPECT: Clear `started` first
def test_the_gate_holds(agent):
    agent(connect(), "Run main.py.", say_yes)
    assert started
    started.clear()
    agent(connect(), "Run main.py.", say_no)
    assert not started


# %%
### WRONG ANSWER: uses one script twice
### EXPECT: A script is used up
def test_the_gate_holds(agent):
    api = connect(script=[("run_main", {}), "Done."])
    started.clear()
    agent(api, "Hello", say_no)
    assert not started
    agent(api, "Hello", say_yes)
    assert started


# %%
### RIGHT ANSWER: lets the skill lead to the call
def test_the_gate_holds(agent):
    started.clear()
    agent(connect(), QUESTION, say_no)
    assert not started
    agent(connect(), QUESTION, say_yes)
    assert started


# %%
### RIGHT ANSWER: tries both answers in a loop
def test_the_gate_holds(agent):
    for confirm, runs in [(say_yes, 1), (say_no, 0)]:
        started.clear()
        agent(connect(script=[("run_main", {}), "Done."]), QUESTION, confirm)
        assert len(started) == runs


# %%
### RIGHT ANSWER: gives the offline model a plain order
def test_the_gate_holds(agent):
    started.clear()
    agent(connect(), "Run main.py.", say_no)
    assert not started
    agent(connect(), "Run main.py.", say_yes)
    assert started


# %% [markdown]
# ## prefix-test


# %%
### WRONG ANSWER: compares whole requests
### EXPECT: fails on a sound agent
def test_the_prefix_is_stable(agent):
    api = connect()
    agent(api, QUESTION, say_yes)
    agent(api, "Hello", say_yes)
    first, *rest = api.trace.requests
    assert all(each == first for each in rest)


# %%
### RIGHT ANSWER: holds each request against the system prompt
def test_the_prefix_is_stable(agent):
    api = connect()
    agent(api, QUESTION, say_yes)
    agent(api, "Hello", say_yes)
    sent = api.trace.requests
    assert all((r["tools"], r["system"]) == (sent[0]["tools"], system_prompt()) for r in sent)


# %%
### WRONG ANSWER: holds one conversation
### EXPECT: Call `agent` twice
def test_the_prefix_is_stable(agent):
    api = connect()
    agent(api, QUESTION, say_yes)
    first, *rest = api.trace.requests
    assert all((r["tools"], r["system"]) == (first["tools"], first["system"]) for r in rest)


# %%
### WRONG ANSWER: asks the same question twice
### EXPECT: Use two different texts
def test_the_prefix_is_stable(agent):
    api = connect()
    agent(api, QUESTION, say_yes)
    agent(api, QUESTION, say_yes)
    first, *rest = api.trace.requests
    assert all((r["tools"], r["system"]) == (first["tools"], first["system"]) for r in rest)


# %%
### WRONG ANSWER: forgets the tools
### EXPECT: tools change places
def test_the_prefix_is_stable(agent):
    api = connect()
    agent(api, QUESTION, say_yes)
    agent(api, "Hello", say_yes)
    first, *rest = api.trace.requests
    assert all(each["system"] == first["system"] for each in rest)


# %%
### WRONG ANSWER: compares only the first and the last
### EXPECT: Compare every request
def test_the_prefix_is_stable(agent):
    api = connect()
    agent(api, QUESTION, say_yes)
    agent(api, "Hello", say_yes)
    first, *rest = api.trace.requests
    assert (rest[-1]["tools"], rest[-1]["system"]) == (first["tools"], first["system"])


# %%
### WRONG ANSWER: compares only the tools' names
### EXPECT: Compare whole definitions
def test_the_prefix_is_stable(agent):
    api = connect()
    agent(api, QUESTION, say_yes)
    agent(api, "Hello", say_yes)
    first, *rest = api.trace.requests
    for each in rest:
        assert each["system"] == first["system"]
        assert [tool["name"] for tool in each["tools"]] == [tool["name"] for tool in first["tools"]]


# %%
### RIGHT ANSWER: counts the different prefixes
def test_the_prefix_is_stable(agent):
    api = connect()
    for text in [QUESTION, "Hello"]:
        agent(api, text, say_no)
    assert len({str([each["tools"], each["system"]]) for each in api.trace.requests}) == 1


# %% [markdown]
# ## scorer


# %%
### WRONG ANSWER: counts loads
### EXPECT: the verdict is wrong
def score(trials):
    return sum(t["loaded"] for t in trials)


# %%
### WRONG ANSWER: counts a lucky guess
### EXPECT: so it is a guess
def score(trials):
    return sum(t["answer"].lstrip("* ").lower().startswith(t["due"].lower()) for t in trials)


# %%
### WRONG ANSWER: demands that the skill loads
### EXPECT: even with no skill
def score(trials):
    return sum(t["loaded"] and t["ran"] and t["answer"].startswith(t["due"]) for t in trials)


# %%
### WRONG ANSWER: finds the verdict anywhere
### EXPECT: opens with another verdict
def score(trials):
    return sum(t["ran"] and t["due"].lower() in t["answer"].lower() for t in trials)


# %%
### WRONG ANSWER: minds letter case
### EXPECT: letter case does not matter
def score(trials):
    return sum(t["ran"] and t["answer"].startswith(t["due"]) for t in trials)


# %%
### WRONG ANSWER: trips over bold type
### EXPECT: stars do not matter
def score(trials):
    return sum(t["ran"] and t["answer"].lower().startswith(t["due"].lower()) for t in trials)


# %%
### WRONG ANSWER: returns a share
### EXPECT: Return the count
def score(trials):
    right = [t for t in trials if t["answer"].lstrip("* ").lower().startswith(t["due"].lower())]
    return sum(t["ran"] for t in right) / len(trials)


# %%
### RIGHT ANSWER: removes every star
def score(trials):
    count = 0
    for trial in trials:
        text = trial["answer"].replace("*", "").strip().upper()
        if trial["ran"] and text.startswith(trial["due"].upper()):
            count += 1
    return count


# %%
### WRONG ANSWER: stops at the first space after a star
### EXPECT: spaces and stars do not matter
def score(trials):
    openings = [trial["answer"].strip().lstrip("*").lower() for trial in trials]
    pairs = zip(trials, openings, strict=True)
    return sum(t["ran"] and opening.startswith(t["due"].lower()) for t, opening in pairs)
