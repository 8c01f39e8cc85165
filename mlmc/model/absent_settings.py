"""What each setting means when the manifest of a checkpoint or a bundle leaves it out.

These values belong to the format, and have nothing to do with the defaults of `Config`.
Never change one, because models that are already stored depend on it. For a new setting, add a
line with the value that gives the behaviour from before the setting existed.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

_VERSION_1 = {
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "token_vectors": "static",
    "sentence_vector": "pooled",
    "max_tokens": 128,
    "vocabulary_size": 20000,
    "static_width": 192,
    "token_width": 48,
    "sentence_cues": True,
    "cell_cues": True,
    "system": "mlmc",
    "crossing": "multi",
    "layers": 2,
    "sentence_width": 96,
    "table_width": 64,
    "share_lstm": True,
    "cross_update": True,
    "residual_lstm": True,
    "table_maximum": True,
    "match_heads": 4,
    "share_crf": True,
    "begin_bias": 1.0,
    "pair_head": "mlp",
    "pair_width": 32,
    "pairing": "scored",
    "pair_weight": 0.2,
    "attention_weight": 0.5,
    "attention_decay": 0.9,
    "epochs": 12,
    "batch_size": 8,
    "learning_rate": 0.002,
    "encoder_learning_rate": 2e-05,
    "schedule": "linear",
    "weight_decay": 0.01,
    "averaging": 0.99,
    "dropout": 0.35,
    "table_dropout": 0.0,
    "embedding_dropout": 0.5,
    "input_dropout": 0.1,
    "augment": 0.5,
    "markdown": 0.15,
    "notes_per_epoch": 400,
    "markers_outside": True,
    "final_share": 0.25,
    "seed": 0,
}
# Version 1 did not have these, so its manifests all lack them.
ADDED_IN_VERSION_2 = {
    "splitting": "plain",
    "break_marks": False,
    "corpus_width": 0,
    "cue_set": 1,
    "closing_lstm": False,
    "point_bias": 0.0,
    "point_heads": False,
    "open_weight": 0.0,
    "category_weight": 0.0,
    "one_line": 0.0,
    "drop_answers": 0.0,
    "cropped_epochs": 0,
    "rr_per_epoch": 0,
    "letters_per_epoch": 0,
}

# By format version.
ABSENT_SETTINGS: Mapping[int, Mapping[str, Any]] = dict.fromkeys(
    (1, 2), MappingProxyType(_VERSION_1 | ADDED_IN_VERSION_2)
)
