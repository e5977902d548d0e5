"""Formulas kept as Python expressions, so that the same text is evaluated, printed and typeset."""

import ast
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from nextword.results import Equation, PartWorking, Term

_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda above, below: above / below if below else 0.0,
    ast.Pow: lambda base, power: float(base) ** power,
    ast.Eq: operator.eq,
}


def work_out(formulas: Mapping[str, str], values: Mapping[str, float]) -> tuple[list[Equation], dict[str, float]]:
    """Evaluate `name = formula` in order. Returns the equations that the last depends on, and the values they use.

    Of `a if condition else b` an equation keeps only the branch that applies.
    """
    known = dict(values)
    solved = {}
    for name, formula in formulas.items():
        solved[name] = _choose(ast.parse(formula, mode="eval").body, known)
        known[name] = float(_value(solved[name], known))
    needed = list(formulas)[-1:]
    equations: list[Equation] = []
    for name, node in reversed(solved.items()):
        if name in needed:
            needed += [part.id for part in ast.walk(node) if isinstance(part, ast.Name) and part.id != "exp"]
            numbers = ast.unparse(_substitute(node, known))
            equations.insert(0, Equation(name, ast.unparse(node), numbers, known[name]))
    return equations, {name: known[name] for name in needed if name not in solved}


def part_working(
    part: str, formula: str, values: Mapping[str, float], context: Iterable[str] = (), terms: Iterable[Term] = ()
) -> PartWorking:
    equations, _used = work_out({"P": formula}, values)
    return PartWorking(part, list(context), dict(values), list(terms), equations, equations[-1].value)


def _choose(node: ast.expr, known: Mapping[str, Any]) -> ast.expr:
    if isinstance(node, ast.IfExp):
        return _choose(node.body if _value(node.test, known) else node.orelse, known)
    if isinstance(node, ast.BinOp):
        return ast.BinOp(_choose(node.left, known), node.op, _choose(node.right, known))
    return node


def _substitute(node: ast.expr, known: Mapping[str, Any]) -> ast.expr:
    if isinstance(node, ast.BinOp):
        return ast.BinOp(_substitute(node.left, known), node.op, _substitute(node.right, known))
    if isinstance(node, ast.Call):
        return ast.Call(node.func, [_substitute(node.args[0], known)], [])
    if isinstance(node, ast.Name):
        value = known[node.id]
        return ast.Constant(int(value) if float(value).is_integer() else float(f"{value:.7g}"))
    return node


def _value(node: ast.expr, known: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return known[name]
        case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]):
            return _OPERATIONS[type(op)](_value(left, known), _value(right, known))
        case ast.Call(args=[exponent]):  # exp is the only function
            return math.exp(_value(exponent, known))
        case ast.BoolOp(op=op, values=parts):
            return (all if isinstance(op, ast.And) else any)(_value(part, known) for part in parts)
    raise SyntaxError(ast.unparse(node))
