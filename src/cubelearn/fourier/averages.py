"""The sums over one block of rows from which every Fourier learner works.

Labels are centred on 1/2. That lowers the variance of each estimate, and changes only the constant term.
"""

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np

from cubelearn.arrays import Floats, Ints, Words
from cubelearn.bits import BitMatrix, Block, pack, unpack
from cubelearn.bits.jit import kernel
from cubelearn.bits.products import and_counts
from cubelearn.bits.walsh import walsh
from cubelearn.fourier.sizes import term_count
from cubelearn.models.expansion import Cube
from cubelearn.models.terms import all_terms

# Terms extended at a time, and the cells unpacked at a time where rows carry real values.
_STRIP = 64
_CELLS = 1 << 18


def terms_up_to(n: int, degree: int) -> Ints:
    """List every term up to a degree, in the order of the sums below."""
    terms = np.empty((term_count(n, degree), min(degree, n)), np.int32)
    _list_terms(n, terms)
    return terms


def label_sums(block: Block, degree: int) -> Floats:
    """Sum (label - 1/2)·χ_S for every S up to a degree."""
    values, odd, scale = _centred_labels(block)
    return parity_sums(block.bits, values, degree, odd, scale)


def weight_sums(block: Block, degree: int) -> Floats:
    """Sum χ_S for every S up to a degree."""
    return parity_sums(block.bits, block.weight, degree)


def parity_sums(
    bits: BitMatrix, values: Floats | None, degree: int, odd: Words | None = None, scale: float = 1.0
) -> Floats:
    """Sum scale·value·χ_S over the rows for every S up to a degree. Without values, a row is -1 if in `odd`, else 1.

    The sum for S and one more variable follows from the sum for S and the rows where both are odd.
    """
    n = bits.columns
    out = np.empty(term_count(n, degree))
    if values is None:
        out[0] = scale * (bits.rows - 2 * (0 if odd is None else int(np.bitwise_count(odd).sum())))
    else:
        out[0] = scale * values.sum()
    ones = bits.sums(values)
    start = 0
    for size in range(min(degree, n)):
        stems = all_terms(n, size)
        firsts = stems[:, -1].astype(np.int64) + 1 if size else np.zeros(1, np.int64)
        places = start + comb(n, size) + np.cumsum(n - firsts) - (n - firsts)
        # Stems that end alike share a strip, so that few counts fall outside the triangle.
        order = np.argsort(firsts, kind="stable")[: np.count_nonzero(firsts < n)]
        for strip in np.split(order, range(_STRIP, len(order), _STRIP)):
            later = slice(firsts[strip[0]], n)
            both = _both(bits.parities(stems[strip]), bits.take(later), values, odd)
            _extend(out[start + strip], ones[later], both, firsts[strip] - later.start, places[strip], scale, out)
        start += comb(n, size)
    return out


def pair_sums(block: Block, anchors: Ints) -> Floats:
    """Sum χ_uv, and (label - 1/2)·χ_uv, for each anchor u and every variable v."""
    sums = []
    for values, odd, scale in ((block.weight, None, 1.0), _centred_labels(block)):
        singles = parity_sums(block.bits, values, 1, odd)[1:]
        both = _both(block.bits.take(anchors), block.bits, values, odd)
        sums.append(scale * (singles[anchors, None] - 2 * block.bits.sums(values) + 4 * both))
    return np.array(sums)


def singles_within(block: Block, cubes: Sequence[Cube]) -> Floats:
    """Sum χ_S, and (label - 1/2)·χ_S, over each cube's rows, for the empty S and then for every variable."""

    def sums(rows: BitMatrix, values: Floats | None) -> Floats:
        totals = rows.sums(values)[:, None]
        return np.hstack([totals, totals - 2 * _both(rows, block.bits, values, None)])

    inside, (values, odd, scale) = _inside(block.bits, cubes), _centred_labels(block)
    balance = sums(inside, block.weight)
    labels = (
        sums(inside, values) if odd is None else balance - 2 * sums(BitMatrix(inside.words & odd, block.rows), None)
    )
    return np.stack([balance, scale * labels], axis=1)


def junta_sums(block: Block, sets: Sequence[Ints]) -> Floats:
    """Sum χ_S, and (label - 1/2)·χ_S, for all subsets S of each set: a histogram, then a Walsh transform."""
    centred = block.weights * (block.y - 0.5)
    sums = []
    for variables in sets:
        cells = block.bits.take(variables).dot(2.0 ** np.arange(len(variables))).astype(np.intp)
        sums.append([walsh(np.bincount(cells, values, 1 << len(variables))) for values in (block.weight, centred)])
    return np.concatenate(sums, axis=1)


def overlaps(bits: BitMatrix, weight: Floats | None) -> Floats:
    """Sum the weights of the rows set in both, for every pair of columns."""
    return _both(bits, bits, weight, None)


def rows_within(block: Block, cube: Cube) -> Block:
    """Keep the rows that have the given values."""
    return block.select(unpack(_inside(block.bits, [cube]).words, block.rows)[0])


def _inside(bits: BitMatrix, cubes: Sequence[Cube]) -> BitMatrix:
    """Give a column for each cube, set in the rows that have its values."""
    columns = [bits.conjunctions(np.array([list(cube)], np.int32), [list(cube.values())]).words for cube in cubes]
    return BitMatrix(np.concatenate(columns), bits.rows)


def _centred_labels(block: Block) -> tuple[Floats | None, Words | None, float]:
    """Give label - 1/2 as row values or, where popcounts will do, as a sign for each row and a scale."""
    ones = block.y == 1
    if block.weight is None and (ones | (block.y == 0)).all():
        return None, pack(~ones), 0.5
    return block.weights * (block.y - 0.5), None, 1.0


def _both(stems: BitMatrix, bits: BitMatrix, values: Floats | None, odd: Words | None) -> Any:
    """Sum the values of the rows where a stem, with the row's sign, is odd and a variable is 1."""
    if values is None:
        return and_counts(stems if odd is None else BitMatrix(stems.words ^ odd, stems.rows), bits)
    out = np.zeros((stems.columns, bits.columns))
    rows = max(1024, _CELLS // max(stems.columns, bits.columns))
    first = 0
    for left, right in zip(stems.chunks(rows), bits.chunks(rows), strict=True):
        out += (left.to_rows().T * values[first : first + left.rows]) @ right.to_rows().astype(np.float64)
        first += left.rows
    return out


@kernel
def _list_terms(n: int, terms: Ints) -> None:
    """Start from the empty term, and follow each term listed by itself with every later variable."""
    width = terms.shape[1]
    terms[0] = -1
    stem, row, size = 0, 1, 0
    while row < terms.shape[0]:
        size += terms[stem, size] >= 0
        for variable in range(terms[stem, size - 1] + 1 if size else 0, n):
            for place in range(width):
                terms[row, place] = terms[stem, place]
            terms[row, size] = variable
            row += 1
        stem += 1


@kernel
def _extend(stems: Floats, ones: Floats, both: Any, firsts: Ints, places: Ints, scale: float, out: Floats) -> None:
    """Write, from each stem's place on, the sums of that stem with each variable from its first."""
    for stem in range(stems.size):
        target, counts, totals = out[places[stem] :], both[stem][firsts[stem] :], ones[firsts[stem] :]
        for at in range(counts.size):
            target[at] = stems[stem] + scale * (4 * counts[at] - 2 * totals[at])
