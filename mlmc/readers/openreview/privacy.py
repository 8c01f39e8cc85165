"""Who may read a note or one of its fields. Nothing private may reach an output."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

_EVERYONE = ("everyone", "~", "(guest)")  # "~" is everyone who has a profile
_AUTHORS = re.compile(r"(?:^|[/_ ])authors?(?:/accepted)?$", re.IGNORECASE)
_REVIEWERS = re.compile(
    r"(?:^|/)(?:(?:anon|official_)?reviewers|program_committee)(?:[/_]submitted)?$", re.IGNORECASE
)
_PAPER = re.compile(r"/(?:paper|submission)(\d+)/", re.IGNORECASE)
_ANONYMOUS = re.compile(r"anonym|^$")

_CHAIRS = (
    r"(?:the_)?(?:(?:senior|area|action|associate|program|programme|meta|handling)_)*"
    r"(?:chairs?|editors?|committee|s?acs?|s?pcs?|aes?|eics?|meta_?reviewers?|organi[sz]ers?)"
)
_PRIVATE_NAME = re.compile(
    rf"(?:^|_)(?:confidential|private|(?:to|for)_{_CHAIRS}|{_CHAIRS}_only"
    r"|internal_(?:comments?|notes?|remarks?|committee))(?:_|$)"
)
_ALSO_TO_AUTHORS = re.compile(r"(?:to|for|and)_(?:the_)?authors?_and_|_and_(?:the_)?authors?$")
_REPORT = re.compile(r"issue_report|reviewer_report$|^flag_|_flag$")

# Whether a group or a profile, as `readers` lists it, includes the person in question.
Includes = Callable[[str], bool]


class Audience(NamedTuple):
    """With no `readers`, the dump does not say who may read, and so everyone may."""

    readers: Sequence[str] = ()
    nonreaders: Sequence[str] = ()

    def admits(self, includes: Includes) -> bool:
        if self.nonreaders and any(map(includes, self.nonreaders)):
            return False
        if not self.readers or "everyone" in self.readers:
            return True
        return any(name.lower() in _EVERYONE or includes(name) for name in self.readers)


class Authors:
    """The authors of one paper: their group, and the names and profiles that it lists."""

    def __init__(self, listed: Iterable[str] = ()) -> None:
        listed = [name for name in listed if not is_anonymous(name)]
        self._profiles = {name for name in listed if name.startswith("~")}
        self._names = {_letters(name) for name in listed if not name.startswith("~")}
        self._profile_names = set(map(_letters, self._profiles))

    def include(self, name: str) -> bool:
        if is_authors_group(name) or name in self._profiles:
            return True
        # Another person's profile may differ from an author's in its number alone.
        letters = _letters(name)
        if letters in self._profile_names:
            return not name.startswith("~")
        return letters in self._names


def is_anonymous(name: str) -> bool:
    """Whether a name is missing, or one that anyone may sign with."""
    return _ANONYMOUS.search(_letters(name)) is not None


@lru_cache(maxsize=4096)
def is_authors_group(name: str) -> bool:
    return _AUTHORS.search(name) is not None


def reviewer(signature: str) -> Includes:
    """The test for the reviewer who signs so."""

    def includes(name: str) -> bool:
        papers = {match[1] for each in (name, signature) if (match := _PAPER.search(each))}
        is_same = name.rpartition("/")[2] == signature.rpartition("/")[2]
        return len(papers) < 2 and (is_same or _REVIEWERS.search(name) is not None)

    return includes


@lru_cache(maxsize=4096)
def is_private_name(name: str) -> bool:
    """Whether the plain name of a field says that it is for chairs only."""
    return _PRIVATE_NAME.search(name) is not None and not _ALSO_TO_AUTHORS.search(name)


def is_confidential(invitations: Collection[str]) -> bool:
    """From the plain endings of a comment's invitations."""
    return any(map(_is_confidential, invitations))


@lru_cache(maxsize=4096)
def _is_confidential(invitation: str) -> bool:
    return is_private_name(invitation) or _REPORT.search(invitation) is not None


@lru_cache(maxsize=4096)
def _letters(name: str) -> str:
    """The same for "Ada Byron" and "~Ada_Byron1"."""
    return "".join(filter(str.isalpha, name.casefold()))
