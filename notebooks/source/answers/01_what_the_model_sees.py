# %% [markdown]
# ## chat


# %%
### WRONG ANSWER: forgets the model's replies
### EXPECT: Turn 2 of a new conversation should send every message
def chat(client, history, text):
    history.append({"role": "user", "content": text})
    return text_of(client.messages.create(model=client.model, max_tokens=500, messages=history))


# %%
### WRONG ANSWER: stores something else as the model's turn
### EXPECT: ('assistant', 'x')
def chat(client, history, text):
    history.append({"role": "user", "content": text})
    reply = client.messages.create(model=client.model, max_tokens=500, messages=history)
    history.append({"role": "assistant", "content": "x"})
    return text_of(reply)


# %%
### WRONG ANSWER: adds to a copy of the history
### EXPECT: that list is still empty
def chat(client, history, text):
    history = history + [{"role": "user", "content": text}]
    reply = client.messages.create(model=client.model, max_tokens=500, messages=history)
    history.append({"role": "assistant", "content": reply.content})
    return text_of(reply)


# %%
### WRONG ANSWER: sends only the latest messages
### EXPECT: Turn 6 of a new conversation should send every message
def chat(client, history, text):
    history.append({"role": "user", "content": text})
    reply = client.messages.create(model=client.model, max_tokens=500, messages=history[-9:])
    history.append({"role": "assistant", "content": reply.content})
    return text_of(reply)


# %%
### WRONG ANSWER: uses the lesson's client
### EXPECT: No request went through the client that chat was given
def chat(client, history, text):
    history.append({"role": "user", "content": text})
    reply = send(history)
    history.append({"role": "assistant", "content": reply.content})
    return text_of(reply)


# %%
### WRONG ANSWER: returns the blocks
### EXPECT: Return the reply's text
def chat(client, history, text):
    history.append({"role": "user", "content": text})
    reply = client.messages.create(model=client.model, max_tokens=500, messages=history)
    history.append({"role": "assistant", "content": reply.content})
    return reply.content


# %%
### RIGHT ANSWER: keeps plain text, and only once the request has succeeded
def chat(client, history, text):
    new = {"role": "user", "content": text}
    reply = client.messages.create(model=client.model, max_tokens=100, messages=[*history, new])
    history += [new, {"role": "assistant", "content": text_of(reply)}]
    return text_of(reply)


# %%
### RIGHT ANSWER: blocks, and the SDK's own conversion
def chat(client, history, text):
    history.append({"role": "user", "content": [{"type": "text", "text": text}]})
    reply = client.messages.create(model=client.model, max_tokens=500, messages=history)
    history.append(reply.to_param())
    return reply.content[0].text


# %% [markdown]
# ## system


# %%
### WRONG ANSWER: the rule as a first message
### EXPECT: The rule belongs under the key "system"
def request_parts(rule, text):
    return {"messages": [{"role": "user", "content": rule}, {"role": "user", "content": text}]}


# %%
### WRONG ANSWER: the rule in both places
### EXPECT: the user's text, and nothing else
def request_parts(rule, text):
    return {"system": rule, "messages": [{"role": "user", "content": f"{rule} {text}"}]}


# %%
### WRONG ANSWER: swaps the two
### EXPECT: should hold the whole rule
def request_parts(rule, text):
    return {"system": text, "messages": [{"role": "user", "content": rule}]}


# %%
### WRONG ANSWER: a greeting ahead of the text
### EXPECT: exactly one message
def request_parts(rule, text):
    messages = [{"role": "user", "content": each} for each in ["Hello", text]]
    return {"system": rule, "messages": messages}


# %%
### WRONG ANSWER: a bare text as the message
### EXPECT: should be a list of dicts
def request_parts(rule, text):
    return {"system": rule, "messages": [text]}


# %%
### RIGHT ANSWER: blocks
def request_parts(rule, text):
    message = {"role": "user", "content": [{"type": "text", "text": text}]}
    return {"system": [{"type": "text", "text": rule}], "messages": [message]}


# %%
### RIGHT ANSWER: a whole request, with a tuple of messages
def request_parts(rule, text):
    messages = ({"role": "user", "content": text},)
    return {"model": client.model, "max_tokens": 50, "system": rule, "messages": messages}


# %% [markdown]
# ## loop


# %%
### WRONG ANSWER: answers only the first call of a reply
### EXPECT: A call has no result
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    while True:
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": read(**call.input)}
            for call in calls[:1]
        ]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})


# %%
### WRONG ANSWER: a fixed number of round trips
### EXPECT: Keep going until a reply holds no tool_use
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    for _ in range(5):
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": read(**call.input)}
            for call in calls
        ]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})


# %%
### WRONG ANSWER: sends each file as a plain message, and never the reply
### EXPECT: holds no tool_result
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    while True:
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        history += [{"role": "user", "content": read(**call.input)} for call in calls]


# %%
### WRONG ANSWER: never adds to the history
### EXPECT: Request 2 holds no tool_result
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    while True:
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        for call in calls:
            read(**call.input)


# %%
### WRONG ANSWER: keeps only the latest round trip
### EXPECT: Request 3 holds no tool_result
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    while True:
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": read(**call.input)}
            for call in calls
        ]
        history = [history[0], {"role": "assistant", "content": reply.content}]
        history.append({"role": "user", "content": results})


# %%
### WRONG ANSWER: gives every call the first call's file
### EXPECT: should hold what read returns
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    while True:
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": read(**calls[0].input)}
            for call in calls
        ]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})


# %%
### WRONG ANSWER: stops at a reply that has text as well as calls
### EXPECT: held ['text', 'tool_use']
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    while True:
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if text_of(reply):
            return text_of(reply)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": read(**call.input)}
            for call in calls
        ]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})


# %%
### WRONG ANSWER: reads the lesson's project
### EXPECT: the read that tool_loop is given
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    while True:
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": project.read(**call.input)}
            for call in calls
        ]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})


# %%
### WRONG ANSWER: never leaves the loop
### EXPECT: held no call, and tool_loop sent another request
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    while True:
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": read(**call.input)}
            for call in calls
        ]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})


# %%
### RIGHT ANSWER: goes by stop_reason, with a message for each result
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    reply = client.messages.create(**settings, messages=history)
    while reply.stop_reason == "tool_use":
        history.append(reply.to_param())
        for block in reply.content:
            if block.type == "tool_use":
                content = [{"type": "text", "text": read(block.input["path"])}]
                result = {"type": "tool_result", "tool_use_id": block.id, "content": content}
                history.append({"role": "user", "content": [result]})
        reply = client.messages.create(**settings, messages=history)
    return text_of(reply)


# %%
### RIGHT ANSWER: a limit for safety, and results in another order
def tool_loop(client, text, read):
    history = [{"role": "user", "content": text}]
    settings = {"model": client.model, "max_tokens": 500, "tools": [READ_FILE]}
    for _ in range(10):
        reply = client.messages.create(**settings, messages=history)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return text_of(reply)
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": read(**call.input)}
            for call in reversed(calls)
        ]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})
    raise RuntimeError("Too many round trips.")
