import pytest
import torch

from mlmc.essays.nn.crf import LongCRF
from mlmc.nn.lstm import mask_of


@pytest.mark.parametrize("lengths", [(1,), (4, 1, 9, 9), (400, 3)])
def test_the_loss_and_its_gradients_are_those_of_pytorch_crf(lengths):
    torch.manual_seed(0)
    crf, shape = LongCRF(5).double(), (len(lengths), max(lengths))
    for scores in crf.parameters():
        scores.data.normal_(std=5)
    emissions = (20 * torch.randn(*shape, 5, dtype=torch.float64)).requires_grad_()
    inputs = emissions, torch.randint(5, shape), mask_of(torch.tensor(lengths), shape[1])
    found, wanted = (
        (
            loss,
            *torch.autograd.grad(3 * loss, [emissions, *crf.parameters()], materialize_grads=True),
        )
        for loss in (crf.loss(*inputs), -crf(*inputs))
    )
    torch.testing.assert_close(found, wanted)
