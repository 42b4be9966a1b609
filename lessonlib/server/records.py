"""What the server keeps of its traffic: bodies and never a header, the latest in memory, and all of it in a file."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import httpx2

from lessonlib.files import create_private
from lessonlib.i18n import _
from lessonlib.trace.recording import Recorder
from lessonlib.trace.writing import TraceWriter

BATCH_BYTES = 25_000_000  # memory holds the batch that is filling, and the one before it

logger = logging.getLogger("lessonlib")


class Records(Recorder):
    def __init__(self, save: str | os.PathLike[str] | None) -> None:
        super().__init__()
        self.real, self._writer = False, TraceWriter()
        self._older = self.dropped = 0  # exchanges in the batch before, and those that have left memory
        self._path = None if save is None else Path(save).expanduser()
        self._file = create_private(self._path, self._writer.header().encode()) if self._path else None

    def keep(self, request: httpx2.Request, response: httpx2.Response) -> None:
        if self.log.store.size > BATCH_BYTES:
            self._start_batch()
        exchange = self.sent(request)
        self.answered(request, response)
        try:
            if exchange and self._file:
                self._file.write(self._writer.lines(exchange).encode())
                self._file.flush()
        except OSError as error:
            self.close()
            notice = _("Saving to {file} has stopped ({cause}). Request {n} and later ones are only in memory.")
            notice = notice.format(file=self._path, cause=error.strerror, n=self.dropped + len(self.trace.events))
            self.trace.problems.append(notice)
            logger.warning(notice)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # each write was flushed, so this fault has been told already
                self._file.close()
        self._file = None

    def _start_batch(self) -> None:
        leaving, staying = set(self.trace.exchanges[: self._older]), self.trace.exchanges[self._older :]
        for exchange in self.trace.exchanges:  # nothing may keep those that leave alive
            if exchange.conversation.last in leaving:
                exchange.conversation.last = None
            if exchange.previous in leaving:
                exchange.previous = None
                vars(exchange).pop("changes", None)
        self.log.forget_all_but({exchange.conversation for exchange in staying})
        self.trace.events[:], self._older = staying, len(staying)
        if leaving:
            self._tell_of_loss(len(leaving))

    def _tell_of_loss(self, leaving: int) -> None:
        words = _("Requests 1 to {n:,} have left memory, and the rest are numbered anew. A --save file keeps them all.")
        notice = words.format(n=self.dropped + leaving)
        if self.dropped:
            self.trace.problems[0] = notice
        else:
            self.trace.problems.insert(0, notice)
            logger.warning(notice)
        self.dropped += leaving
