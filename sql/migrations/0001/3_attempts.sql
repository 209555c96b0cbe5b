create table weir.worker (
  id bigint primary key,  -- random, and new after each loss of the lease
  started_at timestamptz not null,
  renewed_at timestamptz not null,
  owned_until timestamptz not null,
  ended_at timestamptz,  -- from then on the row only names the worker in the history
  host text not null,
  pid int not null,
  queues text not null,
  kinds text[],  -- null takes any kind
  concurrency int not null
) with (fillfactor = 50);
create index worker_by_end on weir.worker (ended_at);

-- One running job. It is owned as long as its worker is alive or, without one, until owned_until.
create table weir.lease (
  job_id bigint primary key,
  started_at timestamptz not null,
  worker_id bigint,
  claim bigint,  -- the worker's own number for the claim
  owned_until timestamptz,
  term interval,  -- for how long owned_until was last set
  attempt int not null
);
create index lease_by_worker on weir.lease (worker_id, claim) where worker_id is not null;
create index lease_by_expiry on weir.lease (owned_until) where owned_until is not null;

-- The quick jobs of one claim. Only their worker and its rescuer touch this row.
create table weir.shared_lease (
  worker_id bigint not null,
  claim bigint not null,
  started_at timestamptz not null,
  job_ids bigint[] not null,
  attempts int[] not null,
  keys text[] collate "C",  -- the sole key that each job holds; may stop short after the last
  primary key (worker_id, claim)
);
create index shared_lease_with_keys on weir.shared_lease (claim) where keys is not null;

-- Running jobs that have been cancelled, until they have ended.
create table weir.cancellation (job_id bigint primary key);

create table weir.progress (job_id bigint primary key, attempt int not null, value jsonb) with (fillfactor = 70);

-- 'stopped' is a graceful interruption; 'lost' is one that the job may have caused.
create type weir.outcome as enum (
  'completed', 'failed', 'snoozed', 'released', 'stopped', 'lost', 'cancelled');

create table weir.attempt (
  job_id bigint not null,
  started_at timestamptz,  -- null when the job ended while it was waiting
  finished_at timestamptz not null,
  worker_id bigint,
  attempt int not null,
  outcome weir.outcome not null,
  final boolean not null,
  failures int,  -- so far; a manual retry starts both counts again
  crashes int,  -- in a row
  error text,
  result jsonb,
  primary key (job_id, attempt)
);

-- Jobs by the time they finished, one row for all that finished together. It does the work of an
-- index on attempt at a tenth of the cost. A job that was retried by hand stays listed.
create table weir.finished (
  finished_at timestamptz not null,
  first_id bigint not null,
  state text collate "C" not null,
  job_ids bigint[] not null,
  primary key (state, finished_at, first_id)
);

-- Compressing lists of ids takes longer than writing them.
alter table weir.shared_lease
  alter job_ids set storage external,
  alter attempts set storage external,
  alter keys set storage external;
alter table weir.finished alter job_ids set storage external;

-- A crash or a failover empties an unlogged table, so this row dates the last of them.
create unlogged table weir.uptime (
  only_row boolean primary key default true check (only_row),
  since timestamptz not null
);
