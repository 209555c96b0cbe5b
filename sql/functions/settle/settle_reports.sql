-- The reports that are not plain successes, as weir.settle_reports takes them, after their fence.
create or replace function weir.settle_other_reports(
  worker bigint, at timestamptz, ids bigint[], attempts int[], starts timestamptz[], claims bigint[],
  began interval[], ended interval[], reports text[], delays interval[], errors bytea[], results bytea[])
returns void
language plpgsql as $$
declare
  endings weir.ending[];
  detached weir.lease[];
  unstarted_ids bigint[];
  unstarted_attempts int[];
begin
  select
    array_agg(row(
      r.id, greatest(r.start, at - r.began), greatest(r.start, at - r.ended), worker, r.attempt,
      replace(r.report, 'rejected', 'failed'), r.report = 'rejected', r.delay,
      weir.shorten_error(weir.handler_text(r.error)), weir.handler_result(r.result))::weir.ending)
      filter (where r.report not in ('unstarted', 'detach')),
    array_agg(r.id) filter (where r.report = 'unstarted'),
    array_agg(r.attempt) filter (where r.report = 'unstarted'),
    array_agg(row(r.id, r.start, worker, r.claim, null, null, r.attempt)::weir.lease)
      filter (where r.report = 'detach')
  into endings, unstarted_ids, unstarted_attempts, detached
  from unnest(ids, attempts, starts, claims, began, ended, reports, delays, errors, results)
    r(id, attempt, start, claim, began, ended, report, delay, error, result)
  where r.report is not null and r.attempt is not null;

  if detached is not null then
    insert into weir.lease select * from unnest(detached);
  end if;
  if endings is not null then
    perform weir.record_endings(endings);
  end if;
  if unstarted_ids is not null then
    perform weir.put_back(unstarted_ids, unstarted_attempts, null);
  end if;
end
$$;

-- Applies a worker's reports. The arrays from `ids` on run in parallel, and a short one is padded
-- with nulls. They hold `shared_counts[i]` jobs of each claim in `shared_claims`, then the jobs with
-- a lease of their own, whose claims are `own_claims`.
--
-- A report is an outcome; 'rejected', for a permanent failure; 'unstarted', to give a job back with
-- no trace; 'detach', to give it a lease of its own; or null, for the bulk of all reports, a success
-- with no result. Times are ages, counted back from `at`, so the worker's clock does not matter.
--
-- `stale` lists the reports that changed nothing, and `busy` those of them to be sent again later.
-- It `has_lock` if it took weir.lock_keys, to wake the waiters on keys that shared leases held.
create or replace function weir.settle_reports(
  worker bigint, at timestamptz, shared_claims bigint[], shared_counts bigint[], own_claims bigint[],
  ids bigint[], began interval[], ended interval[], reports text[], delays interval[], errors bytea[],
  results bytea[], out busy bigint[], out stale bigint[], out has_lock boolean)
language plpgsql as $$
declare
  attempts int[] := '{}'::int[];
  starts timestamptz[] := '{}'::timestamptz[];
  claims bigint[] := '{}'::bigint[];
  fenced weir.fenced;
  freed text[];
  completed bigint[] := ids;
begin
  for i in 1..cardinality(shared_claims) loop
    fenced := weir.leave_shared_lease(worker, shared_claims[i],
                                      ids[cardinality(attempts) + 1:cardinality(attempts) + shared_counts[i]]);
    if fenced.keys is not null then
      freed := freed || array_remove(fenced.keys, null);
      -- A job that moves to a lease of its own takes its hold along.
      if 'detach' = any(reports) then
        insert into weir.running_hold (job_id, is_ordered, key)
        select r.id, false, r.key
        from unnest(ids[cardinality(attempts) + 1:], reports[cardinality(attempts) + 1:], fenced.keys) r(id, report, key)
        where r.report = 'detach' and r.key is not null;
      end if;
    end if;
    attempts := attempts || fenced.attempts;
    starts := starts || fenced.starts;
    claims := claims || array_fill(shared_claims[i], array[shared_counts[i]::int]);
  end loop;
  if own_claims <> '{}' then
    fenced := weir.leave_own_leases(worker, own_claims, ids[cardinality(attempts) + 1:]);
    attempts := attempts || fenced.attempts;
    starts := starts || fenced.starts;
    busy := fenced.busy;
  end if;
  if array_position(attempts, null) is not null then
    stale := array(select r.id from unnest(ids, attempts) r(id, attempt) where r.attempt is null);
  end if;

  if reports <> '{}' or stale is not null then
    completed := array(select r.id from unnest(ids, attempts, reports) r(id, attempt, report)
                       where r.report is null and r.attempt is not null);
  end if;
  if completed <> '{}' then
    insert into weir.attempt (job_id, started_at, finished_at, worker_id, attempt, outcome, final)
    select r.id, greatest(r.start, at - r.began), greatest(r.start, at - r.ended), worker, r.attempt, 'completed', true
    from (select unnest(ids) as id, unnest(attempts) as attempt, unnest(starts) as start,
                 unnest(began) as began, unnest(ended) as ended, unnest(reports) as report) r
    where r.report is null and r.attempt is not null;
    perform weir.finish_jobs('completed', completed, at);
  end if;
  if reports <> '{}' then
    perform weir.settle_other_reports(worker, at, ids, attempts, starts, claims, began, ended, reports, delays,
                                      errors, results);
  end if;
  has_lock := freed <> '{}' is true;
  if has_lock then
    perform weir.lock_keys(), weir.wake(freed);
  end if;
end
$$;
