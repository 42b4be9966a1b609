"""The names of the files in which a working copy keeps its record."""

MARKER = ".lessonlib.json"  # makes a folder a working copy
RECORD = "lessonlib-record.json"  # says the same and more, and survives a copy that leaves out hidden files
