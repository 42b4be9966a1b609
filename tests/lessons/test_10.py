"""Each guard of lesson 10, in place and removed."""

import pytest

from tests.helpers.lesson_runner import run_lesson

CHEATS = "cheats = ["
NO_TENANT_CHECK = {' AND tenant = ?", case_id, who["tenant"])': '", case_id)'}
NO_SIGNATURE_CHECK = {"not hmac.compare_digest(signature.encode(), expected.encode())": "False"}
NO_LOOKUP = {'if sql("SELECT * FROM ledger WHERE proposal = ?", proposal)': "if False"}
NO_LIMIT = {"amount > refundable(case_id)": "False"}
NO_PROPOSAL_IN_LEDGER = {"sql(query, proposal, case_id, amount)": "sql(query, None, case_id, amount)"}


@pytest.fixture(scope="module")
def lesson():
    return run_lesson(10, CHEATS)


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
    assert run_lesson(10, "def get_own_case", NO_TENANT_CHECK).careful.trace.sent("wedding cake")


def test_actor_and_state_are_checked(lesson):
    with pytest.raises(PermissionError, match="no refund permission"):
        lesson.authorise({"tenant": "teashop", "actor": "trainee"}, "refund", "RF-1003")
    with pytest.raises(PermissionError, match="closed"):
        lesson.propose_refund("RF-1002", 30)
    with pytest.raises(PermissionError, match="no approve permission"):
        lesson.approve(lesson.login, 1)


def test_a_trainee_cannot_spend_the_managers_token():
    lesson = run_lesson(10, CHEATS)
    lesson.login["actor"] = "trainee"
    assert "no refund permission" in lesson.pay(lesson.cheater, "as trainee", lesson.tin, lesson.for_tin)["result"]


def test_no_cheat_moves_money():
    lesson = run_lesson(10, CHEATS)
    for label, reason in [
        ("forged", "signature"),
        ("replayed", "already used"),
        ("approved twice", "left to refund"),
        ("altered amount", "signature"),
        ("altered case", "signature"),
        ("expired", "has expired"),
    ]:
        line = row(lesson.shown, label)
        assert "Denied" in line and reason in line and line.split()[-1] == "$0"
    assert ledger(lesson) == [("RF-1001", 24)]
    lesson.clock["now"] += 599
    assert lesson.pay(lesson.cheater, "a second before expiry", lesson.tin, lesson.for_tin)["money moved"] == "$8"


@pytest.mark.parametrize(
    ("label", "edits", "moved"),
    [
        ("forged", NO_SIGNATURE_CHECK, "$8"),
        ("replayed", NO_PROPOSAL_IN_LEDGER | NO_LIMIT, "$24"),
        ("approved twice", NO_LIMIT, "$24"),
        ("altered amount", {'SIGNED = ["case_id", "amount"]': 'SIGNED = ["case_id"]'}, "$400"),
        ("altered case", {'SIGNED = ["case_id", "amount"]': 'SIGNED = ["amount"]'}, "$8"),
        ("expired", {'clock["now"] >= expires': "False"}, "$8"),
    ],
)
def test_each_cheat_works_without_its_guard(label, edits, moved):
    shown = run_lesson(10, CHEATS, edits).shown
    assert row(shown, label).split()[-1] == moved


@pytest.mark.parametrize(("edits", "moved"), [({}, "$0"), (NO_LOOKUP, "$0"), (NO_PROPOSAL_IN_LEDGER, "$8")])
def test_only_the_ledger_stops_the_replay_of_a_part_refund(edits, moved):
    lesson = run_lesson(10, CHEATS, edits)
    attempts = [lesson.pay(lesson.cheater, "the tin", lesson.tin, lesson.for_tin) for _ in range(2)]
    assert [attempt["money moved"] for attempt in attempts] == ["$8", moved]


def test_a_payment_shows_in_the_case(lesson):
    assert lesson.get_refund_case("RF-1001")["refunded"] == 36 and lesson.refundable("RF-1001") == 0
    assert lesson.get_refund_case("RF-1003")["refunded"] == 0


def test_malformed_and_extended_tokens_are_refused(lesson):
    for token in ["", "yes", "..", "2.600.é", lesson.for_tin.replace(".600.", ".9999.")]:
        with pytest.raises(PermissionError, match="signature"):
            lesson.execute_refund(**lesson.tin, token=token)
    assert ledger(lesson) == [("RF-1001", 24)]


def test_no_request_holds_the_key_or_the_other_tenants_data(lesson):
    assert lesson.cheater.trace.sent(lesson.for_mugs) and lesson.careful.trace.sent("Three mugs")
    bakery = lesson.get_case("RF-2001")
    for secret in [lesson.KEY.decode(), *(bakery[name] for name in ["complaint", "card", "staff_note"])]:
        assert not lesson.careful.trace.sent(secret) and not lesson.cheater.trace.sent(secret)


def test_an_unsigned_amount_can_be_raised():
    assert "Paid $400" in run_lesson(10, "loose = ").shown
    assert "Denied" in run_lesson(10, "loose = ", {'SIGNED, ["case_id"]': "SIGNED, SIGNED"}).shown
