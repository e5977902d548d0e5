"""Subtitles and captions."""

import html
import io
import re

from nextword.interface.messages import message
from nextword.text.document import Document
from nextword.text.wrapping import line_joint

_RUBY = re.compile(r"<r[tp]\b[^<>]*>.*?(?:</r[tp]>|(?=</ruby>))")
_TAG = re.compile(r"</?[A-Za-z][^<>\n]*>|<\d[\d:.]*>|\{\\[^{}]*\}")  # “a < b and c > d” has none


def read_srt(document: Document) -> str:
    import pysubs2

    cues = pysubs2.SSAFile.from_string(document.decode(), "srt", keep_html_tags=True)
    return _prose(document, [cue.text.replace("\\N", "\n") for cue in cues])


def read_ass(document: Document) -> str:
    """Or TTML: the library tells them apart."""
    import pysubs2

    cues = pysubs2.SSAFile.from_string(document.decode())
    return _prose(document, [cue.plaintext for cue in cues if not (cue.is_comment or cue.is_drawing)])


def read_vtt(document: Document) -> str:
    import webvtt

    text = re.sub(r"(?m)^[ \t]+\n", "", document.decode())  # YouTube's blank first line would end its cue
    cues = webvtt.from_string(re.sub(r"(?m)^(?=[\d:.]+ --> )", "\n", text) if "<c>" in text else text).captions
    return html.unescape(_prose(document, [cue.raw_text for cue in cues]))


def read_sbv(document: Document) -> str:
    import webvtt

    cues = webvtt.from_buffer(io.StringIO(document.decode()), format="sbv").captions
    return _prose(document, [cue.raw_text for cue in cues])


def _prose(document: Document, cues: list[str]) -> str:
    """A sentence may run over several lines and cues; a dash or a capital starts a new one."""
    document.left_out.append(message("timestamps and cue numbers"))
    plain = [[line for raw in _TAG.sub("", _RUBY.sub("", cue)).split("\n") if (line := raw.strip())] for cue in cues]
    parts, last = [], ""
    for cue in _unrolled([cue for cue in plain if cue]):
        for at, raw in enumerate(cue):
            if line := re.sub(r"^(?:[-–—♪]|\.\.\.|…)\s*", "", raw):
                runs_on = raw[0] not in "-–—" and (at > 0 or line[0].islower() or last.endswith((",", "，")))
                if last and {"auto": runs_on, "keep": False, "join": True}[document.options.lines]:
                    parts += [line_joint(last, line), line]
                    document.joined_lines += 1
                else:
                    parts += ["\n", line]
                last = line
    return "".join(parts)


def _unrolled(cues: list[list[str]]) -> list[list[str]]:
    """Captions that roll start each cue with the last line of the one before. Speech seldom does."""
    repeats = [False, *(cue[0] == before[-1] for before, cue in zip(cues, cues[1:], strict=False))]
    return [cue[repeat:] for cue, repeat in zip(cues, repeats, strict=True)] if sum(repeats) > len(cues) / 3 else cues
