from remembering import read_each_request_once  # noqa: F401
