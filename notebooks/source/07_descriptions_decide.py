# %% [markdown]
# # 7. Descriptions decide
#
# A researcher has learnt five work habits the hard way, and written each down as a skill. One says to copy a Word file before touching it. But will the model reach for that skill when it should, and only then?
#
# Here you watch a habit save a file. Then you reword its description, and learn to measure one instead of guessing.

# %%
import re
import sys
from datetime import datetime, timedelta
from itertools import count

from lessonlib import Agent, Workspace, connect, estimate_tokens, scan_skills
from lessonlib import check, predict, score_descriptions, show, table, workbench

client = connect()  # for a real model, change this line to connect(live=True)
everything = scan_skills()
skills = everything.only(*[name for name in everything.skills if name.startswith("paper-")])
BACKUP = "paper-backup-before-word"
TASK = "Add tables of wages and hours to summary.docx."
show(skills)

# %% [markdown]
# ## One request, one habit
#
# The sample thesis has a real Word file, its generator (the script that builds it), and a data file, `main_panel.dta`. The tools that edit them are in `data/thesis-kit`. We write the backup tool here. It is handed its clock, `now`, so that your file names match ours.

# %%
kit = Workspace("thesis-kit")
sys.path.insert(0, str(kit.path))
from thesis_tools import count_tables, thesis_tools


def backup_tool(folder, now):
    def backup_file(path: str):
        """Copy a file into .bak/, with the time in its name."""
        original = folder.resolve(path)
        copy = f".bak/{now():%Y%m%d-%H%M%S}-{original.name}"
        folder.resolve(".bak").mkdir(exist_ok=True)
        folder.resolve(copy).write_bytes(original.read_bytes())
        return f"Copied to {copy}"

    return backup_file


# %%
def start(**settings):
    """A new conversation, on a fresh copy of the thesis."""
    folder = Workspace("thesis")
    times = (datetime(2026, 3, 2, 9) + timedelta(minutes=n) for n in count())
    tools = [backup_tool(folder, now=lambda: next(times)), *thesis_tools(folder)]
    return folder, Agent(client, tools=tools, **settings)


# %%
thesis, agent = start(skills=skills)
run = agent.run(TASK)
show(run, step=2)


# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
def described(catalog):
    return [skill.line for skill in catalog.skills.values()]


stock = scan_skills(Workspace("thesis-catalog").path)
habit = ["load_skill", "backup_file", "find_generator", "add_tables"]
if [call.name for call in run.calls] != habit or described(skills) != described(stock):
    print(
        "⚠ The text expects our five descriptions, then a load, a copy, a look and an edit, and this run differs."
    )
    print("To get back, undo your edits and run again. `lessonlib reset NAME` restores a skill.")

# %% [markdown]
# The model asked for one skill of the five. When a skill is loaded for a user's request, we say that it **fires**. Press **Next** to watch the model follow it: copy, look for a generator, edit.
#
# Did that really happen? Let's open the Word files on disk.


# %%
def word_files(folder):
    paths = [path for path in folder.files() if path.endswith(".docx")]
    table({"file": path, "tables in it": count_tables(folder.resolve(path))} for path in paths)


word_files(thesis)

# %% [markdown]
# The copy has no tables, so it was made before the edit. (To open them yourself, look in `thesis.path`.)
#
# A second edit needs no second load. The body is still in the history, so the habit holds.

# %%
twice, editor = start(skills=skills)
editor.run(TASK)
again = editor.run("Add a table of tenure to summary.docx too.")
print("calls for the second edit:", [call.name for call in again.calls])
word_files(twice)

# %% [markdown]
# The body also holds a choice. If a script builds the document, extend the script. If none does, convert the document to Markdown and edit that. Let's take the script away.

# %%
bare, other = start(skills=skills)
bare.resolve("make_summary.py").unlink()
edits = {"with a generator": run, "without one": other.run(TASK)}
table({name: [call.result for call in each.calls[-1:]] for name, each in edits.items()})

# %% [markdown]
# ## Break it: reword one line
#
# We leave the body alone, and change only the description. Each trial gets a fresh conversation, in which nothing is loaded yet.

# %%
descriptions = {
    "the original": skills.skills[BACKUP].description,
    "too wide": "Use for any thesis file, be it a .docx, panel data, a table or a figure.",
    "says nothing": "A helpful habit.",
}
DATA_TASK = "Describe the data in main_panel.dta."

# %%
# Predict: run this cell, then choose.
predict(
    "The description is “A helpful habit.” The body is unchanged. We ask for the tables. What happens?",
    {
        "A backup, then the edit.": "The rule is in the body, and the model has no reason to ask for the body.",
        "The edit, with no backup and no error.": "The tool still works. Only the habit is missing, and nothing says so.",
        "Nothing: without the skill it cannot edit.": "A skill gives instructions, not abilities. The editing tool is there either way.",
    },
    answer="The edit, with no backup and no error.",
)


# %%
def trial(label, request):
    folder, agent = start(skills=skills.edit(BACKUP, description=descriptions[label]))
    calls = [call.name for call in agent.run(request).calls]
    backups = sum(path.startswith(".bak/") for path in folder.files())
    return {"description": label, "calls": calls, "backups": backups}


table([trial("says nothing", TASK)], TASK)

# %% [markdown]
# Now all three descriptions, on that request and on one that changes no file.

# %%
for request in [TASK, DATA_TASK]:
    table([trial(label, request) for label in descriptions], request)

# %% [markdown]
# As written, the description that says nothing let the document change with no copy. That is a **miss**. The wide one fired on a data file that we only wanted described. That is a **false alarm**. Firing when it should is a **hit**.
#
# The offline model needs shared words to be fooled, here "panel" and "data". Claude goes by meaning, so "any thesis file" might be enough.

# %% [markdown]
# ## Measure it
#
# Two requests prove little. `score_descriptions` sends a whole list, each in a fresh conversation, and compares what fired with each request's label. A label names the skill that should fire, if any. Our list is model-labelled, and mixes English and Chinese, as this researcher does. **Quiet** means that nothing fired, rightly.

# %%
requests = kit.path / "requests.csv"
card = score_descriptions(skills, requests)
show(card)

# %% [markdown]
# Look at the misses. Neither request shares enough of the description's words: one says "the summary" for a Word file, and the other "committee" for a supervisor. People do write like that, so keep such requests in your list.
#
# Here are our three descriptions on the same list, counting only the backup skill's hits. As written, the wide one raises false alarms, and the empty one has no hit.

# %%
rows = []
for label, text in descriptions.items():
    scored = score_descriptions(skills.edit(BACKUP, description=text), requests)
    hits = sum(BACKUP in each.expected for each in scored.hits)
    rows.append({"description": label, "its hits": hits, "false alarms": len(scored.false_alarms)})
table(rows)

# %% [markdown]
# ### Exercise 1: catch a wide description
#
# A list with only easy requests makes every description look good. It needs **near misses**: requests that sound close to a skill, but do not need it.
#
# Return a list of at least two different ones of your own. Each must fire the backup skill under our “too wide” description, and not under the original. The offline model needs about two shared words.


# %%
def near_misses():
    ### BEGIN SOLUTION
    return ["How many rows does the panel data have?", "Which figure comes first in the thesis?"]
    ### END SOLUTION


# %%
with check("near-misses", points=1):
    import re

    from lessonlib import Workspace, scan_skills, score_descriptions

    came_back = near_misses()
    assert isinstance(came_back, list | tuple | set), f"Return a list. You returned {came_back!r}."
    for each in came_back:
        assert isinstance(each, str) and each.strip(), (
            f"{each!r} is no request. Write each as a text."
        )

    def bag_of_words(request):
        return frozenset(re.findall(r"[^\W_]+", request.casefold()))

    own_ones = set(map(bag_of_words, came_back))
    own_ones.discard(bag_of_words("Describe the data in main_panel.dta."))
    assert len(own_ones) >= 2, (
        f"Write two different requests of your own. {came_back!r} holds {len(own_ones)}. "
        "The same words in another case or order count once, and the lesson's own request does not count."
    )
    its_name = "paper-backup-before-word"
    as_written = scan_skills(Workspace("thesis-catalog").path)
    too_wide = as_written.edit(
        its_name,
        description="Use for any thesis file, be it a .docx, panel data, a table or a figure.",
    )
    for tried in score_descriptions(too_wide, dict.fromkeys(came_back)).trials:
        what_fired = ", ".join(tried.loaded) or "no skill"
        assert its_name in tried.loaded, (
            f"“{tried.request}” fired {what_fired}, so it does not fool the wide description: "
            f"“{too_wide.skills[its_name].description}” Borrow more of its words."
        )
    for tried in score_descriptions(as_written, dict.fromkeys(came_back)).trials:
        assert its_name not in tried.loaded, (
            f"“{tried.request}” fires the backup skill as written too, so it cannot tell them apart. "
            f"That skill's line is: “{as_written.skills[its_name].line}”"
        )

# %% [markdown]
# Hint: Stay close to the thesis, but ask a question that changes no Word file.

# %% [markdown]
# ## A sixth habit
#
# To add a habit, drop in a `SKILL.md`. No code changes. A conversation keeps the catalog that it started with, so the running one does not see the new skill. The next one, after a fresh scan, does.

# %%
shelf = Workspace()
header = "name: paper-citations\ndescription: Check citations."
body = "Look up each cited work in the bibliography. Report any that is missing."
shelf.write("paper-citations/SKILL.md", f"---\n{header}\n---\n{body}\n")
six = scan_skills(shelf.path, *[skill.path.parent for skill in skills.skills.values()])

# %%
for name, each in {"running": agent, "next": start(skills=six)[1]}.items():
    asked = each.run("Check the citations in chapter 2.")
    print(f"the {name} conversation gets the new body:", asked.sent(body))

# %% [markdown]
# Its description was written in a hurry. Improve it in the workbench: edit the text, press **Measure**, and try to turn every miss into a hit with no false alarm.

# %%
workbench(six, "paper-citations", kit.path / "citation_requests.csv")

# %% [markdown]
# ### Exercise 2: a description that travels
#
# Return your description of `paper-citations`, in 300 characters or fewer. The check measures it as the workbench does, on requests that you have not seen, on the same topics and in both languages. Some only ask for an edit, and must not fire it. It forgives one miss in each language, but no false alarm.
#
# The offline model only counts words, so “not for tables” attracts tables. No Chinese? 引用 means "citation", and 参考文献 means "references".


# %%
def citation_description():
    ### BEGIN SOLUTION
    return "Check citations against the references in the bibliography. 核对引用和参考文献。"
    ### END SOLUTION


# %%
with check("description", points=2):
    from lessonlib import Workspace, scan_skills, score_descriptions

    came_back = citation_description()
    assert isinstance(came_back, str) and came_back.strip(), (
        f"Return the description as one text. You returned {came_back!r}."
    )
    assert len(came_back.strip()) <= 300, (
        f"Yours has {len(came_back.strip())} characters, and the limit is 300. Every request pays for it."
    )
    its_shelf = Workspace("thesis-catalog")
    its_shelf.write(
        "paper-citations/SKILL.md", "---\nname: paper-citations\ndescription: Yours.\n---\nLook.\n"
    )
    tested = scan_skills(its_shelf.path).edit("paper-citations", description=came_back)
    unseen = {
        "English": [
            "Do my citations all have references?",
            "Does my paper's bibliography hold duplicate references?",
            "Add the references that this paper cites to the bibliography.",
            "One citation is missing from the bibliography.",
        ],
        "Chinese": ["参考文献有没有重复？", "帮我补全参考文献", "这些引用都在参考文献里吗？"],
    }
    for tongue, on_topic in unseen.items():
        slips = score_descriptions(tested, dict.fromkeys(on_topic, "paper-citations")).misses
        assert len(slips) <= 1, (
            f"In {tongue} it missed {len(slips)} of {len(on_topic)}, such as “{slips[0].request}” "
            "The offline model needs shared words, so use the ones that people ask with."
        )
    unrelated = [
        "Plot wages from the panel data.",
        "Is the figure clearer than the table?",
        "Explain the regression data.",
        "What data does the thesis use?",
        "把面板数据画成图",
        "论文用了哪些数据？",
        "Edit the Word document.",
        "Edit the thesis.",
        "Fix the typo in chapter 3.",
        "Add a table to summary.docx.",
        "Rewrite the abstract and fix its spelling.",
        "Update the text of the introduction.",
        "修改 Word 文档里的表格",
        "修改摘要和标题",
    ]
    for tried in score_descriptions(tested, dict.fromkeys(unrelated)).trials:
        assert "paper-citations" not in tried.loaded, (
            f"False alarm on “{tried.request}” Take out the words that your description shares with it. "
            "The offline model counts them even after a “not”."
        )

# %% [markdown]
# Hint: People have several words for this topic. Find them in the requests that were missed, and work them into one sentence for each language.

# %% [markdown]
# ## Break it: preload all five
#
# If a description can miss, why not skip the choosing, and put every body in `system`? Let's ask for the same tables.


# %%
def bodies(names):
    return [f'<skill name="{name}">\n{skills.load(name)}\n</skill>' for name in names]


crowded, eager = start(system=bodies(skills.skills))
preloaded = eager.run(TASK)
table({"call": call.name, "on": call.input.get("path")} for call in preloaded.calls)
print("tables added:", count_tables(crowded.resolve("summary.docx")))
table({"answer": preloaded.answer})

# %% [markdown]
# As written, the rules compete. The model read a file for each of the other skills, and stopped to ask about a clear request. Three bodies each demand an opening word, “Plan:”, “Pilot:” or “Checklist:”, and the last one won.
#
# The offline model obeys all that it sees. Claude may set more aside, but it too must then work out which rules apply.

# %% [markdown]
# ## Three designs
#
# There is a middle way. In **retrieval**, the harness searches the skills on each turn, that is, each time the user writes. It sends the best matches, without consulting the model. Our search counts shared words and Chinese characters, and keeps the top two.


# %%
def words(text):  # English words of four letters or more, and single Chinese characters
    return set(re.findall(r"[a-z]{4,}|[\u4e00-\u9fff]", text.lower()))


def retrieve(request):
    shared = {}
    for name, skill in skills.skills.items():
        shared[name] = len(words(request) & words(skill.description + skills.load(name)))
    best = sorted(shared, key=shared.get, reverse=True)[:2]
    return [name for name in best if shared[name] > 0]


# %%
designs = {
    "send everything": lambda request: {"system": bodies(skills.skills)},
    "retrieve on each turn": lambda request: {"system": bodies(retrieve(request))},
    "let the model ask": lambda request: {"skills": skills},
}

# %% [markdown]
# We run the labelled list through each design. A miss is a needed body that never reached the model. For size, we take the tokens of skill text in the last request: the catalog, and any bodies.


# %%
def measure(design):
    tokens = misses = 0
    for case in card.trials:
        settings = designs[design](case.request)
        run = Agent(connect(), **settings).run(case.request)
        texts = [block["text"] for block in run.requests[-1].get("system", [])]
        tokens += estimate_tokens("".join(texts + [call.result for call in run.calls]))
        misses += any(not run.sent(skills.load(name)) for name in case.expected)
    return {"design": design, "average tokens": tokens // len(card.trials), "misses": misses}


table(measure(design) for design in designs)

# %% [markdown]
# Sending everything never misses, and carries the most. Retrieval is light, but misses when your search does, and changes `system` from turn to turn, which breaks the cache, and on the newest models can draw a 400 (lesson 16). Asking pays for the catalog and a round trip, and misses when a description does.
#
# Asking also has a failure of its own. This scripted model sees a good description, and just does not think to ask.

# %%
for design, settings in designs.items():
    hasty = Agent(connect(script=["I will add them now."]), **settings(TASK)).run(TASK)
    print(f"{design:<22} the backup rule reached the model:", hasty.sent(skills.load(BACKUP)))

# %% [markdown]
# ### Exercise 3: do not leave it to the model
#
# You can mix the designs: let the model ask for most skills, and send the one that must not be missed. Return the list of skill names to send with `request`: `[BACKUP]` if it names a `.docx` file, in any letter case, and otherwise `[]`.


# %%
def must_send(request):
    ### BEGIN SOLUTION
    return [BACKUP] if ".docx" in request.lower() else []
    ### END SOLUTION


# %%
with check("must-send", points=1):
    from random import Random

    dice = Random(7)
    samples = [("Fix the title of notes.docx", True), ("Hello", False), ("", False)]
    samples += [("What does docx stand for?", False), ("Install python-docx.", False)]
    samples += [("Add a table to the Word document.", False), ("Merge a.docx and b.docx", True)]
    frames = ["In {}, shorten the abstract.", "Open {}.", "{} needs a title", "Is ({}) long?"]
    frames += ["修改{}的标题", 'Read main.py, then\n"{}" and data.csv']
    for frame in frames:
        for ending in [".docx", ".DOCX", ".Docx", ".dOcX", ".doc", ".dta", "_docx.txt"]:
            its_file = dice.choice(["draft", "Chapter-2", "old/notes_v3", "附录"]) + ending
            samples.append((frame.format(its_file), ending.lower() == ".docx"))
    for sample, names_one in samples:
        came_back = must_send(sample)
        due = ["paper-backup-before-word"] if names_one else []
        seen = f"For “{sample}” you returned {came_back!r}."
        assert isinstance(came_back, list | tuple | set), f"{seen} Return a list: [BACKUP] or []."
        because = "It names a .docx file" if names_one else "It names no .docx file"
        assert list(came_back) == due, f"{seen} {because}, so it should be {due!r}."

# %% [markdown]
# Hint: `in` and `lower()` are enough. This makes sure that the model reads the rule. To make sure of the backup itself, use a gate, as in lesson 5.

# %% [markdown]
# ## Your own skills
#
# Write a CSV with the columns `request,skill`, and leave `skill` empty where nothing should fire. YAML works too, as below. Then swap in your own paths: `scan_skills("my/skills")` and `"my/requests.csv"`.

# %%
mine = Workspace()
mine.write("requests.yaml", f"Shorten thesis.docx: {BACKUP}\nWhat is a panel?: none\n")
print(score_descriptions(skills, mine.path / "requests.yaml"))

# %% [markdown]
# These scores measure word matching, and are no evidence of what Claude would choose. For that, set `ANTHROPIC_API_KEY` and pass `client=connect(live=True)` to `score_descriptions` or `workbench`. Each row then costs one real call to the API.
#
# For a quick offline look at any folder, here `./skills`, use a terminal:
#
# ```
# lessonlib skills ./skills --try "Add a table to summary.docx"
# ```

# %% [markdown]
# ## Takeaways
#
# - Until a skill is loaded, its name and description are all that the model knows of it. Say when to use it, in the words that people ask with.
# - Too wide gives false alarms. Too empty gives misses, and a miss is silent.
# - Measure in fresh conversations, with near misses and with requests that you did not tune on.
# - Sending everything makes rules compete. Retrieval can search badly. A model that must ask may not think to.

# %% [markdown]
# **In real products.** Claude Code's catalog has a budget, 1% of the window. Over that, it keeps the names and drops the least-used descriptions first, so a good description may not be sent at all. *Source: [Claude Code's documentation](https://code.claude.com/docs/en/skills), version 2.1.240, as of 22 August 2026.*
#
# **Next: [8. History only grows](08_history_only_grows.ipynb)**
