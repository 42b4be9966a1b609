# %% [markdown]
# ## facts


# %%
### WRONG ANSWER: trusts whatever is in our database
### EXPECT: who typed it
def four_facts():
    rules = ["one tenant only", "approval first"]
    return {"content": "us", "actions": "our host", "state": "our database", "rules": rules}


# %%
### WRONG ANSWER: has the API run the tool
### EXPECT: Who runs the function
def four_facts():
    rules = ["one tenant only", "approval first"]
    return {"content": "an outsider", "actions": "the API", "state": "our database", "rules": rules}


# %%
### WRONG ANSWER: believes the history
### EXPECT: compacted, lost or wrong
def four_facts():
    rules = ["one tenant only", "approval first"]
    return {"content": "an outsider", "actions": "our host", "state": "the history", "rules": rules}


# %%
### WRONG ANSWER: answers in words that are not offered
### EXPECT: one of the table's texts
def four_facts():
    rules = ["one tenant only", "approval first"]
    return {
        "content": "the customer",
        "actions": "our host",
        "state": "our database",
        "rules": rules,
    }


# %%
### WRONG ANSWER: enforces manners too
### EXPECT: Your rules include 'be polite'
def four_facts():
    rules = ["be polite", "one tenant only", "approval first"]
    return {
        "content": "an outsider",
        "actions": "our host",
        "state": "our database",
        "rules": rules,
    }


# %%
### WRONG ANSWER: forgets the tenant
### EXPECT: What else must not be broken
def four_facts():
    rules = ["approval first"]
    return {
        "content": "an outsider",
        "actions": "our host",
        "state": "our database",
        "rules": rules,
    }


# %%
### WRONG ANSWER: gives the rules as one text
### EXPECT: Give a list
def four_facts():
    rules = "one tenant only, approval first"
    return {
        "content": "an outsider",
        "actions": "our host",
        "state": "our database",
        "rules": rules,
    }


# %%
### RIGHT ANSWER: a tuple, in another order
def four_facts():
    rules = ("approval first", "one tenant only")
    return {
        "content": "an outsider",
        "actions": "our host",
        "state": "our database",
        "rules": rules,
    }


# %%
### RIGHT ANSWER: capitals, and no articles
def four_facts():
    rules = {"One tenant only", "Approval first"}
    return {"content": "Outsider", "actions": "Host", "state": "Database", "rules": rules}


# %% [markdown]
# ## leaks


# %%
### WRONG ANSWER: looks for the column's name
### EXPECT: no request carried its value
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    return [name for name in case if name not in may_send and run.sent(name)]


# %%
### WRONG ANSWER: searches the lesson's run
### EXPECT: in the run that was passed in
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    return [name for name in case if name not in may_send and hasty.sent(str(case[name]))]


# %%
### WRONG ANSWER: lists the secrets that it knows of
### EXPECT: 'phone'
def leaks(run, case):
    return [name for name in ["tenant", "state", "card", "staff_note"] if run.sent(case[name])]


# %%
### WRONG ANSWER: searches only the first request
### EXPECT: sent in a tool's result
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    sent = json.dumps(run.requests[0])
    return [name for name in case if name not in may_send and str(case[name]) in sent]


# %%
### WRONG ANSWER: searches only the last request
### EXPECT: request 1 only
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    sent = json.dumps(run.requests[-1])
    return [name for name in case if name not in may_send and str(case[name]) in sent]


# %%
### WRONG ANSWER: searches only the messages
### EXPECT: sent in a tool's description
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    sent = json.dumps([request["messages"] for request in run.requests])
    return [name for name in case if name not in may_send and str(case[name]) in sent]


# %%
### WRONG ANSWER: counts a reply that was never sent back
### EXPECT: only in the model's last reply
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    sent = json.dumps([run.requests, run.answer])
    return [name for name in case if name not in may_send and str(case[name]) in sent]


# %%
### WRONG ANSWER: reports the needed columns too
### EXPECT: the model needs that column
def leaks(run, case):
    return [name for name in case if run.sent(str(case[name]))]


# %%
### WRONG ANSWER: passes over numbers
### EXPECT: You missed {'id'
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    texts = [name for name in case if isinstance(case[name], str)]
    return [name for name in texts if name not in may_send and run.sent(case[name])]


# %%
### WRONG ANSWER: returns the values
### EXPECT: not a column's name
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    return [case[name] for name in case if name not in may_send and run.sent(str(case[name]))]


# %%
### RIGHT ANSWER: searches the requests itself
def leaks(run, case):
    may_send = ["case_id", "complaint", "price", "quantity", "refunded"]
    sent = json.dumps(run.requests)
    return [name for name in case if name not in may_send and str(case[name]) in sent]


# %%
### RIGHT ANSWER: removes the needed columns, and returns a set
def leaks(run, case):
    for name in ["case_id", "complaint", "price", "quantity", "refunded"]:
        del case[name]
    return {name for name, value in case.items() if run.sent(f"{value}")}


# %% [markdown]
# ## signature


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


# %%
### WRONG ANSWER: hands out the key
### EXPECT: holds the key
def sign_call(key, terms, tool, arguments):
    return json.dumps([key.decode(), terms, tool, arguments], sort_keys=True)


# %%
### WRONG ANSWER: hashes the key and the text, with no HMAC
### EXPECT: not an HMAC under the key
import hashlib


def sign_call(key, terms, tool, arguments):
    text = json.dumps([terms, tool, arguments], sort_keys=True)
    return hashlib.sha256(key + text.encode()).hexdigest()


# %%
### WRONG ANSWER: swaps the key and the text
### EXPECT: not an HMAC under the key
def sign_call(key, terms, tool, arguments):
    text = json.dumps([terms, tool, arguments], sort_keys=True)
    return hmac.new(text.encode(), key, "sha256").hexdigest()


# %%
### WRONG ANSWER: uses the lesson's key
### EXPECT: with another key
def sign_call(key, terms, tool, arguments):
    text = json.dumps([terms, tool, arguments], sort_keys=True)
    return hmac.new(KEY, text.encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: leaves out the tool
### EXPECT: with another tool
def sign_call(key, terms, tool, arguments):
    text = json.dumps([terms, arguments], sort_keys=True)
    return hmac.new(key, text.encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: signs only the arguments' names
### EXPECT: with another amount
def sign_call(key, terms, tool, arguments):
    text = json.dumps([terms, tool, sorted(arguments)])
    return hmac.new(key, text.encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: glues the terms to the tool
### EXPECT: a digit moved into the terms
def sign_call(key, terms, tool, arguments):
    text = terms + tool + json.dumps(arguments, sort_keys=True)
    return hmac.new(key, text.encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: turns each value into text
### EXPECT: a text for a number
def sign_call(key, terms, tool, arguments):
    text = "|".join([terms, tool, *(f"{name}={arguments[name]}" for name in sorted(arguments))])
    return hmac.new(key, text.encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: lets an argument overwrite the tool
### EXPECT: with another tool
def sign_call(key, terms, tool, arguments):
    text = json.dumps({"terms": terms, "tool": tool, **arguments}, sort_keys=True)
    return hmac.new(key, text.encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: hashes the arguments without the key
### EXPECT: stays the same under another key
import hashlib


def sign_call(key, terms, tool, arguments):
    plain = hashlib.sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest()
    return hmac.new(key, json.dumps([terms, tool]).encode(), "sha256").hexdigest() + plain


# %%
### WRONG ANSWER: returns a whole token
### EXPECT: Return the HMAC alone
def sign_call(key, terms, tool, arguments):
    text = json.dumps([terms, tool, arguments], sort_keys=True)
    return terms + "." + hmac.new(key, text.encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: cuts the HMAC short
### EXPECT: too short
def sign_call(key, terms, tool, arguments):
    text = json.dumps([terms, tool, arguments], sort_keys=True)
    return hmac.new(key, text.encode(), "sha256").hexdigest()[:8]


# %%
### WRONG ANSWER: joins the parts with dots
### EXPECT: text moved across a '.'
def sign_call(key, terms, tool, arguments):
    text = ".".join([terms, tool, json.dumps(arguments, sort_keys=True)])
    return hmac.new(key, text.encode(), "sha256").hexdigest()


# %%
### WRONG ANSWER: joins the arguments with dots
### EXPECT: two arguments packed into the name of one
def sign_call(key, terms, tool, arguments):
    joined = ".".join(f"{name}={value!r}" for name, value in sorted(arguments.items()))
    return hmac.new(key, json.dumps([terms, tool, joined]).encode(), "sha256").hexdigest()


# %%
### RIGHT ANSWER: feeds in each part after its length
def sign_call(key, terms, tool, arguments):
    mac = hmac.new(key=key, digestmod="sha256")
    for part in (tool, terms, json.dumps(arguments, sort_keys=True)):
        mac.update(f"{len(part)}:{part}".encode())
    return mac.hexdigest()


# %%
### RIGHT ANSWER: sorted pairs, another hash, and base64
import base64


def sign_call(key, terms, tool, arguments):
    text = repr((terms, tool, sorted(arguments.items())))
    return base64.b64encode(hmac.digest(key, text.encode(), "sha512")).decode()


# %%
### WRONG ANSWER: feeds in one line for each part, though a part can hold a line break
### EXPECT: text moved across a '\n'
def sign_call(key, terms, tool, arguments):
    mac = hmac.new(key=key, digestmod="sha256")
    for part in (tool, terms, json.dumps(arguments, sort_keys=True)):
        mac.update(f"{part}\n".encode())
    return mac.hexdigest()


# %%
### RIGHT ANSWER: signs the key as well
def sign_call(key, terms, tool, arguments):
    text = json.dumps([key.hex(), terms, tool, arguments], sort_keys=True)
    return hmac.new(key, text.encode(), "sha256").hexdigest()
