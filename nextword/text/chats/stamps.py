"""How a message starts in an export that is plain text. A time stamp is known by its shape, in any locale."""

_MARKS = "[\u200e\u200f\u202a-\u202e]{0,3}"  # of direction
_DATE = rf"\d{{1,4}}{_MARKS}[./年년-]\s?(?:\d{{1,2}}|[^\W\d]{{3,4}}){_MARKS}[./月월-]\s?\d{{1,4}}"
_TIME = r"\d{1,2}(?:[:.]| h )\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d\n\t\[\]:]{0,16}?"  # such as "à", "klo", "오후" or "nachm."
_DATE_AND_TIME = rf"(?:{_DATE}(?!\d){_WORDS}{_TIME}|{_WORDS}{_TIME}(?!\d){_WORDS}{_DATE}){_WORDS}"

WHATSAPP_STAMP = rf"{_MARKS}(?:\[{_MARKS}{_DATE_AND_TIME}\]|(?=\d){_DATE_AND_TIME}[^\S\n][-–])[^\S\n]"
WHATSAPP_SENDER = r"([^:\n\"“«„]{1,60}):(?!//)[^\S\n]?"  # a notice may quote a group's name that has a colon
DISCORD_START = rf"\[{_DATE_AND_TIME}\] ([^\n]{{1,60}}?)(?: \(pinned\))?$"
LINE_START = rf"{_WORDS}{_TIME}{_WORDS}\t(?:([^\t\n]*)\t)?"
LINE_DAY = rf"[^\d\n]{{0,12}}{_DATE}[^\d\n]{{0,12}}"
QQ_START = rf"{_DATE_AND_TIME} (?:【[^】\n]*】)?([^\n]{{0,60}}?)(?:\((\d{{4,}})\)|<([^<>\n]+@[^<>\n]+)>)?$"
