"""For a process that is forked for each job: what every one of them would otherwise load for itself."""

from functools import cache
from importlib import import_module

from nextword.corpus.corpus import Corpus
from nextword.text.tokenizer import Tokenizer


def preload_reading() -> None:
    import chardet

    import_module("nextword.text.words")
    chardet.detect(b"a b")  # unpacks its tables


@cache
def preload_word_lists() -> None:
    """Those that tell a text's language, and English, which every language's names and every screening need."""
    from nextword.models.general.lexicon import lexicon_for
    from nextword.sharing.names import are_names

    for module in ("nextword.training.trainers.written", "nextword.api.screening"):
        import_module(module)
    tokens = Tokenizer().tokenize("This is a sentence of English.")
    lexicon_for(Corpus.of(Tokenizer(), tokens))
    are_names(tokens)
