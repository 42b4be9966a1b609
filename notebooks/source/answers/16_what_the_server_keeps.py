# %% [markdown]
# ## signed-cut


# %%
### WRONG ANSWER: cuts as lesson 8 did
### EXPECT: A thinking block is still there
def cut(messages, start, summary):
    return [{"role": "user", "content": summary}, *messages[start:]]


# %%
### WRONG ANSWER: forgets redacted thinking
### EXPECT: A redacted_thinking block is still there
def cut(messages, start, summary):
    shorter = [{"role": "user", "content": summary}]
    for message in messages[start:]:
        content = message["content"]
        if isinstance(content, list):
            content = [block for block in content if block["type"] != "thinking"]
        if content:
            shorter.append({**message, "content": content})
    return shorter


# %%
### WRONG ANSWER: drops the first block of each reply
### EXPECT: You lost this assistant block
def cut(messages, start, summary):
    shorter = [{"role": "user", "content": summary}]
    for message in messages[start:]:
        is_reply = message["role"] == "assistant"
        shorter.append({**message, "content": message["content"][is_reply:]})
    return shorter


# %%
### WRONG ANSWER: leaves an empty message
### EXPECT: you left it empty
def cut(messages, start, summary):
    shorter = [{"role": "user", "content": summary}]
    for message in messages[start:]:
        content = message["content"]
        if isinstance(content, list):
            content = [block for block in content if "thinking" not in block["type"]]
        shorter.append({**message, "content": content})
    return shorter


# %%
### WRONG ANSWER: strips the caller's own messages
### EXPECT: You changed `messages` itself
def cut(messages, start, summary):
    for message in messages[start:]:
        if isinstance(message["content"], list):
            message["content"] = [b for b in message["content"] if "thinking" not in b["type"]]
    return [{"role": "user", "content": summary}, *(m for m in messages[start:] if m["content"])]


# %%
### WRONG ANSWER: strips the thinking, but cuts nothing
### EXPECT: after the summary, in their order
def cut(messages, start, summary):
    shorter = [{"role": "user", "content": summary}]
    for message in messages:
        content = message["content"]
        if isinstance(content, list):
            content = [block for block in content if "thinking" not in block["type"]]
        if content:
            shorter.append({**message, "content": content})
    return shorter


# %%
### RIGHT ANSWER: works on a copy, and tags the summary
def cut(messages, start, summary):
    kept = deepcopy(messages[start:])
    for message in kept:
        if not isinstance(message["content"], str):
            message["content"] = [b for b in message["content"] if "thinking" not in b["type"]]
    opening = {"role": "user", "content": f"<summary>{summary}</summary>"}
    return [opening, *(message for message in kept if message["content"])]


# %%
### RIGHT ANSWER: makes every content a list, and joins neighbours of one role
def cut(messages, start, summary):
    shorter = [{"role": "user", "content": [{"type": "text", "text": summary}]}]
    for message in messages[start:]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"].endswith("thinking"):
                continue
            if shorter[-1]["role"] != message["role"]:
                shorter.append({"role": message["role"], "content": []})
            shorter[-1]["content"].append(block)
    return shorter


# %%
### WRONG ANSWER: keeps only the kinds of block that it knows
### EXPECT: which is not thinking
def cut(messages, start, summary):
    history = [{"role": "user", "content": summary}]
    for message in messages[start:]:
        kept = message["content"]
        if isinstance(kept, list):
            kept = [block for block in kept if block["type"] in ("text", "tool_use", "tool_result")]
        if kept:
            history.append({"role": message["role"], "content": kept})
    return history


# %% [markdown]
# ## protect-loader


# %%
### WRONG ANSWER: replaces the exclusions
### EXPECT: Keep the exclusions that were there
def protect(edits, loader):
    return [{**e, "exclude_tools": [loader]} if "tool_uses" in e["type"] else e for e in edits]


# %%
### WRONG ANSWER: adds the field to every edit
### EXPECT: clears no results
def protect(edits, loader):
    return [{**e, "exclude_tools": sorted({*e.get("exclude_tools", []), loader})} for e in edits]


# %%
### WRONG ANSWER: copies each edit, but not its list
### EXPECT: You changed `edits` itself
def protect(edits, loader):
    safer = [dict(edit) for edit in edits]
    for edit in safer:
        if "tool_uses" in edit["type"] and loader not in edit.get("exclude_tools", []):
            edit.setdefault("exclude_tools", []).append(loader)
    return safer


# %%
### WRONG ANSWER: adds the loader again
### EXPECT: twice
def protect(edits, loader):
    safer = deepcopy(edits)
    for edit in safer:
        if "tool_uses" in edit["type"]:
            edit.setdefault("exclude_tools", []).append(loader)
    return safer


# %%
### WRONG ANSWER: knows only our own loader
### EXPECT: can still be cleared
def protect(edits, loader):
    safer = deepcopy(edits)
    for edit in safer:
        if "tool_uses" in edit["type"]:
            edit["exclude_tools"] = sorted({*edit.get("exclude_tools", []), "load_skill"})
    return safer


# %%
### WRONG ANSWER: turns clearing off
### EXPECT: Expected the same edits
def protect(edits, loader):
    return [edit for edit in edits if "tool_uses" not in edit["type"]]


# %%
### RIGHT ANSWER: takes the union of two sets
def protect(edits, loader):
    def protected(edit):
        return {**edit, "exclude_tools": sorted({loader, *edit.get("exclude_tools", [])})}

    return [protected(e) if e["type"].startswith("clear_tool_uses") else e for e in edits]


# %%
### RIGHT ANSWER: puts the loader first
def protect(edits, loader):
    safer = []
    for edit in edits:
        if "clear_tool_uses" in edit["type"]:
            rest = [name for name in edit.get("exclude_tools", []) if name != loader]
            edit = edit | {"exclude_tools": [loader, *rest]}
        safer.append(edit)
    return safer


# %% [markdown]
# ## true-bill


# %%
### WRONG ANSWER: reads only the top level
### EXPECT: whose top level is zero
def true_bill(usages):
    return {kind: sum(usage.get(kind) or 0 for usage in usages) for kind in KINDS}


# %%
### WRONG ANSWER: adds the iterations to the top level
### EXPECT: which the top level repeats
def true_bill(usages):
    parts = [part for usage in usages for part in [usage, *(usage.get("iterations") or [])]]
    return {kind: sum(part.get(kind) or 0 for part in parts) for kind in KINDS}


# %%
### WRONG ANSWER: reads only the first iteration
### EXPECT: a summary and then a message
def true_bill(usages):
    parts = [(usage.get("iterations") or [usage])[0] for usage in usages]
    return {kind: sum(part.get(kind) or 0 for part in parts) for kind in KINDS}


# %%
### WRONG ANSWER: reads only iterations
### EXPECT: an ordinary reply
def true_bill(usages):
    parts = [part for usage in usages for part in usage.get("iterations") or []]
    return {kind: sum(part.get(kind) or 0 for part in parts) for kind in KINDS}


# %%
### WRONG ANSWER: takes None for a number
### EXPECT: a count of None
def true_bill(usages):
    parts = [part for usage in usages for part in usage.get("iterations") or [usage]]
    return {kind: sum(part.get(kind, 0) for part in parts) for kind in KINDS}


# %%
### RIGHT ANSWER: lists the parts first
def true_bill(usages):
    parts = [part for usage in usages for part in usage.get("iterations") or [usage]]
    return {kind: sum(part.get(kind) or 0 for part in parts) for kind in KINDS}


# %%
### RIGHT ANSWER: adds the summaries to the top level
def true_bill(usages):
    parts = list(usages)
    for usage in usages:
        parts += [part for part in usage.get("iterations") or [] if part["type"] != "message"]
    return {kind: sum(part.get(kind) or 0 for part in parts) for kind in KINDS}
