"""Fitting a one-bit classifier to a sample, and going on with more rows."""

import logging
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from cubelearn.arrays import Bools, Floats
from cubelearn.bits import BitMatrix, Block, Sample
from cubelearn.bits.hashing import mix
from cubelearn.onebit.batch import Batch
from cubelearn.onebit.calibration import calibrate
from cubelearn.onebit.model import OneBitModel, Training
from cubelearn.onebit.projection import Projection, Projector
from cubelearn.onebit.prototypes import RULES, Prototypes, Rule, margins
from cubelearn.tables import Encoding, Target

logger = logging.getLogger(__name__)

_FOLDS = 5
_RESERVE = 2000
# The rows between two calibrations of a stream, and the rows that it must have before it waits at all.
_WAIT, _SETTLED = 16, 1000
# The rules learn row by row, so rows are fetched and projected in random parts of about this many bits.
_PART_BITS = 2**28
_PASSES, _MOST_DRAWS, _FEWEST_DRAWS = 30, 500_000, 3000
# With so few possible inputs new rows repeat old ones, and a fair held-out set must do so too.
_FEW_INPUTS = 300
# The mistake-driven rule balances the classes by itself, so an intercept mostly adds a sibling's noise.
_INTERCEPT_SPREAD = {"mistakes": 0.2, "majority": 5.0, "harmonic": 5.0}


def learn_one_bit(
    sample: Sample[Block], encoding: Encoding, target: Target, rule: Rule, bits: int, seed: int
) -> OneBitModel:
    """Fit the weights on all rows, and calibrate them by siblings that each missed a fifth of the rows."""
    classes = len(target.classes or ())
    # A typical value for each cell serves only to show effects, and could take more room than the weights.
    encoding = replace(encoding, columns=tuple(replace(c, values=c.values[-1:]) for c in encoding.columns))
    sums, total = sample.sum(_bit_totals)
    projection = Projection.around(sums / total, encoding, bits, seed)
    blank = RULES[rule].start(classes, bits, _seed(seed, 0, 0))
    nothing = Batch.of(blank.weights[:0], np.zeros(0, np.int64), np.zeros(0))
    training = Training(blank, blank, nothing, rows=0)
    model = OneBitModel(encoding, target, rule, projection, blank.weights, 1.0, np.zeros(classes), training)

    folds: list[tuple[Prototypes, Batch]] = []
    for batch, parts in _parts(sample, model, first_row=0):
        passes = _passes(len(batch) * parts)
        training = _trained(training, batch, projection, passes)
        # One fifth of a small table is too few rows to calibrate on, so other fifths take their turn.
        for fold in range(1, min(_FOLDS, math.ceil(_FOLDS * _RESERVE / len(batch))) if parts == 1 else 0):
            held = _in_fold(batch, fold)
            folds.append((blank.learn(batch[~held], bits, passes, _seed(seed, 0, 1 + fold)), batch[held]))
    return _calibrated(model, training, folds)


def continue_one_bit(model: OneBitModel, sample: Sample[Block]) -> OneBitModel:
    """Pass once over more rows. Calibrating costs more than learning a few of them, so it waits for several."""
    assert model.training is not None
    training = model.training
    for batch, _ in _parts(sample, model, training.rows):
        training = _trained(training, batch, model.projection, passes=1)
    if training.rows > _SETTLED and training.rows // _WAIT == model.training.rows // _WAIT:
        return _with(model, training)
    return _calibrated(model, training, [])


def _passes(rows: int) -> int:
    return max(2, min(max(_PASSES, min(_FEWEST_DRAWS // rows, 10 * _PASSES)), _MOST_DRAWS // rows))


def _trained(training: Training, batch: Batch, projection: Projection, passes: int) -> Training:
    """Give the sibling the rows outside the first fold, and the reserve those in it with the smallest keys."""
    rows, held = training.rows + len(batch), _in_fold(batch, 0)
    reserve = Batch.joined([training.reserve, batch[held]]) if held.any() else training.reserve
    if len(reserve) > _RESERVE:
        reserve = reserve[np.argsort(reserve.keys, kind="stable")[:_RESERVE]]
    return Training(
        training.prototypes.learn(batch, projection.bits, passes, _seed(projection.seed, rows, 0)),
        training.sibling.learn(batch[~held], projection.bits, passes, _seed(projection.seed, rows, 1)),
        reserve,
        rows,
    )


def _calibrated(model: OneBitModel, training: Training, folds: list[tuple[Prototypes, Batch]]) -> OneBitModel:
    bits, folds = model.projection.bits, [(training.sibling, training.reserve), *folds]
    slope, intercepts = calibrate(
        np.concatenate([margins(held.codes, sibling.weights, bits) for sibling, held in folds]),
        np.concatenate([held.labels for _, held in folds]),
        np.concatenate([held.weights for _, held in folds]),
        bits,
        _INTERCEPT_SPREAD[model.rule],
    )
    return _with(model, training, slope=slope, intercepts=intercepts)


def _with(model: OneBitModel, training: Training, **calibration: Any) -> OneBitModel:
    fitted = replace(model, weights=training.prototypes.weights, training=training, **calibration)
    fitted.__dict__.update(model.__dict__)  # The regenerated projection still holds.
    return fitted


def _parts(sample: Sample[Block], model: OneBitModel, first_row: int) -> Iterator[tuple[Batch, int]]:
    """Yield each part, and how many there are."""
    cells = np.log([column.size + column.missing for column in model.encoding.columns]).sum()
    numbered_from = first_row if cells <= math.log(_FEW_INPUTS) else None
    parts = math.ceil(sample.rows * model.projection.bits / _PART_BITS)
    for part in range(parts):
        if parts > 1:
            logger.info("Learning from part %d of %d", part + 1, parts)
        found = sample.sum(_projected, model.projector, part, parts, numbered_from)
        if found:
            yield found[0] if len(found) == 1 else Batch.joined(found), parts


def _projected(block: Block, projector: Projector, part: int, parts: int, numbered_from: int | None) -> list[Batch]:
    """Project a block's share of one part: one row from each run of `parts` rows, at a random place in the run."""
    runs = np.arange(block.start // parts, (block.start + block.rows) // parts + 1)
    rows = runs * parts + ((mix(runs) % np.uint64(parts)).astype(np.int64) + part) % parts - block.start
    rows = rows[(rows >= 0) & (rows < block.rows)]
    if not rows.size:
        return []
    bits, keys = block.bits, None
    if parts > 1:
        bits = BitMatrix.from_columns(bits.words.view(np.uint8)[:, rows >> 3] & (1 << (rows & 7)).astype(np.uint8) > 0)
    if block.group is not None:
        keys = block.group[rows]
    elif numbered_from is not None:
        keys = mix(numbered_from + block.start + rows)
    weights = np.ones(rows.size) if block.weight is None else block.weight[rows]
    return [Batch.of(projector(bits), block.y[rows], weights, keys)]


def _bit_totals(block: Block) -> tuple[Floats, float]:
    return block.bits.sums(block.weight), float(block.weights.sum())


def _in_fold(batch: Batch, fold: int) -> Bools:
    return mix(batch.keys) % np.uint64(_FOLDS) == fold


def _seed(seed: int, rows: int, use: int) -> int:
    return int(mix(mix([rows], seed), use)[0])
