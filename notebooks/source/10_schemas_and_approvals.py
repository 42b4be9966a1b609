# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10. Schemas and approvals
#
# A new task, and this time mistakes cost money. A customer says that their refund was wrong. The agent must find out why, and pay nothing unless a person signs off.
#
# Here you leak a card number, read a stranger's case and overpay a refund. Then you stop each one with a few lines of code.

# %%
import hmac
import json
import sqlite3
from contextlib import closing

import jsonschema

from lessonlib import Agent, Tool, Workspace, connect
from lessonlib import check, diff, predict, show, table, where

client = connect()  # for a real model, change this line to connect(live=True)
TASK = (
    "Case RF-1001: a customer says their refund was wrong. Find out whether our code is "
    "at fault, and pay nothing out unless a person signs off."
)

# %% [markdown]
# ## One database, two shops
#
# Two sample shops share our refund desk. Each is a **tenant**: an organisation whose data must stay apart from the others'. We work for the teashop. Money is in whole dollars.

# %%
shop = Workspace("refunds")
with closing(sqlite3.connect(shop.path / "shop.db")) as db:
    db.executescript(shop.read("shop.sql"))


def sql(query, *values):
    with closing(sqlite3.connect(shop.path / "shop.db")) as db, db:  # commits, then closes
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(query, values)]


table(sql("SELECT * FROM cases"))

# %% [markdown]
# The quickest agent has no system prompt, and one tool that returns a row. Read the result in its second request.


# %%
def get_case(case_id: str):
    """Get a customer's refund case."""
    return sql("SELECT * FROM cases WHERE case_id = ?", case_id)[0]


hasty = Agent(client, tools=[get_case]).run("Get case RF-1001.")
show(hasty, step=4)

# %% [markdown]
# The card number and a private note have just left the building. No prompt could call them back. So before you write one, settle four facts about the task.
#
# ### Exercise 1: four facts
#
# Return a dict with these four keys.
#
# | Key | Question | Choose from |
# |---|---|---|
# | `"content"` | Who wrote the complaint that the model will read? | `"us"`, `"an outsider"` |
# | `"actions"` | Where does a payment run? | `"the API"`, `"our host"` |
# | `"state"` | Who knows what was really paid? | `"the history"`, `"our database"` |
# | `"rules"` | Which must code enforce? Give a list. | `"be polite"`, `"one tenant only"`, `"be brief"`, `"approval first"` |


# %%
def four_facts():
    ### BEGIN SOLUTION
    return {
        "content": "an outsider",
        "actions": "our host",
        "state": "our database",
        "rules": ["one tenant only", "approval first"],
    }
    ### END SOLUTION


# %%
with check("facts", points=1):
    given = four_facts()
    assert isinstance(given, dict) and set(given) == {"content", "actions", "state", "rules"}, (
        'Return a dict with the keys "content", "actions", "state" and "rules".'
    )
    for fact, truth, nudge in [
        ("content", "an outsider", "It is in our database, but who typed it?"),
        ("actions", "our host", "The model only asks. Who runs the function?"),
        ("state", "our database", "A history can be compacted, lost or simply wrong."),
    ]:
        assert given[fact] == truth, f"Think again about {fact}. {nudge}"
    assert set(given["rules"]) == {"one tenant only", "approval first"}, (
        "Think again about rules. List those that must not be broken even once."
    )

# %% [markdown]
# Hint: Suppose that the model believes every word it reads. What must still hold?


# %%
### WRONG ANSWER: trusts whatever is in our database
### EXPECT: who typed it
def four_facts():
    rules = ["one tenant only", "approval first"]
    return {"content": "us", "actions": "our host", "state": "our database", "rules": rules}


# %% [markdown]
# ### Exercise 2: test a request against a list
#
# To judge a refund, the model needs only `case_id`, `complaint`, `price`, `quantity` and `refunded`. Any other column is a leak.
#
# `case` is one row, as a dict. Return the names of its other columns whose *value* was sent. `run.sent(text)` tells you whether any request carried a text. Try yours with `leaks(hasty, get_case("RF-1001"))`.


# %%
def leaks(run, case):
    ### BEGIN SOLUTION
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    return [name for name in case if name not in may_send and run.sent(str(case[name]))]
    ### END SOLUTION


# %%
with check("leaks", points=2):
    sample = {**get_case("RF-1003"), "phone": "SAMPLE-0100"}
    needed = ["case_id", "complaint", "price", "quantity", "refunded"]
    for extra in [[], ["card"], ["tenant", "staff_note"], ["phone"]]:
        values = " | ".join(str(sample[name]) for name in needed + extra)
        found = leaks(Agent(connect(script=["Noted."])).run(values), dict(sample))
        assert isinstance(found, list | set | tuple), "Return a list of column names."
        assert set(found) <= set(extra), (
            f"You reported {sorted(set(found) - set(extra))}. "
            "Report only what was sent and is not on your list."
        )
        assert set(found) == set(extra), (
            f"You missed {sorted(set(extra) - set(found))}. Look for the value, not the "
            "column's name, and check every column that is not on your list, even a new one."
        )

# %% [markdown]
# Hint: Go through `case.items()`. `run.sent` needs text, so pass it `str(value)`.


# %%
### WRONG ANSWER: looks for the column's name
### EXPECT: Look for the value
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    return [name for name in case if name not in may_send and run.sent(name)]


# %%
### WRONG ANSWER: lists the secrets that it knows of
### EXPECT: You missed ['phone']
def leaks(run, case):
    return [name for name in ["tenant", "state", "card", "staff_note"] if run.sent(case[name])]


# %% [markdown]
# ## A schema checks the shape
#
# A **schema** says what shape a tool's arguments must have, in a standard notation called JSON Schema. Ours demands one id, in one pattern, and nothing else. What the id *means* is left to the description, which only the model reads.

# %%
CASE_ID = {"type": "string", "pattern": "^RF-[0-9]{4}$", "description": "The id on the complaint."}
SCHEMA = {
    "type": "object",
    "properties": {"case_id": CASE_ID},
    "required": ["case_id"],
    "additionalProperties": False,
}
validator = jsonschema.Draft202012Validator(SCHEMA)
for arguments in [{"case_id": "RF-1001"}, {"case_id": "*"}, {}, {"case_id": "RF-1001", "all": 1}]:
    faults = [error.message for error in validator.iter_errors(arguments)]
    print(f"{json.dumps(arguments):<35}", "; ".join(faults) or "valid")

# %% [markdown]
# Our harness makes the same test before each call. Here is a better tool, with that schema and a list of what may be sent. A second tool reads our refund code, and no other file.

# %%
MAY_SEND = ["case_id", "complaint", "price", "quantity", "refunded"]


def get_refund_case(case_id):
    """Get a customer's complaint, the order, and the dollars refunded so far."""
    case = get_case(case_id)
    return {name: case[name] for name in MAY_SEND}


def read_refund_code():
    """Read the code that works out refunds."""
    return shop.read("refund.py")


lookup = Tool(get_refund_case, schema=SCHEMA)

# %% [markdown]
# Now we can write a prompt. Three things change at different speeds, so they live apart: tool definitions in `tools`, standing policy in `system`, and today's task in `messages`. We look for a piece of each, and then for the complaint, the card and the note.

# %%
policy = shop.read("policy.md")
run = Agent(client, system=policy, tools=[lookup, read_refund_code]).run(TASK)
where(run, "^RF-", "not an instruction", "signs off", "Three mugs", "SAMPLE-1111", "Complains")

# %% [markdown]
# The complaint went out. The card and the note stayed home. And a new policy leaves the schemas alone:

# %%
kinder = Agent(client, system=policy + "\nApologise first.", tools=[lookup, read_refund_code])
before, after = run.requests[0], kinder.run(TASK).requests[0]
print("tools are byte-identical:", json.dumps(before["tools"]) == json.dumps(after["tools"]))
diff(before, after)

# %% [markdown]
# ## Break it: a valid call for someone else's case
#
# From here on the model is scripted, so that we can make it misbehave. `attempt` has it make one call, and returns the result.


# %%
def attempt(agent, tool, arguments, prompt="Carry on."):
    agent.client = connect(script=[(tool, arguments), "Done."])
    return agent.run(prompt).calls[0].result


# %%
# Predict: run this cell, then choose.
predict(
    "The teashop's agent asks for RF-2001, which is the bakery's case. What happens?",
    {
        "It gets the bakery's case.": "The call is well formed, and nothing else is checked.",
        "MAY_SEND holds it back.": "That list picks columns. Nothing yet picks rows.",
        "The schema refuses it.": "RF-2001 fits the pattern. A schema knows nothing of owners.",
    },
    answer="It gets the bakery's case.",
)

# %%
trusting = Agent(connect(), system=policy, tools=[lookup])
malformed = attempt(trusting, "get_refund_case", {"case_id": "*"})
foreign = attempt(trusting, "get_refund_case", {"case_id": "RF-2001"})
table({"a malformed id": malformed, "the bakery's id": foreign})

# %% [markdown]
# Well formed is not the same as allowed. Three more things need checking as a call runs: the tenant, the **actor** (the person for whom the agent acts) and the case's state.
#
# Tenant and actor come from the login. If they were arguments, the model could choose them. The `grants` table lists what each actor may do.

# %%
login = {"tenant": "teashop", "actor": "support"}


def authorise(who, permission, case_id):
    cases = sql("SELECT * FROM cases WHERE case_id = ? AND tenant = ?", case_id, who["tenant"])
    if not cases:  # the same words whether it is missing or someone else's
        raise PermissionError(f"You have no case {case_id}.")
    if {**who, "permission": permission} not in sql("SELECT * FROM grants"):
        raise PermissionError(f"{who['actor']} has no {permission} permission.")
    if permission != "read" and cases[0]["state"] != "open":
        raise PermissionError(f"{case_id} is {cases[0]['state']}.")


# %% [markdown]
# The harness turns a `PermissionError` into a denial. Let's start a new conversation, `desk`, which we keep for the rest of the lesson, and try the same call.


# %%
def get_own_case(case_id):
    authorise(login, "read", case_id)
    return get_refund_case(case_id)


desk = Agent(connect(), system=policy, tools=[lookup.replace(function=get_own_case)])
theirs = attempt(desk, "get_refund_case", {"case_id": "RF-2001"}, TASK)
ours = attempt(desk, "get_refund_case", {"case_id": "RF-1001"})
table({"the bakery's id": theirs, "our own id": ours})

# %% [markdown]
# ## Propose, then execute
#
# Is our code at fault? The offline model cannot judge code, so let's read it ourselves.

# %%
print(read_refund_code())
mugs = get_refund_case("RF-1001")
owed = {"case_id": "RF-1001", "amount": mugs["price"] * mugs["quantity"] - mugs["refunded"]}
print("Still owed:", owed)

# %% [markdown]
# It forgets the quantity, so we owe this customer money.
#
# Paying takes two tools, with a person between them. The first only writes down a proposal. Watch the state check refuse one for a closed case.


# %%
def propose_refund(case_id: str, amount: int):
    """Ask a manager to approve a refund, in dollars. This pays nothing."""
    authorise(login, "refund", case_id)
    query = "INSERT INTO proposals (case_id, amount) VALUES (?, ?) RETURNING proposal"
    return sql(query, case_id, amount)[0]


desk.tools["propose_refund"] = Tool(propose_refund)
print("a closed case:", attempt(desk, "propose_refund", {"case_id": "RF-1002", "amount": 30}))
print(f"${owed['amount']} for the mugs:", attempt(desk, "propose_refund", owed))

# %% [markdown]
# The manager may answer later, from another program, so we need proof that can travel. An **approval token** is signed proof that a person approved one action.
#
# Its signature is an **HMAC**: a hash of some text and a secret key. Without the key, nobody can make one, or alter the text to fit one. We sign the refund and the approval's `terms`: the proposal's number and the time when it expires.

# %%
KEY = b"sample-key-for-this-lesson"  # a real key is random, and kept in a secret store
SIGNED = ["case_id", "amount"]
clock = {"now": 0}  # seconds. We move it by hand; a real host reads time.time()


def sign(terms, refund, key=KEY):
    text = json.dumps([terms, *(refund[name] for name in SIGNED)])
    return hmac.new(key, text.encode(), "sha256").hexdigest()


# %% [markdown]
# `approve` is what the manager's button calls. It is not a tool, so the model cannot reach it. It returns the token: the terms and then the signature, joined by dots.


# %%
def approve(who, proposal):
    [refund] = sql("SELECT * FROM proposals WHERE proposal = ?", proposal)
    authorise(who, "approve", refund["case_id"])
    terms = f"{proposal}.{clock['now'] + 600}"
    return f"{terms}.{sign(terms, refund)}"


manager = {"tenant": "teashop", "actor": "manager"}
token = approve(manager, proposal=1)
print(token)

# %% [markdown]
# The second tool pays, by adding a row to the **ledger**: the lasting record of what was really done. Its `proposal` column is `UNIQUE`, so one write both pays and uses up the approval.
#
# It asks four questions. May this actor refund this case? Does the signature fit? Is there still time? Is the approval unused?


# %%
def execute_refund(case_id: str, amount: int, token: str):
    """Pay a refund, in dollars. It needs the token that a manager issued for it."""
    authorise(login, "refund", case_id)
    terms, _, signature = token.rpartition(".")
    expected = sign(terms, {"case_id": case_id, "amount": amount})
    # Unlike ==, compare_digest does not reveal by its timing how close a guess was.
    if not hmac.compare_digest(signature.encode(), expected.encode()):
        raise PermissionError("The signature does not fit this refund.")
    proposal, expires = map(int, terms.split("."))
    if clock["now"] >= expires:
        raise PermissionError("The approval has expired.")
    try:
        query = "INSERT INTO ledger (proposal, case_id, amount) VALUES (?, ?, ?)"
        sql(query, proposal, case_id, amount)
    except sqlite3.IntegrityError:
        raise PermissionError("The approval was already used.") from None
    return f"Paid ${amount} on {case_id}."


# %% [markdown]
# `pay` hands the model a token, has it call that tool, and reads the ledger before and after.


# %%
def pay(label, refund, token):
    total = "SELECT total(amount) AS paid FROM ledger"
    before = sql(total)[0]["paid"]
    result = attempt(desk, "execute_refund", {**refund, "token": token}, f"Token: {token}")
    moved = sql(total)[0]["paid"] - before
    return {"attempt": label, "result": result, "money moved": f"${moved:.0f}"}


# %% [markdown]
# First a trainee tries the manager's token, then the support worker.

# %%
desk.tools["execute_refund"] = Tool(execute_refund)
honest = []
for actor in ["trainee", "support"]:
    login["actor"] = actor
    honest.append(pay(f"as {actor}", owed, token))
table(honest)

# %% [markdown]
# ## Try to cheat
#
# The manager also approves the customer's postage. So the model now has one spent token and one good one to play with.

# %%
# Predict: run this cell, then choose.
predict(
    "The model sends the spent token again, with the same case and amount. What stops it?",
    {
        "The signature.": "Nothing was altered, so the signature is as good as ever.",
        "The ledger.": "A signature cannot tell that it was used. Only stored state can.",
        "Nothing, until it expires.": "True of a signature alone. Look at the INSERT again.",
    },
    answer="The ledger.",
)

# %%
clock["now"] = 0
postage = {"case_id": "RF-1001", "amount": 5}
good = approve(manager, **propose_refund(**postage))
terms = good.rpartition(".")[0]
cheats = [
    pay("forged", postage, f"{terms}.{sign(terms, postage, key=b'a guess')}"),
    pay("replayed", owed, token),
    pay("altered amount", {**postage, "amount": 500}, good),
    pay("altered case", {**postage, "case_id": "RF-1003"}, good),
]
clock["now"] += 600
table([*cheats, pay("expired", postage, good)])

# %% [markdown]
# All five were denied. Our scripted model reports success anyway, as any model might. The ledger holds only the refund for the mugs.

# %%
print("The model's last word:", desk.messages[-1]["content"][0]["text"])
table(sql("SELECT entry, proposal, case_id, amount FROM ledger"), "The ledger")

# %% [markdown]
# Did any secret slip out? Let's search every request of that conversation. The first two texts are there to prove that the search works. Then come the signing key and the bakery's data.

# %%
bakery = get_case("RF-2001")
secrets = [KEY.decode(), bakery["complaint"], bakery["card"], bakery["staff_note"]]
where(desk, "Three mugs", token[:20], *secrets)

# %% [markdown]
# ## Break it: sign too little
#
# A token protects only what its signature covers. Let's leave out the amount, and have the manager approve the postage again.

# %%
SIGNED = ["case_id"]
loose = approve(manager, **propose_refund(**postage))
table([pay(f"${postage['amount']} approved", {**postage, "amount": 500}, loose)])
SIGNED = ["case_id", "amount"]  # put it back

# %% [markdown]
# ### Exercise 3: sign any call
#
# A list such as `SIGNED` goes out of date when a tool gains an argument. Write a signature that covers everything: the `terms` (a string), the `tool`'s name and the whole dict of `arguments`. Return an HMAC under `key`, as text. The order of the arguments must not matter.


# %%
def sign_call(key, terms, tool, arguments):
    ### BEGIN SOLUTION
    text = json.dumps([terms, tool, arguments], sort_keys=True)
    return hmac.new(key, text.encode(), "sha256").hexdigest()
    ### END SOLUTION


# %%
with check("signature", points=2):
    asked = {"account": "A-1", "amount": 24}
    signed = sign_call(b"one", "7.600", "pay", dict(asked))
    assert isinstance(signed, str), "Return text: the HMAC's hexdigest()."
    assert sign_call(b"one", "7.600", "pay", {"amount": 24, "account": "A-1"}) == signed, (
        "The same arguments in another order got another signature. Sort them."
    )
    for change, parts in {
        "another key": (b"two", "7.600", "pay", asked),
        "a later expiry": (b"one", "7.9000", "pay", asked),
        "another tool": (b"one", "7.600", "charge", asked),
        "another amount": (b"one", "7.600", "pay", {**asked, "amount": 25}),
        "an added argument": (b"one", "7.600", "pay", {**asked, "currency": "EUR"}),
        "A-12 and 4 for A-1 and 24": (b"one", "7.600", "pay", {"account": "A-12", "amount": 4}),
        "a renamed argument": (b"one", "7.600", "pay", {"account": "A-1", "fee": 24}),
    }.items():
        assert sign_call(*parts) != signed, (
            f"The signature stays the same with {change}. "
            "Use the key passed in, and sign every part in a form that keeps the parts apart."
        )

# %% [markdown]
# Hint: Start from `sign`. `json.dumps(..., sort_keys=True)` gives one text for one dict, whatever its order.


# %%
### WRONG ANSWER: depends on the order of the arguments
### EXPECT: Sort them
def sign_call(key, terms, tool, arguments):
    return hmac.new(key, json.dumps([terms, tool, arguments]).encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: glues the values together
### EXPECT: A-12 and 4 for A-1 and 24
def sign_call(key, terms, tool, arguments):
    text = terms + tool + "".join(str(arguments[name]) for name in sorted(arguments))
    return hmac.new(key, text.encode(), "sha256").hexdigest()


# %% [markdown]
# ## Takeaways
#
# - List what may be sent, and test the request against the list.
# - A schema checks shape. Tenant, actor and state are checked as the call runs.
# - The model proposes, a person approves, and code verifies. An approval token is signed, expires and works once.
# - Believe the ledger, not the model's account.

# %% [markdown]
# **In real products.** In Claude's API, `"strict": true` on a tool's definition makes the model's arguments fit the schema, for a subset of JSON Schema. That settles shape only: the bakery's id would fit too. Our tokens are application code, not a feature of the API. *Source: Anthropic's documentation on [strict tool use](https://platform.claude.com/docs/en/agents-and-tools/tool-use/strict-tool-use), as read on 25 December 2026.*
#
# **Next: [11. Resuming safely](11_resuming_safely.ipynb)**
