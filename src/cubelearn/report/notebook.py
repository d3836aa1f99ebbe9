"""A model as a notebook shows it."""

from typing import Any

from cubelearn.report.account import account_of
from cubelearn.report.markup import render
from cubelearn.report.subject import Subject


def model_html(model: Any, limit: int = 20) -> str:
    """Give a fragment of HTML with a model's leading terms or rules. It takes its colours from the page around it."""
    return render("notebook.html", account=account_of(Subject.of(model), limit))
