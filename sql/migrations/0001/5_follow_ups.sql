-- An edge is open until its parent has ended. It stays until the child has completed or is deleted,
-- and keeps the parent's result from retention. The child 0 stands for programs that wait for the parent.
create table weir.edge (
  parent bigint not null,
  child bigint not null,
  is_open boolean not null,
  needs_success boolean not null,
  primary key (parent, child)
);
-- Look children up as child + 0, so that neither this index nor the primary key can stand in for the other.
create index edge_by_child on weir.edge ((child + 0), is_open, needs_success) where child + 0 is not null;

-- The counts are as of the last follow-up; those since are in batch_change.
create table weir.batch (
  id bigint generated always as identity primary key,
  opened_at timestamptz not null,
  sealed_at timestamptz,
  finished_at timestamptz,
  total bigint not null default 0,
  completed bigint not null default 0,
  failed bigint not null default 0,
  cancelled bigint not null default 0,
  stage int not null default 1,
  -- Part of a key, so that finishing the batch fails the FOR KEY SHARE of a member that is added
  -- under an older snapshot.
  times_finished int not null default 0,
  description text,
  properties jsonb not null,
  callbacks jsonb not null,  -- those that have not fired
  callback_ids bigint[] not null default '{}',
  error text,  -- why a callback could not be enqueued
  unique (id, times_finished)
) with (fillfactor = 70);
create index batch_by_end on weir.batch (finished_at);

-- Members never update their batch's row: they would all queue for its lock.
create table weir.batch_change (
  batch_id bigint not null,
  id bigint generated always as identity,
  count bigint not null,
  counter text not null,  -- the column of batch that it adds to
  primary key (batch_id, id)
);

-- Follow-up work that must see committed state. See weir.settle_pending.
create table weir.pending (
  writer xid8 not null default pg_current_xact_id(),
  id bigint generated always as identity,
  is_retry boolean not null default false,
  task text not null,
  keys text[],
  ids bigint[],
  primary key (writer, id)
);
alter table weir.pending alter keys set storage external, alter ids set storage external;

-- A row here lives until its transaction commits, and makes that commit notify workers. It is
-- unlogged and found by its address, so it needs no key. One that names rows of `ready` stays silent
-- if its transaction has claimed them all.
create unlogged table weir.bell (hint bigint, addresses tid[]);
