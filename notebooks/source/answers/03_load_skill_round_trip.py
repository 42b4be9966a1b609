# %% [markdown]
# ## loader


# %%
### WRONG ANSWER: cuts a long body
### EXPECT: It should raise ValueError
def load_body(files, name, limit):
    if name not in files:
        raise ValueError(f"No skill {name}")
    return files[name].read_text(encoding="utf-8").split("---", 2)[2][:limit]


# %%
### WRONG ANSWER: returns the error
### EXPECT: Use raise, not return
def load_body(files, name, limit):
    if name not in files:
        return ValueError(f"No skill {name}")
    body = files[name].read_text(encoding="utf-8").split("\n---\n", 1)[1]
    return ValueError(f"{name} is too long") if len(body) > limit else body


# %%
### WRONG ANSWER: lets KeyError out
### EXPECT: raised KeyError('pea-soup'), not ValueError
def load_body(files, name, limit):
    body = files[name].read_text(encoding="utf-8").split("\n---\n", 1)[1]
    if len(body) > limit:
        raise ValueError(f"{name} is too long")
    return body


# %%
### WRONG ANSWER: stops at a --- line in the body
### EXPECT: Returned: 'Wash fruit.'
def load_body(files, name, limit):
    if name not in files:
        raise ValueError(f"No skill {name}")
    text = files[name].read_text(encoding="utf-8")
    body = text.split("\n---\n")[1]
    if len(body) > limit:
        raise ValueError(f"{name} is too long")
    return body


# %%
### WRONG ANSWER: refuses a body of exactly the limit
### EXPECT: not more than a limit of 11
def load_body(files, name, limit):
    if name not in files:
        raise ValueError(f"No skill {name}")
    text = files[name].read_text(encoding="utf-8")
    body = text.split("\n---\n", 1)[1]
    if len(body) >= limit:
        raise ValueError(f"{name} is too long")
    return body


# %%
### WRONG ANSWER: counts the header too
### EXPECT: It should come back whole
def load_body(files, name, limit):
    if name not in files:
        raise ValueError(f"No skill {name}")
    text = files[name].read_text(encoding="utf-8")
    body = text.split("\n---\n", 1)[1]
    if len(text) > limit:
        raise ValueError(f"{name} is too long")
    return body


# %%
### WRONG ANSWER: counts bytes
### EXPECT: The body of custard
def load_body(files, name, limit):
    if name not in files:
        raise ValueError(f"No skill {name}")
    text = files[name].read_text(encoding="utf-8")
    body = text.split("\n---\n", 1)[1]
    if len(body.encode()) > limit:
        raise ValueError(f"{name} is too long")
    return body


# %%
### WRONG ANSWER: does not name the skill
### EXPECT: Name green-tea in the message
def load_body(files, name, limit):
    if name not in files:
        raise ValueError(f"No skill {name}")
    text = files[name].read_text(encoding="utf-8")
    body = text.split("\n---\n", 1)[1]
    if len(body) > limit:
        raise ValueError("Too long")
    return body


# %%
### RIGHT ANSWER: goes by lines, with one message for both faults
def load_body(files, name, limit):
    if name in files:
        lines = files[name].read_text(encoding="utf-8").splitlines()
        body = "\n".join(lines[lines.index("---", 1) + 1 :])
        if len(body) <= limit:
            return body
    raise ValueError(f"{name!r} is unknown or too long")


# %%
### RIGHT ANSWER: keeps the line break before the body
def load_body(files, name, limit):
    try:
        _, _, body = files[name].read_text(encoding="utf-8").split("---", 2)
    except KeyError:
        raise ValueError("Unknown skill: " + name) from None
    if len(body) > limit:
        raise ValueError("Too long: " + name)
    return body


# %% [markdown]
# ## pair


# %%
### WRONG ANSWER: an error that looks like a body
### EXPECT: takes the message for a body
def result_for(call, load):
    try:
        content = load(call["input"]["name"])
    except ValueError as error:
        content = str(error)
    return {"type": "tool_result", "tool_use_id": call["id"], "content": content}


# %%
### WRONG ANSWER: lets the error out
### EXPECT: Return an error result instead
def result_for(call, load):
    content = load(call["input"]["name"])
    return {"type": "tool_result", "tool_use_id": call["id"], "content": content}


# %%
### WRONG ANSWER: loads the tool's name
### EXPECT: It was called with ['load_skill']
def result_for(call, load):
    return {"type": "tool_result", "tool_use_id": call["id"], "content": load(call["name"])}


# %%
### WRONG ANSWER: a message of its own
### EXPECT: should be the error's message
def result_for(call, load):
    block = {"type": "tool_result", "tool_use_id": call["id"]}
    try:
        return {**block, "content": load(call["input"]["name"])}
    except ValueError:
        return {**block, "content": "There is no skill named that.", "is_error": True}


# %%
### WRONG ANSWER: keeps the call's own fields
### EXPECT: no such keys as ['id', 'input', 'name']
def result_for(call, load):
    block = {**call, "type": "tool_result", "tool_use_id": call["id"]}
    try:
        return {**block, "content": load(call["input"]["name"])}
    except ValueError as error:
        return {**block, "content": str(error), "is_error": True}


# %%
### RIGHT ANSWER: always says whether it failed
def result_for(call, load):
    try:
        text, failed = load(**call["input"]), False
    except ValueError as error:
        text, failed = error.args[0], True
    return {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": failed}


# %%
### RIGHT ANSWER: content as blocks
def result_for(call, load):
    block = {"type": "tool_result", "tool_use_id": call["id"]}
    try:
        text = load(call["input"]["name"])
    except ValueError as error:
        text, block["is_error"] = str(error), True
    return block | {"content": [{"type": "text", "text": text}]}


# %% [markdown]
# ## repair


# %%
### WRONG ANSWER: only sorts the blocks
### EXPECT: The API still refuses
def repair(calls, blocks):
    return sorted(blocks, key=lambda block: block["type"] != "tool_result")


# %%
### WRONG ANSWER: leaves the texts first
### EXPECT: The API still refuses
def repair(calls, blocks):
    found = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
    lost = {"type": "tool_result", "content": "Lost.", "is_error": True}
    results = [found.get(call["id"], {**lost, "tool_use_id": call["id"]}) for call in calls]
    texts = [block for block in blocks if block["type"] == "text"]
    return texts + results


# %%
### WRONG ANSWER: keeps only one text
### EXPECT: Keep every text
def repair(calls, blocks):
    found = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
    lost = {"type": "tool_result", "content": "Lost.", "is_error": True}
    results = [found.get(call["id"], {**lost, "tool_use_id": call["id"]}) for call in calls]
    texts = [block for block in blocks if block["type"] == "text"]
    return results + texts[:1]


# %%
### WRONG ANSWER: makes up a result that looks like a success
### EXPECT: needs one with "is_error": True
def repair(calls, blocks):
    found = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
    lost = {"type": "tool_result", "content": "Lost."}
    results = [found.get(call["id"], {**lost, "tool_use_id": call["id"]}) for call in calls]
    texts = [block for block in blocks if block["type"] == "text"]
    return results + texts


# %%
### WRONG ANSWER: makes up an empty error
### EXPECT: content cannot be empty
def repair(calls, blocks):
    found = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
    lost = {"type": "tool_result", "content": "", "is_error": True}
    results = [found.get(call["id"], {**lost, "tool_use_id": call["id"]}) for call in calls]
    texts = [block for block in blocks if block["type"] == "text"]
    return results + texts


# %%
### WRONG ANSWER: takes an error result for a bad one
### EXPECT: so keep it as it is
def repair(calls, blocks):
    found = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
    found = {key: block for key, block in found.items() if not block.get("is_error")}
    lost = {"type": "tool_result", "content": "Lost.", "is_error": True}
    results = [found.get(call["id"], {**lost, "tool_use_id": call["id"]}) for call in calls]
    texts = [block for block in blocks if block["type"] == "text"]
    return results + texts


# %%
### WRONG ANSWER: turns a stray result into a text
### EXPECT: is still there. Drop it
def repair(calls, blocks):
    found = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
    lost = {"type": "tool_result", "content": "Lost.", "is_error": True}
    results = [found.get(call["id"], {**lost, "tool_use_id": call["id"]}) for call in calls]
    texts = [block for block in blocks if block["type"] == "text"]
    strays = [block for block in found.values() if block not in results]
    return results + texts + [{"type": "text", "text": block["content"]} for block in strays]


# %%
### RIGHT ANSWER: keeps the results in the order they came
def repair(calls, blocks):
    waiting, results, texts = {call["id"] for call in calls}, [], []
    for block in blocks:
        if block["type"] == "text":
            texts.append(block)
        elif block["tool_use_id"] in waiting:
            waiting.remove(block["tool_use_id"])
            results.append(block)
    lost = {"type": "tool_result", "content": "No result.", "is_error": True}
    return results + [{**lost, "tool_use_id": each} for each in sorted(waiting)] + texts


# %%
### RIGHT ANSWER: repairs the list in place
def repair(calls, blocks):
    ids = [call["id"] for call in calls]
    blocks[:] = [b for b in blocks if b["type"] == "text" or b["tool_use_id"] in ids]
    for each in ids:
        if not any(block.get("tool_use_id") == each for block in blocks):
            lost = {"type": "tool_result", "tool_use_id": each, "content": "?", "is_error": True}
            blocks.append(lost)
    blocks.sort(key=lambda block: block["type"] == "text")
    return blocks


# %% [markdown]
# ## own-skills


# %%
### WRONG ANSWER: sends the bodies in system
### EXPECT: went out before the model asked
def with_skills(client, text, tools, skills):
    def load_skill(name):
        """Get the body of a skill from the catalog."""
        return skills[name]["body"]

    return loop(client, text, [*tools, load_skill], system=str(skills))


# %%
### WRONG ANSWER: returns the whole dict
### EXPECT: should hold its whole body
def with_skills(client, text, tools, skills):
    def load_skill(name):
        return skills[name]

    catalog = {name: skill["description"] for name, skill in skills.items()}
    return loop(client, text, [*tools, load_skill], system=str(catalog))


# %%
### WRONG ANSWER: lists only the names
### EXPECT: and its description
def with_skills(client, text, tools, skills):
    def load_skill(name):
        """Get the body of a skill from the catalog."""
        return skills[name]["body"]

    return loop(client, text, [*tools, load_skill], system=", ".join(skills))


# %%
### WRONG ANSWER: drops the other tools
### EXPECT: Offer each of tools
def with_skills(client, text, tools, skills):
    def load_skill(name):
        """Get the body of a skill from the catalog."""
        return skills[name]["body"]

    catalog = "".join(f"\n- {name}: {skill['description']}" for name, skill in skills.items())
    return loop(client, text, [load_skill], system=catalog)


# %%
### WRONG ANSWER: adds to the caller's list
### EXPECT: The list tools has changed
def with_skills(client, text, tools, skills):
    def load_skill(name):
        """Get the body of a skill from the catalog."""
        return skills[name]["body"]

    catalog = "".join(f"\n- {name}: {skill['description']}" for name, skill in skills.items())
    tools.append(load_skill)
    return loop(client, text, tools, system=catalog)


# %%
### WRONG ANSWER: answers an unknown name as if it had worked
### EXPECT: Let load_skill raise
def with_skills(client, text, tools, skills):
    def load_skill(name):
        return skills[name]["body"] if name in skills else "No such skill."

    catalog = "".join(f"\n- {name}: {skill['description']}" for name, skill in skills.items())
    return loop(client, text, [*tools, load_skill], system=catalog)


# %%
### WRONG ANSWER: forgets to return
### EXPECT: Return that, not None
def with_skills(client, text, tools, skills):
    def load_skill(name):
        """Get the body of a skill from the catalog."""
        return skills[name]["body"]

    catalog = "".join(f"\n- {name}: {skill['description']}" for name, skill in skills.items())
    loop(client, text, [*tools, load_skill], system=catalog)


# %%
### RIGHT ANSWER: a message of its own, and the body in a tag
def with_skills(client, text, tools, skills):
    def load_skill(name):
        if name not in skills:
            raise ValueError(f"Choose from {list(skills)}.")
        return f'<skill name="{name}">{skills[name]["body"]}</skill>'

    lines = [f"{name} ({skills[name]['description']})" for name in sorted(skills)]
    return loop(client, text, tools + [load_skill], "\n".join(lines))


# %%
### RIGHT ANSWER: a catalog in JSON
def with_skills(client, text, tools, skills):
    def load_skill(name):
        """Get the body of a skill from the catalog."""
        return skills[name]["body"]

    catalog = {name: skill["description"] for name, skill in skills.items()}
    return loop(client, text, [load_skill, *tools], system=f"You can load: {catalog}")


# %%
### WRONG ANSWER: makes a Tool of the loader
### EXPECT: Give loop plain functions, with no Tool or Subagent
def with_skills(client, text, tools, skills):
    from lessonlib import Tool

    @Tool
    def load_skill(name: str):
        """Get the body of a skill from the catalog."""
        return skills[name]["body"]

    return loop(client, text, [*tools, load_skill])
