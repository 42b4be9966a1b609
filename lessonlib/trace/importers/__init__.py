"""Readers for the files that other programs write."""
