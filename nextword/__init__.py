"""Train n-gram and neural language models on your own text, then predict, complete and score with them.

    model = nextword.train(["i like dog", "i love coffee"], order=2)
    model.complete("i lo").phrase

Importing this changes nothing in the process, and loads neither torch nor a web framework.
"""

from nextword import results
from nextword.api.functions import load, read, train
from nextword.api.language_model import LanguageModel
from nextword.interface.messages import Problem
from nextword.text.messages import Writing

__all__ = ["LanguageModel", "Problem", "Writing", "load", "read", "results", "train"]
__version__ = "0.2.0"
