import numpy as np
import pytest

from mlmc.model.cues.groups import group_sums


@pytest.mark.parametrize("groups", [1, 3, 200])
def test_few_groups_and_many_are_summed_alike(groups):
    group = np.repeat(np.arange(groups), np.arange(groups) % 3 + 1)
    vectors = np.random.default_rng(0).normal(size=(len(group), 4)).astype(np.float32)
    expected = [vectors[group == each].sum(axis=0) for each in range(groups)]
    np.testing.assert_allclose(group_sums(vectors, group), expected, atol=1e-6)
