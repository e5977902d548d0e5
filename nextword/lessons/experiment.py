"""What the experiments on a corpus start from."""

from dataclasses import replace

import numpy as np

from nextword.corpus.corpus import Corpus
from nextword.corpus.split import head
from nextword.interface.messages import message
from nextword.lessons.figures import Figure, remark
from nextword.models.base import Passage
from nextword.text.scripts import is_word
from nextword.training.sweep import Workbench

LARGEST = 1_000_000  # tokens of a corpus that a lesson uses
COPIED = 6  # a run of this many tokens that the corpus also has counts as copied
_LONGEST = 60  # tokens of the reader's sentence


class Experiment:
    """A corpus, counted, and one sentence to look at: the reader's, or else one from the corpus."""

    def __init__(self, corpus: Corpus, text: str, seed: int, *, holding_out: bool) -> None:
        self.vocabulary = vocabulary = corpus.vocabulary
        self.prompt, self.seed, self.size = text, seed, len(corpus.stream)
        used = replace(corpus, stream=head(corpus.stream, vocabulary.eos, LARGEST))
        self.bench = Workbench(used, COPIED, whole=not holding_out)
        self.test, self.holding_out = self.bench.parts.test, holding_out
        typed = vocabulary.tokenizer.tokenize(text)
        if len(typed.ids):
            length = min(int((typed.ids == 0).argmax()), _LONGEST)
            self.sentence = np.append(vocabulary.encode(typed)[:length], np.int32(vocabulary.eos))
            self.words = [vocabulary.tokenizer.normalise(typed.types[at]) for at in [*typed.ids[:length], 0]]
        else:
            self.sentence = self._example()
            self.words = [vocabulary.words[token] for token in self.sentence]
        # The last word, rather than a full stop, is the one to predict.
        self.last = max((at for at, word in enumerate(self.words[:-1]) if is_word(word)), default=0)

    def _example(self) -> np.ndarray:
        """A sentence of common words has counts worth looking at. A held-out one should have both kinds of zero."""
        vocabulary, model = self.vocabulary, self.bench.model(2)
        stream = head(self.test if len(self.test) else self.bench.parts.train, vocabulary.eos, 20_000)
        sentences = np.split(stream, np.flatnonzero(stream == vocabulary.eos)[:-1] + 1)
        plain = [each for each in sentences if 7 <= len(each) <= 12 and vocabulary.offered[each[:-2]].all()][:100]

        def worth(sentence: np.ndarray) -> tuple[bool, float]:
            has_both = bool(len(self.test)) and any(not C for _, C in self.trigram_counts(sentence))
            return has_both, model.probabilities(Passage(sentence)).min()

        return max(plain, key=worth, default=head(sentences[0], vocabulary.eos, 30))

    def trigram_counts(self, sentence: np.ndarray) -> list[tuple[int, int]]:
        """c and C of each token."""
        counts, places = self.bench.counts_for(sentence), np.arange(len(sentence))
        longest = np.minimum(places + 1, 2), places
        return [(int(c), int(C)) for c, C in zip(counts.count[longest], counts.total[longest], strict=True)]

    def context(self, at: int, length: int) -> str:
        return " ".join(["<s>", *self.words[:at]][-length:]) if length else "—"

    def what_was_counted(self) -> list[Figure]:
        """Unless it is the whole corpus, as a reader would take it to be."""
        counted = len(self.bench.parts.train)
        if len(self.test):
            told = message(
                "The counts are of a training part of %(counted)s tokens. The held-out text is %(held)s other tokens.",
                counted=counted,
                held=len(self.test),
            )
        elif self.holding_out:
            told = message(
                "This corpus is too small or too repetitive to hold text out, so what needs held-out text is left out "
                "here. Choose a larger corpus to see it."
            )
        elif counted < self.size:
            told = message("The counts are of the corpus’s first %(counted)s tokens.", counted=counted)
        else:
            return []
        return [remark(told)]
