"""What every back end offers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator

from mlmc.model.batching import Budget, Shape, tables_a_batch
from mlmc.model.inputs import Arrays
from mlmc.runtime.tally import Tally

# A batch of sentences stays in a core's cache. Each table runs alone and unpadded, which on a CPU
# is as fast as batching, and keeps every bit of a score independent of the neighbours.
CPU_BUDGET = Budget(tokens=2_048, cells=0, steps_per_doubling=4, smallest_step=4)
# A transformer spends so long on each token that even a little padding costs more than a call.
CPU_TRANSFORMER_BUDGET = Budget(tokens=384, cells=0, steps_per_doubling=16, smallest_step=1)
GPU_BUDGET = Budget(tokens=32_768, cells=400_000, steps_per_doubling=1)


class Backend(ABC):
    """Runs a model's graphs on named arrays. Axis 0 of every input and output is the batch."""

    name: str
    budget: Budget

    def __init__(self) -> None:
        self.counters: Counter[Tally] = Counter()

    @abstractmethod
    def run(self, graph: str, inputs: Arrays) -> Arrays:
        """The outputs belong to the caller. Safe to call from several threads."""

    def run_all(self, graph: str, batches: Iterable[Arrays]) -> Iterator[Arrays]:
        """Outputs in order. A GPU back end may make the next batch while this one runs."""
        return (self.run(graph, inputs) for inputs in batches)

    def most_tables(self, shape: Shape) -> int:
        """How many tables of this padded shape make a full batch."""
        return tables_a_batch(shape, self.budget)
