"""What the experiments on a corpus start from."""

from dataclasses import replace

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import head, sample, split
from nextword.interface.messages import Message, message
from nextword.lessons.figures import Figure, remark
from nextword.models.base import Passage
from nextword.text.scripts import is_word
from nextword.text.spacing import join
from nextword.text.tokenizer import UNK
from nextword.training.sweep import Workbench

LARGEST = 1_000_000  # tokens of a corpus that a lesson uses
COPIED = 6  # a run of this many tokens that the corpus also has counts as copied
_LONGEST = 60  # tokens of the reader's sentence
_SHORT = range(7, 12)  # tokens of an example
_SEARCHED = 20_000  # tokens searched for an example
_COMPARED = 100  # the most candidate sentences whose counts are looked up


def _last_word(words: list[str]) -> int:
    """The index of the last word, which the lessons predict rather than a full stop."""
    return max((at for at, word in enumerate(words[:-1]) if is_word(word)), default=0)


def sentences_of(stream: np.ndarray, eos: int) -> list[np.ndarray]:
    return np.split(stream, np.flatnonzero(stream == eos)[:-1] + 1)


def as_text(corpus: Corpus, stream: np.ndarray) -> str:
    vocabulary = corpus.vocabulary
    written = (
        [vocabulary.shown(token, ids[:at]) for at, token in enumerate(ids[:-1])]
        for ids in map(np.ndarray.tolist, sentences_of(stream, vocabulary.eos))
    )
    return "\n".join(join(vocabulary.tokenizer, tokens) for tokens in written)


class Experiment:
    """A corpus, counted, and one sentence to look at: the reader's, or else one from the corpus."""

    def __init__(self, corpus: Corpus, text: str, seed: int, *, holding_out: bool) -> None:
        self.vocabulary = vocabulary = corpus.vocabulary
        self.prompt = text
        self.seed = seed
        self.size = len(corpus.stream)
        used = replace(corpus, stream=head(corpus.stream, vocabulary.eos, LARGEST))
        self.bench = Workbench(used, COPIED, whole=not holding_out)
        self.test = self.bench.parts.test
        self.holding_out = holding_out
        self.seen = self.bench.orders[0].count > 0
        self.notes: list[Figure] = []
        typed = vocabulary.tokenizer.tokenize(text)
        if len(typed.ids):
            length = min(int((typed.ids == 0).argmax()), _LONGEST)
            written = np.append(vocabulary.encode(typed)[:length], np.int32(vocabulary.eos))
            self.words = [vocabulary.tokenizer.normalise(typed.types[at]) for at in [*typed.ids[:length], 0]]
            if len(typed.ids) > length + 1:
                self._note(message("Only your first sentence is used here, up to %(limit)s tokens.", limit=_LONGEST))
        else:
            written = self._example(split(used, forget=False).test if len(self.test) else self.bench.parts.train)
            self.words = [vocabulary.words[token] for token in written]
        self.sentence = self._as_counted(written)
        self.last = _last_word(self.words)
        unseen = [word for word, token in zip(self.words, self.sentence, strict=True) if token == vocabulary.unk]
        if unseen:
            self._note(
                message("Words with a * are unseen: the counts lack them, so each is taken as %(marker)s.", marker=UNK)
            )
            self.words = [word + "*" * (word in unseen) for word in self.words]

    def _note(self, text: Message) -> None:
        self.notes.append(remark(text))

    def _as_counted(self, sentence: np.ndarray) -> np.ndarray:
        return np.where(self.seen[sentence], sentence, np.int32(self.vocabulary.unk))

    def _last_word(self, sentence: np.ndarray) -> int:
        return _last_word([self.vocabulary.words[token] for token in sentence])

    def _example(self, stream: np.ndarray) -> np.ndarray:
        """A whole sentence whose counts show the point: short, of seen words, with a choice of last words."""
        eos = self.vocabulary.eos
        model = self.bench.model(2)
        sentences = sentences_of(sample(stream, eos, _SEARCHED), eos)

        def plainness(sentence: np.ndarray) -> tuple[int, float]:
            off_length = max(_SHORT.start - len(sentence), len(sentence) - _SHORT.stop, 0)
            return off_length + 2 * int((~self.seen[sentence]).sum()), -self.vocabulary.offered[sentence].mean()

        def worth(written: np.ndarray) -> tuple[bool, bool, int, float]:
            sentence = self._as_counted(written)
            at = self._last_word(written)
            counts = self.bench.counts_for(sentence)
            has_both_zeros = bool(len(self.test)) and any(not C for _, C in self.trigram_counts(sentence))
            choices = sum(counts.count[length, at] < counts.total[length, at] for length in (1, 2) if length <= at + 1)
            return bool(counts.total[1, at]), has_both_zeros, choices, model.probabilities(Passage(sentence)).min()

        ranked = sorted(sentences, key=plainness)
        candidates = ranked[: max(len(ranked) // 4, 4)][:_COMPARED]
        return head(max(candidates, key=worth), eos, 2 * _LONGEST)

    def trigram_counts(self, sentence: np.ndarray) -> list[tuple[int, int]]:
        """c and C of each token."""
        counts = self.bench.counts_for(sentence)
        places = np.arange(len(sentence))
        longest = np.minimum(places + 1, 2), places
        return [(int(c), int(C)) for c, C in zip(counts.count[longest], counts.total[longest], strict=True)]

    def unseen_context(self) -> list[Figure]:
        """A note, if the token before the last word has no counts."""
        if self.bench.counts_for(self.sentence).total[1, self.last]:
            return []
        note = message(
            "The counts never have “%(text)s”, so nothing was seen to follow it, and counting alone gives no estimate.",
            text=self.context(self.last, 1),
        )
        return [remark(note)]

    def smoothed(self, probabilities: np.ndarray) -> Figure:
        """Says how the trigram model differs from plain counting, at the first token."""
        c, C = self.trigram_counts(self.sentence)[0]
        return remark(
            message(
                "This model is smoothed, by modified Kneser-Ney, as lesson 4 explains. It "
                "gives “%(word)s” %(smoothed)s "
                "at the start, where counting alone gives %(c)s / %(total)s = %(counted)s.",
                word=self.words[0],
                smoothed=f"{probabilities[0]:.4g}",
                c=c,
                total=C,
                counted=f"{c / C:.4g}",
            )
        )

    def context(self, at: int, length: int) -> str:
        return " ".join(["<s>", *self.words[:at]][-length:]) if length else "—"

    def what_was_counted(self) -> list[Figure]:
        """A note on which text was counted, unless that is the whole corpus, as a reader would assume."""
        counted = len(self.bench.parts.train)
        if len(self.test):
            note = message(
                "The counts are of a training part of %(counted)s tokens. The held-out text is %(held)s other tokens.",
                counted=counted,
                held=len(self.test),
            )
        elif self.holding_out:
            note = message(
                "This corpus is too small or too repetitive to hold text out, so what needs held-out text is left out "
                "here. Choose a larger corpus to see it."
            )
        elif counted < self.size:
            note = message("The counts are of the corpus’s first %(counted)s tokens.", counted=counted)
        else:
            return []
        return [remark(note)]
