"""The stand-in for the Messages API: validation, cache and model."""
