-- Stands for a queue in notifications, which any role can listen to.
create or replace function weir.hint(queue text) returns bigint
language sql immutable as $$
  select hashtextextended(queue collate "C", 0)
$$;

-- Advisory locks are keyed by this and a number, which keeps installations apart.
create or replace function weir.lock_space(purpose regclass) returns int
language sql immutable as $$
  select purpose::oid::int
$$;

-- Has this transaction, when it commits, tell workers to look at `queues`, or with null at all.
-- With `addresses`, it does so only if one of those jobs is still ready by then.
create or replace function weir.ring(queues text[], addresses tid[] = null) returns void
language plpgsql as $$
begin
  insert into weir.bell (hint, addresses)
  select case when cardinality(queues) = 1 then weir.hint(queues[1]) end, ring.addresses
  from weir.setting s where s.notify and queues is distinct from '{}';
end
$$;

-- A commit that notifies holds a lock on the whole server until it is flushed, so at most two do
-- at a time: one names its queue, and one speaks for all the others. Those that stay silent commit
-- within moments of them, and workers look again after each notification to catch that. The locks
-- are tried only now, at commit, or a long transaction would mute everyone else.
create or replace function weir.notify_at_commit() returns trigger
language plpgsql as $$
declare
  space int := weir.lock_space('weir.bell');
begin
  delete from weir.bell b where b.ctid = new.ctid;
  if new.addresses is not null then
    perform from weir.ready r where r.ctid = any(new.addresses) limit 1;
    if not found then
      return null;
    end if;
  end if;
  -- A transaction names only its first queue. A lock for each could fill the server's lock table.
  if new.hint::text = coalesce(nullif(current_setting('weir_bell.hint', true), ''), new.hint::text) then
    perform set_config('weir_bell.hint', new.hint::text, true);
    if not pg_try_advisory_xact_lock(space, (new.hint % 1000000000 | 2)::int) then
      return null;
    elsif pg_try_advisory_xact_lock(space, 0) then
      perform pg_notify('weir', new.hint::text);
      return null;
    end if;
  end if;
  if pg_try_advisory_xact_lock(space, 1) then
    perform pg_notify('weir', '');
  end if;
  return null;
end
$$;

do $$
begin
  if not exists (select from pg_trigger where tgrelid = 'weir.bell'::regclass) then
    create constraint trigger notify_at_commit after insert on weir.bell
    deferrable initially deferred for each row execute function weir.notify_at_commit();
  end if;
end
$$;
