-- If a crash or a failover could undo a claim, the same attempt would be handed out twice.
create or replace function weir.commit_durably() returns text
language sql as $$
  select case when current_setting('synchronous_commit') in ('off', 'local')
              then set_config('synchronous_commit', 'on', true) end
$$;

-- The usual claim in SQL is for one job that nothing can stop, which weir.take would spend most of
-- its time finding out. Gives nulls if the queue's first job is not such a one.
create or replace function weir.take_plain_head(queue text, out id bigint, out attempt int)
language plpgsql as $$
begin
  delete from weir.ready r
  where r.ctid = (select h.ctid from weir.ready h where h.queue = take_plain_head.queue
                  order by h.priority, h.deadline, h.id limit 1 for update skip locked)
    and not r.is_gated and not exists (select from weir.pause p where p.key > '')
  returning r.id, r.attempt into id, attempt;
end
$$;

-- For programs that run no worker. Commit at once, then settle each job or extend its lease.
create or replace function weir.claim(queue text, n int = 1, lease interval = '30s')
returns table (id bigint, attempt int, kind text, args jsonb)
language plpgsql as $$
declare
  at timestamptz := clock_timestamp();
  may_rescue boolean;
  any_due boolean;
  head record;
  taken record;
  has_lock boolean;
begin
  if queue is null or (n between 1 and 100000) is not true then
    perform weir.refuse('claim needs a queue, and a number of jobs from 1 to 100000');
  end if;
  perform weir.check_interval('lease', lease, '1 ms'), weir.commit_durably();
  select not exists (select from weir.uptime) or exists (select from weir.lease l where l.owned_until <= at),
         exists (select from weir.scheduled s where s.due_at <= at)
  into may_rescue, any_due;
  if may_rescue then
    any_due := weir.rescue_expired_leases(1000) > 0 or any_due;
  end if;
  if any_due then
    perform weir.promote(at, greatest(n, 1000));
  end if;

  has_lock := (weir.settle_pending(true)).has_lock;
  if n = 1 then
    head := weir.take_plain_head(queue);
    if head.id is not null then
      at := clock_timestamp();
      insert into weir.lease (job_id, started_at, owned_until, term, attempt)
      values (head.id, at, at + lease, lease, head.attempt);
      return query select j.id, head.attempt, j.kind, j.args::jsonb from weir.job j where j.id = head.id;
      return;
    end if;
  end if;

  taken := weir.take(null, null, row(array[queue], '{}', false, null, n, 0, 256 * 1024 * 1024, n),
                     row(array[weir.queue_start(queue)], null), has_lock, null);
  at := taken.started_at;
  return query
    with leased as (
      insert into weir.lease (job_id, started_at, owned_until, term, attempt)
      select t.id, at, at + claim.lease, claim.lease, t.attempt from unnest(taken.ids, taken.attempts) t(id, attempt))
    select t.id, t.attempt, j.kind, j.args::jsonb from unnest(taken.ids, taken.attempts) t(id, attempt),
    lateral (select j.kind, j.args from weir.job j where j.id = t.id limit 1) j;
end
$$;
