"""The offline model: a pure function from a request to a reply."""
