import re

import lessonlib
from lessonlib.views.widgets import prediction


def test_a_sealed_prediction_shows_what_the_open_one_does(shown):
    choices = {"a": "Because of tea.", "茶": "Because of jam."}
    lessonlib.predict("Which?", choices, "茶")
    lessonlib.predict("Which?", list(choices), prediction.seal(choices, "茶"))
    assert shown[0] == shown[1] and "Because" not in shown[0][1]
    assert re.search("Not this one.*of tea.*Yes.*of jam", shown[0][0], re.S)
