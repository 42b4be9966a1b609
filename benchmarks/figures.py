"""One measured figure, and the bound that it is held to."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    bound: float | None
    detail: str = ""
    at_least: bool = False

    @property
    def holds(self) -> bool:
        return self.bound is None or (self.value >= self.bound if self.at_least else self.value <= self.bound)

    def __str__(self) -> str:
        bound = "" if self.bound is None else f"{'≥' if self.at_least else '≤'} {self.bound:g}"
        return f"| {self.name} | {self.value:.3g} | {bound}{'' if self.holds else ' MISSED'} | {self.detail} |"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def best_of(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """The best time of each action. They take turns, so that a busy moment is shared out."""
    return [min(times) for times in zip(*([seconds(action) for action in actions] for _ in range(rounds)), strict=True)]
