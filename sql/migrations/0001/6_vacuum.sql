-- These tables turn over all the time, so vacuum goes by dead rows, not by their share. It must not
-- truncate: that takes a lock which stops claims.
do $$
declare
  busy regclass;
begin
  foreach busy in array array[
    'weir.scheduled', 'weir.ready', 'weir.worker', 'weir.lease', 'weir.shared_lease', 'weir.bell',
    'weir.blocked', 'weir.unique_hold', 'weir.key_turn', 'weir.running_hold', 'weir.rate_hold',
    'weir.line', 'weir.alarm', 'weir.edge', 'weir.pending', 'weir.batch_change', 'weir.cancellation'
  ]::regclass[] loop
    execute format(
      'alter table %s set (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000,
         autovacuum_vacuum_cost_delay = 0, vacuum_index_cleanup = on, vacuum_truncate = off)', busy);
  end loop;
end
$$;

-- At its default pace, vacuum falls behind a busy history, and the tables above wait for it meanwhile.
do $$
declare
  history regclass;
begin
  foreach history in array array['weir.job', 'weir.attempt', 'weir.finished']::regclass[] loop
    execute format(
      'alter table %s set (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_insert_scale_factor = 0.1,
         autovacuum_vacuum_cost_limit = 4000)', history);
  end loop;
end
$$;
