"""Measurements on skills: what a folder costs, and when its descriptions fire."""
