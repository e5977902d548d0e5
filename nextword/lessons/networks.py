"""Experiments with networks, on texts small enough to train while one watches."""

from itertools import product
from typing import Any, cast

import numpy as np

from nextword.api import functions
from nextword.corpus.corpus import Corpus
from nextword.interface.messages import Problem, message
from nextword.lessons.figures import Figure, chart, table
from nextword.models.neural.bengio import Bengio
from nextword.models.progress import Monitor
from nextword.models.vectors import Vectors
from nextword.text.tokenizer import Tokenizer

MOST_TOKENS = 200  # in the text of the live network
# Training guards against learning a short text by heart, which is just what this one is for. So it is made long.
_COPIES = 60

# Who, what they did, where; then the shared ending, and the last word after a proctor and after anyone else.
_STORIES = {
    "en": (
        ["As the proctor ", "As the teacher ", "As the librarian ", "As the tutor "],
        ["started the clock", "closed the door", "sat down", "took a seat", "looked up", "called for quiet"],
        ["", " in the hall", " at nine", " that morning", " by the window"],
        (", the students opened their ", "exams.", "books."),
    ),
    "zh": (
        ["监考老师", "语文老师", "图书管理员", "家庭教师"],
        ["开始计时", "关上了门", "坐了下来", "走上讲台", "抬起了头", "示意安静"],
        ["", "以后", "的时候", "之后不久", "那一刻"],
        ("，学生们打开了自己的", "试卷。", "课本。"),
    ),
}


def proctor_text(language: str) -> tuple[str, list[str]]:
    """A corpus in which the first words of a sentence decide its last, and two openings that it does not have."""
    people, deeds, places, (ending, exams, books) = _STORIES[language]
    openings = {"".join(parts) + ending: parts[0] == people[0] for parts in product(people, deeds, places)}
    unseen = [person + deeds[0] + places[1] + ending for person in people[:2]]
    stories = [start + (exams if proctor else books) for start, proctor in openings.items() if start not in unseen]
    return "\n".join(stories), unseen


def window(text: str, language: str, seed: int, monitor: Monitor) -> list[Figure]:
    stories, prompts = proctor_text(language)
    sizes: dict[str, Any] = {"embedding": 32, "hidden": 64, "learning_rate": 0.02, "epochs": 3}
    repeated = "\n".join([stories] * _COPIES)
    network = functions.train(
        repeated, lines="keep", kind="nnlm", architecture="tuned", seed=seed, monitor=monitor, **sizes
    )
    models = [(message("4-gram"), functions.train(stories, lines="keep", order=4)), (message("Tuned network"), network)]
    figures: list[Figure] = []
    for prompt in [text, *prompts] if text.strip() else prompts:
        rows = []
        for name, model in models:
            best = model.predict(prompt, 2).predictions
            rows.append([name, *(cell for entry in best for cell in (entry.word, entry.probability))])
        head = [
            message("Model"),
            message("First choice"),
            message("Probability"),
            message("Second choice"),
            message("Probability"),
        ]
        figures.append(table(message("The next token after “%(text)s”", text=prompt.strip()), head, rows))
    return figures


def vectors(text: str, _language: str, seed: int, monitor: Monitor) -> list[Figure]:
    corpus = Corpus.of(Tokenizer(), Tokenizer().tokenize(text))
    if len(corpus.stream) > MOST_TOKENS:
        raise Problem("too_large", "This experiment takes at most %(limit)s tokens.", limit=MOST_TOKENS)
    trained = functions.train(
        corpus,
        kind="nnlm",
        order=3,
        architecture="bengio",
        embedding=2,
        hidden=2,
        learning_rate=0.01,
        epochs=1500,
        seed=seed,
        monitor=monitor,
    )
    model = cast(Bengio, trained.engine)  # this lesson shows the network's own weights
    vocabulary = corpus.vocabulary
    assert trained.training and trained.training.run
    history = corpus.stream[: min(2, int((corpus.stream == vocabulary.eos).argmax()))].tolist()
    context = [vocabulary.bos, *history][:-3:-1]  # the last two tokens, latest first
    w = model.weights
    x = w["C"][model.rows[context]].ravel()
    probabilities = model.distribution(history)
    best = int(probabilities.argmax())

    def numbers(values: np.ndarray) -> str:
        return "  ".join(f"{value:.2f}" for value in values[:12]) + (" …" if len(values) > 12 else "")

    words = [token for token in range(len(vocabulary)) if vocabulary.offered[token]][:12]
    hidden = np.tanh(w["d"] + x @ w["H"])
    layers = [
        ("x", len(x), numbers(x)),
        ("tanh(d + Hx)", len(hidden), numbers(hidden)),
        ("y = b + Wx + U·tanh(d + Hx)", vocabulary.size, numbers(w["b"] + x @ w["W"] + hidden @ w["U"])),
        ("softmax(y)", vocabulary.size, numbers(model.by_class(history))),
        (f"P({vocabulary.words[best]})", 1, f"{probabilities[best]:.4f}"),
    ]
    curve = [(point.passes, point.train) for point in trained.training.run.curve]
    points = Vectors(model).map(None, 40)
    one_hot = np.eye(vocabulary.size, dtype=int)[model.classes[words]][:, :16]
    return [
        table(
            message("Each word, as a one-hot vector and as a learned one"),
            [message("Token"), message("One-hot"), message("Learned")],
            [
                (vocabulary.words[t], " ".join(map(str, row)), numbers(w["C"][model.rows[t]]))
                for t, row in zip(words, one_hot, strict=True)
            ],
        ),
        chart(
            "scatter",
            message("The learned vectors"),
            message("First dimension"),
            message("Second dimension"),
            [("", points)],
        ),
        chart(
            "line", message("Learning curve"), message("Passes"), message("Perplexity"), [(message("Training"), curve)]
        ),
        table(
            message("The layers after “%(text)s”", text=" ".join(vocabulary.words[token] for token in history)),
            [message("Layer"), message("Size"), message("Values")],
            layers,
        ),
    ]
