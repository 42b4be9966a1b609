"""Named by PYTHONSTARTUP, so each kernel runs it before any cell. It leaves no name behind."""

__import__("workbook_browser.kernel").kernel.adapt(globals())
