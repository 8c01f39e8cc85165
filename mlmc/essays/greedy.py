"""Greedy parsing for `transition`: a graph scores each move, and the host makes it."""

from collections.abc import Callable, Sequence

import numpy as np

from mlmc.essays.moves import NO_WORD, SECOND, TOP, Move, Parse
from mlmc.model.inputs import Arrays


def greedy_trees(
    step: Callable[[Arrays], Arrays], states: np.ndarray, lengths: Sequence[int], lstm_width: int
) -> list[tuple[list[int], list[int]]]:
    """The head and the label's number for each word of each document, from `states` [B, N, width].

    The documents move in step, so that one call of `step` serves all that are not finished.
    """
    count, size = states.shape[:2]
    # The extra last word, which the index `NO_WORD` finds, stays zero.
    words = np.pad(states, ((0, 0), (0, 1), (0, 0)))
    stacks = np.zeros((count, size + 1, 2 * lstm_width), np.float32)
    histories = np.zeros((count, 2 * lstm_width), np.float32)
    moves, labels = np.full(count, Move.SHIFT, np.int32), np.zeros(count, np.int32)
    tags = np.zeros((count, size + 1), np.int32)
    parses, steps = [Parse(length) for length in lengths], 2 * np.array(lengths)

    for number in range(steps.max()):
        rows = np.flatnonzero(steps > number)
        running = [parses[row] for row in rows]
        focus = np.array([parse.focus for parse in running])
        scores = step(
            {
                "focus": words[rows[:, None], focus],
                "under": stacks[rows, focus[:, SECOND]],
                "earlier": histories[rows],
                "move": moves[rows],
                "label": labels[rows],
            }
        )
        stacks[rows, focus[:, TOP]], histories[rows] = scores["stack"], scores["history"]
        stacks[:, NO_WORD] = 0
        allowed = [parse.allowed for parse in running]
        moves[rows] = np.where(allowed, scores["moves"], -np.inf).argmax(axis=1)
        # The last label that a word is given is the one of the move that pops it.
        labels[rows] = tags[rows, focus[:, TOP]] = scores["labels"].argmax(axis=1)
        for parse, move in zip(running, moves[rows].tolist(), strict=True):
            parse.make(Move(move))
    return [
        (parse.heads, row[: len(parse.heads)])
        for parse, row in zip(parses, tags.tolist(), strict=True)
    ]
