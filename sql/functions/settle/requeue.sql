-- The one way back into the queue. A job keeps its place in the run order. A due time that is null,
-- missing or past means now. With `may_be_taken`, other workers are not told of a few due jobs that this
-- very transaction goes on to claim.
create or replace function weir.requeue(
  ids bigint[], attempts int[], due_times timestamptz[], may_be_taken boolean = false)
returns void
language plpgsql as $$
declare
  at timestamptz := clock_timestamp();
  queues text[];
  addresses tid[];
begin
  with back as materialized (
    select b.attempt, b.due_at, j.* from unnest(ids, attempts, due_times) b(id, attempt, due_at), lateral (
      select j.id, j.deadline, j.priority, octet_length(j.args) as size, j.kind, j.queue, j.policy,
             j.labels is not null or j.rules is not null as is_tagged, weir.sole_rule(j.rules) as sole
      from weir.job j where j.id = b.id limit 1) j),
  later as (
    insert into weir.scheduled (id, due_at, attempt, queue)
    select b.id, b.due_at, b.attempt, b.queue from back b where b.due_at > at),
  due as (
    insert into weir.ready (id, deadline, priority, attempt, size, care, is_gated, is_tagged, kind, queue,
                            sole_capacity, sole_key)
    select b.id, b.deadline, b.priority, b.attempt, b.size, weir.care_for(b.policy, last.crashes),
           weir.is_gated(b.policy), b.is_tagged, b.kind, b.queue, (b.sole).capacity, (b.sole).key
    from back b left join lateral (
      select a.crashes from weir.attempt a
      where b.attempt > 1 and a.job_id = b.id and a.attempt = b.attempt - 1 limit 1) last on true
    where b.due_at is null or b.due_at <= at
    returning ctid)
  select array_agg(distinct b.queue), case when may_be_taken and count(*) <= 100 then array(select d.ctid from due d) end
  into queues, addresses from back b;
  perform weir.ring(coalesce(queues, '{}'), addresses);
end
$$;

-- The same for jobs whose lease has been removed, which may hold keys, or have been cancelled.
create or replace function weir.put_back(ids bigint[], attempts int[], due_times timestamptz[]) returns void
language plpgsql as $$
begin
  perform weir.release_running_holds(ids, false), weir.requeue(ids, attempts, due_times);
  perform weir.cancel_if_waiting(c.job_id) from weir.cancellation c where c.job_id = any(ids);
end
$$;
