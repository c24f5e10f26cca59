import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from mmpretrain.structures import DataSample

from mmsid.errors import InputError
from mmsid.models import SIDHead


def identity_head(num_logits, **settings):
    head = SIDHead(num_logits, num_logits, **settings)
    head.load_state_dict({"fc.weight": torch.eye(num_logits), "fc.bias": torch.zeros(num_logits)})
    return head


def labelled(labels):
    return [DataSample().set_gt_label(label) for label in labels]


logit = st.floats(-80, 80, width=32)


@given(st.lists(st.tuples(logit, logit, st.integers(0, 1)), min_size=1), st.floats(0, 0.9))
def test_two_logits_give_cross_entropy_and_softmax(rows, smoothing):
    logits, labels = torch.tensor([row[:2] for row in rows]), [row[2] for row in rows]
    head = identity_head(2, label_smoothing=smoothing)
    expected = F.cross_entropy(logits, torch.tensor(labels), label_smoothing=smoothing)
    loss = head.loss((logits,), labelled(labels))["loss"]
    torch.testing.assert_close(loss, expected, rtol=1e-5, atol=2e-5)
    scores = torch.stack([sample.pred_score for sample in head.predict((logits,))])
    torch.testing.assert_close(scores, logits.softmax(1))


def test_one_logit_gives_a_sigmoid_where_the_stock_head_gives_one():
    samples = identity_head(1).predict((torch.tensor([[-2.0], [0.0], [3.0]]),))
    fake = [sample.pred_score[1].item() for sample in samples]
    assert fake == pytest.approx([0.119203, 0.5, 0.952574], abs=1e-6)
    assert [sample.pred_label.item() for sample in samples] == [0, 0, 1]
    assert [sample.pred_logit for sample in samples] == [-2, 0, 3]


def test_prediction_keeps_what_a_sample_held():
    sample = DataSample(metainfo={"img_path": "a.png"}).set_gt_label(1)
    (found,) = identity_head(1).predict((torch.ones(1, 1, 4, 4),), [sample])
    assert (found.img_path, found.gt_label.item(), found.pred_logit) == ("a.png", 1, 1)


@pytest.mark.parametrize("label", [-1, 2])
def test_a_third_class_is_refused(label):
    with pytest.raises(InputError, match=r"0 \(real\) or 1 \(fake\)"):
        identity_head(2).loss((torch.zeros(2, 2),), labelled([0, label]))


@pytest.mark.parametrize("setting", [{"num_logits": 3}, {"label_smoothing": 1}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        SIDHead(**setting)
