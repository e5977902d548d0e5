"""Results as lines of text."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from nextword import LanguageModel, results
from nextword.interface.messages import render

if TYPE_CHECKING:
    from nextword.api.reading import Text


def number(value: object) -> str:
    if isinstance(value, list):
        return "[" + " ".join(map(number, value)) + "]"
    if value is None:
        return "undefined"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def reading(text: "Text") -> Iterator[str]:
    yield from (f"Left out: {render(skipped)}" for skipped in text.skipped)
    for file in text.files:
        unusual = file.encoding and not file.encoding.lower().startswith(("utf-8", "ascii"))
        notes = []
        if unusual:
            notes.append(f"Read as {file.encoding}.")
        if file.column:
            notes.append(f"Read only “{file.column}”.")
        if file.left_out:
            reasons = dict.fromkeys(map(render, file.left_out))
            notes.append(f"Left out: {'; '.join(reasons)}.")
        if notes:
            yield f"{file.name}: {' '.join(notes)}"
        if file.joined_lines and text.options.lines == "auto":
            yield f"{file.name}: joined {file.joined_lines:,} wrapped lines; --lines keep would not."


def predictions(result: results.Predictions) -> Iterator[str]:
    if result.unseen_context is not None:
        print(f"The context “{' '.join(result.unseen_context)}” was never seen.", file=sys.stderr)
    return (f"{entry.token}\t{number(entry.value)}" for entry in result.predictions)


def suggestions(result: results.Completion) -> Iterator[str]:
    return (f"{entry.word}\t{number(entry.value)}" for entry in result.suggestions)


def neighbours(result: results.Neighbours) -> Iterator[str]:
    return (f"{entry.word}\t{entry.similarity:.4f}" for entry in result.neighbours)


def bigrams(result: results.Bigrams) -> Iterator[str]:
    for name in ("counts", "probabilities", "reconstituted"):
        yield "\t".join([name, *result.words, "C"])
        for word, row, total in zip(result.words, getattr(result, name), result.totals, strict=True):
            yield "\t".join([word, *map(number, row), str(total)])


def generated(result: results.Generation) -> Iterator[str]:
    if result.stopped == "length":
        print("Stopped at the length cap, --max-tokens.", file=sys.stderr)
    yield result.text


def cell(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())


def figures(result: results.Figures) -> Iterator[str]:
    fields = msgspec.to_builtins(result)
    yield from (f"{name}\t{number(value)}" for name, value in fields.items() if name not in ("zero", "tab"))
    yield from (f"tab_{name}\t{number(value)}" for name, value in fields.get("tab", {}).items())
    if zero := result.zero:
        yield f"zero\t{zero.count} with probability 0, such as “{' '.join(zero.ngram)}”"


def explanation(result: results.Explanation) -> Iterator[str]:
    unknown = "" if result.known else " (as <unk>)"
    yield f"{result.token}: {number(result.value)}, rank {number(result.rank)}{unknown}"
    yield from _working(result)


def _working(working: results.Working) -> Iterator[str]:
    inner = [msgspec.structs.replace(part, part=f"own, {part.part}") for part in working.own_parts or ()]
    for part in [*(working.parts or ()), *inner]:
        yield f"{part.part}: weight {number(part.weight)} × probability {number(part.probability)}"
    if working.parts:
        yield f"total: {number(sum(part.weight * part.probability for part in working.parts))}"
    yield from _ngram(working.ngram, "")
    if network := working.nnlm:
        for term in [network.softmax.own, *network.softmax.rivals]:
            yield f"score of {term.token or 'the rare words'}: {number(term.score)}, term {number(term.term)}"
        yield f"terms of {network.softmax.others:,} others: {number(network.softmax.others_sum)}"
        yield from map(_equation, network.softmax.equations)
        for word in network.context:
            yield f"the network without “{word.token}”: {number(word.probability_without)}"
    yield from _ngram(working.phrases, "phrases, ")
    for step in working.steps or ():
        yield f"{step.part}: " + ", ".join(f"{name} {number(value)}" for name, value in step.values.items())
        yield from (f"  {term.label}: {' × '.join(map(number, term.factors))}" for term in step.terms)
        yield from map(_equation, step.equations)
    if working.base:
        yield "the base:"
        yield from ("  " + line for line in _working(working.base))


def _ngram(working: results.NgramWorking | None, whose: str) -> Iterator[str]:
    for step in working.steps if working else ():
        unseen = "" if step.context_seen else ", never seen"
        yield f"{whose}order {step.order}, after “{' '.join(step.context)}”{unseen}"
        yield from map(_equation, step.equations)


def _equation(equation: results.Equation) -> str:
    return "  " + " = ".join(dict.fromkeys((equation.name, equation.formula, equation.numbers, number(equation.value))))


def description(facts: results.Facts) -> Iterator[str]:
    yield f"{facts.kind}, tokens={facts.tokens}, vocabulary of {facts.vocabulary_size:,}"
    for level in facts.orders or ():
        fitted = "".join(f", {name} {number(value)}" for name, value in level.fitted.items() if name != "fallback")
        yield f"order {level.order}: {level.ngrams:,} n-grams, {level.bytes:,} bytes{fitted}"
    for each in facts.classes or ():
        yield f"class of {each.size:,} words, lambdas {number(each.lambdas)}: {' '.join(each.words)}"
    if facts.network:
        yield ", ".join(f"{name} {value}" for name, value in msgspec.structs.asdict(facts.network).items())
    if base := facts.base:
        name = f"{base.weights.name} ({base.weights.digest[:8]})" if base.weights else base.language or "embedded"
        yield f"base {base.kind}: {name}, mean share {base.share:.2f}, fitted on {base.fitted_on:,} tokens"


def trained(model: LanguageModel) -> Iterator[str]:
    training = model.training
    assert training
    yield f"Trained on {training.token_count:,} tokens in {training.seconds:.2f} s."
    yield from description(model.describe())
    run = training.run
    if run and run.baseline:
        best = min(point.valid for point in run.curve if point.valid)
        yield f"{run.passes:.2f} passes; validation perplexity {best:.1f}, against a trigram’s {run.baseline:.1f}"
    if test := training.held_out:
        yield f"Test perplexity {number(test.perplexity)}; of known words, {number(test.perplexity_known)}"
    yield from map(render, training.notes)
