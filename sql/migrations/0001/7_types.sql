-- The options of the jobs from `first` to `last` in a list, checked and merged with their kind's.
-- `templates` are their limits, which become `rules` once the keys are filled in for one job.
create type weir.spec as (
  first int, last int, priority int, run_at timestamptz, deadline timestamptz, kind text, queue text,
  labels jsonb, policy jsonb, templates jsonb, rules weir.rule[], parents bigint[], predecessors bigint[],
  name text, parent_names text[], batch_id bigint);

-- A position in a queue's run order.
create type weir.place as (queue text collate "C", priority int, deadline timestamptz, id bigint);

-- Where a worker left off in each queue. The waiters of the first `wakes` wake-ups are not behind it.
create type weir.bookmark as (places weir.place[], wakes bigint);

-- What a claimer will take. `kinds` maps each kind it knows to whether that kind is quick; null
-- takes any kind. Past `slots` jobs it takes up to `ahead` quick ones, within `bytes`. `suspects`
-- is how many jobs it takes that must run apart.
create type weir.appetite as (
  queues text[], excluded text[], in_order boolean, kinds jsonb,
  slots int, ahead int, bytes bigint, suspects int);

-- Ready jobs that a claim chooses among, in run order. `gated` counts those that take or release a
-- hold as they start. `sole_capacities` has an element only for those with a sole key.
create type weir.candidates as (
  count int, gated int, bytes bigint, all_quick boolean, all_prompt boolean, may_be_paused boolean,
  addresses tid[], ids bigint[], attempts int[], sole_keys text[], sole_capacities int[]);

-- The holds that the jobs of a claim would need, one to an element. `place` is the job's in the claim.
create type weir.needs as (places int[], keys text[], modes weir.mode[], capacities int[], periods interval[],
                           on_conflicts weir.on_conflict[]);

-- An attempt whose lease has been removed, on its way into the history.
create type weir.ending as (
  job_id bigint, started_at timestamptz, finished_at timestamptz, worker_id bigint, attempt int,
  outcome weir.outcome, permanent boolean, delay interval, error text, result jsonb);

-- What a worker's leases held of a list of jobs.
create type weir.fenced as (attempts int[], starts timestamptz[], keys text[], busy bigint[]);

-- Which jobs an operator means. A null field matches all. See weir.as_filter.
create type weir.job_filter as (
  states text[], kind text, queue text, labels jsonb, batch bigint, error text, message text,
  since timestamptz, until timestamptz);

-- What became of one job of many. `other_id` is the twin, parent or child that stood in the way.
create type weir.change as (id bigint, outcome text, other_id bigint);
