-- Checks a list of jobs. Neighbours mostly differ in their args alone, and then share one spec.
create or replace function weir.resolve_jobs(jobs jsonb, at timestamptz) returns weir.spec[]
language plpgsql as $$
declare
  specs weir.spec[] := '{}'::weir.spec[];
  spec weir.spec;
  run record;
  kind text;
  defaults jsonb;
  place int;
begin
  for run in
    select s.place, s.shape, lead(s.place, 1, jsonb_array_length(jobs) + 1) over () - 1 as last from (
      select e.place, e.shape, lag(e.shape) over () as previous from (
        select i.place, case jsonb_typeof(i.job) when 'object' then i.job - 'args' else i.job end as shape
        from (select generate_series(1, jsonb_array_length(jobs)) as place,
                     jsonb_array_elements(jobs) as job) i
        offset 0) e) s
    where s.previous is distinct from s.shape
  loop
    place := run.place;
    if jsonb_typeof(run.shape) <> 'object' then
      perform weir.refuse(format('a job must be a JSON object, not %s', weir.quoted(run.shape)));
    end if;
    if kind is null or run.shape -> 'kind' is distinct from to_jsonb(kind) then
      kind := weir.as_kind(run.shape -> 'kind');
      select k.options into defaults from weir.kind k where k.name = kind;
    end if;
    spec := weir.resolve_options(kind, defaults, run.shape - '{kind,name}'::text[], at, '{kind,args,name}');
    if run.shape ? 'name' then
      spec.name := weir.as_name('name', nullif(run.shape -> 'name', 'null'));
    end if;
    spec.first := run.place;
    spec.last := run.last;
    specs := array_append(specs, spec);
  end loop;
  return specs;
exception when invalid_parameter_value then
  perform weir.refuse_job(place, sqlerrm);
  return null;
end
$$;

create or replace function weir.args_of(jobs jsonb) returns jsonb[]
language plpgsql immutable as $$
begin
  return array(select jsonb_array_elements(jobs) -> 'args');
end
$$;

-- Refuses a job that is kept to be enqueued later, if that would fail.
create or replace function weir.check_job(job jsonb) returns void
language plpgsql as $$
begin
  perform weir.fill_specs(weir.resolve_jobs(jsonb_build_array(job), clock_timestamp()), array[job -> 'args'], false);
end
$$;

create or replace function weir.store_list(
  specs weir.spec[], args jsonb[], at timestamptz, out ids bigint[], out outcomes text[])
language plpgsql as $$
begin
  ids := array(select nextval('weir.job_id') from (select generate_series(1, cardinality(args))) place);
  if exists (select from unnest(specs) s where s.templates is not null) then
    select * into ids, outcomes from weir.store_limited_jobs(specs, args, ids, at, true);
  else
    perform weir.store_jobs(specs, weir.print_args(args), ids, at, true), weir.link_parents(specs, specs, ids, true);
    outcomes := array_fill('enqueued'::text, array[cardinality(ids)]);
  end if;
end
$$;

create or replace function weir.enqueue_many(jobs jsonb) returns table (id bigint, outcome text)
language plpgsql as $$
declare
  at timestamptz := clock_timestamp();
  stored record;
begin
  if jsonb_typeof(jobs) is distinct from 'array' then
    perform weir.refuse(format('jobs must be a JSON array, not %s', weir.quoted(jobs)));
  end if;
  -- A value that came from a table would be unpacked again for each use.
  jobs := jobs #> '{}';
  stored := weir.store_list(weir.resolve_jobs(jobs, at), weir.args_of(jobs), at);
  return query select unnest(stored.ids), unnest(stored.outcomes);
end
$$;

-- The same for jobs that differ in their args alone, which spares reading each one's options.
create or replace function weir.enqueue_each(kind text, args jsonb[], options jsonb = '{}')
returns table (id bigint, outcome text)
language plpgsql as $$
declare
  at timestamptz := clock_timestamp();
  stored record;
  spec weir.spec;
begin
  begin
    spec := weir.resolve_job(kind, options, at);
  exception when invalid_parameter_value then
    perform weir.refuse_job(1, sqlerrm);
  end;
  if args is null or array_ndims(args) > 1 then
    perform weir.refuse('args must be a list, of one dimension');
  end if;
  spec.last := cardinality(args);
  stored := weir.store_list(case when spec.last > 0 then array[spec] else '{}' end, args[:], at);
  return query select unnest(stored.ids), unnest(stored.outcomes);
end
$$;
