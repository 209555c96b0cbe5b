-- Ids that include every job in `state`, newest first, so that finding a rare state does not visit all
-- jobs. It may leave out those that ended before `since`.
create or replace function weir.candidates_for(state text, since timestamptz = null) returns table (id bigint)
language sql stable as $$
  (select a.job_id from weir.attempt a where state = 'completed' and a.final and a.outcome = 'completed' order by 1 desc)
  union all
  (select s.id from weir.scheduled s where state = 'scheduled' order by 1 desc)
  union all
  (select s.id from weir.scheduled s where state = 'ready' and s.due_at <= statement_timestamp()
   union all select r.id from weir.ready r where state = 'ready' order by 1 desc)
  union all
  (select b.id from weir.blocked b where state = 'blocked' order by 1 desc)
  union all
  (select l.job_id from weir.lease l where state = 'running'
   union all select unnest(l.job_ids) from weir.shared_lease l where state = 'running' order by 1 desc)
  union all
  (select distinct unnest(f.job_ids) from weir.finished f
   where f.state = candidates_for.state and candidates_for.state in ('failed', 'cancelled')
     and f.finished_at >= coalesce(since, '-infinity') order by 1 desc)
$$;

-- Whether every value that is wanted for a label is among that label's values.
create or replace function weir.has_labels(labels jsonb, wanted jsonb) returns boolean
language sql immutable as $$
  select not exists (select from jsonb_each(wanted) w where (labels -> w.key @> w.value) is not true)
$$;

-- A page of jobs, newest first. A null filter matches all. Long args and results are left out, and
-- long errors cut, so that a page is small whatever the jobs hold.
create or replace function weir.report_jobs(
  state text, queue text, kind text, labels jsonb, before bigint, page_size int)
returns setof json
language plpgsql stable set timezone = 'UTC' set plan_cache_mode = force_custom_plan set jit = off
-- Where an index has the ids in order, the page stops after a few.
set enable_sort = off as $$
declare
  longest constant int := 4096;
  label_names constant text[] := array(select jsonb_object_keys(labels));
begin
  return query
  select to_json(page)
  from (
    select stored.id, octet_length(stored.args) as size
    from ((select j.id, j.args, j.queue, j.kind, j.labels from weir.job j
           where state is null and (before is null or j.id < before) order by j.id desc offset 0)
          union all
          select j.* from weir.candidates_for(state) c,
          lateral (select j.id, j.args, j.queue, j.kind, j.labels from weir.job j where j.id = c.id offset 0) j
          where before is null or c.id < before) stored
    where (report_jobs.queue is null or stored.queue = report_jobs.queue)
      and (report_jobs.kind is null or stored.kind = report_jobs.kind)
      and (label_names = '{}'
           or stored.labels ?& label_names and weir.has_labels(stored.labels, report_jobs.labels))
    offset 0
  ) matching,
  lateral (
    select j.id, j.kind, j.queue, j.state, j.priority, j.attempt, j.labels,
           case when matching.size <= longest then j.args end as args, matching.size as args_bytes,
           case when octet_length(j.result::text) <= longest then j.result end as result,
           left(j.error, 500) as error, j.enqueued_at, j.run_at, j.started_at, j.finished_at, j.blocked_on,
           case when j.state = 'blocked' then weir.why(j.id) end as why
    from weir.jobs j
    where j.id = matching.id and (report_jobs.state is null or j.state = report_jobs.state)
    offset 0  -- keeps this a lookup for each candidate, which stops when the page is full
  ) page
  -- The lookups keep the order. Asking for it again would make the planner sort every job first.
  limit page_size;
end
$$;
