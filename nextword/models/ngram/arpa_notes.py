"""What an ARPA file has no place for, kept in comments above its data, which KenLM and SRILM pass over."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from nextword.corpus.vocabulary import Vocabulary
from nextword.models.ngram.smoothers import BACKOFF_FACTOR
from nextword.text.options import TOKENS, Cutting
from nextword.text.tokenizer import Tokenizer

_SCORES = f"# stupid backoff: scores, not probabilities; a context that is not listed has weight {BACKOFF_FACTOR}"
_CUTTING = "# nextword text:"
_SPELLINGS = "# nextword spellings:"
_SPELLINGS_PER_LINE = 100


def comments(vocabulary: Vocabulary, normalised: bool) -> Iterator[str]:
    if not normalised:
        yield _SCORES
    tokenizer = vocabulary.tokenizer
    if tokenizer.mode != "space" or tokenizer.drop_punctuation:
        switches = {"keep_case": tokenizer.keep_case, "capitalises": vocabulary.capitalises}
        switches["drop_punctuation"] = tokenizer.drop_punctuation
        yield " ".join([_CUTTING, f"tokens={tokenizer.mode}", *(name for name, on in switches.items() if on)])
    spellings = [form for word, form in zip(vocabulary.words, vocabulary.forms, strict=True) if form != word]
    for start in range(0, len(spellings), _SPELLINGS_PER_LINE):
        yield " ".join([_SPELLINGS, *spellings[start : start + _SPELLINGS_PER_LINE]])


@dataclass
class Notes:
    unseen_context: float = 1.0
    tokenizer: Tokenizer = Tokenizer("space")
    capitalises: bool = False
    spellings: list[str] = field(default_factory=list)

    def take(self, line: str) -> bool:
        """Record what `line` says, if it is one of Nextword's comments. Returns whether it is."""
        if line == _SCORES:
            self.unseen_context = BACKOFF_FACTOR
        elif line.startswith(_SPELLINGS):
            self.spellings += line.removeprefix(_SPELLINGS).split()
        elif line.startswith(_CUTTING):
            fields = line.split()
            mode = next((mode for mode in TOKENS if f"tokens={mode}" in fields), "space")
            self.tokenizer = Tokenizer(mode, "keep_case" in fields, "drop_punctuation" in fields)
            self.capitalises = "capitalises" in fields
        else:
            return False
        return True

    def vocabulary(self, words: list[str], wanted: Cutting) -> Vocabulary:
        own = self.tokenizer
        tokenizer = Tokenizer(wanted.tokens or own.mode, wanted.keep_case or own.keep_case, own.drop_punctuation)
        if tokenizer != own:
            return Vocabulary.of(tokenizer, words)
        spelling = {own.normalise(form): form for form in self.spellings}
        forms = [spelling.get(word, word) for word in words] if spelling else None
        return Vocabulary.of(own, words, forms, self.capitalises)
