"""The default learner, from a sample to a model."""

import logging
from dataclasses import replace
from itertools import zip_longest

from cubelearn.arrays import Floats
from cubelearn.bits import Block, Sample
from cubelearn.bits.sample import drawn
from cubelearn.bits.threads import serial_blas, thread_map
from cubelearn.models.basis import Basis
from cubelearn.models.centred import CentredSum
from cubelearn.models.effects import EffectModel
from cubelearn.models.links import Link, Softmax
from cubelearn.models.scatter import Scatter
from cubelearn.pursuit.admission import standing_out
from cubelearn.pursuit.blend import Blend
from cubelearn.pursuit.coverage import coverage_of
from cubelearn.pursuit.families import extremes
from cubelearn.pursuit.finish import centred_sum, matched_to_frequencies
from cubelearn.pursuit.likelihoods import Likelihood
from cubelearn.pursuit.path import Path, Search
from cubelearn.pursuit.space import Space
from cubelearn.pursuit.survey import design_of, noise_ceiling
from cubelearn.pursuit.validation import Settings, Verdict, validate
from cubelearn.tables import Encoding, Target

logger = logging.getLogger(__name__)

# A sample of more than twice this many rows is validated on this many, and then grown on more and more of its rows.
PILOT = 12_000
# A lean fit is cheap enough for a pilot this many times as large.
_LEAN_PILOTS = 3
_STAGE = 4
# With more variables, a scan of most rows in validation is not repeated on all of them.
_MOST_RESCANNED = 2000


def learn_spectrum(
    sample: Sample[Block],
    encoding: Encoding,
    target: Target,
    *,
    link: str = "auto",
    max_degree: int | None = None,
    max_terms: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> EffectModel:
    """Choose a link and a blend by validation, fit them to all rows, and describe the result."""
    with serial_blas():
        space = Space.of(sample, encoding, max_degree)
        classes = len(target.classes or ())
        tall = sample.rows > 2 * PILOT
        pilot = sample.thin(PILOT * (_LEAN_PILOTS if space.lean else 1) if tall else sample.rows, seed)
        verdict = pilot.sum(validate, space, Settings(classes, extremes(sample), link, max_terms, seed, n_jobs))
        search = Search(sample, space, max_terms)
        paths, blend = _final_paths(search, verdict, tall, seed, n_jobs)
        if paths is None:
            constant = replace(search, space=replace(space, max_degree=0))
            paths = [Path(*[constant.start(likelihood)] * 3) for likelihood in verdict.plain.likelihoods]
        sums = tuple(centred_sum(search, path, blend, verdict.clustering) for path in paths)
        if classes > 2:
            sums = matched_to_frequencies(pilot, sums, space.centres)
        likelihood = paths[0].full.likelihood
        chosen: Link = Softmax() if classes > 2 else likelihood.link()[0]
        scatter = verdict.scatter
        if not classes and (scatter is None or len(sums[0].terms) == 1 or (tall and not verdict.clustering)):
            # The fit has used up next to none of so many rows, and the pilot's errors were those of a worse model.
            scatter = pilot.sum(_scatter, chosen, sums[0], space.centres)
        ceiling = None if classes else noise_ceiling(sample, space)
        design = design_of(sample, space, encoding)
        coverage = coverage_of(sample, space, encoding, design, sums)
    tails = getattr(likelihood, "tails", None)
    return EffectModel(encoding, target, chosen, design, sums, scatter, tails, ceiling, coverage)


def _final_paths(
    search: Search, verdict: Verdict, tall: bool, seed: int, n_jobs: int | None
) -> tuple[list[Path] | None, Blend]:
    """Fit the chosen family to all rows. Give None if there is nothing to find."""
    if not (verdict.signal or tall) or 0 in (search.space.max_degree, search.max_terms):
        return None, Blend()
    logger.info("Finding terms")
    family, blend = (verdict.family, verdict.blend) if verdict.signal else (verdict.plain, Blend())
    jobs = zip_longest(family.likelihoods, verdict.starts if verdict.signal else [])
    if not tall:
        return list(thread_map(lambda job: _refit(search, job[0], job[1], blend), jobs, n_jobs)), blend
    paths = [_grow_in_stages(search, likelihood, start, seed) for likelihood, start in jobs]
    found = verdict.signal or any(standing_out(search.space, path.full)[1:].any() for path in paths)
    # A pilot's need of the additive fit says little about many more rows, but a sparse target stays sparse.
    sparse = 0.0 if search.space.lean else blend.mix[2]
    if sparse:
        paths = [search.path(path.full, path.full) for path in paths]
    gain = blend.gain if len(paths) > 1 else 1.0  # A softmax still needs it.
    return (paths if found else None), Blend((1 - sparse, 0.0, sparse), gain)


def _refit(search: Search, likelihood: Likelihood, start: Path | None, blend: Blend) -> Path:
    start = start if search.max_terms is None else None  # A cap has cut the fold's fits down.
    additive = search.additive(start.additive) if start else search.start(likelihood)
    if blend.mix[1] == 1:
        return search.path(additive, additive)
    if start is None:
        return search.whole(additive)
    scans = search.space.size <= _MOST_RESCANNED
    likelihood = additive.likelihood.with_noise(start.full.likelihood.noise)
    return search.path(additive, search.resumed(start.full.with_likelihood(likelihood), 3, scans))


def _grow_in_stages(search: Search, likelihood: Likelihood, start: Path | None, seed: int) -> Path:
    """Find the larger terms on some of the rows, so that all of them are passed over only a few times."""
    sizes = [search.sample.rows]
    while sizes[-1] > 2 * _STAGE * _LEAN_PILOTS * PILOT:
        sizes.append(sizes[-1] // _STAGE)
    fit = None if start is None else start.full
    for rows in reversed(sizes):
        logger.info("Finding terms in %s rows", f"{rows:,}")
        stage = (
            search if rows == sizes[0] else replace(search, sample=search.sample.where(drawn, rows / sizes[0], seed))
        )
        fit = stage.grow(stage.start(likelihood)) if fit is None else stage.resumed(fit, 1, stage is search)
    assert fit is not None
    return Path(*[search.capped(fit)] * 3)


def _scatter(block: Block, link: Link, part: CentredSum, centres: Floats) -> Scatter:
    basis = Basis(part.terms, centres)
    eta = basis.sum(block.bits, part.coefficients)
    return Scatter.of(link, block.y, eta, basis.variances(block.bits, part.root), block.weights)
