"""Effects, as linear functions of a model's coefficients.

The effect of one bit is the change in the model's sum when it turns on. The effect of a pair is how much the one
bit's effect changes when the other turns on, and so on up. The bits outside the term are the *background*: either
averaged over, each at its own frequency, or held where a reference row has them.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cubelearn.arrays import Bools, Floats, Ints
from cubelearn.models.design import Design
from cubelearn.models.terms import subsets, term_keys, tidy, unique_terms
from cubelearn.tables import Encoding


def missing_marks(encoding: Encoding) -> Ints:
    """Give, for each threshold of a column with missing values, the bit that marks those, and -1 for other bits."""
    marks = np.where([column.ordered and column.missing for column in encoding.columns], encoding.starts[1:] - 1, -1)
    marks = marks[encoding.bit_columns]
    return np.where(marks == np.arange(marks.size), -1, marks)


def contrasts(terms: Ints, design: Design, marks: Ints, reference: Bools | None = None) -> tuple[Ints, Any]:
    """Give the terms that have effects, and the sparse matrix that takes coefficients to those effects.

    One level of a choice is set against the other levels by their frequencies, or against the reference's level.
    So is a missing number against the known ones, whose thresholds point to it in `marks`.
    """
    owners: Ints
    if reference is None:
        owners, parts, factors = np.arange(len(terms)), terms, np.ones(len(terms))
    else:
        owners, parts, kept = subsets(terms)
        offsets = np.append(reference - design.centres, 1.0)[terms[owners]]
        factors = np.where(kept, 1.0, offsets).prod(axis=1)
    distinct, places = unique_terms(parts)
    background = csr_array((factors, (places, owners)), shape=(len(distinct), len(terms)))
    shown = distinct
    if reference is not None:  # Against itself, the reference's own level has no effect.
        shown = tidy(distinct[~np.append(reference & (design.rivals >= 0), False)[distinct].any(axis=1)])
    return shown, _against_rivals(shown, distinct, design, marks, reference) @ background


def _against_rivals(shown: Ints, terms: Ints, design: Design, marks: Ints, reference: Bools | None) -> Any:
    """Turning a level on turns its rivals off, so every term over the same choices has a part in its effect."""
    choices = np.where(np.append(marks, -1) >= 0, np.append(marks, -1), design.choices)
    wanted, keys = (term_keys(choices[listed], 2 * design.centres.size) for listed in (shown, terms))
    order = np.argsort(keys, kind="stable")
    firsts, stops = (keys[order].searchsorted(wanted, side) for side in ("left", "right"))
    counts = stops - firsts
    rows = np.repeat(np.arange(len(shown)), counts)
    others = order[np.arange(rows.size) + np.repeat(stops - np.cumsum(counts), counts)]
    on, moved, values = _by_choice(shown, choices), _by_choice(terms, choices), np.ones(rows.size)
    for place in range(on.shape[1]):  # Padding meets padding, which moves by 1.
        values *= _shifts(on[rows, place], moved[others, place], design.centres, marks, reference)
    return csr_array((values, (rows, others)), shape=(len(shown), len(terms)))


def _by_choice(terms: Ints, choices: Ints) -> Ints:
    """Order each term's bits by their choices, with the padding last."""
    return np.take_along_axis(terms, np.argsort(-choices[terms], axis=1, kind="stable"), axis=1)


def _shifts(on: Ints, moved: Ints, centres: Floats, marks: Ints, reference: Bools | None) -> Floats:
    """How far a bit moves when a level of its choice, or the bit itself, is turned on."""
    before = centres[moved] / np.maximum(1 - centres[on], 1e-12) if reference is None else 1.0 * reference[moved]
    return np.where(on == moved, 1.0, -before * (marks[on] < 0))
