import numpy as np

from mlmc.model.batching import Budget, sentence_batches, skewed_cells, table_batches
from mlmc.runtime.backends.base import CPU_TRANSFORMER_BUDGET

BUDGET = Budget(tokens=500, cells=20_000, steps_per_doubling=4)


def test_every_sentence_is_in_one_batch_within_the_budget():
    lengths = np.random.default_rng(0).integers(1, 101, 400)
    batches = list(sentence_batches(lengths, 100, BUDGET))
    assert sorted(np.concatenate([members for members, _ in batches])) == list(range(400))
    for members, width in batches:
        assert lengths[members].max() <= width <= 100
        assert len(members) * width <= BUDGET.tokens


def test_every_table_is_in_one_batch_within_the_budget_or_alone():
    shapes = [tuple(pair) for pair in np.random.default_rng(0).integers(1, 60, (300, 2)).tolist()]
    shapes += [(2_000, 125), (500, 500), (1, 2_000)]
    batches = list(table_batches(shapes, BUDGET))
    assert sorted(member for members, _ in batches for member in members) == list(range(303))
    for members, shape in batches:
        assert (np.array(shapes)[members] <= shape).all()
        assert len(members) * skewed_cells(shape) <= BUDGET.cells or shapes[members[0]] == shape


def test_a_transformer_s_sentences_are_padded_by_a_sixteenth_at_most():
    lengths = np.arange(1, 201)
    for members, width in sentence_batches(lengths, 200, CPU_TRANSFORMER_BUDGET):
        assert width - lengths[members].min() <= lengths[members].min() / 16
