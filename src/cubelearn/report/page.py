"""The report: one HTML file that needs no script and no network."""

import os
from base64 import b64encode
from typing import Any, NamedTuple

from cubelearn.arrays import Bools
from cubelearn.atomic import replacing
from cubelearn.models.scores import Scores
from cubelearn.report.account import account_of
from cubelearn.report.markup import render
from cubelearn.report.panels import Panel, sections_of
from cubelearn.report.style import WIDTH, svg
from cubelearn.report.subject import Subject

_MOST_ROWS = 200
_PIXELS_PER_INCH = 96


class _Picture(NamedTuple):
    panel: Panel
    address: str
    width: int
    height: int
    wide: bool


def write_report(
    model: Any, scores: Scores | None, path: str | os.PathLike[str], *, reference: Bools | None = None
) -> None:
    """Write a model's page, whole or not at all.

    Args:
        model: Any fitted estimator, or its `model_`.
        scores: From `estimator.evaluate(X, y)` on unseen rows, or `estimator.scores_`. None leaves them out.
        path: The HTML file.
        reference: For a spectrum model, the bits of a row to measure effects from.
    """
    subject = Subject(Subject.of(model).model, reference)
    sections = {
        heading: [_drawn(panel, subject) for panel in panels]
        for heading, panels in sections_of(subject, scores).items()
    }
    account = account_of(subject, _MOST_ROWS)
    text = render(
        "page.html",
        account=account,
        scores=scores,
        figures=scores and scores.figures,
        sections=sections,
        left_out=subject.model.encoding.left_out,
    )
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _drawn(panel: Panel, subject: Subject) -> _Picture:
    """An image, unlike inline SVG, can be saved from the browser and shares no names with the rest of the page."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context("default"):
        figure = Figure()
        panel.plot(subject, figure)
        address = f"data:image/svg+xml;base64,{b64encode(svg(figure)).decode()}"
    width, height = (round(inches * _PIXELS_PER_INCH) for inches in figure.get_size_inches())
    return _Picture(panel, address, width, height, figure.get_figwidth() > 1.1 * WIDTH)
