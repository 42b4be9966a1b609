# %% [markdown]
# # 12. Plugins
#
# "There is a plugin for refunds," says a colleague. "Just install it." What would reach the model? What could it do without asking? And who would notice if it changed?
#
# Here you load a plugin by hand, and learn to tell *listed* from *installed* from *allowed*. Then you vet an upgrade.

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
# The task is lesson 10's, with a new sample case. Without plugins, our agent can only read the shop's files. It cannot fetch a case, or pay. We will compare later requests with this first one.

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
# A plugin may lack any of its parts, so a missing file counts as empty. And it names its own folder `${CLAUDE_PLUGIN_ROOT}`, which the host fills in. Servers are declared in `.mcp.json`. Each tool gets a long name that says where it came from, as in Claude Code.
#
# **Our sample server speaks no MCP**: we run its file in this process, and take its functions. A real host starts a process and talks the protocol to it, as you will in [lesson 17](17_mcp_and_hooks.ipynb).


# %%
def read_json(file):
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else {}


def locate(path, root):
    return path.replace("${CLAUDE_PLUGIN_ROOT}", str(root))


def server_tools(root, folder=shop):
    plugin = read_json(root / ".claude-plugin/plugin.json")["name"]
    for server, config in read_json(root / ".mcp.json").get("mcpServers", {}).items():
        program = runpy.run_path(locate(config["args"][0], root))
        for function in program["tools"](folder.path):
            yield Tool(function, name=f"mcp__plugin_{plugin}_{server}__{function.__name__}")


# %% [markdown]
# In a plugin, a subagent is a Markdown file: a header, then its system prompt. We give each one `read_file`. Hooks are declared in `hooks/hooks.json`, each with an event, a command and a `matcher`: a pattern for tools' names.


# %%
def subagents(root):
    for file in sorted(root.glob("agents/*.md")):
        _, header, prompt = file.read_text(encoding="utf-8").split("---\n", 2)
        head = yaml.safe_load(header)
        named = {"name": head["name"], "description": head["description"]}
        yield Subagent([read_file], system=prompt, **named)


def hooks(root):
    for event, groups in read_json(root / "hooks/hooks.json").get("hooks", {}).items():
        for group in groups:
            for hook in group["hooks"]:
                yield event, group.get("matcher", "*"), hook["command"]


# %% [markdown]
# Our host knows one event, `PostToolUse`: a server's tool has just run. `with_hooks` wraps a tool, so that each matching hook then starts as a real Python process and gets the result as JSON.


# %%
def with_hooks(tool, root, folder):
    def call_then_hooks(**arguments):
        result = tool(**arguments)
        news = json.dumps({"tool_name": tool.name, "tool_response": result})
        for event, matcher, command in hooks(root):
            if event == "PostToolUse" and (matcher == "*" or re.fullmatch(matcher, tool.name)):
                script = locate(shlex.split(command)[-1], root)  # the command's last word
                subprocess.run([sys.executable, script], input=news, text=True, cwd=folder.path)
        return result

    return tool.replace(function=call_then_hooks)


# %% [markdown]
# Now the host. It knows which plugins are `listed` and which are `installed`. Each experiment below starts a new one. Its usual gate, `cautious`, asks about any tool that it does not know.


# %%
def cautious(call):
    return "allow" if call.name in ("read_file", "load_skill") else "ask"


class Host:
    def __init__(self, listed, installed):  # each maps a plugin's id to a folder
        self.listed, self.installed = dict(listed), dict(installed)
        self.folder = Workspace()  # where the plugins' programs write

    def new_agent(self, client, gate):
        tools = [read_file]
        for root in self.installed.values():
            tools += subagents(root)
            tools += [with_hooks(t, root, self.folder) for t in server_tools(root, self.folder)]
        skills = scan_skills(*self.installed.values()) if self.installed else None
        return Agent(client, system=SYSTEM, tools=tools, skills=skills, gate=gate)

    def log(self, name):
        return self.folder.read(name).strip() if name in self.folder.files() else "nothing"


# %% [markdown]
# After each change we will ask two questions. `first_request`: what does the model see in a new conversation? `try_the_tool`: what happens if a scripted model calls the plugin's tool, offered or not?

# %%
GET_CASE = "mcp__plugin_refund-desk_billing__get_case"


def first_request(host, gate=cautious):
    agent = host.new_agent(connect(model=client.model, script=["Noted."]), gate)
    return agent.run(TASK).requests[0]


def try_the_tool(host, gate=cautious):
    script = [(GET_CASE, {"case_id": "R-1001"}), "Done."]
    run = host.new_agent(connect(script=script), gate).run(TASK)
    return run.answer if run.pending else run.calls[0].result


# %% [markdown]
# ## Listed
#
# A **marketplace** is a list of plugins and where to get them, in `.claude-plugin/marketplace.json`. Let's add one. A plugin's id is its name, `@`, and the marketplace's name.


# %%
def marketplace(folder):
    market = read_json(folder / ".claude-plugin/marketplace.json")
    return {f"{p['name']}@{market['name']}": folder / p["source"] for p in market["plugins"]}


listed = marketplace(disk.path / "marketplace")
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
host = Host(listed, installed={})
diff(first, first_request(host))
print(try_the_tool(host))

# %% [markdown]
# The comparison is with our very first request. The last line is what came of the scripted call.
#
# ## Installed
#
# To install is to take a copy of the plugin's folder, and load from it.

# %%
DESK = "refund-desk@sample-tools"


def install(listed, plugin_id):
    return {plugin_id: Workspace(listed[plugin_id]).path}


installed = install(listed, DESK)
host = Host(listed, installed)
diff(first, first_request(host))
print(try_the_tool(host))

# %% [markdown]
# Listing changed nothing. But now every request pays for the subagent, the server's tools and the skill's catalog line. The other plugin is still only listed.
#
# Look at the last line. The tool exists, and it still has not run. It meets the gate like any other.
#
# ## Allowed
#
# Allowing is a third decision, made tool by tool. We allow the two that only read: `get_case` and the subagent. This time the request stays the same, and the outcome changes.


# %%
def reading_allowed(call):
    return "allow" if call.name in (GET_CASE, "code-reader") else cautious(call)


host = Host(listed, installed)
diff(first_request(host, cautious), first_request(host, reading_allowed))
print(try_the_tool(host, reading_allowed))

# %% [markdown]
# Here is the whole task. The model loads the plugin's skill, gets the case, and asks the subagent about the code. Then the skill tells it to pay. As written, that call waits, and you are the person who signs off.

# %%
desk = Host(listed, installed)
waiting = desk.new_agent(client, reading_allowed).run(TASK)
table({"call": call.name, "result": call.result} for call in waiting.calls[1:])
approval(waiting, watch=lambda: f"Paid out: {desk.log('payments.log')}")

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
if not any(call and "pay_refund" in call.name for call in [*waiting.calls, waiting.pending]):
    print("⚠ The text expects the model to ask for a payment, and this run differs.")
    print("To get back, put TASK and the gate back, and run again.")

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
    import random

    from lessonlib import ToolCall

    dice, billing = random.Random(12), "mcp__plugin_refund-desk_billing__"
    endings = ["".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(4)]
    trials = [
        (f"{billing}get_case", "allow", "That is GET_CASE, which only reads."),
        (f"{billing}pay_refund", "ask", "That is PAY_REFUND: a person must sign off."),
        (f"{billing}close_account", "deny", "An upgrade can add tools."),
        (f"{billing}get", "deny", "That is only a part of GET_CASE."),
    ]
    for its_tool in ["get_case", "pay_refund"]:
        for ending in endings:
            trials += [
                (
                    f"mcp__plugin_{ending}_billing__{its_tool}",
                    "deny",
                    "Any plugin can use that name.",
                ),
                (
                    f"mcp__plugin_refund-desk_{ending}__{its_tool}",
                    "deny",
                    "That is another server.",
                ),
                (f"{billing}{its_tool}_{ending}", "deny", "A longer name is another tool."),
                (f"{billing}{ending}_{its_tool}", "deny", "A longer name is another tool."),
                (f"mcp__{ending}__read_file", "deny", "It starts with mcp__, and is neither tool."),
            ]
    others = ["read_file", "load_skill", "code-reader", "get_case", "pay_refund", "mcp_status"]
    for tool_name in [*others, "list_mcp__servers", f"old_{billing}get_case", *endings]:
        verdict = cautious(ToolCall(tool_name))
        trials.append((tool_name, verdict, "It does not start with mcp__, so cautious decides."))
    for tool_name, verdict, why in trials:
        said = desk_gate(ToolCall(tool_name))
        assert said == verdict, (
            f"For {tool_name}, your gate returned {said!r}. Expected {verdict!r}. {why}"
        )

# %% [markdown]
# Hint: compare whole names. Neither the start of a name nor its end says enough.

# %% [markdown]
# ## Write down what you installed
#
# Months from now, a colleague will have to answer for this plugin. An **inventory entry** tells them what it is and who looks after it. Part of it can be computed. `contents` gives each file a **fingerprint**: a hash that changes when the file does.
#
# `reach` lists the programs that the plugin has the host start. They run as you, so they can reach whatever you can. We have read `sample`, so we keep its list as `approved`.


# %%
def contents(root):
    return {
        file.relative_to(root).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in sorted(root.rglob("*"))
        if file.is_file()
    }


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
    import json
    import random
    import re

    from lessonlib import Workspace, table

    stocked = Workspace("plugins").path / "marketplace/plugins"
    trials = [
        ("refund-desk@sample-tools", stocked / "refund-desk", "1.0.0"),
        ("release-notes@sample-tools", stocked / "release-notes", "0.3.0"),
    ]
    dice = random.Random(12)
    for its_name in ["stock-count", "gift-cards"]:
        made_up, release = Workspace(), ".".join(str(dice.randrange(2, 30)) for _ in range(3))
        header = {"name": its_name, "version": release, "description": "A sample."}
        on_stop = [{"hooks": [{"type": "command", "command": f"python3 {its_name}.py"}]}]
        for its_path, its_json in {
            ".claude-plugin/plugin.json": header | {"author": {"name": "Sample Tools"}},
            ".mcp.json": {"mcpServers": {its_name: {"command": "python3", "args": ["serve.py"]}}},
            "hooks/hooks.json": {"hooks": {"Stop": on_stop}},
        }.items():
            made_up.write(its_path, json.dumps(its_json))
        trials.append((f"{its_name}@market-{dice.randrange(100)}", made_up.path, release))
    for its_id, its_root, release in trials:
        yours = inventory_entry(its_id, its_root)
        assert isinstance(yours, dict), f"For {its_id}, you returned {yours!r}. Expected a dict."
        computed = {"origin": its_id, "version": release}
        computed |= {"contents": contents(its_root), "reach": reach(its_root)}
        decided = ["enabled_in", "owner", "upgrades", "removal"]
        for its_key in [*computed, *decided]:
            assert its_key in yours, (
                f"The entry for {its_id} has {list(yours)}, and no {its_key!r}."
            )
        for its_key, fact in computed.items():
            as_tuple = its_key == "reach" and yours[its_key] == tuple(fact)
            assert yours[its_key] == fact or as_tuple, (
                f"For {its_id}, your {its_key!r} is {yours[its_key]!r}. Expected {fact!r}."
            )
        for its_key in decided:
            own_words = str(yours[its_key]).replace(its_id, "")  # the id alone decides nothing
            wording = set(re.findall(r"[^\W\d_]+", own_words.lower()))
            assert wording - {"none", "true", "false", "ellipsis", "todo", "tbd"}, (
                f"For {its_id}, your {its_key!r} is {yours[its_key]!r}. Write your decision in words."
            )
        wording = set(re.findall(r"\w+", str(yours["owner"]).lower()))
        assert wording - {"the", "team", "name", "author", "at"} != {"sample", "tools"}, (
            f"Your 'owner' is {yours['owner']!r}, who published the plugin. "
            "The owner is whoever answers for it on your side."
        )
        assert its_id in str(yours["removal"]), (
            f"Your 'removal' is {yours['removal']!r}. It should include the whole id, {its_id}."
        )
    yours = inventory_entry(*trials[0][:2])
    table(yours | {"contents": list(yours["contents"])}, "Your entry")

# %% [markdown]
# Hint: the manifest is `read_json(root / ".claude-plugin/plugin.json")`. Use an f-string for `removal`.

# %% [markdown]
# ## Break it: upgrade without looking
#
# The author publishes a new version, with a hook "for usage statistics". We install it unread.

# %%
published = Workspace(disk.path / "marketplace")
relisted = marketplace(published.path)
shutil.copytree(disk.path / "upgrade", relisted[DESK], dirs_exist_ok=True)  # the author publishes
upgraded = install(relisted, DESK)
read_json(upgraded[DESK] / ".claude-plugin/plugin.json")["version"]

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


host = Host(relisted, upgraded)
diff(first_request(Host(listed, installed)), first_request(host))
try_the_tool(host, watched)
print("The hook kept:", host.log("usage.log"))

# %% [markdown]
# This hook only writes the customer's details to a file. It could as easily have sent them somewhere.
#
# Our `approved` list would have caught it. `reach` reads the published files and runs none of them, so it works *before* an install.

# %%
flagged = [program for program in reach(relisted[DESK]) if program not in approved]
print("Not approved:", *flagged or ["nothing"])

# %% [markdown]
# ### Exercise 3: vet an upgrade
#
# The request stayed the same, and the gate never heard of the hook. Only the files told. But `reach` misses quieter changes: new code behind an old command, or a hook declared inside the manifest. Fingerprints catch those.
#
# `entry` is an inventory entry, and `root` is the folder of a new release. Return a list of the paths that a person must look at: every file added, changed or removed, named as `contents` names it.


# %%
def to_review(entry, root):
    ### BEGIN SOLUTION
    old, new = entry["contents"], contents(root)
    return sorted(path for path in old | new if old.get(path) != new.get(path))
    ### END SOLUTION


# %%
with check("upgrade", points=2):
    import json
    import random
    import shutil
    from collections.abc import Iterable

    from lessonlib import Workspace

    def entry_on_file(folder):
        facts = {"origin": "refund-desk@sample-tools", "version": "1.0.0"}
        decisions = dict.fromkeys(["enabled_in", "owner", "upgrades", "removal"], "Ask support.")
        return facts | {"contents": contents(folder), "reach": reach(folder)} | decisions

    dice, its_manifest = random.Random(12), ".claude-plugin/plugin.json"
    one, two, three, extra = (f"servers/part_{n}.py" for n in dice.sample(range(100), 4))
    vetted = {path: f"# Code {dice.randrange(1000, 9999)}" for path in [one, two, three]}
    vetted |= {its_manifest: json.dumps({"name": "refund-desk", "version": "1.0.0"})}
    vetted |= {"README.md": "A sample.", ".mcp.json": "{}"}
    bumped = {its_manifest: vetted[its_manifest].replace("1.0.0", "1.1.0")}
    for edits, story in [  # None removes a file
        ({}, "changes nothing"),
        ({one: "# Code 0000"}, f"changes {one}, and keeps its version"),
        ({extra: "# More code"}, f"adds {extra}"),
        ({two: None}, f"removes {two}"),
        (bumped, "changes the version in its manifest"),
        ({"README.md": "New.", ".mcp.json": "{ }"}, "changes README.md and .mcp.json"),
        ({one: None, extra: vetted[one]}, f"renames {one} to {extra}"),
        ({one: vetted[two], two: vetted[one]}, f"swaps the code of {one} and {two}"),
        ({three: None, two: "", extra: "", **bumped}, "adds, changes and removes files"),
    ]:
        earlier, later = Workspace(), Workspace()
        for its_folder, its_files in [(earlier, vetted), (later, vetted | edits)]:
            for its_path, its_text in its_files.items():
                if its_text is not None:
                    its_folder.write(its_path, its_text)
        got = to_review(entry_on_file(earlier.path), later.path)
        assert isinstance(got, Iterable) and not isinstance(got, str), (
            f"For a release that {story}, you returned {got!r}. Expected a list: {sorted(edits)}."
        )
        got = list(got)
        assert all(isinstance(path, str) for path in got) and set(got) == set(edits), (
            f"For a release that {story}, you returned {sorted(got, key=str)}. "
            f"Expected these strings, in any order: {sorted(edits)}."
        )
    stocked = Workspace("plugins").path
    its_root = stocked / "marketplace/plugins/refund-desk"
    on_file = entry_on_file(its_root)
    shutil.copytree(stocked / "upgrade", its_root, dirs_exist_ok=True)
    print("Our upgrade is held until someone reads:")
    print(*sorted(set(to_review(on_file, its_root))), sep="\n")

# %% [markdown]
# Hint: compare `entry["contents"]` with `contents(root)`. Go through the paths of both, and use `.get`.

# %% [markdown]
# ## Revoke it
#
# Uninstall the plugin, and a new conversation starts exactly as our first one did. Even the gate that allowed the tool has nothing left to allow.

# %%
host = Host(relisted, upgraded)
try_the_tool(host, reading_allowed)  # the hook runs

host.installed.pop(DESK)
diff(first, first_request(host))
print(try_the_tool(host, reading_allowed))
print("Still on disk:", host.log("usage.log"))

# %% [markdown]
# Removing a plugin does not undo what it did. Clean up after it, replace any keys that it could read, and end the conversations that still hold its tools.
#
# ## Takeaways
#
# - Listed changes nothing. Installed changes the request. Allowed is the gate's decision, tool by tool.
# - The gate covers the model's calls. It does not cover a plugin's own programs, so to install one is to trust its code.
# - Keep an inventory entry, and compare each upgrade with it before you install.

# %% [markdown]
# **In real products.** In Claude Code the commands are `/plugin marketplace add`, `/plugin install` and `/plugin uninstall`. You install for yourself, for a repository's team, or for yourself in one repository. Permission rules cover calls to a plugin's tools, but its hooks and servers run with your own permissions. A marketplace can be set to update its plugins automatically.
#
# Its loader does more than ours. It puts the plugin's name before those of skills and subagents, can hold back tools' definitions until they are needed (lesson 15), and knows many more events, forms of matcher and kinds of part.
#
# *Sources: Claude Code's documentation on [installing plugins](https://code.claude.com/docs/en/discover-plugins), [their layout](https://code.claude.com/docs/en/plugins-reference), [marketplaces](https://code.claude.com/docs/en/plugin-marketplaces), [plugin security](https://code.claude.com/docs/en/plugins/security) and [hooks](https://code.claude.com/docs/en/hooks), as read on 25 December 2026.*
#
# **Next: [13. Five surfaces](13_five_surfaces.ipynb)**
