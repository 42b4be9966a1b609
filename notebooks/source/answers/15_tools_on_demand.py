# %% [markdown]
# ## search


# %%
### WRONG ANSWER: does not rank
### EXPECT: Expected the best first
def best_search(query, tools, limit=2):
    return crude_search(query, tools)[:limit]


# %%
### WRONG ANSWER: returns names
### EXPECT: Each block must be exactly
def best_search(query, tools, limit=2):
    return [block["tool_name"] for block in crude_search(query, tools)][:limit]


# %%
### WRONG ANSWER: takes a false defer_loading for a true one
### EXPECT: is resident already
def best_search(query, tools, limit=2):
    found = [tool for tool in matching(query, tools) if "defer_loading" in tool]
    found.sort(key=lambda tool: -len(keywords(query) & keywords(tool["description"])))
    return [{"type": "tool_reference", "tool_name": tool["name"]} for tool in found[:limit]]


# %%
### WRONG ANSWER: fills up with tools that do not match
### EXPECT: shares no keyword
def best_search(query, tools, limit=2):
    found = [tool for tool in tools if tool.get("defer_loading")]
    found.sort(key=lambda tool: -len(keywords(query) & keywords(tool["description"])))
    return [{"type": "tool_reference", "tool_name": tool["name"]} for tool in found[:limit]]


# %%
### WRONG ANSWER: sorts the request's own list
### EXPECT: You also changed `tools`
def best_search(query, tools, limit=2):
    tools.sort(key=lambda tool: -len(keywords(query) & keywords(tool["description"])))
    return crude_search(query, tools)[:limit]


# %%
### WRONG ANSWER: cuts before it leaves out the residents
### EXPECT: It misses a match
def best_search(query, tools, limit=2):
    ranked = sorted(tools, key=lambda tool: -len(keywords(query) & keywords(tool["description"])))
    return crude_search(query, ranked[:limit])


# %%
### WRONG ANSWER: ignores the limit
### EXPECT: more than the limit
def best_search(query, tools, limit=2):
    ranked = sorted(tools, key=lambda tool: -len(keywords(query) & keywords(tool["description"])))
    return crude_search(query, ranked)


# %%
### RIGHT ANSWER: ranks, and lets the crude search do the rest
def best_search(query, tools, limit=2):
    ranked = sorted(tools, key=lambda tool: -len(keywords(query) & keywords(tool["description"])))
    return crude_search(query, ranked)[:limit]


# %%
### RIGHT ANSWER: breaks ties by name
def best_search(query, tools, limit=2):
    from heapq import nlargest

    scored = [
        (len(keywords(tool["description"]) & keywords(query)), tool["name"])
        for tool in tools
        if tool.get("defer_loading")
    ]
    best = nlargest(limit, scored)
    return [{"tool_name": name, "type": "tool_reference"} for score, name in best if score]


# %% [markdown]
# ## residents


# %%
### WRONG ANSWER: counts calls
### EXPECT: Count conversations, not calls
def choose_residents(log, limit):
    names = [name for calls in log for name in calls if name != "find_tools"]
    return sorted(sorted(set(names)), key=names.count, reverse=True)[:limit]


# %%
### WRONG ANSWER: gives the search tool a place
### EXPECT: Leave out find_tools
def choose_residents(log, limit):
    names = [name for calls in log for name in set(calls)]
    return sorted(sorted(set(names)), key=names.count, reverse=True)[:limit]


# %%
### WRONG ANSWER: drops the search tool after the cut
### EXPECT: The limit leaves room
def choose_residents(log, limit):
    names = [name for calls in log for name in set(calls)]
    best = sorted(sorted(set(names)), key=names.count, reverse=True)[:limit]
    return [name for name in best if name != "find_tools"]


# %%
### WRONG ANSWER: keeps the least used
### EXPECT: But more conversations used
def choose_residents(log, limit):
    names = [name for calls in log for name in set(calls) if name != "find_tools"]
    return sorted(sorted(set(names)), key=names.count)[:limit]


# %%
### WRONG ANSWER: slices from -0
### EXPECT: more than the limit
def choose_residents(log, limit):
    names = [name for calls in log for name in set(calls) if name != "find_tools"]
    return sorted(sorted(set(names)), key=names.count)[-limit:]


# %%
### WRONG ANSWER: returns the counts too
### EXPECT: Expected a list of names
def choose_residents(log, limit):
    from collections import Counter

    used = Counter(name for calls in log for name in set(calls) if name != "find_tools")
    return used.most_common(limit)


# %%
### RIGHT ANSWER: uses a Counter, and returns a set
def choose_residents(log, limit):
    from collections import Counter

    used = Counter(name for calls in log for name in set(calls))
    del used["find_tools"]
    return {name for name, _ in used.most_common(limit)}


# %%
### RIGHT ANSWER: drops the least used, one at a time
def choose_residents(log, limit):
    names = sorted(set().union(*log) - {"find_tools"})
    while len(names) > limit:
        names.remove(min(names, key=lambda name: sum(name in calls for calls in log)))
    return names


# %% [markdown]
# ## new-rule


# %%
### WRONG ANSWER: edits the top-level system
### EXPECT: cached tokens
def with_rule(chat, rule, takes_system):
    return {**chat, "system": chat["system"] + rule}


# %%
### WRONG ANSWER: sends a system message to every model
### EXPECT: Unexpected role
def with_rule(chat, rule, takes_system):
    return {**chat, "messages": [*chat["messages"], {"role": "system", "content": rule}]}


# %%
### WRONG ANSWER: never uses a system message
### EXPECT: with the role 'system'
def with_rule(chat, rule, takes_system):
    return {**chat, "messages": [*chat["messages"], {"role": "user", "content": rule}]}


# %%
### WRONG ANSWER: puts the rule ahead of the last message
### EXPECT: the API refused it
def with_rule(chat, rule, takes_system):
    chat["messages"].insert(-1, {"role": "system" if takes_system else "user", "content": rule})
    return chat


# %%
### WRONG ANSWER: replaces the user's words
### EXPECT: a block was lost
def with_rule(chat, rule, takes_system):
    if takes_system:
        chat["messages"].append({"role": "system", "content": rule})
    else:
        chat["messages"][-1]["content"] = [{"type": "text", "text": rule}]
    return chat


# %%
### WRONG ANSWER: returns only the messages
### EXPECT: expected a whole chat
def with_rule(chat, rule, takes_system):
    return [*chat["messages"], {"role": "system" if takes_system else "user", "content": rule}]


# %%
### WRONG ANSWER: sends the lesson's rule
### EXPECT: no new block carries the rule
def with_rule(chat, rule, takes_system):
    return {**chat, "messages": [*chat["messages"], {"role": "system", "content": "Post nothing."}]}


# %%
### RIGHT ANSWER: adds a second user message, which the API joins to the first
def with_rule(chat, rule, takes_system):
    chat["messages"].append({"role": "system" if takes_system else "user", "content": rule})
    return chat


# %%
### RIGHT ANSWER: uses blocks, and tags the rule as a reminder
def with_rule(chat, rule, takes_system):
    last = chat["messages"][-1]
    if isinstance(last["content"], str):
        last["content"] = [{"type": "text", "text": last["content"]}]
    if takes_system:
        chat["messages"].append({"role": "system", "content": [{"type": "text", "text": rule}]})
    else:
        reminder = f"<system-reminder>{rule}</system-reminder>"
        last["content"].append({"type": "text", "text": reminder})
    return chat
