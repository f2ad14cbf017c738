"""What all plots share: axes, literal text and saving."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FuncFormatter, NullLocator
from PIL import Image

from ..base.errors import InputError
from ..base.output import StrPath, check_writable, whole_file

# What Matplotlib writes unaided, and by which back end; Agg hands other formats to Pillow.
# PGF is absent because it runs TeX, on text that holds users' names.
_BACKENDS = {
    "eps": "ps",
    "pdf": "pdf",
    "ps": "ps",
    "raw": "agg",
    "rgba": "agg",
    "svg": "svg",
    "svgz": "svg",
}
_SAMPLE_AXES_LABEL = "biometric sample"


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6, 4.5)) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure of `size` inches."""
    if ax is not None:
        return ax
    # Imported here because pyplot starts a window system, which a caller with axes never needs.
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained").add_subplot()


def detached_axes(size: tuple[float, float] = (5.6, 4)) -> Axes:
    """Return the axes of a figure that pyplot does not track, for a file or a report."""
    return Figure(figsize=size, layout="constrained").add_subplot()


def mark_as_sample(ax: Axes) -> None:
    """Record that `ax` shows a biometric sample, so that `save_figure` writes a private file."""
    ax.set_label(_SAMPLE_AXES_LABEL)


def literal(text: object) -> str:
    """Make a user's text show as typed: no mathematics, and no control characters."""
    plain = str(text)
    return (plain if plain.isprintable() else repr(plain)[1:-1]).replace("$", r"\$")


def legend_label(name: str) -> str:
    """Make a name show in a legend, which would hide one that starts with an underscore."""
    return "\N{ZERO WIDTH SPACE}" * name.startswith("_") + literal(name)


def in_percent(axis: Axis) -> None:
    """Label an axis of fractions in percent, on any scale."""
    axis.set_major_formatter(
        FuncFormatter(lambda rate, _: np.format_float_positional(100 * rate, 10, trim="-") + "%")
    )
    axis.set_minor_locator(NullLocator())


def check_figure_path(path: StrPath, *, overwrite: bool = False) -> None:
    """Refuse a picture file that `save_figure` could not write, before any long work starts."""
    _backend_for(path)
    check_writable(path, overwrite=overwrite)


def save_figure(figure: Figure | SubFigure, path: StrPath, *, overwrite: bool = False) -> None:
    """Write a figure in the format that the suffix names: .png, .svg, .pdf and so on."""
    # Naming the back end keeps a figure that pyplot made for PGF away from TeX too.
    backend = _backend_for(path)
    # Publishers refuse the Type 3 fonts that Matplotlib embeds by default.
    fonts = rc_context({"pdf.fonttype": 42, "ps.fonttype": 42})
    private = any(ax.get_label() == _SAMPLE_AXES_LABEL for ax in figure.figure.findobj(Axes))
    with fonts, whole_file(path, overwrite=overwrite, private=private) as temp_path:
        figure.figure.savefig(temp_path, dpi=150, backend=backend)


def _backend_for(path: StrPath) -> str:
    suffix = Path(path).suffix[1:].lower()
    if suffix in _BACKENDS:
        return _BACKENDS[suffix]
    # Matplotlib lists AVIF and WebP even where Pillow was built without them.
    listed = suffix in FigureCanvasBase.get_supported_filetypes()
    if listed and f".{suffix}" in Image.registered_extensions():
        return "agg"
    raise InputError(f"{path}: cannot write this kind of picture; name a .png, .svg or .pdf file")
