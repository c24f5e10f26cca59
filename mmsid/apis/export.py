"""Write a model as one ONNX graph."""

from pathlib import Path
from typing import NamedTuple

from mmsid.io.atomic import write_atomically
from mmsid.io.writable import check_out
from mmsid.scoring.graph import export_graph
from mmsid.scoring.ready import ModelFile
from mmsid.scoring.restore import restore


class Exported(NamedTuple):
    """How far the graph's scores are from PyTorch's at most, and what the graph leaves out."""

    difference: float
    notes: list[str]


def export(model: str | Path, out: str | Path, overwrite: bool = False) -> Exported:
    """Export a zoo entry or a checkpoint. A graph that disagrees with PyTorch is not written."""
    out = Path(out)
    check_out(out, [".onnx"], overwrite=overwrite)
    name, path, _ = ModelFile.find(model)
    restored = restore(path)
    graph, difference = export_graph(restored, name)
    write_atomically(out, graph)
    notes = []
    if restored.card.task == "faces":
        notes.append(
            "FAC cannot be exported, since it trains on each video: the graph is the model "
            "without adaptation. It takes aligned face crops, as `mmsid faces` makes them."
        )
    if restored.card.temperature and restored.attention:
        notes.append(
            "Its thresholds were fitted with FAC. Calibrate with --no-adapt for the graph."
        )
    if resizes := [step for step in restored.card.steps if step.interpolation]:
        (height, width), how, _ = resizes[-1]
        notes.append(
            f"The graph starts after the resize: give it {width}x{height} (Pillow's {how})."
        )
    return Exported(difference, notes)
