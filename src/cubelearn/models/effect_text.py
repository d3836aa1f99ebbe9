"""A model's effects in words, for a reader who has never heard of a spectrum."""

from math import floor, log10
from textwrap import fill

import numpy as np

from cubelearn.arrays import Floats
from cubelearn.models.effect_table import EffectTable
from cubelearn.models.links import Link, Log, Logit, Probability, Sigmoid, Softmax
from cubelearn.tables import Target
from cubelearn.tables.phrases import counted

# A smaller share prints as 0.0%.
LEAST_SHARE = 0.0005
MOST_CLASSES = 12
HEADINGS = ("share", "effect", "95% interval", "term")

_WIDTH = 100
_MOST_COLUMNS = 8
_ORDERS = ("single columns", "pairs", "triples", "larger combinations")


def describe(
    tables: list[EffectTable], link: Link, target: Target, tails: float | None, ceiling: float | None, limit: int | None
) -> str:
    """Write what drives the target: the leading effects of each sum, and how to read them."""
    if not any(map(len, tables)):
        return _filled(
            f"No effects on {target.name} were found: no column or combination predicted unseen rows better than "
            "a constant."
        )
    outliers = "; the fit discounts outliers" if tails else ""
    parts = [_filled(f"{title(target)} ({link}{outliers})")]
    shown = [table.folded() for table in tables[: None if limit is None else MOST_CLASSES]]
    if len(tables) == 1:
        parts += _section(shown[0], link, limit)
    else:
        limit = limit and max(3, 2 * limit // len(shown))
        for table, label in zip(shown, target.classes or (), strict=False):
            parts += [f"Class {label}", *(_section(table, link, limit) if len(table) else ["  No effects were found."])]
        if len(shown) < len(tables):
            parts.append(f"And {counted(len(tables) - len(shown), 'more class', 'more classes')}.")
    if ceiling is not None:
        parts.append(ceiling_note(ceiling))
    return "\n\n".join([*parts, "\n".join(map(_filled, legend(shown, link, target, limit)))])


def title(target: Target) -> str:
    """Head an account of the effects. Those on two classes are effects on the second."""
    classes = target.classes or ()
    return f"What drives {target.name}" + (f" = {classes[1]}" if len(classes) == 2 else "")


def ceiling_note(ceiling: float) -> str:
    """Say what replicates leave within reach."""
    return f"Rows that look alike to the model differ, which leaves it an R² of about {ceiling:.3f} at best."


def effect_unit(link: Link, target: Target) -> str:
    """Name what an effect is a change in. Under a log link, the change is shown in percent."""
    if isinstance(link, Logit | Softmax):
        return "the log-odds"
    if isinstance(link, Probability):
        return "the probability"
    return "the sigmoid's input" if isinstance(link, Sigmoid) else target.name


def legend(tables: list[EffectTable], link: Link, target: Target, limit: int | None) -> list[str]:
    """Explain, a sentence each, the signs that appear among the rows shown."""
    rows = [(table, row) for table in tables for row in range(_count(table, limit))]
    others = "with other columns as in the reference" if tables[0].referenced else "averaged over other columns"
    sentences = {
        f"An effect is the change in {effect_unit(link, target)} if its condition turns true, {others}.": True,
        "A share is the term's part of the model's variance.": True,
        "A × B is what the two do together beyond their separate effects.": any(
            len(table.terms[row]) > 1 for table, row in rows
        ),
        "From a to b is the widest swing of a column with several steps, and has the share of them all.": any(
            row in table.swings for table, row in rows
        ),
        "Terms joined by | cannot be told apart in these rows, and the effect is theirs together.": any(
            table.aliases[row] for table, row in rows
        ),
        "−(B) marks one of them whose effect would have the opposite sign.": any(
            (table.terms[row], alias) in table.opposed for table, row in rows for alias in table.aliases[row]
        ),
        "A ? marks an effect that may be chance, given how many were tried.": not all(
            table.significant[row] for table, row in rows
        ),
    }
    return [sentence for sentence, needed in sentences.items() if needed]


def effect_rows(table: EffectTable, link: Link, limit: int | None) -> list[tuple[str, str, str, str]]:
    """Write the leading effects under `HEADINGS`. An interval ends in ? if its effect may be chance."""
    rows = []
    for row in range(_count(table, limit)):
        effect, low, high = _figures(np.array([table.effects[row], table.low[row], table.high[row]]), link)
        doubt = "" if table.significant[row] else " ?"
        rows.append((f"{table.shares[row]:z.1%}", effect, f"{low} to {high}{doubt}", table.label(row, 2)))
    return rows


def remainder(table: EffectTable, shown: int) -> tuple[str, str]:
    """Write the share of the effects after the first `shown`, and how many they are."""
    return f"{table.shares[shown:].sum():z.1%}", f"in {counted(len(table) - shown, 'smaller term')}"


def by_order(shares: dict[int, float]) -> dict[str, float]:
    """Name the shares of each degree, with the highest degrees together."""
    totals = np.bincount(np.minimum(list(shares), len(_ORDERS)), list(shares.values()))
    return dict(zip(_ORDERS, totals[1:].tolist(), strict=False))


def _count(table: EffectTable, limit: int | None) -> int:
    return min(
        len(table), len(table) if limit is None else min(limit, max(1, int(np.sum(table.shares >= LEAST_SHARE))))
    )


def _section(table: EffectTable, link: Link, limit: int | None) -> list[str]:
    rows = effect_rows(table, link, limit)
    doubts = any(interval.endswith("?") for _, _, interval, _ in rows)
    cells = [
        (share, effect, interval + "  " * (doubts and not interval.endswith("?")), term)
        for share, effect, interval, term in (HEADINGS, *rows)
    ]
    rest = remainder(table, len(rows))
    widths = [max(len(row[column]) for row in cells) for column in range(3)]
    lines = ["  ".join(["", *map(str.rjust, row[:3], widths), row[3]]) for row in cells]
    if len(table) > len(rows):
        lines.append(f"  {rest[0]:>{widths[0]}}  {rest[1]}")
    orders = _listed(by_order(table.totals("degree")), False)
    columns = _listed(table.totals("column"), True)
    return ["\n".join(lines), f"{_filled(f'By order: {orders}.')}\n{_filled(f'By column: {columns}.')}"]


def _listed(shares: dict[str, float], rest: bool) -> str:
    """List the shares that round to 1% or more, and if asked the rest as one. An item stays on one line."""
    items = [(name, share) for name, share in shares.items() if share >= 0.005][:_MOST_COLUMNS]
    left = sum(shares.values()) - sum(share for _, share in items)
    if rest and items and left >= 0.005:
        items.append(("all others", left))
    return ", ".join(f"{name}\0{share:.0%}" for name, share in items) or "each has under 1%"


def _filled(text: str) -> str:
    return fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False).replace("\0", " ")


def _figures(values: Floats, link: Link) -> list[str]:
    """Write an effect and the ends of its interval to the same decimal place."""
    suffix = "%" if isinstance(link, Log) else ""
    values = 100 * (link.mean(values) - 1) if suffix else values
    size = float(np.abs(values).max())
    if not 1e-4 <= size < 1e9:
        return [f"{value:+.3g}{suffix}" for value in values]
    return [f"{value:+z,.{max(0, 2 - floor(log10(size)))}f}{suffix}" for value in values]
