# %% [markdown]
# ## order


# %%
### WRONG ANSWER: puts the largest first
### EXPECT: so it belongs earlier
def best_order(log):
    return sorted(log[0], key=lambda name: -len(log[0][name]))


# %%
### WRONG ANSWER: copies the ranking above
### EXPECT: each name in that log once
def best_order(log):
    return ranked


# %%
### WRONG ANSWER: asks only whether a block ever changes
### EXPECT: so it belongs earlier
def best_order(log):
    return sorted(log[0], key=lambda name: log[0][name] != log[-1][name])


# %%
### WRONG ANSWER: measures how long the first edition lasts
### EXPECT: so it belongs earlier
def best_order(log):
    return sorted(log[0], key=lambda name: -sum(each[name] == log[0][name] for each in log))


# %%
### WRONG ANSWER: returns the counts too
### EXPECT: and nothing else
def best_order(log):
    return sorted((len({request[name] for request in log}), name) for name in log[0])


# %%
### RIGHT ANSWER: counts the changes between neighbours
def best_order(log):
    changes = dict.fromkeys(log[0], 0)
    for old, new in zip(log, log[1:], strict=False):
        for name in changes:
            changes[name] += old[name] != new[name]
    return sorted(changes, key=changes.get)


# %%
### RIGHT ANSWER: breaks ties by name, and returns a tuple
def best_order(log):
    pairs = sorted((len({request[name] for request in log}), name) for name in log[0])
    return tuple(name for _, name in pairs)


# %% [markdown]
# ## breakpoints


# %%
### WRONG ANSWER: marks the last four blocks
### EXPECT: its write is never read
def choose_marks(editions, requests):
    return list(editions)[-4:]


# %%
### WRONG ANSWER: marks the four steadiest blocks
### EXPECT: “user input” is the last block that repeats
def choose_marks(editions, requests):
    return list(editions)[:4]


# %%
### WRONG ANSWER: marks the last four blocks that repeat
### EXPECT: Nothing up to “instructions” ever changes
def choose_marks(editions, requests):
    return [name for name in editions if editions[name] < requests][-4:]


# %%
### WRONG ANSWER: names that suit one log
### EXPECT: a list of names from those editions
def choose_marks(editions, requests):
    return ["instructions", "bootstrap policy", "date", "user input"]


# %%
### WRONG ANSWER: marks every block that repeats
### EXPECT: only four breakpoints
def choose_marks(editions, requests):
    return [name for name in editions if editions[name] < requests]


# %%
### WRONG ANSWER: takes every log to have 16 requests
### EXPECT: requests=64
def choose_marks(editions, requests):
    names = list({count: name for name, count in editions.items() if count < 16}.values())
    return names[:1] + names[1:][-3:]


# %%
### RIGHT ANSWER: the last steady block, and the last three that repeat, as a set
def choose_marks(editions, requests):
    steady = [name for name in editions if editions[name] == 1]
    repeating = [name for name in editions if editions[name] < requests]
    return {steady[-1], *repeating[-3:]}


# %%
### RIGHT ANSWER: marks where the number of editions at least doubles
def choose_marks(editions, requests):
    names = list(editions)
    pairs = zip(names, names[1:], strict=False)
    return [ahead for ahead, behind in pairs if editions[behind] >= 2 * editions[ahead]][:4]


# %% [markdown]
# ## culprit


# %%
### WRONG ANSWER: zip stops at the shorter list
### EXPECT: You returned None
def first_break(before, after):
    for part in ["tools", "system", "messages"]:
        for n, (old, new) in enumerate(zip(before[part], after[part], strict=False)):
            if old != new:
                return part, n


# %%
### WRONG ANSWER: follows the order of the dict
### EXPECT: The model reads tools, then system, then messages
def first_break(before, after):
    for part in before:
        for n in range(len(before[part]) + (part != "messages")):
            if before[part][n : n + 1] != after[part][n : n + 1]:
                return part, n


# %%
### WRONG ANSWER: compares messages before system
### EXPECT: The model reads tools, then system, then messages
def first_break(before, after):
    for part in ["tools", "messages", "system"]:
        for n in range(len(before[part]) + (part != "messages")):
            if before[part][n : n + 1] != after[part][n : n + 1]:
                return part, n


# %%
### WRONG ANSWER: misses a shortened history
### EXPECT: messages was cut short
def first_break(before, after):
    for part in ["tools", "system", "messages"]:
        old, new = before[part], after[part]
        for n, (was, now) in enumerate(zip(old, new, strict=False)):
            if was != now:
                return part, n
        if part != "messages" and len(old) != len(new):
            return part, min(len(old), len(new))


# %%
### WRONG ANSWER: takes a new message for a break
### EXPECT: and the answer is None
def first_break(before, after):
    for part in ["tools", "system", "messages"]:
        for n in range(len(before[part]) + 1):
            if before[part][n : n + 1] != after[part][n : n + 1]:
                return part, n


# %%
### WRONG ANSWER: lets any part grow
### EXPECT: system grew at the end
def first_break(before, after):
    for part in ["tools", "system", "messages"]:
        for n, old in enumerate(before[part]):
            if [old] != after[part][n : n + 1]:
                return part, n


# %%
### RIGHT ANSWER: pads the shorter list
def first_break(before, after):
    from itertools import zip_longest

    for part in ("tools", "system", "messages"):
        for n, (old, new) in enumerate(zip_longest(before[part], after[part])):
            if old != new and not (part == "messages" and old is None):
                return [part, n]


# %%
### RIGHT ANSWER: trims the new messages first
def first_break(before, after):
    del after["messages"][len(before["messages"]) :]
    for part in ("tools", "system", "messages"):
        old, new, n = before[part], after[part], 0
        if old != new:
            while n < min(len(old), len(new)) and old[n] == new[n]:
                n += 1
            return part, n
