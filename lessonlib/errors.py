"""The one kind of error that a command reports in a line. Any other is a bug, and keeps its traceback."""


class UserError(ValueError):
    """Something that the user can put right. Its message says what, and how."""
