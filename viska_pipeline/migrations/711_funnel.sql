-- The funnel is current because triggers note each change. They only ever append, so no writer
-- waits for another, and the first two tables carry no foreign key to slow an import.

create table lead_progress (
    lead_id bigint primary key,
    county text,
    lists text [] not null,
    stage text not null,
    contacted_date date,
    talked_date date,
    appointment_date date,
    offer_date date,
    contract_date date,
    closed_date date,
    fee_cents bigint
);
create index lead_progress_stage on lead_progress (stage, lead_id);
comment on table lead_progress is 'One row per lead that was written to, called or heard from.';
comment on column lead_progress.stage is 'Where it stands now. A lead with no row is new.';
comment on column lead_progress.contacted_date is 'Like the other dates: the first day, in Chicago.';
comment on column lead_progress.talked_date is 'They answered a call or wrote, other than to opt out.';
comment on column lead_progress.appointment_date is 'When one was made, and not when it is held.';
comment on column lead_progress.fee_cents is 'The assignment fees of its closed deals.';

create table funnel_counts (
    day date not null,
    county text,
    lists text [] not null,
    vendor text,
    figure bigint not null
);
comment on table funnel_counts is 'Changes in the number of leads and of questions to vendors. Add them up.';
comment on column funnel_counts.day is 'When the leads came, or the vendor was asked.';
comment on column funnel_counts.vendor is 'Null for a count of leads.';

create table progress_backlog (lead_ids bigint [], contact_id bigint);
comment on table progress_backlog is 'The leads and contacts that have changed since lead_progress.';

drop table if exists funnel;
create table funnel (
    county text,
    list text,
    leads bigint not null,
    contacts bigint not null,
    conversations bigint not null,
    appointments bigint not null,
    offers bigint not null,
    contracts bigint not null,
    closings bigint not null,
    fees_cents bigint not null,
    cost_cents bigint not null,
    cost_per_appointment_cents bigint,
    return_on_cost double precision,
    built_at timestamptz not null
);
comment on table funnel is 'One row per county and list, for all time. Null stands for all of them.';
comment on column funnel.list is 'A lead on several lists counts in each, and once where this is null.';
comment on column funnel.cost_cents is 'The leads'' share of vendors'' charges, and the cost of their lists.';
comment on column funnel.return_on_cost is 'Fees over cost.';

create function chicago_day(timestamptz) returns date language sql immutable parallel safe
return ($1 at time zone 'America/Chicago')::date;

create function count_leads() returns trigger language plpgsql as $$
declare
    part text := 'select created_at, county, lists, %s as figure from %s where state <> ''error''';
begin
    execute format(
        'insert into funnel_counts select chicago_day(created_at), county, lists, null, sum(figure)
        from (%s) as changes group by created_at, county, lists having sum(figure) <> 0',
        concat_ws(
            ' union all ',
            case when tg_op <> 'DELETE' then format(part, 1, 'fresh') end,
            case when tg_op <> 'INSERT' then format(part, -1, 'stale') end
        )
    );
    if tg_op = 'DELETE' then
        insert into progress_backlog select array_agg(lead_id) from stale having count(*) > 0;
    elsif tg_op = 'UPDATE' then
        insert into progress_backlog select array_agg(lead_id) from (
            select lead_id, county, lists, phone, state = 'error' from fresh
            except select lead_id, county, lists, phone, state = 'error' from stale
        ) as changed having count(*) > 0;
    end if;
    return null;
end $$;

create trigger funnel_added after insert on leads referencing new table as fresh
for each statement execute function count_leads();
create trigger funnel_changed after update on leads referencing new table as fresh old table as stale
for each statement execute function count_leads();
create trigger funnel_deleted after delete on leads referencing old table as stale
for each statement execute function count_leads();
-- Undoing a large import deletes with ordinary triggers off.
alter table leads enable always trigger funnel_deleted;

create function count_questions() returns trigger language plpgsql as $$
begin
    execute format(
        'insert into funnel_counts select chicago_day(%I), county, lists, provider, count(*)
        from fresh join leads using (lead_id) group by 1, 2, 3, 4',
        tg_argv[0]
    );
    return null;
end $$;

create trigger funnel_asked after insert on imports_logbook referencing new table as fresh
for each statement execute function count_questions('attempted_at');
create trigger funnel_asked after insert on listing_checks referencing new table as fresh
for each statement execute function count_questions('checked_at');

create function note_lead() returns trigger language plpgsql as $$
begin
    insert into progress_backlog values (array[coalesce(new.lead_id, old.lead_id)]);
    return null;
end $$;

create function note_contact() returns trigger language plpgsql as $$
begin
    insert into progress_backlog values (null, coalesce(new.contact_id, old.contact_id));
    return null;
end $$;

create function note_sent() returns trigger language plpgsql as $$
begin
    insert into progress_backlog values (null, split_part(new.subject, ':', 2)::bigint);
    return null;
end $$;

create trigger progressed after insert or update or delete on call_outcomes
for each row execute function note_lead();
create trigger progressed after update on deals for each row execute function note_lead();
create trigger progressed after insert or update or delete on messages
for each row execute function note_contact();
create trigger progressed after insert or update or delete on stage
for each row execute function note_contact();
create trigger progressed after update on contacts for each row
when ((old.phone, old.email) is distinct from (new.phone, new.email))
execute function note_contact();
create trigger progressed after update of status on outbox for each row
when (new.status = 'sent' and new.subject ~ '^contact:[0-9]{1,18}$') execute function note_sent();

insert into funnel_counts
select chicago_day(created_at), county, lists, null, count(*) from leads where state <> 'error'
group by 1, 2, 3
union all
select chicago_day(asked_at), county, lists, provider, count(*) from (
    select lead_id, provider, attempted_at as asked_at from imports_logbook
    union all select lead_id, provider, checked_at from listing_checks
) as asked inner join leads using (lead_id)
group by 1, 2, 3, 4;

insert into progress_backlog select array(select distinct lead_id from call_outcomes), null
where exists (select from call_outcomes)
union all select null, contact_id from contacts;

create index leads_auction on leads (auction_date) include (state, lead_id)
where auction_date is not null;
create index call_outcomes_appointments on call_outcomes (due_at)
where outcome = 'appointment' and withdrawn_at is null;
