"""Text that comes with a label of its charset, as a part of a mail does. Labels are often wrong."""

import webencodings

from nextword.text.document import MARKING, UNDECODED, Document
from nextword.text.options import ReadingOptions

_SUPERSETS = {"gbk": "gb18030", "iso2022_jp": "iso2022_jp_ext"}  # as the WHATWG decodes them
_MOST_BAD = 0.25  # bad bytes, as a share of all that is not ASCII: more mean that the label is wrong


def _codec(label: str) -> str | None:
    known = webencodings.lookup(label)
    name = known.codec_info.name if known and known.name != "replacement" else label
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name)


def decode(data: bytes, label: str | None, name: str = "") -> str:
    """Hardly anything else is valid UTF-8, so that comes before the label. "us-ascii" is only a program's default."""
    for codec in ([] if data.isascii() else ["utf-8"]) + [_codec(label or "us-ascii")]:
        is_default = codec == "cp1252" and "ascii" in (label or "ascii").lower() and not data.isascii()
        text = data.decode(codec, MARKING) if codec and not is_default else UNDECODED
        beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
        is_labelled = codec == _codec(label or "")
        if text.count(UNDECODED) <= (_MOST_BAD * beyond_ascii if is_labelled else 0):
            return text.replace(UNDECODED, "\ufffd").removeprefix("\ufeff")
    return Document(name, data, ReadingOptions()).decode()
