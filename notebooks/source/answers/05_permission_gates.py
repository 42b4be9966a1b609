# %% [markdown]
# ## policy


# %%
### WRONG ANSWER: allows whatever it does not know
### EXPECT: A tool that you have never heard of
def policy(call):
    return {"run_main": "ask", "delete_file": "deny"}.get(call.name, "allow")


# %%
### WRONG ANSWER: asks about whatever it does not know
### EXPECT: For delete_file you returned 'ask'
def policy(call):
    return "allow" if call.name in ("read_file", "load_skill", "delegate") else "ask"


# %%
### WRONG ANSWER: forgets the helper
### EXPECT: you returned 'deny'. It should be 'allow'
def policy(call):
    return {"read_file": "allow", "load_skill": "allow", "run_main": "ask"}.get(call.name, "deny")


# %%
### WRONG ANSWER: also allows the last lesson's other read-only tool
### EXPECT: For list_files you returned 'allow'
def policy(call):
    if call.name in ["run_main"]:
        return "ask"
    return "allow" if call.name in ("read_file", "list_files", "load_skill", "delegate") else "deny"


# %%
### WRONG ANSWER: compares the call, not its name
### EXPECT: For run_main() you returned 'deny'
def policy(call):
    if call in ("read_file", "load_skill", "delegate"):
        return "allow"
    return "ask" if call == "run_main" else "deny"


# %%
### RIGHT ANSWER: a table
def policy(call):
    rules = dict.fromkeys(["read_file", "load_skill", "delegate"], "allow")
    rules["run_main"] = "ask"
    return rules.get(call.name, "deny")


# %%
### RIGHT ANSWER: a match statement
def policy(call):
    match call.name:
        case "read_file" | "load_skill" | "delegate":
            return "allow"
        case "run_main":
            return "ask"
    return "deny"


# %% [markdown]
# ## paths


# %%
### WRONG ANSWER: trusts the start of the path
### EXPECT: For docs/../pay.txt you returned 'allow'
def docs_only(call):
    return "allow" if call.input["path"].removeprefix("./").startswith("docs/") else "deny"


# %%
### WRONG ANSWER: finds docs/ anywhere
### EXPECT: For private/docs/pay.txt you returned 'allow'
def docs_only(call):
    return "allow" if "docs/" in posixpath.normpath(call.input["path"]) else "deny"


# %%
### WRONG ANSWER: forgets the slash
### EXPECT: For docs-private/pay.txt you returned 'allow'
def docs_only(call):
    return "allow" if posixpath.normpath(call.input["path"]).startswith("docs") else "deny"


# %%
### WRONG ANSWER: refuses every ..
### EXPECT: For docs/old/../menu.txt you returned 'deny'
def docs_only(call):
    path = call.input["path"]
    return "allow" if ".." not in path and posixpath.normpath(path).startswith("docs/") else "deny"


# %%
### WRONG ANSWER: strips the dots in front
### EXPECT: For ../docs/pay.txt you returned 'allow'
def docs_only(call):
    path = posixpath.normpath(call.input["path"]).lstrip("./")
    return "allow" if path.startswith("docs/") else "deny"


# %%
### WRONG ANSWER: allows no subfolder
### EXPECT: For docs/old/menu.txt you returned 'deny'
def docs_only(call):
    folder = posixpath.dirname(posixpath.normpath(call.input["path"]))
    return "allow" if folder == "docs" else "deny"


# %%
### RIGHT ANSWER: compares the first part
def docs_only(call):
    return "allow" if posixpath.normpath(call.input["path"]).split("/")[0] == "docs" else "deny"


# %%
### RIGHT ANSWER: resolves the path in a workspace
def docs_only(call):
    office = Workspace()
    inside = office.resolve(call.input["path"]).is_relative_to(office.path / "docs")
    return "allow" if inside else "deny"


# %% [markdown]
# ## audit


# %%
### WRONG ANSWER: counts a denial as a failure
### EXPECT: a denial is an error result too
def evidence(calls, expected):
    ran = [c for c in calls if c.name == "run_main"]
    if not ran:
        helped = any(c.name == "delegate" and not c.is_error for c in calls)
        return "derived" if helped else "not run"
    output = ran[0].result.splitlines()[1:]
    same = output == expected.splitlines()
    return "failed" if ran[0].is_error else "matched" if same else "differed"


# %%
### WRONG ANSWER: finds Denied anywhere in a result
### EXPECT: where the evidence says 'differed'
def evidence(calls, expected):
    ran = [c for c in calls if c.name == "run_main" and "Denied" not in c.result]
    if not ran:
        helped = any(c.name == "delegate" and not c.is_error for c in calls)
        return "derived" if helped else "not run"
    output = ran[0].result.splitlines()[1:]
    same = output == expected.splitlines()
    return "failed" if ran[0].is_error else "matched" if same else "differed"


# %%
### WRONG ANSWER: counts a helper that failed
### EXPECT: the delegate call ended in an error
def evidence(calls, expected):
    ran = [c for c in calls if c.name == "run_main" and not c.result.startswith("Denied")]
    if not ran:
        helped = any(c.name == "delegate" for c in calls)
        return "derived" if helped else "not run"
    output = ran[0].result.splitlines()[1:]
    same = output == expected.splitlines()
    return "failed" if ran[0].is_error else "matched" if same else "differed"


# %%
### WRONG ANSWER: keeps the exit status in the output
### EXPECT: below the exit status
def evidence(calls, expected):
    ran = [c for c in calls if c.name == "run_main" and not c.result.startswith("Denied")]
    if not ran:
        helped = any(c.name == "delegate" and not c.is_error for c in calls)
        return "derived" if helped else "not run"
    output = ran[0].result.splitlines()
    same = output == expected.splitlines()
    return "failed" if ran[0].is_error else "matched" if same else "differed"


# %%
### WRONG ANSWER: stops at the shorter text
### EXPECT: the last line is missing
def evidence(calls, expected):
    ran = [c for c in calls if c.name == "run_main" and not c.result.startswith("Denied")]
    if not ran:
        helped = any(c.name == "delegate" and not c.is_error for c in calls)
        return "derived" if helped else "not run"
    output = ran[0].result.splitlines()[1:]
    same = all(a == b for a, b in zip(output, expected.splitlines(), strict=False))
    return "failed" if ran[0].is_error else "matched" if same else "differed"


# %%
### WRONG ANSWER: looks only at how the output ends
### EXPECT: a line too many at the start
def evidence(calls, expected):
    ran = [c for c in calls if c.name == "run_main" and not c.result.startswith("Denied")]
    if not ran:
        helped = any(c.name == "delegate" and not c.is_error for c in calls)
        return "derived" if helped else "not run"
    output = ran[0].result
    same = output.endswith(expected)
    return "failed" if ran[0].is_error else "matched" if same else "differed"


# %%
### WRONG ANSWER: judges only the first try
### EXPECT: where the evidence says 'matched'
def evidence(calls, expected):
    tried = [c for c in calls if c.name == "run_main"][:1]
    ran = [c for c in tried if not c.result.startswith("Denied")]
    if not ran:
        helped = any(c.name == "delegate" and not c.is_error for c in calls)
        return "derived" if helped else "not run"
    output = ran[0].result.splitlines()[1:]
    same = output == expected.splitlines()
    return "failed" if ran[0].is_error else "matched" if same else "differed"


# %%
### RIGHT ANSWER: one pass, by the exit status
def evidence(calls, expected):
    found = "not run"
    for call in calls:
        status, _, output = call.result.partition("\n")
        if call.name == "run_main" and status == "exit status 0":
            return "matched" if output == expected else "differed"
        if call.name == "run_main" and status.startswith("exit status"):
            return "failed"
        if call.name == "delegate" and not call.is_error:
            found = "derived"
    return found


# %%
### RIGHT ANSWER: sorts the calls by success first
def evidence(calls, expected):
    good = {call.name: call.result for call in calls if not call.is_error}
    if "run_main" in good:
        same = good["run_main"].strip().split("\n")[1:] == expected.strip().split("\n")
        return "matched" if same else "differed"
    if any(call.name == "run_main" and not call.result.startswith("Denied") for call in calls):
        return "failed"
    return "derived" if "delegate" in good else "not run"


# %% [markdown]
# ## own-gate


# %%
### WRONG ANSWER: lets the user overrule a denial
### EXPECT: about it numbered 1
def loop(client, text, tools, gate, confirm, system="You help with a small Python project."):
    parts = {"max_tokens": 2000, "system": system, "tools": [describe(tool) for tool in tools]}
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(model=client.model, messages=history, **parts)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = []
        for call in calls:
            verdict = gate(call)
            if verdict == "allow" or confirm(call):
                results.append(execute(call, tools))
            else:
                denial = {"content": f"Denied: {call.name} did not run.", "is_error": True}
                results.append({"type": "tool_result", "tool_use_id": call.id, **denial})
        history += [reply.to_param(), {"role": "user", "content": results}]


# %%
### WRONG ANSWER: never asks
### EXPECT: about it numbered 0
def loop(client, text, tools, gate, confirm, system="You help with a small Python project."):
    parts = {"max_tokens": 2000, "system": system, "tools": [describe(tool) for tool in tools]}
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(model=client.model, messages=history, **parts)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = []
        for call in calls:
            verdict = gate(call)
            if verdict != "deny":
                results.append(execute(call, tools))
            else:
                denial = {"content": f"Denied: {call.name} did not run.", "is_error": True}
                results.append({"type": "tool_result", "tool_use_id": call.id, **denial})
        history += [reply.to_param(), {"role": "user", "content": results}]


# %%
### WRONG ANSWER: runs whatever is not denied
### EXPECT: The gate said None
def loop(client, text, tools, gate, confirm, system="You help with a small Python project."):
    parts = {"max_tokens": 2000, "system": system, "tools": [describe(tool) for tool in tools]}
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(model=client.model, messages=history, **parts)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = []
        for call in calls:
            verdict = gate(call)
            if confirm(call) if verdict == "ask" else verdict != "deny":
                results.append(execute(call, tools))
            else:
                denial = {"content": f"Denied: {call.name} did not run.", "is_error": True}
                results.append({"type": "tool_result", "tool_use_id": call.id, **denial})
        history += [reply.to_param(), {"role": "user", "content": results}]


# %%
### WRONG ANSWER: executes first, and hides the result
### EXPECT: Judge first
def loop(client, text, tools, gate, confirm, system="You help with a small Python project."):
    parts = {"max_tokens": 2000, "system": system, "tools": [describe(tool) for tool in tools]}
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(model=client.model, messages=history, **parts)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = []
        for call in calls:
            done = execute(call, tools)
            verdict = gate(call)
            if verdict == "allow" or (verdict == "ask" and confirm(call)):
                results.append(done)
            else:
                denial = {"content": f"Denied: {call.name} did not run.", "is_error": True}
                results.append({"type": "tool_result", "tool_use_id": call.id, **denial})
        history += [reply.to_param(), {"role": "user", "content": results}]


# %%
### WRONG ANSWER: a denial that looks like a success
### EXPECT: Set "is_error" to True
def loop(client, text, tools, gate, confirm, system="You help with a small Python project."):
    parts = {"max_tokens": 2000, "system": system, "tools": [describe(tool) for tool in tools]}
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(model=client.model, messages=history, **parts)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = []
        for call in calls:
            verdict = gate(call)
            if verdict == "allow" or (verdict == "ask" and confirm(call)):
                results.append(execute(call, tools))
            else:
                denial = {"content": f"Denied: {call.name} did not run."}
                results.append({"type": "tool_result", "tool_use_id": call.id, **denial})
        history += [reply.to_param(), {"role": "user", "content": results}]


# %%
### RIGHT ANSWER: names the refusal first
def loop(client, text, tools, gate, confirm, system="You help with a small Python project."):
    parts = {"max_tokens": 2000, "system": system, "tools": [describe(tool) for tool in tools]}
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(model=client.model, messages=history, **parts)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = []
        for call in calls:
            verdict = gate(call)
            if verdict == "ask":
                verdict = "allow" if confirm(call) else "deny"
            if verdict != "allow":
                block = {"type": "tool_result", "tool_use_id": call.id, "is_error": True}
                results.append({**block, "content": [{"type": "text", "text": "Denied."}]})
                continue
            results.append(execute(call, tools))
        history += [reply.to_param(), {"role": "user", "content": results}]


# %%
### RIGHT ANSWER: asks the gate twice
def loop(client, text, tools, gate, confirm, system="You help with a small Python project."):
    parts = {"max_tokens": 2000, "system": system, "tools": [describe(tool) for tool in tools]}
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(model=client.model, messages=history, **parts)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = []
        for call in calls:
            if gate(call) == "allow" or (gate(call) == "ask" and confirm(call)):
                results.append(execute(call, tools))
            else:
                denial = {"content": f"Denied: {call.name} did not run.", "is_error": True}
                results.append({"type": "tool_result", "tool_use_id": call.id, **denial})
        history += [reply.to_param(), {"role": "user", "content": results}]
