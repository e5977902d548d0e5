"""Visitors' workspaces and their keys. A browser's cookie holds a key too."""

import hashlib
import hmac
import ipaddress
import secrets
import time
from typing import NamedTuple

import sqlalchemy as sa

from webapp.messages import Problem
from webapp.services import items
from webapp.services.installation import BUILTIN, PERSONAL, Installation
from webapp.store import database, schema
from webapp.store.schema import keys, workspaces

MOST_KEYS = 50


class Caller(NamedTuple):
    workspace: str
    address: str = PERSONAL


def address_of(home: Installation, ip: str) -> str:
    """A keyed hash, so that no address is stored. One IPv6 client has a whole /64."""
    try:
        parsed = ipaddress.ip_address(ip)
        ip = str(getattr(parsed, "ipv4_mapped", None) or (parsed if parsed.version == 4 else int(parsed) >> 64))
    except ValueError:
        ip = ""
    return hmac.digest(home.secret.encode(), ip.encode(), "sha256")[:10].hex()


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
    key = "nw_" + secrets.token_urlsafe(24)
    home.write(keys.insert().values(hash=_hash(key), workspace=workspace, created=time.time()))
    return key


def count_keys(home: Installation, workspace: str) -> int:
    return home.read(sa.select(sa.func.count()).where(keys.c.workspace == workspace))[0][0]


def revoke_other_keys(home: Installation, workspace: str, kept: str) -> None:
    home.write(keys.delete().where(keys.c.workspace == workspace, keys.c.hash != _hash(kept)))


_BY_KEY = sa.select(workspaces.c.id, workspaces.c.seen).join(keys).where(keys.c.hash == sa.bindparam("hash"))


def open_with(home: Installation, key: str) -> str | None:
    """The key's workspace. Using it puts off its expiry."""
    for workspace, seen in home.read(_BY_KEY, hash=_hash(key)):
        if time.time() - seen > min(3600, home.settings.expiry_days * 864):
            home.write(workspaces.update().where(workspaces.c.id == workspace).values(seen=time.time()))
        return workspace
    return None


def erase(home: Installation, workspace: str) -> None:
    items.delete(home, items.select(home, schema.items.c.workspace == workspace))
    if workspace != PERSONAL:
        home.write(workspaces.delete().where(workspaces.c.id == workspace))
        database.scrub(home.engine)


def expire(home: Installation) -> None:
    oldest = time.time() - home.settings.expiry_days * 86_400
    unused = sa.select(workspaces.c.id).where(workspaces.c.seen < oldest, workspaces.c.id.not_in([PERSONAL, BUILTIN]))
    for (workspace,) in home.read(unused.limit(20)):
        erase(home, workspace)
