import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlib.learner.notebook_files import fingerprints, notebook_bytes, read_notebook, stamp_of
from tests.helpers.course_files import code

ODD = [None, 1, "", "code", [], {}, [1], ["a"], [{}], {"lessonlib": 1}, {"lessonlib": {"given": [1]}}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_notebook_is_read_as_people_save_it(encoding):
    saved = json.dumps({"metadata": {}, "cells": [code(["茶\n", "1"], "a")]}, ensure_ascii=False)
    assert read_notebook(saved.encode(encoding))["cells"][0]["source"] == "茶\n1"


def test_a_notebook_that_is_stripped_of_ids_and_metadata_is_read():
    notebook = read_notebook(b'{"cells": [{"cell_type": "code", "source": "1"}]}')
    assert notebook["cells"][0]["source"] == "1" and stamp_of(notebook).lesson == ""


@given(
    st.sampled_from(["cells", "metadata", "cell_type", "id", "source", "outputs"]), st.sampled_from(ODD), st.booleans()
)
def test_a_damaged_notebook_is_refused_or_can_be_used(key, value, is_in_cell):
    saved = {"metadata": {}, "cells": [code("1", "a")]}
    (saved["cells"][0] if is_in_cell else saved)[key] = value
    if notebook := read_notebook(json.dumps(saved).encode()):
        again = read_notebook(notebook_bytes(notebook))
        assert stamp_of(again) == stamp_of(notebook) and fingerprints(again["cells"]) == fingerprints(notebook["cells"])
