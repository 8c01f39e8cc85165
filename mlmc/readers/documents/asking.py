"""Whether a text asks for something. Each test suits the mistake that its caller can afford."""

import re

_MARKS = r"\?|\b(?:please|should|must)\b"
_PLAIN_REQUEST = re.compile(
    rf"{_MARKS}"
    r"|^(?:add|clarify|compare|discuss|explain|fix|include|provide|remove|report|shorten|show)\b",
    re.IGNORECASE,
)
_POSSIBLE_REQUEST = re.compile(
    rf"{_MARKS}|\b(?:needs?|concerns?|however|but|lacks?|unclear|missing|requir\w+"
    r"|ask\w*|suggest\w*|recommend\w*|add|address\w*|clarif\w+|shorten)\b",
    re.IGNORECASE,
)


def plainly_asks(text: str) -> bool:
    """In doubt it does not, since a check fails on such a text that nothing answers."""
    return _PLAIN_REQUEST.search(text) is not None


def may_ask(text: str) -> bool:
    """In doubt it does, since other text may be set aside as boilerplate."""
    return _POSSIBLE_REQUEST.search(text) is not None
