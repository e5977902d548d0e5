"""Visitors' workspaces and their keys. A browser's cookie holds a key too."""

import hashlib
import hmac
import ipaddress
import re
import secrets
import time
from typing import NamedTuple

import sqlalchemy as sa

from nextword.interface.messages import Problem
from webapp.services import deletion, items
from webapp.services.installation import BUILTIN, PERSONAL, Installation
from webapp.store import schema
from webapp.store.schema import installation, keys, workspaces

MOST_KEYS = 50
_PORT = re.compile(r"^(?:\[(.*)\](?::\d+)?|([^:]*):\d+)$")
_DAY = 86_400
_SEEN_EVERY = 3_600  # seconds between notes of a visit, or a hundredth of the expiry: a keystroke should not write
_NOTED_EVERY = 600  # seconds between notes that the installation is open to visitors
_EXPIRED_AT_ONCE = 20  # the most workspaces that one round of tidying erases


class Caller(NamedTuple):
    workspace: str
    address: str | None = PERSONAL  # None for work that is done on its behalf


def _client(ip: str) -> str:
    """The part of an IP address that identifies one client, or "" if it is no address."""
    try:
        parsed = ipaddress.ip_address(_PORT.sub(r"\1\2", ip))  # some proxies add the port
    except ValueError:
        return ""
    if parsed.version == 4:
        return str(parsed)
    return str(parsed.ipv4_mapped or int(parsed) >> 64)  # one IPv6 client has a whole /64


def address_of(home: Installation, ip: str) -> str:
    """A keyed hash of the client's network address, so that no address is stored."""
    return hmac.digest(home.secret.encode(), _client(ip).encode(), "sha256")[:10].hex()


def _hash(key: str) -> str:
    """A key has 192 random bits, so it needs no slow hash."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def create(home: Installation, address: str) -> tuple[str, str]:
    """Returns the new workspace and its first key."""
    workspace = secrets.token_hex(12)
    home.write(workspaces.insert().values(id=workspace, address=address, seen=time.time(), served=0))
    return workspace, add_key(home, workspace)


def add_key(home: Installation, workspace: str) -> str:
    if count_keys(home, workspace) >= MOST_KEYS:
        raise Problem("quota", "A workspace can have %(limit)s keys. Revoke the others first.", limit=MOST_KEYS)
    with home.engine.begin() as connection:
        return _new_key(connection, workspace)


def _new_key(connection: sa.Connection, workspace: str) -> str:
    key = "nw_" + secrets.token_urlsafe(24)
    connection.execute(keys.insert().values(hash=_hash(key), workspace=workspace, created=time.time()))
    return key


def count_keys(home: Installation, workspace: str) -> int:
    return home.read(sa.select(sa.func.count()).where(keys.c.workspace == workspace))[0][0]


def replace_keys(home: Installation, workspace: str) -> str:
    """Revoke every key, the caller's too, since others may hold the same one. Returns the only new one."""
    with home.even_if_full(), home.exclusively() as connection:
        connection.execute(keys.delete().where(keys.c.workspace == workspace))
        return _new_key(connection, workspace)


_BY_KEY = sa.select(workspaces.c.id, workspaces.c.seen).join(keys).where(keys.c.hash == sa.bindparam("hash"))


def open_with(home: Installation, key: str) -> str | None:
    """The key's workspace. Using it puts off its expiry."""
    for workspace, seen in home.read(_BY_KEY, hash=_hash(key)):
        _note_visit(home, workspace, seen)
        return workspace
    return None


_SEEN = sa.select(workspaces.c.seen).where(workspaces.c.id == sa.bindparam("id"))


def keep_alive(home: Installation, workspace: str) -> None:
    """Put off the expiry for a person who types with the extension, and never opens the pages."""
    for (seen,) in home.read(_SEEN, id=workspace):
        _note_visit(home, workspace, seen)


def _note_visit(home: Installation, workspace: str, seen: float) -> None:
    if time.time() - seen > min(_SEEN_EVERY, home.settings.expiry_days * _DAY / 100):
        with home.even_if_full():
            home.write(workspaces.update().where(workspaces.c.id == workspace).values(seen=time.time()))


def erase(home: Installation, workspace: str) -> None:
    deletion.delete(home, items.select(home, schema.items.c.workspace == workspace))
    if workspace != PERSONAL:
        with home.even_if_full():
            home.write(workspaces.delete().where(workspaces.c.id == workspace))


def expire(home: Installation) -> None:
    """Erase workspaces that nobody has visited in time. This is for public mode only, where visitors can come back."""
    if not home.settings.public:
        return
    _discount_closed_days(home)
    oldest = time.time() - home.settings.expiry_days * _DAY
    unused = sa.select(workspaces.c.id).where(workspaces.c.seen < oldest, workspaces.c.id.not_in([PERSONAL, BUILTIN]))
    for (workspace,) in home.read(unused.limit(_EXPIRED_AT_ONCE)):
        erase(home, workspace)


def _discount_closed_days(home: Installation) -> None:
    """After a backup is restored, or a day or more without public mode, a workspace has the time that it had left."""
    now = time.time()
    [(hosted,)] = home.read(sa.select(installation.c.hosted))
    if hosted and now - hosted < _NOTED_EVERY:
        return
    with home.even_if_full(), home.exclusively() as connection:
        hosted = connection.scalar(sa.select(installation.c.hosted))
        if hosted and now - hosted > _DAY:
            away = workspaces.update().where(workspaces.c.seen <= hosted + _NOTED_EVERY)
            connection.execute(away.values(seen=workspaces.c.seen + (now - hosted)))
        connection.execute(installation.update().values(hosted=now))
