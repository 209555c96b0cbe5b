-- Whether a worker's list of queues, such as "mail:2;-mail,reports", takes in `queue`. The worker
-- has checked the list. In it, a backslash makes the next character part of a name.
create or replace function weir.serves_queue(queues text, queue text) returns boolean
language sql immutable as $$
  select exists (
    select from regexp_matches(queues, '(?:\\.|[^;\\])+', 'g') pool,
      regexp_match(pool[1], '^\s*([+-]?)((?:\\.|[^:\\])*)') part
    where (part[1] = '-') <> exists (
      select from regexp_matches(part[2], '(?:\\.|[^-,\s\\])(?:\s*(?:\\.|[^,\s\\]))*', 'g') name
      where name[1] = '*' or regexp_replace(name[1], '\\(.)', '\1', 'g') = queue))
$$;

-- Queues of which a program that is no worker holds a job. It takes any kind, and shows in no other way.
create or replace function weir.claimed_queues(at timestamptz) returns setof text
language sql stable as $$
  select distinct j.queue from weir.job j where j.id = any(array(
    (select l.job_id from weir.lease l where l.owned_until > at order by l.owned_until limit 500)
    union all
    (select l.job_id from weir.worker w, lateral (select l.job_id from weir.lease l where l.worker_id = w.id offset 0) l
     where w.ended_at is null and w.owned_until > at and w.concurrency = 0 limit 500)))
$$;

-- Those of these pairs of a queue and a kind whose jobs nobody would take.
create or replace function weir.unserved(queues text[], kinds text[], at timestamptz) returns table (queue text, kind text)
language sql stable as $$
  with fleet as materialized (
    select distinct w.queues, w.kinds from weir.worker w where w.ended_at is null and w.owned_until > at)
  select p.queue, p.kind from unnest(queues, kinds) p(queue, kind)
  where p.queue not in (select weir.claimed_queues(at)) and not exists (
    select from fleet f where (f.kinds is null or p.kind = any(f.kinds)) and weir.serves_queue(f.queues, p.queue))
$$;
