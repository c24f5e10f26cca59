"""ACMF's masked frequency representation."""

from typing import Any

from mmsid.errors import require
from mmsid.models.data_preprocessors.base import PixelPreprocessor
from mmsid.ops import masking
from mmsid.registry import MODELS


@MODELS.register_module()
class MFRPreprocessor(PixelPreprocessor):
    """RGB in [0, 1]. In training, each image loses its high band in fresh random cells.

    Args:
        d: The low band is the frequencies up to ``d`` periods an image along both axes.
        r: The share of the cells that lose the high band, rounded to whole cells.
        cell_size: A cell's side in pixels. The paper gives no value.
    """

    def __init__(self, d: int = 5, r: float = 0.1, cell_size: int = 16, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(
            isinstance(d, int) and d >= 0,
            f"MFRPreprocessor: d must be a whole number from 0 up, not {d!r}.",
        )
        require(0 <= r <= 1, f"MFRPreprocessor: r must be from 0 to 1, not {r}.")
        require(
            isinstance(cell_size, int) and cell_size > 0,
            f"MFRPreprocessor: cell_size must be a whole number from 1 up, not {cell_size!r}.",
        )
        self.d, self.r, self.cell_size = d, r, cell_size

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        data = super().forward(data, training)
        if training and len(x := data["inputs"]):
            dropped = masking.random_cells(len(x), x.shape[-2:], self.cell_size, self.r)
            data["inputs"] = masking.drop_high_band(x, self.d, dropped)
        return data

    @property
    def settings(self) -> dict[str, Any]:
        """Testing sees plain pixels, so weights fit a config with any d and r, or without MFR."""
        return PixelPreprocessor().settings

    def extra_repr(self) -> str:
        return f"d={self.d}, r={self.r}, cell_size={self.cell_size}"
