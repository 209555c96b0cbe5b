-- `crashes` counts a job's interruptions in a row. The first is taken for an accident, so that a
-- dead worker's jobs all start again at once.
create or replace function weir.care_for(policy jsonb, crashes int) returns weir.care
language sql immutable as $$
  select case when crashes >= 3 then 'alone'::weir.care
              when crashes = 2 then 'apart'
              when crashes = 1 or policy ->> 'on_interrupt' = 'fail' or policy ? 'prompt' then 'prompt'
              else 'ahead' end
$$;

create or replace function weir.is_gated(policy jsonb) returns boolean
language sql immutable as $$
  select policy ? 'gated' is true
$$;

create or replace function weir.refuse_args(place int, args text) returns text
language plpgsql as $$
begin
  return weir.refuse_job(place, format('args are %s bytes long; the limit is %s (max_args_bytes)',
                                       octet_length(args), (select s.max_args_bytes from weir.setting s)));
end
$$;

-- A cast of the whole array keeps a kilobyte for each element until it ends, and takes three times as long.
create or replace function weir.print_args(args jsonb[]) returns text[]
language plpgsql immutable as $$
begin
  return array(select unnest(args)::text);
end
$$;

-- Writes the jobs that `specs` cover. Their `args` and `ids` go by place.
-- `is_list` has an error name that place. Children are parked, and the caller links them to their parents.
create or replace function weir.store_jobs(
  specs weir.spec[], args text[], ids bigint[], at timestamptz, is_list boolean)
returns void
language plpgsql as $$
declare
  spec weir.spec;
  is_one_queue boolean := true;
  any_later boolean := false;
  any_children boolean := false;
  any_members boolean := false;
begin
  if specs = '{}' then
    return;
  end if;
  foreach spec in array specs loop
    is_one_queue := is_one_queue and spec.queue = specs[1].queue;
    any_later := any_later or spec.run_at > at;
    any_children := any_children or weir.has_parents(spec);
    any_members := any_members or spec.batch_id is not null;
  end loop;

  -- Passing the jobs from one insert to the other would cost more than listing them twice.
  with stored as (
    insert into weir.job (id, enqueued_at, run_at, deadline, priority, kind, queue, args, labels,
                          policy, rules, parents, batch_id)
    select ids[p.place], at, s.run_at, s.deadline, s.priority, s.kind, s.queue,
           case when octet_length(store_jobs.args[p.place]) > (select t.max_args_bytes from weir.setting t)
                then weir.refuse_args(case when is_list then p.place end, store_jobs.args[p.place])
                else coalesce(store_jobs.args[p.place], '{}') end,
           s.labels, s.policy, s.rules, case when weir.has_parents(s) then coalesce(s.parents, '{}') end, s.batch_id
    from unnest(specs) s, lateral (select generate_series(s.first, s.last) as place) p)
  insert into weir.ready (id, deadline, priority, attempt, size, care, is_gated, is_tagged, kind, queue,
                          sole_capacity, sole_key)
  select ids[p.place], s.deadline, s.priority, 1, coalesce(octet_length(args[p.place]), 2), s.care,
         s.is_gated, s.is_tagged, s.kind, s.queue, s.sole_capacity, s.sole_key
  from (
    select s.first, s.last, s.deadline, s.priority, s.kind, s.queue, weir.care_for(s.policy, 0) as care,
           weir.is_gated(s.policy) as is_gated, s.labels is not null or s.rules is not null as is_tagged,
           (weir.sole_rule(s.rules)).capacity as sole_capacity, (weir.sole_rule(s.rules)).key as sole_key
    from unnest(specs) s where s.run_at <= at and not weir.has_parents(s) offset 0) s,
  lateral (select generate_series(s.first, s.last) as place) p;

  if any_later then
    insert into weir.scheduled (id, due_at, attempt, queue)
    select unnest(ids[s.first:s.last]), s.run_at, 1, s.queue from unnest(specs) s
    where s.run_at > at and not weir.has_parents(s);
  end if;
  if any_children then
    perform weir.await_parents(array(select unnest(ids[s.first:s.last]) from unnest(specs) s where weir.has_parents(s)), 1);
  end if;
  if any_members then
    perform weir.add_members(specs, is_list);
  end if;
  perform weir.ring(case when is_one_queue then array[spec.queue] end);
end
$$;
