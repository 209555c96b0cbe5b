-- Counts unfinished jobs at a cost that does not grow with their number: the first rows of each table
-- are read, and a table that has more is estimated from a sample of its pages.

create or replace function weir.sample_percent(sampled regclass) returns real
language sql stable as $$
  select least(100, 100 * 150 * 8192.0 / greatest(pg_relation_size(sampled), 1))::real
$$;

create or replace function weir.count_ready(enough int)
returns table (queue text, kind text, jobs bigint, first_id bigint, is_estimate boolean)
language plpgsql stable as $$
declare
  queues constant text[] := array(select h.queue from weir.queue_heads() h limit 500);
  share constant int := enough / greatest(cardinality(queues), 1);
  percent constant real := weir.sample_percent('weir.ready');
begin
  return query
  with counted as materialized (
    select q.name, r.kind, count(*) as jobs, min(r.id) as id, sum(count(*)) over (partition by q.name) > share as has_more
    from unnest(queues) q(name), lateral (
      select r.kind, r.id from weir.ready r where r.queue = q.name
      order by r.priority, r.deadline, r.id limit share + 1) r
    group by 1, 2),
  whole as (select array(select c.name from counted c where not c.has_more) as names),
  sampled as (
    select r.queue as name, r.kind, (count(*) * 100 / percent)::bigint as jobs, min(r.id) as id
    from weir.ready r tablesample system (percent) repeatable (0)
    where cardinality(queues) = 500 or exists (select from counted c where c.has_more)
    group by 1, 2)
  select name, k.kind, greatest(c.jobs, s.jobs), least(c.id, s.id), c.has_more is not false and percent < 100
  from counted c full join (select s.* from sampled s, whole w where s.name <> all(w.names)) s using (name, kind) as k;
end
$$;

-- Scheduled jobs that are due count as ready.
create or replace function weir.count_parked(enough int)
returns table (state text, queue text, jobs bigint, first_due timestamptz, is_estimate boolean)
language plpgsql stable as $$
declare
  at constant timestamptz := statement_timestamp();
  of_scheduled constant real := weir.sample_percent('weir.scheduled');
  of_blocked constant real := weir.sample_percent('weir.blocked');
begin
  return query
  with counted as materialized (
    select p.state, p.queue, count(*) as jobs, min(p.due_at) as due_at, sum(count(*)) over (partition by p.state) > enough as has_more
    from ((select 'ready' as state, s.queue, s.due_at from weir.scheduled s where s.due_at <= at order by s.due_at limit enough + 1)
          union all
          (select 'scheduled', s.queue, null from weir.scheduled s where s.due_at > at order by s.due_at limit enough + 1)
          union all
          (select 'blocked', b.queue, null from weir.blocked b order by b.id limit enough + 1)) p
    group by 1, 2),
  sampled as (
    select p.state, p.queue, (count(*) * 100 / p.percent)::bigint as jobs, p.percent
    from (select case when s.due_at > at then 'scheduled' else 'ready' end as state, s.queue, of_scheduled as percent
          from weir.scheduled s tablesample system (of_scheduled) repeatable (0)
          where exists (select from counted c where c.has_more and c.state <> 'blocked')
          union all
          select 'blocked', b.queue, of_blocked from weir.blocked b tablesample system (of_blocked) repeatable (0)
          where exists (select from counted c where c.has_more and c.state = 'blocked')) p
    where p.state in (select c.state from counted c where c.has_more)
    group by p.state, p.queue, p.percent)
  select k.state, k.queue, greatest(c.jobs, s.jobs), c.due_at, coalesce(s.percent < 100, c.has_more)
  from counted c full join sampled s using (state, queue) as k;
end
$$;

create or replace function weir.count_running(enough int) returns table (queue text, jobs bigint, is_estimate boolean)
language plpgsql stable as $$
declare
  ids constant bigint[] := array(
    select l.job_id from weir.lease l union all select unnest(l.job_ids) from weir.shared_lease l);
  stride constant int := cardinality(ids) / enough + 1;
begin
  return query
  select j.queue, count(*) * stride, stride > 1 from weir.job j
  where j.id = any(array(select ids[i] from generate_series(1, cardinality(ids), stride) i))
  group by 1;
end
$$;

-- A job that was put back has been waiting since its last attempt at most.
create or replace function weir.ready_since(job bigint) returns timestamptz
language sql stable as $$
  select greatest(j.run_at, (select a.finished_at from weir.attempt a where a.job_id = job order by a.attempt desc limit 1))
  from weir.job j where j.id = job
$$;

-- A row for each queue with unfinished jobs, fullest first. `unserved` has, by kind, the ready jobs
-- that no live worker would take.
create or replace function weir.census()
returns table (queue text, scheduled bigint, ready bigint, blocked bigint, running bigint, oldest_seconds numeric,
               is_paused boolean, unserved jsonb, estimated text[])
language plpgsql stable as $$
declare
  at constant timestamptz := statement_timestamp();
begin
  return query
  with waiting as materialized (select * from weir.count_ready(10000)),
  listed as (select array_agg(w.queue) as queues, array_agg(w.kind) as kinds from waiting w),
  counts as (
    select 'ready' as state, w.queue, w.jobs, weir.ready_since(w.first_id) as since, w.is_estimate,
           case when (w.queue, w.kind) in (select u.* from listed l, weir.unserved(l.queues, l.kinds, at) u)
                then w.kind end as unserved_kind
    from waiting w
    union all
    select p.*, null from weir.count_parked(5000) p
    union all
    select 'running', r.queue, r.jobs, null, r.is_estimate, null from weir.count_running(1000) r)
  select c.queue,
    coalesce(sum(c.jobs) filter (where c.state = 'scheduled'), 0)::bigint,
    coalesce(sum(c.jobs) filter (where c.state = 'ready'), 0)::bigint,
    coalesce(sum(c.jobs) filter (where c.state = 'blocked'), 0)::bigint,
    coalesce(sum(c.jobs) filter (where c.state = 'running'), 0)::bigint,
    round(greatest(extract(epoch from at - min(c.since)), min(0) filter (where c.since is not null)), 3),
    exists (select from weir.pause p where p.key = 'pause:queue:' || c.queue and p.until > at),
    coalesce(jsonb_object_agg(c.unserved_kind, c.jobs) filter (where c.unserved_kind is not null), '{}'),
    coalesce(array_agg(distinct c.state) filter (where c.is_estimate), '{}')
  from counts c group by c.queue order by sum(c.jobs) desc, c.queue;
end
$$;
