"""From records to findings. Jobs, the Python API and every command go through `extract`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from mlmc.model.analysis import Analysis, Exchange, Failure
from mlmc.model.findings import Finding, findings_of
from mlmc.model.general_response import AnswerSource, Sourced, open_points, with_general_response
from mlmc.model.sides import Sides
from mlmc.readers.record import Record
from mlmc.runtime.pipeline import Pipeline
from mlmc.runtime.tally import Tally


@dataclass(frozen=True, slots=True)
class Extraction:
    """What was found in one record. There is always at least one finding."""

    record: Record
    sourced: Sequence[Sourced]
    tallies: Counter[Tally] = field(default_factory=Counter)

    @property
    def findings(self) -> list[Finding]:
        return [each.finding for each in self.sourced]


def extract(pipeline: Pipeline, records: Sequence[Record]) -> list[Extraction]:
    """Search each rebuttal, and then the general response for the points that are still open."""
    with_general = [record for record in records if record.general_response]
    repeated = (text for each in with_general for text in (each.review, each.general_response))
    sides = Sides(pipeline.host, repeated)
    direct = _analyse(
        pipeline,
        sides,
        {
            place: Exchange(record.review, record.rebuttal)
            for place, record in enumerate(records)
            if record.error is None
        },
    )
    general = _analyse(
        pipeline,
        sides,
        {
            place: Exchange(records[place].review, text, points)
            for place, result in direct.items()
            if isinstance(result, Analysis)
            and (text := records[place].general_response)
            and (points := open_points(result))
        },
    )
    return [
        _with_language_warning(
            _extraction(
                record, direct.get(place) or Failure(record.error or ""), general.get(place)
            )
        )
        for place, record in enumerate(records)
    ]


def _analyse(
    pipeline: Pipeline, sides: Sides, exchanges: dict[int, Exchange]
) -> dict[int, Analysis | Failure]:
    return dict(zip(exchanges, pipeline.analyse(list(exchanges.values()), sides), strict=True))


def _extraction(
    record: Record, direct: Analysis | Failure, general: Analysis | Failure | None
) -> Extraction:
    tallies: Counter[Tally] = Counter()
    if isinstance(direct, Analysis):
        tallies[Tally.SENTENCES_CUT] = direct.truncated_sentences
    if isinstance(direct, Analysis) and isinstance(general, Analysis):
        sourced = with_general_response(direct, general)
        tallies[Tally.GENERAL_PAIRS] = sum(
            finding.status == "paired" and source is AnswerSource.GENERAL_RESPONSE
            for finding, source in sourced
        )
        return Extraction(record, sourced, tallies)
    findings = findings_of(direct)
    if isinstance(general, Failure):
        # The review keeps its direct answers, and each open point says what was left out.
        tallies[Tally.GENERAL_NOT_SEARCHED] = 1
        message = f"The general response was not searched. {general.message}"
        findings = [
            replace(each, message=message)
            if each.status in ("no_answer_found", "no_rebuttal")
            else each
            for each in findings
        ]
    return Extraction(record, [Sourced(each, AnswerSource.REBUTTAL) for each in findings], tallies)


def _with_language_warning(extraction: Extraction) -> Extraction:
    if not (warning := extraction.record.language_message):
        return extraction
    sourced = [
        Sourced(replace(each, message=" ".join(filter(None, (each.message, warning)))), source)
        for each, source in extraction.sourced
    ]
    return Extraction(extraction.record, sourced, extraction.tallies + Counter([Tally.NOT_ENGLISH]))
