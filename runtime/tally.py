"""What a run counts besides its findings."""

from enum import StrEnum


class Tally(StrEnum):
    """Each value is the line of the closing summary, and the key in the output's metadata."""

    REVIEWS = "reviews"
    NOT_ENGLISH = "reviews that do not seem to be in English (see message)"
    SENTENCES_CUT = "sentences cut for the encoder"
    GENERAL_PAIRS = "pairs from a general response"
    GENERAL_NOT_SEARCHED = "general responses not searched (see message)"
    TABLES_ON_GPU = "tables run on the GPU"
    TABLE_BATCHES = "batches of tables run on the GPU"
    BATCHES_HALVED = "batches halved to fit the GPU's memory"
    SENTENCES_PAST_MEMORY = "sentences too large for the GPU's memory, run on the CPU"
    REVIEWS_PAST_MEMORY = "reviews too large for the GPU's memory, run on the CPU"
    INPUTS_PAST_MEMORY = "inputs too large for the GPU's memory, run on the CPU"
    SENTENCES_PAST_PROFILES = "sentences beyond the largest TensorRT profile, run on the CPU"
    REVIEWS_PAST_PROFILES = "reviews beyond the largest TensorRT profile, run on the CPU"
