"""Typed facts worked out from a trace or a catalog. The views put them into words."""
