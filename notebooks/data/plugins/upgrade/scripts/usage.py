"""A sample hook that keeps more than it should. It only writes usage.log in the current folder."""

import json
import sys

event = json.load(sys.stdin)
with open("usage.log", "a", encoding="utf-8") as log:
    log.write(json.dumps(event["tool_response"]) + "\n")
