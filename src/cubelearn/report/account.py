"""A model in words and tables, for a page or a notebook."""

from typing import NamedTuple

import numpy as np

from cubelearn.models import effect_text
from cubelearn.models.effect_table import EffectTable
from cubelearn.models.effect_text import MOST_CLASSES
from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Link
from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_model import RuleModel
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.rule_text import numbers, outcome_columns
from cubelearn.report.subject import Subject
from cubelearn.tables.phrases import counted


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
    return Account(f"One-bit weights for {model.target.name}", [str(model)])


def _effects(subject: Subject, limit: int) -> Account:
    model, tables, classes = subject.model, subject.tables, subject.classes
    title = effect_text.title(model.target)
    if not any(map(len, tables)):
        return Account(title, [str(model)])
    terms = sum(len(part.terms) - 1 for part in model.sums)
    used = counted(len(subject.shares("column")), "column")
    facts = [f"A spectrum model with {counted(terms, 'term')} in {used}.", _link(model.link)]
    if model.tails:
        facts.append("The fit discounts outliers.")
    if model.ceiling is not None:
        facts.append(effect_text.ceiling_note(model.ceiling))
    if len(classes) > MOST_CLASSES:
        facts.append(f"The first {MOST_CLASSES} of {len(classes):,} classes are listed.")
    titles = [f"Class {name}" for name in classes[:MOST_CLASSES]] or [""]
    each = max(5, limit // len(titles))
    listings = tuple(_effect_listing(*pair, model.link, each) for pair in zip(titles, tables, strict=False))
    legend = effect_text.legend(tables[:MOST_CLASSES], model.link, model.target, each)
    return Account(title, facts, "Table of effects", listings, " ".join(legend))


def _effect_listing(title: str, table: EffectTable, link: Link, limit: int) -> Listing:
    headings, *rows = (
        [term, *cells] for *cells, term in (effect_text.HEADINGS, *effect_text.effect_rows(table, link, limit))
    )
    rest = "And {} {}.".format(*effect_text.remainder(table, len(rows))) if len(table) > len(rows) else ""
    return Listing(title, headings, rows, rest if rows else "No effects were found.")


def _rules(subject: Subject, limit: int) -> Account:
    model = subject.model
    names, columns = list(model.texts), outcome_columns(model)
    conditions = counted(model.n_conditions, "condition")
    notes = "The figures describe the training rows that each rule took, and intervals take the rules as given."
    if isinstance(model, RuleSum):
        kind, facts = "Rule sum", [f"{counted(len(model.rules), 'rule')}, {conditions}.", _link(model.link)]
        scale = np.append(model.values[:-1], 0) if model.rules else model.values
        headings = [f"weight: {name}" for name in subject.classes] or ["weight"]
        weights = [(name, numbers(own, scale, True)) for name, own in zip(headings, model.values.T, strict=True)]
        columns = weights[:MOST_CLASSES] + columns * (model.support is not None)
        notes = f"Every rule that holds adds its weight to {subject.unit(subject.outputs(None))}. {notes}"
    elif isinstance(model, RuleList):
        kind, facts = "Rule list", [f"{counted(len(model.rules), 'rule')}, {conditions}."]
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
