# %% [markdown]
# # 1. What the model sees
#
# You have a program, `main.py`, and a file, `expected.txt`. You would like to ask an agent: *does the output match?* But a model cannot open a file. It only reads text and writes text.
#
# The program around the model, the **harness**, does the rest. In this lesson you write one, in about a dozen lines.

# %%
import anthropic

from lessonlib import Agent, Workspace, check, connect, play, predict, record, show

client = connect()  # for a real model, change this line to connect(live=True)
project = Workspace("project")  # a temporary copy of the sample project
isinstance(client, anthropic.Anthropic)

# %% [markdown]
# ## One request
#
# `client` is Anthropic's real SDK, with an offline model answering it. `client.model` is the model's id, and `record` starts a **trace**, a recording. Let's send the smallest **request** there is: one message, whose **role** says that the `user` is speaking. The model's replies have the role `assistant`.

# %%
fact = {"role": "user", "content": "The project is called Teashop."}
trace = record(client)
reply = client.messages.create(model=client.model, max_tokens=500, messages=[fact])
show(trace)

# %% [markdown]
# This is the **stepper**. A request has three parts, `tools`, `system` and `messages`, which together are called its **context**. Each card is one **block**, sized in **tokens** (about one short word each). The map below the cards draws each request as a bar, to scale.
#
# Press **Next** to see the reply. **Raw JSON** shows what really travelled. If the buttons are gone when you come back another day, select this text and choose **Run > Run All Above Selected Cell**.

# %% [markdown]
# ## A second request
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
play(Agent(client), question["content"])  # Agent is a ready-made harness

# %% [markdown]
# Could you do better? `play` puts you in the model's place, in front of the same request. Look for the project's name in it, and type your reply.
#
# Now both requests again. This time the question comes after the **history**: every earlier message, the model's own included.

# %%
trace = record(client)
reply = send([fact])
history = [fact, {"role": "assistant", "content": reply.content}, question]
print(text_of(send(history)))
show(trace, step=3)

# %% [markdown]
# Drop the history, and the model no longer knows. The API keeps no state, and the SDK only turns your arguments into JSON. What looks like memory is your program sending it all again.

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
    import random

    from lessonlib import connect

    def spoken_text(content):
        """A message's content is a text, or a list of blocks."""
        if isinstance(content, str):
            return content
        return "".join(block.get("text", "") for block in content)

    for seed, length in enumerate([3, 12]):
        dice = random.Random(seed)
        questions = [f"Is table {n} free?" for n in dice.sample(range(100), length)]
        answers = [f"Yes. It seats {n}." for n in dice.sample(range(2, 30), length)]
        # The replies are written in advance, with some to spare.
        fresh, kept, due = connect(script=answers * 2), [], []
        for turn, (asked, answered) in enumerate(zip(questions, answers, strict=True), 1):
            said = chat(fresh, kept, asked)
            made = len(fresh.trace.requests) - (turn - 1)
            assert made, (
                "No request went through the client that chat was given. "
                "Call client.messages.create on that client."
            )
            assert made == 1, f"One call of chat made {made} requests. It should make one."
            assert kept, (
                "chat was given an empty history, and that list is still empty afterwards. "
                "Add to the list itself, with history.append."
            )
            due.append(("user", asked))
            travelled = [
                (message["role"], spoken_text(message["content"]))
                for message in fresh.trace.requests[-1]["messages"]
            ]
            assert travelled == due, (
                f"Turn {turn} of a new conversation should send every message so far, once each."
                f"\nExpected: {due}\nYou sent: {travelled}"
            )
            assert said == answered, (
                f"The model replied {answered!r}, and chat returned {said!r:.200}. "
                "Return the reply's text, which text_of(reply) gets."
            )
            due.append(("assistant", answered))

# %% [markdown]
# Hint: The reply goes back as `{"role": "assistant", "content": reply.content}`.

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
# Return the parts of a request as a dict, with `rule` as the standing instruction and `text` as the user's only message. The check passes your dict to `messages.create`, and sets `model` and `max_tokens` itself.


# %%
def request_parts(rule, text):
    ### BEGIN SOLUTION
    return {"system": rule, "messages": [{"role": "user", "content": text}]}
    ### END SOLUTION


# %%
with check("system", points=1):
    import random

    from lessonlib import connect

    def spoken_text(content):
        """Both system and a message's content are a text, or a list of blocks."""
        if isinstance(content, str):
            return content
        return "".join(block.get("text", "") for block in content)

    for seed in range(3):
        dice = random.Random(seed)
        standing = f"Use at most {dice.randrange(20, 99)} words." + "\nBe kind." * seed
        asked = f"Is table {dice.randrange(100)} free?" + "\nWe are in a hurry." * seed
        returned = request_parts(standing, asked)
        seen = f"request_parts({standing!r}, {asked!r}) returned {returned!r:.500}.\n"
        assert isinstance(returned, dict), seen + "Return a dict."
        assert returned.get("system"), seen + 'The rule belongs under the key "system".'
        listed = returned.get("messages")
        assert isinstance(listed, list | tuple) and all(isinstance(m, dict) for m in listed), (
            seen + '"messages" should be a list of dicts, each with a "role" and a "content".'
        )
        assert [message.get("role") for message in listed] == ["user"], (
            seen + 'There should be exactly one message, with the role "user".'
        )
        fresh = connect(script=["Yes."])
        fresh.messages.create(**{**returned, "model": fresh.model, "max_tokens": 500})
        travelled = fresh.trace.requests[0]
        assert standing in spoken_text(travelled["system"]), (
            seen + '"system" should hold the whole rule.'
        )
        assert asked not in spoken_text(travelled["system"]), (
            seen + 'The user\'s text does not belong in "system".'
        )
        assert spoken_text(travelled["messages"][0]["content"]).strip() == asked, (
            seen + "The message should hold the user's text, and nothing else."
        )

# %% [markdown]
# Hint: The dict needs two keys, named after two of a request's three parts.

# %% [markdown]
# ## Tools
#
# The third part is `tools`. A **tool** is a function that the model may ask for. You send only its definition: a name, a description and the shape of its arguments. The function stays with you.
#
# Be the model again. Choose `read_file`, fill in the path, and see what the next request brings. Then answer in words.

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
ask = {"role": "user", "content": "What is the total in expected.txt?"}
play(Agent(client, tools=project.tools("read_file")), ask["content"])

# %% [markdown]
# A model cannot read. It can only stop with a **call**, a `tool_use` block. The harness reads, and sends back the **result** in a `tool_result` block that carries the call's id. Now we take the harness's side.

# %%
trace, history = record(client), [ask]
reply = send(history, tools=[READ_FILE])
call = next(block for block in reply.content if block.type == "tool_use")
result = {"type": "tool_result", "tool_use_id": call.id, "content": project.read(**call.input)}
history += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
print(text_of(send(history, tools=[READ_FILE])))
show(trace, step=3)

# %% [markdown]
# Step back and forth, and find the id that call and result share. Notice the result's labels too: its role is `user`, but its **author**, who really wrote it, is a tool. The API has no role for tools.
#
# The stepper also counts tokens that the API adds. Most are its own instructions on calling tools, which it adds once you offer any.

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
    import random

    import anthropic

    from lessonlib import Workspace, connect, show

    def as_blocks(content):
        """Content is a text, or a list of blocks."""
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    dice, shop = random.Random(1), Workspace()
    for item in ["tea", "jam", "scones", "cake"]:
        shop.write(f"{item}.txt", f"Price: {dice.randrange(2, 9)}\nLeft: {dice.randrange(999)}")
    tea, jam = ("read_file", {"path": "tea.txt"}), ("read_file", {"path": "jam.txt"})
    # The model's replies are written in advance. A tuple is a call, and a list is one reply.
    for rounds in [
        [tea, jam],
        [],
        [[tea, jam]],
        [["Let me look.", jam], ["And these.", tea, jam, tea]],
        [("read_file", {"path": path}) for path in dice.choices(shop.files(), k=7)],
    ]:
        asked, ending = f"Can we serve {dice.randrange(99)}?", f"Yes, at {dice.randrange(1, 9)}."
        fresh, said = connect(script=[*rounds, ending]), None
        try:
            said = tool_loop(fresh, asked, shop.read)
        except FileNotFoundError as error:
            error.args = (f"{error} Pass each call's path to the read that tool_loop is given.",)
            raise
        except anthropic.BadRequestError:
            if len(fresh.trace.requests) <= len(rounds) + 1:
                raise
        assert fresh.trace.requests, (
            "No request went through the client that tool_loop was given. "
            "Call client.messages.create on that client."
        )
        owed = {}  # the path of each call so far, by its id
        for number, travelled in enumerate(fresh.trace.requests, 1):
            assert number <= len(rounds) + 1, (
                f"Reply {number - 1} held no call, and tool_loop sent another request. "
                "Return that reply's text instead."
            )
            offered = [tool.get("name") for tool in travelled.get("tools") or []]
            assert "read_file" in offered, (
                f"Request {number} did not offer read_file. Pass tools=[READ_FILE] every time."
            )
            carried = [b for m in travelled["messages"] for b in as_blocks(m["content"])]
            texts = [block["text"] for block in carried if block["type"] == "text"]
            assert texts.count(asked) == 1, (
                f"Request {number} should hold the user's text, {asked!r}, once. "
                f"Its texts were {texts}."
            )
            by_id = {b["tool_use_id"]: b for b in carried if b["type"] == "tool_result"}
            for call_id, called_for in owed.items():
                assert call_id in by_id, (
                    f"Request {number} holds no tool_result for the model's call to read "
                    f"{called_for} (id {call_id}). Each request needs every earlier reply, "
                    "each followed by a tool_result block for each of its calls."
                )
                inside = as_blocks(by_id[call_id].get("content") or "")
                inside = "".join(block.get("text", "") for block in inside)
                assert inside.strip() == shop.read(called_for), (
                    f"The result of the call to read {called_for} should hold what read returns, "
                    f"{shop.read(called_for)!r}. In request {number} it held {inside!r:.200}."
                )
                assert not by_id[call_id].get("is_error"), (
                    f"Reading {called_for} worked, but its result is marked as an error."
                )
            exchange = fresh.trace.exchanges[number - 1]
            assert not exchange.error, f"The API refused request {number}: {exchange.error}"
            replied = exchange.response["content"]
            owed |= {b["id"]: b["input"]["path"] for b in replied if b["type"] == "tool_use"}
        assert number == len(rounds) + 1, (
            f"Reply {number} held {[block['type'] for block in replied]}, and tool_loop sent "
            "nothing after it. Keep going until a reply holds no tool_use block."
        )
        assert said == ending, (
            f"The last reply's text was {ending!r}. Return that, not {said!r:.200}."
        )
    fresh = connect()
    tool_loop(fresh, "Read tea.txt, then read jam.txt.", shop.read)
    show(fresh)

# %% [markdown]
# Hint: Inside `while True:`, send, collect the `tool_use` blocks, and return if there are none. Otherwise add two messages to the history, as we did above: the reply, then one user message with a result for each call.

# %% [markdown]
# ## Takeaways
#
# - A request is `tools`, `system` and `messages`. The model sees nothing else.
# - The API keeps no state. The harness resends the history.
# - Standing instructions go in `system`.
# - The model only asks for a tool. The harness runs it, and sends the result in the next request.
#
# From here on, `lessonlib`'s `Agent` runs this loop for us. In lessons 3 to 5 you also grow it into an agent of your own.

# %% [markdown]
# **In real products.** The SDK's tool runner writes this loop for you. By default it uses an extra feature, a *thread*, in which the server holds the history for you. The model still reads all of it. `thread=False` resends it, as we did. Some newer models accept a `system` message later in a conversation, though never first. *Sources: the `anthropic` 2.25 source, and [Anthropic's documentation](https://platform.claude.com/docs/en/build-with-claude/mid-conversation-system-messages) as of 22 August 2026.*
#
# **Next: [2. Catalog vs. body](02_catalog_vs_body.ipynb)**
