-- Splits specs with limits into one for each job, with its keys filled in.
create or replace function weir.fill_specs(
  inout specs weir.spec[], args jsonb[], is_list boolean, out unique_keys text[])
language plpgsql as $$
declare
  filled weir.spec[] := '{}'::weir.spec[];
  spec weir.spec;
  own weir.spec;
  rule weir.rule;
begin
  foreach spec in array specs loop
    own := spec;
    own.templates := null;
    for place in spec.first..case when spec.templates is null then spec.first else spec.last end loop
      if spec.templates is not null then
        own.first := place;
        own.last := place;
        own.rules := weir.fill_rules(spec, coalesce(args[place], '{}'));
        foreach rule in array coalesce(own.rules, '{}') loop
          if rule.mode <= 'until_expired' then
            unique_keys := array_append(unique_keys, rule.key);
          end if;
        end loop;
      end if;
      filled := array_append(filled, own);
    end loop;
  end loop;
  specs := filled;
exception when invalid_parameter_value then
  perform weir.refuse_job(case when is_list then own.first end, sqlerrm);
end
$$;

create or replace function weir.store_admitted(
  specs weir.spec[], args text[], ids bigint[], at timestamptz, is_list boolean)
returns void
language plpgsql as $$
begin
  perform weir.store_jobs(specs, args, ids, at, is_list);
  insert into weir.line (job_id, key)
  select ids[s.first], r.key from unnest(specs) s, unnest(s.rules) r where r.mode = 'ordered';
end
$$;

-- As weir.store_jobs, for a list in which some jobs have limits. A job is judged as if those before
-- it had been enqueued one by one. The id of a duplicate becomes its holder's.
create or replace function weir.store_limited_jobs(
  specs weir.spec[], args jsonb[], inout ids bigint[], at timestamptz, is_list boolean, out outcomes text[])
language plpgsql as $$
declare
  texts text[] := weir.print_args(args);
  unique_keys text[];
  marks tid[];
  admitted weir.spec[] := '{}'::weir.spec[];
  children weir.spec[];
  spec weir.spec;
  verdict record;
  rejected weir.ending[];
begin
  outcomes := array_fill('enqueued'::text, array[cardinality(ids)]);
  select * into specs, unique_keys from weir.fill_specs(specs, args, is_list);
  if unique_keys is null then
    perform weir.store_admitted(specs, texts, ids, at, is_list), weir.link_parents(specs, specs, ids, is_list);
    return;
  elsif cardinality(unique_keys) > 1 then
    marks := weir.take_turns(unique_keys);
  end if;

  foreach spec in array specs loop
    if spec.rules is not null then
      -- A job can only be replaced once it is stored.
      if cardinality(admitted) > 0 and weir.would_replace(spec.rules, ids[admitted[1].first]) then
        perform weir.store_admitted(admitted, texts, ids, at, is_list);
        admitted := '{}'::weir.spec[];
      end if;
      verdict := weir.take_unique_keys(spec, ids[spec.first]);
      spec := verdict.spec;
      outcomes[spec.first] := verdict.outcome;
      if verdict.outcome = 'error' then
        raise unique_violation using column = spec.first,
          message = concat(case when is_list then format('job %s: ', spec.first) end, 'duplicate: ', verdict.reason);
      elsif verdict.outcome = 'duplicate' then
        ids[spec.first] := verdict.holder;
        continue;
      elsif verdict.outcome = 'rejected' then
        rejected := array_append(rejected, weir.unstarted_ending(ids[spec.first], 1, 'failed', 'rejected: ' || verdict.reason));
      end if;
    end if;
    admitted := array_append(admitted, spec);
    if weir.has_parents(spec) then
      children := array_append(children, spec);
    end if;
  end loop;
  perform weir.store_admitted(admitted, texts, ids, at, is_list);
  if children is not null then
    perform weir.link_parents(children, specs, ids, is_list);
  end if;

  if rejected is not null then
    perform weir.withdraw(e.job_id) from unnest(rejected) e;
    perform weir.record_endings(rejected);
  end if;
  if marks is not null then
    delete from weir.key_turn t where t.ctid = any(marks);
  end if;
end
$$;

-- Whether these rules could replace a job whose id is `first` or later.
create or replace function weir.would_replace(rules weir.rule[], first bigint) returns boolean
language plpgsql as $$
declare
  rule weir.rule;
begin
  foreach rule in array rules loop
    continue when rule.on_conflict <> 'replace';
    if exists (select from weir.unique_holders(rule.key, '{until_started,until_finished,until_expired}', '-infinity') h
               where h.job_id >= first) then
      return true;
    end if;
  end loop;
  return false;
end
$$;
