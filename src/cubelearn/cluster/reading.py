"""The two passes of `tables.ingest`, with each partition read where Dask puts it."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any

from cubelearn.bits import Block, Sample
from cubelearn.bits.sample import add
from cubelearn.cluster.partitions import Partitions
from cubelearn.cluster.sample import kept, sample_of
from cubelearn.cluster.tasks import computed
from cubelearn.errors import InputError
from cubelearn.tables import Encoding, Target
from cubelearn.tables.ingest import Survey, column_set, even_blocks, pack_rows, summarise
from cubelearn.tables.rows import Feed, Rows, target_name

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class PartitionSurvey(Survey):
    """A survey whose second pass leaves the blocks on the workers."""

    partitions: Partitions = field(kw_only=True)

    def _packed(self, encoding: Encoding, target: Target, n_jobs: int | None) -> Sample[Block]:
        return sample_of(self.partitions.map(partial(_pack, encoding, target)), n_jobs)


def survey_partitions(
    X: Any,
    y: Any,
    sample_weight: Any,
    *,
    groups: Any = None,
    errors: Any = None,
    categorical: Collection[str] = (),
    keep: Collection[str] = (),
    n_jobs: int | None = None,
) -> Survey:
    """Summarise every partition, and add up the summaries."""
    logger.info("Reading the table")
    categorical, keep = column_set(categorical), column_set(keep)
    partitions = Partitions(X, y=y, sample_weight=sample_weight, errors=errors, groups=groups)
    total = computed(_add_any, partitions.map(partial(_summarise, categorical)))
    if total is None:
        raise InputError("The table has no rows.")
    summary, outcomes, unlabelled = total
    return PartitionSurvey((), summary, outcomes, unlabelled, target_name(y), categorical, keep, partitions=partitions)


def _batches(table: Any, vectors: dict[str, Any]) -> Iterator[Rows]:
    """An empty partition is passed over, since its types say nothing."""
    return (rows for rows in Feed(table, **vectors) if rows.batch.shape[0])


def _summarise(categorical: Collection[str], table: Any, **vectors: Any) -> Any:
    return reduce(_add_any, (summarise(rows, categorical) for rows in _batches(table, vectors)), None)


def _pack(encoding: Encoding, target: Target, table: Any, **vectors: Any) -> list[Block]:
    return kept(even_blocks(pack_rows(rows, encoding, target) for rows in _batches(table, vectors)))


def _add_any(a: Any, b: Any) -> Any:
    return b if a is None else a if b is None else add(a, b)
