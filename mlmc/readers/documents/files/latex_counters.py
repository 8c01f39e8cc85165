"""LaTeX's counters, with which letters number their comments."""

import re
from collections import Counter
from collections.abc import Sequence


class Counters:
    def __init__(self) -> None:
        self.values: Counter[str] = Counter()
        self._within: dict[str, str] = {}  # the counter that resets each counter

    def change(self, command: str, arguments: Sequence[str]) -> None:
        """Any command but `newcounter` and `setcounter` steps the counter."""
        counter, last = arguments[0], arguments[-1]
        if command == "newcounter":
            self.values[counter], self._within[counter] = 0, last
        elif command == "setcounter":
            self.values[counter] = int(last) if re.fullmatch(r"\d{1,6}", last) else 0
        else:
            self.values[counter] += 1
            for inner in (each for each, outer in self._within.items() if outer == counter):
                self.values[inner] = 0
