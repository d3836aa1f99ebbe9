"""A drawn tree. It grows to the right, which leaves a line of its own for each leaf and room for long names."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from cubelearn.models.conjunctions import Conjunction
from cubelearn.models.rule_text import outcome_columns
from cubelearn.models.tree import Tree
from cubelearn.report.style import FAINT, GREY, INK, PALETTE, WIDTH, Canvas, axes_on, font, label, text_width
from cubelearn.report.subject import Subject, first

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Everything is placed in inches.
_LETTER, _LINE, _GAP = 0.068, 0.135, 0.16
_SIZE = 8.5


def plot_tree(model: Any, ax: Canvas = None, *, limit: int = 50) -> "Axes":
    """Draw a tree, with each leaf's prediction and training rows. A branch is as thick as its share of the rows.

    Args:
        model: A tree estimator, or its `model_`.
        ax: Axes to draw on, or an empty figure to size and fill. By default, a new pyplot figure.
        limit: The most ends. In a larger tree, the branches with the fewest rows are folded.
    """
    tree: Tree = Subject.of(model, Tree).model
    leaves = {path: leaf for leaf, path in enumerate(tree.conjunctions)}
    rows: Counter[Conjunction] = Counter()
    under: Counter[Conjunction] = Counter()
    for path, leaf in leaves.items():
        for depth in range(len(path) + 1):
            rows[path[:depth]] += 1 if tree.support is None else tree.support.rows[leaf]
            under[path[:depth]] += 1
    # A split has at least the rows of any below it, and comes earlier, so the splits kept are connected.
    opened = set(
        first(sorted((path for path in tree.paths if path not in leaves), key=lambda path: -rows[path]), limit)[
            : limit - 1
        ]
    )
    paths = [path for path in tree.paths if not path or path[:-1] in opened]
    texts = {path: label(tree.branch(path) if path else "all rows", 22, 3) for path in paths}
    xs, ys = _places(texts, opened)
    captions, colours = _captions(tree), _colours(tree)
    ends = {
        path: (captions[leaves[path]], colours[leaves[path]]) if path in leaves else (f"{under[path]:,} leaves", FAINT)
        for path in paths
        if path not in opened
    }
    right = max(xs.values())
    width = max(WIDTH, right + 0.35 + _LETTER * max(text_width(text) for text, _ in ends.values()))
    height = max(ys.values()) + 0.2
    ax = axes_on(ax, width, height + 0.1)
    style = font(size=_SIZE, textcoords="offset points", annotation_clip=False)
    for path in paths:
        fork = (xs[path[:-1]], ys[path[:-1]]) if path else (0, ys[path])
        line = [fork[0], fork[0], right if path in ends else xs[path]], [fork[1], ys[path], ys[path]]
        thickness = 0.8 + 4 * rows[path] / (rows[()] or 1)
        ax.plot(*line, color="#b3bcc6", linewidth=thickness, solid_capstyle="butt", zorder=1)
        ax.annotate(texts[path], (fork[0], ys[path]), (6, 2 + thickness / 2), va="bottom", in_layout=False, **style)
    for path, (text, _) in ends.items():
        ax.annotate(text, (right, ys[path]), (10, 0), va="center", **style)
    fills = [colour for _, colour in ends.values()]
    ax.scatter(
        [right] * len(ends), [ys[path] for path in ends], 130, fills, marker="s", edgecolors=GREY, linewidths=0.6
    )
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    return ax


def _places(texts: dict[Conjunction, str], opened: set[Conjunction]) -> tuple[dict[Conjunction, float], ...]:
    """Give the right end and the height of each branch. Its label stands on it, clear of the branch above."""
    xs: dict[Conjunction, float] = {}
    ys: dict[Conjunction, float] = {}
    bottom, lines = 0.0, 1
    for path, text in texts.items():
        xs[path] = xs.get(path[:-1], 0.0) + 0.2 + _LETTER * (text_width(text) + sum(map(str.isupper, text)) / 4)
        lines = max(lines, 1 + text.count("\n"))
        if path not in opened:
            ys[path] = bottom = bottom + _GAP + _LINE * lines
            lines = 1
    for path in reversed(texts):
        if path in opened:
            ys[path] = float(np.mean([y for child, y in ys.items() if child and child[:-1] == path]))
    return xs, ys


def _captions(tree: Tree) -> list[str]:
    cells = dict(outcome_columns(tree))
    counts = [f"  ({count} row{'s' * (count != '1')})" for count in cells.pop("rows", [])] or [""] * len(tree.values)
    if "class" in cells:
        outcomes = [f"{label(name, 20)}: {chance}" for name, chance in zip(cells["class"], cells["P"], strict=True)]
    else:
        heading, values = next(iter(cells.items()))
        outcomes = [f"{label(heading, 20)} = {value}" for value in values]
    return [outcome + count for outcome, count in zip(outcomes, counts, strict=True)]


def _colours(tree: Tree) -> list[Any]:
    from matplotlib import colormaps

    classes, values = len(tree.target.classes or ()), tree.values
    if classes > 2:
        winners = values.argmax(axis=1).tolist()
        known = dict(zip([code for code, _ in Counter(winners).most_common()], PALETTE, strict=False))
        return [known.get(code, INK) for code in winners]
    heat = values[:, -1] if classes else (values[:, 0] - values.min()) / (np.ptp(values) or 1)
    return list(colormaps["RdBu_r"](0.1 + 0.8 * heat))
