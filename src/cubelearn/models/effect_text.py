"""A model's effects in words, for a reader who has never heard of a spectrum."""

from math import floor, log10
from textwrap import fill

import numpy as np

from cubelearn.models.effect_table import EffectTable
from cubelearn.models.links import Link, Log, Logit, Probability, Sigmoid, Softmax
from cubelearn.tables import Target

_WIDTH = 100
_MOST_COLUMNS = 8
_MOST_CLASSES = 12
_LEAST_SHARE = 0.0005


def describe(
    tables: list[EffectTable], link: Link, target: Target, tails: float | None, ceiling: float | None, limit: int | None
) -> str:
    """Write what drives the target: the leading effects of each sum, and how to read them."""
    if not any(map(len, tables)):
        return (
            f"No effects on {target.name} were found: no column or combination predicted unseen rows better than "
            "a constant."
        )
    outliers = "; the fit discounts outliers" if tails else ""
    parts = [fill(f"What drives {_subject(target, link)} ({link}{outliers})", _WIDTH)]
    if len(tables) == 1:
        parts += _section(tables[0], link, limit)
    else:
        shown = list(zip(tables, target.classes or (), strict=True))[: None if limit is None else _MOST_CLASSES]
        for table, label in shown:
            each = limit and max(3, 2 * limit // len(shown))
            parts += [f"Class {label}", *(_section(table, link, each) if len(table) else ["  No effects were found."])]
        if len(shown) < len(tables):
            parts.append(f"There are {len(tables) - len(shown)} more classes.")
    if ceiling is not None:
        parts.append(f"Rows with equal inputs differ, which leaves an R² of about {ceiling:.3f} within reach.")
    return "\n\n".join([*parts, fill(legend(tables, link, target), _WIDTH)])


def effect_unit(link: Link, target: Target) -> str:
    """Name what an effect is a change in."""
    if isinstance(link, Logit | Softmax):
        return "the log-odds"
    if isinstance(link, Probability):
        return "the probability"
    if isinstance(link, Sigmoid):
        return "the sigmoid's input"
    return f"log {target.name}" if isinstance(link, Log) else target.name


def legend(tables: list[EffectTable], link: Link, target: Target) -> str:
    """Say what an effect, a combination and a share are."""
    unit = f"{target.name}, in percent," if isinstance(link, Log) else effect_unit(link, target)
    others = "with the other columns as in the reference" if tables[0].referenced else "averaged over the other columns"
    text = (
        f"An effect is the change in {unit} when its condition turns true, {others}. A × B is what the two do "
        "together beyond their separate effects. A share is the part of the model's variance. A ? marks an effect "
        "that may be chance."
    )
    if any(aliases for table in tables for aliases in table.aliases[:15]):
        text += " Terms joined by | are aliased: these rows cannot tell them apart, and the effect is theirs together."
    return text


def _subject(target: Target, link: Link) -> str:
    return f"{target.name} = {target.classes[1]}" if target.classes and not isinstance(link, Softmax) else target.name


def _section(table: EffectTable, link: Link, limit: int | None) -> list[str]:
    count = len(table) if limit is None else min(limit, max(1, np.count_nonzero(table.shares >= _LEAST_SHARE)))
    rows = [("share", "effect", "95% interval", "", "term")]
    for row in range(min(count, len(table))):
        effect, low, high = _figures(np.array([table.effects[row], table.low[row], table.high[row]]), link)
        doubt = "" if table.significant[row] else "?"
        rows.append((f"{table.shares[row]:z.1%}", effect, f"{low} to {high}", doubt, table.label(row, 2)))
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = ["  " + "  ".join([*map(str.rjust, row[:3], widths), row[3].ljust(1) + " " + row[4]]) for row in rows]
    if len(table) > count:
        rest = len(table) - count
        lines.append(f"  {table.shares[count:].sum():z.1%}".rjust(widths[0] + 2))
        lines[-1] += f"  in {rest:,} smaller term{'s' * (rest > 1)}"
    orders = {1: "single columns", 2: "pairs", 3: "triples"}
    degrees: dict[str, float] = {}
    for degree, share in table.totals("degree").items():
        name = orders.get(degree, "larger combinations")
        degrees[name] = degrees.get(name, 0.0) + share
    columns = dict(list(table.totals("column").items())[:_MOST_COLUMNS])
    totals = [f"By {name}: {_listed(shares)}." for name, shares in (("order", degrees), ("column", columns))]
    return ["\n".join(lines), "\n".join(fill(line, _WIDTH, subsequent_indent="  ") for line in totals)]


def _listed(shares: dict[str, float]) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share >= 0.005) or "none"


def _figures(values: np.ndarray, link: Link) -> list[str]:
    """Write an effect and the ends of its interval to the same decimal place."""
    suffix = "%" if isinstance(link, Log) else ""
    values = 100 * (link.mean(values) - 1) if suffix else values
    size = float(np.abs(values).max())
    if not 1e-4 <= size < 1e9:
        return [f"{value:+.3g}{suffix}" for value in values]
    return [f"{value:+z,.{max(0, 2 - floor(log10(size)))}f}{suffix}" for value in values]
