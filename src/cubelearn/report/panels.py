"""Which plots a model's page has, and what is said under each."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Identity, Softmax
from cubelearn.models.rule_list import RuleList
from cubelearn.models.rule_sum import RuleSum
from cubelearn.models.scores import Scores
from cubelearn.models.tree import Tree
from cubelearn.report.columns import plot_column
from cubelearn.report.effects import plot_effects
from cubelearn.report.link import plot_link
from cubelearn.report.predictions import plot_predictions
from cubelearn.report.rules import plot_rules
from cubelearn.report.sites import find_sites, plot_sites
from cubelearn.report.subject import Subject
from cubelearn.report.tree import plot_tree
from cubelearn.report.variance import interacting_pairs, plot_interactions, plot_variance

_MOST_COLUMNS = 4
_MOST_MAPS = 3
_LEAST_COLUMN_SHARE = 0.01


class Panel(NamedTuple):
    """A plot, as a function of the subject and an empty figure."""

    title: str
    caption: str
    plot: Callable[..., Any]


def sections_of(subject: Subject, scores: Scores | None) -> dict[str, list[Panel]]:
    """List, under headings, the plots that have something to show. The chief one comes first, under no heading."""
    effects = isinstance(subject.model, EffectModel) and any(map(len, subject.tables))
    sections = {"": list(_overview(subject, scores, effects))}
    if effects:
        sections |= {"Where the variance lies": list(_variance(subject)), "Column by column": list(_columns(subject))}
    return {heading: panels for heading, panels in sections.items() if panels}


def _overview(subject: Subject, scores: Scores | None, effects: bool) -> Iterator[Panel]:
    model = subject.model
    weights = isinstance(model, RuleSum) and bool(model.rules)
    if effects:
        caption = "Largest share first, with 95% intervals. A hollow dot may be chance."
        yield Panel("Leading effects", caption, plot_effects)
    elif weights:
        yield Panel("Weights of the rules", "What each rule adds where it holds, with 95% intervals.", plot_effects)
    elif isinstance(model, RuleList):
        caption = "A row takes the first rule that holds. Bars are 95% intervals on the training rows."
        yield Panel("The list", caption, plot_rules)
    elif isinstance(model, Tree):
        yield Panel(
            "The tree", "Read from the left. A branch is as thick as its share of the training rows.", plot_tree
        )
    if scores is not None:
        yield _held_out(model.target.classes, scores)
    if (effects or weights) and not isinstance(model.link, Identity | Softmax):
        yield Panel("The link", "Effects are added up, and this curve turns their sum into the prediction.", plot_link)


def _held_out(classes: tuple[Any, ...] | None, scores: Scores) -> Panel:
    plot = partial(plot_predictions, scores=scores)
    if classes:
        caption = "The scored rows, grouped by predicted probability. Honest probabilities lie on the diagonal."
        return Panel("Calibration", f"{caption} A larger dot has more rows, and bars are 95% intervals.", plot)
    shown = len(scores.observed)
    rows = "The scored rows" if shown == scores.rows else f"A random {shown:,} of the scored rows"
    return Panel("Observed against predicted", f"{rows}. Perfect predictions lie on the diagonal.", plot)


def _variance(subject: Subject) -> Iterator[Panel]:
    classes = " Classes are averaged." if subject.classes else ""
    if interacting_pairs(subject):
        caption = (
            "What two columns do together beyond their separate effects. Larger terms are split among their pairs."
        )
        yield Panel("Interactions", caption + classes, plot_interactions)
    caption = "An interaction is split equally among its columns."
    yield Panel("Variance by column", caption + classes, partial(plot_variance, by="column"))
    yield Panel("Variance by degree", "A term's degree is the number of conditions in it." + classes, plot_variance)


def _columns(subject: Subject) -> Iterator[Panel]:
    encoding = subject.model.encoding
    sites = [encoding.columns[index] for index in find_sites(encoding)]
    if sites:
        zero = "the wild type, which has a dot" if sites[0].kind == "mutation" else "the average at its site"
        caption = f"Each level's own effect, against {zero}. A grey cell was never seen."
        for name in subject.classes if 0 < len(subject.classes) <= _MOST_MAPS else [None]:
            title = "Effect of each level" + ("" if name is None else f": class {name}")
            yield Panel(title, caption, partial(plot_sites, of_class=name))
    alone = {encoding.bit_columns[term[0]] for table in subject.averaged for term in table.terms if len(term) == 1}
    varied = {encoding.columns[index].name for index in alone if encoding.columns[index].width > 1}
    varied -= {site.name for site in sites}
    shares = subject.shares("column")
    for name in [name for name in shares if name in varied and shares[name] >= _LEAST_COLUMN_SHARE][:_MOST_COLUMNS]:
        caption = "Against the average row and averaged over the other columns, with 95% intervals."
        yield Panel(f"Effect of {name}", caption, lambda subject, figure, name=name: plot_column(subject, name, figure))
