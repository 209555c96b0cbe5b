from support.limits import add, complete, start
from support.waiting import PATIENCE


def heard(listener, db) -> list[str]:
    """The payloads sent so far. They arrive in commit order, so a marker shows where they end."""
    db.execute(f"notify {db.schema}, 'end'")
    payloads = []
    for notification in listener.connection.notifies(timeout=PATIENCE):
        payloads.append(notification.payload)
        if notification.payload == "end":
            break
    assert payloads.pop() == "end"
    return payloads


def test_notifications_are_few_small_hints_that_can_be_switched_off(db):
    listener = db.connect()
    listener.execute(f"listen {db.schema}")

    db.enqueue("secret", "secret" * 2000, queue="secret" * 80)
    (hint,) = heard(listener, db)
    assert len(hint) <= 20
    assert "secret" not in hint

    db.enqueue_many([{"kind": "job", "queue": f"q{n}"} for n in range(2000)])
    assert heard(listener, db) == [""]

    slow = db.begin()
    slow.enqueue()
    assert heard(listener, db) == []
    db.enqueue()
    assert len(heard(listener, db)) == 1, "an open transaction must not mute others"
    slow.execute("rollback")
    assert heard(listener, db) == []

    db.execute("select weir.configure(%s)", {"notify": False})
    db.enqueue()
    assert heard(listener, db) == []


def test_a_commit_takes_few_locks_however_many_queues_it_has_enqueued_to(db):
    listener = db.connect()
    listener.execute(f"listen {db.schema}")
    producer = db.begin()
    producer.execute("""select weir.enqueue('job', '{}', jsonb_build_object('queue', 'q' || n))
                        from generate_series(1, 300) n""")
    producer.execute("set constraints all immediate")
    locks = "select count(*) from pg_locks where locktype = 'advisory' and pid = %s"
    assert db.value(locks, producer.pid) <= 3
    producer.execute("commit")
    assert "" in heard(listener, db)


def test_a_woken_job_is_announced_unless_the_claim_that_woke_it_takes_it(db):
    first, second, third = add(db, 3, concurrency={"key": "k"})
    assert start(db) == [first]
    listener = db.connect()
    listener.execute(f"listen {db.schema}")

    complete(db, first)
    heard(listener, db)
    assert (start(db), heard(listener, db)) == ([second], [])

    complete(db, second)
    heard(listener, db)
    assert start(db, queue="other") == []
    assert (db.job(third).state, len(heard(listener, db))) == ("ready", 1)
