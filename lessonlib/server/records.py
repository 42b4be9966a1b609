"""What the server keeps of its traffic: bodies and never a header, the latest in memory, and all of it in a file."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import httpx2

from lessonlib.files import create_private
from lessonlib.i18n import N_, _, join_sentences
from lessonlib.trace.events import Exchange
from lessonlib.trace.recording import Recorder
from lessonlib.trace.writing import TraceWriter

BATCH_BYTES = 25_000_000  # memory holds the batch that is filling, and the one before it
TO_KEEP_ALL = N_("To keep them all next time, start the server with --save FILE.")

logger = logging.getLogger("lessonlib")


class Records:
    def __init__(self, save: str | os.PathLike[str] | None) -> None:
        self._recorder, self._writer = Recorder(), TraceWriter()
        self._recorder.real = False
        self.trace = self._recorder.trace
        self._older = self._dropped = 0  # exchanges in the batch before, and those that have left memory
        self._path = None if save is None else Path(save).expanduser()
        self._file = create_private(self._path, self._writer.header().encode()) if self._path else None

    def add(self, request: httpx2.Request, response: httpx2.Response) -> None:
        if self._recorder.log.store.size > BATCH_BYTES:
            self._start_batch()
        if exchange := self._recorder.sent(request):
            self._recorder.answered(request, response)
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

    def _start_batch(self) -> None:
        leaving, staying = set(self.trace.exchanges[: self._older]), self.trace.exchanges[self._older :]
        for exchange in leaving:
            if exchange.lane.last is exchange:
                exchange.lane.last = None
        self.trace.events[:] = staying
        for exchange in staying:
            if exchange.previous in leaving:
                exchange.previous = None
                vars(exchange).pop("changes", None)  # it was worked out from the request that leaves
        self._recorder.log.forget_all_but({exchange.lane for exchange in staying})
        self._older = len(staying)
        if leaving:
            self._tell_of_loss(len(leaving))

    def _tell_of_loss(self, leaving: int) -> None:
        notice = _("Requests up to number {n:,} have left memory, and the rest are numbered from 1 again.")
        advice = _("All of them are in {file}.") if self._file else _(TO_KEEP_ALL)
        notice = join_sentences(notice.format(n=self._dropped + leaving), advice.format(file=self._path))
        if self._dropped:
            self.trace.problems[0] = notice
        else:
            self.trace.problems.insert(0, notice)
            logger.warning(notice)
        self._dropped += leaving
