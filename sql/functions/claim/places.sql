-- Whether a claimer can run such a job at all.
create or replace function weir.wants(kinds jsonb, suspects int, kind text, care weir.care) returns boolean
language sql immutable as $$
  select (kinds is null or kinds ? kind) and (suspects > 0 or care = 'ahead' or care = 'prompt')
$$;

-- The first job of every queue that has one, found by skipping along the index, so that enqueueing
-- need keep no list of queues.
create or replace function weir.queue_heads()
returns table (queue text, priority int, deadline timestamptz, id bigint, kind text, care weir.care)
language sql stable as $$
  with recursive head as (
    (select r.queue, r.priority, r.deadline, r.id, r.kind, r.care from weir.ready r
     order by r.queue, r.priority, r.deadline, r.id limit 1)
    union all
    select next.* from head, lateral (
      select r.queue, r.priority, r.deadline, r.id, r.kind, r.care from weir.ready r where r.queue > head.queue
      order by r.queue, r.priority, r.deadline, r.id limit 1) next)
  select * from head
$$;

-- The first `n` jobs that a claimer wants from `place` on.
create or replace function weir.wanted_from(place weir.place, kinds jsonb, suspects int, n bigint)
returns setof weir.place
language sql stable as $$
  select r.queue, r.priority, r.deadline, r.id from weir.ready r
  where r.queue = place.queue and (r.priority, r.deadline, r.id) >= (place.priority, place.deadline, place.id)
    and weir.wants(kinds, suspects, r.kind, r.care)
  order by r.priority, r.deadline, r.id limit n
$$;

create or replace function weir.queue_start(queue text) returns weir.place
language sql immutable as $$
  select row(queue, -2147483648, '-infinity', 0)::weir.place
$$;

-- Where a claimer should start in each of its queues that holds jobs: at the first that it wants,
-- or past the last if it wants none. This is the only part of a claim that walks over dead rows
-- and other workers' kinds, so workers keep its answer and repeat it within a time budget.
create or replace function weir.find_places(appetite weir.appetite) returns weir.place[]
language plpgsql stable as $$
declare
  starts weir.place[];
  wants_all boolean;
begin
  if appetite.queues is null then
    select array_agg(row(h.queue, h.priority, h.deadline, h.id)::weir.place),
           bool_and(weir.wants(appetite.kinds, appetite.suspects, h.kind, h.care))
    into starts, wants_all from weir.queue_heads() h where h.queue <> all(appetite.excluded);
    if wants_all is not false or appetite.kinds is null then
      return coalesce(starts, '{}');
    end if;
  else
    starts := array(select weir.queue_start(q) from unnest(appetite.queues) q);
  end if;
  return array(
    select found.place from unnest(starts) s, lateral (
      select coalesce(
        (select w from weir.wanted_from(s, appetite.kinds, appetite.suspects, 1) w),
        (select row(r.queue, r.priority, r.deadline, r.id + 1)::weir.place from weir.ready r
         where r.queue = s.queue order by r.priority desc, r.deadline desc, r.id desc limit 1)) as place
      offset 0) found
    where (found.place).id is not null);
end
$$;

-- Moves each place past the last of its queue's jobs at `addresses`.
create or replace function weir.move_places(places weir.place[], addresses tid[]) returns weir.place[]
language plpgsql stable as $$
begin
  if cardinality(places) = 1 then
    return array(select row(r.queue, r.priority, r.deadline, r.id + 1)::weir.place
                 from weir.ready r where r.ctid = addresses[cardinality(addresses)]);
  end if;
  return array(
    select row(queue, coalesce(t.priority, p.priority), coalesce(t.deadline, p.deadline),
               coalesce(t.id + 1, p.id))::weir.place
    from unnest(places) with ordinality p full join (
      select distinct on (r.queue) r.queue, r.priority, r.deadline, r.id
      from unnest(addresses) with ordinality a(address, place),
      lateral (select * from weir.ready r where r.ctid = a.address limit 1) r
      order by r.queue, a.place desc) t using (queue)
    order by p.ordinality);
end
$$;
