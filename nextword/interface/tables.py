"""Results as HTML tables, for a notebook."""

from collections.abc import Iterable
from html import escape

import msgspec

_MOST_ROWS = 50


def html_of(value: object) -> str:
    if isinstance(value, msgspec.Struct):
        value = msgspec.to_builtins(value)
    if isinstance(value, dict):
        return _table(f"<th>{escape(str(name))}</th><td>{html_of(member)}</td>" for name, member in value.items())
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        return _records(value)
    if isinstance(value, list | tuple):
        return " ".join(map(html_of, value))
    if value is None:
        return "—"
    return f"{value:.7g}" if isinstance(value, float) else escape(str(value))


def _records(records: list[dict[str, object]] | tuple[dict[str, object], ...]) -> str:
    shown = records[:_MOST_ROWS]
    names = list(dict.fromkeys(name for record in shown for name in record))
    rows = ["".join(f"<th>{escape(name)}</th>" for name in names)]
    rows += ["".join(f"<td>{html_of(record.get(name))}</td>" for name in names) for record in shown]
    if len(records) > len(shown):
        rows.append(f'<td colspan="{len(names)}">… {len(records) - len(shown):,}</td>')
    return _table(rows)


def _table(rows: Iterable[str]) -> str:
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


class Result(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A result's attributes are the API's keys. An attribute at its default, such as None, is left out of the JSON."""

    def to_json(self) -> str:
        """The JSON that the API would answer with."""
        return msgspec.json.encode(self).decode()

    def _repr_html_(self) -> str:
        return html_of(self)
