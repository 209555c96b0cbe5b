"""weir errors, and retry, cancel and delete with filters."""

import json
from datetime import timedelta
from itertools import pairwise

import pytest

from support.errors import refused
from support.flows import (
    batch_row,
    complete_all,
    fail_all,
    fired,
    open_batch,
    seal,
    state,
    stored_jobs,
)
from support.limits import add, start
from support.programs import WEIR


def failed(db, error: str = "no", count: int = 1, **options) -> list[int]:
    jobs = add(db, count, **options)
    assert fail_all(db, error) == jobs
    return jobs


def test_errors_are_grouped_by_kind_and_by_message_without_its_numbers(cli, db):
    failed(db, "no user 17 in 550e8400-e29b-41d4-a716-446655440000")
    failed(db, "no user 9 in 123e4567-e89b-12d3-a456-426614174000", 2)
    latest = db.enqueue()
    fail_all(db, "no user 404\nin 123e4567-e89b-12d3-a456-426614174999", permanent=False)
    failed(db, "HTTP 500", 3, kind="hook")
    failed(db, "HTTP 404", 2, kind="hook")
    failed(db, "HTTP 404")
    recovered = failed(db, "gone")
    cli.run("retry", *recovered)
    complete_all(db)

    groups = cli.json("errors")
    assert [(g["kind"], g["message"], g["failed"], g["retrying"]) for g in groups] == [
        ("job", "no user # in #", 3, 1),
        ("hook", "HTTP 500", 3, 0),
        ("hook", "HTTP 404", 2, 0),
        ("job", "HTTP 404", 1, 0),
    ]
    assert (groups[0]["job_id"], groups[0]["example"]) == (latest, db.job(latest).error)
    assert [g["count"] for g in cli.json("errors", "--kind", "hook", "--limit", 1)] == [3]
    assert cli.json("retry", "--message", groups[0]["message"])["retried"] == 3


def test_errors_stay_text_on_a_terminal_and_a_long_one_keeps_both_ends(cli, db):
    assert cli.run("errors").stdout == "No errors.\n"
    failed(db, "Traceback\x1b[H\n" + "frame\n" * 5000 + "KeyError: 'a'")
    _, line = cli.run("errors").stdout.splitlines()
    assert "Traceback\\u001b[H" in line
    assert line.endswith("KeyError: 'a'")


def test_errors_can_be_bounded_to_the_latest_failures(db):
    failed(db, "old", 5)
    failed(db, "new", 3)
    assert db.rows("select message, count from weir.errors('{}', 4)") == [("new", 3), ("old", 1)]


def test_each_filter_picks_its_jobs(cli, db):
    batch = open_batch(db)
    (mail,) = failed(db, "100% Refused", kind="mail", labels={"user": [1, 2]})
    middle = db.value("select to_jsonb(clock_timestamp())")
    (member,) = failed(db, "timeout", batch=batch)
    later = db.enqueue(queue="slow", delay="1h")
    for flags, picked in [
        (["--all"], [mail, member, later]),
        (["--kind", "mail"], [mail]),
        (["--queue", "slow"], [later]),
        (["--state", "failed"], [mail, member]),
        (["--state", "ready", "--state", "scheduled"], [later]),
        (["--label", "user=2"], [mail]),
        (["--label", "user=3"], []),
        (["--batch", batch], [member]),
        (["--error", "0% refused"], [mail]),
        (["--error", "_"], []),
        (["--since", middle], [member, later]),
        (["--until", middle], [mail]),
        (["--since", "1h", "--kind", "job", "--state", "failed"], [member]),
        (["--until", "1h"], []),
    ]:
        assert cli.json("delete", "--dry-run", *flags)["deleted"] == len(picked), flags
        each = cli.json("delete", "--dry-run", *flags, mail, member, later, status=None)
        assert [job["id"] for job in each if job["outcome"] == "deleted"] == picked, flags
    assert db.states() == {"failed": 2, "scheduled": 1}


def test_retry_goes_for_failed_jobs_unless_told_and_names_the_twins_it_skipped(cli, db):
    failed(db, count=2500)
    (first,) = failed(db, unique={"key": "a"})
    failed(db, unique={"key": "b"})
    (second,) = failed(db, unique={"key": "b"})
    twin = db.enqueue(unique={"key": "a"}, delay="1h")
    cli.run("cancel", db.enqueue())
    before = db.states()

    rehearsal = cli.json("retry", "--all", "--dry-run")
    assert db.states() == before
    assert rehearsal == {
        "dry_run": True,
        "matched": 2503,
        "retried": 2501,
        "skipped": {"duplicate": 2},
    }
    assert cli.run("retry", "--all").stdout == (
        "2501 jobs retried.\n"
        f"2 jobs skipped, such as job {first}: it is a duplicate of job {twin}.\n"
    )
    assert db.states() == {"ready": 2501, "failed": 2, "scheduled": 1, "cancelled": 1}
    assert db.job(second).state == "failed"
    assert cli.json("retry", "--state", "cancelled", "--state", "scheduled")["retried"] == 2


def test_a_spread_retry_falls_due_evenly(cli, db):
    failed(db, count=10)
    cli.run("retry", "--kind", "job", "--spread", "10h")
    due = db.column("select run_at from weir.jobs where state = 'scheduled' order by id")
    assert [later - earlier for earlier, later in pairwise(due)] == [timedelta(hours=1)] * 8
    assert db.states() == {"ready": 1, "scheduled": 9}


def test_a_graph_is_retried_and_deleted_whole_whatever_the_order_of_its_ids(cli, db):
    fans = [{"kind": "job", "after": "middle"}] * 1100
    db.enqueue_many(
        [*fans, {"kind": "job", "name": "middle", "after": "root"}, {"kind": "job", "name": "root"}]
    )
    (root,) = fail_all(db)
    state(db)
    assert cli.json("retry", "--state", "cancelled")["skipped"] == {"parent_failed": 1101}
    for flags in (["--dry-run"], []):
        assert (
            cli.json("retry", "--state", "cancelled", "--state", "failed", *flags)["retried"]
            == 1102
        )
    assert state(db, root) == ["ready"]
    assert db.states() == {"ready": 1, "blocked": 1101}
    assert f"job {root - 1} waits for it" in cli.run("delete", root, status=1).stderr
    for flags in (["--dry-run"], []):
        assert cli.json("delete", "--all", *flags)["deleted"] == 1102
    assert (db.states(), db.value("select count(*) from weir.edge")) == ({}, 0)


def test_cancel_ends_waiting_jobs_frees_their_keys_and_stops_running_ones(cli, db):
    running, _ = add(db, 2, concurrency={"key": "k"})
    start(db)
    db.enqueue(unique=True)
    db.enqueue(delay="1h")
    other = db.enqueue("other", concurrency={"key": "k"})
    assert cli.run("cancel", "--kind", "job", "--dry-run").stdout == (
        "3 jobs would be cancelled.\n1 running job would be told to stop.\n"
    )
    assert db.value("select weir.progress(%s, 1, '0')", running) is None
    answer = cli.json("cancel", "--kind", "job")
    assert (answer["cancelled"], answer["stopping"]) == (3, 1)
    db.execute("select weir.release(%s, 1)", running)
    again = db.enqueue(unique=True)
    assert start(db) == [other, again]


def test_delete_spares_what_runs_and_leaves_no_hold_or_batch_waiting(cli, db):
    batch = open_batch(db)
    failed(db, batch=batch)
    running = db.enqueue()
    start(db)
    db.enqueue(batch=batch, unique=True)
    seal(db, batch)
    answer = cli.json("delete", "--all")
    assert (answer["deleted"], answer["skipped"]) == (2, {"running": 1})
    assert (stored_jobs(db), db.rows("select * from weir.holds")) == ([running], [])
    assert db.value("select count(*) from weir.attempts") == 0
    assert (fired(db), batch_row(db, batch).cancelled) == (["failure", "finish"], 1)
    assert db.value("select weir.delete(%s)", running) == "running"


def test_jobs_that_an_open_transaction_holds_are_passed_over(cli, db):
    held, free = failed(db, count=2)
    db.begin().enqueue(after=held, on_parent_failure="run")
    assert cli.json("retry", "--all")["skipped"] == {"busy": 1}
    assert cli.json("delete", "--all")["skipped"] == {"busy": 1}
    assert free not in stored_jobs(db)


def test_a_job_that_has_stopped_matching_is_left_alone(db):
    moved, still = failed(db, count=2)
    found = db.column("select weir.find_jobs(%s)", {"state": "failed"})
    db.execute("select weir.retry(%s)", moved)
    sql = "select id, outcome from weir.change_jobs('delete', %s::bigint[], %s)"
    assert db.rows(sql, [*found, still + 1], {"filter": {"state": "failed"}}) == [
        (moved, "changed"),
        (still, "deleted"),
        (still + 1, "missing"),
    ]


def test_find_jobs_pages_by_id(db):
    jobs = failed(db, count=5)
    for wanted in ({}, {"state": "failed"}):
        assert db.column("select weir.find_jobs(%s, %s, 2)", wanted, jobs[1]) == jobs[2:4]
    with refused('unknown filter "kinds"; did you mean "kind"'):
        db.execute("select weir.find_jobs(%s)", {"kinds": "job"})


def test_only_a_terminal_gets_a_progress_bar(cli, db):
    failed(db, count=3)
    shown = cli.start("-qec", f"{WEIR} retry --all --dry-run", "/dev/null", program="script")
    assert shown.wait() == 0
    assert "100%  3 jobs" in shown.stdout
    result = cli.run("retry", "--all", "--json")
    assert (result.stderr, json.loads(result.stdout)["retried"]) == ("", 3)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["delete"], "say which jobs"),
        (["delete", "--kind", ""], "kind must be text that is not empty"),
        (["delete", "--error", ""], "error must be text that is not empty"),
        (["cancel", "--state", "dead"], "state must be one of"),
        (["retry", "--all", "--spread", "soon"], "is not a duration"),
        (["delete", "--since", "2027-01-01"], "since must be a time with an offset"),
    ],
)
def test_a_bad_choice_of_jobs_changes_nothing(cli, db, arguments, phrase):
    failed(db)
    assert phrase in cli.run(*arguments, status=2).stderr
    assert db.states() == {"failed": 1}
