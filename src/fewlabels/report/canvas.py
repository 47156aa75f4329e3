"""The look that all plots share, and their way into a page."""

import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from io import BytesIO
from typing import Any, Concatenate, ParamSpec

from matplotlib import cycler, rc_context  # type: ignore[attr-defined]
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fewlabels.report.colours import OKABE_ITO
from fewlabels.report.page import data_url

P = ParamSpec("P")

COLOURS = (*OKABE_ITO, "#000000")
GREY = "#8a929b"

_STYLE: Any = {
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 9.5,
    "grid.color": "#eceff2",
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser draws the text, so every script shows
    "svg.hashsalt": "fewlabels",
    "text.parse_math": False,  # a class may be called $x$
}


def plot(draw: Callable[Concatenate[Axes, P], None]) -> Callable[P, str]:
    """Turn a function that draws on axes into one that returns the `src` of an image."""

    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> str:
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure, svg = Figure(figsize=(5.4, 3.9)), BytesIO()
            draw(figure.add_subplot(), *args, **kwargs)
            figure.savefig(svg, format="svg", bbox_inches="tight", metadata=dict.fromkeys(("Date", "Creator", "Type")))
        return data_url(svg.getvalue(), "image/svg+xml")

    return drawn


def legend(axes: Axes, handles: Sequence[Any], names: Sequence[object]) -> None:
    """A legend with long names cut short, inside the lower right corner if it is small and else beside the plot."""
    texts = [text if len(text) <= 36 else text[:35] + "…" for text in map(str, names)]
    if len(texts) <= 4:
        axes.legend(handles, texts, loc="lower right")
    else:
        axes.legend(handles, texts, loc="upper left", bbox_to_anchor=(1.01, 1))
