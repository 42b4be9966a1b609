# %% [markdown]
# ## gate


# %%
### WRONG ANSWER: trusts the whole plugin, apart from payments
### EXPECT: An upgrade can add tools
def desk_gate(call):
    if call.name == PAY_REFUND:
        return "ask"
    if call.name.startswith("mcp__plugin_refund-desk_"):
        return "allow"
    return "deny" if call.name.startswith("mcp__") else cautious(call)


# %%
### WRONG ANSWER: goes by the end of the name
### EXPECT: Any plugin can use that name
def desk_gate(call):
    if call.name.startswith("mcp__"):
        return {"get_case": "allow", "pay_refund": "ask"}.get(call.name.split("__")[-1], "deny")
    return cautious(call)


# %%
### WRONG ANSWER: goes by the start of the name
### EXPECT: A longer name is another tool
def desk_gate(call):
    if call.name.startswith(GET_CASE):
        return "allow"
    if call.name == PAY_REFUND:
        return "ask"
    return "deny" if call.name.startswith("mcp__") else cautious(call)


# %%
### WRONG ANSWER: finds mcp__ anywhere in the name
### EXPECT: It does not start with mcp__
def desk_gate(call):
    if "mcp__" in call.name:
        return {GET_CASE: "allow", PAY_REFUND: "ask"}.get(call.name, "deny")
    return cautious(call)


# %%
### WRONG ANSWER: copies only half of cautious
### EXPECT: For load_skill
def desk_gate(call):
    if call.name in (GET_CASE, "read_file"):
        return "allow"
    return "deny" if call.name.startswith("mcp__") and call.name != PAY_REFUND else "ask"


# %%
### RIGHT ANSWER: one test after another
def desk_gate(call):
    if call.name == GET_CASE:
        return "allow"
    if call.name == PAY_REFUND:
        return "ask"
    if call.name[:5] == "mcp__":
        return "deny"
    return cautious(call)


# %%
### RIGHT ANSWER: lets cautious ask about the payment
def desk_gate(call):
    if call.name == PAY_REFUND or not re.match("mcp__", call.name):
        return cautious(call)
    return "allow" if call.name == GET_CASE else "deny"


# %% [markdown]
# ## inventory


# %%
### WRONG ANSWER: takes the author for the owner
### EXPECT: whoever answers for it on your side
def inventory_entry(plugin_id, root):
    manifest = read_json(root / ".claude-plugin/plugin.json")
    return {
        "origin": plugin_id,
        "version": manifest["version"],
        "contents": contents(root),
        "reach": reach(root),
        "enabled_in": "This repository",
        "owner": manifest["author"]["name"],
        "upgrades": "Read the changes",
        "removal": f"Uninstall {plugin_id}",
    }


# %%
### WRONG ANSWER: describes the sample's programs for every plugin
### EXPECT: your 'reach' is
def inventory_entry(plugin_id, root):
    return {
        "origin": plugin_id,
        "version": read_json(root / ".claude-plugin/plugin.json")["version"],
        "contents": contents(root),
        "reach": approved,
        "enabled_in": "This repository",
        "owner": "Support",
        "upgrades": "Read the changes",
        "removal": f"Uninstall {plugin_id}",
    }


# %%
### WRONG ANSWER: leaves a decision for later
### EXPECT: Write your decision in words
def inventory_entry(plugin_id, root):
    return {
        "origin": plugin_id,
        "version": read_json(root / ".claude-plugin/plugin.json")["version"],
        "contents": contents(root),
        "reach": reach(root),
        "enabled_in": "This repository",
        "owner": "Support",
        "upgrades": ...,
        "removal": f"Uninstall {plugin_id}",
    }


# %%
### WRONG ANSWER: names the folder in place of the id
### EXPECT: should include the whole id
def inventory_entry(plugin_id, root):
    return {
        "origin": plugin_id,
        "version": read_json(root / ".claude-plugin/plugin.json")["version"],
        "contents": contents(root),
        "reach": reach(root),
        "enabled_in": "This repository",
        "owner": "Support",
        "upgrades": "Read the changes",
        "removal": f"Uninstall {root.name}",
    }


# %%
### WRONG ANSWER: gives the id, and not how to remove it
### EXPECT: Write your decision in words
def inventory_entry(plugin_id, root):
    return {
        "origin": plugin_id,
        "version": read_json(root / ".claude-plugin/plugin.json")["version"],
        "contents": contents(root),
        "reach": reach(root),
        "enabled_in": "This repository",
        "owner": "Support",
        "upgrades": "Read the changes",
        "removal": plugin_id,
    }


# %%
### RIGHT ANSWER: lists of steps, and a tuple
def inventory_entry(plugin_id, root):
    return {
        "origin": plugin_id,
        "version": read_json(root / ".claude-plugin/plugin.json")["version"],
        "contents": contents(root),
        "reach": tuple(reach(root)),
        "enabled_in": "This repository",
        "owner": "The tools team (not Sample Tools)",
        "upgrades": ["Compare the fingerprints", "Read each change"],
        "removal": [f"/plugin uninstall {plugin_id}", "Replace its keys"],
    }


# %%
### RIGHT ANSWER: adds to the manifest
def inventory_entry(plugin_id, root):
    entry = json.loads((root / ".claude-plugin" / "plugin.json").read_text(encoding="utf-8"))
    entry.update(origin=plugin_id, contents=contents(root), reach=reach(root))
    entry.update(enabled_in="everyone", owner="IT", upgrades="By review")
    entry["removal"] = "Remove " + plugin_id
    return entry


# %% [markdown]
# ## upgrade


# %%
### WRONG ANSWER: looks only for new files
### EXPECT: and keeps its version
def to_review(entry, root):
    return [path for path in contents(root) if path not in entry["contents"]]


# %%
### WRONG ANSWER: overlooks a removed file
### EXPECT: a release that removes
def to_review(entry, root):
    return [path for path, mark in contents(root).items() if entry["contents"].get(path) != mark]


# %%
### WRONG ANSWER: compares fingerprints without their paths
### EXPECT: a release that renames
def to_review(entry, root):
    old, new = entry["contents"], contents(root)
    changed = {path for path in new if new[path] not in old.values()}
    return changed | {path for path in old if old[path] not in new.values()}


# %%
### WRONG ANSWER: trusts the version number
### EXPECT: and keeps its version
def to_review(entry, root):
    if read_json(root / ".claude-plugin/plugin.json")["version"] == entry["version"]:
        return []
    return {path for path, _ in entry["contents"].items() ^ contents(root).items()}


# %%
### RIGHT ANSWER: the pairs that are on one side only
def to_review(entry, root):
    return {path for path, _ in entry["contents"].items() ^ contents(root).items()}


# %%
### RIGHT ANSWER: a generator that crosses files off
def to_review(entry, root):
    for path, mark in contents(root).items():
        if entry["contents"].pop(path, None) != mark:
            yield path
    yield from entry["contents"]
