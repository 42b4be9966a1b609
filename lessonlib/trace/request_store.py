"""Requests stored as chains that share their beginnings."""

from lessonlib.messages.request_store import Link, Request, Store, backwards, differences, divergence

__all__ = ["Link", "Request", "Store", "backwards", "differences", "divergence"]
