"""The moves of `transition`, its oracle, and its two ways of running the stepper."""

from copy import deepcopy
from itertools import product

import numpy as np
import pytest
import torch

from mlmc.console import logging_to_stderr
from mlmc.essays.config import EssayConfig
from mlmc.essays.conll import read_corpus
from mlmc.essays.decoding import from_tree
from mlmc.essays.greedy import greedy_trees
from mlmc.essays.moves import Move, Parse, is_expressible, oracle
from mlmc.essays.nn.stepper import Stepper
from mlmc.essays.training.targets import token_heads, token_labels
from mlmc.essays.training.traces import stacked_traces, trace_of, traces_of
from mlmc.runtime.backends.torch_backend import TorchBackend
from tests.essays.corpus import conll

WIDTH, LSTM_WIDTH, LABELS = 6, 4, 3


def rebuilt(heads):
    parse = Parse(len(heads))
    for move in oracle(heads):
        assert parse.allowed[move]
        parse.make(move)
    assert not any(parse.allowed)
    return parse.heads


def reachable(parse):
    """The trees that any sequence of allowed moves can build."""
    if not any(parse.allowed):
        yield tuple(parse.heads)
    for move in (move for move in Move if parse.allowed[move]):
        following = deepcopy(parse)
        following.make(move)
        yield from reachable(following)


def is_forest(heads):
    ends = heads
    for _ in heads:
        ends = [heads[end] for end in ends]
    return all(heads[end] == end for end in ends)


@pytest.mark.parametrize("length", range(1, 6))
def test_the_oracle_rebuilds_exactly_the_trees_that_some_moves_can_build(length):
    possible = set(reachable(Parse(length)))
    assert all(map(is_forest, possible))
    for heads in filter(is_forest, product(range(length), repeat=length)):
        found = rebuilt(heads)
        assert (tuple(found) == heads) == (heads in possible) == is_expressible(heads)
        assert all(head in (heads[word], word) for word, head in enumerate(found))


@pytest.mark.parametrize(("level", "beyond"), [("paragraph", 53), ("essay", 51)])
def test_the_oracle_rebuilds_the_training_trees(data_folder, level, beyond):
    missed = 0
    for document in read_corpus(data_folder / f"essays/{level}-level/train.dat").documents:
        heads = token_heads(document).tolist()
        found = rebuilt(heads)
        if found == heads:
            result = from_tree(found, range(len(found)), token_labels(document, "transition"))
            assert (result.components, result.changes) == (document.components, [])
        else:
            assert all(head in (heads[word], word) for word, head in enumerate(found))
            missed += 1
    assert missed == beyond


def test_training_says_how_many_trees_are_beyond_the_moves(tmp_path, capsys):
    # The first has crossing arcs. In the second, a claim parts a premise from its support.
    chain = "B-Claim:For B-Premise:-1:Support I-Premise:-1:Support O B-Premise:-1:Support"
    around = "B-Premise:1:Support B-Claim:For B-Premise:-2:Support"
    (tmp_path / "train.dat").write_text(conll(chain, around))
    documents = read_corpus(tmp_path / "train.dat").documents
    with logging_to_stderr():
        traces = traces_of(documents, [np.zeros(len(each.words), int) for each in documents])
    assert "1 of 2 training trees" in capsys.readouterr().err
    assert Move.THIRD in traces[0]["moves"]


def test_all_steps_at_once_score_as_the_greedy_parser_s_single_steps_do():
    torch.manual_seed(0)
    random, lengths = np.random.default_rng(0), [9, 1, 30, 14]
    stepper = Stepper(EssayConfig(width=WIDTH, table_width=LSTM_WIDTH), LABELS)
    outputs = {"stepper": ("moves", "labels", "stack", "history")}
    backend = TorchBackend({"stepper": stepper}, outputs, "cpu")
    states = random.normal(size=(len(lengths), max(lengths), WIDTH)).astype(np.float32)

    def any_scores(inputs):
        moves = random.normal([1.5, 0, 0, 0.5, 0.5], size=(len(inputs["move"]), len(Move)))
        labels = random.normal(size=(len(moves), LABELS))
        return backend.run("stepper", inputs) | {"moves": moves, "labels": labels}

    trees = greedy_trees(any_scores, states, lengths, LSTM_WIDTH)
    assert [len(heads) for heads, _ in trees if is_forest(heads)] == lengths
    steps = stacked_traces([trace_of(heads, np.array(tags)) for heads, tags in trees])
    assert set(steps["moves"].flat) == set(Move) and steps["depths"].max() > 5
    single = np.zeros((*steps["moves"].shape, len(Move) + LABELS), np.float32)
    numbers = iter(range(single.shape[1]))

    def as_the_oracle(inputs):
        number, scores = next(numbers), backend.run("stepper", inputs)
        rows = 2 * np.array(lengths) > number
        single[rows, number] = np.hstack([scores["moves"], scores["labels"]])
        counts = {"moves": len(Move), "labels": LABELS}
        return scores | {name: np.eye(n)[steps[name][rows, number]] for name, n in counts.items()}

    assert greedy_trees(as_the_oracle, states, lengths, LSTM_WIDTH) == trees
    known = {name: torch.tensor(array) for name, array in steps.items() if name != "allowed"}
    with torch.no_grad():
        together = torch.cat(stepper.along(torch.tensor(states), **known), dim=1)
    np.testing.assert_allclose(together, single[steps["depths"] > 0], atol=1e-6)
