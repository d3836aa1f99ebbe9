"""A fitted model, as the commands print it and write it."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cubelearn.cli.terminal import note

if TYPE_CHECKING:
    from cubelearn.models.scores import Scores
    from cubelearn.store import Saved
    from cubelearn.tables.files import FileTable

log = logging.getLogger(__name__)


def note_reading(table: "FileTable") -> None:
    """Say what was read."""
    from cubelearn.tables.phrases import counted

    note("\n".join([f"Read {counted(table.rows, 'row')} from {table.label} ({table.form}).", *table.notes]))


def account(model: Any, scores: "Scores | None", limit: int | None, **view: Any) -> str:
    """The task, the scores and the model, for a person."""
    from cubelearn.models.links import Censored, Sigmoid
    from cubelearn.tables.phrases import listed

    target = model.target
    if target.classes is None:
        task = f"Task: regression. The target {target.name} is a number."
    else:
        classes = listed([str(label) for label in target.classes])
        task = f"Task: classification. The target {target.name} has {len(target.classes)} classes: {classes}."
    scored = scores or "There is no held-out score: the table was too small, or the model is from Python."
    if scores and isinstance(getattr(model, "link", None), Sigmoid | Censored):
        scored = f"{scored}\n  The baseline does not saturate, so the gap is the link's as well as the interactions'."
    return f"{task}\n\n{scored}\n\n{model.summary(limit, **view)}"


def description(saved: "Saved[Any]", limit: int | None, **view: Any) -> dict[str, Any]:
    """The same, for a program."""
    from cubelearn.models.rule_model import RuleModel
    from cubelearn.models.rule_tables import rules_table
    from cubelearn.tables.notes import Notes

    model = saved.model
    found = {
        "task": "regression" if model.target.classes is None else "classification",
        "target": model.target.name,
        "classes": model.target.classes,
        "estimator": saved.estimator,
        **figures(saved.scores),
        "columns": Notes(0, 0, model.encoding, model.target).kinds,
        "left_out": model.encoding.left_out,
    }
    if isinstance(model, RuleModel):
        found["rules"] = rules_table(model).iloc[:limit].to_dict("records")
    elif hasattr(model, "terms"):
        found["terms"] = model.terms(**view).iloc[:limit].to_dict("records")
    return found


def figures(scores: "Scores | None") -> dict[str, Any]:
    """Scores, for a program."""
    if scores is None:
        return {"score": None}
    regression = scores.metric == "R²"
    return {
        "metric": "r2" if regression else "log_loss",
        "score": scores.score,
        "baseline": scores.baseline,
        "mean_absolute_error" if regression else "accuracy": scores.companion,
        "scored_rows": scores.rows,
    }


def write_report(model: Any, scores: "Scores | None", path: Path, **view: Any) -> None:
    from cubelearn.report import page

    log.info("Drawing the report")
    page.write_report(model, scores, path, **view)
