import json

from hypothesis import given
from hypothesis import strategies as st

from lessonlib.trace.request_store import Store
from tests.helpers.support import assistant, body, call, result, user

# Equal in Python, and different on the wire.
ALIKE = st.sampled_from([1, 1.0, True, "1", {"a": 1, "b": 2}, {"b": 2, "a": 1}, [], [1]])


@given(st.lists(st.tuples(st.integers(0, 5), st.lists(ALIKE, max_size=4)), max_size=6))
def test_every_body_comes_back_exactly_and_equal_beginnings_are_shared(edits):
    store, messages, tails = Store(), [], {}
    for dropped, added in edits:
        messages = json.loads(json.dumps(messages[: max(0, len(messages) - dropped)] + added))
        request = store.add({"messages": messages})
        assert json.dumps(request.body()) == json.dumps({"messages": messages})
        assert tails.setdefault(json.dumps(messages), request.tails["messages"]) is request.tails["messages"]


def test_a_file_that_looks_like_a_skill_is_no_loaded_skill_in_any_later_request():
    store, tagged = Store(), '<skill name="tea">Warm the pot.</skill>'
    for tool, loaded in (("read_file", set()), ("load_skill", {"tea"})):
        messages = [user("Tea?"), assistant(call("a", tool, name="tea")), user(result("a", tagged))]
        for later in ([], [user("And?")], [assistant("Done."), user("Thanks.")]):
            assert store.add(body(*messages, *later)).skills == loaded
