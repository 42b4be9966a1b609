# %% [markdown]
# # The context workbook
#
# An agent is a model plus a **harness**: the program that decides what the model gets to read, and what it gets to do. These lessons take a harness apart. Every picture is drawn from a request that your own code sent, and you can break every claim by editing a cell.
#
# You need some Python. You need no API key, and nothing here costs money. For the Chinese edition, start with `lessonlib lab --lang zh`.

# %% [markdown] tags=["only-in-handout"]
# ## Install
#
# If the cell below does not run yet, open a terminal in this folder. With Python 3.11 or newer, run:
#
# ```sh
# python3 -m venv .venv
# .venv/bin/python -m pip install -r requirements.txt
# .venv/bin/lessonlib lab
# ```
#
# On Windows, write `py` for `python3`, and `.venv\Scripts\` for `.venv/bin/`. Next time, the last line is enough.

# %% [markdown]
# ## Check your set-up
#
# Click the cell below and press **Shift+Enter**. It sends one request. Then press **Next** to see the reply arrive.

# %%
from lessonlib import Agent, Workspace, connect, scan_skills, show

run = Agent(connect(), system="You help with a small Python project.").run("Hello")
print("The model answers: ", run.status == "done")
print("Skills are found:  ", len(scan_skills().skills) > 0)
print("Programs can start:", "total" in Workspace("project").tools("run_main")[0]())
show(run)

# %% [markdown]
# Three times `True` and a working **Next** button mean that you are ready.
#
# | If you see | Do this |
# |---|---|
# | `No module named 'lessonlib'` | Start JupyterLab with `make lab` or `lessonlib lab`. |
# | A `NameError`, or a control that says it needs a kernel | The kernel has restarted. Click that cell, choose **Run > Run All Above Selected Cell**, then run it. |
# | A lesson or skill that you want to start afresh | Save it, then run `!lessonlib reset NAME` in a cell here, with the lesson's number or the skill's name. What you saved is kept in `backups/`. |

# %% [markdown]
# ## Where you are
#
# Run this cell whenever you come back. It reads the verdicts in your saved notebooks, and links to where to go on.

# %%
from lessonlib import progress

progress()

# %% [markdown]
# ## The lessons
#
# | | Lesson | You will be able to | Minutes |
# |---|---|---|---|
# | | **One task, five mechanisms** | | |
# | 1 | [What the model sees](01_what_the_model_sees.ipynb) | Write the tool loop | 30 |
# | 2 | [Catalog vs. body](02_catalog_vs_body.ipynb) | Offer many skills for few tokens | 25 |
# | 3 | [The load_skill round trip](03_load_skill_round_trip.ipynb) | Follow a skill from disk to model | 45 |
# | 4 | [Subagent boundaries](04_subagent_boundaries.ipynb) | Say what a helper can and cannot see | 40 |
# | 5 | [Permission gates](05_permission_gates.ipynb) | Enforce a rule that no prompt can lift, and save an agent of your own | 45 |
# | | **Cost and lifetime** | | |
# | 6 | [Cache blocks](06_cache_blocks.ipynb) | Order a request so that it caches | 40 |
# | 7 | [Descriptions decide](07_descriptions_decide.ipynb) | Measure when a skill fires | 35 |
# | 8 | [History only grows](08_history_only_grows.ipynb) | Compact without losing a rule | 40 |
# | 9 | [The layers of a real agent](09_layers_of_a_real_agent.ipynb) | Slim a start-up context | 40 |
# | | **Boundaries in an application** | | |
# | 10 | [Schemas and approvals](10_schemas_and_approvals.ipynb) | Guard a payment with code | 45 |
# | 11 | [Resuming safely](11_resuming_safely.ipynb) | Survive a crash without paying twice | 35 |
# | 12 | [Plugins](12_plugins.ipynb) | Tell listed from installed from allowed | 35 |
# | 13 | [Five surfaces](13_five_surfaces.ipynb) | Choose where a task should run | 30 |
# | | **Capstone** | | |
# | 14 | [Audit a harness](14_audit_a_harness.ipynb) | Find and fix six faults, then your own | 50 |
# | | **What the API can do for a harness** (after lessons 6 and 8) | | |
# | 15 | [Tools on demand](15_tools_on_demand.ipynb) | Offer many tools, and pay for few | 45 |
# | 16 | [What the server keeps and drops](16_what_the_server_keeps.ipynb) | Tell what you sent from what the model saw | 45 |
# | | **At work** (after lessons 1 to 6) | | |
# | 17 | [MCP and hooks](17_mcp_and_hooks.ipynb) | Follow a server's words into a request, and write a hook | 40 |
# | 18 | [Test your harness](18_test_your_harness.ipynb) | Write tests that need no key, and can fail | 45 |

# %% [markdown]
# ## How a lesson works
#
# Run the cells in order. **Predict** asks for your guess before you see the result. **Break it** shows what happens when a mechanism is misused.
#
# In an **exercise**, replace `raise NotImplementedError` with your code, then run the check below it. Its code is folded, but you can click it open. Help is folded underneath. You can skip any exercise.
#
# Edit any cell. The pictures follow your edits, and the text cannot, so believe the pictures. “As written” marks text that a nearby edit can overturn. If you change a task or a skill that a whole lesson rests on, a folded cell prints a ⚠.
#
# If this course is graded, your mark is what **Kernel > Restart Kernel and Run All Cells** shows, with your instructor's checks. So run that and save before you hand in, and hand in any files of your own that the notebook needs.

# %% [markdown]
# ## The offline model
#
# The lessons use Anthropic's real Python SDK, but an **offline API** answers it, with a small **offline model** in Claude's place. That model follows numbered steps and matches words, where Claude matches meaning. It shows you the harness's mechanics. It is no evidence of what Claude would choose.
#
# [Its rules](../docs/offline-model.md) take two minutes to read. Each lesson's first code cell says which line to change for a real model.
#
# **Begin with [lesson 1: What the model sees](01_what_the_model_sees.ipynb).**

# %% [markdown]
# ## Glossary
#
# | Term | Meaning | Lesson |
# |---|---|---|
# | request | One call to the API: `tools`, `system` and `messages`. In lesson 7, also what the user asks for | 1 |
# | context | Everything that the model can read in one request | 1 |
# | harness | The program that builds requests and runs tools. As the enforcer of rules it is also called the **host** | 1, 5 |
# | system prompt | Standing instructions, sent in `system` | 1 |
# | history | The `messages` so far, which the harness keeps and resends | 1 |
# | block | One piece of a request: a text, a tool's definition, a call or a result | 1 |
# | role, author | The API's label on a message, and who really wrote the text | 1 |
# | tool | A function that the model may ask the harness to run | 1 |
# | call, result | A `tool_use` block, and the `tool_result` block with the same id | 1 |
# | token | The unit of size and price: about one short word | 1 |
# | trace, stepper | A recording of requests and replies, and the viewer that walks through one | 1 |
# | skill | A folder whose `SKILL.md` holds a **header** (name, description) and a **body** (instructions) | 2 |
# | catalog, loader | The list of skills' names and descriptions, and the tool that fetches a body | 2 |
# | reference file | A further file in a skill's folder, read on demand | 3 |
# | scripted model | A list of replies written in advance, to show a model misbehaving | 3 |
# | subagent, helper | An agent with its own history, started by its **parent**. Its task is the **delegation** | 4 |
# | gate | Code that allows, denies or asks about each call before it runs | 5 |
# | prompt injection | Instructions hidden in text that the model reads, such as a file or a skill | 5 |
# | prefix | A request from its start up to some block | 6 |
# | breakpoint, cache mark | A `cache_control` field that says: "cache the prefix up to here" | 6 |
# | cache write, cache read | Storing a prefix at a surcharge, and reusing it at a discount. Other tokens are **uncached** | 6 |
# | usage | The token counts that come back with each reply | 6 |
# | lookback | How far back from a breakpoint the API searches for an earlier write | 6 |
# | bootstrap policy | A short opening note on how to use skills | 6 |
# | window | The most tokens that one request and its reply may hold together | 6 |
# | hit, miss, false alarm | A skill **fires** (is loaded) when it should, fails to, or fires when it should not | 7 |
# | retrieval | The harness picking texts for each request, without the model asking | 7 |
# | turn | One message from the user, and all that follows until the next | 7, 8 |
# | compaction | Replacing older history with a summary | 8 |
# | memory | Notes that outlast a conversation, found through an **index** and kept by a **write policy** | 8 |
# | reminder | Text that the harness puts into a user message | 9, 17 |
# | schema | The JSON Schema that a tool's arguments must fit | 10 |
# | tenant | One customer organisation among those that share an application | 10 |
# | approval token | Signed proof that a person approved one action. No relation to the unit of size | 10 |
# | ledger | The lasting record of what was really done | 10 |
# | actor | The signed-in person on whose behalf a call is made | 10 |
# | operation id | A stable name for one action, so that repeating it has no further effect: it is **idempotent** | 11 |
# | audit log | The lasting record of who asked for and approved what | 11 |
# | plugin | A package of skills, subagents, hooks and tool servers | 12 |
# | manifest, marketplace | The file that describes a plugin, and a list of plugins to install from | 12 |
# | hook | A command that the host runs by itself at a set moment | 12, 17 |
# | MCP server | A program that offers tools through the Model Context Protocol | 12, 17 |
# | surface | A product through which you reach a model | 13 |
# | invariant, contract | A rule that must always hold, and a record of what one surface does about such rules | 13 |
# | control | Code or a setting that enforces an invariant | 13 |
# | connector, desktop extension | An MCP server reached over the network, and one that runs on your computer | 13 |
# | audit | A search of a run's evidence for faults | 5, 14 |
# | capture | A trace that another tool recorded | 14 |
# | sent, seen | What a request carries, and the part of it that the model reads | 15 |
# | resident tool, deferred tool | One whose definition is always in the context, and one that is sent but seen only once a **tool reference** names it | 15 |
# | system message | A message with the role `system`, which adds a rule without changing the prefix | 9, 15 |
# | thinking block, signature | The model's reasoning, which you send back untouched, and the seal that can bind it to all that came before | 16 |
# | beta | A feature on trial, which a request names | 16 |
# | context editing | The server clearing old results before the model reads them | 16 |
# | iteration | One run of a model within a request, listed in `usage.iterations` | 16 |
# | JSON-RPC, stdio | The form of MCP's messages, and their route to a server that runs as a local program | 17 |
# | tool runner, stream | The SDK's own loop, and a reply that arrives as a series of events | 18 |
# | replay | Giving a recorded run's replies again, while the harness and tools run for real | 18 |
# | case | A task whose right outcome you know, used to score an agent | 18 |
