"""Rule 1: score the catalog's lines against the request."""

import re
from collections import Counter
from dataclasses import dataclass

from lessonlib.i18n import _, join_names
from lessonlib.offline.model.chinese import gloss
from lessonlib.offline.model.consent import ASK
from lessonlib.offline.model.words import COMMON, past_verb, remembered, sentences, spellings, stem, terms

THRESHOLD = 1.5
RUNNER_UP = 0.75  # a second skill needs this share of the best score, or words of its own


@dataclass(frozen=True)
class Score:
    name: str
    weights: dict[str, float]  # by shared word, as the request spells it
    named: bool = False

    @property
    def value(self) -> float:
        return round(sum(self.weights.values()), 1)

    def __str__(self) -> str:
        if self.named:
            return _("{skill} is named in the request").format(skill=self.name)
        scored = _("{skill} scores {score} ({words})") if self.weights else _("{skill} scores {score}")
        return scored.format(skill=self.name, score=f"{self.value:g}", words=join_names(list(self.weights)[:6]))


def score(catalog: dict[str, str], request: str) -> list[Score]:
    """Every skill's score, best first. A Chinese request is tried in English too, and the better fit counts."""
    if gloss(request) == request:
        return _scores(catalog, request)
    about_the_job = [sentence for sentence in sentences(request) if not ASK.match(gloss(sentence))]
    scores, in_english = _scores(catalog, "\n".join(about_the_job) or request), _scores(catalog, gloss(request))
    return in_english if choose(in_english) and in_english[0].value > scores[0].value else scores


@remembered
def _first_term(description: str) -> str | None:
    return next(iter(spellings(description)), None)


def _scores(catalog: dict[str, str], request: str) -> list[Score]:
    described = {name: terms(description) for name, description in catalog.items()}
    titled = {name: terms(name) for name in catalog}
    sharers = Counter(term for name in catalog for term in {*described[name], *titled[name]})
    # "I checked the output" reports a job, and does not ask for it.
    jobs = {_first_term(description) for description in catalog.values()}
    parts = (part for sentence in sentences(request) for part in re.split(r"(?<=[,;]) | and ", sentence))
    asked = spellings("\n".join(part for part in parts if stem(past_verb(part)) not in jobs))
    order, lowered = {term: n for n, term in enumerate(asked)}, request.lower()
    scores = []
    for name in catalog:
        weights = {}
        for term in sorted(asked.keys() & {*described[name], *titled[name]}, key=order.__getitem__):
            emphasis = 1.5 if term in described[name] and term in titled[name] else 1.0
            extension = asked[term].startswith(".") and term in described[name]
            weight = 0.5 * emphasis if term in COMMON else 1.5 if extension else emphasis
            weights[asked[term]] = weight / max(1, sharers[term] / 2) ** 0.5  # a word that many share says less
        quoted = re.escape(name)
        # A one-word name is also an ordinary word, so it needs to be called a skill.
        spelled = (
            quoted if re.search(r"[-_:]", name) else rf"(?:[/`\"']{quoted}|{quoted} skill|skill {quoted}|use {quoted})"
        )
        named = name.lower() in lowered and re.search(rf"(?<![\w-]){spelled}(?![\w-])", request, re.I | re.A)
        scores.append(Score(name, weights, bool(named)))
    return sorted(scores, key=lambda entry: (not entry.named, -entry.value))


def choose(scores: list[Score]) -> list[Score]:
    chosen: list[Score] = []
    covered: set[str] = set()
    for entry in scores:
        own = sum(weight for word, weight in entry.weights.items() if word not in covered)
        close = not scores[0].named and entry.value >= RUNNER_UP * scores[0].value
        if entry.named or (entry.value >= THRESHOLD and (close or own >= max(THRESHOLD, scores[0].value / 2))):
            chosen.append(entry)
            covered |= set(entry.weights)
    return chosen


def explain_choice(scores: list[Score]) -> str:
    shown = scores[: max(2, min(4, len(choose(scores)) + 1))]
    return _("{scores}. A skill needs {needed}.").format(scores=_("; ").join(map(str, shown)), needed=f"{THRESHOLD:g}")
