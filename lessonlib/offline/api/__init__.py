"""The Messages API, offline: validation, the cache, edits, signatures and streaming."""
