# %% [markdown]
# ## delegation


# %%
### WRONG ANSWER: points at a rule that the helper cannot see
### EXPECT: cannot see the parent's rules
def delegation(path, question, label):
    return f"Read {path}. {question} Label your answer as the skill says."


# %%
### WRONG ANSWER: keeps the lesson's label
### EXPECT: It lacks the label
def delegation(path, question, label):
    return f'Read {path}. {question} Begin your answer with "Derived, not run:".'


# %%
### WRONG ANSWER: leaves out the file
### EXPECT: It does not name
def delegation(path, question, label):
    return f'Read the file. {question} Begin your answer with "{label}".'


# %%
### WRONG ANSWER: leaves out the question
### EXPECT: It lacks the question
def delegation(path, question, label):
    return f'Read {path} and answer the question. Begin your answer with "{label}".'


# %%
### WRONG ANSWER: gives the label and no rule
### EXPECT: no words that put it at the start
def delegation(path, question, label):
    return f"Open {path}. {question} {label}"


# %%
### WRONG ANSWER: puts the label last
### EXPECT: no words that put it at the start
def delegation(path, question, label):
    return f'Start by reading {path}. {question} End your answer with "{label}".'


# %%
### WRONG ANSWER: swaps the question and the label
### EXPECT: no words that put it at the start
def delegation(path, question, label):
    return f'Read {path}. {label} Begin your answer with "{question}".'


# %%
### WRONG ANSWER: turns the rule round
### EXPECT: It forbids a part of the job
def delegation(path, question, label):
    return f'Read {path}. {question} Do not begin your answer with "{label}".'


# %%
### RIGHT ANSWER: one long sentence
def delegation(path, question, label):
    job = f"Read {path} and find the correct answer to: {question}"
    return f'{job} Begin your answer with "{label}".'


# %%
### RIGHT ANSWER: in Chinese
def delegation(path, question, label):
    return f"读取{path}，然后回答：{question} 回答请以“{label}”开头。"


# %%
### WRONG ANSWER: puts the label last, in Chinese
### EXPECT: no words that put it at the start
def delegation(path, question, label):
    return f"先读取{path}，然后回答：{question} 回答请以“{label}”结尾。"


# %%
### RIGHT ANSWER: adds a limit
def delegation(path, question, label):
    return f'Read {path}. Do not read any other file. {question} Begin your answer with "{label}".'


# %%
### RIGHT ANSWER: a form, in other words
def delegation(path, question, label):
    return f"File: {path}\nQuestion: {question}\nLabel: {label}\nStart your reply with that label."


# %% [markdown]
# ## tools


# %%
### WRONG ANSWER: a list of forbidden tools
### EXPECT: must not get
def helper_tools(tools):
    return [tool for tool in tools if tool.name not in ("run_main", "delegate", "write_file")]


# %%
### WRONG ANSWER: matches the start of a name
### EXPECT: must not get list_files_and_wipe, read_file_and_delete
def helper_tools(tools):
    return [tool for tool in tools if tool.name.startswith(("read_file", "list_files"))]


# %%
### WRONG ANSWER: looks for the name inside one text
### EXPECT: must not get file, list
def helper_tools(tools):
    return [tool for tool in tools if tool.name in "read_file list_files"]


# %%
### WRONG ANSWER: returns names
### EXPECT: not a name
def helper_tools(tools):
    return [tool.name for tool in tools if tool.name in ("read_file", "list_files")]


# %%
### WRONG ANSWER: forgets one
### EXPECT: lacks list_files
def helper_tools(tools):
    return [tool for tool in tools if tool.name == "read_file"]


# %%
### RIGHT ANSWER: looks each name up, and returns a tuple
def helper_tools(tools):
    by_name = {tool.name: tool for tool in tools}
    return tuple(by_name[name] for name in ["list_files", "read_file"] if name in by_name)


# %%
### RIGHT ANSWER: removes the others
def helper_tools(tools):
    for tool in list(tools):
        if tool.name not in {"read_file", "list_files"}:
            tools.remove(tool)
    return tools


# %% [markdown]
# ## sort


# %%
### WRONG ANSWER: takes a many-step procedure for a subagent
### EXPECT: A checklist does nothing by itself
def mechanisms():
    return {"a": "tool", "b": "skill", "c": "subagent", "d": "subagent", "e": "subagent"}


# %%
### WRONG ANSWER: reads the logs with a tool
### EXPECT: Whose history would the logs fill?
def mechanisms():
    return {"a": "tool", "b": "skill", "c": "tool", "d": "subagent", "e": "skill"}


# %%
### WRONG ANSWER: names what is needed, not the mechanism
### EXPECT: Give one of
def mechanisms():
    needs = ["action", "instructions", "conclusion", "conclusion", "instructions"]
    return dict(zip("abcde", needs, strict=True))


# %%
### WRONG ANSWER: skips a case
### EXPECT: The keys must be
def mechanisms():
    return {"a": "tool", "b": "skill", "c": "subagent", "d": "subagent"}


# %%
### RIGHT ANSWER: with a hyphen
def mechanisms():
    return {"a": "tool", "b": "skill", "c": "sub-agent", "d": "sub-agent", "e": "skill"}


# %%
### RIGHT ANSWER: grouped, with capitals
def mechanisms():
    groups = {"Tool": "A", "Skill": "BE", "Sub agent": "CD"}
    return {letter: kind for kind, letters in groups.items() for letter in letters}


# %% [markdown]
# ## own-helper


# %%
### WRONG ANSWER: lends the parent's tools
### EXPECT: and the helper was offered
def with_helper(client, text, tools, for_helper):
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        return loop(client, task, tools)

    return loop(client, text, [*tools, delegate])


# %%
### WRONG ANSWER: lets the helper delegate too
### EXPECT: and the helper was offered
def with_helper(client, text, tools, for_helper):
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        return loop(client, task, [*for_helper, delegate])

    return loop(client, text, [*tools, delegate])


# %%
### WRONG ANSWER: passes on the user's words
### EXPECT: It should get only its task
def with_helper(client, text, tools, for_helper):
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        return loop(client, f"{text} {task}", for_helper)

    return loop(client, text, [*tools, delegate])


# %%
### WRONG ANSWER: hands over the user's words in place of the task
### EXPECT: was not told its task
def with_helper(client, text, tools, for_helper):
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        return loop(client, text, for_helper)

    return loop(client, text, [*tools, delegate])


# %%
### WRONG ANSWER: drops the conclusion
### EXPECT: the parent never got that
def with_helper(client, text, tools, for_helper):
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        loop(client, task, for_helper)
        return "Done."

    return loop(client, text, [*tools, delegate])


# %%
### WRONG ANSWER: starts no helper
### EXPECT: no helper started
def with_helper(client, text, tools, for_helper):
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        return task

    return loop(client, text, [*tools, delegate])


# %%
### RIGHT ANSWER: a system prompt for the helper
def with_helper(client, text, tools, for_helper):
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        return loop(client, task, for_helper, system="You are a helper. Be brief.")

    return loop(client, text, tools + [delegate])


# %%
### RIGHT ANSWER: labels the conclusion
def with_helper(client, text, tools, for_helper):
    def delegate(task):
        """Hand a task to a helper, and get its conclusion."""
        return "The helper says: " + loop(client, f"Your task: {task}", list(for_helper))

    return loop(client, text, [delegate, *tools])


# %%
### WRONG ANSWER: offers a Subagent
### EXPECT: Give loop plain functions, with no Tool or Subagent
def with_helper(client, text, tools, for_helper):
    return loop(client, text, [*tools, Subagent(for_helper)])
