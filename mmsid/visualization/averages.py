"""The panels of whole data sets: mean spectra, mean Grad-CAM, and where two of those agree."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from mmsid.io.labels import CLASSES
from mmsid.ops.means import Means
from mmsid.ops.power import radial_profile
from mmsid.ops.regions import top_region
from mmsid.visualization.sheet import TOP, Panel, field, heat, picture, top

_LINES = {"real": "#2166c8", "fake": "#d7191c"}
_REGIONS = {"A only": (0.0, 0.45, 0.7), "B only": (0.9, 0.6, 0.0), "Both": (1.0, 1.0, 1.0)}


def spectrum_panels(classes: Mapping[str, Means]) -> list[Panel]:
    """Each class's mean spectrum on one scale, their difference, and their radial profiles."""
    spectra = {name: means["spectrum"] for name, means in classes.items()}
    low, high = np.quantile(list(spectra.values()), (0.001, 0.995))
    panels = [
        field(f"Mean spectrum of {name} (dB)", spectrum, "magma", low, high)
        for name, spectrum in spectra.items()
    ]
    if spectra.keys() == set(CLASSES):
        difference = spectra["fake"] - spectra["real"]
        most = max(float(np.abs(difference).max()), 0.1)
        panels.append(field("Fake minus real (dB)", difference, "RdBu_r", -most, most))

    def draw(axes: Axes) -> None:
        axes.set_axis_off()
        plot = axes.inset_axes((0.1, 0, 0.9, 1))  # Room for the ticks' labels.
        for name, spectrum in spectra.items():
            plot.plot(*radial_profile(spectrum), color=_LINES.get(name, "black"), label=name)
        plot.set_xlabel("Cycles a pixel", labelpad=1)
        plot.grid(alpha=0.3)
        plot.legend()

    return [*panels, Panel("Mean over each ring (dB)", draw, keyed=True)]


def mean_attention_panels(classes: Mapping[str, Means]) -> list[Panel]:
    """The mean Grad-CAM of each class and of them all, over the mean image, and its top region."""
    whole = Means.pooled(classes.values())
    parts = {**classes, "all": whole} if len(classes) > 1 else classes
    return [
        *(_mean_heat(name, means) for name, means in parts.items()),
        top(f"{TOP} of that", whole["pixels"], whole["grad_cam"]),
    ]


def overlap_panels(first: Means, second: Means) -> list[Panel]:
    """The mean Grad-CAM of two data sets, A and B, and their top regions in one picture."""
    a, b = top_region(first["grad_cam"]), top_region(second["grad_cam"])
    rgb = Means.pooled([first, second])["pixels"] / 255 / 2
    for region, colour in zip((a, b, a & b), _REGIONS.values(), strict=True):
        rgb[region] = colour
    regions = picture(f"{TOP} of each", rgb)

    def draw(axes: Axes) -> None:
        regions.draw(axes)
        keys = [Patch(fc=colour, ec="black", label=name) for name, colour in _REGIONS.items()]
        axes.legend(
            handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False
        )

    return [_mean_heat("A", first), _mean_heat("B", second), Panel(regions.title, draw, keyed=True)]


def _mean_heat(name: str, means: Means) -> Panel:
    grad_cam = means["grad_cam"]
    span = f"{grad_cam.min():.2f} to {grad_cam.max():.2f}"
    return heat(f"Grad-CAM of {name} ({span})", means["pixels"], grad_cam)
