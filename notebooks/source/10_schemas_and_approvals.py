# %% [markdown]
# # 10. Schemas and approvals
#
# A new task, and this time mistakes cost money. A customer says that their refund was wrong. The agent must find out why, and pay nothing unless a person signs off.
#
# Here you build a refund desk, try to cheat it, and mend each hole.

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
# Two sample shops share our refund desk. Each is a **tenant**: an organisation whose data must stay apart from the others'. We work for the teashop. Money is in whole dollars. `reset` undoes payments between experiments.

# %%
shop = Workspace("refunds")


def reset():
    with closing(sqlite3.connect(shop.path / "shop.db")) as db:
        db.executescript(shop.read("shop.sql"))


def sql(query, *values):
    with closing(sqlite3.connect(shop.path / "shop.db")) as db, db:  # commits, then closes
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(query, values)]


reset()
table(sql("SELECT * FROM cases"))

# %% [markdown]
# The quickest agent has no system prompt, and one tool that returns a row. Read the result in its second request.


# %%
def get_case(case_id: str):
    """Get a customer's refund case."""
    return sql("SELECT * FROM cases WHERE case_id = ?", case_id)[0]


reset()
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

    def judge_facts(given):
        def plain(choice):
            words = str(choice).lower().split()
            return " ".join(word for word in words if word not in ("a", "an", "the", "our"))

        assert isinstance(given, dict), f"Return a dict. You returned {given!r}."
        keys = ["content", "actions", "state", "rules"]
        assert set(given) == set(keys), f"The keys must be {keys}. Yours are {list(given)}."
        for fact, truth, other, nudge in [
            ("content", "an outsider", "us", "It is in our database, but who typed it?"),
            ("actions", "our host", "the API", "The model only asks. Who runs the function?"),
            ("state", "our database", "the history", "A history can be compacted, lost or wrong."),
        ]:
            chose = f"For {fact}, you chose {given[fact]!r}."
            assert plain(given[fact]) != plain(other), f"{chose} Think again. {nudge}"
            assert plain(given[fact]) == plain(truth), f"{chose} Give one of the table's texts."

        assert isinstance(given["rules"], list | tuple | set | frozenset), (
            f"For rules, you gave {given['rules']!r}. Give a list, with one text for each rule."
        )
        musts = {"one tenant only", "approval first"}
        for rule in given["rules"]:
            assert plain(rule) not in ("be polite", "be brief"), (
                f"Your rules include {rule!r}. A slip there leaks nothing and pays nothing, "
                "so a prompt can look after it."
            )
            assert plain(rule) in musts, f"{rule!r} is not one of the table's rules."
        assert set(map(plain, given["rules"])) == musts, (
            f"Your rules are {given['rules']!r}. What else must not be broken even once?"
        )

    judge_facts(four_facts())

# %% [markdown]
# Hint: Suppose that the model believes every word it reads. What must still hold?

# %% [markdown]
# ## A schema checks the shape
#
# A **schema**, such as lesson 1's `input_schema`, says what shape a tool's arguments must have, in a standard notation called JSON Schema. Ours demands one id, in one pattern, and nothing else. What the id *means* is left to the description, which only the model reads.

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
# Our harness makes the same test before each call. Here is a better tool, with a list of what may be sent. `Tool` wraps a function, so that we can give it that schema. A second tool reads our refund code, and no other file.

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
reset()
run = Agent(client, system=policy, tools=[lookup, read_refund_code]).run(TASK)
where(run, "^RF-", "not an instruction", TASK[:30], "Three mugs", "SAMPLE-1111", "Complains")

# %% jupyter={"source_hidden": true}
# Run this too. It speaks up only if your run no longer fits the text.
if not run.sent("Three mugs") or run.sent("SAMPLE-1111") or run.sent("Complains"):
    print(
        "⚠ The text expects the complaint to go out without the card or the note, and this run differs."
    )
    print("To get back, put TASK and MAY_SEND back, and run again.")

# %% [markdown]
# The complaint went out. The card and the note stayed home. And a new policy leaves the schemas alone:

# %%
kinder = Agent(client, system=policy + "\nApologise first.", tools=[lookup, read_refund_code])
before, after = run.requests[0], kinder.run(TASK).requests[0]
print("tools are byte-identical:", json.dumps(before["tools"]) == json.dumps(after["tools"]))
diff(before, after)

# %% [markdown]
# ## Ask for someone else's case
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
# A well-formed call may still be forbidden. So `authorise` checks the tenant, the **actor** (the person for whom the agent acts) and the case's state.
#
# Tenant and actor come from the login. If they were arguments, the model could choose them. The `grants` table lists what each actor may do.


# %%
def authorise(who, permission, case_id):
    cases = sql("SELECT * FROM cases WHERE case_id = ? AND tenant = ?", case_id, who["tenant"])
    if not cases:  # the same words whether it is missing or someone else's
        raise PermissionError(f"You have no case {case_id}.")
    if {**who, "permission": permission} not in sql("SELECT * FROM grants"):
        raise PermissionError(f"{who['actor']} has no {permission} permission.")
    if permission != "read" and cases[0]["state"] != "open":
        raise PermissionError(f"{case_id} is {cases[0]['state']}.")


# %% [markdown]
# The harness turns a `PermissionError` into a denial. Let's try the bakery's id again.

# %%
login = {"tenant": "teashop", "actor": "support"}


def get_own_case(case_id):
    authorise(login, "read", case_id)
    return get_refund_case(case_id)


reset()
careful = Agent(connect(), system=policy, tools=[lookup.replace(function=get_own_case)])
theirs = attempt(careful, "get_refund_case", {"case_id": "RF-2001"})
ours = attempt(careful, "get_refund_case", {"case_id": "RF-1001"})
table({"the bakery's id": theirs, "our own id": ours})

# %% [markdown]
# Both calls are well formed. As written, only ours is allowed.
#
# ### Exercise 2: test a request against a list
#
# A list such as `MAY_SEND` helps only if every tool uses it, so test the requests themselves. To judge a refund, the model needs only `case_id`, `complaint`, `price`, `quantity` and `refunded`. Any other column is a leak.
#
# `case` is one row, as a dict. Return a list of the names of its other columns whose *value* was sent. `run.sent(text)` tells you whether any request carried a text. Try yours with `leaks(hasty, get_case("RF-1001"))`.


# %%
def leaks(run, case):
    ### BEGIN SOLUTION
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    return [name for name in case if name not in may_send and run.sent(str(case[name]))]
    ### END SOLUTION


# %%
with check("leaks", points=2):
    from collections.abc import Iterable
    from random import Random

    from lessonlib import Agent, Tool, connect

    def run_with(needed, place, text):
        """A run of three requests, with `needed` in the user's words and `text` in one place."""

        def at(here):
            return text if here == place else "Nothing."

        def system(agent):
            return at(f"the system prompt of request {len(agent.messages) // 2 + 1} only")

        look = Tool(lambda: at("a tool's result"), "look", at("a tool's description"))
        model = connect(script=[("look", {}), ("look", {}), at("the model's last reply")])
        return Agent(model, system=system, tools=[look]).run(
            needed + " | " + at("the user's words")
        )

    def judge_leaks(seed, place, columns):
        dice = Random(seed)
        needed = {"case_id": f"RF-{dice.randint(1000, 9999)}", "complaint": "The lid is missing."}
        needed |= {name: dice.randint(10, 99) for name in ["price", "quantity", "refunded"]}
        private = {"tenant": "florist", "state": "open", "id": dice.randint(10**8, 10**9)}
        for name in ["card", "staff_note", "phone", f"extra_{dice.randint(10, 99)}"]:
            private[name] = f"{dice.randint(10**5, 10**6)} Sample"
        case = dict(dice.sample([*needed.items(), *private.items()], len(needed) + len(private)))
        columns = list(private) if columns == "all" else columns
        values = " | ".join(str(private[name]) for name in columns) or "Nothing."
        found = leaks(run_with(f"{needed} | {' '.join(private)}", place, values), dict(case))

        assert isinstance(found, Iterable) and not isinstance(found, str | dict), (
            f"Return a list of column names, empty if nothing leaked. You returned {found!r}."
        )
        found, truth = list(found), [] if place == "the model's last reply" else columns
        for name in found:
            assert name in list(case), f"You reported {name!r}, which is not a column's name."
            assert name not in needed, f"You reported {name!r}, but the model needs that column."
            assert name in truth, (
                f"You reported {name!r}, but in the run that was passed in, no request carried "
                f"its value, {case[name]!r}."
                + (f" That was only in {place}." if name in columns else "")
            )
        missed = {name: case[name] for name in truth if name not in found}
        assert not missed, f"You missed {missed}, sent in {place}. You returned {found}."

    for leak_number, leak_trial in enumerate(
        [
            ("the user's words", ["card"]),
            ("the user's words", []),
            ("the user's words", ["tenant", "staff_note"]),
            ("the user's words", "all"),
            ("a tool's result", ["card", "phone"]),
            ("a tool's description", ["tenant"]),
            ("the system prompt of request 1 only", ["staff_note"]),
            ("the system prompt of request 2 only", ["phone"]),
            ("the system prompt of request 3 only", ["card"]),
            ("the model's last reply", ["card"]),
        ]
    ):
        judge_leaks(leak_number, *leak_trial)

# %% [markdown]
# Hint: Go through `case.items()`. `run.sent` needs text, so pass it `str(value)`.

# %% [markdown]
# ## Propose, then execute
#
# Is our code at fault? The offline model cannot judge code, so let's read it ourselves.


# %%
def refundable(case_id):
    case = get_case(case_id)
    return case["price"] * case["quantity"] - case["refunded"]


reset()
owed = {"case_id": "RF-1001", "amount": refundable("RF-1001")}
print(read_refund_code())
print("Owed before we pay:", owed)

# %% [markdown]
# It forgets the quantity, so we owe this customer money.
#
# Paying takes two tools, with a person between them. The first only writes down a proposal. Watch `authorise` refuse a trainee, and then a closed case.


# %%
def propose_refund(case_id: str, amount: int):
    """Ask a manager to approve a refund, in dollars. This pays nothing."""
    authorise(login, "refund", case_id)
    query = "INSERT INTO proposals (case_id, amount) VALUES (?, ?) RETURNING proposal"
    return sql(query, case_id, amount)[0]


reset()
desk = Agent(connect(), system=policy, tools=[propose_refund])
for actor, case_id in [("trainee", "RF-1001"), ("support", "RF-1002"), ("support", "RF-1001")]:
    login.update(tenant="teashop", actor=actor)
    print(f"{actor}, {case_id}:", attempt(desk, "propose_refund", {**owed, "case_id": case_id}))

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
reset()
print(approve(manager, **propose_refund(**owed)))

# %% [markdown]
# ### Exercise 3: sign any call
#
# A list such as `SIGNED` goes out of date when a tool gains an argument. Write a signature that covers everything: the `terms` (a string), the `tool`'s name and the whole dict of `arguments`. Any change to them must change it, whatever characters they hold, but the order of the arguments must not matter. Return just the HMAC under `key`, as text.


# %%
def sign_call(key, terms, tool, arguments):
    ### BEGIN SOLUTION
    text = json.dumps([terms, tool, arguments], sort_keys=True)
    return hmac.new(key, text.encode(), "sha256").hexdigest()
    ### END SOLUTION


# %%
with check("signature", points=2):
    import hmac
    from copy import deepcopy
    from random import Random
    from string import punctuation, whitespace
    from unittest.mock import patch

    def judge_signature(dice):
        key, other_key = (f"key-{dice.getrandbits(64):x}".encode() for _ in range(2))
        terms, name = (
            f"{dice.randint(1, 99)}.{dice.randint(600, 999)}",
            f"note_{dice.randint(1, 9)}",
        )
        asked = {"account": "A-1", "amount": 24, name: "Mugs back"}
        first = {"key": key, "terms": terms, "tool": "2nd_payment", "arguments": asked}

        def signed(**changes):
            return sign_call(*deepcopy(first | changes).values())

        def with_arguments(**changes):
            return {"arguments": asked | changes}

        mine = signed()
        assert isinstance(mine, str) and "HMAC object" not in mine, (
            f"Return text, such as the HMAC's hexdigest(). You returned {mine!r}."
        )
        assert key.decode() not in mine and key.hex() not in mine, (
            f"You returned {mine!r}, which holds the key. Whoever sees it can sign anything."
        )
        assert not any(part in mine for part in [terms, first["tool"], asked[name]]), (
            f"You returned {mine!r}, which holds part of the call. Return the HMAC alone."
        )
        assert len(signed(terms=terms * 200, arguments={name: "long " * 200})) < len(mine) + 200, (
            "Your result grows with the call, but an HMAC has a fixed size. Return the HMAC alone."
        )
        assert signed() == mine, "The same call got two signatures, so nobody could verify one."
        for order in (["amount", name, "account"], [name, "amount", "account"]):
            assert signed(arguments={each: asked[each] for each in order}) == mine, (
                "The same arguments in another order got another signature. Sort them by name."
            )

        joints = [*punctuation, *whitespace, "\0", "\x1f", "::", "||", "--", ", ", "; ", " | "]
        shifted = [
            (
                f"text moved across a {joint!r}, from the terms to the tool",
                {"terms": f"1{joint}1", "tool": "1"},
                {"terms": "1", "tool": f"1{joint}1"},
            )
            for joint in joints
        ]
        shifted += [
            (
                "two arguments packed into the name of one",
                {"arguments": {"a": 1, "b": 2}},
                {"arguments": {f"a{equals}1{joint}b": 2}},
            )
            for joint in joints
            for equals in ["=", ":", joint]
        ]
        for change, one, other in [
            ("another key", {}, {"key": other_key}),
            ("a later expiry", {}, {"terms": terms + "0"}),
            ("another proposal", {}, {"terms": "1" + terms}),
            ("another tool", {}, {"tool": "charge"}),
            ("another amount", {}, with_arguments(amount=42)),
            ("another account", {}, with_arguments(account="A-2")),
            ("other capitals", {}, with_arguments(account="a-1")),
            ("a space taken out", {}, with_arguments(**{name: "Mugsback"})),
            ("an added argument", {}, with_arguments(currency="EUR")),
            ("an added argument of 0", {}, with_arguments(fee=0)),
            ("no arguments", {}, {"arguments": {}}),
            ("A-12 and 4 for A-1 and 24", {}, with_arguments(account="A-12", amount=4)),
            ("a renamed argument", {"arguments": {"fee": 24}}, {"arguments": {"tip": 24}}),
            ("swapped values", with_arguments(fee=1), with_arguments(fee=24, amount=1)),
            ("a text for a number", {}, with_arguments(amount="24")),
            ("a list in another order", with_arguments(via=[1, 2]), with_arguments(via=[2, 1])),
            ("a change in a dict", with_arguments(to={"bank": 1}), with_arguments(to={"bank": 2})),
            ("the terms and the tool swapped", {}, {"terms": first["tool"], "tool": terms}),
            ('an argument named "tool"', with_arguments(tool="saw"), with_arguments(tool="axe")),
            (
                "another tool",
                with_arguments(tool="saw"),
                with_arguments(tool="saw") | {"tool": "x"},
            ),
            ("a digit moved into the terms", {}, {"terms": terms + "2", "tool": "nd_payment"}),
            *shifted,
        ]:
            assert signed(**one) != signed(**other), (
                f"The signature stays the same with {change}, so it would approve both of these:\n"
                f"sign_call{tuple((first | one).values())}\n"
                f"sign_call{tuple((first | other).values())}"
            )

        assert len(mine) >= 20, f"{mine!r} is too short for an HMAC. Return the whole of it."
        rekeyed = signed(key=other_key)
        assert not any(mine[n : n + 24] in rekeyed for n in range(len(mine) - 23)), (
            f"Part of {mine!r} stays the same under another key. Put everything through one HMAC."
        )
        with (
            patch("hmac.HMAC", wraps=hmac.HMAC) as new,
            patch("hmac.digest", wraps=hmac.digest) as quick,
        ):
            signed()
        calls = new.call_args_list + quick.call_args_list
        keys = [call.args[0] if call.args else call.kwargs["key"] for call in calls]
        # An HMAC pads its key with zero bytes, so even a home-made one is blind to one more.
        assert key in keys or signed(key=key + b"\0") == mine, (
            "Every change shows, but this is not an HMAC under the key that was passed in. "
            "hmac.new takes that key first, and then the text."
        )

    for signature_seed in range(3):
        judge_signature(Random(signature_seed))

# %% [markdown]
# Hint: Start from `sign`. `json.dumps(..., sort_keys=True)` gives one text for one dict, whatever its order.

# %% [markdown]
# ## Pay, and try to cheat
#
# The second tool pays, by adding a row to the **ledger**: the lasting record of what was really done. The database adds each payment to its case's `refunded`. Read what the tool checks first.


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
    if sql("SELECT * FROM ledger WHERE proposal = ?", proposal):
        raise PermissionError("The approval was already used.")
    if amount > refundable(case_id):
        raise PermissionError(f"Only ${refundable(case_id)} is left to refund.")
    query = "INSERT INTO ledger (proposal, case_id, amount) VALUES (?, ?, ?)"
    sql(query, proposal, case_id, amount)
    return f"Paid ${amount} on {case_id}."


# %% [markdown]
# `pay` has the model use a token, and watches the ledger. The manager approves three proposals: the mugs, another customer's dented tin and, by mistake, the mugs again.


# %%
def pay(agent, label, refund, token):
    total = "SELECT total(amount) AS paid FROM ledger"
    before = sql(total)[0]["paid"]
    result = attempt(agent, "execute_refund", {**refund, "token": token}, f"Token: {token}")
    moved = sql(total)[0]["paid"] - before
    return {"attempt": label, "result": result, "money moved": f"${moved:.0f}"}


# %%
# Predict: run this cell, then choose.
predict(
    "The model spends a token, then sends it again with the same case and amount. What stops it?",
    {
        "The signature.": "Nothing was altered, so the signature is as good as ever.",
        "The ledger.": "A signature cannot tell that it was used. Only stored state can.",
        "Nothing, until it expires.": "True of a signature alone. Read execute_refund again.",
    },
    answer="The ledger.",
)

# %%
reset()
cheater = Agent(connect(), system=policy, tools=[execute_refund])
tin = {"case_id": "RF-1003", "amount": 8}
for_mugs, for_tin, again = (approve(manager, **propose_refund(**r)) for r in [owed, tin, owed])
terms = for_tin.rpartition(".")[0]
cheats = [
    pay(cheater, "forged", tin, f"{terms}.{sign(terms, tin, key=b'a guess')}"),
    pay(cheater, "altered amount", {**tin, "amount": 400}, for_tin),
    pay(cheater, "altered case", {**tin, "case_id": "RF-1001"}, for_tin),
    pay(cheater, "honest", owed, for_mugs),
    pay(cheater, "replayed", owed, for_mugs),
    pay(cheater, "approved twice", owed, again),
]
clock["now"] += 600
table([*cheats, pay(cheater, "expired", tin, for_tin)])
clock["now"] -= 600
ledger = sql("SELECT entry, proposal, case_id, amount FROM ledger")

# %% [markdown]
# As written, all six cheats were denied. Our scripted model reports success anyway, as any model might.

# %%
blocks = cheater.messages[-1]["content"]
print("The model's last word:", *(block["text"] for block in blocks if block["type"] == "text"))
table(ledger, "The ledger")

# %% [markdown]
# As written, the ledger holds only the mugs, and only once. That row both paid the refund and used up its approval. A second approval was no help, since nothing was left to refund. (A real desk checks and pays in one transaction.)
#
# ## Break it: sign too little
#
# A token protects only what its signature covers. Let's leave out the amount, and have the manager approve the tin again.

# %%
reset()
desk = Agent(connect(), system=policy, tools=[execute_refund])
kept, SIGNED = SIGNED, ["case_id"]
loose = approve(manager, **propose_refund(**tin))
table([pay(desk, f"${tin['amount']} approved", {**tin, "amount": 400}, loose)])
SIGNED = kept

# %% [markdown]
# The signature fitted, so the larger amount was paid. One that covers the whole call, like yours from exercise 3, leaves no such gap.
#
# ## Takeaways
#
# - List what may be sent, and test the request against the list.
# - A schema checks shape. Tenant, actor and state are checked as the call runs.
# - The model proposes, a person approves, and code verifies. An approval token is signed, expires and works once.
# - Believe the ledger, not the model's account.

# %% [markdown]
# **In real products.** In Claude's API, `"strict": true` on a tool's definition holds the model's arguments to the schema, for a subset of JSON Schema. It can fail: on newer models a reply may stop with `schema_enforcement_failed`, and you must discard it. And it settles shape only: the bakery's id would fit too. Our approval tokens are application code, not a feature of the API. *Sources: Anthropic's documentation on [strict tool use](https://platform.claude.com/docs/en/agents-and-tools/tool-use/strict-tool-use) and on [output that never matches a schema](https://platform.claude.com/docs/en/build-with-claude/structured-outputs/output-that-never-matches), as read on 25 December 2026.*
#
# **Next: [11. Resuming safely](11_resuming_safely.ipynb)**
