-- Writes the lease that a claim's quick jobs share, or brings it up to date. The arrays run parallel,
-- and may stop short where only nulls would follow.
create or replace function weir.share_lease(
  worker bigint, claim_number bigint, ids bigint[], numbers int[], cares weir.care[], sole_keys text[])
returns void
language plpgsql as $$
begin
  if cares is not null then
    select array_agg(t.id), array_agg(t.number), array_agg(t.key) filter (where sole_keys is not null)
    into ids, numbers, sole_keys
    from unnest(ids, numbers, cares, sole_keys) t(id, number, care, key) where t.care is null;
  end if;
  if ids <> '{}' then
    insert into weir.shared_lease (worker_id, claim, started_at, job_ids, attempts, keys)
    values (worker, claim_number, clock_timestamp(), ids, numbers, sole_keys)
    on conflict (worker_id, claim) do update
    set job_ids = excluded.job_ids, attempts = excluded.attempts, keys = excluded.keys;
  end if;
end
$$;

-- Removes jobs from `ready` in run order, which both locks them and proves them unfinished, and
-- takes their holds. A worker's quick jobs are leased here. The caller must lease the others, which
-- have an element in `cares`, in the same transaction and from `started_at`.
--
-- Jobs that cannot start are parked on the way, up to `max_parked` if that is not null. `has_lock`
-- says that the caller holds weir.lock_keys. `more` says that there was more than the claimer had
-- room or time for, and `is_crowded` that a worker should come back for it a little later.
create or replace function weir.take(
  worker bigint, claim_number bigint, appetite weir.appetite, inout bookmark weir.bookmark, has_lock boolean,
  max_parked int, out ids bigint[], out attempts int[], out cares weir.care[], out started_at timestamptz,
  out more boolean, out met_limits boolean, out is_crowded boolean)
language plpgsql as $$
declare
  large_claim constant int := 50;
  at timestamptz := clock_timestamp();
  open weir.place[] := bookmark.places;
  paused record;
  lookahead int := 0;
  wanted int;
  starts weir.place[];
  quotas int[];
  turn record;
  has_turn boolean;
  has_lost_race boolean := false;
  sought record;
  jobs weir.candidates;
  needs weir.needs;
  has_sole_keys boolean;
  obstacles int[];
  fitted record;
  taken weir.candidates;
  moved weir.place[];
  earlier int;
  keys text[];
  leased int := 0;
  parked int := 0;
  woken int;
  rate_keys text[];
  first_stamp timestamptz;
begin
  ids := '{}'::bigint[];
  more := false;
  met_limits := false;
  if open = '{}' and not has_lock then
    return;
  end if;
  select * into paused from weir.active_pauses(at);

  loop
    if has_lock and bookmark.wakes is distinct from weir.count_wakes() then
      bookmark := weir.catch_up(bookmark, appetite);
      open := bookmark.places;
    end if;
    if paused.queues is not null then
      open := array(select o from unnest(open) o where o.queue <> all(paused.queues));
    end if;
    exit when (cardinality(open) > 0) is not true;
    wanted := greatest(appetite.slots + appetite.ahead, lookahead);
    if cardinality(open) = 1 or appetite.in_order then
      starts := open[1:1];
      quotas := array[wanted];
    else
      select * into starts, quotas from weir.share_claim(open, appetite, wanted);
      exit when starts is null;
    end if;
    has_turn := large_claim <= any(quotas) and not has_lost_race;
    if has_turn and not has_lock then
      turn := weir.lock_queues(array(select p.queue from unnest(starts) with ordinality p
                                     where quotas[p.ordinality] >= large_claim order by p.queue), worker is not null);
      has_turn := turn.has_turn;
      is_crowded := turn.is_crowded;
      more := is_crowded;
      exit when is_crowded;
    end if;
    sought := weir.find_candidates(starts, quotas, appetite.kinds, appetite.suspects, paused.kinds, paused.any_tag, has_turn);
    jobs := sought.jobs;
    woken := 0;

    if (jobs.gated > 0 or jobs.may_be_paused) and not has_lock then
      -- The lock's last holder may have woken jobs that come before these, so choose again.
      perform weir.lock_keys();
      has_lock := true;
      continue;
    elsif jobs.count > 0 then
      has_sole_keys := jobs.gated = cardinality(jobs.sole_capacities) is true and not jobs.may_be_paused;
      needs := case when has_sole_keys then weir.sole_needs(jobs.sole_keys, jobs.sole_capacities)
                    when jobs.gated > 0 or jobs.may_be_paused then weir.needs_of(jobs.ids, jobs.may_be_paused) end;
      obstacles := case when needs.keys is not null then weir.admit(jobs.ids, needs) end;
      fitted := weir.fit(jobs, obstacles, appetite);
      taken := fitted.taken;
      moved := case when fitted.passed > 0 then weir.move_places(bookmark.places, jobs.addresses[1:fitted.passed]) end;
      if has_turn then
        has_lost_race := not weir.seize(taken.addresses, fitted.to_park);
        continue when has_lost_race;
      else
        delete from weir.ready r where r.ctid = any(taken.addresses);
      end if;

      bookmark.places := coalesce(moved, bookmark.places);
      appetite := fitted.appetite;
      more := fitted.passed < jobs.count;
      met_limits := met_limits or jobs.gated > 0 or jobs.may_be_paused;
      earlier := cardinality(ids);
      ids := ids || taken.ids;
      attempts := attempts || taken.attempts;
      if fitted.cares is not null then
        cares := cares || array_fill(null::weir.care, array[earlier - coalesce(cardinality(cares), 0)]) || fitted.cares;
      end if;
      if taken.count > 0 and has_sole_keys and jobs.all_quick then
        -- At once, because the lease is what holds these keys.
        keys := keys || array_fill(null::text, array[earlier - coalesce(cardinality(keys), 0)]) || taken.sole_keys;
        perform weir.share_lease(worker, claim_number, ids, attempts, cares, keys);
        leased := cardinality(ids);
      elsif taken.count > 0 and jobs.gated > 0 then
        started_at := clock_timestamp();
        first_stamp := coalesce(first_stamp, started_at);
        rate_keys := rate_keys || weir.take_holds(needs, fitted.starters, started_at);
      end if;
      if fitted.to_park is not null then
        woken := weir.park(fitted.to_park, obstacles, needs);
        parked := parked + fitted.passed;
        lookahead := least(4 * wanted, 2000);
        started_at := null;
      end if;
    end if;

    more := more or appetite.slots + appetite.ahead = 0 or parked >= max_parked is true;
    exit when more;
    continue when woken > 0;
    -- A queue that gave less than its share has nothing more that is not locked.
    exit when cardinality(open) = 1 and sought.filled is null;
    -- On from where this round ended, or each would read again all that those before it parked.
    open := array(
      select b from unnest(bookmark.places) b
      where b.queue in (select o.queue from unnest(open) o) is true and b.queue not in (
        select p.queue from unnest(starts) with ordinality p
        where p.ordinality not in (select unnest(sought.filled))));
  end loop;

  if leased < cardinality(ids) and (cardinality(array_remove(cares, null)) = cardinality(ids)) is not true then
    perform weir.share_lease(worker, claim_number, ids, attempts, cares, keys);
  end if;
  started_at := coalesce(started_at, clock_timestamp());
  if rate_keys is not null then
    perform weir.date_starts(rate_keys, first_stamp, started_at);
  end if;
end
$$;
