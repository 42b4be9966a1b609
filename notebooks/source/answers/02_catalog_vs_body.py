# %% [markdown]
# ## header


# %%
### WRONG ANSWER: splits at every colon
### EXPECT: Returned: {'description': 'Plan a menu',
def read_header(text):
    lines = text.split("---")[1].strip().splitlines()
    return {line.split(":")[0]: line.split(":")[1].strip() for line in lines}


# %%
### WRONG ANSWER: cannot unpack a value with a colon
### EXPECT: given '---\ndescription: Plan a menu: starters
def read_header(text):
    return dict(line.split(": ") for line in text.split("---")[1].strip().splitlines())


# %%
### WRONG ANSWER: reads on into the body
### EXPECT: 'Note': 'use fresh water.'
def read_header(text):
    return dict(line.split(": ", 1) for line in text.splitlines() if ": " in line)


# %%
### WRONG ANSWER: takes a header to be two lines
### EXPECT: Expected:
def read_header(text):
    return dict(line.split(": ", 1) for line in text.splitlines()[1:3])


# %%
### WRONG ANSWER: keeps the space after the colon
### EXPECT: 'name': ' tea'
def read_header(text):
    return dict(line.split(":", 1) for line in text.split("---")[1].strip().splitlines())


# %%
### RIGHT ANSWER: a loop that stops at the closing line
def read_header(text):
    header = {}
    for line in text.split("\n")[1:]:
        if line == "---":
            return header
        key, _, value = line.partition(":")
        header[key] = value.strip()


# %%
### RIGHT ANSWER: a regular expression
def read_header(text):
    import re

    return dict(re.findall(r"(?m)^(.+?): (.*)$", text.split("---", 2)[1]))


# %% [markdown]
# ## catalog


# %%
### WRONG ANSWER: keeps line breaks
### EXPECT: one line for each skill: 1, not 2
def catalog(skills):
    return "\n".join(f"- {name}: {skill.description}" for name, skill in skills.skills.items())


# %%
### WRONG ANSWER: keeps only a description's first line
### EXPECT: Expected a line like '- tea: Brew tea for
def catalog(skills):
    return "\n".join(f"- {s.name}: {s.description.splitlines()[0]}" for s in skills.skills.values())


# %%
### WRONG ANSWER: runs words together
### EXPECT: Expected a line like '- tea: Brew tea for
def catalog(skills):
    lines = [f"- {name}: {skill.description}" for name, skill in skills.skills.items()]
    return "\n".join(line.replace("\n", "") for line in lines)


# %%
### WRONG ANSWER: cuts a long description
### EXPECT: Expected a line like '- rye-bread:
def catalog(skills):
    return "\n".join(skill.line[:200] for skill in skills.skills.values())


# %%
### WRONG ANSWER: returns a list
### EXPECT: Return one text
def catalog(skills):
    return [skill.line for skill in skills.skills.values()]


# %%
### RIGHT ANSWER: replaces line breaks, sorts, and ends each line
def catalog(skills):
    text = ""
    for name in sorted(skills.skills):
        text += "- " + name + ": " + skills.skills[name].description.replace("\n", " ") + "\n"
    return text


# %%
### RIGHT ANSWER: another separator
def catalog(skills):
    lines = [f"- {name}: {skill.description}" for name, skill in skills.skills.items()]
    return "\n".join(" / ".join(line.splitlines()) for line in lines)


# %% [markdown]
# ## assemble


# %%
### WRONG ANSWER: sends the bodies too
### EXPECT: Send only its name and description
def my_system(rules, skills):
    lines = [f"{skill.line}\n{skills.load(name)}" for name, skill in skills.skills.items()]
    return "\n".join(rules + lines)


# %%
### WRONG ANSWER: sends a taste of each body
### EXPECT: Send only its name and description
def my_system(rules, skills):
    lines = [f"{skill.line}\n{skills.load(name)[:20]}" for name, skill in skills.skills.items()]
    return "\n".join(rules + lines)


# %%
### WRONG ANSWER: keeps only the first rule
### EXPECT: It should hold all of 'Quote your source.
def my_system(rules, skills):
    return "\n".join(rules[:1] + [skill.line for skill in skills.skills.values()])


# %%
### WRONG ANSWER: no line break before the catalog
### EXPECT: on a line of its own
def my_system(rules, skills):
    return "\n".join(rules) + "\n".join(skill.line for skill in skills.skills.values())


# %%
### WRONG ANSWER: runs the rules together
### EXPECT: runs into the word next to it
def my_system(rules, skills):
    return "\n".join(["".join(rules), *(skill.line for skill in skills.skills.values())])


# %%
### WRONG ANSWER: prints the list of rules
### EXPECT: brackets and all
def my_system(rules, skills):
    return "\n".join([str(rules), *(skill.line for skill in skills.skills.values())])


# %%
### RIGHT ANSWER: headings and bullets, with the catalog first
def my_system(rules, skills):
    lines = ["# Skills", *(skill.line for skill in skills.skills.values()), "", "# Rules"]
    return "\n".join(lines + [f"- {rule}" for rule in rules])


# %%
### RIGHT ANSWER: adds to the list that it is given
def my_system(rules, skills):
    for name, skill in skills.skills.items():
        rules.append(f"- {name}: {skill.description}")
    return "\n\n".join(rules)


# %%
### RIGHT ANSWER: takes each description as it is
def my_system(rules, skills):
    return "\n".join(rules + [f"- {n}: {s.description}" for n, s in skills.skills.items()])
