-- A time, or a duration that is counted back from now.
create or replace function weir.as_past_time(what text, value jsonb) returns timestamptz
language plpgsql as $$
begin
  if value #>> '{}' like '____-%' then
    return weir.as_time(what, value);
  end if;
  return statement_timestamp() - weir.as_duration(what, value);
end
$$;

create or replace function weir.as_filter(given jsonb) returns weir.job_filter
language plpgsql as $$
declare
  wanted weir.job_filter;
begin
  given := coalesce(given, '{}');
  perform weir.check_fields('filter', given, '{state,kind,queue,labels,batch,error,message,since,until}');
  given := jsonb_strip_nulls(given);
  if given ? 'state' then
    wanted.states := array(
      select distinct weir.as_choice('state', s, '{scheduled,ready,blocked,running,completed,failed,cancelled}')
      from jsonb_array_elements('[]' || (given -> 'state')) s);
  end if;
  if given ? 'labels' then
    wanted.labels := nullif(weir.as_labels(given -> 'labels'), '{}');
  end if;
  wanted.kind := weir.as_name('kind', given -> 'kind');
  wanted.queue := weir.as_name('queue', given -> 'queue');
  wanted.batch := weir.as_id('batch', given -> 'batch');
  wanted.error := lower(weir.as_name('error', given -> 'error'));
  wanted.message := given ->> 'message';
  wanted.since := weir.as_past_time('since', given -> 'since');
  wanted.until := weir.as_past_time('until', given -> 'until');
  return wanted;
end
$$;

-- An error on one short line, without the numbers and ids in which alike errors differ. Status
-- codes stay, since they tell causes apart.
create or replace function weir.error_message(error text) returns text
language plpgsql immutable as $$
declare
  line text := case when length(error) > 1000 then left(error, 500) || right(error, 500) else coalesce(error, '') end;
begin
  line := regexp_replace(line, '\m(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]+|[0-9a-f]{12,})\M', '#', 'gi');
  line := regexp_replace(line, '(?<!status |http |signal |code |errno )\m[0-9]+(?:\.[0-9]+)*', '#', 'gi');
  line := btrim(regexp_replace(line, '\s+', ' ', 'g'));
  -- A stack trace has its cause at either end.
  return case when length(line) > 200 then left(line, 95) || ' ... ' || right(line, 100) else line end;
end
$$;

-- A row if the job matches. Its time is the end of its last attempt, or else of its enqueue.
create or replace function weir.match_job(id bigint, wanted weir.job_filter)
returns table (kind text, state text, error text, at timestamptz)
language sql stable as $$
  select j.kind, j.state, j.error, j.at from (
    select j.kind, j.state, j.error, coalesce(
             j.finished_at, (select max(a.finished_at) from weir.attempt a where a.job_id = j.id), j.enqueued_at) as at
    from weir.jobs j
    where j.id = match_job.id
      and (wanted.kind is null or j.kind = wanted.kind) and (wanted.queue is null or j.queue = wanted.queue)
      and (wanted.batch is null or j.batch - wanted.batch = 0)
      and (wanted.labels is null or weir.has_labels(j.labels, wanted.labels))
    limit 1) j
  where (wanted.states is null or j.state = any(wanted.states))
    and (wanted.since is null or j.at >= wanted.since) and (wanted.until is null or j.at < wanted.until)
    and (wanted.error is null or strpos(lower(j.error), wanted.error) > 0)
    and (wanted.message is null or weir.error_message(j.error) = wanted.message)
$$;

-- The ids of the first `n` matching jobs past `after`, in order. With no `n`, of all of them.
create or replace function weir.find_jobs(filter jsonb, after bigint = 0, n int = null) returns setof bigint
language plpgsql stable set plan_cache_mode = force_custom_plan set jit = off as $$
declare
  wanted weir.job_filter := weir.as_filter(filter);
  by_state boolean := wanted.batch is null and ('completed' <> all(wanted.states)) is true;
begin
  if by_state then
    return query
    select c.id from (
      select distinct c.id from unnest(wanted.states) s(state), weir.candidates_for(s.state, wanted.since) c
      where c.id > after order by 1 offset 0) c
    where (select true from weir.match_job(c.id, wanted)) limit n;
  else
    return query
    select c.id from (
      select j.id from weir.job j
      where j.id > after and (wanted.batch is null or j.batch_id = wanted.batch)
        and (wanted.kind is null or j.kind = wanted.kind) and (wanted.queue is null or j.queue = wanted.queue)
      order by j.id offset 0) c
    where (select true from weir.match_job(c.id, wanted)) limit n;
  end if;
end
$$;
