"""The transition system of `transition`, and its static oracle.

It is arc-hybrid: each word is shifted onto the stack once, and leaves it when it gets its head, so
N words take 2N moves. Two additions suit the trees of essays, whose arcs nearly always cross. The
top word may go to the root at any time, and it may reach past its neighbour on the stack.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum


class Move(IntEnum):
    """Every move but `SHIFT` pops the top word, and is named after the head that it gives it.

    Stored networks score the moves in this order.
    """

    SHIFT = 0
    ROOT = 1
    NEXT = 2  # the first word of the buffer
    SECOND = 3  # the word under the top of the stack
    THIRD = 4


NO_WORD = -1
# The words that the network sees, in the order of `Parse.focus`.
TOP, SECOND, THIRD, NEXT = FOCUS = range(4)
_EMPTY_STACK = (NO_WORD,) * 3
_HEAD_OF = {Move.ROOT: TOP, Move.NEXT: NEXT, Move.SECOND: SECOND, Move.THIRD: THIRD}


class Parse:
    """The stack, the buffer and the arcs so far. A word that is its own head is a root."""

    def __init__(self, length: int) -> None:
        self.heads = [NO_WORD] * length
        self.shifted = 0
        self._stack = list(_EMPTY_STACK)

    @property
    def depth(self) -> int:
        return len(self._stack) - len(_EMPTY_STACK)

    @property
    def focus(self) -> tuple[int, int, int, int]:
        """The three top words of the stack and the first of the buffer, or `NO_WORD`."""
        following = self.shifted if self.shifted < len(self.heads) else NO_WORD
        return self._stack[-1], self._stack[-2], self._stack[-3], following

    @property
    def allowed(self) -> list[bool]:
        """Whether each `Move` can be made. None can when the parse is complete."""
        top, second, third, following = (word != NO_WORD for word in self.focus)
        return [following, top, top and following, second, third]

    def make(self, move: Move) -> None:
        if move == Move.SHIFT:
            self._stack.append(self.shifted)
            self.shifted += 1
        else:
            head = self.focus[_HEAD_OF[move]]
            self.heads[self._stack.pop()] = head


def oracle(heads: Sequence[int]) -> Iterator[Move]:
    """The moves that build the tree `heads`. A word that cannot reach its head goes to the root."""
    # A word stays on the stack until the words before this one have been shifted.
    waits_for = list(heads)
    for word, head in enumerate(heads):
        waits_for[head] = max(waits_for[head], word + 1)

    parse = Parse(len(heads))
    for _ in range(2 * len(heads)):
        focus = parse.focus
        top = focus[TOP]
        if top == NO_WORD or parse.shifted < waits_for[top]:
            move = Move.SHIFT
        else:
            reaching = (move for move, place in _HEAD_OF.items() if focus[place] == heads[top])
            move = next(reaching, Move.ROOT)
        yield move
        parse.make(move)


def is_expressible(heads: Sequence[int]) -> bool:
    parse = Parse(len(heads))
    for move in oracle(heads):
        parse.make(move)
    return parse.heads == list(heads)
