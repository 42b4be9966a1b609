# %% [markdown]
# ## stable-tools


# %%
### WRONG ANSWER: keeps the servers' order
### EXPECT: Sort the whole list
def stable_tools(listings):
    found = []
    for owner, tools in listings.items():
        for tool in tools:
            name, about = f"mcp__{owner}__{tool.name}", tool.description or ""
            found.append({"name": name, "description": about, "input_schema": tool.input_schema})
    return found


# %%
### WRONG ANSWER: sorts each server's tools, but not the servers
### EXPECT: across all servers
def stable_tools(listings):
    found = []
    for owner, tools in listings.items():
        for tool in sorted(tools, key=lambda tool: tool.name):
            name, about = f"mcp__{owner}__{tool.name}", tool.description or ""
            found.append({"name": name, "description": about, "input_schema": tool.input_schema})
    return found


# %%
### WRONG ANSWER: keeps the bare names
### EXPECT: each with its server
def stable_tools(listings):
    found = []
    for tools in listings.values():
        for tool in tools:
            name, about = tool.name, tool.description or ""
            found.append({"name": name, "description": about, "input_schema": tool.input_schema})
    return sorted(found, key=lambda each: each["name"])


# %%
### WRONG ANSWER: sends None as a description
### EXPECT: It should be
def stable_tools(listings):
    found = []
    for owner, tools in listings.items():
        for tool in tools:
            name, about = f"mcp__{owner}__{tool.name}", tool.description
            found.append({"name": name, "description": about, "input_schema": tool.input_schema})
    return sorted(found, key=lambda each: each["name"])


# %%
### WRONG ANSWER: returns the tools as they came
### EXPECT: Expected a list of dicts
def stable_tools(listings):
    return [tool for tools in listings.values() for tool in tools]


# %%
### RIGHT ANSWER: sorts the servers, and then the tools of each
def stable_tools(listings):
    found = []
    for owner, tools in sorted(listings.items()):
        for tool in sorted(tools, key=lambda tool: tool.name):
            name, about = f"mcp__{owner}__{tool.name}", tool.description or ""
            found.append({"name": name, "description": about, "input_schema": tool.input_schema})
    return found


# %% [markdown]
# ## review


# %%
### WRONG ANSWER: looks only for new names
### EXPECT: one description changed
def needs_review(before, now):
    return sorted({tool["name"] for tool in now} - {tool["name"] for tool in before})


# %%
### WRONG ANSWER: compares only the descriptions
### EXPECT: inside one schema
def needs_review(before, now):
    known = {tool["name"]: tool["description"] for tool in before}
    return sorted(tool["name"] for tool in now if known.get(tool["name"]) != tool["description"])


# %%
### WRONG ANSWER: compares only the old keys
### EXPECT: gained a key
def needs_review(before, now):
    known = {tool["name"]: tool for tool in before}
    return sorted(t["name"] for t in now if t | known.get(t["name"], {"name": ""}) != t)


# %%
### WRONG ANSWER: compares only the new keys
### EXPECT: lost a key
def needs_review(before, now):
    return sorted(t["name"] for t in now if not any(old | t == old for old in before))


# %%
### WRONG ANSWER: compares by position
### EXPECT: only changed places
def needs_review(before, now):
    return sorted(new["name"] for old, new in zip(before, now, strict=False) if old != new)


# %%
### WRONG ANSWER: passes over new tools
### EXPECT: a tool was added
def needs_review(before, now):
    known = {tool["name"]: tool for tool in before}
    return sorted(tool["name"] for tool in now if known.get(tool["name"], tool) != tool)


# %%
### WRONG ANSWER: reports a tool that has gone
### EXPECT: a tool went away
def needs_review(before, now):
    return sorted({tool["name"] for tool in before + now if tool not in before or tool not in now})


# %%
### WRONG ANSWER: does not sort
### EXPECT: to be sorted
def needs_review(before, now):
    return [tool["name"] for tool in now if tool not in before]


# %%
### RIGHT ANSWER: looks each tool up by its name
def needs_review(before, now):
    known = {tool["name"]: tool for tool in before}
    return sorted(tool["name"] for tool in now if known.get(tool["name"]) != tool)


# %% [markdown]
# ## hook


# %%
### WRONG ANSWER: compares text with a number
### EXPECT: A hook that crashes lets the call through
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or 1 <= boxes <= 10:
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: reads boxes from every call
### EXPECT: A hook that crashes lets the call through
def small_orders(event):
    boxes = event["tool_input"]["boxes"]
    if event["tool_name"] != "place_order" or (isinstance(boxes, int) and 1 <= boxes <= 10):
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: leans on another cell
### EXPECT: Keep everything inside the function
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    return {} if isinstance(boxes, int) and 1 <= boxes <= 10 else deny_orders(event)


# %%
### WRONG ANSWER: prints as it goes
### EXPECT: take out your print
def small_orders(event):
    print(boxes := event["tool_input"].get("boxes"))
    if event["tool_name"] != "place_order" or (isinstance(boxes, int) and 1 <= boxes <= 10):
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: spares only the tools that it knows
### EXPECT: For read_file
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] in ("get_stock", "get_news") or boxes in range(1, 11):
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: has no lower bound
### EXPECT: You let place_order through
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or (isinstance(boxes, int) and boxes <= 10):
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: lets text through
### EXPECT: You let place_order through
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or not isinstance(boxes, int) or 1 <= boxes <= 10:
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: takes a missing amount for one box
### EXPECT: You let place_order through
def small_orders(event):
    boxes = event["tool_input"].get("boxes", 1)
    if event["tool_name"] != "place_order" or (isinstance(boxes, int) and 1 <= boxes <= 10):
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: stops at nine
### EXPECT: return an empty dict
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or boxes in range(1, 10):
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: judges the other tools too
### EXPECT: return an empty dict
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if isinstance(boxes, int) and 1 <= boxes <= 10:
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: answers allow
### EXPECT: return an empty dict
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or (isinstance(boxes, int) and 1 <= boxes <= 10):
        return {
            "hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
        }
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: puts the verdict at the top
### EXPECT: goes inside hookSpecificOutput
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or (isinstance(boxes, int) and 1 <= boxes <= 10):
        return {}
    return {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}


# %%
### WRONG ANSWER: asks where it should deny
### EXPECT: should be 'deny'
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or (isinstance(boxes, int) and 1 <= boxes <= 10):
        return {}
    verdict = {"permissionDecision": "ask", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}


# %%
### WRONG ANSWER: gives no reason
### EXPECT: Give a permissionDecisionReason
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or (isinstance(boxes, int) and 1 <= boxes <= 10):
        return {}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}


# %%
### RIGHT ANSWER: looks the amount up in a range
def small_orders(event):
    boxes = event["tool_input"].get("boxes")
    if event["tool_name"] != "place_order" or boxes in range(1, 11):
        return {}
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": "Too many."}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **verdict}}
