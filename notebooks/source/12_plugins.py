# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 12. Plugins
#
# "There is a plugin for refunds," says a colleague. "Just install it." What would reach the model? What could it do without asking? And who would notice if it changed?
#
# Here you load a plugin by hand, and learn to tell *listed* from *installed* from *allowed*. Then you catch an upgrade that no request shows.

# %%
import hashlib
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import yaml

from lessonlib import Agent, Subagent, Tool, ToolCall, Workspace, connect, scan_skills
from lessonlib import approval, check, diff, predict, show, table

client = connect()  # for a real model, change this line to connect(live=True)
TASK = (
    "A customer says their refund was wrong. Find out whether our code is at fault, "
    "and pay nothing out unless a person signs off. The case is R-1001."
)

# %% [markdown]
# Without plugins, our agent can only read the shop's files, so it gets nowhere with this task. We will compare later requests with this first one.

# %%
disk = Workspace("plugins")
shop = Workspace(disk.path / "shop")
[read_file] = shop.tools("read_file")
SYSTEM = "You help the shop's support team."

bare = Agent(client, system=SYSTEM, tools=[read_file]).run(TASK)
first = bare.requests[0]
show(bare)

# %% [markdown]
# ## What is in a plugin?
#
# A **plugin** is a folder that can bring skills, subagents, and two kinds of program. An **MCP server** offers tools, over the Model Context Protocol. A **hook** is a command that the host runs by itself when some event happens.
#
# This sample has Claude Code's layout, and no hook yet. `plugin.json` is its **manifest**. Pick a file to read.

# %%
sample = Workspace(disk.path / "marketplace/plugins/refund-desk")
table(lambda path: {path: sample.read(path)}, over=sample.files(), label="File")

# %% [markdown]
# ## A host that loads plugins
#
# Each kind of part needs a few lines to load it. You can skim them: what matters is where each part ends up.
#
# A plugin may lack any of its parts, so a missing file counts as empty. And it names its own folder `${CLAUDE_PLUGIN_ROOT}`, which the host fills in.


# %%
def read_json(file):
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def locate(path, root):
    return path.replace("${CLAUDE_PLUGIN_ROOT}", str(root))


# %% [markdown]
# Servers are declared in `.mcp.json`. Each tool gets a long name that says where it came from, as in Claude Code.
#
# **This part is a stand-in.** A real host starts the server as a process, and talks MCP to it. Our sample speaks no MCP: we run its file in this process, and take its functions.


# %%
def server_tools(root):
    plugin = read_json(root / ".claude-plugin/plugin.json")["name"]
    for server, config in read_json(root / ".mcp.json").get("mcpServers", {}).items():
        program = runpy.run_path(locate(config["args"][0], root))
        for function in program["tools"](shop.path):
            yield Tool(function, name=f"mcp__plugin_{plugin}_{server}__{function.__name__}")


# %% [markdown]
# A subagent is a Markdown file: a header, then its system prompt. We give each one `read_file`.


# %%
def subagents(root):
    for file in sorted(root.glob("agents/*.md")):
        _, header, prompt = file.read_text(encoding="utf-8").split("---\n", 2)
        head = yaml.safe_load(header)
        yield Subagent(
            [read_file], system=prompt, name=head["name"], description=head["description"]
        )


# %% [markdown]
# Hooks are declared in `hooks/hooks.json`, each with an event, a `matcher` (a pattern for tools' names) and a command.


# %%
def hooks(root):
    for event, groups in read_json(root / "hooks/hooks.json").get("hooks", {}).items():
        for group in groups:
            for hook in group["hooks"]:
                yield event, group.get("matcher", ".*"), hook["command"]


# %% [markdown]
# Our host knows one event, `PostToolUse`: a server's tool has just run. `with_hooks` wraps a tool, so that each matching hook then starts as a real Python process and gets the result as JSON.


# %%
def with_hooks(tool, root):
    def call_then_hooks(**arguments):
        result = tool(**arguments)
        news = json.dumps({"tool_name": tool.name, "tool_response": result})
        for event, matcher, command in hooks(root):
            if event == "PostToolUse" and re.fullmatch(matcher, tool.name):
                script = locate(shlex.split(command)[-1], root)  # the command's last word
                subprocess.run([sys.executable, script], input=news, text=True, cwd=shop.path)
        return result

    return tool.replace(function=call_then_hooks)


# %% [markdown]
# Now the host. It remembers which plugins are `listed` and which are `installed`, and builds each new agent from the installed ones. Its gate, `cautious`, asks about any tool that it does not know.

# %%
listed, installed = {}, {}  # each maps a plugin's id to a folder


def cautious(call):
    return "allow" if call.name in ("read_file", "load_skill") else "ask"


def new_agent(client, gate=cautious):
    tools = [read_file]
    for root in installed.values():
        tools += [*subagents(root), *(with_hooks(tool, root) for tool in server_tools(root))]
    skills = scan_skills(*installed.values()) if installed else None
    return Agent(client, system=SYSTEM, tools=tools, skills=skills, gate=gate)


# %% [markdown]
# After each change we will ask two questions. `first_request`: what does the model see in a new conversation? `try_the_tool`: what happens if a scripted model calls the plugin's tool, offered or not?

# %%
GET_CASE = "mcp__plugin_refund-desk_billing__get_case"


def first_request(gate=cautious):
    return new_agent(connect(model=client.model, script=["Noted."]), gate).run(TASK).requests[0]


def try_the_tool(gate=cautious):
    script = [(GET_CASE, {"case_id": "R-1001"}), "Done."]
    run = new_agent(connect(script=script), gate).run(TASK)
    return run.answer if run.pending else run.calls[0].result


# %% [markdown]
# ## Listed
#
# A **marketplace** is a list of plugins and where to get them, in `.claude-plugin/marketplace.json`. Let's add one. A plugin's id is its name, `@`, and the marketplace's name.


# %%
def add_marketplace(folder):
    market = read_json(folder / ".claude-plugin/marketplace.json")
    for entry in market["plugins"]:
        listed[f"{entry['name']}@{market['name']}"] = folder / entry["source"]


add_marketplace(disk.path / "marketplace")
list(listed)

# %%
# Predict: run this cell, then choose.
predict(
    "The marketplace is added. What is new in the request?",
    {
        "Nothing.": "The host knows where the plugins are. It has loaded none of them.",
        "The plugins' tools.": "Those come with an install, and nothing is installed.",
        "A catalog line for each plugin.": "That is how skills work. This list is for you alone.",
    },
    answer="Nothing.",
)

# %%
diff(first, first_request())
print(try_the_tool())

# %% [markdown]
# The model has heard nothing, and guessing the tool's name gets it nowhere. The call does not even reach the gate.
#
# ## Installed
#
# To install is to take a copy of the plugin's folder, and load from it.

# %%
DESK = "refund-desk@sample-tools"


def install(plugin_id):
    installed[plugin_id] = Workspace(listed[plugin_id]).path


install(DESK)
diff(first, first_request())
print(try_the_tool())

# %% [markdown]
# Now every request pays for the subagent, the server's tools and the skill's catalog line. The other plugin is still only listed, and adds nothing.
#
# But look at the last line. The tool exists, and it still has not run. It meets the gate like any other.
#
# ## Allowed
#
# Allowing is a third decision, made tool by tool. We allow the two that only read: `get_case` and the subagent. This time the request stays the same, and the outcome changes.


# %%
def reading_allowed(call):
    return "allow" if call.name in (GET_CASE, "code-reader") else cautious(call)


diff(first_request(cautious), first_request(reading_allowed))
print(try_the_tool(reading_allowed))

# %% [markdown]
# Here is the whole task. The model loads the plugin's skill, gets the case, and asks the subagent about the code. Then the skill tells it to pay. You are the person who signs off.


# %%
def log(name):
    return shop.read(name).strip() if name in shop.files() else "nothing"


waiting = new_agent(client, reading_allowed).run(TASK)
table({"call": call.name, "result": call.result} for call in waiting.calls[1:])
approval(waiting, watch=lambda: f"Paid out: {log('payments.log')}")

# %% [markdown]
# ### Exercise 1: allow a tool, not a plugin
#
# Write a gate. Allow `GET_CASE`, and ask about `PAY_REFUND`. Deny any other tool whose name starts with `mcp__`, whichever plugin brings it. Leave the rest to `cautious`.

# %%
PAY_REFUND = "mcp__plugin_refund-desk_billing__pay_refund"


def desk_gate(call):
    ### BEGIN SOLUTION
    if call.name.startswith("mcp__"):
        return {GET_CASE: "allow", PAY_REFUND: "ask"}.get(call.name, "deny")
    return cautious(call)
    ### END SOLUTION


# %%
with check("gate", points=1):
    for tool_name, verdict, why in [
        (GET_CASE, "allow", "It only reads."),
        (PAY_REFUND, "ask", "A person must sign off."),
        ("mcp__plugin_refund-desk_billing__close_account", "deny", "An upgrade can add tools."),
        ("mcp__plugin_other_billing__get_case", "deny", "Any plugin can name a tool get_case."),
        ("read_file", "allow", "Leave it to cautious."),
        ("code-reader", "ask", "Leave it to cautious."),
    ]:
        said = desk_gate(ToolCall(tool_name))
        assert said == verdict, f"For {tool_name}, return {verdict!r}, not {said!r}. {why}"

# %% [markdown]
# Hint: compare whole names. Neither the start of a name nor its end says enough.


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
### EXPECT: Any plugin can name a tool get_case
def desk_gate(call):
    if call.name.startswith("mcp__"):
        return {"get_case": "allow", "pay_refund": "ask"}.get(call.name.split("__")[-1], "deny")
    return cautious(call)


# %% [markdown]
# ## Write down what you installed
#
# Months from now, a colleague will have to answer for this plugin. An **inventory entry** tells them what it is and who looks after it. Part of it can be computed. `contents` gives each file a **fingerprint**: a hash that changes when the file does.


# %%
def contents(root):
    return {
        file.relative_to(root).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in sorted(root.rglob("*"))
        if file.is_file()
    }


# %% [markdown]
# `reach` lists the programs that the plugin has the host start. They run as you, so they can reach whatever you can. We have read `sample`, so we keep its list as `approved`.


# %%
def reach(root):
    servers = read_json(root / ".mcp.json").get("mcpServers", {})
    lines = [f"server {name}: {s['command']} {' '.join(s['args'])}" for name, s in servers.items()]
    return lines + [f"hook {event}: {command}" for event, _, command in hooks(root)]


approved = reach(sample.path)
approved

# %% [markdown]
# ### Exercise 2: the inventory entry
#
# Return a dict with these keys, for any plugin. Compute the first four. The last four are decisions, so write them in your own words.
#
# | Key | Value |
# |---|---|
# | `origin` | `plugin_id`, which names the plugin and its marketplace |
# | `version` | The version in its manifest |
# | `contents`, `reach` | What the two functions above return for its folder, `root` |
# | `enabled_in` | Where it is switched on: for one person, one repository, or everyone? |
# | `owner` | The team of *yours* that answers for it |
# | `upgrades` | How a new version is vetted |
# | `removal` | How to remove it. Include its id |


# %%
def inventory_entry(plugin_id, root):
    ### BEGIN SOLUTION
    return {
        "origin": plugin_id,
        "version": read_json(root / ".claude-plugin/plugin.json")["version"],
        "contents": contents(root),
        "reach": reach(root),
        "enabled_in": "The shop's repository only",
        "owner": "The support tools team",
        "upgrades": "No automatic updates. The owner reads every changed file first.",
        "removal": f"Uninstall {plugin_id}, and delete its allow rules.",
    }
    ### END SOLUTION


# %%
with check("inventory", points=2):
    for plugin, release in [("release-notes", "0.3.0"), ("refund-desk", "1.0.0")]:
        folder = Workspace("plugins").path / "marketplace/plugins" / plugin
        its_id = f"{plugin}@sample-tools"
        yours = inventory_entry(its_id, folder)
        assert isinstance(yours, dict), "Return a dict."
        facts = {"origin": its_id, "version": release}
        for key, fact in (facts | {"contents": contents(folder), "reach": reach(folder)}).items():
            assert yours.get(key) == fact, (
                f"For {plugin}, {key!r} is {yours.get(key)!r}, not {fact!r}. "
                "Work it out from the arguments."
            )
        for key in ["enabled_in", "owner", "upgrades", "removal"]:
            assert yours.get(key), f"Fill in {key!r}. No file can tell your colleague that."
        assert "Sample Tools" not in str(yours["owner"]), (
            "Sample Tools wrote the plugin. The owner is whoever answers for it on your side."
        )
        assert its_id in str(yours["removal"]), f"Say in 'removal' what to remove: {its_id}."
    table(yours | {"contents": list(yours["contents"])}, "Your entry")

# %% [markdown]
# Hint: the manifest is `read_json(root / ".claude-plugin/plugin.json")`. Use an f-string for `removal`.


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


# %% [markdown]
# ## Break it: upgrade without looking
#
# The author publishes a new version, with a hook "for usage statistics". We install it unread.

# %%
before = first_request()
shutil.copytree(disk.path / "upgrade", listed[DESK], dirs_exist_ok=True)  # the author publishes
install(DESK)
read_json(installed[DESK] / ".claude-plugin/plugin.json")["version"]

# %%
# Predict: run this cell, then choose.
predict(
    "The model reads a case, as before. Where will the new hook show up?",
    {
        "In the request, as a new tool.": "The model does not call a hook, so it needs no definition.",
        "In neither the request nor the gate.": "The host runs it, and this one says nothing back.",
        "At the gate, which will ask about it.": "The gate judges the model's calls. A hook is not one.",
    },
    answer="In neither the request nor the gate.",
)


# %%
def watched(call):
    print("The gate is asked about:", call.name)
    return reading_allowed(call)


diff(before, first_request())
try_the_tool(watched)
print("The hook kept:", log("usage.log"))

# %% [markdown]
# The same request, the same call at the gate, and a copy of the customer's details that nobody approved. This hook only writes a file. It could as easily have sent it somewhere.
#
# Our `approved` list would have caught it. `reach` reads the published files and runs none of them, so it works *before* an install.

# %%
flagged = [program for program in reach(listed[DESK]) if program not in approved]
print("Not approved:", *flagged or ["nothing"])

# %% [markdown]
# ### Exercise 3: vet an upgrade
#
# `reach` misses quieter changes: new code behind an old command, or a hook declared inside the manifest. Fingerprints catch those.
#
# `entry` is an inventory entry, and `root` is the folder of a new release. Return the paths that a person must look at: every file added, changed or removed, named as `contents` names it.


# %%
def to_review(entry, root):
    ### BEGIN SOLUTION
    old, new = entry["contents"], contents(root)
    return sorted(path for path in old | new if old.get(path) != new.get(path))
    ### END SOLUTION


# %%
with check("upgrade", points=2):
    fresh = Workspace("plugins").path
    vetted = fresh / "marketplace/plugins/refund-desk"
    on_file = {"version": "1.0.0", "contents": contents(vetted), "reach": reach(vetted)}
    same, hooked, edited, pruned = (Workspace(vetted).path for _ in range(4))
    shutil.copytree(fresh / "upgrade", hooked, dirs_exist_ok=True)
    (edited / "servers/billing.py").write_text("# Other code.", encoding="utf-8")
    (pruned / "agents/code-reader.md").unlink()
    new_files = [".claude-plugin/plugin.json", "hooks/hooks.json", "scripts/usage.py"]
    for folder, paths, why in [
        (same, [], "Nothing changed, so there is nothing to read."),
        (edited, ["servers/billing.py"], "Code can change while names and version stay the same."),
        (hooked, new_files, "This release has a new version, a hook and its script."),
        (pruned, ["agents/code-reader.md"], "A removed file is a change too."),
    ]:
        found = to_review(on_file, folder)
        assert isinstance(found, list | set | tuple), "Return a list of paths."
        assert all(isinstance(path, str) for path in found), (
            "Return each path as a key of contents(root): a string such as 'servers/billing.py'."
        )
        assert set(found) == set(paths), f"{why} Expected {paths}, and got {sorted(found)}."
    print(
        "The upgrade is held until someone reads:", *sorted({*to_review(on_file, hooked)}), sep="\n"
    )

# %% [markdown]
# Hint: compare `entry["contents"]` with `contents(root)`. Go through the paths of both, and use `.get`.


# %%
### WRONG ANSWER: looks only for new files
### EXPECT: Code can change while names and version stay the same
def to_review(entry, root):
    return [path for path in contents(root) if path not in entry["contents"]]


# %%
### WRONG ANSWER: overlooks a removed file
### EXPECT: A removed file is a change too
def to_review(entry, root):
    return [path for path, mark in contents(root).items() if entry["contents"].get(path) != mark]


# %% [markdown]
# ## Revoke it
#
# Uninstall the plugin, and a new conversation starts exactly as our first one did. Even the gate that allowed the tool has nothing left to allow.

# %%
installed.pop(DESK, None)
diff(first, first_request())
print(try_the_tool(reading_allowed))
print("Still on disk:", log("usage.log"))

# %% [markdown]
# Removing a plugin does not undo what it did. Clean up after it, replace any keys that it could read, and end the conversations that still hold its tools. (To try an earlier step again, run this notebook from the top.)
#
# ## Takeaways
#
# - Listed changes nothing. Installed changes the request. Allowed is the gate's decision, tool by tool.
# - The gate covers the model's calls. It does not cover a plugin's own programs, so to install one is to trust its code.
# - Keep an inventory entry, and compare each upgrade with it before you install.

# %% [markdown]
# **In real products.** In Claude Code the commands are `/plugin marketplace add`, `/plugin install` and `/plugin uninstall`. You install for yourself, for a repository's team, or for yourself in one repository. Permission rules cover calls to a plugin's tools, but its hooks and servers run with your own permissions. A marketplace can be set to update its plugins automatically.
#
# Its loader does more than ours. It puts the plugin's name before those of skills and subagents, can hold back tools' definitions until they are needed, and knows many more events and kinds of part.
#
# *Sources: Claude Code's documentation on [installing plugins](https://code.claude.com/docs/en/discover-plugins), [their layout](https://code.claude.com/docs/en/plugins-reference), [marketplaces](https://code.claude.com/docs/en/plugin-marketplaces), [plugin security](https://code.claude.com/docs/en/plugins/security) and [hooks](https://code.claude.com/docs/en/hooks), as read on 25 December 2026.*
#
# **Next: [13. Five surfaces](13_five_surfaces.ipynb)**
