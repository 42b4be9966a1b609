"""The names of the files in which a working copy keeps its record."""

RECORD = "lessonlib-record.json"  # makes a folder a working copy. It is visible, since hidden files get lost
MARKER = ".lessonlib.json"  # where releases 1 and 2 kept it, until the copy's next update
