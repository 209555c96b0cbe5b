-- Exact counts for each queue. `unserved` counts, by kind, the ready jobs that no live worker would
-- take.
create or replace function weir.report_stats() returns setof json
language sql stable set jit = off as $$
  with counts as (
    select r.queue, r.kind, 'ready' as state, count(*) as jobs from weir.ready r group by 1, 2
    union all
    select b.queue, b.kind, 'blocked', count(*) from weir.blocked b group by 1, 2
    union all
    select j.queue, j.kind, placed.state, count(*)
    from (select s.id, case when s.due_at > statement_timestamp() then 'scheduled' else 'ready' end
          from weir.scheduled s
          union all
          select l.job_id, 'running' from weir.lease l
          union all
          select unnest(l.job_ids), 'running' from weir.shared_lease l
          union all
          select a.job_id, weir.final_state(a.outcome) from weir.attempt a where a.final
         ) placed (id, state)
    join weir.job j on j.id = placed.id
    group by 1, 2, 3
  ), listed as (
    select array_agg(c.queue) as queues, array_agg(c.kind) as kinds from counts c where c.state = 'ready'
  ), unserved as materialized (
    select c.queue, c.kind, sum(c.jobs) as jobs from counts c
    -- As a join, this would be worked out again for each pair.
    where c.state = 'ready'
      and (c.queue, c.kind) in (select u.* from listed l, weir.unserved(l.queues, l.kinds, statement_timestamp()) u) is true
    group by 1, 2
  )
  select to_json(q) from (
    select c.queue,
      coalesce(sum(c.jobs) filter (where c.state = 'scheduled'), 0) as scheduled,
      coalesce(sum(c.jobs) filter (where c.state = 'ready'), 0) as ready,
      coalesce(sum(c.jobs) filter (where c.state = 'blocked'), 0) as blocked,
      coalesce(sum(c.jobs) filter (where c.state = 'running'), 0) as running,
      coalesce(sum(c.jobs) filter (where c.state = 'completed'), 0) as completed,
      coalesce(sum(c.jobs) filter (where c.state = 'failed'), 0) as failed,
      coalesce(sum(c.jobs) filter (where c.state = 'cancelled'), 0) as cancelled,
      (select coalesce(jsonb_object_agg(u.kind, u.jobs), '{}') from unserved u where u.queue = c.queue)
        as unserved
    from counts c group by c.queue order by c.queue) q
$$;

-- Whether exactly `jobs` jobs have completed and none is left. It is cheap enough to poll.
create or replace function weir.report_drained(jobs bigint) returns boolean
language sql stable as $$
  select jobs = (select coalesce(sum(cardinality(f.job_ids)), 0) from weir.finished f
                 where f.state = 'completed')
    and not exists (select from weir.lease)
    and not exists (select from weir.shared_lease)
    and not exists (select from weir.ready)
$$;
