-- Holds taken at enqueue. The primary key decides between producers, at every isolation level. A
-- job that took the slot over from a running one names it as its predecessor.
create table weir.unique_hold (
  job_id bigint not null,
  since timestamptz not null,  -- when the first of the jobs that replaced each other came
  predecessor bigint,
  slot int not null,
  mode weir.mode not null,
  key text collate "C" not null,
  primary key (key, mode, slot)
);
create index unique_hold_by_job on weir.unique_hold (job_id);

-- Those that end by time. One is free from that moment, whether or not it has been deleted.
create table weir.expiring_hold (
  job_id bigint not null,
  expires_at timestamptz not null,
  predecessor bigint,
  slot int not null,
  key text collate "C" not null,
  primary key (key, slot)
);
-- A lookup by key says "(expires_at > ...) is true", here and in rate_hold, which keeps it off this index.
create index expiring_hold_by_expiry on weir.expiring_hold (expires_at);

-- Keys that an enqueue is working on. See weir.take_turns.
create unlogged table weir.key_turn (key text collate "C" primary key);

-- Holds taken at the start of an attempt, under weir.lock_keys.
create table weir.running_hold (
  job_id bigint not null,
  is_ordered boolean not null,  -- kept until the job's final outcome
  key text collate "C" not null,
  primary key (key, job_id)
);
-- Look jobs up as job_id + 0, here and in line, so that neither index can stand in for the other.
create index running_hold_by_job on weir.running_hold ((job_id + 0)) include (job_id) where job_id + 0 is not null;

-- Those that shared leases carry. They are as many as workers start within moments, so reading them
-- all costs less than a row and an index entry for each would.
create view weir.shared_hold as
select h.key, h.job_id from (
  select unnest(s.keys) as key, unnest(s.job_ids) as job_id from weir.shared_lease s where s.keys is not null) h
where h.key is not null;

create table weir.rate_hold (
  job_id bigint not null,
  started_at timestamptz not null,
  expires_at timestamptz not null,
  key text collate "C" not null,
  primary key (key, started_at, job_id)
);
create index rate_hold_by_expiry on weir.rate_hold (expires_at);

-- The unfinished jobs of each ordered key.
create table weir.line (job_id bigint not null, key text collate "C" not null, primary key (key, job_id));
create index line_by_job on weir.line ((job_id + 0)) include (job_id) where job_id + 0 is not null;

-- What weir.set_limit put in the place of the jobs' own limits.
create table weir.key_limit (key text collate "C" primary key, capacity int not null, period interval);

-- The key is "pause:", then "queue:", "kind:", "label:" or "key:", then the name.
create table weir.pause (
  key text collate "C" primary key,
  type text not null,
  name text collate "C" not null,
  paused_at timestamptz not null,
  until timestamptz not null
);

-- When to wake a key's waiters though nothing touches it. Workers set a timer for those that are
-- exact; the others are a safety net, and wait for a worker to come by.
create table weir.alarm (key text collate "C" primary key, due_at timestamptz not null, is_exact boolean not null);
create index alarm_by_time on weir.alarm (due_at);

-- The last transaction to hold weir.lock_keys. A sequence, because every snapshot sees its value.
create sequence weir.last_key_holder as bigint minvalue 0 start 0;

-- How many times waiters have been put back in the run order, under that lock, and the first of the
-- latest lot, or 0 if they were of several queues.
create sequence weir.wakes as bigint;
create sequence weir.first_woken as bigint minvalue 0;
