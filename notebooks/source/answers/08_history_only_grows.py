# %% [markdown]
# ## keep-skill


# %%
### WRONG ANSWER: returns the first result, whichever skill it holds
### EXPECT: and no result with the body of
def body_in(messages, name):
    for message in messages:
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block["type"] == "tool_result" and block["content"].startswith("<skill"):
                return block["content"]


# %%
### WRONG ANSWER: takes any result that names the skill
### EXPECT: a result that only names
def body_in(messages, name):
    for message in messages:
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block["type"] == "tool_result" and name in block["content"]:
                return block["content"]


# %%
### WRONG ANSWER: leaves the closing quote off the tag
### EXPECT: -2, and no result
def body_in(messages, name):
    for message in messages:
        for block in message["content"] if isinstance(message["content"], list) else []:
            if block.get("content", "").startswith(f'<skill name="{name}'):
                return block["content"]


# %%
### WRONG ANSWER: finds the tag anywhere in a result
### EXPECT: quotes the tag in mid-text
def body_in(messages, name):
    for message in messages:
        for block in message["content"] if isinstance(message["content"], list) else []:
            if f'<skill name="{name}">' in block.get("content", ""):
                return block["content"]


# %%
### WRONG ANSWER: looks only at a message's first block
### EXPECT: in one message with
def body_in(messages, name):
    for block in (each["content"][0] for each in messages if isinstance(each["content"], list)):
        if block.get("content", "").startswith(f'<skill name="{name}">'):
            return block["content"]


# %%
### WRONG ANSWER: takes a text block for a result
### EXPECT: a text block that starts with the tag
def body_in(messages, name):
    for message in messages:
        for block in message["content"] if isinstance(message["content"], list) else []:
            text = block.get("content") or block.get("text", "")
            if text.startswith(f'<skill name="{name}">'):
                return text


# %%
### RIGHT ANSWER: collects the results, and searches from the end
def body_in(messages, name):
    blocks = [b for m in messages if isinstance(m["content"], list) for b in m["content"]]
    texts = [block["content"] for block in blocks if block["type"] == "tool_result"]
    return next((text for text in texts[::-1] if text.startswith(f'<skill name="{name}">')), None)


# %%
### RIGHT ANSWER: follows the calls' ids
def body_in(messages, name):
    blocks = [b for m in messages for b in m["content"] if isinstance(b, dict)]
    ids = [block["id"] for block in blocks if block.get("input") == {"name": name}]
    for block in blocks:
        if block.get("tool_use_id") in ids and block["content"].startswith("<skill "):
            return block["content"]


# %% [markdown]
# ## safe-cut


# %%
### WRONG ANSWER: takes any user message for the start of a turn
### EXPECT: parts a result from its call
def safe_tail(messages, limit):
    tail = messages[-limit:] if limit else []
    while tail and tail[0]["role"] != "user":
        tail = tail[1:]
    return tail


# %%
### WRONG ANSWER: expects the user's words to be a text
### EXPECT: A longer tail fits
def safe_tail(messages, limit):
    tail = messages[-limit:] if limit else []
    while tail and not (tail[0]["role"] == "user" and isinstance(tail[0]["content"], str)):
        tail = tail[1:]
    return tail


# %%
### WRONG ANSWER: forgets the role
### EXPECT: starts with an assistant message
def safe_tail(messages, limit):
    tail = messages[-limit:] if limit else []
    while tail and "tool_use_id" in str(tail[0]):
        tail = tail[1:]
    return tail


# %%
### WRONG ANSWER: slices from -0
### EXPECT: over the limit
def safe_tail(messages, limit):
    tail = messages[-limit:]
    while tail and (tail[0]["role"] != "user" or "tool_use_id" in str(tail[0])):
        tail = tail[1:]
    return tail


# %%
### WRONG ANSWER: keeps only the last turn
### EXPECT: A longer tail fits
def safe_tail(messages, limit):
    for size in range(1, min(limit, len(messages)) + 1):
        if messages[-size]["role"] == "user" and "tool_use_id" not in str(messages[-size]):
            return messages[-size:]
    return []


# %%
### RIGHT ANSWER: drops messages from the front, in place
def safe_tail(messages, limit):
    def starts_turn(message):
        kinds = [block["type"] for block in message["content"] if isinstance(block, dict)]
        return message["role"] == "user" and "tool_result" not in kinds

    while messages and (len(messages) > limit or not starts_turn(messages[0])):
        messages.pop(0)
    return messages


# %%
### RIGHT ANSWER: takes the longest of all the safe tails
def safe_tail(messages, limit):
    tails = [
        messages[n:]
        for n, message in enumerate(messages)
        if message["role"] == "user"
        and not any(isinstance(b, dict) and "tool_use_id" in b for b in message["content"])
    ]
    return max((tail for tail in tails if len(tail) <= limit), key=len, default=[])


# %% [markdown]
# ## memory-index


# %%
### WRONG ANSWER: keeps whichever entries come first
### EXPECT: keep those that expire last
def memory_index(entries, today, limit):
    fresh = [name for name in entries if today <= entries[name]["expires"]]
    return "\n".join(f"- {name}: {entries[name]['about']}" for name in fresh[:limit])


# %%
### WRONG ANSWER: puts the entries themselves in the index
### EXPECT: stays out until the model asks
def memory_index(entries, today, limit):
    return "\n".join(f"- {name}: {entry['text']}" for name, entry in entries.items())


# %%
### WRONG ANSWER: sorts by name
### EXPECT: keep those that expire last
def memory_index(entries, today, limit):
    fresh = sorted((name for name in entries if today <= entries[name]["expires"]), reverse=True)
    return "\n".join(f"- {name}: {entries[name]['about']}" for name in fresh[:limit])


# %%
### WRONG ANSWER: drops an entry on its last day
### EXPECT: which did not expire before today
def memory_index(entries, today, limit):
    fresh = [name for name in entries if today < entries[name]["expires"]]
    fresh.sort(key=lambda name: entries[name]["expires"], reverse=True)
    return "\n".join(f"- {name}: {entries[name]['about']}" for name in fresh[:limit])


# %%
### WRONG ANSWER: keeps expired entries
### EXPECT: expired before today
def memory_index(entries, today, limit):
    names = sorted(entries, key=lambda name: entries[name]["expires"], reverse=True)
    return "\n".join(f"- {name}: {entries[name]['about']}" for name in names[:limit])


# %%
### WRONG ANSWER: leaves out the dash
### EXPECT: is not “- name: about”
def memory_index(entries, today, limit):
    fresh = [name for name in entries if today <= entries[name]["expires"]]
    fresh.sort(key=lambda name: entries[name]["expires"], reverse=True)
    return "\n".join(f"{name}: {entries[name]['about']}" for name in fresh[:limit])


# %%
### RIGHT ANSWER: has a heading, and lists by name
def memory_index(entries, today, limit):
    from heapq import nlargest

    latest = nlargest(limit, entries, key=lambda name: entries[name]["expires"])
    fresh = sorted(name for name in latest if entries[name]["expires"] >= today)
    return "\n".join(["Memory index:", *(f"- {name}: {entries[name]['about']}" for name in fresh)])


# %%
### RIGHT ANSWER: deletes the soonest to expire, and ends each line
def memory_index(entries, today, limit):
    while entries:
        soonest = min(entries, key=lambda name: entries[name]["expires"])
        if len(entries) <= limit and entries[soonest]["expires"] >= today:
            break
        del entries[soonest]
    return "".join(f"- {name}: {entry['about']}\n" for name, entry in entries.items())
