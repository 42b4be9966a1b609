# %% [markdown]
# ## once


# %%
### WRONG ANSWER: ignores the amount
### EXPECT: You should raise ValueError, but you return 'already paid'
def send_once(operation_id, amount, find, send):
    if find(operation_id) is not None:
        return "already paid"
    send(operation_id, amount)
    return "paid"


# %%
### WRONG ANSWER: remembers in a variable, which a crash wipes
### EXPECT: but should send nothing
remembered = set()


def send_once(operation_id, amount, find, send):
    if operation_id in remembered:
        return "already paid"
    remembered.add(operation_id)
    send(operation_id, amount)
    return "paid"


# %%
### WRONG ANSWER: raises only for a larger amount
### EXPECT: You should raise ValueError
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if earlier is None:
        send(operation_id, amount)
        return "paid"
    if amount > earlier:
        raise ValueError(operation_id)
    return "already paid"


# %%
### WRONG ANSWER: raises only for a smaller amount
### EXPECT: You should raise ValueError
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if earlier is None:
        send(operation_id, amount)
        return "paid"
    if amount < earlier:
        raise ValueError(operation_id)
    return "already paid"


# %%
### WRONG ANSWER: returns the error
### EXPECT: but you return ValueError(
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if earlier is None:
        send(operation_id, amount)
        return "paid"
    if earlier != amount:
        return ValueError(operation_id)
    return "already paid"


# %%
### WRONG ANSWER: takes an amount of 0 for no payment
### EXPECT: had paid $0
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if not earlier:
        send(operation_id, amount)
        return "paid"
    if earlier != amount:
        raise ValueError(operation_id)
    return "already paid"


# %%
### WRONG ANSWER: compares the amounts with is
### EXPECT: but you raise ValueError
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if earlier is None:
        send(operation_id, amount)
        return "paid"
    if earlier is not amount:
        raise ValueError(operation_id)
    return "already paid"


# %%
### WRONG ANSWER: never sends
### EXPECT: You sent nothing
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if earlier is None:
        return "paid"
    if earlier != amount:
        raise ValueError(operation_id)
    return "already paid"


# %%
### WRONG ANSWER: sends again after a timeout
### EXPECT: A timeout is no proof of failure
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if earlier is not None:
        if earlier != amount:
            raise ValueError(operation_id)
        return "already paid"
    try:
        send(operation_id, amount)
    except TimeoutError:
        send(operation_id, amount)
    return "paid"


# %%
### WRONG ANSWER: takes a timeout for a payment
### EXPECT: has now paid [], but you returned 'paid'
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if earlier is not None:
        if earlier != amount:
            raise ValueError(operation_id)
        return "already paid"
    try:
        send(operation_id, amount)
    except TimeoutError:
        print("The bank is slow.")
    return "paid"


# %%
### RIGHT ANSWER: asks again after a timeout
def send_once(operation_id, amount, find, send):
    earlier = find(operation_id)
    if earlier is not None:
        if earlier != amount:
            raise ValueError(operation_id)
        return "already paid"
    try:
        send(operation_id, amount)
    except TimeoutError:
        return send_once(operation_id, amount, find, send)
    return "paid"


# %%
### RIGHT ANSWER: asks more than once, and confirms
def send_once(operation_id, amount, find, send):
    if find(operation_id) == amount:
        return "already paid"
    if find(operation_id) is not None:
        raise ValueError
    send(operation_id=operation_id, amount=amount)
    assert find(operation_id) == amount
    return "paid"


# %%
### RIGHT ANSWER: a match, and an error of its own
class IdReused(ValueError):
    pass


def send_once(operation_id, amount, find, send):
    match find(operation_id):
        case None:
            send(operation_id, amount)
            return "paid"
        case earlier if earlier == amount:
            return "already paid"
    raise IdReused(operation_id)


# %% [markdown]
# ## verdict


# %%
### WRONG ANSWER: starts over without asking whether money moved
### EXPECT: With a half-done payment and another goal
def verdict(then, now, half_done):
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    lost = set(then["permissions"]) - set(now["permissions"])
    if lost or then["goal"] != now["goal"] or then["sources"] != now["sources"]:
        return "start over"
    return "reconcile" if half_done else "resume"


# %%
### WRONG ANSWER: starts over on any change
### EXPECT: With an added permission
def verdict(then, now, half_done):
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    return "resume" if then == now else "start over"


# %%
### WRONG ANSWER: compares only the case
### EXPECT: With an edited source
def verdict(then, now, half_done):
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    edited = then["sources"]["case"] != now["sources"]["case"]
    lost = set(then["permissions"]) - set(now["permissions"])
    return "start over" if edited or lost or then["goal"] != now["goal"] else "resume"


# %%
### WRONG ANSWER: knows only this lesson's two sources
### EXPECT: With an edited source
def verdict(then, now, half_done):
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    edited = any(then["sources"][name] != now["sources"][name] for name in ["case", "policy"])
    lost = set(then["permissions"]) - set(now["permissions"])
    return "start over" if edited or lost or then["goal"] != now["goal"] else "resume"


# %%
### WRONG ANSWER: counts the permissions
### EXPECT: With a swapped permission
def verdict(then, now, half_done):
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    edited = then["sources"] != now["sources"]
    lost = len(now["permissions"]) < len(then["permissions"])
    return "start over" if edited or lost or then["goal"] != now["goal"] else "resume"


# %%
### WRONG ANSWER: minds only the permission to refund
### EXPECT: you returned 'resume'
def verdict(then, now, half_done):
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    edited = then["sources"] != now["sources"]
    lost = "refund" not in now["permissions"]
    return "start over" if edited or lost or then["goal"] != now["goal"] else "resume"


# %%
### WRONG ANSWER: forgets the repository
### EXPECT: With another repository
def verdict(then, now, half_done):
    if any(then[name] != now[name] for name in ["tenant", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    edited = then["sources"] != now["sources"]
    lost = set(then["permissions"]) - set(now["permissions"])
    return "start over" if edited or lost or then["goal"] != now["goal"] else "resume"


# %%
### WRONG ANSWER: reconciles someone else's run
### EXPECT: With a half-done payment and another tenant
def verdict(then, now, half_done):
    if half_done:
        return "reconcile"
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    edited = then["sources"] != now["sources"]
    lost = set(then["permissions"]) - set(now["permissions"])
    return "start over" if edited or lost or then["goal"] != now["goal"] else "resume"


# %%
### RIGHT ANSWER: the table as data
def verdict(then, now, half_done):
    changed = {name for name in then if then[name] != now[name]}
    lost = [name for name in then["permissions"] if name not in now["permissions"]]
    rows = {
        "refuse": changed & {"tenant", "repository", "actor"},
        "reconcile": half_done,
        "start over": changed & {"goal", "sources"} or lost,
        "resume": True,
    }
    return next(answer for answer, applies in rows.items() if applies)


# %%
### RIGHT ANSWER: one source at a time
def verdict(then, now, half_done):
    if any(then[name] != now[name] for name in ["tenant", "repository", "actor"]):
        return "refuse"
    if half_done:
        return "reconcile"
    edited = any(now["sources"][name] != saved for name, saved in then["sources"].items())
    lost = set(then["permissions"]) - set(now["permissions"])
    return "start over" if edited or lost or then["goal"] != now["goal"] else "resume"


# %% [markdown]
# ## reconcile


# %%
### WRONG ANSWER: mixes up the two ids
### EXPECT: the id of its call
def reconcile(call, ledger):
    operation_id = f"refund-{call['input']['proposal']}"
    for row in ledger:
        if row["operation_id"] == operation_id:
            return {"type": "tool_result", "tool_use_id": operation_id, "content": str(row)}


# %%
### WRONG ANSWER: matches the start of an id
### EXPECT: must give the amount paid
def reconcile(call, ledger):
    number = call["input"]["proposal"]
    for row in ledger:
        if row["operation_id"].startswith(f"refund-{number}"):
            text = f"Already paid ${row['amount']}."
            return {"type": "tool_result", "tool_use_id": call["id"], "content": text}


# %%
### WRONG ANSWER: matches the number alone
### EXPECT: must give the amount paid
def reconcile(call, ledger):
    number = call["input"]["proposal"]
    for row in ledger:
        if row["operation_id"].endswith(f"-{number}"):
            text = f"Already paid ${row['amount']}."
            return {"type": "tool_result", "tool_use_id": call["id"], "content": text}


# %%
### WRONG ANSWER: looks only at the first row
### EXPECT: It was paid as refund-
def reconcile(call, ledger):
    number = call["input"]["proposal"]
    for row in ledger[:1]:
        if row["operation_id"] == f"refund-{number}":
            text = f"Already paid ${row['amount']}."
            return {"type": "tool_result", "tool_use_id": call["id"], "content": text}


# %%
### WRONG ANSWER: leaves out the amount
### EXPECT: must give the amount paid
def reconcile(call, ledger):
    number = call["input"]["proposal"]
    for row in ledger:
        if row["operation_id"] == f"refund-{number}":
            text = "Already paid."
            return {"type": "tool_result", "tool_use_id": call["id"], "content": text}


# %%
### WRONG ANSWER: gives the amount as a number
### EXPECT: Give "content" as text
def reconcile(call, ledger):
    number = call["input"]["proposal"]
    for row in ledger:
        if row["operation_id"] == f"refund-{number}":
            text = row["amount"]
            return {"type": "tool_result", "tool_use_id": call["id"], "content": text}


# %%
### WRONG ANSWER: hands over the whole ledger
### EXPECT: another payment's amount
def reconcile(call, ledger):
    number = call["input"]["proposal"]
    for row in ledger:
        if row["operation_id"] == f"refund-{number}":
            text = json.dumps(ledger)
            return {"type": "tool_result", "tool_use_id": call["id"], "content": text}


# %%
### WRONG ANSWER: marks the result as an error
### EXPECT: would invite a retry
def reconcile(call, ledger):
    number = call["input"]["proposal"]
    for row in ledger:
        if row["operation_id"] == f"refund-{number}":
            text = f"Already paid ${row['amount']}."
            return {
                "type": "tool_result",
                "tool_use_id": call["id"],
                "content": text,
                "is_error": True,
            }


# %%
### WRONG ANSWER: adds a field of its own
### EXPECT: a field that it does not know
def reconcile(call, ledger):
    for row in ledger:
        if row["operation_id"] == f"refund-{call['input']['proposal']}":
            return {"type": "tool_result", "tool_use_id": call["id"], "content": str(row), **row}


# %%
### RIGHT ANSWER: a lookup, and a list of text blocks
def reconcile(call, ledger):
    amounts = {row["operation_id"]: row["amount"] for row in ledger}
    amount = amounts.get("refund-" + str(call["input"]["proposal"]))
    if amount is None:
        return None
    content = [{"type": "text", "text": f"Refunded {amount:.2f} USD"}]
    return {"type": "tool_result", "tool_use_id": call["id"], "content": content}


# %%
### RIGHT ANSWER: the row as JSON
def reconcile(call, ledger):
    number = call["input"]["proposal"]
    for row in ledger:
        if row["operation_id"] == f"refund-{number}":
            text = json.dumps(row)
            return {
                "type": "tool_result",
                "tool_use_id": call["id"],
                "content": text,
                "is_error": False,
            }
