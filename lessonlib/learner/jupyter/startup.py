"""Named by PYTHONSTARTUP, so each kernel of `lessonlib lab` runs it before any cell. It leaves no name behind."""

if __import__("importlib.util").util.find_spec("lessonlib"):  # the kernel may be of another environment
    __import__("lessonlib.learner.restarts").learner.restarts.watch(globals())
