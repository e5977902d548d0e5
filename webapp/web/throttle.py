"""Rate limits, in public mode. Without Redis each web process counts for itself."""

import time
from contextlib import suppress

from flask import current_app, g
from limits import RateLimitItem, RateLimitItemPerHour, RateLimitItemPerMinute
from limits.errors import StorageError
from limits.storage import storage_from_string
from limits.strategies import FixedWindowRateLimiter

from nextword.interface.messages import Problem
from webapp.runtime.settings import Settings
from webapp.web.context import home

# Tenths of a second of processor time, which only slow requests add up to.
_WORK = {"workspace": RateLimitItemPerMinute(150), "address": RateLimitItemPerMinute(400)}


def limiter(settings: Settings) -> FixedWindowRateLimiter:
    timeouts = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5} if settings.redis_url else {}
    return FixedWindowRateLimiter(
        storage_from_string(settings.redis_url or "memory://", wrap_exceptions=True, **timeouts)
    )


def _allows(limit: RateLimitItem, *names: str, cost: int = 1) -> bool:
    with suppress(StorageError):  # typing goes on while Redis is away; the quotas are in the database
        return current_app.extensions["limiter"].hit(limit, *names, cost=cost)
    return True


def count_request(cost: int) -> None:
    """An address has the allowance of a classroom, and new cookies do not renew it."""
    settings = home().settings
    own, shared = settings.requests_per_minute, settings.requests_per_minute * settings.workspaces_per_address
    within = not g.workspace or _allows(RateLimitItemPerMinute(own), "workspace", g.workspace, cost=cost)
    with suppress(StorageError):
        within = within and all(current_app.extensions["limiter"].test(*each) for each in _work_limits())
    g.began = time.thread_time()
    if not (within and _allows(RateLimitItemPerMinute(shared), "address", g.address, cost=cost)):
        raise Problem("rate_limited", "Too many requests. Wait a minute, and try again.")


def _work_limits() -> list[tuple[RateLimitItem, str, str]]:
    return [(limit, f"{kind} work", g.get(kind)) for kind, limit in _WORK.items() if g.get(kind)]


def count_work() -> None:
    """What a query costs depends on its model, so the time that it took is counted too."""
    if "began" in g and (tenths := int(10 * (time.thread_time() - g.began))):
        for limit, *names in _work_limits():
            _allows(limit, *names, cost=tenths)


def count_new_workspace() -> None:
    if not _allows(RateLimitItemPerHour(10 * home().settings.workspaces_per_address), "new", g.address):
        raise Problem("rate_limited", "Too many new workspaces from your network address. Try again in an hour.")
