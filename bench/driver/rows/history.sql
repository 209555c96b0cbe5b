-- A week cannot be waited for, so its history is written as workers write it at its most costly to
-- read: each job ends by itself. One in 25 has failed, and one in 100 was cancelled.
with ended as (
  select {last_id} + n as id, n, timestamptz '{now}' - interval '6 days 22 hours' * (1 - n / {jobs}::float8) as at,
         case when n % 25 = 0 then 'failed' when n % 100 = 1 then 'cancelled' else 'completed' end as state
  from generate_series({first}, {last}) n),
job as (
  insert into weir.job (id, enqueued_at, run_at, deadline, priority, kind, queue, args, labels)
  select id, at - interval '3 s', at - interval '3 s', 'infinity', 0, 'kind-' || n % 41, 'queue-' || n % 19,
         jsonb_build_object('id', n), jsonb_build_object('tenant', (n % 1009)::text)
  from ended),
attempt as (
  insert into weir.attempt (job_id, started_at, finished_at, attempt, outcome, final, error)
  select id, at - n % 2000 * interval '1 ms', at, 1, state::weir.outcome, true,
         case state when 'failed' then format('host %s refused request %s', chr(97 + n % 7), n) end
  from ended)
insert into weir.finished (finished_at, first_id, state, job_ids) select at, id, state, array[id] from ended
