-- A worker's places, back at the heads. An empty queue keeps its place, so that its next job is found
-- without a search.
create or replace function weir.rewind_places(places weir.place[], appetite weir.appetite) returns weir.place[]
language plpgsql stable as $$
declare
  heads weir.place[] := weir.find_places(appetite);
begin
  if places is null or appetite.in_order or cardinality(places) > 100
     or cardinality(places) = 1 and places[1].queue = heads[1].queue then
    return heads;
  elsif heads = '{}' then
    return places;
  end if;
  return heads || array(select p from unnest(places) p where p.queue not in (select h.queue from unnest(heads) h));
end
$$;

-- Only under weir.lock_keys have all of them committed.
create or replace function weir.count_wakes() returns bigint
language sql as $$
  select coalesce(pg_sequence_last_value('weir.wakes'), 0)
$$;

-- Goes back far enough to meet the waiters that have been woken since, or a newcomer could take their
-- room. The caller holds weir.lock_keys.
create or replace function weir.catch_up(bookmark weir.bookmark, appetite weir.appetite) returns weir.bookmark
language plpgsql as $$
declare
  wakes bigint := weir.count_wakes();
  places weir.place[] := bookmark.places;
  first_id bigint;
  first weir.place;
begin
  if wakes = bookmark.wakes + 1 and cardinality(places) = 1 then
    first_id := pg_sequence_last_value('weir.first_woken');
    select j.queue, j.priority, j.deadline, j.id into first from weir.job j where j.id = first_id;
    if first.queue = places[1].queue then
      return row(array[least(first, places[1])], wakes);
    end if;
  end if;
  return row(weir.rewind_places(places, appetite), wakes);
end
$$;
