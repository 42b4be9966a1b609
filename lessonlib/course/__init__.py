"""Checks, and the commands that build, hand out and grade lessons."""
