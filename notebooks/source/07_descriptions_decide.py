# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 7. Descriptions decide
#
# A researcher has learnt five work habits the hard way, and written each down as a skill. One says to copy a Word file before touching it. But the model sees only one line of that skill, and decides from that line whether to read the rest.
#
# Here you watch that line save a file, then fail in two ways. You learn to measure a description instead of guessing.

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


thesis, agent = start(skills=skills)
run = agent.run(TASK)
show(run, step=2)

# %% [markdown]
# The model asked for one skill of the five. When a skill is loaded for a request, we say that it **fires**. Press **Next** to watch the model follow it: copy, look for a generator, edit.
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
again = agent.run("Add a table of tenure to summary.docx too.")
print("calls:", [call.name for call in again.calls])
word_files(thesis)

# %% [markdown]
# The body also holds a choice. If a script builds the document, extend the script. If none does, convert the document to Markdown and edit that. Let's take the script away.

# %%
bare, other = start(skills=skills)
bare.resolve("make_summary.py").unlink()
edits = {"with a generator": run, "without one": other.run(TASK)}
table({name: each.calls[-1].result for name, each in edits.items()})

# %% [markdown]
# ## Break it: too wide, and too empty
#
# We leave the body alone, and change only the description. Each trial gets a fresh conversation, because a body that is already loaded would hide the effect.

# %%
descriptions = {
    "as written": skills.skills[BACKUP].description,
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


table([trial(label, TASK) for label in descriptions], TASK)
table([trial(label, DATA_TASK) for label in descriptions], DATA_TASK)

# %% [markdown]
# The description that says nothing let the document change with no copy. That is a **miss**. The wide one fired on a data file that we only wanted described. That is a **false alarm**. Firing when it should is a **hit**.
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
# Here are our three descriptions on the same list, counting only the backup skill's hits.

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
# Return a list of two. Each must fire the backup skill under `descriptions["too wide"]`, and not under the description as written. The offline model needs about two shared words.


# %%
def near_misses():
    ### BEGIN SOLUTION
    return ["How many rows does the panel data have?", "Which figure comes first in the thesis?"]
    ### END SOLUTION


# %%
with check("near-misses", points=1):
    yours = near_misses()
    assert isinstance(yours, list) and all(isinstance(each, str) for each in yours), (
        "Return a list of requests, each as text."
    )
    assert len(set(yours) - {DATA_TASK}) >= 2, "Write two different requests of your own."
    for wording, should_fire, advice in [
        ("too wide", True, "does not fool the wide description. Borrow two of its words."),
        ("as written", False, "fires the good description too, so it cannot tell them apart."),
    ]:
        tested = skills.edit(BACKUP, description=descriptions[wording])
        for result in score_descriptions(tested, dict.fromkeys(yours)).trials:
            assert (BACKUP in result.loaded) == should_fire, f"“{result.request}” {advice}"

# %% [markdown]
# Hint: Stay close to the thesis, but ask a question that changes no Word file.


# %%
### WRONG ANSWER: requests that are far from any description
### EXPECT: does not fool the wide description
def near_misses():
    return ["What is the weather like?", "Tell me a joke."]


# %%
### WRONG ANSWER: requests that do need a backup
### EXPECT: cannot tell them apart
def near_misses():
    return ["Add a figure to summary.docx.", "Delete a table from summary.docx."]


# %% [markdown]
# ## A sixth habit
#
# To add a habit, drop in a `SKILL.md`. No code changes. A conversation keeps the catalog that it started with, so the running one does not see the new skill. The next one, after a fresh scan, does.

# %%
shelf = Workspace()
header = "name: paper-citations\ndescription: Check citations."
body = "Look up each cited work in the bibliography. Report any that is missing."
shelf.write("paper-citations/SKILL.md", f"---\n{header}\n---\n{body}\n")
six = scan_skills(*[skill.path.parent for skill in skills.skills.values()], shelf.path)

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
# Return your description of `paper-citations`, in 300 characters or fewer. The check uses requests that you have not seen, on the same topics and in both languages. It forgives one miss in each language, but no false alarm.
#
# No Chinese? 引用 means "citation", and 参考文献 means "references".


# %%
def citation_description():
    ### BEGIN SOLUTION
    return "Check citations against the references in the bibliography. 核对引用和参考文献。"
    ### END SOLUTION


# %%
with check("description", points=2):
    wording = citation_description()
    assert isinstance(wording, str) and 0 < len(wording.strip()) <= 300, (
        "Return one text of 300 characters or fewer. Every request pays for it."
    )
    tested = six.edit("paper-citations", description=wording)
    unseen = {
        "English": [
            "Do my citations all have references?",
            "Does my paper's bibliography hold duplicate references?",
            "Add the references that this paper cites to the bibliography.",
            "One citation is missing from the bibliography.",
        ],
        "Chinese": ["参考文献有没有重复？", "帮我补全参考文献", "这些引用都在参考文献里吗？"],
    }
    for language, wanted in unseen.items():
        missed = score_descriptions(tested, dict.fromkeys(wanted, "paper-citations")).misses
        assert len(missed) <= 1, (
            f"In {language} it missed {len(missed)} of {len(wanted)}, such as “{missed[0].request}” Use the words that people ask with."
        )
    unrelated = [
        "Plot wages from the panel data.",
        "Is the figure clearer than the table?",
        "Explain the regression data.",
        "把面板数据画成图",
    ]
    for result in score_descriptions(tested, dict.fromkeys(unrelated)).trials:
        assert "paper-citations" not in result.loaded, (
            f"False alarm on “{result.request}” Name this skill's own job, not the whole thesis."
        )

# %% [markdown]
# Hint: People have several words for this topic. Find them in the requests that were missed, and work them into one sentence for each language.


# %%
### WRONG ANSWER: English only
### EXPECT: In Chinese it missed
def citation_description():
    return "Check citations against the references in the bibliography."


# %%
### WRONG ANSWER: names everything in the thesis
### EXPECT: Name this skill's own job
def citation_description():
    return "Check citations, references, bibliography, data, tables and figures. 引用和参考文献。"


# %% [markdown]
# ## Break it: preload all five
#
# If a description can miss, why not skip the choosing, and put every body in `system`? Let's ask for the same tables.


# %%
def bodies(names):
    return [f'<skill name="{name}">\n{skills.load(name)}\n</skill>' for name in names]


crowded, eager = start(system=bodies(skills.skills))
preloaded = eager.run(TASK)
table({"call": call.name, "on": call.input["path"]} for call in preloaded.calls)
print("tables added:", count_tables(crowded.resolve("summary.docx")))
table({"answer": preloaded.answer})

# %% [markdown]
# The rules compete. The model read a file for each of the other skills, and stopped to ask about a clear request. Three bodies each demand an opening word, “Plan:”, “Pilot:” or “Checklist:”, and the last one won.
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
# Sending everything never misses, and carries the most. Retrieval is light, but misses when your search does, and changes `system` from turn to turn, which breaks the cache. Asking pays for the catalog and a round trip, and misses when a description does.
#
# Asking also has a failure of its own. This scripted model sees a good description, and just does not think to ask.

# %%
for design, settings in designs.items():
    hasty = Agent(connect(script=["I will add them now."]), **settings(TASK)).run(TASK)
    print(f"{design:<22} the backup rule reached the model:", hasty.sent(skills.load(BACKUP)))

# %% [markdown]
# ### Exercise 3: do not leave it to the model
#
# You can mix the designs: let the model ask for most skills, and send the one that must not be missed. Return the list of skill names to send with `request`: just `BACKUP` if it names a `.docx` file, in any letter case, and otherwise none.


# %%
def must_send(request):
    ### BEGIN SOLUTION
    return [BACKUP] if ".docx" in request.lower() else []
    ### END SOLUTION


# %%
with check("must-send", points=1):
    for sample, needed in [
        ("Fix the title of notes.docx", True),
        ("In draft.docx, shorten the abstract.", True),
        ("修改APPENDIX.DOCX的标题", True),
        ("Summarise main_panel.dta in one word.", False),
        ("What does docx stand for?", False),
        ("Hello", False),
    ]:
        picked = must_send(sample)
        assert picked in ([], [BACKUP]), "Return a list: either [BACKUP] or []."
        probe = Agent(connect(script=["Right away."]), system=bodies(picked), skills=skills)
        arrived = probe.run(sample).sent(skills.load(BACKUP))
        assert arrived or not needed, (
            f"The rule never arrived for “{sample}” The name can stand anywhere, in any letter "
            "case, and Chinese puts no space after it."
        )
        assert needed or not arrived, f"“{sample}” names no .docx file, so send nothing."

# %% [markdown]
# Hint: `in` and `lower()` are enough. This makes sure that the model reads the rule. To make sure of the backup itself, use a gate, as in lesson 5.


# %%
### WRONG ANSWER: looks only at the end of the request
### EXPECT: The name can stand anywhere
def must_send(request):
    return [BACKUP] if request.endswith(".docx") else []


# %% [markdown]
# ## Your own skills
#
# Write a CSV with the columns `request,skill`, and leave `skill` empty where nothing should fire. YAML works too, as below. Then swap in your own paths: `scan_skills("my/skills")` and `"my/requests.csv"`.

# %%
mine = Workspace()
mine.write("requests.yaml", f"Shorten thesis.docx: {BACKUP}\nWhat is a panel?: none\n")
print(score_descriptions(skills, mine.path / "requests.yaml"))

# %% [markdown]
# These scores measure word matching, and are no evidence of what Claude would choose. For that, set `ANTHROPIC_API_KEY` and pass `client=connect(live=True)` to `score_descriptions` or `workbench`. Each row then costs one real request.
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
# **In real products.** Claude Code gives its skill listing a budget: 1% of the window, and 1,536 characters for each entry. Over budget, the names stay and the least-used descriptions go first, so a good description may not be sent at all. *Source: [Claude Code's documentation](https://code.claude.com/docs/en/skills), version 2.1.240, as of 22 August 2026.*
#
# **Next: [8. History only grows](08_history_only_grows.ipynb)**
