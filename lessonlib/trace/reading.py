"""Reading saved traces, of every version. `writing.py` describes the present one."""

from typing import Any, get_args

from lessonlib.errors import UserError
from lessonlib.i18n import _
from lessonlib.messages.blocks import SECTIONS
from lessonlib.messages.json_values import Json, as_dict, as_list
from lessonlib.messages.usage import whole
from lessonlib.trace import harness_events as events
from lessonlib.trace.claude_code import is_sender
from lessonlib.trace.events import Conversation, Exchange, Fidelity, Note, Role
from lessonlib.trace.import_notes import Unrecorded, UnrecordedKind
from lessonlib.trace.key_masking import without_keys
from lessonlib.trace.request_store import Link, Request, Store, beginning, links_after
from lessonlib.trace.trace import Trace
from lessonlib.trace.writing import VERSION

CAUSES = (*get_args(events.InterruptionCause), *get_args(events.StopCause), "quoted")
# Version 1 did not say who wrote a result, and this is how that release's own results began.
VERSION_1_NOTICES = ("Denied by the ", "Cancelled: the run stopped.", "Cancelled: the user sent", "[skill loaded")


class SavedReader:
    """Reads the lines after a saved trace's first one."""

    def __init__(self, header: Json) -> None:
        self._version = header.get("version")
        if self._version not in (1, 2, VERSION):
            words = _("This trace has format version {found}, and only 1 to {version} are known. Upgrade lessonlib.")
            raise UserError(words.format(found=repr(self._version), version=VERSION))
        counts = as_dict(header.get("unrecorded"))
        self.remarks = [Unrecorded(kind, whole(counts[kind])) for kind in get_args(UnrecordedKind) if kind in counts]
        self._store = Store()
        self._conversations: dict[int | None, Conversation] = {}
        self._requests: dict[int, Request] = {}
        self._values: dict[int, Any] = {}

    def read(self, line: Json, trace: Trace) -> None:
        line = _from_version_1(line) if self._version == 1 else line
        if line["type"] == "lane":
            self._declare(line)
            return
        conversation = self._conversations.setdefault(int(line["lane"]), Conversation())
        if line["type"] == "note":
            trace.events.append(Note(conversation, _event(line["kind"], line["data"])))
        else:
            trace.events.append(self._exchange(line, conversation))

    def _exchange(self, line: Json, conversation: Conversation) -> Exchange:
        request, response = self._contents(line) if self._version == VERSION else self._contents_before_version_3(line)
        exchange = Exchange(request, conversation, response=dict(response))
        exchange.real, exchange.reason = bool(line["real"]), str(line["reason"])
        exchange.time = None if line["time"] is None else float(line["time"])
        exchange.status = int(line["status"]) if line["status"] else None
        exchange.fidelity = _one_of(line.get("fidelity", "recorded"), get_args(Fidelity))
        exchange.unknown = tuple(_one_of(section, SECTIONS) for section in line.get("unknown", ()))
        exchange.unanswered = bool(line.get("unanswered"))
        is_from_transcript = exchange.fidelity == "exact" or "system" in exchange.unknown  # older files do not say
        exchange.from_claude_code = bool(line.get("from_claude_code", is_from_transcript or is_sender(request)))
        self._requests[line["id"]] = request
        exchange.join_conversation()
        return exchange

    def _declare(self, line: Json) -> None:
        """A file may declare a conversation again, with more that is known of it."""
        skills, subagents = (tuple(map(str, line[name])) for name in ("skills", "subagents"))
        role, parent = _one_of(line["role"], get_args(Role)), self._conversations.get(line["parent"])
        conversation = self._conversations.setdefault(int(line["id"]), Conversation())
        if parent and parent.descends_from(conversation):
            raise ValueError(_("it makes a conversation its own helper"))
        conversation.role, conversation.parent, conversation.inferred = role, parent, bool(line["inferred"])
        conversation.skills, conversation.subagents = skills, subagents

    def _contents(self, line: Json) -> tuple[Request, Json]:
        for number, stored in line["values"].items():
            value = stored["value"]
            if "content" in stored:
                value = value | {"content": [self._value(block) for block in stored["content"]]}
            self._values[int(number)] = value
        tails: dict[str, Link | None] = {}
        for section, row in line["lists"].items():
            tail = None
            for item in row:
                if not isinstance(item, list):
                    tail = self._store.extend(tail, section, [self._value(item)])
                elif item[0] == 0 and not tail:
                    tail = self._start_of_base(line, section, item[1])
                else:
                    links = links_after(self._start_of_base(line, section, item[1]), item[0])
                    tail = self._store.extend(tail, section, [link.value for link in links])
            tails[section] = tail
        settings = {name: self._value(number) for name, number in line["settings"].items()}
        return self._request(settings, tails), self._value(line["response"])

    def _contents_before_version_3(self, line: Json) -> tuple[Request, Json]:
        tails = {}
        for section, change in line["lists"].items():
            kept = self._start_of_base(line, section, change["kept"]) if change["kept"] else None
            tails[section] = self._store.extend(kept, section, change["added"])
        return self._request(line["settings"], tails), line["response"]

    def _request(self, settings: Json, tails: dict[str, Link | None]) -> Request:
        bare = self._store.add(without_keys(settings) | {_one_of(section, SECTIONS): [] for section in tails})
        return Request(bare.settings, bare.tails | tails)

    def _value(self, number: int) -> Any:
        if number not in self._values:
            raise ValueError(_("it needs text that stood on a broken line"))
        return self._values[number]

    def _start_of_base(self, line: Json, section: str, length: int) -> Link | None:
        if line["base"] not in self._requests:
            raise ValueError(_("it continues a request on a broken line"))
        return beginning(self._requests[line["base"]].tails[section], length)


def _one_of(value: Any, choices: tuple[Any, ...]) -> Any:
    if value not in choices:
        raise ValueError(_("it has the unknown value {value!r}").format(value=value))
    return value


def _event(kind: str, data: Json) -> events.Event:
    match kind:
        case "judged":
            verdict = _one_of(data["verdict"], get_args(events.Verdict))
            return events.Judged(str(data["call_id"]), verdict, _one_of(data["by"], ("gate", "user")))
        case "stored":
            return events.Stored(as_list(data["blocks"]), _one_of(data["author"], (*get_args(events.Author), None)))
        case "compacted":
            return events.Compacted(as_list(data["messages"]))
        case "halted":
            return events.Halted(_one_of(data["cause"], CAUSES), str(data["detail"]))
    raise ValueError(_("it has the unknown kind {kind!r}").format(kind=kind))


def _from_version_1(line: Json) -> Json:
    if line["type"] == "lane":
        role = line["name"] if line["name"] in get_args(Role) else "agent"
        return line | {"role": role, "inferred": role != line["name"]}
    if line["type"] != "note":
        return line
    data = line["data"]
    match line["kind"]:
        case "gate":
            return line | {"kind": "judged", "data": data | {"call_id": data["id"]}}
        case "result":
            is_notice = str(as_dict(data["content"][0]).get("content")).startswith(VERSION_1_NOTICES)
            author = "harness" if is_notice else None
            return line | {"kind": "stored", "data": {"blocks": data["content"], "author": author}}
        case "compaction":
            return line | {"kind": "compacted"}
    return line | {"kind": "halted", "data": {"cause": "quoted", "detail": data["message"]}}
