"""What Project Gutenberg puts around a book."""

import re

_GUTENBERG_START = re.compile(r"\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,300}\*{0,3}")
_GUTENBERG_CREDIT = re.compile(r"\s*(?:Produced|E-?text prepared|Transcribed) (?:by|from).*(?:\n.+){0,4}(?=\n\n)|")
_GUTENBERG_END = re.compile(r"END OF TH(?:E|IS) PROJECT GUTENBERG")
_GUTENBERG_SIGN_OFF = re.compile(r"End of (?:the |this )?Project Gutenberg|\**\s*END OF TH(?:E|IS) PROJECT GUT")


def strip_gutenberg(text: str) -> str:
    """Remove Project Gutenberg's header and licence, from each book if several were joined."""
    if "GUTENBERG" not in text:
        return text
    before, *books = _GUTENBERG_START.split(text)
    if not books and not _GUTENBERG_END.search(text):
        return text
    bodies = (_GUTENBERG_SIGN_OFF.split(book, maxsplit=1)[0] for book in books or [before])
    return "\n\n".join(_GUTENBERG_CREDIT.sub("", body, count=1) for body in bodies)
