"""One OpenReview note, in the shape that every dump is brought to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

from mlmc.readers.formats.cells import as_label
from mlmc.readers.openreview.forms import comment_fields
from mlmc.readers.openreview.kinds import Kind
from mlmc.readers.openreview.privacy import Audience, Includes, is_private_name


class Origin(IntEnum):
    """Where a note was found. Of two with the same id, the higher one counts."""

    WRAPPING = 0  # made from what a crawler wrote around the notes
    REVISION = 1
    NOTE = 2


@dataclass(frozen=True, kw_only=True)
class Note:
    id: str
    forum: str | None
    replyto: str | None
    kind: Kind
    origin: Origin = Origin.NOTE
    signature: str = ""
    created: float = 0  # seconds; 0 if unknown
    modified: float = 0
    deleted: bool = False
    confidential: bool = False  # by its invitation
    audience: Audience = field(default_factory=Audience)
    field_audiences: Mapping[str, Audience] = field(default_factory=dict)
    direct_replies_only: bool = False  # whether it came with `directReplies` and no `replies`
    content: Mapping[str, Any]  # under plain names
    columns: Mapping[str, Any]  # what else the row held, such as the venue

    @cached_property
    def title(self) -> str:
        return as_label(self.content.get("title")) or ""

    @cached_property
    def text(self) -> str:
        """What a comment says."""
        names = () if self.deleted else comment_fields(self.content)
        return "\n\n".join(as_label(self.content[name]) or "" for name in names)

    def private_fields(self, reader: Includes) -> list[str]:
        if not self.field_audiences:
            return list(filter(is_private_name, self.content))
        return [
            name
            for name in self.content
            if is_private_name(name)
            or (name in self.field_audiences and not self.field_audiences[name].admits(reader))
        ]

    def as_read_by(self, reader: Includes) -> "Note":
        """Without the fields that this reader may not see."""
        private = self.private_fields(reader)
        if not private and not any(map(is_private_name, self.columns)):
            return self
        # Some dumps repeat a field, or the whole content, in a column of another name.
        texts = [text for name in private if len(text := as_label(self.content[name]) or "") > 20]
        return replace(
            self,
            content={name: value for name, value in self.content.items() if name not in private},
            columns={
                name: cell
                for name, cell in self.columns.items()
                if not (name in private or is_private_name(name) or _repeats(cell or "", texts))
            },
        )


def _repeats(cell: str, texts: list[str]) -> bool:
    return bool(texts) and (cell.startswith("{") or any(text in cell for text in texts))
