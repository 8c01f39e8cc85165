"""Records with a general response, which several of them share."""

import pytest

from mlmc.model import sides
from mlmc.model.bundle import ENCODER
from mlmc.readers.record import Record
from mlmc.runtime.extraction import extract
from mlmc.runtime.options import RunOptions
from mlmc.runtime.pipeline import Pipeline
from mlmc.text.passage import Passage
from tests.corpus import quoting_review

GENERAL = quoting_review(0)[1]
RECORDS = [Record(review=quoting_review(n)[0], general_response=GENERAL) for n in range(3)]


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline.open(RunOptions(backend="cpu"))


def test_each_text_is_encoded_once(pipeline, monkeypatch):
    encoded, run = [], pipeline.backend.run

    def counting(graph, inputs):
        encoded.extend(inputs["lengths"] if graph == ENCODER else ())
        return run(graph, inputs)

    monkeypatch.setattr(pipeline.backend, "run", counting)
    extract(pipeline, RECORDS)
    restore = pipeline.host.config.restores_layout
    of_reviews = {s for each in RECORDS for s in Passage.of(each.review, restore=restore).sentences}
    of_general, blank_rebuttal = set(Passage.of(GENERAL, restore=restore).sentences), 1
    assert len(encoded) == len(of_reviews) + blank_rebuttal + len(of_general)


def test_findings_are_the_same_to_the_last_bit_with_nothing_kept(pipeline, monkeypatch):
    shared = extract(pipeline, RECORDS)
    assert any(finding.status == "paired" for each in shared for finding in each.findings)
    monkeypatch.setattr(sides, "_MOST_KEPT_SENTENCES", 0)
    assert extract(pipeline, RECORDS) == shared
