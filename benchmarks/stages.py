"""Where one core's time goes in the pipeline, and how much of its arithmetic is padding."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.flop_counter import FlopCounterMode

from mlmc.model import inputs
from mlmc.model.analysis import Exchange, Failure
from mlmc.model.batching import skewed_cells
from mlmc.model.bundle import ENCODER
from mlmc.model.findings import findings_of
from mlmc.model.inputs import Arrays
from mlmc.runtime import pipeline
from mlmc.runtime.options import RunOptions
from mlmc.text import passage
from mlmc.text.tokens import SentenceTokenizer

_CHUNK = 64  # as in `mlmc batch`
_HOST_STAGES = {
    "Restoring layout": (passage, "restored"),
    "Splitting": (passage, "sentence_bounds"),
    "Tokens": (SentenceTokenizer, "__call__"),
    "Layout cues": (inputs, "layouts_of"),
    "Cell cues": (inputs, "cues_of"),
    "Decoding": (pipeline, "decode"),
}


@dataclass(frozen=True, slots=True)
class Profile:
    seconds: dict[str, float]  # by stage
    token_padding: float  # the share of encoded tokens that are padding
    cell_padding: float  # the share of the skewed table's cells that are


def profile(model: Path | None, exchanges: Sequence[Exchange]) -> Profile:
    runner = pipeline.Pipeline.open(RunOptions(model, "cpu", threads=1))
    seconds: dict[str, float] = dict.fromkeys([*_HOST_STAGES, "Encoder", "Table"], 0.0)
    sizes: Counter[str] = Counter()

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            started = time.process_time()
            result = function(*arguments, **options)
            seconds[stage] += time.process_time() - started
            return result

        return call

    def run(graph: str, arrays: Arrays, run: Any = runner.backend.run) -> Arrays:
        sizes.update(_sizes(graph, arrays))
        return timed(graph.title(), run)(graph, arrays)

    with ExitStack() as patches, threadpool_limits(1):
        patches.enter_context(patch.object(runner.backend, "run", run))
        for stage, (owner, name) in _HOST_STAGES.items():
            patches.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        started = time.process_time()
        for start in range(0, len(exchanges), _CHUNK):
            for result in runner.analyse(exchanges[start : start + _CHUNK]):
                if isinstance(result, Failure):
                    raise RuntimeError(f"A review failed, so its time means nothing: {result}")
                findings_of(result)
        seconds["Other"] = time.process_time() - started - sum(seconds.values())
    return Profile(
        seconds,
        1 - sizes["tokens"] / sizes["padded tokens"],
        1 - sizes["cells"] / sizes["skewed cells"],
    )


def _sizes(graph: str, arrays: Arrays) -> dict[str, int]:
    if graph == ENCODER:
        return {"tokens": int(arrays["lengths"].sum()), "padded tokens": arrays["token_ids"].size}
    batch, rows = arrays["review_states"].shape[:2]
    return {
        "cells": int(np.dot(arrays["review_lengths"], arrays["rebuttal_lengths"])),
        "skewed cells": batch * skewed_cells((rows, arrays["rebuttal_states"].shape[1])),
    }


def operations(checkpoint: Path | None, exchanges: Sequence[Exchange]) -> int:
    """In the network's matrix products, as torch counts them. Padded tokens count; cells do not."""
    runner = pipeline.Pipeline.open(RunOptions(checkpoint, "torch"))
    # The counter cannot see into oneDNN's LSTM.
    with (
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        FlopCounterMode(display=False) as counter,
    ):
        runner.analyse(exchanges)
    return counter.get_total_flops()
