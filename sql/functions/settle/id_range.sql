-- The runs of consecutive numbers among `ids`. Reading a range costs a fraction of a lookup for each.
create or replace function weir.id_runs(ids bigint[]) returns table (low bigint, high bigint)
language sql immutable as $$
  select lower(r), upper(r) - 1
  from unnest((select range_agg(int8range(i.id, i.id + 1)) from (select unnest(ids) as id) i)) r
$$;

-- The lowest and the highest of `ids`. They mostly come in order, which spares a query.
create or replace function weir.id_range(ids bigint[], out low bigint, out high bigint)
language plpgsql immutable as $$
begin
  low := ids[1];
  high := ids[cardinality(ids)];
  if not (low <= all(ids) and high >= all(ids)) then
    select min(i.id), max(i.id) into low, high from (select unnest(ids) as id) i;
  end if;
end
$$;
