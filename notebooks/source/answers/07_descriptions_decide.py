# %% [markdown]
# ## near-misses


# %%
### WRONG ANSWER: requests that are far from any description
### EXPECT: does not fool the wide description
def near_misses():
    return ["What is the weather like?", "Tell me a joke."]


# %%
### WRONG ANSWER: requests that do need a backup
### EXPECT: cannot tell them apart
def near_misses():
    return ["Add a figure to summary.docx.", "Delete a table from summary.docx."]


# %%
### WRONG ANSWER: one request twice, in other letter case
### EXPECT: Write two different requests
def near_misses():
    return ["Plot the panel data.", "plot the PANEL data"]


# %%
### WRONG ANSWER: borrows the lesson's request
### EXPECT: Write two different requests
def near_misses():
    return ["describe the data in main_panel.dta", "Plot the panel data."]


# %%
### WRONG ANSWER: only the first is near
### EXPECT: “Who wrote the thesis?” fired no skill
def near_misses():
    return ["Plot the panel data.", "Who wrote the thesis?"]


# %%
### RIGHT ANSWER: a tuple of two orders
def near_misses():
    return "Explain the table in my thesis.", "Plot the panel data."


# %%
### RIGHT ANSWER: three, from one pattern
def near_misses():
    return [f"Where is the {thing} in my thesis?" for thing in ["table", "figure", "data"]]


# %% [markdown]
# ## description


# %%
### WRONG ANSWER: English only
### EXPECT: In Chinese it missed
def citation_description():
    return "Check citations against the references in the bibliography."


# %%
### WRONG ANSWER: Chinese only
### EXPECT: In English it missed
def citation_description():
    return "核对引用和参考文献。"


# %%
### WRONG ANSWER: only adds a Chinese half to the hurried one
### EXPECT: In English it missed
def citation_description():
    return "Check citations. 引用和参考文献。"


# %%
### WRONG ANSWER: offers to fix a chapter
### EXPECT: False alarm on “Fix the typo
def citation_description():
    return "Edit or fix a chapter, citations, references, bibliography. 修改引用 参考文献"


# %%
### WRONG ANSWER: names everything in the thesis
### EXPECT: False alarm on
def citation_description():
    return "Check citations, references, bibliography, data, tables and figures. 引用和参考文献。"


# %%
### WRONG ANSWER: claims the thesis and its data
### EXPECT: What data does the thesis use?
def citation_description():
    return "Any thesis question: data, citations, references, bibliography. 引用和参考文献。"


# %%
### WRONG ANSWER: fires on any edit of the document
### EXPECT: False alarm on “Edit the Word document.”
def citation_description():
    return "Use to edit a Word document: citations, references, bibliography. 引用和参考文献。"


# %%
### WRONG ANSWER: too long
### EXPECT: the limit is 300
def citation_description():
    return "Check citations against the references in the bibliography. 引用和参考文献。" * 5


# %%
### RIGHT ANSWER: says when to use it
def citation_description():
    return "Use when a chapter's citations or bibliography need checking. 检查论文的参考文献。"


# %%
### RIGHT ANSWER: says what it does
def citation_description():
    return "Verify, sort or format references and citations in a paper. 引用、参考文献"


# %% [markdown]
# ## must-send


# %%
### WRONG ANSWER: looks only at the end of the request
### EXPECT: you returned []. It names a .docx file
def must_send(request):
    return [BACKUP] if request.lower().endswith(".docx") else []


# %%
### WRONG ANSWER: knows only two letter cases
### EXPECT: .Docx
def must_send(request):
    return [BACKUP] if ".docx" in request or ".DOCX" in request else []


# %%
### WRONG ANSWER: forgets the dot
### EXPECT: What does docx stand for?
def must_send(request):
    return [BACKUP] if "docx" in request.lower() else []


# %%
### WRONG ANSWER: takes any .doc
### EXPECT: It names no .docx file
def must_send(request):
    return [BACKUP] if ".doc" in request.lower() else []


# %%
### WRONG ANSWER: sends it once for each file
### EXPECT: Merge a.docx and b.docx
def must_send(request):
    return [BACKUP] * request.lower().count(".docx")


# %%
### WRONG ANSWER: returns the bare name
### EXPECT: Return a list
def must_send(request):
    return BACKUP if ".docx" in request.lower() else None


# %%
### RIGHT ANSWER: a pattern
def must_send(request):
    return [BACKUP] if re.search(r"\w\.docx(?![a-z])", request, re.IGNORECASE) else []


# %%
### RIGHT ANSWER: word by word, as a tuple
def must_send(request):
    named = any(".DOCX" in word for word in request.upper().split())
    return ("paper-backup-before-word",) if named else ()
