"""Results as lines of text, for the command line."""

import sys
from collections.abc import Iterator
from typing import Any

from webapp.messages import render

Result = dict[str, Any]


def _number(value: Any) -> str:
    if isinstance(value, list):
        return "[" + " ".join(map(_number, value)) + "]"
    return "undefined" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)


def _value(entry: Result) -> str:
    return _number(entry.get("probability", entry.get("score")))


def predictions(result: Result) -> Iterator[str]:
    if "unseen_context" in result:
        print(f"The context “{' '.join(result['unseen_context'])}” was never seen.", file=sys.stderr)
    return (f"{entry['token']}\t{_value(entry)}" for entry in result["predictions"])


def suggestions(result: Result) -> Iterator[str]:
    return (f"{entry['word']}\t{_value(entry)}" for entry in result["suggestions"])


def neighbours(result: Result) -> Iterator[str]:
    return (f"{entry['word']}\t{entry['similarity']:.4f}" for entry in result["neighbours"])


def generated(result: Result) -> Iterator[str]:
    if result["stopped"] == "length":
        print("Stopped at the length cap, --max-tokens.", file=sys.stderr)
    yield result["text"]


def scores(result: Result) -> Iterator[str]:
    for sentence in result.get("sentences", ()):
        unknown = f"{sentence['unknown_count']}/{sentence['token_count']} unknown"
        yield f"{_number(sentence['perplexity'])}\t{unknown}\t{sentence['text']}"
    yield from figures(result)


def figures(result: Result) -> Iterator[str]:
    yield from (f"{name}\t{_number(value)}" for name, value in result.items() if name not in ("sentences", "zero"))
    if zero := result.get("zero"):
        yield f"zero\t{zero['count']} with probability 0, such as “{' '.join(zero['ngram'])}”"


def explanation(result: Result) -> Iterator[str]:
    yield f"{result['token']}: {_value(result)}, rank {_number(result['rank'])}" + " (as <unk>)" * (not result["known"])
    for part in result.get("parts", ()):
        yield f"{part['part']}: weight {_number(part['weight'])} × probability {_value(part)}"
    for step in result.get("ngram", {}).get("steps", ()):
        yield f"order {step['order']}, after “{' '.join(step['context'])}”" + (
            "" if step["context_seen"] else ", never seen"
        )
        for equation in step["equations"]:
            sides = equation["name"], equation["formula"], equation["numbers"], _number(equation["value"])
            yield "  " + " = ".join(dict.fromkeys(sides))
    for word in result.get("nnlm", {}).get("context", ()):
        yield f"the network without “{word['token']}”: {_number(word['probability_without'])}"


def description(facts: Result) -> Iterator[str]:
    yield f"{facts['kind']}, tokens={facts['tokens']}, vocabulary of {facts['vocabulary_size']:,}"
    for level in facts.get("orders", ()):
        fitted = "".join(f", {name} {_number(value)}" for name, value in level["fitted"].items() if name != "fallback")
        yield f"order {level['order']}: {level['ngrams']:,} n-grams, {level['bytes']:,} bytes{fitted}"
    if network := facts.get("network"):
        yield ", ".join(f"{name} {value}" for name, value in network.items())


def trained(facts: Result, about: Result) -> Iterator[str]:
    yield f"Trained on {about['token_count']:,} tokens in {about['seconds']:.2f} s."
    yield from description(facts)
    if (run := about.get("run")) and run["baseline"]:
        best = min(point["valid"] for point in run["curve"])
        yield f"{run['passes']:.2f} passes; validation perplexity {best:.1f}, against a trigram’s {run['baseline']:.1f}"
    yield from map(render, about["notes"])
