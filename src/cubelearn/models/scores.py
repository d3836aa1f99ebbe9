"""How well a model predicted rows that it was not fitted on."""

from math import sqrt
from typing import Literal

import numpy as np
from msgspec import Struct

_COMPANIONS = {"R²": "typical error", "log loss": "accuracy"}
# With fewer scored rows than this, the text says how noisy the score is.
_FEW_ROWS = 5000


class Scores(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A model's score beside a baseline's, on the same unseen rows. Rows count by their weights.

    Attributes:
        metric: R² for regression, where higher is better, and log loss for classification, where lower is.
        companion: A plainer figure: the mean absolute error, or the share of rows classed rightly.
        baseline_name: What the baseline is, such as "main effects only".
        rows: The number of rows scored.
        method: Which rows those are, in words that follow their number.
        observed: A sample of the rows' targets. For two classes, 1 marks the last class. For more, 1 marks a row
            whose likeliest class was right.
        predicted: For the same rows, the prediction, or the probability given to what `observed` marks.
        calibration: For classification, over all scored rows, each tenth of the range of `predicted` that has any:
            their weight, their mean `predicted` and their mean `observed`.
    """

    metric: Literal["R²", "log loss"]
    score: float
    baseline: float
    companion: float
    baseline_companion: float
    baseline_name: str
    rows: int
    method: str
    observed: tuple[int | float, ...] = ()
    predicted: tuple[int | float, ...] = ()
    calibration: tuple[tuple[float, float, float], ...] = ()

    def __post_init__(self) -> None:
        if len(self.observed) != len(self.predicted):
            raise ValueError("each observed value needs one prediction")

    @property
    def companion_name(self) -> str:
        """What `companion` measures."""
        return _COMPANIONS[self.metric]

    @property
    def figures(self) -> list[tuple[str, str, str]]:
        """The score and its companion as text: each one's name, the model's figure and the baseline's."""
        return [
            (self.metric, f"{self.score:z.3f}", f"{self.baseline:z.3f}"),
            (self.companion_name, self._text(self.companion), self._text(self.baseline_companion)),
        ]

    @property
    def margin(self) -> float | None:
        """About half the width of a 95% interval of R², or of the accuracy. It takes rows as independent and equal."""
        if self.rows < 2 or (self.metric == "log loss" and not 0 <= self.companion <= 1.000001):
            return None
        if self.metric == "log loss":
            share = (self.companion * self.rows + 2) / (self.rows + 4)  # Agresti and Coull's.
            return 1.96 * sqrt(share * (1 - share) / (self.rows + 4))
        if len(set(self.observed)) < 2:
            return None
        observed = np.array(self.observed, float)
        with np.errstate(all="ignore"):
            errors = ((observed - np.array(self.predicted, float)) / observed.std()) ** 2
            spreads = ((observed - observed.mean()) / observed.std()) ** 2
            margin = 1.96 * np.std(errors - errors.mean() * spreads, ddof=1) / sqrt(self.rows)  # The delta method.
        return float(margin) if np.isfinite(margin) else None

    def _text(self, companion: float) -> str:
        return format(companion, ".1%" if self.metric == "log loss" else ",.0f" if 100 <= companion < 1e12 else ".3g")

    def __str__(self) -> str:
        lines = [f"Scored on {self.rows:,} {self.method}:"]
        for side, who in enumerate(("this model", self.baseline_name), start=1):
            figures = "   ".join(f"{row[0]} {row[side]}" for row in self.figures)
            lines.append(f"  {who:{len(self.baseline_name) + 2}}{figures}")
        if self.rows < _FEW_ROWS and (margin := self.margin) is not None and margin >= 0.0005:
            name, text = ("R²", f"{margin:.3f}") if self.metric == "R²" else ("accuracy", f"{margin:.1%}")
            lines.append(f"  From these rows, the model's {name} is known to about ±{text}.")
        return "\n".join(lines)
