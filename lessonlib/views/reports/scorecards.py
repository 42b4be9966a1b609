"""How well descriptions fire on labelled requests: the score."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import anthropic

from lessonlib.analysis.description_trials import Outcome, Trial, try_request
from lessonlib.client import connect
from lessonlib.harness.halts import halt_sentence
from lessonlib.i18n import N_, _, count, join_names, pgettext
from lessonlib.skills.catalog import Catalog
from lessonlib.skills.request_lists import Labelled, read_requests
from lessonlib.trace.harness_events import Interrupted
from lessonlib.views.markup import macros
from lessonlib.views.parts import View, callout, grid, stack

OUTCOMES: dict[Outcome, tuple[str, str]] = {
    "hit": (N_("hit"), "green"),
    "quiet": (N_("quiet"), "grey"),
    "miss": (N_("miss"), "red"),
    "false alarm": (N_("false alarm"), "amber"),
}


@dataclass(frozen=True, repr=False)
class Scorecard:
    trials: list[Trial]
    problem: str = ""  # what stopped the scoring early,
    untried: Labelled = field(default_factory=list)  # and the requests that are left

    def _with(self, outcome: Outcome) -> list[Trial]:
        return [trial for trial in self.trials if outcome in trial.outcomes]

    @property
    def hits(self) -> list[Trial]:
        return self._with("hit")

    @property
    def misses(self) -> list[Trial]:
        return self._with("miss")

    @property
    def false_alarms(self) -> list[Trial]:
        return self._with("false alarm")

    @property
    def summary(self) -> str:
        words = _("{hits}, {misses} and {false_alarms} in {requests}.").format(
            hits=count(len(self.hits), "hit"),
            misses=count(len(self.misses), "miss"),
            false_alarms=count(len(self.false_alarms), "false alarm"),
            requests=count(len(self.trials), "user's request"),
        )
        if self.untried:
            unfinished = _(" Unfinished, with {requests} left in .untried: {problem}")
            words += unfinished.format(requests=count(len(self.untried), "user's request"), problem=self.problem)
        return words

    def __repr__(self) -> str:
        return self.as_view().text

    def as_view(self) -> View:
        header = [pgettext("a user's", "request"), _("should load"), _("loaded"), _("outcome")]
        summary = callout(colour="red" if self.untried else "blue", heading=self.summary)
        return stack(summary, grid(header, [_row(trial) for trial in self.trials]))


def _row(trial: Trial) -> list[object]:
    expected, loaded = (join_names(names) or _("nothing") for names in (trial.expected, trial.loaded))
    chips = [(_(name), colour) for name, colour in (OUTCOMES[outcome] for outcome in trial.outcomes)]
    outcomes = View(macros("parts").chips(chips), join_names(name for name, _colour in chips))
    return [trial.request, expected, loaded, outcomes]


def score_descriptions(skills: Catalog, requests: Any, client: Any = None) -> Scorecard:
    """Measure a catalog on labelled requests: a CSV or YAML file, or a dict from request to skill (None for none).

    Each costs one request on `client`, which is a fresh offline one unless you pass another. No tool runs.
    """
    client, labelled = client or connect(), read_requests(requests, skills.skills)
    trials: list[Trial] = []
    for request, expected in labelled:
        try:
            trials.append(try_request(client, skills, request, expected))
        except (Interrupted, anthropic.APIStatusError) as fault:
            if not trials:  # nothing was paid for
                raise fault.__cause__ or fault from None
            problem = _("The API refused the next one. The client's trace has its words.")
            if isinstance(fault, Interrupted):
                problem = halt_sentence(fault.why, resumable=False)
            card = Scorecard(trials, problem, labelled[len(trials) :])
            warnings.warn(card.summary, stacklevel=2)
            return card
    return Scorecard(trials)
