"""What `transition` learns from: each step that the oracle takes through a document."""

from collections.abc import Sequence

import numpy as np

from mlmc.console import log
from mlmc.essays.inputs import stacked
from mlmc.essays.labels import Document
from mlmc.essays.moves import TOP, Parse, is_expressible, oracle
from mlmc.essays.training.targets import token_heads
from mlmc.model.inputs import Arrays


def trace_of(heads: Sequence[int], tags: np.ndarray) -> Arrays:
    """For each step: the parse before it, its move, and the label of the word on top."""
    parse, steps = Parse(len(heads)), []
    for move in oracle(heads):
        steps.append((parse.focus, parse.allowed, parse.depth, move))
        parse.make(move)
    focus, allowed, depths, moves = map(np.array, zip(*steps, strict=True))
    labels = tags[focus[:, TOP]]
    return {"focus": focus, "allowed": allowed, "depths": depths, "moves": moves, "labels": labels}


def traces_of(documents: Sequence[Document], tags: Sequence[np.ndarray]) -> list[Arrays]:
    trees = [token_heads(document).tolist() for document in documents]
    if beyond := sum(not is_expressible(heads) for heads in trees):
        log.info(
            f"{beyond:,} of {len(trees):,} training trees have a link that the parser's moves "
            "cannot make. It learns the rest of each."
        )
    return [trace_of(heads, numbers) for heads, numbers in zip(trees, tags, strict=True)]


def stacked_traces(traces: Sequence[Arrays]) -> Arrays:
    """The padding has depth 0, like a step with an empty stack."""
    return {name: stacked([each[name] for each in traces], np.int64) for name in traces[0]}
