"""What the transformer reads of a person's text, before every draft."""

import re

from nextword.text.pieces import GAP

_BYTES = 4_000  # about 900 subwords, which a model's first key waits for
_SEARCHED = 100_000  # characters at the end of a text
_SENTENCE = re.compile(r"[^\n]*?(?:[.!?]\s+|[。！？\n]\s*|\Z)")
_GAPS = re.compile(f"{GAP}+")
_PHRASES = 150  # about as many as fit


def prompt_from(text: str) -> str:
    """Its last sentences, apart from those with a gap. It ends in a line break, unless it is empty."""
    text = text[-_SEARCHED:]
    sentences = [sentence for sentence in _SENTENCE.findall(text) if GAP not in sentence]
    if len(_GAPS.findall(text)) > len(sentences):
        sentences = _of_scraps(text, sentences)
    kept = "".join(sentences).strip().encode(errors="replace")
    if len(kept) > _BYTES:
        end = kept[-_BYTES:]
        starts = (end.find(mark, 0, _BYTES // 2) for mark in (b"\n", b". ", b" "))
        kept = end[next((start + 1 for start in starts if start >= 0), 0) :]
    return kept.decode(errors="ignore").strip() + "\n" if kept else ""


def _of_scraps(text: str, sentences: list[str]) -> list[str]:
    """A screened text has few whole sentences, and they repeat. So each stands once, after its longest phrases."""
    distinct = {sentence.strip(): sentence for sentence in sentences}
    scraps = (scrap.strip() for each in _SENTENCE.findall(text) if GAP in each for scrap in each.split(GAP))
    phrases = sorted(dict.fromkeys(scraps), key=len)[-_PHRASES:]
    return [*(phrase + "\n" for phrase in phrases if phrase), *distinct.values()]
