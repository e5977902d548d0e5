"""Options declared once, as dataclass fields, for the forms, the API and the command line."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from webapp.messages import Problem, excerpt

T = TypeVar("T")

SWITCH = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


class Option(NamedTuple):
    type: type
    default: Any
    label: str
    help: str = ""
    low: float | None = None
    high: float | None = None
    choices: Mapping[str, str] | None = None  # value → label
    verbatim: bool = False  # typed text, where spaces at the ends matter


def option(*args: Any, **kwargs: Any) -> Any:
    spec = Option(*args, **kwargs)
    return dataclasses.field(default=spec.default, metadata={"option": spec})


def options_of(cls: Any) -> dict[str, Option]:
    return {field.name: field.metadata["option"] for field in dataclasses.fields(cls)}


def chosen(options: Any) -> dict[str, Any]:
    """The values that differ from their defaults."""
    specs = options_of(options)
    return {name: value for name, value in dataclasses.asdict(options).items() if value != specs[name].default}


def parse(cls: type[T], values: Mapping[str, Any], *, strict: bool = True) -> T:
    """Validate strings from a form or a shell, or values from JSON. An empty value means the default."""
    specs = options_of(cls)
    for name in values if strict else ():
        if name not in specs:
            raise Problem(
                "bad_option",
                "There is no option “%(name)s”. The options are: %(names)s.",
                name=excerpt(name),
                names=", ".join(specs),
            )
    given = {name: values[name] for name in specs if values.get(name) not in (None, "")}
    return cls(**{name: convert(name, specs[name], value) for name, value in given.items()})


def convert(name: str, spec: Option, value: Any) -> Any:
    if spec.type is str:
        return _text(name, spec, value)
    if spec.type is list:
        lines = "\n".join(_text(name, spec, each) for each in (value if isinstance(value, list) else [value]))
        return list(dict.fromkeys(filter(None, map(str.strip, _text(name, spec, lines).splitlines()))))
    if spec.type is bool:
        if str(value).lower() not in SWITCH:
            raise Problem("bad_option", "%(name)s must be true or false.", name=name)
        return SWITCH[str(value).lower()]
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    assert spec.low is not None and spec.high is not None
    told = {"name": name, "low": spec.low, "high": spec.high, "value": excerpt(value)}
    within = spec.low <= number <= spec.high
    if spec.type is int and not (within and number.is_integer()):
        raise Problem(
            "bad_option", "%(name)s must be a whole number from %(low)s to %(high)s, not “%(value)s”.", **told
        )
    if not within:
        raise Problem("bad_option", "%(name)s must be a number from %(low)s to %(high)s, not “%(value)s”.", **told)
    return spec.type(number)


def _text(name: str, spec: Option, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str if spec.verbatim else str | int | float):
        raise Problem("bad_option", "%(name)s must be text.", name=name)
    # JSON can carry half of a surrogate pair or a NUL, which files and databases cannot hold.
    text = str(value).encode(errors="replace").decode().replace("\0", " ")
    text = text if spec.verbatim else text.strip()
    if spec.choices and text not in spec.choices:
        raise Problem(
            "bad_option",
            "%(name)s must be one of %(choices)s, not “%(value)s”.",
            name=name,
            choices=", ".join(spec.choices),
            value=excerpt(text),
        )
    if spec.high and len(text) > spec.high:
        raise Problem("too_large", "%(name)s is longer than %(high)s characters.", name=name, high=spec.high)
    return text
