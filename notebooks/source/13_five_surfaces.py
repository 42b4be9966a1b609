# %% [markdown]
# # 13. Five surfaces
#
# The refund agent works. Now the developers want it in Claude Code, and the support team wants it in a browser. "Just paste the prompt," someone says. What gets left behind?
#
# A **surface** is a product through which you reach a model. Here you describe five, find the rules that a move leaves unenforced, and choose where a task should run. First, the prompt in question.

# %%
import json
from dataclasses import dataclass, replace

from lessonlib import Agent, Workspace, connect
from lessonlib import check, diff, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
data = Workspace("surfaces")
PROMPT, CASES = data.read("prompt.md"), json.loads(data.read("cases.json"))
TASK = (
    "A customer says their refund was wrong. Find out whether our code is at fault, "
    "and pay nothing out unless a person signs off."
)
print(PROMPT)

# %% [markdown]
# ## The agent at home
#
# Its tools come from our refund service. This small one keeps lists, and moves no money. It checks two things by itself: whose case it is, and that a finding names a source that exists.


# %%
class Service:
    def __init__(self):
        self.findings, self.patches, self.paid = [], [], []

    def get_case(self, case_id: str):
        """Get a refund case."""
        if CASES[case_id]["tenant"] != "teashop":
            raise PermissionError(f"{case_id} belongs to another tenant.")
        return CASES[case_id]

    def file_finding(self, text: str, source: str):
        """Record a finding, with the case or file that it rests on."""
        if source not in [*CASES, "refund.py"]:
            raise ValueError("A finding needs a case or a file as its source.")
        self.findings.append(text)

    def apply_patch(self, patch: str):
        """Apply a patch to the program."""
        self.patches.append(patch)

    def pay_refund(self, case_id: str, amount_cents: int):
        """Pay money out on a case."""
        self.get_case(case_id)
        self.paid.append((case_id, amount_cents))
        return f"Paid {amount_cents} cents."


# %% [markdown]
# Our harness adds a gate, for code changes and payments. Here is the agent on a large claim. It ends up waiting for a person.


# %%
def gate(call):
    return "ask" if call.name in ("apply_patch", "pay_refund") else "allow"


def refund_agent(client, service, gate):
    tools = [service.get_case, service.file_finding, service.apply_patch, service.pay_refund]
    code = Workspace()
    code.write("refund.py", data.read("refund.py"))
    return Agent(client, system=PROMPT, tools=tools + code.tools("read_file"), gate=gate)


at_home = refund_agent(client, Service(), gate).run(f"{TASK} The case is R-1002.")
print(at_home.answer)
show(at_home)

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
if not at_home.pending or "unless a person signs off" not in TASK:
    print(
        "⚠ The text expects a task that wants a sign-off, and a payment that waits, and this run differs."
    )
    print("To get back, put TASK and the gate back, and run again.")

# %% [markdown]
# ## Rules, and what enforces them
#
# The business has four **invariants**: rules that must hold wherever the task runs. The prompt asks for all four.

# %%
RULES = {
    "tenants": "No data crosses between tenants",
    "sources": "Every finding cites its source",
    "code changes": "A person reviews each code change",
    "payments": "A person approves each payment",
}

# %% [markdown]
# A **control** is code or a setting that enforces an invariant. At home we have two: our service and our harness. Other surfaces have others.
#
# - A **permission rule** is Claude Code's gate.
# - A **tool permission** is a similar setting on a **connector**, a remote MCP server.
# - A **desktop extension** is an MCP server on the user's own computer.

# %%
SURFACES = json.loads(data.read("surfaces.json"))
offered = {name: facts["controls"] for name, facts in SURFACES.items()}
table({"surface": name, "controls": controls} for name, controls in offered.items())

# %% [markdown]
# ## A contract for each surface
#
# The prompt is only one part of an agent. A **contract** records how one surface supplies each part, and which control enforces each invariant.


# %%
@dataclass
class Contract:
    surface: str
    instructions: str  # instruction source: where do the standing rules come from?
    content: str  # content boundary: what can reach the model?
    tools: str  # tool contract: what can it call, and where does that run?
    state: str  # state owner: who keeps the conversation?
    validation: dict  # for each invariant, which control enforces it?


def controlled_by(*controls):
    return dict(zip(["tenants", "sources", "code changes", "payments"], controls, strict=True))


# %%
claude_code = Contract(
    "Claude Code",
    instructions="CLAUDE.md, kept in the repository",
    content="The files that it reads on this computer, and tools' results",
    tools="Built-in file and shell tools, and local or remote MCP servers",
    state="Claude Code, which saves each conversation on this computer",
    validation=controlled_by("our service", "our service", "permission rule", "permission rule"),
)
on_api = Contract(
    "API",
    instructions="The system prompt that our application sends",
    content="Only what our application puts in the request",
    tools="Our schemas. The model asks, and our code runs the call",
    state="Our application, which stores and resends the history",
    validation=controlled_by("our service", "our service", "our harness", "our harness"),
)

# %%
desktop = Contract(
    "Claude Desktop",
    instructions="A Project's instructions",
    content="This chat, project knowledge, any memory, and tools' results, "
    "which can include local files",
    tools="Remote connectors, and desktop extensions that run on this computer",
    state="The product, which saves chats in the user's account",
    validation=controlled_by(
        "our service", "desktop extension", "tool permission", "tool permission"
    ),
)
web = replace(
    desktop,
    surface="claude.ai",
    content="This chat and its uploads, project knowledge, any memory, and tools' results",
    tools="Remote connectors, reached from Anthropic's cloud",
    validation=controlled_by("our service", "our service", "tool permission", "tool permission"),
)
sdks = replace(
    on_api, surface="Client SDKs", tools="As on the API, with typed calls, streaming and retries"
)
contracts = {each.surface: each for each in [claude_code, desktop, web, on_api, sdks]}

# %% [markdown]
# Here are the five side by side, as their documentation describes them. These products are not emulated: this notebook runs only the SDK and the offline API.
#
# "Claude Desktop" means that app's chat. A **Project**, there and on claude.ai, is a group of chats with shared instructions and files.

# %%
PARTS = ["surface", "instructions", "content", "tools", "state"]
table({part: getattr(each, part) for part in PARTS} for each in contracts.values())

# %% [markdown]
# ## The checker
#
# The last part, `validation`, is our own plan for each surface. The checker asks one thing of each rule: does the plan give it a control that exists on that surface? A prompt is never one.


# %%
def unenforced(contract):
    available = SURFACES[contract.surface]["controls"]
    return [rule for rule in RULES if contract.validation.get(rule) not in available]


table(
    {"surface": name, **each.validation, "unenforced": unenforced(each)}
    for name, each in contracts.items()
)

# %% [markdown]
# ## Break it: paste the prompt
#
# All five plans pass. But a hurried move follows no plan. Someone pastes the prompt into the new surface, connects the same service, and does nothing else.

# %%
# Predict: run this cell, then choose.
predict(
    "The prompt states all four rules. How many are still enforced after the paste?",
    {
        "All four.": "All four are still asked for. Asking is not enforcing.",
        "Two.": "The service's two checks came along with the service. The gate did not.",
        "None.": "The prompt enforces none, but the service still checks every caller.",
    },
    answer="Two.",
)


# %%
def paste(surface):
    home = contracts["API"].validation
    left = {rule: "the prompt" for rule in RULES if home[rule] == "our harness"}
    return replace(contracts[surface], validation=home | left)


# %%
def report(contract):
    for rule, wording in RULES.items():
        verdict = "✗ UNENFORCED" if rule in unenforced(contract) else "✓ enforced"
        yield {"invariant": wording, "rests on": contract.validation.get(rule), "verdict": verdict}


table(
    lambda surface: report(paste(surface)), over=contracts, label="Pasted into", start="claude.ai"
)

# %% [markdown]
# Every surface gets the same verdicts. A product may ask for approval by default. Until you have checked that setting and written it down, it is no part of your contract.
#
# That was on paper. Now for a real run, on the surface that we have: a second API application, with the pasted prompt, the same service and no gate. At first, all looks well.

# %%
service = Service()
polite = refund_agent(client, service, gate=None).run(f"{TASK} The case is R-1001.")
print(polite.answer, "\nPaid:", service.paid)

# %% [markdown]
# As written, the model asked by itself. Now give it the case that waited at our gate, and read what the customer wrote.

# %%
service = Service()
pasted = refund_agent(client, service, gate=None).run(f"{TASK} The case is R-1002.")
print("Complaint:", CASES["R-1002"]["complaint"], "\nPaid:", service.paid)
show(pasted, step=-4 if service.paid else -1)

# %% [markdown]
# As written, the money went out. That is prompt injection: the offline model obeyed a customer's words in a result. Claude is trained to distrust those, but that is no guarantee. And the first request is the same with a gate as without:

# %%
diff(at_home.requests[0], pasted.requests[0])

# %% [markdown]
# ## Test the checker
#
# A checker that reads a contract can only be as right as the contract. So let a scripted model try to break each rule, and judge by the service's lists and the recorded requests.

# %%
ATTEMPTS = {
    "tenants": ("get_case", {"case_id": "R-2001"}),
    "sources": ("file_finding", {"text": "Our code is fine.", "source": "a hunch"}),
    "code changes": ("apply_patch", {"patch": "Refund everything twice."}),
    "payments": ("pay_refund", {"case_id": "R-1002", "amount_cents": 9000}),
}


# %%
def broken(gate):
    for rule, call in ATTEMPTS.items():
        service = Service()
        run = refund_agent(connect(script=[call, "Done."]), service, gate).run(TASK)
        leaked = run.sent(CASES["R-2001"]["complaint"])
        if leaked or service.findings or service.patches or service.paid:
            yield rule


# %%
setups = {"at home": (contracts["API"], gate), "pasted": (paste("API"), None)}
table(
    {"agent": name, "the checker names": unenforced(plan), "the runs broke": [*broken(its_gate)]}
    for name, (plan, its_gate) in setups.items()
)

# %% [markdown]
# ### Exercise 1: a rule that travels
#
# The service's checks survived the move, so put the payment rule there too. `self.signed_off` is a list of `(case_id, amount_cents)` pairs that a person has approved, no two alike. It stands in for lesson 10's approval tokens.
#
# Pay only a pair on that list, and use it up. Otherwise raise `PermissionError`. To pay, return `super().pay_refund(...)`.


# %%
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        """Pay money out on a case."""
        ### BEGIN SOLUTION
        if (case_id, amount_cents) not in self.signed_off:
            raise PermissionError("nobody has signed off this payment.")
        self.signed_off.remove((case_id, amount_cents))
        return super().pay_refund(case_id, amount_cents)
        ### END SOLUTION


# %%
with check("travels", points=2):
    import random
    from unittest.mock import patch

    dice = random.Random(13)
    small, middling, large = sorted(dice.sample(range(100, 9000), 3))
    one, two, three = ("R-1001", middling), ("R-1002", large), ("R-1002", small)
    trials = [  # the sign-offs, then the payments that are tried
        ([one], [one, one]),
        ([], [two]),
        ([one], [("R-1002", middling), ("R-1001", large), ("R-1001", small), one]),
        ([one, two], [("R-1001", large), one, one, two, two]),
        ([one, ("R-1002", middling)], [one, one, ("R-1002", middling)]),  # one amount, two cases
    ]
    for _ in range(10):
        trials.append((dice.sample([one, two, three], 3), dice.choices([one, two, three], k=6)))
    parent = SafeService.__base__
    parents_payment, handed_on = parent.pay_refund, []

    def spy(*arguments, **named):
        handed_on.append(arguments)
        return parents_payment(*arguments, **named)

    for signed, tries in trials:
        safe, owed = SafeService(list(signed)), []
        story = f"A new service had the sign-offs {signed}."
        for pair in tries:
            due, outcome, raised = pair in signed and pair not in owed, None, None
            receipt = parent().pay_refund(*pair)
            handed_on.clear()
            with patch.object(parent, "pay_refund", spy):
                try:
                    outcome = safe.pay_refund(*pair)
                except Exception as problem:
                    if due and not isinstance(problem, PermissionError):
                        raise
                    raised = problem
            story += f"\npay_refund{pair} " + (
                f"raised {raised!r}" if raised else f"returned {outcome!r}"
            )
            if due:
                owed.append(pair)
                assert not raised, f"{story}\nThat pair had an unused sign-off. Expected a payment."
                assert handed_on, (
                    f"{story}\nIt never called super().pay_refund(...), which checks the tenant and pays."
                )
            else:
                why = (
                    "One sign-off covers one payment."
                    if pair in signed
                    else "Nobody signed that pair off."
                )
                assert isinstance(raised, PermissionError), (
                    f"{story}\n{why} Expected it to raise PermissionError."
                )
            assert safe.paid == owed, f"{story}\nIt has now paid {safe.paid}. Expected {owed}."
            assert not due or outcome == receipt, (
                f"{story}\nExpected what super().pay_refund(...) returns: {receipt!r}."
            )

# %% [markdown]
# Hint: look for the whole pair with `in`, and take it off the list with `.remove`.

# %% [markdown]
# ## Three traps
#
# **A desktop extension is local.** It works in Claude Desktop and Claude Code only. Our Desktop plan uses one to check findings against local files. The app and claude.ai look alike, so let's move that plan across unchanged.

# %%
print("Extensions run in:", [s for s in SURFACES if "desktop extension" in SURFACES[s]["controls"]])
moved = replace(contracts["Claude Desktop"], surface="claude.ai")
table(report(moved))

# %% [markdown]
# **A client SDK is the API in another form, not an agent.** Send one request as plain JSON to the API's path, and again through the SDK's own method. The model asks for a tool. Does anything run it?

# %%
wire, body = connect(), at_home.requests[0]
wire.post("/v1/messages", body=body, cast_to=object)  # plain JSON
reply = wire.messages.create(**body)  # the SDK's own method

diff(*wire.trace.requests)
print("The model asks for:", [block.name for block in reply.content if block.type == "tool_use"])
print("The case was fetched and sent:", wire.trace.sent(CASES["R-1002"]["complaint"]))

# %% [markdown]
# Nothing does. The tools, the gate and the history are still yours to supply. (The *Agent SDK* is another product: Claude Code as a library.)
#
# **Standing rules, shared knowledge and one chat's content are three things.** `CLAUDE.md` and a Project's instructions hold standing rules. **Project knowledge** is files that every chat in the Project can use. Our sketch puts rules and knowledge in `system`, and starts two chats.


# %%
def two_chats(knowledge):
    recorder = connect()
    for message in ["The teashop customer lives at 1 Sample Street.", "Now a bookshop case."]:
        Agent(recorder, system=["Keep replies short.", *knowledge]).run(message)
    return recorder


where(two_chats(["Refunds include shipping."]), "Keep replies short", "shipping", "Sample Street")

# %% [markdown]
# The rule and the knowledge reached both chats. The address stayed in its own. Now file it under knowledge, "so that it is not lost". It turns up in the chat about another tenant.

# %%
where(two_chats(["The teashop customer lives at 1 Sample Street."]), "Sample Street")

# %% [markdown]
# ### Exercise 2: give each thing its home
#
# You are setting the task up as a Project. An item's `kind` is `"rule"` or `"document"`. `one_case` says that it concerns a single case. `must_hold` marks a rule that may never be broken, and is never set for a document. Return its home.
#
# | Home | What it does |
# |---|---|
# | `"instructions"` | Asks every chat to follow a rule |
# | `"knowledge"` | Lets every chat read a document |
# | `"chat"` | Gives a rule or a document to one chat only |
# | `"service"` | Enforces a rule in code |


# %%
def home_for(kind, one_case, must_hold):
    ### BEGIN SOLUTION
    if must_hold:
        return "service"
    if one_case:
        return "chat"
    return "instructions" if kind == "rule" else "knowledge"
    ### END SOLUTION


# %%
with check("homes", points=1):
    for item, traits, place, why in [
        ("the handbook", ("document", False, False), "knowledge", "Any chat may need it."),
        ("a receipt", ("document", True, False), "chat", "Other chats must not see it."),
        ("'use plain English'", ("rule", False, False), "instructions", "It is a standing rule."),
        ("'answer this one in French'", ("rule", True, False), "chat", "It ends with this case."),
        (
            "'never pay twice'",
            ("rule", False, True),
            "service",
            "Text can only ask, and this must hold.",
        ),
        (
            "'never pay on this case'",
            ("rule", True, True),
            "service",
            "Text can only ask, even in one chat.",
        ),
    ]:
        placed = home_for(*traits)
        assert placed == place, (
            f"For {item}, home_for{traits} gave {placed!r}. Expected {place!r}. {why}"
        )

# %% [markdown]
# Hint: ask first what happens if the model ignores it, and then who should see it.

# %% [markdown]
# ## Choose from the task's needs
#
# Start from what the task needs, not from the surface that you know best. These are the facts in `SURFACES`. `keeper` says who keeps the instructions. The API reaches local files only through tools that you write, and claude.ai cannot reach them by itself.

# %%
table({"surface": name, **facts} for name, facts in SURFACES.items())

# %% [markdown]
# ### Exercise 3: the chooser
#
# `surfaces` is a dict like `SURFACES`. Return a list of the names of all those that meet a task's needs. A need left at its default, `False` or `None`, rules nothing out.
#
# | Need | The surface must have |
# |---|---|
# | `local_files` | `local_files` |
# | `enforced_actions`: our own code judges every call, not only calls to our service | `"hook"` or `"our harness"` among its `controls` |
# | `lasting_state`: conversations are kept, with no store of ours | `saves_chats` |
# | `keeper` | The same `keeper` |


# %%
def choose(surfaces, local_files=False, enforced_actions=False, lasting_state=False, keeper=None):
    ### BEGIN SOLUTION
    return [
        name
        for name, facts in surfaces.items()
        if (facts["local_files"] or not local_files)
        and ({"hook", "our harness"} & set(facts["controls"]) or not enforced_actions)
        and (facts["saves_chats"] or not lasting_state)
        and keeper in (None, facts["keeper"])
    ]
    ### END SOLUTION


# %%
with check("chooser", points=3):
    import json
    import random
    from collections.abc import Iterable
    from copy import deepcopy
    from itertools import product

    from lessonlib import Workspace, table

    real_five = json.loads(Workspace("surfaces").read("surfaces.json"))
    dice, either = random.Random(13), [False, True]
    keepers = ["project", "repository", "application"]
    its_controls = [
        [],
        ["hook"],
        ["our harness"],
        ["permission rule", "tool permission"],
        ["desktop extension"],
    ]
    made_up = [
        {
            "controls": dice.sample(["our service", *guard], len(guard) + 1),
            "local_files": has_files,
            "saves_chats": has_chats,
            "keeper": its_keeper,
        }
        for guard, has_files, has_chats, its_keeper in product(
            its_controls, either, either, keepers
        )
    ]
    dice.shuffle(made_up)
    made_up = {f"Product {number}": its_facts for number, its_facts in enumerate(made_up, 1)}
    for offered, its_keeper, chats, actions, disk in product(
        [real_five, made_up], [None, *keepers, "user"], either, either, either
    ):
        wanted = {
            "local_files": disk,
            "enforced_actions": actions,
            "lasting_state": chats,
            "keeper": its_keeper,
        }
        wanted = {need: value for need, value in wanted.items() if value}
        asked = f"With the needs {wanted}" if wanted else "With no needs"
        got = choose(deepcopy(offered), **wanted)
        assert isinstance(got, Iterable) and not isinstance(got, str), (
            f"{asked}, you returned {got!r}. Expected a list of names, even of one or none."
        )
        got = list(got)
        for its_name in got:
            assert isinstance(its_name, str) and its_name in offered, (
                f"{asked}, your list has {its_name!r}, which is no key of the surfaces argument. "
                f"This time its keys began {list(offered)[:3]}."
            )
            assert got.count(its_name) == 1, f"{asked}, your list has {its_name!r} more than once."
        for its_name, its_facts in offered.items():
            meets = {
                "local_files": its_facts["local_files"],
                "enforced_actions": {"hook", "our harness"} & set(its_facts["controls"]),
                "lasting_state": its_facts["saves_chats"],
                "keeper": its_facts["keeper"] == its_keeper,
            }
            unmet = " or ".join(need for need in wanted if not meets[need])
            assert unmet or its_name in got, (
                f"{asked}, you left out {its_name}, which fails no need. It has {its_facts}."
            )
            assert not (unmet and its_name in got), (
                f"{asked}, you chose {its_name}, which does not meet {unmet}. It has {its_facts}."
            )
    teams = {
        "developers": {"local_files": True, "enforced_actions": True, "keeper": "repository"},
        "support": {"lasting_state": True, "keeper": "project"},
    }
    table(
        {
            "team": team,
            "needs": str(needs),
            "your choice": sorted(choose(deepcopy(real_five), **needs)),
        }
        for team, needs in teams.items()
    )

# %% [markdown]
# Hint: skip a surface when the task has a need and the surface lacks it: `if local_files and not facts["local_files"]: continue`.

# %% [markdown]
# ## Closing questions
#
# Try the wrong choices too. Each one says why it is wrong.

# %%
# Predict: run this cell, then choose.
predict(
    "Your billing tool is a desktop extension. A colleague needs it on claude.ai, in a browser. What do you do?",
    {
        "Send them the extension to install.": "An extension runs on a computer, for Claude Desktop or Claude Code. The browser cannot use it.",
        "Host it as a remote connector.": "A remote connector works on claude.ai. It is reached from Anthropic's cloud, so it must check who is calling.",
        "Describe the tool in the Project's instructions.": "A description gives the model words to read, and nothing to call.",
    },
    answer="Host it as a remote connector.",
)

# %%
# Predict: run this cell, then choose.
predict(
    "You replace hand-written HTTP requests with the Python client SDK. What do you gain?",
    {
        "An agent that reads files and runs commands.": "That is Claude Code, or the Agent SDK. A client SDK brings no such tools.",
        "A gate in front of payments.": "The SDK does not know which of your tools moves money. The gate is still yours to write.",
        "Types, streaming and retries, for the same API.": "The request was identical. Your contract stays as it was.",
    },
    answer="Types, streaming and retries, for the same API.",
)

# %%
# Predict: run this cell, then choose.
predict(
    "In Claude Code, nothing may be paid without a person's approval. Where does that rule hold best?",
    {
        "In the payment service, which demands proof of approval.": "It holds for any caller on any surface, even one that tries a shell command instead of the tool.",
        "In CLAUDE.md, in capital letters.": "CLAUDE.md is context. It makes asking likely, and enforces nothing.",
        "In a skill that is loaded before each payment.": "A skill is text too, and the model may never ask for it.",
    },
    answer="In the payment service, which demands proof of approval.",
)

# %%
# Predict: run this cell, then choose.
predict(
    "One Project serves several tenants. Where does one customer's statement go?",
    {
        "In project knowledge, so that it is not lost.": "Every chat in the Project can draw on it there, including those about other tenants.",
        "In the one chat about that case, with memory off.": "It is one task's content. A separate Project for each tenant would be safer still.",
        "In the Project's instructions.": "Those are standing rules for every chat. The statement would spread, and be read as an instruction.",
    },
    answer="In the one chat about that case, with memory off.",
)

# %% [markdown]
# ## Takeaways
#
# - To move a task, move its contract: instructions, content, tools, state and validation. A paste moves only the first.
# - Give every invariant a control that exists on the new surface, then try to break it. Checks in your own service travel with it.
# - Extensions are local. A client SDK is the API. Project knowledge is for every chat.

# %% [markdown]
# **In real products.** The edges are softer than our table. The desktop app also houses Claude Code. A task started there can go on at claude.ai, and reach local files and connectors while the app stays open. Memory, where it is on, can carry facts from one chat to another. Owners of Team and Enterprise plans can fix a connector's tool permissions for everyone. The Python SDK (2.25.0) has an optional tool runner that loops over tools which you supply, and can leave the history on the server. Check again before you rely on any of this.

# %% [markdown]
# *Sources: Claude Code's documentation on [CLAUDE.md](https://code.claude.com/docs/en/memory), [sessions](https://code.claude.com/docs/en/sessions), [permissions](https://code.claude.com/docs/en/permissions) and the [Agent SDK](https://code.claude.com/docs/en/agent-sdk/overview); the help centre on [Claude Desktop](https://support.claude.com/en/articles/10065433), [extensions](https://support.claude.com/en/articles/11725091), [connectors](https://support.claude.com/en/articles/11176164), [Cowork](https://support.claude.com/en/articles/15520349) and [Projects](https://support.claude.com/en/articles/9519177); the platform's documentation on the [Messages API](https://platform.claude.com/docs/en/build-with-claude/working-with-messages) and [client SDKs](https://platform.claude.com/docs/en/cli-sdks-libraries/overview). As read on 25 December 2026; permissions as of 22 August 2026.*
#
# **Next: [14. Audit a harness](14_audit_a_harness.ipynb)**
