# %% [markdown]
# ## opening


# %%
### WRONG ANSWER: marks the end of the message
### EXPECT: the last steady block ends
def first_message(steady, facts, words):
    blocks = [block(f"<system-reminder>{text}</system-reminder>") for text in steady + facts]
    return {"role": "user", "content": [*blocks, block(words, MARK)]}


# %%
### WRONG ANSWER: marks every steady block
### EXPECT: Expected one, on content[1]
def first_message(steady, facts, words):
    blocks = [block(f"<system-reminder>{text}</system-reminder>", MARK) for text in steady]
    blocks += [block(f"<system-reminder>{text}</system-reminder>") for text in facts]
    return {"role": "user", "content": [*blocks, block(words)]}


# %%
### WRONG ANSWER: counts back from the end, past no facts
### EXPECT: facts=[]
def first_message(steady, facts, words):
    blocks = [block(f"<system-reminder>{text}</system-reminder>") for text in steady + facts]
    for last in blocks[: -len(facts)][-1:]:
        last["cache_control"] = MARK
    return {"role": "user", "content": [*blocks, block(words)]}


# %%
### WRONG ANSWER: leaves the facts untagged
### EXPECT: between <system-reminder> and </system-reminder>
def first_message(steady, facts, words):
    blocks = [block(f"<system-reminder>{text}</system-reminder>") for text in steady]
    blocks[-1]["cache_control"] = MARK
    return {"role": "user", "content": blocks + [block(text) for text in [*facts, words]]}


# %%
### WRONG ANSWER: leaves the words as a bare text
### EXPECT: Expected only text blocks
def first_message(steady, facts, words):
    blocks = [block(f"<system-reminder>{text}</system-reminder>") for text in steady + facts]
    blocks[len(steady) - 1]["cache_control"] = MARK
    return {"role": "user", "content": [*blocks, words]}


# %%
### RIGHT ANSWER: builds it step by step, with no line breaks in the tags
def first_message(steady, facts, words):
    content = []
    for text in steady:
        content.append({"type": "text", "text": "<system-reminder>" + text + "</system-reminder>"})
    content[-1]["cache_control"] = {"type": "ephemeral"}
    for text in facts:
        content.append({"type": "text", "text": "<system-reminder>" + text + "</system-reminder>"})
    return {"role": "user", "content": content + [{"type": "text", "text": words}]}


# %%
### RIGHT ANSWER: one comprehension, and a tuple
def first_message(steady, facts, words):
    blocks = [
        block(f"<system-reminder> {text} </system-reminder>\n", MARK if n == len(steady) else None)
        for n, text in enumerate(steady + facts, 1)
    ]
    return {"role": "user", "content": (*blocks, block(words))}


# %% [markdown]
# ## marks


# %%
### WRONG ANSWER: takes no mark for an empty one
### EXPECT: It had no empty mark
def repair_marks(blocks):
    return [{**each, "cache_control": each.get("cache_control") or MARK} for each in blocks]


# %%
### WRONG ANSWER: overwrites a good mark
### EXPECT: '1h'
def repair_marks(blocks):
    return [{**each, "cache_control": MARK} if "cache_control" in each else each for each in blocks]


# %%
### WRONG ANSWER: repairs only the first
### EXPECT: in place of the empty mark
def repair_marks(blocks):
    for each in blocks:
        if each.get("cache_control") == {}:
            each["cache_control"] = MARK
            break
    return blocks


# %%
### WRONG ANSWER: rebuilds each block, and loses its other keys
### EXPECT: 'citations'
def repair_marks(blocks):
    marks = [each.get("cache_control") for each in blocks]
    return [block(b["text"], MARK if m == {} else m) for b, m in zip(blocks, marks, strict=True)]


# %%
### RIGHT ANSWER: repairs the list in place
def repair_marks(blocks):
    for each in blocks:
        if "cache_control" in each and not each["cache_control"]:
            each["cache_control"].update(MARK)
    return blocks


# %%
### RIGHT ANSWER: goes through each block's keys
def repair_marks(blocks):
    return tuple(
        {key: (value or MARK) if key == "cache_control" else value for key, value in each.items()}
        for each in blocks
    )


# %% [markdown]
# ## slim


# %%
### WRONG ANSWER: keeps the first few tools
### EXPECT: need delegate, read_file, run_main
def slim(settings):
    return {**settings, "tools": settings["tools"][:10]}


# %%
### WRONG ANSWER: cuts everything but the tools
### EXPECT: Cached or not, its tools cost
def slim(settings):
    return {**settings, "system": "Be brief.", "reminders": [], "skills": skills}


# %%
### WRONG ANSWER: drops the skills too
### EXPECT: no request carried the steps of output-check
def slim(settings):
    return {**settings, "tools": settings["tools"][-3:], "skills": None}


# %%
### WRONG ANSWER: drops the approval
### EXPECT: the call must wait for approval
def slim(settings):
    tools = [tool.replace(needs_approval=False) for tool in settings["tools"][-3:]]
    return {**settings, "tools": tools}


# %%
### WRONG ANSWER: takes the tools of another project
### EXPECT: not from the project that settings was made for
def slim(settings):
    return {**settings, "tools": Workspace("project").tools()}


# %%
### WRONG ANSWER: returns only the tools
### EXPECT: Expected a dict of settings
def slim(settings):
    return settings["tools"][-3:]


# %%
### RIGHT ANSWER: keeps every tool, and cuts the manuals in place
def slim(settings):
    for n, tool in enumerate(settings["tools"]):
        settings["tools"][n] = tool.replace(description=tool.description.splitlines()[0])
    return settings


# %%
### RIGHT ANSWER: keeps one skill, and asks at a gate of its own
def slim(settings):
    return {
        "tools": (tool.replace(needs_approval=False) for tool in settings["tools"][-3:]),
        "skills": settings["skills"].only("output-check"),
        "gate": lambda call: "allow" if call.name == "load_skill" else "ask",
    }
