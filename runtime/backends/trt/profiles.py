"""Optimisation profiles: the ranges of shapes that an engine is built for."""

from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from mlmc.errors import InputError
from mlmc.model.batching import rounded_up
from mlmc.model.bundle import AXES, ENCODER, TABLE
from mlmc.model.inputs import Arrays
from mlmc.runtime.backends.base import GPU_BUDGET
from mlmc.text.limits import MAX_CELLS, MAX_SENTENCES

# The largest size of each of a graph's `PROFILE_AXES`. The smallest is always 1.
Profile = tuple[int, ...]
Profiles = Mapping[str, Sequence[Profile]]

PROFILE_AXES = {ENCODER: ("sentences", "tokens"), TABLE: ("batch", "rows", "columns")}

_FORMS = {ENCODER: "SENTENCESxTOKENS, such as 256x128", TABLE: "REVIEWSxIxJ, such as 32x64x64"}
# The inputs that hold lengths, and the axis that each measures.
_LENGTHS = {"lengths": "tokens", "review_lengths": "rows", "rebuttal_lengths": "columns"}
_SHORT_SENTENCE = 32
# These hold 63%, 96% and all of 724 reviews from RR's v1 dev and test files.
_TABLE_PROFILES = [(64, 32, 32), (32, 64, 64), (4, 256, 256)]


def default_profiles(max_tokens: int) -> Profiles:
    widths = sorted({min(_SHORT_SENTENCE, max_tokens), max_tokens})
    encoder = [(max(1, GPU_BUDGET.tokens // width), width) for width in widths]
    return {ENCODER: encoder, TABLE: _TABLE_PROFILES}


def parse_profiles(graph: str, texts: Sequence[str], max_tokens: int) -> list[Profile]:
    """Sizes go up to the next that batches are padded to, so that what the user named fits."""
    profiles = set()
    for text in texts:
        parts = text.lower().replace("×", "x").split("x")
        is_sizes = all(part.isdecimal() and len(part) < 7 and int(part) for part in parts)
        if not is_sizes or len(parts) != len(PROFILE_AXES[graph]):
            raise InputError(f"--{graph}-profile takes {_FORMS[graph]}, but got '{text}'.")
        batch, *sizes = map(int, parts)
        limit = max_tokens if graph == ENCODER else _padded(MAX_SENTENCES)
        profiles.add((batch, *(min(_padded(size), limit) for size in sizes)))
    return sorted(profiles, key=lambda profile: (prod(profile[1:]), profile))


def _padded(size: int) -> int:
    return rounded_up(size, GPU_BUDGET)


def tuned_for(profile: Profile) -> Profile:
    """Padding makes the largest sizes the commonest, and a batch is seldom full."""
    return (-(-profile[0] // 2), *profile[1:])


def sizes_of(graph: str, inputs: Arrays) -> Profile:
    sizes = {
        axis: size
        for name, array in inputs.items()
        for axis, size in zip(AXES[name], array.shape, strict=False)
    }
    return tuple(sizes[axis] for axis in PROFILE_AXES[graph])


def largest_inputs(graph: str, profile: Profile, sample: Arrays) -> Arrays:
    """A batch of one at the profile's largest sizes, made by repeating the first of `sample`."""
    largest = list(profile[1:])
    # No review has a larger table, and the CPU would need too much memory to check one.
    while graph == TABLE and prod(largest) > MAX_CELLS:
        largest[largest.index(max(largest))] //= 2
    sizes = dict(zip(PROFILE_AXES[graph], (1, *largest), strict=True))
    inputs = {}
    for name, array in sample.items():
        places = (np.arange(sizes[axis]) % array.shape[n] for n, axis in enumerate(AXES[name]))
        inputs[name] = array[np.ix_(*places)]
        if name in _LENGTHS:
            inputs[name][:] = sizes[_LENGTHS[name]]
    return inputs


def holds(profile: Profile, sizes: Profile) -> bool:
    """Whatever the batch, which can be cut into pieces."""
    return all(size <= largest for size, largest in zip(sizes[1:], profile[1:], strict=True))


def choose_profile(profiles: Sequence[Profile], sizes: Profile) -> int | None:
    """The tightest that holds these sizes; of equals, the one that takes the fewest pieces."""
    ranked = [
        (prod(profile[1:]), -(-sizes[0] // profile[0]), profile[0], index)
        for index, profile in enumerate(profiles)
        if holds(profile, sizes)
    ]
    return min(ranked)[-1] if ranked else None


def as_text(profiles: Sequence[Profile]) -> str:
    return ", ".join("x".join(map(str, profile)) for profile in profiles)
