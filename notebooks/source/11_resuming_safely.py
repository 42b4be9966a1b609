# %% [markdown]
# # 11. Resuming safely
#
# The manager approves a refund. The money goes out. A moment later the program dies, before it has stored the result. What happens when it starts again?
#
# Here you pull the plug at that very moment, and see. Then you learn to tell whether a saved conversation is still safe to carry on.

# %%
import hashlib
import json
import sqlite3
from contextlib import closing, suppress
from itertools import count

from lessonlib import Agent, Tool, Workspace, connect
from lessonlib import check, predict, show, table

client = connect()  # for a real model, change this line to connect(live=True)
TASK = "Case RF-1001: our code was at fault. Pay the proposed refund if a person signs off."

# %% [markdown]
# ## The desk again
#
# This is lesson 10's sample database, with one refund proposed. A row in its ledger is a payment. `reset` puts everything back between experiments.

# %%
shop, login = Workspace("refunds"), {}


def sql(query, *values):
    with closing(sqlite3.connect(shop.path / "shop.db")) as db, db:  # commits, then closes
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(query, values)]


def reset():
    with closing(sqlite3.connect(shop.path / "shop.db")) as db:
        db.executescript(shop.read("shop.sql"))
    sql("INSERT INTO proposals VALUES (1, 'RF-1001', 24)")
    shop.write("audit.log", "")
    login.update(tenant="teashop", actor="support", repository="shop-backend")


reset()
table(sql("SELECT * FROM proposals"))


# %% [markdown]
# One tool reads the case, and one pays. To keep them short, they check only the tenant, and lesson 5's gate stands in for approval tokens.

# %%
PROPOSED = """SELECT case_id, complaint, price, quantity, refunded, proposal, amount
              FROM cases JOIN proposals USING (case_id) WHERE tenant = ?"""


def get_refund_case(case_id: str):
    """Get a case, with the refund proposed for it."""
    return sql(PROPOSED + " AND case_id = ?", login["tenant"], case_id)


def own_refund(proposal):
    if found := sql(PROPOSED + " AND proposal = ?", login["tenant"], proposal):
        return found[0]["case_id"], found[0]["amount"]
    raise PermissionError(f"You have no proposal {proposal}.")


def pay(proposal: int):
    case_id, amount = own_refund(proposal)
    sql("INSERT INTO ledger (case_id, amount) VALUES (?, ?)", case_id, amount)
    return f"Paid ${amount} on {case_id}."


# %% [markdown]
# We will try several ways to pay, so `new_agent` takes the paying function as `payer`. The run stops at the gate, with nothing paid.


# %%
def new_agent(payer, messages=()):
    tool = Tool(payer, "pay_refund", "Pay a proposed refund.", needs_approval=True)
    policy = shop.read("payout.md")
    return Agent(client, system=policy, tools=[get_refund_case, tool], messages=messages)


reset()
run = new_agent(pay).run(TASK)
show(run, step=-1)

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
if not (run.pending and run.sent("Three mugs")):
    print("⚠ The text expects the refund for RF-1001 to wait at the gate, and this run differs.")
    print("To get back, put TASK back, and run again.")

# %% [markdown]
# ## A conversation is just JSON
#
# The run is waiting for approval, which may take hours. So we save it. The API keeps no state, so the whole conversation is in `messages`.


# %%
def save(agent, **more):
    shop.write("run.json", json.dumps({"messages": agent.messages, **more}))


def load():
    return json.loads(shop.read("run.json"))


save(run.agent)
print(json.dumps(load()["messages"][-1], indent=2))

# %% [markdown]
# The file ends with a call that has no result. A new agent can take it, and `resume` carries on from there.
#
# `sign_off` plays the manager, and returns the tool's result. It also writes to the **audit log**, a record of who allowed what.


# %%
def sign_off(run):
    if not run.pending:
        return "No payment is waiting."
    shop.write("audit.log", shop.read("audit.log") + f"manager allowed {run.pending}\n")
    return run.decide(allow=True).calls[-1].result


def paid():
    return sum(row["amount"] for row in sql("SELECT amount FROM ledger"))


# %% [markdown]
# ## Crash after the payment
#
# Paying and storing the result are two steps, and a program can die between them. Our `Crash` is a `BaseException`, so the harness does not catch it. Only what is on disk survives.


# %%
class Crash(BaseException):
    """Stands in for a power cut."""


def run_and_crash(payer):
    def pay_then_die(proposal: int):
        payer(proposal)
        raise Crash

    reset()
    run = new_agent(pay_then_die).run(TASK)
    save(run.agent)
    with suppress(Crash):
        sign_off(run)


# %%
# Predict: run this cell, then choose.
predict(
    "The refund is paid, then the program dies. A new agent resumes from the file. What follows?",
    {
        "It sees that the refund was paid.": "The ledger knows, but the file has no result.",
        "The API refuses the repeated call.": "The API never runs our tools. It hears of one call.",
        "It asks again, and a yes pays again.": "No result looks just like not yet run.",
    },
    answer="It asks again, and a yes pays again.",
)

# %%
run_and_crash(pay)
print(f"After the crash:  ${paid()}")
twice = new_agent(pay, load()["messages"]).resume()
print(sign_off(twice))
print(f"After the resume: ${paid()}")
table(sql("SELECT entry, case_id, amount FROM ledger"), "The ledger")

# %% [markdown]
# Count the payments in the ledger. Then count those in the conversation.

# %%
show(twice, step=-1)

# %% [markdown]
# The customer was paid twice: the refund still seemed to be waiting, so the manager said yes again. Yet the history has one call to `pay_refund`, and one result. Nothing in it could warn a model. Saving more often would not help either: there is always a moment between paying and saving.
#
# ## Give the payment a name
#
# An **operation id** names one intended action, and stays the same on every retry. Ours comes from the proposal, which was stored before any money moved. The tool looks for that id in the ledger first.


# %%
def pay_as(operation_id, proposal):
    case_id, amount = own_refund(proposal)
    if sql("SELECT * FROM ledger WHERE operation_id = ?", operation_id):
        return f"Already paid ${amount} on {case_id} as {operation_id}."
    query = "INSERT INTO ledger (operation_id, case_id, amount) VALUES (?, ?, ?)"
    sql(query, operation_id, case_id, amount)
    return f"Paid ${amount} on {case_id} as {operation_id}."


def pay_once(proposal: int):
    return pay_as(f"refund-{proposal}", proposal)


run_and_crash(pay_once)
print(sign_off(new_agent(pay_once, load()["messages"]).resume()))
table(sql("SELECT entry, operation_id, case_id, amount FROM ledger"), "The ledger")

# %% [markdown]
# The same crash and the same yes, but one payment. The tool is now **idempotent**: running it twice has the effect of running it once. Lesson 10's approval token would also stop the repeat, but it would answer "Denied" about a refund that was paid.
#
# What if two copies of the program look at once, and both find nothing? The `operation_id` column is `UNIQUE`, so the slower one's write fails.
#
# ## Break it: a new id for each try
#
# It is tempting to make an id on the spot, from a counter or `uuid4()`. Let's put that through the same crash.


# %%
def pay_with_new_id(proposal: int):
    return pay_as(f"try-{next(tries)}", proposal)


tries = count(1)
run_and_crash(pay_with_new_id)
print(sign_off(new_agent(pay_with_new_id, load()["messages"]).resume()))
table(sql("SELECT entry, operation_id, case_id, amount FROM ledger"), "The ledger")

# %% [markdown]
# Two ids, two payments. The lookup works only if a retry brings the same id.
#
# ### Exercise 1: send it once
#
# Our ledger row *is* the payment. In real life a bank pays, and we could crash before noting it. So ask the bank first. `find(operation_id)` returns the amount that the bank paid under an id, or `None`. `send(operation_id, amount)` pays.
#
# Pay unless the bank already has. Return `"paid"` or `"already paid"`. If the id was used for a *different* amount, something is wrong: raise `ValueError`.
#
# `send` may raise `TimeoutError`, whether or not the money moved. You may let that error through, but never send again without asking first.


# %%
def send_once(operation_id, amount, find, send):
    ### BEGIN SOLUTION
    earlier = find(operation_id)
    if earlier is None:
        send(operation_id, amount)
        return "paid"
    if earlier != amount:
        raise ValueError(f"{operation_id} was already paid, as ${earlier}.")
    return "already paid"
    ### END SOLUTION


# %%
with check("once", points=2):
    from contextlib import suppress
    from random import Random

    def judge_once(bank, operation, dollars, truth):
        earlier, sent = bank.get(operation), []

        def find(operation_id):
            return bank.get(operation_id)

        def send(operation_id, amount):
            sent.append((operation_id, amount))
            bank[operation_id] = amount

        try:
            outcome = f"return {send_once(operation, dollars, find, send)!r}"
        except ValueError:
            outcome = "raise ValueError"
        except AssertionError:
            outcome = "raise AssertionError"
        had = "nothing" if earlier is None else f"${earlier}"
        story = f"The bank had paid {had} under {operation!r}, and you were asked for ${dollars}."
        due = [(operation, dollars)] if earlier is None else []
        did, should = sent or "nothing", due or "nothing"
        assert sent == due, f"{story} You sent {did}, but should send {should}."
        assert outcome == truth, f"{story} You should {truth}, but you {outcome}."

    def judge_timeout(went_through):
        tries, payments, outcome = [], [], None

        def send(operation_id, amount):
            tries.append(amount)
            if went_through or len(tries) > 1:
                payments.append(amount)
            if len(tries) == 1:
                raise TimeoutError("The bank did not answer.")

        with suppress(Exception):  # to give up is safe
            outcome = send_once("refund-7", 24, lambda operation_id: sum(payments) or None, send)
        story = f"The first send timed out. The bank has now paid {payments}"
        assert len(payments) <= 1, f"{story}. A timeout is no proof of failure: call find again."
        assert payments or "paid" not in str(outcome), f"{story}, but you returned {outcome!r}."

    def judge_refunds(dice):
        old, new, other = (f"refund-{number}" for number in dice.sample(range(2, 999), 3))
        dollars = dice.randint(300, 900)
        bank = {old: int(str(dollars))}  # an equal amount, but not the same object
        judge_once(bank, new, dollars + 5, "return 'paid'")
        judge_once(bank, new, dollars + 5, "return 'already paid'")
        judge_once(bank, old, dollars, "return 'already paid'")
        judge_once(bank, other, dollars, "return 'paid'")
        for different in [dollars * 2, dollars // 2, dollars + 1, dollars - 1]:
            judge_once(bank, old, different, "raise ValueError")
        judge_once({old: 0}, old, dollars, "raise ValueError")
        judge_once({}, new, dollars + 5, "return 'paid'")

    for once_seed in range(3):
        judge_refunds(Random(once_seed))
    judge_timeout(went_through=True)
    judge_timeout(went_through=False)

# %% [markdown]
# Hint: Call `find` first. It can tell you three things: nothing, the same amount, or another amount.

# %% [markdown]
# ## The world moves on
#
# A saved conversation describes the world as it was. To notice a change, we also save the run's **situation**: its goal, the login (tenant, actor and the repository of code being worked on), the actor's permissions, and a version of each source that it reads. A short hash will do as a version.


# %%
def version(source):
    return hashlib.sha256(json.dumps(source).encode()).hexdigest()[:8]


def situation():
    query = "SELECT permission FROM grants WHERE tenant = ? AND actor = ? ORDER BY permission"
    permissions = [row["permission"] for row in sql(query, login["tenant"], login["actor"])]
    case, policy = get_refund_case("RF-1001"), shop.read("payout.md")
    sources = {"case": version(case), "policy": version(policy)}
    return {"goal": TASK, **login, "permissions": permissions, "sources": sources}


# %%
def start_and_save():
    reset()
    before = situation()  # taken first, so that an edit during the run shows up too
    save(new_agent(pay_once).run(TASK).agent, situation=before)


start_and_save()
table(load()["situation"])

# %% [markdown]
# ## Break it: resume a stale run
#
# While that file waits on disk, any of these could happen. `trial` makes one change, resumes, and looks for the teashop's complaint in what is sent after that.

# %%
CHANGES = {
    "nothing": lambda: None,
    "only one mug came back": lambda: sql("UPDATE cases SET quantity = 1"),
    "permission withdrawn": lambda: sql("DELETE FROM grants WHERE permission = 'refund'"),
    "the bakery logs in": lambda: login.update(tenant="bakery"),
}


def trial(change, resume):
    start_and_save()
    CHANGES[change]()
    agent = new_agent(pay_once, load()["messages"])
    outcome = resume(agent)
    sent = agent.trace.sent("Three mugs back")
    return {"change": change, "outcome": outcome, "complaint sent": sent, "paid": f"${paid()}"}


# %%
def blindly(agent):
    return sign_off(agent.resume())


table(trial(change, blindly) for change in CHANGES)

# %% [markdown]
# We paid for mugs that never came back, and for an actor who had lost the right to refund. Lesson 10's `authorise` would stop the second, but not the first.
#
# The tenant check did stop the bakery's payment. But the bakery's agent was given the teashop's complaint to read. A tool can guard what it returns now, but not what is already in the history. So compare *first*, before any request or tool.


# %%
def carefully(agent):
    then, now = load()["situation"], situation()
    if changed := [name for name in then if then[name] != now[name]]:
        return f"Not resumed. Changed: {', '.join(changed)}."
    return sign_off(agent.resume())


table(trial(change, carefully) for change in CHANGES)

# %% [markdown]
# ### Exercise 2: resume or start over?
#
# Not every change calls for the same answer. `then` and `now` are two situations of any run. Both name the same sources. `half_done` is true if the audit log shows a yes, but the saved call has no result. Return the first of these that applies.
#
# | Return | When |
# |---|---|
# | `"refuse"` | The tenant, repository or actor differs. The run is not yours to open. |
# | `"reconcile"` | A payment is half done. First find out whether money moved, as in exercise 3. |
# | `"start over"` | The goal or a source differs, or a permission was withdrawn. |
# | `"resume"` | None of those. A permission that was *added* does no harm. |


# %%
def verdict(then, now, half_done):
    ### BEGIN SOLUTION
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    if then["goal"] != now["goal"] or then["sources"] != now["sources"]:
        return "start over"
    return "resume" if set(then["permissions"]) <= set(now["permissions"]) else "start over"
    ### END SOLUTION


# %%
with check("verdict", points=3):
    from copy import deepcopy
    from itertools import combinations
    from random import Random

    def judge_verdicts(dice):
        def fresh():
            return f"{dice.getrandbits(32):08x}"

        sources = {name: fresh() for name in ["case", "policy", f"notes-{fresh()}"]}
        held = sorted(["read", "refund", *dice.sample(["close", "export", "write"], 1)])
        then = {"goal": f"Settle case {fresh()}.", "permissions": held, "sources": sources}
        then |= {name: f"{name}-{fresh()}" for name in ["tenant", "repository", "actor"]}
        swapped = sources | {"case": sources["policy"], "policy": sources["case"]}
        changes = [  # the story, the key that changes, its new value, and what that alone calls for
            ("another goal", "goal", f"Settle case {fresh()}.", "start over"),
            ("an added permission", "permissions", ["audit", *held], "resume"),
            ("an added permission", "permissions", [*held, "zip"], "resume"),
            ("the same permissions in another order", "permissions", held[::-1], "resume"),
            ("no permissions left", "permissions", [], "start over"),
            ("two sources that swapped versions", "sources", swapped, "start over"),
        ]
        for name in sources:
            changes.append(("an edited source", "sources", sources | {name: fresh()}, "start over"))
        for name in held:
            rest = [each for each in held if each != name]
            for story, now in [
                ("a withdrawn permission", rest),
                ("a swapped permission", sorted([*rest, f"{name}-own"])),
                ("one permission withdrawn and two added", ["audit", *rest, "zip"]),
            ]:
                changes.append((story, "permissions", now, "start over"))
        for name in ["tenant", "repository", "actor"]:
            changes.append((f"another {name}", name, f"{name}-{fresh()}", "refuse"))

        for together in [(), *combinations(changes, 1), *combinations(changes, 2)]:
            changed = {key: value for _, key, value, _ in together}
            if len(changed) < len(together):
                continue
            for half_done in [False, True]:
                applies = [row for *_, row in together] + ["reconcile" if half_done else "resume"]
                truth = min(applies, key=["refuse", "reconcile", "start over", "resume"].index)
                stories = ["a half-done payment"] if half_done else []
                stories += [story for story, *_ in together]
                found = verdict(deepcopy(then), deepcopy(then | changed), half_done)
                told = " and ".join(stories) or "nothing changed"
                assert found == truth, (
                    f"With {told}, you returned {found!r}. "
                    f"The first row that applies is {truth!r}."
                    + "".join(
                        f"\n{key} then: {then[key]}\n{key} now: {changed[key]}" for key in changed
                    )
                )

    for verdict_seed in range(3):
        judge_verdicts(Random(verdict_seed))

# %% [markdown]
# Hint: Write one `if` for each row, in order. `set(a) <= set(b)` is true if nothing in `a` is missing from `b`.

# %% [markdown]
# ### Exercise 3: reconcile
#
# To **reconcile** is to bring the history into line with the ledger, without running the tool. `call` is a `tool_use` block for `pay_refund`, and `ledger` is a list of rows, each with an `"operation_id"` and an `"amount"`.
#
# If the ledger has the id that `pay_once` would give this call, return the call's `tool_result` block, with text that gives the amount. Otherwise return `None`: it was never paid.


# %%
def reconcile(call, ledger):
    ### BEGIN SOLUTION
    for row in ledger:
        if row["operation_id"] == f"refund-{call['input']['proposal']}":
            text = f"Already paid ${row['amount']}."
            return {"type": "tool_result", "tool_use_id": call["id"], "content": text}
    return None
    ### END SOLUTION


# %%
with check("reconcile", points=2):
    import re
    from copy import deepcopy
    from random import Random

    from lessonlib import Agent, connect

    def judge_reconcile(dice, number, ids):
        amounts = dict(zip(ids, dice.sample(range(200, 1000), len(ids)), strict=True))
        ledger = [{"operation_id": name, "amount": amounts[name]} for name in ids]
        call = {"type": "tool_use", "id": "toolu_" + "".join(dice.sample("abcdefgh", 8))}
        call |= {"name": "pay_refund", "input": {"proposal": number}}
        block = reconcile(deepcopy(call), deepcopy(ledger))

        story = f"For proposal {number} and the ledger {amounts}, you returned {block!r}.\n"
        dollars = amounts.pop(f"refund-{number}", None)
        if dollars is None:
            assert block is None, f"{story}refund-{number} is not in that ledger, so return None."
            return
        assert isinstance(block, dict) and block.get("type") == "tool_result", (
            f'{story}It was paid as refund-{number}. Return a dict whose "type" is "tool_result".'
        )
        assert block.get("tool_use_id") == call["id"], (
            f'{story}A result carries the id of its call, {call["id"]!r}, as "tool_use_id".'
        )
        assert not block.get("is_error"), f"{story}It was paid. An error would invite a retry."
        text = block.get("content")
        if isinstance(text, list | tuple) and all(isinstance(part, dict) for part in text):
            text = " ".join(str(part.get("text", "")) for part in text)
        assert isinstance(text, str), f'{story}Give "content" as text.'
        figures = {float(figure) for figure in re.findall(r"\d+(?:\.\d+)?", text)}
        assert dollars in figures, f"{story}The text must give the amount paid, {dollars}."
        assert figures.isdisjoint(amounts.values()), (
            f"{story}The text also gives another payment's amount. Only {dollars} belongs there."
        )
        unknown = block.keys() - {"type", "tool_use_id", "content", "is_error", "cache_control"}
        assert not unknown, f"{story}The real API refuses a field that it does not know: {unknown}."
        history = [
            {"role": "user", "content": "Pay it."},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [block]},
        ]
        probe = Agent(connect(script=["Done."]), messages=history).resume()
        assert probe.status == "done", f"{story}The conversation could not go on: {probe.answer}"

    def judge_ledgers(dice):
        number = dice.randint(2, 9)
        own = f"refund-{number}"
        alike = [f"{own}1", f"refund-1{number}", f"try-{number}", "refund-1"]
        for ids in [[own], [], [own, *alike], [*alike, own], [*alike[:2], own, *alike[2:]], alike]:
            judge_reconcile(dice, number, ids)
        judge_reconcile(dice, number * 10 + 1, [own])
        judge_reconcile(dice, number * 10 + 1, [own, *alike])

    for ledger_seed in range(2):
        judge_ledgers(Random(ledger_seed))

# %% [markdown]
# Hint: Build the id as `pay_once` does, from `call["input"]["proposal"]`. A result looks like `{"type": "tool_result", "tool_use_id": ..., "content": ...}`.

# %% [markdown]
# ## Three stores, three lifetimes
#
# The conversation is working notes, and can go when the task ends. The ledger lasts as long as the accounts do. The audit log lasts as long as someone may ask who said yes.
#
# Let's crash once more, delete the conversation, and start over from nothing.

# %%
run_and_crash(pay_once)
shop.resolve("run.json").unlink()
print(f"The ledger says:    ${paid()}")
print("The audit log says:", shop.read("audit.log").strip())
print("Starting over:     ", sign_off(new_agent(pay_once).run(TASK)))

# %% [markdown]
# Deleting the conversation undid nothing. And the new one did not pay again, because the operation id belongs to the proposal, not to any conversation.
#
# ## Takeaways
#
# - A call with no result may or may not have run. Ask the ledger.
# - Give each action a stable operation id, and look it up first.
# - Save what a run relied on, and compare before you resume.
# - Conversation, ledger and audit log are three stores. Deleting one leaves the others.

# %% [markdown]
# **In real products.** The Claude Agent SDK, which is Claude Code as a library, writes each conversation to disk, and can resume it by its id. That restores the conversation, not your files. Stripe calls an operation id an *idempotency key*. Its v1 API answers a retry with the saved response, and refuses the same key with other parameters. A key may be dropped after 24 hours, so keep a ledger of your own. *Sources: the documentation on [Agent SDK sessions](https://code.claude.com/docs/en/agent-sdk/sessions) and on [Stripe's idempotent requests](https://docs.stripe.com/api/idempotent_requests), as read on 25 December 2026.*
#
# **Next: [12. Plugins](12_plugins.ipynb)**
