"""A name for a model that was given none, in its owner's language."""

from collections.abc import Callable

from nextword.api.options import ARCHITECTURES, BASES, KINDS, SMOOTHERS, TrainingOptions
from nextword.interface.messages import Message, message, render
from webapp.services import items
from webapp.services.installation import Installation
from webapp.services.items import Item


def fresh_name(
    home: Installation, workspace: str, corpus: Item | None, options: TrainingOptions, translate: Callable[[str], str]
) -> str:
    """Make a name that no other model of the workspace has."""
    if corpus:
        source = translate(corpus.name) if corpus.builtin else corpus.name
        name = f"{source[:60]} · " + " ".join(render(word, translate) for word in _words(options))
    else:
        name = translate(BASES[options.base])
    taken = {
        translate(model.name) if model.builtin else model.name for model in items.visible(home, workspace, "model")
    }
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def _words(options: TrainingOptions) -> list[Message]:
    chosen = options.chosen()
    if options.base == "best" and chosen.keys() <= {"base", "language"}:
        return [message("autocomplete")]
    if not options.is_timed:
        words = [message("%(order)s-gram", order=options.effective_order)]
        words += [message(SMOOTHERS[options.smoothing].label)] if "smoothing" in chosen else []
    elif "architecture" in chosen and "counts" not in KINDS[options.kind].option_groups:
        words = [message(ARCHITECTURES[options.architecture].label)]
    else:
        words = [message(KINDS[options.kind].label)]
    if options.delta:
        words.append(message("δ = %(delta)s", delta=f"{options.delta:g}"))
    if lambdas := chosen.get("flat_lambdas") or chosen.get("lambdas"):
        words.append(message("λ = %(lambdas)s", lambdas=str(lambdas).replace(",", ", ")[:40]))
    if options.discount:
        words.append(message("D = %(discount)s", discount=f"{options.discount:g}"))
    if options.has_base:
        base = message(BASES[options.base]) if options.base in BASES else message("Another model")
        words.append(message("+ %(base)s", base=base))
    return words
