"""How a message starts in an export that is plain text. A time stamp is known by its shape, in any locale."""

_MARKS = "[\u200e\u200f\u202a-\u202e]{0,3}"  # of direction
_DATE = rf"\d{{1,4}}{_MARKS}[./年년-]\s?(?:\d{{1,2}}|[^\W\d]{{3,4}}){_MARKS}[./月월-]\s?\d{{1,4}}"
_TIME = r"\d{1,2}(?:[:.]| h )\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\d\n\t\[\]:]{0,16}?"  # such as "à", "klo", "오후" or "nachm."
_DATE_AND_TIME = rf"(?:{_DATE}(?!\d){_WORDS}{_TIME}|{_WORDS}{_TIME}(?!\d){_WORDS}{_DATE}){_WORDS}"

WHATSAPP_STAMP = rf"{_MARKS}(?:\[{_MARKS}{_DATE_AND_TIME}\]|(?=\d){_DATE_AND_TIME}[^\S\n][-–])[^\S\n]"
# A colon within quotation marks ends no name: a notice may quote a group's.
WHATSAPP_SENDER = r"((?:[^:\n\"“«„]|[\"“«„][^:\n\"“”»]*[\"“”»]){1,60}):(?!//)[^\S\n]?"
DISCORD_START = rf"\[{_DATE_AND_TIME}\] ([^\n]{{1,60}}?)(?: \(pinned\))?$"
LINE_START = rf"{_WORDS}{_TIME}{_WORDS}\t(?:([^\t\n]*)\t)?"
LINE_DAY = rf"[^\d\n]{{0,12}}{_DATE}[^\d\n]{{0,12}}"
_WITH_SECONDS = r"(?=.{0,40}\d:\d\d:\d\d)"  # unlike a time that a person types
_QQ_ACCOUNT = r"\((\d{4,})\)|<([^<>\n]+@[^<>\n]+)>"
QQ_START = rf"{_WITH_SECONDS}{_DATE_AND_TIME} (?:【[^】\n]*】)?([^\n]{{0,60}}?)(?:{_QQ_ACCOUNT})?$"
