import pytest
import timm
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

from mmsid import InputError
from mmsid.models import AdaptedViT

TINY = dict(name="test_vit", img_size=32, rank=2, layers=(1, 3))


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Ours with adapters that have moved, and timm's own model with them added to its weights."""
    torch.manual_seed(0)
    theirs = timm.create_model("test_vit", img_size=32, num_classes=0).eval()
    save_file(theirs.state_dict(), file := tmp_path_factory.mktemp("vit") / "vit.safetensors")
    ours = AdaptedViT(**TINY, pretrained=file)
    ours.init_weights()
    weights = ours.vit.state_dict()
    for name, up in weights.items():
        if name.endswith(".up"):
            assert not up.any(), "An untrained adapter changes nothing."
            layer = theirs.get_submodule(name.removesuffix(".up"))
            layer.weight.data += up.normal_() @ weights[name.removesuffix("up") + "down"]
    return ours.eval(), theirs


@given(st.integers(1, 2), st.integers(1, 3), st.integers(1, 3))
@torch.no_grad()
def test_each_tile_has_timms_tokens_in_its_own_place(pair, count, rows, columns):
    ours, theirs = pair
    x = torch.randn(count, 3, 32 * rows, 32 * columns, generator=torch.Generator().manual_seed(1))

    def tokens(tile):
        maps = theirs.forward_intermediates(tile, [1, 3], intermediates_only=True)
        return torch.cat([F.layer_norm(m.movedim(1, 3), [64]).movedim(3, 1) for m in maps], 1)

    bands = [torch.cat([tokens(t) for t in band.split(32, 3)], 3) for band in x.split(32, 2)]
    torch.testing.assert_close(ours(x)[0], torch.cat(bands, 2), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("count", [0, 2])
def test_the_adapters_and_the_norm_alone_get_gradients_even_from_no_image(device, count):
    model = AdaptedViT(**TINY).to(device).train()
    with torch.autocast(device, torch.bfloat16):
        [out] = model(torch.randn(count, 3, 64, 64, device=device))
    out.float().sum().backward()
    assert out.shape[:2] == (count, 128)
    for name, weight in model.named_parameters():
        trains = name.startswith("norm.") or name.endswith((".down", ".up"))
        assert weight.requires_grad == (weight.grad is not None) == trains, name
    assert model.norm.running_var.isfinite().all()


@pytest.mark.parametrize("bad", [{"rank": -1}, {"rank": 0.5}, {"layers": ()}, {"layers": (6,)}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(InputError, match=f"AdaptedViT: {next(iter(bad))}"):
        AdaptedViT(**TINY | bad)


def test_part_of_a_tile_is_refused():
    with pytest.raises(InputError, match="whole tiles of 32x32, not 48x32"):
        AdaptedViT(**TINY)(torch.zeros(1, 3, 32, 48))
