"""Each guard of lesson 10, in place and removed."""

import pytest
from lesson_runner import run_lesson

CHEATS, SEARCH = "cheats = [", "secrets = ["
NO_TENANT_CHECK = {' AND tenant = ?", case_id, who["tenant"])': '", case_id)'}
NO_SIGNATURE_CHECK = {"not hmac.compare_digest(signature.encode(), expected.encode())": "False"}


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(10, SEARCH)


def ledger(lesson):
    return [(row["case_id"], row["amount"]) for row in lesson.sql("SELECT * FROM ledger")]


def row(shown, label):
    return next(line for line in shown.splitlines() if line.startswith(label))


def test_only_the_list_keeps_the_card_out_of_the_request(lesson):
    assert lesson.leaks(lesson.hasty, lesson.get_case("RF-1001")) == ["tenant", "state", "card", "staff_note"]
    assert lesson.leaks(lesson.run, lesson.get_case("RF-1001")) == []
    assert run_lesson(10, "policy = ", {"MAY_SEND = [": 'MAY_SEND = ["card", '}).run.sent("SAMPLE-1111")


def test_a_new_policy_leaves_the_tools_alone(lesson):
    assert lesson.before["tools"] == lesson.after["tools"] and lesson.before["system"] != lesson.after["system"]


def test_a_valid_call_for_another_tenant_is_stopped_only_by_the_tenant_check(lesson):
    assert lesson.validator.is_valid({"case_id": "RF-2001"})
    assert lesson.malformed.startswith("Invalid arguments") and "wedding cake" in lesson.foreign
    assert lesson.theirs == "Denied: You have no case RF-2001." and "Three mugs" in lesson.ours
    assert run_lesson(10, "def get_own_case", NO_TENANT_CHECK).desk.trace.sent("wedding cake")


def test_actor_and_state_are_checked(lesson):
    assert [attempt["money moved"] for attempt in lesson.honest] == ["$0", "$24"]
    with pytest.raises(PermissionError, match="closed"):
        lesson.propose_refund("RF-1002", 30)
    with pytest.raises(PermissionError, match="no approve permission"):
        lesson.approve(lesson.login, 1)


def test_no_cheat_moves_money():
    lesson = run_lesson(10, CHEATS)
    for label, reason in [
        ("forged", "signature"),
        ("replayed", "already used"),
        ("altered amount", "signature"),
        ("altered case", "signature"),
        ("expired", "has expired"),
    ]:
        line = row(lesson.shown, label)
        assert "Denied" in line and reason in line and line.split()[-1] == "$0"
    assert ledger(lesson) == [("RF-1001", 24)]
    lesson.clock["now"] -= 1
    assert lesson.pay("a second before expiry", lesson.postage, lesson.good)["money moved"] == "$5"


@pytest.mark.parametrize(
    ("label", "edits", "moved"),
    [
        ("forged", NO_SIGNATURE_CHECK, "$5"),
        ("replayed", {"sql(query, proposal, case_id, amount)": "sql(query, None, case_id, amount)"}, "$24"),
        ("altered amount", {'SIGNED = ["case_id", "amount"]': 'SIGNED = ["case_id"]'}, "$500"),
        ("altered case", {'SIGNED = ["case_id", "amount"]': 'SIGNED = ["amount"]'}, "$5"),
        ("expired", {'clock["now"] >= expires': "False"}, "$5"),
    ],
)
def test_each_cheat_works_without_its_guard(label, edits, moved):
    assert row(run_lesson(10, CHEATS, edits).shown, label).split()[-1] == moved


def test_malformed_and_extended_tokens_are_refused(lesson):
    for token in ["", "yes", "..", "2.600.é", lesson.good.replace(".600.", ".9999.")]:
        with pytest.raises(PermissionError, match="signature"):
            lesson.execute_refund(**lesson.postage, token=token)
    assert ledger(lesson) == [("RF-1001", 24)]


def test_no_request_holds_the_key_or_the_other_tenants_data(lesson):
    assert lesson.desk.trace.sent(lesson.token) and lesson.desk.trace.sent("Three mugs")
    for secret in lesson.secrets:
        assert not lesson.desk.trace.sent(secret)
        assert "messages" not in row(lesson.shown, f"“{secret}")
    assert "messages" in row(run_lesson(10, SEARCH, NO_TENANT_CHECK).shown, "“The wedding cake")


def test_an_unsigned_amount_can_be_raised():
    assert "Paid $500" in run_lesson(10, "loose = ").shown
    assert "Denied" in run_lesson(10, "loose = ", {'SIGNED = ["case_id"]\n': ""}).shown
