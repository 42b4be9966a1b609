"""The error with which the offline API, or its model, turns a request down."""


class Refusal(Exception):
    """The message is in the API's words, and the explanation in ours. `places` are the paths of what is at fault."""

    def __init__(self, message: str, explanation: str = "", *places: str, status: int = 400, code: str = "") -> None:
        super().__init__(message)
        self.explanation, self.places, self.status, self.code = explanation, places, status, code
