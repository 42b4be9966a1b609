# %% [markdown]
# ## travels


# %%
### WRONG ANSWER: never uses the sign-off up
### EXPECT: One sign-off covers one payment
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        if (case_id, amount_cents) not in self.signed_off:
            raise PermissionError("Not signed off.")
        return super().pay_refund(case_id, amount_cents)


# %%
### WRONG ANSWER: uses up the last sign-off on the list
### EXPECT: One sign-off covers one payment
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        if (case_id, amount_cents) not in self.signed_off:
            raise PermissionError("Not signed off.")
        self.signed_off.pop()
        return super().pay_refund(case_id, amount_cents)


# %%
### WRONG ANSWER: pays by itself
### EXPECT: never called super()
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        if (case_id, amount_cents) not in self.signed_off:
            raise PermissionError("Not signed off.")
        self.signed_off.remove((case_id, amount_cents))
        self.paid.append((case_id, amount_cents))
        return f"Paid {amount_cents} cents."


# %%
### WRONG ANSWER: uses up every sign-off
### EXPECT: had an unused sign-off
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        if (case_id, amount_cents) not in self.signed_off:
            raise PermissionError("Not signed off.")
        self.signed_off.clear()
        return super().pay_refund(case_id, amount_cents)


# %%
### WRONG ANSWER: lets remove raise its own error
### EXPECT: Expected it to raise PermissionError
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        self.signed_off.remove((case_id, amount_cents))
        return super().pay_refund(case_id, amount_cents)


# %%
### WRONG ANSWER: pays before it looks
### EXPECT: It has now paid
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        receipt = super().pay_refund(case_id, amount_cents)
        if (case_id, amount_cents) not in self.signed_off:
            raise PermissionError("Not signed off.")
        self.signed_off.remove((case_id, amount_cents))
        return receipt


# %%
### WRONG ANSWER: keeps the receipt to itself
### EXPECT: Expected what super().pay_refund(...) returns
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        if (case_id, amount_cents) not in self.signed_off:
            raise PermissionError("Not signed off.")
        self.signed_off.remove((case_id, amount_cents))
        super().pay_refund(case_id, amount_cents)


# %%
### WRONG ANSWER: uses up every sign-off for that amount
### EXPECT: had an unused sign-off
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        if (case_id, amount_cents) not in self.signed_off:
            raise PermissionError("Not signed off.")
        self.signed_off = [pair for pair in self.signed_off if pair[1] != amount_cents]
        return super().pay_refund(case_id, amount_cents)


# %%
### RIGHT ANSWER: tries to remove the pair
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        try:
            self.signed_off.remove((case_id, amount_cents))
        except ValueError:
            raise PermissionError from None
        return super().pay_refund(case_id, amount_cents)


# %%
### RIGHT ANSWER: pays, then makes a new list
class SafeService(Service):
    def __init__(self, signed_off):
        super().__init__()
        self.signed_off = signed_off

    def pay_refund(self, case_id: str, amount_cents: int):
        pair = (case_id, amount_cents)
        if pair in self.signed_off:
            receipt = super().pay_refund(case_id=case_id, amount_cents=amount_cents)
            self.signed_off = [other for other in self.signed_off if other != pair]
            return receipt
        raise PermissionError(f"Ask a person about {pair}.")


# %% [markdown]
# ## homes


# %%
### WRONG ANSWER: every rule is an instruction
### EXPECT: Text can only ask
def home_for(kind, one_case, must_hold):
    if one_case:
        return "chat"
    return "instructions" if kind == "rule" else "knowledge"


# %%
### WRONG ANSWER: every document is knowledge
### EXPECT: Other chats must not see it
def home_for(kind, one_case, must_hold):
    if kind == "document":
        return "knowledge"
    return "service" if must_hold else "instructions"


# %%
### WRONG ANSWER: lets one case outweigh must_hold
### EXPECT: even in one chat
def home_for(kind, one_case, must_hold):
    if one_case:
        return "chat"
    if must_hold:
        return "service"
    return "instructions" if kind == "rule" else "knowledge"


# %%
### RIGHT ANSWER: documents first
def home_for(kind, one_case, must_hold):
    if kind == "document":
        return "chat" if one_case else "knowledge"
    if must_hold:
        return "service"
    return "chat" if one_case else "instructions"


# %%
### RIGHT ANSWER: a table
def home_for(kind, one_case, must_hold):
    shared = {"rule": "instructions", "document": "knowledge"}[kind]
    return {(False, False): shared, (True, False): "chat"}.get((one_case, must_hold), "service")


# %% [markdown]
# ## chooser


# %%
### WRONG ANSWER: rules out a surface for offering more than is needed
### EXPECT: With no needs, you left out
def choose(surfaces, local_files=False, enforced_actions=False, lasting_state=False, keeper=None):
    return [
        name
        for name, facts in surfaces.items()
        if facts["local_files"] == local_files
        and facts["saves_chats"] == lasting_state
        and keeper in (None, facts["keeper"])
    ]


# %%
### WRONG ANSWER: reads the lesson's own table
### EXPECT: no key of the surfaces argument
def choose(surfaces, local_files=False, enforced_actions=False, lasting_state=False, keeper=None):
    return [
        name
        for name, facts in SURFACES.items()
        if (facts["local_files"] or not local_files)
        and ({"hook", "our harness"} & set(facts["controls"]) or not enforced_actions)
        and (facts["saves_chats"] or not lasting_state)
        and keeper in (None, facts["keeper"])
    ]


# %%
### WRONG ANSWER: takes a permission rule for our own code
### EXPECT: does not meet enforced_actions
def choose(surfaces, local_files=False, enforced_actions=False, lasting_state=False, keeper=None):
    return [
        name
        for name, facts in surfaces.items()
        if (facts["local_files"] or not local_files)
        and ({"permission rule", "our harness"} & set(facts["controls"]) or not enforced_actions)
        and (facts["saves_chats"] or not lasting_state)
        and keeper in (None, facts["keeper"])
    ]


# %%
### WRONG ANSWER: stops at the first need
### EXPECT: which does not meet
def choose(surfaces, local_files=False, enforced_actions=False, lasting_state=False, keeper=None):
    if local_files:
        return [name for name in surfaces if surfaces[name]["local_files"]]
    return list(surfaces)


# %%
### RIGHT ANSWER: a generator that skips
def choose(surfaces, local_files=False, enforced_actions=False, lasting_state=False, keeper=None):
    for name, facts in surfaces.items():
        ours = "hook" in facts["controls"] or "our harness" in facts["controls"]
        if (local_files and not facts["local_files"]) or (enforced_actions and not ours):
            continue
        if (lasting_state and not facts["saves_chats"]) or (keeper and keeper != facts["keeper"]):
            continue
        yield name


# %%
### RIGHT ANSWER: narrows a set
def choose(surfaces, local_files=False, enforced_actions=False, lasting_state=False, keeper=None):
    names = set(surfaces)
    for fact, value in [
        ("local_files", local_files),
        ("saves_chats", lasting_state),
        ("keeper", keeper),
    ]:
        names = {name for name in names if not value or surfaces[name][fact] == value}
    if enforced_actions:
        names = {name for name in names if {"hook", "our harness"} & {*surfaces[name]["controls"]}}
    return names
