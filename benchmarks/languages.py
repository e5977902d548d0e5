"""How well each language's word list spells real text: `python -m benchmarks.languages FILE.conllu …`.

The files are treebanks of Universal Dependencies, whose names begin with their language, as `de_pud-ud-test.conllu`.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from nextword.corpus.corpus import Corpus
from nextword.models.general.lexicon import language_of, lexicon_for
from nextword.text.languages import LANGUAGES
from nextword.text.scripts import is_unspaced
from nextword.text.tokenizer import Tokenizer

_TEXT = "# text = "
_SHOWN = 12  # of the commonest misspellings
TOKENIZER = Tokenizer()


def sentences_of(path: Path) -> list[str]:
    lines = path.read_text("utf-8").splitlines()
    return [TOKENIZER.clean(line.removeprefix(_TEXT)) for line in lines if line.startswith(_TEXT)]


def corpus_of(text: str) -> Corpus:
    return Corpus.of(TOKENIZER, TOKENIZER.tokenize(text))


def inner_words(sentences: list[str]) -> Counter[str]:
    """The words without digits that follow a word or a comma, where a capital is the word's own."""
    words: Counter[str] = Counter()
    for sentence in sentences:
        tokens = TOKENIZER.split_line(sentence.replace("’", "'"))
        for before, token in zip(tokens, tokens[1:], strict=False):
            inside = before[-1].isalnum() or before == "," or is_unspaced(token[0])
            if inside and token.replace("'", "").isalpha():
                words[token] += 1
    return words


def measure(path: Path) -> None:
    sentences = sentences_of(path)
    language = language_of(corpus_of("\n".join(sentences)))
    started = time.perf_counter()
    vocabulary = lexicon_for(corpus_of("."), language).vocabulary  # with none of the text's own spellings
    seconds = time.perf_counter() - started
    forms = dict(zip(vocabulary.words, vocabulary.forms, strict=True))
    words = inner_words(sentences)
    listed = Counter({word: times for word, times in words.items() if TOKENIZER.normalise(word) in forms})
    wrong = Counter({word: times for word, times in listed.items() if forms[TOKENIZER.normalise(word)] != word})
    right = listed.total() - wrong.total()
    detected = sum(language_of(corpus_of(sentence)) == language for sentence in sentences)
    print(
        f"{path.name}: {language}{'' if language in LANGUAGES else ' (not claimed)'}, {words.total():,} words; "
        f"right {right / words.total():.1%}, misspelled {wrong.total() / words.total():.1%}, "
        f"not listed {1 - listed.total() / words.total():.1%}; "
        f"detected from one sentence {detected / len(sentences):.1%}; loaded in {seconds:.1f} s"
    )
    print("  ", ", ".join(f"{word} ×{times}" for word, times in wrong.most_common(_SHOWN)))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        measure(Path(name))
