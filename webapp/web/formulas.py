"""Formulas as MathML, which browsers typeset by themselves."""

import ast
from functools import lru_cache

import numpy as np
from latex2mathml.converter import convert
from markupsafe import Markup

from nextword.interface.messages import translatable as _

_SMALLEST_PLAIN = 1e-9  # below it, zeros are too many to count

SYMBOLS = {
    "c": ("c", _("count of the context followed by this token")),
    "C": ("C", _("count of the context followed by anything")),
    "T": ("T", _("different tokens seen after the context")),
    "N1": ("N_1", _("tokens seen once after the context")),
    "N2": ("N_2", _("tokens seen twice after the context")),
    "N3": ("N_{3+}", _("tokens seen three times or more after the context")),
    "V": ("V", _("size of the vocabulary")),
    "D": ("D", _("discount")),
    "D1": ("D_1", _("discount for a count of 1")),
    "D2": ("D_2", _("discount for a count of 2")),
    "D3": ("D_{3+}", _("discount for a count of 3 or more")),
    "lower": ("P′", _("the result of the order below; below order 1, 1 / V")),
    "lower_seen": ("S′", _("what the order below gives all the tokens seen after the context")),
    "c_star": ("c^*", _("this count, adjusted by Good-Turing")),
    "c0": ("c_0", _("adjusted count of an unseen n-gram")),
    "kept": ("C^*", _("sum of the adjusted counts after the context")),
    "lam": (r"\lambda", _("weight of this order")),
    "delta": (r"\delta", _("added to every count")),
    "alpha": (r"\alpha", _("back-off weight")),
    "weight": (r"\alpha", _("back-off weight")),
    "gamma": (r"\gamma", ""),
    "stored": ("P_0", _("probability stored in the table")),
    "flat": (r"\lambda_f", _("flat weight of this order; at a sentence’s start, with those of the higher orders")),
    "present": (r"\Lambda", _("sum of the weights of the orders whose context was seen")),
    "y": ("y", _("the token’s score")),
    "m": ("m", _("the largest score; subtracting it keeps the terms small, and cancels out")),
    "rivals": ("R", _("sum of the rivals’ terms")),
    "others": ("O", _("sum of all other terms")),
    "share": ("s", _("this word’s share of the rare words’ class, by its count")),
    "matches": ("c", _("earlier places that count, and have this token")),
    "places": ("C", _("earlier places that count")),
    "own": ("w", _("sum of the weights of those that have this token")),
    "mass": ("W", _("sum of the weights of them all")),
    "f": ("f", _("occurrences in a million tokens of the language")),
    "ending": ("e", _("chance that a new word here ends as this one does")),
    "within": ("s", _("this word’s share of the words with that ending")),
    "subwords": ("S", _("product of the subwords’ probabilities")),
    "end": ("E", _("chance that the token ends there")),
    "before": ("E′", _("the same for the token before, which has been paid for already")),
    "size": ("n", _("bytes of the token, in UTF-8")),
}


@lru_cache(2048)
def math(latex: str) -> Markup:
    """Only for the project's own formulas: the converter does not escape."""
    return Markup(convert(latex).replace("<math ", '<math displaystyle="true" ', 1))


def expression(source: str | float) -> Markup:
    """One of `explain`'s expressions, or a number."""
    text = f"{source:.7g}" if isinstance(source, float) else str(source)
    return math(_latex(ast.parse(text, mode="eval").body))


def in_terms(source: str) -> list[Markup]:
    """One of `explain`'s expressions, in pieces between which a line may break."""
    return list(map(math, _terms(ast.parse(source, mode="eval").body)))


def _terms(node: ast.expr) -> list[str]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return [*_terms(left), "{} + " + _latex(right)]
        case ast.BinOp(left, ast.Div(), right) if len(terms := _terms(left)) > 2:  # too wide for a fraction
            return [f"({terms[0]}", *terms[1:-1], f"{terms[-1]}) / {_latex(right, True)}"]
    return [_latex(node)]


def _latex(node: ast.expr, tight: bool = False) -> str:
    match node:
        case ast.Name(id=name):
            return SYMBOLS.get(name, (name,))[0]
        case ast.Call(args=[exponent]):
            return rf"\exp({_latex(exponent)})"
        case ast.UnaryOp(operand=operand):
            return f"(-{_latex(operand)})" if tight else f"-{_latex(operand)}"
        case ast.BinOp(left, ast.Div(), right):
            return rf"\frac{{{_latex(left)}}}{{{_latex(right)}}}"
        case ast.BinOp(left, ast.Pow(), right):
            return rf"\left({_latex(left)}\right)^{{{_latex(right)}}}"
        case ast.BinOp(left, ast.Mult(), right):
            return rf"{_latex(left, True)} \times {_latex(right, True)}"
        case ast.BinOp(left, operator, right):
            adds = isinstance(operator, ast.Add)
            terms = f"{_latex(left)} {'+' if adds else '-'} {_latex(right, not adds)}"
            return f"({terms})" if tight else terms
    value = ast.literal_eval(node)
    if isinstance(value, float) and 0 < value < _SMALLEST_PLAIN:
        digits, _e, power = f"{value:.6e}".partition("e")
        return rf"{digits} \cdot 10^{{{int(power)}}}"
    return str(value) if isinstance(value, int) else np.format_float_positional(value, trim="-")
