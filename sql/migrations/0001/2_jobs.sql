-- A job is written once. Its state is the table that holds its id: scheduled, ready, blocked,
-- lease or shared_lease, or attempt once a final row is there.

-- One sequence value is cached per session, so that ids follow the order of enqueueing.
create sequence weir.job_id as bigint;

-- When a hold is taken and released. The first three are taken at enqueue, the others at the start
-- of an attempt, and released at its end, at the job's end, or by time.
create type weir.mode as enum ('until_started', 'until_finished', 'until_expired', 'concurrent', 'ordered', 'rate');
create type weir.on_conflict as enum ('wait', 'skip', 'reject', 'error', 'replace');

-- One limit of one job. The key begins with its name space: "unique:", "concurrency:" or "rate:".
-- The period is a ttl, a rate's window or a debounce's max_wait.
create type weir.rule as (
  capacity int, mode weir.mode, on_conflict weir.on_conflict, period interval, key text collate "C");

create table weir.job (
  id bigint primary key,
  enqueued_at timestamptz not null,
  run_at timestamptz not null,
  deadline timestamptz not null,  -- expected_at, or infinity, so that it sorts last
  batch_id bigint,
  priority int not null,
  kind text collate "C" not null,
  queue text collate "C" not null,
  args text not null,  -- jsonb as printed: that is how workers need it, and its length is known unread
  labels jsonb,
  policy jsonb,  -- max_attempts, backoff, timeout and the like, where they were given
  rules weir.rule[],
  parents bigint[]
);
alter sequence weir.job_id owned by weir.job.id;
do $$
begin
  -- Several times as fast as the default, on a server that was built with it.
  if 'lz4' = any((select enumvals from pg_settings where name = 'default_toast_compression')::text[]) then
    alter table weir.job alter args set compression lz4;
  end if;
end
$$;
create index job_by_batch on weir.job (batch_id, id) where batch_id is not null;
-- On expressions, so that no plan reads the primary key or job_by_batch in its place.
create index job_in_batch on weir.job ((id + 0)) include (id, batch_id) where coalesce(batch_id, 0) <> 0;

create table weir.scheduled (
  id bigint primary key,
  due_at timestamptz not null,
  attempt int not null,  -- the number its next attempt gets
  queue text collate "C" not null
);
-- With the statistics of an empty table all indexes cost the same, and a lookup by id might read the
-- whole of this one. The predicate is always true, but keeps out queries with no condition on due_at.
create index scheduled_by_time on weir.scheduled (due_at, id) where due_at is not null;

-- How a worker may take a job: ahead of time; only onto a free thread; apart from other jobs that
-- were in a crash; or with nothing else running.
create type weir.care as enum ('ahead', 'prompt', 'apart', 'alone');

-- Holds all that a claim needs to choose, so that choosing reads no other table.
create table weir.ready (
  id bigint not null,
  deadline timestamptz not null,
  priority int not null,
  attempt int not null,
  size int not null,
  care weir.care not null,
  is_gated boolean not null,  -- starting it takes or releases a hold
  is_tagged boolean not null,  -- it has labels or keys, by which it could be paused
  kind text collate "C" not null,
  queue text collate "C" not null,
  sole_capacity int,  -- see weir.sole_rule
  sole_key text collate "C",
  primary key (queue, priority, deadline, id)
);

-- Jobs parked on what they wait for: a limit's key, a pause, or 'after' for their parents. A lane
-- is the waiters on a key that are alike in queue, kind and capacity, so that waking the first of
-- each lane leaves none behind that could have run.
create table weir.blocked (
  id bigint primary key,
  lane bigint not null,
  deadline timestamptz not null,
  priority int not null,
  attempt int not null,
  capacity int,
  mode weir.mode,
  period interval,
  key text collate "C" not null,
  kind text collate "C" not null,
  queue text collate "C" not null
);
-- Partial for the same reason as scheduled_by_time.
create index blocked_by_key on weir.blocked (key, lane, priority, deadline, id) where key is not null;
