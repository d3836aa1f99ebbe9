"""A model in words and tables, for a page or a notebook."""

from typing import NamedTuple

import numpy as np

from cubelearn.models.effect_table import EffectTable
from cubelearn.models.effect_text import _figures as figures
from cubelearn.models.effect_text import legend
from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Link
from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_model import RuleModel
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.rule_text import counted, numbers, outcome_columns
from cubelearn.report.subject import Subject

_MOST_CLASSES = 12


class Listing(NamedTuple):
    """A table whose first column names a term or a rule.

    Attributes:
        rest: What the table leaves out, in words.
    """

    title: str
    headings: list[str]
    rows: list[list[str]]
    rest: str = ""


class Account(NamedTuple):
    """All that is said of a model.

    Attributes:
        facts: Sentences on the model as a whole.
        heading: What the listings list.
        legend: How to read them.
    """

    title: str
    facts: list[str]
    heading: str = ""
    listings: tuple[Listing, ...] = ()
    legend: str = ""


def account_of(subject: Subject, limit: int) -> Account:
    """Describe any model, with at most `limit` terms or rules in each table."""
    model = subject.model
    if isinstance(model, EffectModel):
        return _effects(subject, limit)
    if isinstance(model, RuleModel):
        return _rules(subject, limit)
    title, *facts = str(model).splitlines()
    return Account(f"One-bit classifier of {model.target.name}", [title, *facts])


def _effects(subject: Subject, limit: int) -> Account:
    model, tables, classes = subject.model, subject.tables, subject.classes
    title = f"What drives {model.target.name}"
    if not any(map(len, tables)):
        return Account(title, [str(model)])
    if model.target.classes and not classes:
        title += f" = {model.target.classes[-1]}"
    used = counted(len(subject.shares("column")), "column", "columns")
    facts = [f"A spectrum model with {counted(sum(map(len, tables)), 'term', 'terms')} in {used}.", _link(model.link)]
    if model.tails:
        facts.append("The fit discounts outliers.")
    if model.ceiling is not None:
        facts.append(f"Replicates leave an R² of about {model.ceiling:.3f} within reach.")
    if len(classes) > _MOST_CLASSES:
        facts.append(f"The first {_MOST_CLASSES} of {len(classes):,} classes are listed.")
    titles = [f"Class {name}" for name in classes[:_MOST_CLASSES]] or [""]
    each = max(5, limit // len(titles))
    listings = tuple(_effect_listing(*pair, model.link, each) for pair in zip(titles, tables, strict=False))
    return Account(title, facts, "Effects", listings, legend(tables, model.link, model.target))


def _effect_listing(title: str, table: EffectTable, link: Link, limit: int) -> Listing:
    rows = []
    for row in range(min(limit, len(table))):
        effect, low, high = figures(np.array([table.effects[row], table.low[row], table.high[row]]), link)
        doubt = "" if table.significant[row] else " ?"
        rows.append([table.label(row, 3), f"{table.shares[row]:z.1%}", effect, f"{low} to {high}{doubt}"])
    rest = "" if rows else "No effects were found."
    if len(table) > limit:
        smaller = counted(len(table) - limit, "smaller term", "smaller terms")
        rest = f"And {smaller}, with a share of {table.shares[limit:].sum():z.1%}."
    return Listing(title, ["term", "share", "effect", "95% interval"], rows, rest)


def _rules(subject: Subject, limit: int) -> Account:
    model = subject.model
    names, columns = list(model.texts), outcome_columns(model)
    conditions = counted(model.n_conditions, "condition", "conditions")
    notes = "The figures describe the training rows that each rule took, and intervals take the rules as given."
    if isinstance(model, RuleSum):
        kind, facts = "Rule sum", [f"{counted(len(model.rules), 'rule', 'rules')}, {conditions}.", _link(model.link)]
        scale = np.append(model.values[:-1], 0) if model.rules else model.values
        headings = [f"weight: {name}" for name in subject.classes] or ["weight"]
        weights = [(name, numbers(own, scale, True)) for name, own in zip(headings, model.values.T, strict=True)]
        columns = weights[:_MOST_CLASSES] + columns * (model.support is not None)
        notes = f"Every rule that holds adds its weight to {subject.unit(subject.outputs(None))}. {notes}"
    elif isinstance(model, RuleList):
        kind, facts = "Rule list", [f"{counted(len(model.rules), 'rule', 'rules')}, {conditions}."]
        names[:-1] = [f"{'else if' if place else 'if'} {name}" for place, name in enumerate(names[:-1])]
        notes = f"A row takes the first rule that holds. {notes}"
    else:
        kind, facts = "Tree", [f"{counted(len(names), 'leaf', 'leaves')}, {conditions}."]
        notes = f"Each rule is the path to one leaf. {notes}"
    rows = [[name, *(cells[rule] for _, cells in columns)] for rule, name in enumerate(names[:limit])]
    rest = f"And {len(names) - limit:,} more." if len(names) > limit else ""
    listing = Listing("", ["rule", *(heading for heading, _ in columns)], rows, rest)
    return Account(f"{kind} for {model.target.name}", facts, "Rules", (listing,), notes)


def _link(link: Link) -> str:
    return f"Link: {link}."
