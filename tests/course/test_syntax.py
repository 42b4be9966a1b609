import gc
import threading

from lessonlib.authoring.notebooks import as_given
from lessonlib.authoring.source import Cell
from lessonlib.grading.statements import statements


def test_a_cell_is_read_whole_while_another_thread_parses():
    prediction = Cell("code", 'predict("Which?", {"a": "Yes.", "b": "No."}, "a")', 1)
    others = []

    def cut_in(phase, _details):  # a collection is where one thread's parse can give way to another's
        if phase == "start" and threading.current_thread() is threading.main_thread():
            others.append(threading.Thread(target=as_given, args=[prediction]))
            others[-1].start()
            others[-1].join(0.01)

    gc.callbacks.append(cut_in)
    try:
        found = statements("squares = [n * n for n in range(3)]\n" * 200)
    finally:
        gc.callbacks.remove(cut_in)
    for other in others:
        other.join()
    assert len(found) == 200
