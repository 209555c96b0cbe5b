-- Claims for a worker. With `rewind`, it starts from the heads of the queues; otherwise from
-- its `bookmark`. `seek` is how many microseconds finding the heads took.
create or replace function weir.claim_for_worker(
  worker bigint, claim_number bigint, appetite weir.appetite, rewind boolean, expects_limits boolean,
  inout bookmark weir.bookmark, out met_limits boolean, out has_rewound boolean, out is_crowded boolean,
  out ids bigint[], out attempts int[], out cares weir.care[], out more boolean, out seek bigint, out next_due bigint)
language plpgsql as $$
declare
  at timestamptz := clock_timestamp();
  sought_at timestamptz;
  is_alive boolean;
  due_at timestamptz;
  settled record;
  has_lock boolean;
  any_due boolean;
  taken record;
begin
  -- A worker past its lease may be rescued at any moment, and must renew before it claims.
  select exists (select from weir.worker w where w.id = worker and w.owned_until > at and w.ended_at is null),
         rewind and exists (select from weir.scheduled s where s.due_at <= at)
  into is_alive, any_due;
  -- What a follow-up releases lies behind the worker's places.
  settled := weir.settle_pending(rewind, true);
  has_lock := settled.has_lock;
  has_rewound := rewind or settled.has_released;
  if not is_alive then
    more := false;
    return;
  end if;

  if expects_limits and not has_lock then
    perform weir.lock_keys();
    has_lock := true;
  end if;

  if has_rewound then
    if any_due and weir.promote(at, 2000) = 2000 then
      due_at := at;
    end if;
    sought_at := clock_timestamp();
    bookmark := row(weir.rewind_places(bookmark.places, appetite),
                    case when has_lock then weir.count_wakes() else coalesce(bookmark.wakes, 0) end);
    seek := extract(epoch from clock_timestamp() - sought_at) * 1e6;
  end if;

  taken := weir.take(worker, claim_number, appetite, bookmark, has_lock, 5000);
  met_limits := taken.met_limits;
  bookmark := taken.bookmark;
  more := taken.more;
  is_crowded := taken.is_crowded;
  ids := taken.ids;
  attempts := taken.attempts;
  cares := taken.cares;
  -- A worker that gets a job looks again within a moment.
  if (rewind or met_limits or has_lock) and ids = '{}' then
    next_due := extract(epoch from least(due_at, weir.next_due(appetite.queues, at)) - clock_timestamp()) * 1e6;
  end if;
  if cares is not null then
    insert into weir.lease (job_id, started_at, worker_id, claim, attempt)
    select j.id, taken.started_at, worker, claim_number, j.attempt
    from unnest(ids, attempts, cares) j(id, attempt, care) where j.care is not null;
  end if;
end
$$;

-- A worker's round trip: records its reports, then claims. It is a procedure so that it commits
-- before it answers. A function's answer is sent first, and a frozen worker that does not read a
-- large one would keep the transaction and its locks open.
create or replace procedure weir.exchange(
  worker bigint,
  shared_claims bigint[], shared_counts bigint[], own_claims bigint[], report_ids bigint[],
  began interval[], ended interval[], reports text[], delays interval[], errors bytea[], results bytea[],
  claim_number bigint, wanted_queues text[], excluded_queues text[], in_order boolean, wanted_kinds jsonb,
  slots int, ahead int, bytes bigint, suspects int, rewind boolean, expects_limits boolean,
  inout bookmark weir.bookmark, inout met_limits boolean = null, inout has_rewound boolean = null,
  inout is_crowded boolean = null, inout busy bigint[] = null, inout stale bigint[] = null,
  inout more boolean = null, inout seek bigint = null, inout next_due bigint = null,
  inout ids bigint[] = null, inout attempts int[] = null, inout cares text[] = null,
  inout args text = null, inout described bigint[] = null, inout kinds text[] = null, inout queues text[] = null,
  inout labels text[] = null, inout timeouts bigint[] = null, inout batches bigint[] = null,
  inout traceparents text[] = null, inout hold_keys boolean[] = null, inout have_parents boolean[] = null)
language plpgsql as $$
declare
  at timestamptz := statement_timestamp();
  has_lock boolean := false;
  claimed record;
begin
  if current_setting('transaction_isolation') <> 'read committed' then
    commit;
    set transaction isolation level read committed;
  end if;
  perform weir.commit_durably();

  if cardinality(report_ids) > 0 then
    select * into busy, stale, has_lock from weir.settle_reports(
      worker, at, shared_claims, shared_counts, own_claims, report_ids, began, ended, reports, delays,
      errors, results);
  end if;
  if slots + ahead > 0 then
    claimed := weir.claim_for_worker(
      worker, claim_number,
      row(wanted_queues, excluded_queues, in_order, wanted_kinds, slots, ahead, bytes, suspects),
      rewind, expects_limits or has_lock, bookmark);
    bookmark := claimed.bookmark;
    met_limits := claimed.met_limits;
    has_rewound := claimed.has_rewound;
    is_crowded := claimed.is_crowded;
    ids := claimed.ids;
    attempts := claimed.attempts;
    cares := claimed.cares;
    more := claimed.more;
    seek := claimed.seek;
    next_due := claimed.next_due;
  end if;
  if report_ids <> '{}' or met_limits then
    perform weir.settle_pending(false);
  end if;
  if ids <> '{}' then
    commit and chain;
    select * into args, described, kinds, queues, labels, timeouts, batches, traceparents, hold_keys, have_parents
    from weir.describe_jobs(ids);
  end if;
end
$$;
