"""What the server keeps of its traffic: bodies and never a header, the latest in memory, and all of it in a file."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path

import httpx2

from lessonlib.files import create_private
from lessonlib.i18n import _, join_sentences
from lessonlib.messages.json_values import dump
from lessonlib.messages.replies import parse_reply
from lessonlib.messages.request_store import Link, backwards
from lessonlib.trace.conversations import Log
from lessonlib.trace.events import Exchange
from lessonlib.trace.recording import body_of
from lessonlib.trace.saving import TraceWriter
from lessonlib.trace.trace import Trace

BATCH_BYTES = 25_000_000  # memory holds the batch that is filling, and the one before it
OBJECT_BYTES = 500  # roughly what a block or an exchange takes besides its text

logger = logging.getLogger("lessonlib")


class Records:
    def __init__(self, save: str | os.PathLike[str] | None) -> None:
        self.trace = Trace()
        self._log, self._writer = Log(), TraceWriter()
        self._batch: list[Exchange] = []
        self._links: set[Link] = set()
        self._size = self._dropped = 0
        self._notice_of_loss = ""
        self._path = None if save is None else Path(save).expanduser()
        self._file = create_private(self._path, self._writer.header().encode()) if self._path else None

    def add(self, request: httpx2.Request, response: httpx2.Response) -> None:
        if (body := body_of(request)) is None:
            self.trace.skipped += 1
            return
        if self._size > BATCH_BYTES:
            self._start_batch()
        exchange = self._log.begin(body)
        exchange.time, exchange.real = time.time(), False
        exchange.status, exchange.accepted = response.status_code, response.is_success
        exchange.response, exchange.reason = parse_reply(response.text), response.extensions.get("reason", "")
        self.trace.events.append(exchange)
        self._batch.append(exchange)
        self._size += self._new_bytes(exchange)
        self._save(exchange)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # each write was flushed, so this fault has been told already
                self._file.close()
        self._file = None

    def _save(self, exchange: Exchange) -> None:
        if not self._file:
            return
        try:
            self._file.write(self._writer.lines(exchange).encode())
            self._file.flush()
        except OSError as error:
            self.close()
            notice = _("Saving to {file} has stopped ({cause}). Request {n} and later ones are only in memory.")
            notice = notice.format(file=self._path, cause=error.strerror, n=self._dropped + len(self.trace.events))
            self.trace.problems.append(notice)
            logger.warning(notice)

    def _new_bytes(self, exchange: Exchange) -> int:
        size = OBJECT_BYTES + len(dump([exchange.request.settings, exchange.response]))
        for tail in exchange.request.tails.values():
            for link in backwards(tail):
                if link in self._links:
                    break
                self._links.add(link)
                size += len(dump(link.value)) + OBJECT_BYTES * (1 + len(link.blocks))
        return size

    def _start_batch(self) -> None:
        kept = set(self._batch)
        leaving = [exchange for exchange in self.trace.exchanges if exchange not in kept]
        for exchange in self._batch:
            if exchange.previous not in kept:
                exchange.previous = None
                vars(exchange).pop("changes", None)  # it was worked out from the request that leaves
        for exchange in leaving:
            if exchange.lane.last is exchange:
                exchange.lane.last = None
        self._log.forget_all_but({exchange.lane for exchange in self._batch})
        self.trace.events[:] = self._batch
        self._batch, self._links, self._size = [], set(), 0
        if leaving:
            self._tell_of_loss(len(leaving))

    def _tell_of_loss(self, leaving: int) -> None:
        self._dropped += leaving
        notice = _("Requests up to number {n:,} have left memory, and the rest are numbered from 1 again.")
        if self._file:
            advice = _("All of them are in {file}.").format(file=self._path)
        else:
            advice = _("To keep them all next time, start the server with --save FILE.")
        notice = join_sentences(notice.format(n=self._dropped), advice)
        if not self._notice_of_loss:
            logger.warning(notice)
        others = [problem for problem in self.trace.problems if problem != self._notice_of_loss]
        self.trace.problems[:] = [notice, *others]
        self._notice_of_loss = notice
