"""What every plot shares: colours, axes, labels that stay text, and the way into a page."""

import io
import re
import textwrap
import warnings
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias
from unicodedata import category, east_asian_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Axes to draw on; an empty figure, which is sized to suit the plot; or None for a new pyplot figure.
Canvas: TypeAlias = "Axes | Figure | None"

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
BLUE, RED, GREEN = PALETTE[:3]
INK, GREY, FAINT = "#1f2933", "#7b8794", "#e4e7eb"
POINTS = 9
# In inches: a plot fits half a page, or a phone.
WIDTH = 4.9

_COMPARISON = re.compile(" [<>≤=≠] |× ")
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_WIDER_SCRIPTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "Arial Unicode MS"),
    *("Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)


def axes_on(canvas: Canvas, width: float, height: float) -> "Axes":
    """Give axes in the common style. The size, in inches, applies unless `canvas` is axes already."""
    from matplotlib.axes import Axes

    if not isinstance(canvas, Axes):
        if canvas is None:
            from matplotlib import pyplot

            canvas = pyplot.figure()
        canvas.set_size_inches(width, height)
        canvas.set_layout_engine("constrained")
        canvas = canvas.add_subplot()
    canvas.spines[["top", "right"]].set_visible(False)
    canvas.spines[["left", "bottom"]].set_color(GREY)
    canvas.tick_params(labelsize=POINTS, labelfontfamily=font()["family"], labelcolor=INK, color=GREY, length=3)
    for text in (canvas.xaxis.label, canvas.yaxis.label):
        text.set(**font())
    return canvas


def blank(canvas: Canvas, message: str) -> "Axes":
    """Give axes that only say why there is nothing to draw."""
    ax = axes_on(canvas, WIDTH, 1)
    ax.set_axis_off()
    ax.text(0.5, 0.5, message, ha="center", va="center", transform=ax.transAxes, **font(color=GREY))
    return ax


def font(**changes: Any) -> dict[str, Any]:
    """Give the settings of a piece of text: Matplotlib's own font, then any installed one for other scripts."""
    return {"family": ["sans-serif", *_installed()], "size": POINTS, "color": INK} | changes


def label(text: object, width: int = 40, lines: int = 1) -> str:
    """Make a user's text safe to draw, in at most `lines` lines of about `width` letters. It is never mathematics."""
    text = "".join(" " if category(letter) in ("Cc", "Cs", "Cn") else letter for letter in str(text))
    width = max(4, width * len(text) // max(text_width(text), 1))
    shortened = " ".join(_elided(word, width) for word in text.split())
    glued = _COMPARISON.sub(lambda match: match[0].replace(" ", "\0"), text)  # A line should not end within `a > 1`.
    for attempt in (glued if all(len(word) <= width for word in glued.split()) else text, text, shortened):
        wrapped = textwrap.wrap(attempt, width, break_on_hyphens=False)
        if len(wrapped) <= lines:
            break
    else:
        # Whole lines from the start, and the end of the rest.
        wrapped[lines - 1 :] = [_elided(" ".join(wrapped[lines - 1 :]), width)]
    return "\n".join(wrapped).replace("\0", " ").replace("$", r"\$")


def text_width(text: str) -> int:
    """Count the letters of the longest line. An East Asian one counts as two."""
    return max(sum(1 + (east_asian_width(letter) in "WF") for letter in line) for line in text.split("\n"))


def svg(figure: "Figure") -> bytes:
    """Render a figure, the same each time. Text stays text, so that the reader's fonts supply any script."""
    import matplotlib
    from matplotlib.backends.backend_svg import FigureCanvasSVG

    out = io.BytesIO()
    figure.set_dpi(200)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "cubelearn"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        # `savefig` would draw everything once more beforehand.
        FigureCanvasSVG(figure).print_svg(out, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
    return out.getvalue()


def _elided(text: str, most: int) -> str:
    """Long names tend to differ at their ends, so the middle goes."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


@cache
def _installed() -> list[str]:
    from matplotlib.font_manager import get_font_names

    return sorted(set(_WIDER_SCRIPTS).intersection(get_font_names()))
