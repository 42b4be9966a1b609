# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 1. What the model sees
#
# You have a program, `main.py`, and a file, `expected.txt`. You would like to ask an agent: *does the output match?* But a model cannot open a file, and it does not even remember your last message.
#
# The program around the model, the **harness**, does all of that. In this lesson you write one, in about a dozen lines.

# %%
import anthropic

from lessonlib import Workspace, check, connect, predict, record, show

client = connect()  # for a real model, change this line to connect(live=True)
project = Workspace("project")  # a temporary copy of the sample project
isinstance(client, anthropic.Anthropic)

# %% [markdown]
# ## One request
#
# `client` is Anthropic's real SDK, with an offline model answering it. `connect` adds a recorder, and keeps the model's id in `client.model`. Let's send the smallest **request** there is: one message, whose **role** says that the `user` is speaking. The model's replies have the role `assistant`.

# %%
fact = {"role": "user", "content": "The project is called Teashop."}
reply = client.messages.create(model=client.model, max_tokens=500, messages=[fact])
show(client)

# %% [markdown]
# This is the stepper. A request has three parts, `tools`, `system` and `messages`, and together they are the model's whole **context**. Each card is one **block**, sized in **tokens** (about one short word each).
#
# Press **Next** to see the reply. **Raw JSON** shows what really travelled: the SDK only turns your arguments into that. If there are no buttons, or you read "model not found" after reopening, run the cell again.

# %% [markdown]
# ## Break it: drop the history
#
# Two small functions save typing: `text_of` gets the text out of a reply, and `send` makes a request. Then we send a second request, on the same client.


# %%
def text_of(reply):
    return "".join(block.text for block in reply.content if block.type == "text")


def send(messages, **parts):
    return client.messages.create(model=client.model, max_tokens=500, messages=messages, **parts)


# %%
# Predict: run this cell, then choose.
predict(
    "The second request holds only the question “What is the project called?” Does the model know?",
    {
        "Yes: the client remembers the conversation.": "The client only sends what you pass it. It keeps no messages.",
        "Yes: the server remembers the conversation.": "Each request stands alone. The API keeps nothing for the next one.",
        "No: that fact is not in this request.": "The model knows only what the request in front of it holds.",
    },
    answer="No: that fact is not in this request.",
)

# %%
question = {"role": "user", "content": "What is the project called?"}
print(text_of(send([question])))

# %% [markdown]
# The API keeps no state. What looks like memory is your program sending the **history** again: every earlier message, the model's own included. `record` starts a new **trace**, a recording, so that we see only what follows.

# %%
history = [fact, {"role": "assistant", "content": reply.content}, question]
trace = record(client)
print(text_of(send(history)))
show(trace)

# %% [markdown]
# ### Exercise 1: a conversation that remembers
#
# Write `chat`. It adds the user's `text` to the list `history`, sends all of it, adds the reply to `history` too, and returns the reply's text.
#
# Call `client.messages.create` yourself, not `send`: the check passes in a client of its own.


# %%
def chat(client, history, text):
    ### BEGIN SOLUTION
    history.append({"role": "user", "content": text})
    reply = client.messages.create(model=client.model, max_tokens=500, messages=history)
    history.append({"role": "assistant", "content": reply.content})
    return text_of(reply)
    ### END SOLUTION


# %%
with check("chat", points=1):
    for name in ["Juniper", "Marmalade"]:
        fresh, kept = connect(), []
        chat(fresh, kept, f"The cat is called {name}.")
        said = chat(fresh, kept, "What is the cat called?")
        assert fresh.trace.requests, (
            "No request went through the client that chat was given. Use client.messages.create, not send."
        )
        roles = [message["role"] for message in fresh.trace.requests[-1]["messages"]]
        assert roles != ["user"], (
            "The second request held only the new text. Add to the list history itself, and send all of it."
        )
        assert roles == ["user", "assistant", "user"], (
            f"The second request had the roles {roles}. Keep each question and each reply, once."
        )
        assert isinstance(said, str) and name in said, (
            "Return the reply's text. text_of(reply) gets it."
        )

# %% [markdown]
# Hint: The reply goes back as `{"role": "assistant", "content": reply.content}`.


# %%
### WRONG ANSWER: forgets the model's replies
### EXPECT: Keep each question and each reply
def chat(client, history, text):
    history.append({"role": "user", "content": text})
    return text_of(client.messages.create(model=client.model, max_tokens=500, messages=history))


# %% [markdown]
# ## Standing instructions
#
# A rule for the whole conversation goes in the top-level `system` field, the **system prompt**. You could put it in the first message instead. But long histories get trimmed, so let's trim one and see which rule survives. (The offline model knows only a few rules, so keep this wording and change the part in quotes.)

# %%
rule = 'Begin your answer with "Teashop desk:".'
history = [
    {"role": "user", "content": rule},
    {"role": "assistant", "content": "Noted."},
    {"role": "user", "content": "Hello"},
]

print("first message:         ", text_of(send(history)))
print("first message, trimmed:", text_of(send(history[-1:])))
print("system, trimmed:       ", text_of(send(history[-1:], system=rule)))

# %% [markdown]
# Some other APIs take the rule as a first message with the role `system`. This one refuses that.

# %%
try:
    send([{"role": "system", "content": rule}, question])
except anthropic.BadRequestError as refusal:
    print(refusal.status_code, refusal.api_message)

# %% [markdown]
# ### Exercise 2: put each text in its place
#
# Return the parts of a request as a dict, with `rule` as the standing instruction and `text` as the user's only message. The check passes your dict to `messages.create`, and adds `model` and `max_tokens` if you leave them out.


# %%
def request_parts(rule, text):
    ### BEGIN SOLUTION
    return {"system": rule, "messages": [{"role": "user", "content": text}]}
    ### END SOLUTION


# %%
with check("system", points=1):
    for label in ["Kitchen:", "Till:"]:
        parts, fresh = (
            request_parts(f'Begin your answer with "{label}".', f"Hello from {label[:-1].lower()}"),
            connect(),
        )
        assert isinstance(parts, dict) and "messages" in parts, (
            'Return a dict that has the key "messages", among others.'
        )
        assert isinstance(parts["messages"], list) and all(
            isinstance(message, dict) for message in parts["messages"]
        ), '"messages" is a list of dicts, each with a "role" and a "content".'
        fresh.messages.create(**{**parts, "model": fresh.model, "max_tokens": 500})
        assert fresh.trace.places(label) == [["system"]], (
            'The rule belongs under "system", and nowhere else.'
        )
        assert fresh.trace.places(f"from {label[:-1].lower()}") == [["messages"]], (
            'The text belongs under "messages", and nowhere else.'
        )

# %% [markdown]
# Hint: The dict needs two keys, named after two of the stepper's panes.


# %%
### WRONG ANSWER: the rule as a first message
### EXPECT: The rule belongs under "system"
def request_parts(rule, text):
    return {"messages": [{"role": "user", "content": rule}, {"role": "user", "content": text}]}


# %% [markdown]
# ## Tools
#
# The third part is `tools`. A **tool** is a function that the model may ask for. You send only its definition: a name, a description and the shape of its arguments. The function stays with you.

# %%
READ_FILE = {
    "name": "read_file",
    "description": "Read a text file of the project.",
    "input_schema": {
        "type": "object",
        "properties": {"path": {"type": "string"}},
        "required": ["path"],
    },
}
trace = record(client)
history = [{"role": "user", "content": "What is the total in expected.txt?"}]
reply = send(history, tools=[READ_FILE])
reply.stop_reason

# %% [markdown]
# The model stopped with a **call**: a `tool_use` block. Nothing has been read yet. Reading is our job, and we send back the **result** in a `tool_result` block that carries the call's id.

# %%
call = next(block for block in reply.content if block.type == "tool_use")
result = {"type": "tool_result", "tool_use_id": call.id, "content": project.read(**call.input)}
history += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
print(text_of(send(history, tools=[READ_FILE])))
show(trace, step=3)

# %% [markdown]
# Step back and forth, and find the id that call and result share. Notice the result's labels too: its role is `user`, but its **author**, who really wrote it, is a tool. The API has no role for tools.
#
# The last line of the stepper counts tokens "added by the API". Most are its own instructions on calling tools, which it adds once you offer any.

# %% [markdown]
# ### Exercise 3: the tool loop
#
# Now do that for as long as the model asks. Send the history through `client.messages.create`, with `READ_FILE` on offer. If the reply holds no call, return its text. Otherwise answer **every** call in it with `read(path)`, and go round again.
#
# When the check passes, it shows your own loop in the stepper.


# %%
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    ### BEGIN SOLUTION
    while True:
        reply = client.messages.create(
            model=client.model, max_tokens=500, tools=[READ_FILE], messages=history
        )
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": read(call.input["path"])}
            for call in calls
        ]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})
    ### END SOLUTION


# %%
with check("loop", points=3):
    shop = Workspace()
    for name, line in {
        "a.txt": "Tea is hot.",
        "b.txt": "Jam is sweet.",
        "c.txt": "Scones are warm.",
    }.items():
        shop.write(name, line)
    # These replies are written in advance, so that a loop which never ends is stopped.
    one, two, three = (("read_file", {"path": name}) for name in shop.files())
    fresh = connect(script=[one, [two, three], "All read."])
    try:
        said = tool_loop(fresh, "Read a.txt, then b.txt and c.txt.", shop.read)
    except FileNotFoundError:
        raise AssertionError(
            "The check has files of its own. Use the read that tool_loop is given, not project.read."
        ) from None
    assert fresh.trace.requests, (
        "No request went through the client that tool_loop was given. Use client.messages.create, not send."
    )
    assert len(fresh.trace.requests) == 3, (
        "The model still had calls to make. Keep going until a reply holds none."
    )
    assert all("tools" in request for request in fresh.trace.requests), (
        "Offer tools=[READ_FILE] in every request."
    )
    assert all(fresh.trace.places(shop.read(name))[-1] for name in shop.files()), (
        "The last request should hold all three files. Keep every result in the history."
    )
    assert said == "All read.", "Return the text of the last reply."
    fresh = connect()
    tool_loop(fresh, "Read main.py, then read expected.txt.", project.read)
    show(fresh)

# %% [markdown]
# Hint: Inside `while True:`, send, collect the `tool_use` blocks, and return if there are none. Otherwise add two messages to the history, as we did above: the reply, then one user message with a result for each call.


# %%
### WRONG ANSWER: answers only the first call of a reply
### EXPECT: A call has no result
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    while True:
        reply = client.messages.create(
            model=client.model, max_tokens=500, tools=[READ_FILE], messages=history
        )
        if reply.stop_reason != "tool_use":
            return text_of(reply)
        call = reply.content[0]
        result = {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": read(call.input["path"]),
        }
        history += [
            {"role": "assistant", "content": reply.content},
            {"role": "user", "content": [result]},
        ]


# %%
### WRONG ANSWER: one round trip and no loop
### EXPECT: Keep going until a reply holds none
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    reply = client.messages.create(
        model=client.model, max_tokens=500, tools=[READ_FILE], messages=history
    )
    results = [
        {"type": "tool_result", "tool_use_id": call.id, "content": read(**call.input)}
        for call in reply.content
    ]
    history += [
        {"role": "assistant", "content": reply.content},
        {"role": "user", "content": results},
    ]
    return text_of(
        client.messages.create(
            model=client.model, max_tokens=500, tools=[READ_FILE], messages=history
        )
    )


# %% [markdown]
# ## Takeaways
#
# - A request is `tools`, `system` and `messages`. The model sees nothing else.
# - The API keeps no state. The harness resends the history.
# - Standing instructions go in `system`.
# - The model only asks for a tool. The harness runs it, and sends the result in the next request.
#
# From here on, `Agent` runs this loop for us.

# %% [markdown]
# **In real products.** The SDK's tool runner writes this loop for you. By default it uses an extra feature, a *thread*, in which the server holds the history for you. The model still reads all of it. `thread=False` resends it, as we did. Some newer models accept a `system` message later in a conversation, though never first. *Sources: the `anthropic` 2.25 source, and [Anthropic's documentation](https://platform.claude.com/docs/en/build-with-claude/mid-conversation-system-messages) as of 22 August 2026.*
#
# **Next: [2. Catalog vs. body](02_catalog_vs_body.ipynb)**
