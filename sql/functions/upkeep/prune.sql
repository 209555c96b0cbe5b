-- The caller has locked these jobs' rows, and then seen that they have ended.
create or replace function weir.erase_jobs(ids bigint[]) returns void
language plpgsql as $$
begin
  if exists (select from weir.progress) then
    delete from weir.progress p where p.job_id = any(ids);
  end if;
  if exists (select from weir.edge) then
    delete from weir.edge e where e.child + 0 = any(ids);
    delete from weir.edge e where e.parent = any(ids);
  end if;
  with run as materialized (select * from weir.id_runs(ids)),
  attempts as (
    delete from weir.attempt a where a.ctid = any(array(
      select o.ctid from run, lateral (select o.ctid from weir.attempt o where o.job_id between run.low and run.high offset 0) o)))
  delete from weir.job j where j.ctid = any(array(
    select o.ctid from run, lateral (select o.ctid from weir.job o where o.id between run.low and run.high offset 0) o));
end
$$;

-- Deletes about `n` jobs that ended in `state` before `cutoff`, oldest first, and says how many it
-- looked at. Several may run at once: each passes over what another has locked.
create or replace function weir.prune_state(state text, cutoff timestamptz, n int) returns int
language plpgsql as $$
declare
  entry record;
  addresses tid[] := '{}'::tid[];
  listed bigint[] := '{}'::bigint[];
  locked bigint[];
  expired bigint[];
begin
  for entry in
    select f.ctid, f.job_ids from weir.finished f where f.state = prune_state.state and f.finished_at < cutoff
    order by f.finished_at limit n for update skip locked
  loop
    addresses := addresses || entry.ctid;
    listed := listed || entry.job_ids;
    exit when cardinality(listed) >= n;
  end loop;
  if listed = '{}' then
    return 0;
  end if;

  locked := array(
    select j.id from weir.id_runs(listed) run, lateral (
      select j.id from weir.job j where j.id between run.low and run.high
        and ((select true from weir.edge e where e.parent between run.low and run.high limit 1) is null
             or (select true from weir.edge e where e.parent = j.id limit 1) is null)
        and (j.batch_id is null or (select weir.is_batch_in_use(b) from weir.batch b where b.id = j.batch_id) is not true)
      for update skip locked) j);
  -- Read after the locks are held: a job may have been retried since it was listed.
  expired := array(
    select a.job_id from weir.id_runs(locked) run, lateral (
      select * from weir.attempt a where a.job_id between run.low and run.high offset 0) a
    where a.final and a.finished_at < cutoff and weir.final_state(a.outcome) = state);
  perform weir.erase_jobs(expired);
  delete from weir.finished f where f.ctid = any(addresses);

  if cardinality(locked) < cardinality(listed) then
    -- What another transaction holds, or a child or batch may still read, is listed again. It is put off
    -- for a share of the retention, or many such jobs would use up every pass.
    insert into weir.finished (finished_at, first_id, state, job_ids)
    select cutoff + least((clock_timestamp() - cutoff) / 100, '1 hour'), min(j.id), state, array_agg(j.id) from weir.job j
    where j.id = any(array(select unnest(listed) except select unnest(locked))) having count(*) > 0
    on conflict do nothing;
  end if;
  return cardinality(locked);
end
$$;

-- Cancelled jobs are kept as long as failed ones.
create or replace function weir.prune(n int) returns int
language plpgsql as $$
declare
  at timestamptz := clock_timestamp();
  setting weir.setting := (select s from weir.setting s);
begin
  delete from weir.worker w where w.id = any(array(
    select e.id from weir.worker e
    where e.ended_at < at - greatest(setting.retain_completed, setting.retain_failed, '1 day')
    limit n for update skip locked));
  delete from weir.batch b where b.id = any(array(
    select e.id from weir.batch e where e.finished_at < at - greatest(setting.retain_completed, setting.retain_failed)
      and not weir.is_batch_in_use(e)
    limit n for update skip locked));
  return weir.prune_state('completed', at - setting.retain_completed, n)
       + weir.prune_state('failed', at - setting.retain_failed, n)
       + weir.prune_state('cancelled', at - setting.retain_failed, n);
end
$$;
