"""From a user's request to a table of suggestions."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cubelearn.bits import BitMatrix
from cubelearn.checks import whole
from cubelearn.errors import InputError
from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Sigmoid
from cubelearn.models.scatter import normal_quantile
from cubelearn.suggest.goal import Goal
from cubelearn.suggest.novelty import Novelty
from cubelearn.suggest.region import Region
from cubelearn.suggest.rows import agreeing, bits_named, changed_state, names_of, nearest, values_of, with_values
from cubelearn.suggest.search import Search
from cubelearn.suggest.shortlist import Shortlist, can_scan, keys_of, scan
from cubelearn.suggest.table import table_of

logger = logging.getLogger(__name__)

MOST_SUGGESTIONS = 10_000
# Past this input, a sigmoid is within a thousandth of its end.
_SATURATED = 7


def suggest(
    model: EffectModel,
    n: int = 10,
    *,
    lowest: bool = False,
    label: Any = None,
    reference: Any = None,
    max_changes: int | None = None,
    frozen: Mapping[Any, Any] | Iterable[Any] = (),
    familiar: bool = False,
    exclude: Any = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Give the best inputs that a model was not fitted on. The arguments are those of an estimator's `suggest`."""
    n, encoding = whole("n", n, 1, MOST_SUGGESTIONS), model.encoding
    goal, novelty = Goal.of(model, label, lowest), Novelty.of(model)
    normal_quantile(level)  # A bad level is refused before the search.
    given = {} if reference is None else values_of(encoding, reference)
    keys = [frozen] if isinstance(frozen, str | int) else list(() if frozen is None else frozen)
    names = names_of(encoding, keys)
    held = {name: frozen[key] for name, key in zip(names, keys, strict=True)} if isinstance(frozen, Mapping) else {}
    held = {name: value for name, value in held.items() if value is not ...}
    region = _region(novelty, given, names, held)
    excluded = np.empty(0, np.uint64) if exclude is None else keys_of(encoding.transform(exclude))
    for limit in _limits(region, novelty, max_changes, familiar):
        shortlist = Shortlist(goal, replace(region, limit=limit), novelty, n, familiar, excluded)
        if exact := can_scan(shortlist):
            scan(shortlist)
        else:
            Search(shortlist).run()
        if len(shortlist.states) == n:
            break
    _warn(model, novelty, shortlist.region.bits(shortlist.states))
    table = table_of(shortlist, given, held, level)
    table.attrs.update(exact=exact, max_changes=limit if limit < len(region.choices) else None)
    return table


def _warn(model: EffectModel, novelty: Novelty, bits: BitMatrix) -> None:
    if not novelty.coverage.marks.size:
        logger.warning("The training inputs were too many to record. To be sure that none is suggested, exclude them.")
    if all(len(part.terms) == 1 for part in model.sums):
        logger.warning("The model found no effects, so all inputs tie and these are merely the nearest unseen ones.")
    elif isinstance(model.link, Sigmoid) and bits.rows and np.abs(model.linear(bits)).min() > _SATURATED:
        logger.warning(
            "These all lie at an end of the sigmoid, where the rows measure little. They are ranked by the largest "
            "effects, which may rest on a few rows: check each change in the data before you rely on it."
        )


def _region(novelty: Novelty, given: Mapping[str, Any], frozen: list[str], held: Mapping[str, Any]) -> Region:
    """Find the reference and the allowed options, with no limit on the changes as yet."""
    choices, encoding = novelty.choices, novelty.choices.encoding
    reference = changed_state(choices, novelty.typical, given)
    allowed = agreeing(choices, with_values(encoding, choices.row(reference), held), bits_named(encoding, frozen))
    start = nearest(choices, reference, allowed)
    # A missing value is no setting to try, unless it is the usual one or the only other.
    settable = ~choices.nameless & (~choices.blank | (np.diff(choices.starts) == 2)[choices.owners])
    settable[novelty.coverage.absent] = False
    settable[novelty.typical] = settable[start] = True
    return Region(choices, allowed & settable, reference, start, len(choices))


def _limits(region: Region, novelty: Novelty, max_changes: int | None, familiar: bool) -> list[int]:
    """Give the limit on changes, and any wider ones to fall back on if too few inputs within it are unseen."""
    forced, coverage, choices = region.limit - region.spare, novelty.coverage, len(region.choices)
    most = coverage.farthest + int(region.changes(novelty.typical)) if familiar else choices
    if max_changes is not None:
        if whole("max_changes", max_changes, 0) < forced:
            raise InputError(f"The frozen values already make {forced} changes, and at most {max_changes} are allowed.")
        limits = [max_changes]
    elif 2 * coverage.farthest <= choices:
        limits = [forced + max(coverage.usual, 1), forced + coverage.farthest + 1]
    else:
        limits = [choices]
    return list(dict.fromkeys(max(forced, min(limit, most, choices)) for limit in limits))
