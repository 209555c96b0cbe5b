-- Some consequences cannot be drawn by the transaction that causes them. It cannot see what others
-- have not committed: the job that is being parked on its key, or the child that is being added to
-- it. And if it is a caller's, it must not hold weir.lock_keys. So it appends a row to `pending`,
-- and a claim or a pass of upkeep settles that under the lock, in the same transaction if it can.
--
-- A task waits for no row lock. What it had to pass over, it appends again as a retry.

-- Returns whether jobs may have become ready, other than a key's waiters, which weir.wakes tells of.
create or replace function weir.run_task(task text, keys text[], ids bigint[]) returns boolean
language plpgsql as $$
begin
  case task
  when 'wake' then perform weir.wake(keys);
  when 'release_ended' then
    perform weir.release_unique_holds(array(
      select i from unnest(ids) i where weir.has_ended(i) or not exists (select from weir.job j where j.id = i)), false);
  when 'close_edges' then perform weir.close_edges(ids);
  when 'release_children' then perform weir.release_children(ids);
  when 'drop_edges' then perform weir.drop_edges(ids);
  when 'count_batches' then perform weir.count_batches(ids);
  when 'cancel' then perform weir.follow_cancellations(ids);
  end case;
  return task <> 'wake';
end
$$;

-- Settles what this transaction has appended and, with `everyones`, what others have committed and
-- the alarms that are due. If there was anything, it `has_lock`.
-- `before_claim` leaves the counting of batches for later, so that the claim goes without the lock.
create or replace function weir.settle_pending(
  everyones boolean, before_claim boolean = false, out has_lock boolean, out has_released boolean)
language plpgsql as $$
declare
  own xid8 := pg_current_xact_id_if_assigned();
  at timestamptz := clock_timestamp();
  work record;
  any_work boolean := false;
begin
  has_lock := false;
  has_released := false;
  if own is not null then
    any_work := exists (select from weir.pending p where p.writer = own and not p.is_retry
                          and not (before_claim and p.task = 'count_batches'));
  end if;
  if everyones and not any_work then
    any_work := exists (select from weir.pending p where p.writer is distinct from own)
                or exists (select from weir.alarm a where a.due_at <= at);
  end if;
  if not any_work then
    return;
  end if;
  perform weir.lock_keys();
  has_lock := true;
  own := pg_current_xact_id();

  if everyones then
    with due as (
      delete from weir.alarm a where a.ctid = any(array(
        select d.ctid from weir.alarm d where d.due_at <= at order by d.due_at limit 2000))
      returning a.key)
    select array_agg(d.key) as keys into work from due d;
    if work.keys is not null then
      perform weir.wake(work.keys);
    end if;
  end if;

  -- A task can cause more, such as the cancelling of a chain. What is left at commit rings the bell.
  for round in 1..100 loop
    any_work := false;
    for work in
      with taken as (
        delete from weir.pending p where p.ctid = any(array(
          (select o.ctid from weir.pending o where o.writer = own and not o.is_retry)
          union all
          (select o.ctid from weir.pending o where everyones and round = 1 order by o.writer, o.id limit 1000)))
        returning p.task, p.keys, p.ids)
      select t.task, array_agg(t.key) filter (where t.key is not null) as keys,
             array_agg(t.id) filter (where t.id is not null) as ids
      from (select t.task, unnest(t.keys) as key, unnest(t.ids) as id from taken t) t group by t.task
    loop
      any_work := true;
      has_released := weir.run_task(work.task, work.keys, work.ids) or has_released;
    end loop;
    exit when not any_work;
  end loop;
  if everyones and exists (select from weir.pending p where not p.is_retry) then
    perform weir.ring(null);
  end if;
end
$$;

create or replace function weir.ring_if_pending() returns trigger
language plpgsql as $$
begin
  perform weir.ring(null) from weir.pending p where p.ctid = new.ctid;
  return null;
end
$$;

do $$
begin
  if not exists (select from pg_trigger where tgrelid = 'weir.pending'::regclass) then
    create constraint trigger ring_if_pending after insert on weir.pending
    deferrable initially deferred for each row when (not new.is_retry) execute function weir.ring_if_pending();
  end if;
end
$$;
