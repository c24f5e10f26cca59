"""A titled grid of square panels, drawn by matplotlib without pyplot and its global state."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import matplotlib.style
import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mmsid.ops.regions import TOP_SHARE, top_region
from mmsid.visualization.text import printable

# In pixels. A panel shows a crop of 256 pixel for pixel.
_SIDE, _GAP, _TITLE, _KEY, _HEAD, _LINE, _DPI = 256, 20, 26, 46, 14, 22, 100
_PIXELS_A_LETTER = 9
TOP = f"Top {TOP_SHARE:.0%}"


class Panel(NamedTuple):
    """``draw`` fills the panel's axes. With ``keyed``, there is room under it for a scale."""

    title: str
    draw: Callable[[Axes], None]
    keyed: bool = False


def picture(title: str, rgb: np.ndarray) -> Panel:
    """RGB from 0 to 1, channels last."""

    def draw(axes: Axes) -> None:
        axes.imshow(rgb.clip(0, 1))
        axes.set_axis_off()

    return Panel(title, draw)


def field(title: str, values: np.ndarray, colours: str, low: float, high: float) -> Panel:
    """A map of numbers over its colour scale. NaN is grey."""

    def draw(axes: Axes) -> None:
        scale = colormaps[colours].with_extremes(bad="0.6")
        shown = axes.imshow(values, scale, vmin=low, vmax=high)
        axes.set_axis_off()
        bar = axes.inset_axes((0.05, -0.06, 0.9, 0.035))
        axes.figure.colorbar(shown, bar, orientation="horizontal")

    return Panel(title, draw, keyed=True)


def heat(title: str, pixels: np.ndarray, attention: np.ndarray) -> Panel:
    """An attention map over the pixels, coloured from its own least value to its greatest."""
    colours = colormaps["turbo"]((attention - attention.min()) / (np.ptp(attention) or 1))
    return picture(title, 0.55 * colours[..., :3] + 0.45 * pixels.mean(2, keepdims=True) / 255)


def top(title: str, pixels: np.ndarray, attention: np.ndarray) -> Panel:
    """The pixels, tinted in the map's top region and darkened elsewhere."""
    rgb = pixels / 255
    return picture(
        title, np.where(top_region(attention)[..., None], rgb / 2 + (0.5, 0.4, 0), rgb / 2)
    )


def legible(text: str, most: int) -> str:
    """Escape what the font cannot draw, and cut the middle out of more than ``most`` letters."""
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    text = "".join(
        char if font.get_char_index(ord(char)) else char.encode("unicode_escape").decode()
        for char in printable(text)
    )
    start = most // 3
    return text if len(text) <= most else f"{text[:start]}…{text[start + 1 - most :]}"


def render(lines: Sequence[str], rows: Sequence[Sequence[Panel]]) -> bytes:
    """A PNG file of the rows under some lines of text, whatever the user's matplotlibrc says."""
    width = _GAP + max(3, *map(len, rows)) * (_SIDE + _GAP)
    heights = [_TITLE + _SIDE + (_KEY if any(p.keyed for p in row) else _GAP // 2) for row in rows]
    tops = np.cumsum([_HEAD + _LINE * len(lines), *heights])
    height = tops[-1] + _GAP // 2
    settings = {"text.parse_math": False, "font.size": 8, "axes.titlesize": 9}
    with matplotlib.style.context(["default", settings]):
        figure = Figure((width / _DPI, height / _DPI), _DPI)
        for number, line in enumerate(lines):
            text = legible(line, width // _PIXELS_A_LETTER)
            y = 1 - (_HEAD + _LINE * number) / height
            figure.text(_GAP / width, y, text, size=10, va="top", family="DejaVu Sans")
        for row, y in zip(rows, tops, strict=False):
            for column, panel in enumerate(row):
                left, bottom = _GAP + column * (_SIDE + _GAP), height - y - _TITLE - _SIDE
                axes = figure.add_axes(
                    (left / width, bottom / height, _SIDE / width, _SIDE / height)
                )
                axes.set_title(panel.title, y=1)
                panel.draw(axes)
        figure.savefig(file := io.BytesIO(), format="png", pil_kwargs={"compress_level": 1})
    return file.getvalue()
