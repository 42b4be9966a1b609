"""The error with which the offline API, or its model, turns a request down."""


class Refusal(Exception):
    def __init__(
        self, message: str, status: int = 400, kind: str = "invalid_request_error", code: str | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.kind, self.code = status, kind, code
