-- For jobs that have ended, of which some may have limits, parents or a batch.
create or replace function weir.release_ties(state text, ids bigint[], low bigint, high bigint) returns void
language plpgsql as $$
declare
  has record;
begin
  select exists (select from weir.running_hold h where h.job_id + 0 between low and high)
           or exists (select from weir.line l where l.job_id + 0 between low and high) as running_holds,
         exists (select from weir.unique_hold h where h.job_id between low and high) as unique_holds,
         exists (select from weir.edge e where e.child + 0 between low and high and not e.is_open) as parents,
         exists (select from weir.job j where j.id + 0 between low and high and coalesce(j.batch_id, 0) <> 0) as batches
  into has;
  if has.running_holds then
    perform weir.release_running_holds(ids, true);
  end if;
  if has.unique_holds then
    perform weir.release_unique_holds(ids, false);
  end if;
  if has.parents and state = 'completed' then
    insert into weir.pending (task, ids) values ('drop_edges', ids);
  end if;
  if has.batches then
    perform weir.count_members(ids, state);
  end if;
end
$$;

-- Follows the final row in attempt of each of these jobs, none of which ended after `at`.
create or replace function weir.finish_jobs(state text, ids bigint[], at timestamptz) returns void
language plpgsql as $$
declare
  span record := weir.id_range(ids);
  low bigint := span.low;
  high bigint := span.high;
  has record;
begin
  insert into weir.finished (finished_at, first_id, state, job_ids) values (at, ids[1], state, ids);

  -- One look at a range of ids spares many jobs a lookup each. A few are quicker to read themselves.
  select exists (select from weir.edge e where e.parent between low and high) as children,
         exists (select from weir.cancellation c where c.job_id between low and high) as cancellations,
         cardinality(ids) > 16 or exists (
           select from weir.job j where j.id = any(ids) and num_nonnulls(j.rules, j.parents, j.batch_id) > 0) as ties
  into has;
  if has.ties then
    perform weir.release_ties(state, ids, low, high);
  end if;
  -- An older snapshot cannot tell who has come to depend on these jobs.
  if has.children or not weir.sees_every_commit() then
    insert into weir.pending (task, ids) values ('close_edges', ids);
    perform weir.announce_endings(ids);
  end if;
  if has.cancellations then
    insert into weir.pending (task, ids) values ('cancel', ids);
  end if;
end
$$;
