def pytest_collectstart(collector):
    # nbval compares each view's text twin. `lessonlib build --check` catches stale HTML.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)
