import gc

import nbval.kernel

gc.set_threshold(50_000)  # by default, looking for garbage takes a tenth of the run
nbval.kernel.pformat = str  # it would lay out every message for a log that is off


def pytest_collection_finish():
    gc.freeze()  # what has been imported stays, so no collection need look at it


def pytest_collectstart(collector):
    # nbval compares each view's text twin. `lessonlib build --check` catches stale HTML.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)
