from types import SimpleNamespace

import pytest

from lessonlib.learner import restarts


@pytest.mark.parametrize(("error", "is_advised"), [(NameError(), True), (KeyError(), False), (None, False)])
def test_a_missing_name_brings_advice(error, is_advised, monkeypatch, capsys):
    hooks = []
    shell = SimpleNamespace(events=SimpleNamespace(register=lambda event, hook: hooks.append(hook)))
    with monkeypatch.context() as patch:
        patch.setattr("IPython.get_ipython", lambda: shell)
        restarts.watch({})
    hooks[0](SimpleNamespace(error_in_exec=error))
    assert ("Run All Above" in capsys.readouterr().out) == is_advised
