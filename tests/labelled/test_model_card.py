"""The tool behind sturdy's tables, against detect on changed files, and scikit-learn."""

import runpy
import shutil
from functools import partial

import numpy as np
import pytest
import torch
from diffusers import AutoencoderKL
from PIL import Image
from sklearn.metrics import roc_auc_score

from mmsid import SIDInferencer, apis
from tests import runs


@pytest.fixture
def card(model, data, tmp_path, monkeypatch, capsys):
    """Runs the tool, and gives the first figure of each cell: by table, then by row."""
    shutil.copytree(data, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    files = sorted(path.relative_to(data) for path in data.rglob("*.png"))
    rows = [f"{p},{p.parts[1]},{p.parts[0]},camera,never_jpeg,gan" for p in files]
    (tmp_path / "m.csv").write_text("\n".join(["path,label,split,source,history,family", *rows]))
    torch.manual_seed(0)
    AutoencoderKL(
        block_out_channels=(4,), norm_num_groups=2, mid_block_add_attention=False
    ).save_pretrained("vae")
    main = runpy.run_path(str(runs.CHECKOUT / "tools/model_card.py"))["main"]
    monkeypatch.setitem(
        main.__globals__, "synthesize", partial(apis.synthesize, autoencoders="vae")
    )
    monkeypatch.setattr("sys.argv", ["tool", "m.csv", "--models", str(model), "--pairs", "pairs"])

    def run():
        main()
        tables = [table.splitlines()[2:] for table in capsys.readouterr().out.strip().split("\n\n")]
        cells = [[line.strip("| ").split(" | ") for line in table] for table in tables]
        return [{name: [float(c.split()[0]) for c in row] for name, *row in t} for t in cells]

    return run


def test_the_tables_hold_what_detect_gives_and_a_stale_pair_is_refused(card, model, tmp_path):
    aucs, verdicts, groups = card()
    detect, fake = SIDInferencer(model), np.arange(24) < 12

    def check_auc(name, rows):
        expected = 100 * roc_auc_score(fake, [row["logit"] for row in rows])
        assert aucs[name] == pytest.approx([expected], abs=0.051)

    def errors(rows):
        called = np.array([row["verdict"] == "fake" for row in rows])
        return 100 * called[~fake].mean(), 100 * (~called[fake]).mean()

    files = sorted(tmp_path.glob("test/*/*.png"))
    for name, kind, quality in (("JPEG 75", "jpg", 75), ("WebP 80", "webp", 80)):
        uploads = [tmp_path / f"{number}.{kind}" for number in range(24)]
        for file, upload in zip(files, uploads, strict=True):
            Image.open(file).save(upload, quality=quality)
        check_auc(name, rows := detect(uploads))
        assert verdicts[name] == pytest.approx([*errors(rows), 0], abs=0.051)
    check_auc("As they are", rows := detect(files))
    assert list(groups) == ["Reals, never compressed", "Fakes, gan"]
    for cells, wrong in zip(groups.values(), errors(rows), strict=True):
        assert cells == pytest.approx([12, wrong, 0], abs=0.051)
    check_auc("Reals against their round trips", detect(tmp_path / "pairs"))

    shutil.copy(files[-1], files[-2])
    with pytest.raises(SystemExit, match="the image has changed"):
        card()
