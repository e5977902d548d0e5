import io
import os
import time

import pytest

from nextword.interface.messages import Problem
from webapp.services import deletion, items, jobs, submission, tidying, workspaces
from webapp.services.installation import PERSONAL
from webapp.services.uploads import Upload
from webapp.services.workspaces import Caller
from webapp.store import schema


def visitor(home, address):
    return Caller(workspaces.create(home, address)[0], address)


def submit(home, caller, name="job", size=1):
    return submission.submit(home, caller, "read", name, {}, files=[Upload("a", io.BytesIO(b"a" * size))])


def test_workspaces_take_turns_and_new_cookies_do_not_buy_more_of_them(installed):
    home = installed()
    greedy, first, second = visitor(home, "school"), visitor(home, "school"), visitor(home, "school")
    for _ in range(3):
        submit(home, greedy, "g")
    for _ in range(4):
        submit(home, visitor(home, "cookies"), "c")
    late = [submit(home, caller, name) for caller, name in ((first, "1"), (second, "2"), (visitor(home, "home"), "h"))]
    assert jobs.place(home, late[-1]) == 3
    order = ""
    while job := jobs.claim(home, "quick"):
        order += job.name
        jobs.finish(home, job, {}, 1)
    assert order == "gch1c2cgcg"


def test_a_worker_that_lost_its_job_can_change_nothing(installed, monkeypatch):
    home = installed()
    submit(home, Caller(PERSONAL))
    slow = jobs.claim(home, "quick")
    assert jobs.claim(home, "quick") is None
    monkeypatch.setattr(jobs, "STALE_SECONDS", -1)
    jobs.release_stale(home)
    quick = jobs.claim(home, "quick")
    assert jobs.beat(home, slow, None) is None and not jobs.finish(home, slow, {"by": "slow"}, 1)
    jobs.fail(home, slow, Problem("late", "Late."))
    assert jobs.finish(home, quick, {"by": "quick"}, 1) and not jobs.finish(home, slow, {"by": "slow"}, 1)
    assert items.select(home)[0].summary == {"by": "quick"}


@pytest.mark.parametrize(
    ("settings", "addresses", "size", "told"),
    [
        ({"queued_jobs": 2}, None, 1, "2 unfinished jobs"),
        ({"stored_mb": 1}, None, 400_000, "1 MB that a workspace"),
        ({"queued_jobs": 1, "workspaces_per_address": 2}, "aaa", 1, "address has too many"),
        ({"total_mb": 2}, "aaa", 400_000, "address has used its share"),
        ({"total_mb": 1}, "abc", 400_000, "storage is full"),
    ],
)
def test_the_third_job_passes_a_quota_and_leaves_nothing(installed, settings, addresses, size, told):
    home = installed(**settings)
    callers = [visitor(home, address) for address in addresses] if addresses else [visitor(home, "a")] * 3
    for caller in callers[:2]:
        submit(home, caller, size=size)
    with pytest.raises(Problem, match=told):
        submit(home, callers[2], size=size)
    assert len(items.select(home)) == len(home.blobs.ages()) == 2


def test_a_result_that_would_pass_the_quota_is_not_recorded(installed):
    submit(home := installed(stored_mb=1), visitor(home, "a"))
    with pytest.raises(Problem, match="1 MB"):
        jobs.finish(home, jobs.claim(home, "quick"), {}, 2 * 10**6)
    assert items.select(home)[0].state == "running"


def test_only_visitors_who_stayed_away_expire(installed):
    home = installed(public=1)
    (gone, _), (back, key) = workspaces.create(home, "a"), workspaces.create(home, "a")
    for workspace in (gone, back, PERSONAL):
        submit(home, Caller(workspace), workspace)
    home.write(schema.workspaces.update().values(seen=time.time() - 31 * 86_400))
    workspaces.open_with(home, key)
    workspaces.expire(home)
    assert {item.name for item in items.select(home)} == {back, PERSONAL} and len(home.blobs.ages()) == 2


def test_tidying_sets_orphans_aside_but_never_another_databases_files(installed, tmp_path, monkeypatch):
    monkeypatch.setattr(tidying, "GRACE_SECONDS", -1)
    kept = submit(home := installed(), Caller(PERSONAL))
    home.blobs.path("orphan.upload").write_text("text")
    tidying.tidy_blobs(installed(database_url=f"sqlite:///{tmp_path}/other.db"))
    assert len(home.blobs.ages()) == 2
    tidying.tidy_blobs(home)
    assert (list(home.blobs.ages()), list(home.blobs.ages(aside=True))) == ([kept.upload], ["orphan.upload"])
    for days, left in ((29, 1), (31, 0)):
        os.utime(home.blobs.aside / "orphan.upload", (0, time.time() - days * 86_400))
        tidying.tidy_blobs(home)
        assert len(home.blobs.ages(aside=True)) == left


def test_what_a_person_deleted_is_never_set_aside(installed, monkeypatch):
    doomed = submit(home := installed(), Caller(PERSONAL))
    with monkeypatch.context() as patch:
        patch.setattr(home.blobs, "delete", lambda _names: None)  # as if the process had been killed there
        deletion.delete(home, [doomed])
    tidying.tidy_blobs(home)
    assert not home.blobs.ages() and not home.blobs.ages(aside=True)


def test_days_on_which_nobody_could_visit_do_not_count(installed):
    home, long_ago = installed(public=1), time.time() - 90 * 86_400
    submit(home, visitor(home, "a"))
    home.write(schema.workspaces.update().values(seen=long_ago - 86_400))
    home.write(schema.installation.update().values(hosted=long_ago))
    workspaces.expire(home)
    assert len(items.select(home)) == 1


def test_one_ipv6_client_is_one_address(installed):
    home = installed()
    hashed = [
        workspaces.address_of(home, ip)
        for ip in ("2001:db8::1", "2001:db8::2", "::ffff:192.0.2.1", "192.0.2.1", "192.0.2.2")
    ]
    assert hashed[0] == hashed[1] != hashed[2] == hashed[3] != hashed[4]
