-- What handlers need to know of these jobs, in the order of their ids. `args` has a line for each.
-- An element of an array costs several times as much, so the arrays leave out the jobs that are
-- like the first in all else.
--
-- Long args would be copied many times on this way out. Their line is "?", for weir.read_args.
create or replace function weir.describe_jobs(
  wanted bigint[], out args text, out ids bigint[], out kinds text[], out queues text[], out labels text[],
  out timeouts bigint[], out batches bigint[], out traceparents text[], out hold_keys boolean[],
  out have_parents boolean[])
language plpgsql stable as $$
declare
  span record := weir.id_range(wanted);
  low bigint := span.low;
  high bigint := span.high;
  -- Jobs mostly run in the order of their ids, and one range costs a fraction of many lookups.
  is_range boolean := high - low + 1 = cardinality(wanted);
  longest int := greatest(1024, 65536 / cardinality(wanted));
  first record;
begin
  select j.kind, j.queue, j.batch_id, j.policy, j.labels, j.parents is null as is_root
  into first from weir.job j where j.id = low;
  select string_agg(case when octet_length(j.args) <= longest then j.args else '?' end, e'\n'),
         array_agg(j.id) filter (where j.differs), array_agg(j.kind) filter (where j.differs),
         array_agg(j.queue) filter (where j.differs), array_agg(j.labels::text) filter (where j.differs),
         array_agg(((j.policy -> 'timeout')::numeric * 1000000)::bigint) filter (where j.differs),
         array_agg(j.batch_id) filter (where j.differs), array_agg(j.policy ->> 'traceparent') filter (where j.differs),
         array_agg(j.policy ? 'exclusive') filter (where j.differs), array_agg(j.parents is not null) filter (where j.differs)
  into args, ids, kinds, queues, labels, timeouts, batches, traceparents, hold_keys, have_parents
  from (
    select j.*, j.id = low or (j.kind, j.queue, j.batch_id, j.policy, j.labels, j.parents is null) is distinct from
      (first.kind, first.queue, first.batch_id, first.policy, first.labels, first.is_root) as differs
    from ((select * from weir.job j where is_range and j.id between low and high order by j.id)
          union all
          (select * from weir.job j where not is_range and j.id = any(wanted) order by j.id)) j
    offset 0) j;
end
$$;

-- In the order of their ids. The rows hold only pointers to long values until they are sent.
create or replace function weir.read_args(ids bigint[]) returns setof text
language plpgsql stable as $$
begin
  return query select j.args from weir.job j where j.id = any(ids) order by j.id;
end
$$;
