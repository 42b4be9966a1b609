"""The Messages API as data: blocks, tokens, models, cache prefixes, and calls with their results."""
