create or replace function weir.is_quick(kinds jsonb, kind text, care weir.care) returns boolean
language sql immutable as $$
  select care = 'ahead' and kinds ->> kind = 'true' is true
$$;

-- How many candidates come before the first that could start but that the claimer has no room for.
-- `cares` has an element for each of them without an obstacle, null for a quick one, or is null if
-- all are quick. `appetite` comes back with their bytes and suspects spent.
create or replace function weir.reach(
  jobs weir.candidates, obstacles int[], inout appetite weir.appetite, out reach int, out cares weir.care[])
language plpgsql stable as $$
declare
  kinds jsonb := appetite.kinds;
  taken int := 0;
  job record;
begin
  if jobs.bytes <= appetite.bytes and (jobs.all_quick and jobs.count <= appetite.slots + appetite.ahead
                                       or jobs.all_prompt and jobs.count <= appetite.slots and obstacles is null) then
    reach := jobs.count;
    cares := case when jobs.all_prompt then array_fill('prompt'::weir.care, array[reach]) end;
    appetite.bytes := appetite.bytes - jobs.bytes;
    return;
  end if;

  reach := 0;
  for job in
    select r.size, case when not weir.is_quick(kinds, r.kind, r.care) then greatest(r.care, 'prompt') end as care
    from unnest(jobs.addresses) a(address)
    left join lateral (select * from weir.ready r where r.ctid = a.address limit 1) r on true
  loop
    if obstacles[reach + 1] is null then
      exit when taken = appetite.slots + appetite.ahead or appetite.bytes <= 0
        or job.care is not null and (taken >= appetite.slots or job.care > 'prompt' and appetite.suspects = 0);
      taken := taken + 1;
      cares := array_append(cares, job.care);
      appetite.bytes := appetite.bytes - job.size;
      if job.care > 'prompt' then
        appetite.suspects := appetite.suspects - 1;
      end if;
    end if;
    reach := reach + 1;
  end loop;
end
$$;

-- Chooses among candidates, in order. One with an obstacle is parked while a slot is still empty;
-- after that it is left where it is, since its key may be free by the time its turn comes.
--
-- `starters` and `to_park` run parallel to the candidates. The first `passed` of those are all taken
-- or parked.
create or replace function weir.fit(
  jobs weir.candidates, obstacles int[], inout appetite weir.appetite,
  out taken weir.candidates, out cares weir.care[], out starters bigint[], out to_park tid[], out passed int)
language plpgsql stable as $$
declare
  reached record := weir.reach(jobs, obstacles, appetite);
  reach int := reached.reach;
  last_parked int;
begin
  if obstacles is null and reach = jobs.count then
    taken := jobs;
    starters := jobs.ids;
    passed := reach;
  else
    last_parked := case when obstacles is null or appetite.slots = 0 then 0
                        else coalesce((array_positions(obstacles[1:reach], null))[appetite.slots], reach) end;
    select count(*) filter (where j.starts), array_agg(j.address) filter (where j.starts),
           array_agg(j.id) filter (where j.starts), array_agg(j.attempt) filter (where j.starts),
           array_agg(j.key) filter (where j.starts), array_agg(case when j.starts then j.id end),
           case when bool_or(not j.starts and j.place <= last_parked)
                then array_agg(case when not j.starts then j.address end) filter (where j.place <= last_parked) end,
           coalesce(min(j.place) filter (where not j.starts and j.place > last_parked) - 1, reach)
    into taken.count, taken.addresses, taken.ids, taken.attempts, taken.sole_keys, starters, to_park, passed
    from (select generate_series(1, reach) as place, unnest(jobs.addresses) as address, unnest(jobs.ids) as id,
                 unnest(jobs.attempts) as attempt, unnest(jobs.sole_keys) as key, unnest(obstacles) is null as starts
          limit reach) j;
  end if;
  cares := reached.cares;
  appetite := reached.appetite;
  appetite.ahead := appetite.ahead - greatest(taken.count - appetite.slots, 0);
  appetite.slots := greatest(appetite.slots - taken.count, 0);
end
$$;
