# %% [markdown]
# ## remind


# %%
### WRONG ANSWER: drops the reminder
### EXPECT: does not get that reminder
def my_remind(results, reminder):
    return results


# %%
### WRONG ANSWER: puts it after the first result
### EXPECT: stands before a result
def my_remind(results, reminder):
    return [results[0], text(reminder), *results[1:]]


# %%
### WRONG ANSWER: writes it into a result
### EXPECT: missing or changed
def my_remind(results, reminder):
    results[-1]["content"] += reminder
    return results


# %%
### WRONG ANSWER: adds a bare string
### EXPECT: one flat list of blocks
def my_remind(results, reminder):
    return [*results, reminder]


# %%
### WRONG ANSWER: always sends the closing notice
### EXPECT: does not get that reminder
def my_remind(results, reminder):
    return [*results, text(CLOSING)]


# %%
### RIGHT ANSWER: appends to the list
def my_remind(results, reminder):
    results.append({"type": "text", "text": reminder})
    return results


# %%
### RIGHT ANSWER: a tuple, with a heading
def my_remind(results, reminder):
    return (*results, text(f"A note from the shop: {reminder}"))


# %% [markdown]
# ## offer


# %%
### WRONG ANSWER: names without descriptions
### EXPECT: has no line
def my_offer(skills):
    return "Skills: " + ", ".join(skills.skills)


# %%
### WRONG ANSWER: keeps one favourite
### EXPECT: from the body of cake-orders
def my_offer(skills):
    lines = [f"- {name}: {skill.description}" for name, skill in skills.skills.items()]
    return "\n".join([*lines, tagged("cake-orders")])


# %%
### WRONG ANSWER: puts them all on one line
### EXPECT: has no line
def my_offer(skills):
    lines = [f"- {name}: {skill.description}" for name, skill in skills.skills.items()]
    return " ".join(lines)


# %%
### WRONG ANSWER: keeps only a first sentence
### EXPECT: has no line
def my_offer(skills):
    return "\n".join(f"- {s.name}: {s.description.split('.')[0]}." for s in skills.skills.values())


# %%
### RIGHT ANSWER: the lines alone, in another order
def my_offer(skills):
    lines = [f"- {name}: {skill.description}" for name, skill in skills.skills.items()]
    return "\n".join(sorted(lines, reverse=True))


# %%
### RIGHT ANSWER: a loop, with words of its own
def my_offer(skills):
    catalog = "Guides that you can fetch:\n"
    for skill in skills.skills.values():
        catalog += "- " + skill.name + ": " + skill.description + "\n"
    return catalog


# %% [markdown]
# ## stamp


# %%
### WRONG ANSWER: moves the date to the end of system
### EXPECT: even at its end
def my_stamp(system, words, now):
    return f"{system}\nIt is {now}.", words


# %%
### WRONG ANSWER: leaves the day in system
### EXPECT: loses the cached history
def my_stamp(system, words, now):
    day, time = now.split(", ")
    return f"Today is {day}.\n{system}", f"[{time}] {words}"


# %%
### WRONG ANSWER: drops the time
### EXPECT: should still be told
def my_stamp(system, words, now):
    return system, words


# %%
### WRONG ANSWER: always sends the handbook
### EXPECT: should hold the system prompt
def my_stamp(system, words, now):
    return HANDBOOK, f"It is {now}. {words}"


# %%
### RIGHT ANSWER: after the words, in a list
def my_stamp(system, words, now):
    return [system, f"{words}\n(Time: {now})"]


# %%
### RIGHT ANSWER: explains the stamp in system
def my_stamp(system, words, now):
    return f"{system}\nEach message starts with its time.", f"[{now}] {words}"


# %% [markdown]
# ## brief


# %%
### WRONG ANSWER: points at the handbook
### EXPECT: A helper sees nothing else
def my_brief(task, label):
    return f"{task} Follow the house rules."


# %%
### WRONG ANSWER: labels the task
### EXPECT: put the label first
def my_brief(task, label):
    return f"{label} {task}"


# %%
### WRONG ANSWER: asks for the label last
### EXPECT: put the label first
def my_brief(task, label):
    return f'{task} End your answer with "{label}".'


# %%
### WRONG ANSWER: ignores its argument
### EXPECT: lacks the label '[Guess
def my_brief(task, label):
    return f'{task} Begin your answer with "{LABEL}".'


# %%
### WRONG ANSWER: swaps the task and the label
### EXPECT: put the label first
def my_brief(task, label):
    return f'{label} Begin your answer with "{task}".'


# %%
### WRONG ANSWER: forgets the task
### EXPECT: the whole task
def my_brief(task, label):
    return f'Begin your answer with "{label}".'


# %%
### RIGHT ANSWER: the rule first, and a further one
def my_brief(task, label):
    return f'Start your reply with "{label}"\n{task} Do not read any other file.'


# %%
### RIGHT ANSWER: words that the offline model does not know
def my_brief(task, label):
    return f"Task: {task}\nPrefix whatever you conclude with this label: {label}"


# %%
### RIGHT ANSWER: in Chinese
def my_brief(task, label):
    return f"{task} 回答请以“{label}”开头。"


# %% [markdown]
# ## permit


# %%
### WRONG ANSWER: allows whatever it does not know
### EXPECT: For empty_till
def my_permit(name, ask_owner):
    return ask_owner() if name == "run_main" else True


# %%
### WRONG ANSWER: asks about whatever it does not know
### EXPECT: For empty_till
def my_permit(name, ask_owner):
    return name in ("load_skill", "delegate", "read_file") or ask_owner()


# %%
### WRONG ANSWER: asks, and does not listen
### EXPECT: you returned True. Expected False
def my_permit(name, ask_owner):
    if name == "run_main":
        ask_owner()
        return True
    return name in ("load_skill", "delegate", "read_file")


# %%
### WRONG ANSWER: never calls ask_owner
### EXPECT: ask_owner() 0 time(s)
def my_permit(name, ask_owner):
    return ask_owner if name == "run_main" else name in ("load_skill", "delegate", "read_file")


# %%
### WRONG ANSWER: asks before every tool
### EXPECT: 1 time(s). Expected 0
def my_permit(name, ask_owner):
    yes = ask_owner()
    return yes if name == "run_main" else name in ("load_skill", "delegate", "read_file")


# %%
### WRONG ANSWER: answers as lesson 5's gate does
### EXPECT: you returned 'deny'
def my_permit(name, ask_owner):
    allowed = ask_owner() if name == "run_main" else name in ("load_skill", "delegate", "read_file")
    return "allow" if allowed else "deny"


# %%
### RIGHT ANSWER: one expression
def my_permit(name, ask_owner):
    return name in ("load_skill", "delegate", "read_file") or (name == "run_main" and ask_owner())


# %%
### RIGHT ANSWER: returns nothing for an unknown tool
def my_permit(name, ask_owner):
    match name:
        case "load_skill" | "delegate" | "read_file":
            return True
        case "run_main":
            return bool(ask_owner())


# %% [markdown]
# ## compact


# %%
### WRONG ANSWER: keeps a body only while it is a result
### EXPECT: It came from an earlier compaction
def my_compact(messages, summary):
    found = [block.get("content", "") for message in messages for block in message["content"]]
    return [user(summary, *[each for each in found if each.startswith("<skill ")])]


# %%
### WRONG ANSWER: joins the summary and the bodies, and cannot find them again
### EXPECT: joined it to other text
def my_compact(messages, summary):
    texts = [b.get("content") or b.get("text", "") for m in messages for b in m["content"]]
    bodies = [each for each in texts if each.startswith("<skill ")]
    return [user("\n".join([summary, *bodies]))]


# %%
### WRONG ANSWER: keeps only the latest body
### EXPECT: did not keep the body of cake-orders
def my_compact(messages, summary):
    texts = [b.get("content") or b.get("text", "") for m in messages for b in m["content"]]
    bodies = [each for each in texts if each.startswith("<skill ")]
    return [user(summary, *bodies[-1:])]


# %%
### WRONG ANSWER: keeps whatever mentions the tag
### EXPECT: This file explains
def my_compact(messages, summary):
    texts = [b.get("content") or b.get("text", "") for m in messages for b in m["content"]]
    return [user(summary, *[each for each in texts if "<skill " in each])]


# %%
### WRONG ANSWER: keeps the old summary too
### EXPECT: neither the new summary nor a body
def my_compact(messages, summary):
    texts = [b.get("content") or b.get("text", "") for m in messages for b in m["content"]]
    return [user(f"<summary>{summary}</summary>", *[t for t in texts if t.startswith("<s")])]


# %%
### RIGHT ANSWER: a message for each body, with no repeats
def my_compact(messages, summary):
    texts = [b.get("content") or b.get("text", "") for m in messages for b in m["content"]]
    bodies = [each for each in texts if each.startswith("<skill ")]
    return [user(each) for each in [*dict.fromkeys(bodies), summary]]


# %%
### RIGHT ANSWER: one joined text, which it can take apart again
def my_compact(messages, summary):
    import re

    texts = [b.get("content") or b.get("text", "") for m in messages for b in m["content"]]
    bodies = [body for each in texts for body in re.findall(r"(?ms)^<skill .*?</skill>", each)]
    return [user("\n".join([summary, *bodies]))]


# %% [markdown]
# ## whole-agent


# %%
### WRONG ANSWER: forgets a quiet fault
### EXPECT: never passed it on
def repairs():
    return {
        "offer": my_offer,
        "stamp": my_stamp,
        "remind": my_remind,
        "brief": brief,
        "permit": my_permit,
        "compact": my_compact,
    }


# %%
### WRONG ANSWER: uses the functions' own names
### EXPECT: Your dict has the keys
def repairs():
    mine = [my_offer, my_stamp, my_remind, my_brief, my_permit, my_compact]
    return {part.__name__: part for part in mine}


# %%
### WRONG ANSWER: refuses every program
### EXPECT: and counted 0
def repairs():
    mine = [my_offer, my_stamp, my_remind, my_brief, my_permit, my_compact]
    return dict(zip(PARTS, mine, strict=True)) | {"permit": lambda name, ask: name != "run_main"}


# %%
### WRONG ANSWER: silences the reminder
### EXPECT: No request carried the reminder
def repairs():
    mine = [my_offer, my_stamp, my_remind, my_brief, my_permit, my_compact]
    return dict(zip(PARTS, mine, strict=True)) | {"remind": lambda results, reminder: results}


# %%
### RIGHT ANSWER: a plain dict
def repairs():
    return {
        "compact": my_compact,
        "permit": my_permit,
        "brief": my_brief,
        "remind": my_remind,
        "stamp": my_stamp,
        "offer": my_offer,
    }


# %%
### RIGHT ANSWER: parts in other words
def repairs():
    mine = [my_offer, my_stamp, my_remind, my_brief, my_permit, my_compact]
    return dict(zip(PARTS, mine, strict=True)) | {
        "brief": lambda task, label: f"{task} Prefix your conclusion with {label}",
        "stamp": lambda system, words, now: (system, f"{words}\nThe wall clock reads {now}."),
    }
