"""Writes transcripts in the shapes that Claude Code does, and keeps the requests that it would have sent."""

import copy
import hashlib
import json
from datetime import UTC, datetime
from itertools import count

MODEL, MARK = "claude-sonnet-4-6", {"type": "ephemeral"}
SYSTEM = [{"type": "text", "text": "You keep a small kitchen in order."}]
TOOLS = [
    {"name": name, "description": description, "input_schema": {"type": "object"}}
    for name, description in (("Read", "Read a file."), ("Skill", "Load a skill."), ("Agent", "Start a helper."))
]
SUMMARY_OPENING = "This session is being continued from a previous conversation.\nSummary:\n"
SUMMARY_REQUEST = "Your task is to create a detailed summary of the kitchen's day."


def sha(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode()).hexdigest()


def words(text):
    return {"type": "text", "text": text}


class Transcriber:
    """One conversation's file. With `hashed` it is of the newer kind, which also keeps each request."""

    def __init__(self, hashed, session="kitchen", agent=None, parent=None):
        self.hashed, self.session, self.agent = hashed, session, agent
        self.rows, self.messages, self.leaf = [], [], None
        self.sent = parent.sent if parent else []  # each request's messages, in the order of sending
        self.files = parent.files if parent else {}
        self._ticks = parent._ticks if parent else count(1)
        self._hashes, self._before = [], (None, [])
        self.files[f"{session}/subagents/agent-{agent}.jsonl" if agent else f"{session}.jsonl"] = self.rows

    def row(self, kind, **fields):
        tick = next(self._ticks)
        row = {"parentUuid": self.leaf, "isSidechain": bool(self.agent), "type": kind, "uuid": f"row-{tick}"}
        row |= {"timestamp": datetime.fromtimestamp(1.8e9 + tick, UTC).isoformat(), "sessionId": self.session}
        row |= {"userType": "external", "cwd": "/kitchen", "version": "2.1.0"}
        row |= ({"agentId": self.agent} if self.agent else {}) | fields
        self.rows.append(row)
        self.leaf = row["uuid"]
        return row

    def _hear(self, blocks):
        if self.messages and self.messages[-1]["role"] == "user":
            blocks = self.messages.pop()["content"] + blocks
            del self._hashes[len(self.messages) :]
        self.messages.append({"role": "user", "content": blocks})

    def say(self, text, **fields):
        self._hear([words(text)])
        return self.row("user", message={"role": "user", "content": text}, **fields)

    def remind(self, text):
        """No ordinary row holds the message that this joins, so it gets a blob."""
        reminder = f"<system-reminder>\n{text}\n</system-reminder>"
        self.row("attachment", attachment={"type": "note"}, rendered=[{"content": reminder}])
        self._hear([words(reminder)])

    def ask(self):
        """Send a request, and give its id."""
        self.sent.append([*self.messages])
        tick = next(self._ticks)
        if not self.hashed:
            return None
        stamp = {"timestamp": datetime.fromtimestamp(1.8e9 + tick, UTC).isoformat()}
        stamp |= {"agentId": self.agent} if self.agent else {}
        shape, (base, old) = {"system": SYSTEM, "tools": TOOLS}, self._before
        if not base:
            self.rows.append({"type": "api-request-shape", "shapeHash": sha(shape), "shape": shape, **stamp})
        for message in self.messages[len(self._hashes) :]:
            self._hashes.append(sha(message))
            if any(block.get("text", "").startswith("<system-reminder>") for block in message["content"]):
                self.rows.append({"type": "api-request-blob", "hash": self._hashes[-1], "message": message})
        keep = next((n for n, name in enumerate(old) if self._hashes[n : n + 1] != [name]), len(old))
        last = ["messages", len(self.messages) - 1, "content", len(self.messages[-1]["content"]) - 1]
        row = {"type": "api-request", "id": f"ask-{tick}", "shapeHash": sha(shape), "base": base, "keep": keep, **stamp}
        row |= {"params": {"model": MODEL, "max_tokens": 500, "betas": ["one"]}, "tail": self._hashes[keep:]}
        self.rows.append(row | {"cacheControl": [{"path": path, "value": MARK} for path in (["system", 0], last)]})
        self._before = row["id"], [*self._hashes]
        return row["id"]

    def reply(self, *blocks, usage=None):
        """One row for each block. Each repeats the usage, whose count of output is final only in the last."""
        ref, tick, rows = self.ask(), next(self._ticks), []
        blocks = [words(block) if isinstance(block, str) else block for block in blocks]
        usage = usage or {"input_tokens": 1000, "output_tokens": 100}
        for n, block in enumerate(blocks, 1):
            message = {"id": f"msg_{tick}", "type": "message", "role": "assistant", "model": MODEL, "content": [block]}
            message["usage"] = usage if n == len(blocks) else usage | {"output_tokens": 1}
            rows.append(self.row("assistant", message=message, requestId=f"req_{tick}"))
            rows[-1] |= {"requestRef": ref} if ref else {}
        self.messages.append({"role": "assistant", "content": blocks})
        return rows

    def call(self, name, **arguments):
        return {"type": "tool_use", "id": f"toolu_{next(self._ticks)}", "name": name, "input": arguments}

    def answer(self, row, text, **fields):
        """A result hangs from the row of its call, so parallel calls fork the chain."""
        result = {"type": "tool_result", "tool_use_id": row["message"]["content"][0]["id"], "content": text}
        self._hear([result])
        return self.row("user", message={"role": "user", "content": [result]}, parentUuid=row["uuid"], **fields)

    def read(self, *texts, suffix="txt"):
        rows = self.reply("I will look.", *(self.call("Read", file_path=f"{n}.{suffix}") for n in range(len(texts))))
        for row, text in reversed([*zip(rows[1:], texts, strict=True)]):
            file = {"filePath": f"note.{suffix}", "content": text, "numLines": 1, "startLine": 1, "totalLines": 1}
            self.answer(row, text, toolUseResult={"type": "text", "file": file})

    def load_skill(self):
        [row] = self.reply(self.call("Skill", skill="tea"))
        self.answer(row, "Launching skill: tea")
        call_id = row["message"]["content"][0]["id"]
        self.say("Base directory for this skill: /kitchen/tea\n\nWarm the pot.", isMeta=True, sourceToolUseID=call_id)

    def delegate(self, task):
        [row] = self.reply(self.call("Agent", prompt=task))
        helper = Transcriber(self.hashed, self.session, f"a{next(self._ticks)}", self)
        helper.say(task)
        helper.read("Four cups.")
        helper.reply("There are four.")
        if self.hashed:
            meta = {"toolUseId": row["message"]["content"][0]["id"]}
            self.files[f"{self.session}/subagents/agent-{helper.agent}.meta.json"] = [meta]
        self.answer(row, "There are four.", toolUseResult={"agentId": helper.agent})
        return helper

    def fail(self, status, text):
        self.ask()
        message = {"role": "assistant", "model": "<synthetic>", "content": [words(f"API Error: {status} {text}")]}
        self.row("assistant", message=message, isApiErrorMessage=True)

    def compact(self, summary, kept=()):
        """`kept` are the rows of the last reply, if that is to outlast the compaction."""
        if self.hashed:
            self._record_summary_request()
        facts = {"trigger": "manual", "preTokens": 1000}
        self.row("system", subtype="compact_boundary", content="Compacted", parentUuid=None, compactMetadata=facts)
        last, self.messages, self._hashes = self.messages[-1:], [], []
        anchor = self.say(SUMMARY_OPENING + summary, isCompactSummary=True)
        if kept:
            facts["preservedMessages"] = {"anchorUuid": anchor["uuid"], "uuids": [row["uuid"] for row in kept]}
            self.messages += last

    def _record_summary_request(self):
        side = Transcriber(False, self.session, "model-calls")
        side._ticks, side.messages = self._ticks, [*self.messages]
        side.rows = self.files.setdefault(f"{self.session}/subagents/model-calls/calls.jsonl.record", [])
        sent = {"model": MODEL, "max_tokens": 500, "from": {"runs": [{"last": self.leaf}]}}
        side.row("attachment", attachment={"type": "model_call", "source": "compact", "sent": sent})
        side.say(SUMMARY_REQUEST, isMeta=True)
        came = {"stop_reason": "end_turn", "usage": {"input_tokens": 1000, "output_tokens": 100}}
        side.row("attachment", attachment={"type": "model_call", "source": "compact", "came": came})
        self.sent.append(side.messages)

    def place(self):
        return self.leaf, copy.copy(self.messages)

    def rewind(self, place):
        self.leaf, self.messages, self._hashes = place[0], [*place[1]], []

    def write(self, folder):
        for name, rows in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        return folder / f"{self.session}.jsonl"


def a_day(hashed, session="kitchen"):
    """The conversation in the folders `hashed` and `plain`."""
    day = Transcriber(hashed, session)
    day.say("Make some 茶, please.")
    day.remind("The kettle is new.")
    day.load_skill()
    day.read("Leaves.", "Water.")
    day.delegate("Count the cups.")
    kept = day.reply("The tea is ready.")
    day.compact("Tea was made for four.", kept)
    day.say("Thank you.")
    day.reply("You are welcome.")
    day.say("More?")
    day.fail(529, "The kitchen is busy")
    return day
