-- Each lane on these keys, with its room: how many more could start, and when time alone will next
-- make more. Lanes are found from their ends, since those who have left lie dead at their fronts.
create or replace function weir.lanes(keys text[], at timestamptz)
returns table (key text, lane bigint, mode weir.mode, capacity int, room bigint, opens_at timestamptz)
language sql stable as $$
  with recursive shared as materialized (select weir.shared_holders(keys) as holders),
  head as (
    select h.* from (select distinct unnest(keys) collate "C" as key) k, lateral (
      select b.key, b.lane, b.mode, b.capacity, b.period from weir.blocked b where b.key = k.key order by b.lane desc limit 1) h
    union all
    select next.* from head, lateral (
      select b.key, b.lane, b.mode, b.capacity, b.period from weir.blocked b
      where b.key = head.key and b.lane < head.lane order by b.lane desc limit 1) next)
  select h.key, h.lane, h.mode, l.capacity,
         case when h.mode is not null then l.capacity - held.count when pause.until is null then 2147483647 else 0 end,
         coalesce(held.leaves_at, nullif(pause.until, 'infinity'))
  from shared cross join head h cross join weir.limit_of(h.key, h.capacity, h.period) l
  cross join lateral (
    select count(*), min(s.leaves_at) as leaves_at from weir.holders_of(h.key, l.period, at, shared.holders) s) held
  left join lateral (
    select p.until from weir.pause p where h.mode is null and p.key = h.key and p.until > at limit 1) pause on true
$$;

-- An earlier alarm stands, unless it was due by `woken_at`, and so has been answered.
create or replace function weir.set_alarms(
  keys text[], due_times timestamptz[], are_exact boolean[], woken_at timestamptz = '-infinity')
returns void
language plpgsql as $$
begin
  insert into weir.alarm as a (key, due_at, is_exact)
  select distinct on (n.key) n.* from unnest(keys, due_times, are_exact) n(key, due_at, is_exact)
  where (select true from weir.alarm e where e.key = n.key and (e.due_at > woken_at) is true
           and (e.is_exact and e.due_at <= n.due_at or not e.is_exact and not n.is_exact)) is null
  order by n.key, n.is_exact desc, n.due_at
  on conflict (key) do update set due_at = excluded.due_at, is_exact = excluded.is_exact;
end
$$;

-- Puts as many of these keys' waiters back in the run order as now fit, and says how many. Whatever
-- touches a key ends with this. The caller holds weir.lock_keys.
create or replace function weir.wake(keys text[]) returns int
language plpgsql as $$
declare
  chunk constant int := 2000;
  at timestamptz := clock_timestamp();
  waited_for text[];
  done record;
begin
  -- One look at a range of keys spares many that nobody waits for a lookup each.
  if cardinality(keys) > 100 then
    perform from (select min(k collate "C"), max(k collate "C") from (select unnest(keys) as k) k) edge,
    lateral (select from weir.blocked b where b.key between edge.min and edge.max limit 1) b;
    if not found then
      return 0;
    end if;
  end if;
  waited_for := array(
    select k from unnest(keys) k where (select true from weir.blocked b where b.key = k order by b.lane desc limit 1));
  if waited_for = '{}' then
    return 0;
  end if;

  with lane as materialized (
    select * from weir.lanes(waited_for, at) l
    -- Room is of no use to a line whose front is elsewhere, and an alarm would only keep ringing.
    where l.mode is distinct from 'ordered' or exists (
      select from weir.front_of_line(l.key, l.capacity) f, lateral (
        select from weir.blocked b where b.id = f.job_id and coalesce(b.key, '') = l.key and b.lane = l.lane offset 0) b)),
  woken as (
    delete from weir.blocked b where b.ctid = any(array(
      select w.ctid from lane l, lateral (
        select b.ctid from weir.blocked b where b.key = l.key and b.lane = l.lane
        order by b.priority, b.deadline, b.id limit least(l.room, chunk) for update skip locked) w
      where l.room > 0 and l.mode is distinct from 'ordered'
      union all
      select w.ctid from lane l, weir.front_of_line(l.key, l.capacity) f, lateral (
        select b.ctid from weir.blocked b where b.id = f.job_id and coalesce(b.key, '') = l.key and b.lane = l.lane
        for update skip locked) w
      where l.room > 0 and l.mode = 'ordered'))
    returning b.id, b.attempt, b.queue, b.priority, b.deadline),
  -- A waiter can be passed over while a caller's transaction has it locked, and a woken one can be
  -- too. So a key with room is looked at again later, whatever becomes of those woken now.
  next as (
    select l.key, l.room > chunk or l.opens_at is not null as is_exact,
           case when l.room > chunk then at when l.room > 0 then least(l.opens_at, at + '1 s') else l.opens_at end as due_at
    from lane l where l.room > 0 or l.opens_at is not null)
  select * into done
  from (select array_agg(w.id) as ids, array_agg(w.attempt) as attempts, min(w.queue) = max(w.queue) as is_one_queue
        from (select * from woken w order by w.priority, w.deadline, w.id) w) jobs,
       (select array_agg(n.key) as keys, array_agg(n.due_at) as due_times, array_agg(n.is_exact) as are_exact from next n) alarms;

  if done.keys is not null then
    perform weir.set_alarms(done.keys, done.due_times, done.are_exact, at);
  end if;
  if done.ids is not null then
    -- An exact alarm is news to other workers, whoever takes these jobs.
    perform weir.requeue(done.ids, done.attempts, null, not true = any(done.are_exact)),
            nextval('weir.wakes'), setval('weir.first_woken', case when done.is_one_queue then done.ids[1] else 0 end);
  end if;
  return coalesce(cardinality(done.ids), 0);
end
$$;

-- At the end of a claim that has taken these rate keys from `first` on. Its jobs really start only
-- `at` that end, and the keys' other waiters are due when the oldest start leaves the window.
create or replace function weir.date_starts(keys text[], first timestamptz, at timestamptz) returns void
language plpgsql as $$
begin
  update weir.rate_hold h set started_at = at, expires_at = h.expires_at + (at - h.started_at)
  where first < at and h.key = any(keys) and h.started_at >= first and h.started_at < at;
  perform weir.set_alarms(array_agg(l.key), array_agg(l.opens_at), array_agg(true))
  from weir.lanes(keys, at) l where l.opens_at is not null having count(*) > 0;
end
$$;

-- For those that must not take weir.lock_keys, or not yet.
create or replace function weir.defer_wake(keys text[]) returns void
language plpgsql as $$
begin
  if keys <> '{}' then
    insert into weir.pending (task, keys) values ('wake', keys);
  end if;
end
$$;
