"""Amounts and lists of requests, as every report writes them."""

from collections.abc import Sequence

from lessonlib.i18n import _, count, join_names


def dollars(amount: float) -> str:
    if 0 < amount < 0.00005:
        return "<$0.0001"
    return f"${amount:,.{2 if amount >= 1 else 4}f}"


def numbered(numbers: Sequence[int]) -> str:
    """So many requests, and which."""
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        listed = f"{numbers[0]}–{numbers[-1]}"
    else:
        listed = join_names([*map(str, numbers[:10]), *["…"] * (len(numbers) > 10)])
    return _("{requests} ({numbers})").format(requests=count(len(numbers), "request"), numbers=listed)
