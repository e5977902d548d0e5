"""Options, declared once for Python, the forms, the API and the command line. They cannot be made with a bad value."""

import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

import msgspec

from nextword.interface.messages import Message, Problem, excerpt, field

Value = bool | int | float | str | list[str] | None
T = TypeVar("T", bound="Options")

_SWITCH = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}


def about(
    label: str = "",
    description: str = "",
    low: float | None = None,
    high: float | None = None,
    *,
    choices: Mapping[str, str] | None = None,
    aliases: Mapping[str, str] | None = None,
    longest: int | None = None,
    verbatim: bool = False,
) -> msgspec.Meta:
    """An option's label, help text and limits, as metadata for `Annotated`.

    `choices` maps each value to its label, and `aliases` other names to values. In `verbatim` text, spaces at the ends
    matter.
    """
    return msgspec.Meta(  # type: ignore[call-overload]  # an option has bounds or a length, never both
        title=label,
        description=description,
        ge=low,
        le=high,
        max_length=longest,
        extra={"choices": choices, "aliases": aliases or {}, "verbatim": verbatim},
        extra_json_schema={"enum": [*choices, *(aliases or ())]} if choices else None,
    )


class Option(NamedTuple):
    """One field of an `Options` class."""

    annotation: Any
    type: type
    default: Value
    label: str
    help: str
    low: float | None
    high: float | None
    longest: int | None
    choices: Mapping[str, str] | None
    aliases: Mapping[str, str]
    verbatim: bool


class Options(msgspec.Struct, frozen=True, omit_defaults=True):
    """Values may come as text, from a form or a shell. None and the empty string mean the default."""

    def __post_init__(self) -> None:
        for name, spec in options_of(type(self)).items():
            value = getattr(self, name)
            if value is not spec.default:
                msgspec.structs.force_setattr(self, name, checked(name, spec, value))
        self.check()

    def check(self) -> None:
        """Raise a Problem if values that are each valid do not go together."""

    @classmethod
    def field(cls, name: str) -> Message:
        """The option `name`, as a value for a message."""
        return field(name, options_of(cls)[name].label)

    def chosen(self) -> dict[str, Value]:
        """The values that differ from their defaults."""
        specs = options_of(type(self))
        return {name: value for name, value in msgspec.structs.asdict(self).items() if value != specs[name].default}


@cache
def options_of(cls: type[Options]) -> dict[str, Option]:
    return {each.name: _option(each.type, each.default) for each in msgspec.structs.fields(cls)}


def _option(annotation: Any, default: Value) -> Option:
    if get_origin(annotation) is not Annotated:  # it is `Annotated[…] | None`
        annotation = get_args(annotation)[0]
    kind, meta = get_args(annotation)
    return Option(
        annotation=annotation,
        type=get_origin(kind) or kind,
        default=default,
        label=meta.title,
        help=meta.description,
        low=meta.ge,
        high=meta.le,
        longest=meta.max_length,
        **meta.extra,
    )


def parse(cls: type[T], values: Mapping[str, object], *, strict: bool = True) -> T:
    """A name that `cls` lacks is refused if `strict`, and else left for another class."""
    specs = options_of(cls)
    if strict:
        unknown = next((name for name in values if name not in specs), None)
        if unknown is not None:
            raise Problem(
                "bad_option",
                "There is no option “%(name)s”. The options are: %(names)s.",
                name=excerpt(unknown),
                names=", ".join(specs),
            )
    return cls(**{name: value for name, value in values.items() if name in specs})


def checked(name: str, spec: Option, value: object) -> Value:
    """`value` as the option's type, or a Problem that calls the option `name`."""
    if value is None or (isinstance(value, str) and not value):
        return spec.default
    if spec.type is str:
        return _text(name, spec, value)
    if spec.type is list:
        entries = "\n".join(_text(name, spec, each) for each in (value if isinstance(value, list) else [value]))
        return list(dict.fromkeys(filter(None, map(str.strip, _text(name, spec, entries).splitlines()))))
    if spec.type is bool:
        if str(value).lower() not in _SWITCH:
            raise Problem("bad_option", "%(name)s must be true or false.", name=field(name, spec.label))
        return _SWITCH[str(value).lower()]
    return _number(name, spec, value)


def _number(name: str, spec: Option, value: object) -> float:
    try:
        return msgspec.convert(float(narrow(str(value))), spec.annotation, strict=False)
    except (ValueError, msgspec.ValidationError):
        values = {"name": field(name, spec.label), "low": spec.low, "high": spec.high, "value": excerpt(value)}
    if spec.type is int:
        raise Problem(
            "bad_option", "%(name)s must be a whole number from %(low)s to %(high)s, not “%(value)s”.", **values
        )
    raise Problem("bad_option", "%(name)s must be a number from %(low)s to %(high)s, not “%(value)s”.", **values)


def _text(name: str, spec: Option, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str if spec.verbatim else str | int | float):
        raise Problem("bad_option", "%(name)s must be text.", name=field(name, spec.label))
    text = storable(str(value)) if spec.verbatim else storable(str(value)).strip()
    text = spec.aliases.get(text, text)
    if spec.choices and text not in spec.choices:
        raise Problem(
            "bad_option",
            "%(name)s must be one of %(choices)s, not “%(value)s”.",
            name=field(name, spec.label),
            choices=", ".join(spec.choices),
            value=excerpt(text),
        )
    if spec.longest and len(text) > spec.longest:
        raise Problem(
            "too_large", "%(name)s is longer than %(high)s characters.", name=field(name, spec.label), high=spec.longest
        )
    return text


def narrow(text: str) -> str:
    """Replace the full-width digits and marks that a Chinese keyboard types with their ASCII ones."""
    return unicodedata.normalize("NFKC", text).replace("、", ",").replace("。", ".")


def storable(text: str) -> str:
    """JSON can carry half of a surrogate pair or a NUL, which files and databases cannot hold."""
    return (text if text.isascii() else text.encode(errors="replace").decode()).replace("\0", " ")
