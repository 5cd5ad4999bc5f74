create table buyers (
    buyer_id bigint generated always as identity primary key,
    keys text [] not null default '{}',
    name text,
    phone text,
    email text,
    zips text [] not null default '{}',
    counties text [] not null default '{}',
    least_cents bigint,
    most_cents bigint,
    least_beds integer,
    notes text,
    created_at timestamptz not null
);
create index on buyers using gin (keys);
comment on table buyers is 'One row per buyer whom the operator added, described or showed a deal.';
comment on column buyers.keys is 'The deed buyers (deed:KEY) and commenters (said:KEY) that they are.';
comment on column buyers.name is 'Null once forgotten.';
comment on column buyers.phone is 'In E.164.';
comment on column buyers.zips is 'Where they say that they buy.';
comment on column buyers.counties is 'The same, each as "Williamson, TX".';
comment on column buyers.least_cents is 'The least price that interests them.';
comment on column buyers.most_cents is 'The most that they pay.';

create table deals (
    deal_id bigint generated always as identity primary key,
    lead_id bigint not null references leads,
    price_cents bigint,
    earnest_cents bigint,
    earnest_due_date date,
    earnest_paid boolean not null default false,
    option_date date,
    closing_date date,
    title_company text,
    notes text,
    asking_cents bigint,
    arv_cents bigint,
    repairs_cents bigint,
    pitch text,
    buyer_id bigint references buyers,
    fee_cents bigint,
    cancelled_at timestamptz,
    cancel_reason text,
    opened_at timestamptz not null
);
create index on deals (lead_id);
create index on deals (buyer_id);
comment on table deals is 'One row per contract, with what the operator typed. Read deal_board for its stage.';
comment on column deals.price_cents is 'The price as amended. If null, the contract outcome''s amount holds.';
comment on column deals.earnest_cents is 'The earnest money.';
comment on column deals.option_date is 'The last day of the option period.';
comment on column deals.closing_date is 'The day set for closing.';
comment on column deals.asking_cents is 'The price asked of buyers, on the sheet.';
comment on column deals.arv_cents is 'The after-repair value, on the sheet.';
comment on column deals.repairs_cents is 'The estimate of repairs, on the sheet.';
comment on column deals.pitch is 'The description, on the sheet.';
comment on column deals.buyer_id is 'The buyer to whom the contract is assigned.';
comment on column deals.fee_cents is 'The assignment fee.';
comment on column deals.cancelled_at is 'When it fell through.';

alter table call_outcomes add column deal_id bigint references deals;
create index call_outcomes_deal on call_outcomes (deal_id) where deal_id is not null;
comment on column call_outcomes.deal_id is 'The deal of a contract or a closing.';

insert into deals (lead_id, opened_at)
select lead_id, min(occurred_at) from call_outcomes where outcome in ('contract', 'closed')
group by lead_id order by 2;
update call_outcomes set deal_id = deals.deal_id from deals
where deals.lead_id = call_outcomes.lead_id and outcome in ('contract', 'closed');

-- The outcomes say whether a deal stands and has closed, so withdrawing one needs no other change.
create view deal_board as
select
    d.deal_id,
    d.lead_id,
    case
        when o.signed_at is null then 'withdrawn'
        when o.closed_at is not null then 'closed'
        when d.cancelled_at is not null then 'cancelled'
        when d.buyer_id is not null then 'assigned'
        else 'under_contract'
    end as stage,
    coalesce(d.price_cents, o.price_cents) as price_cents,
    d.buyer_id,
    d.fee_cents,
    o.signed_at,
    o.closed_at
from deals as d
cross join lateral (
    select
        min(occurred_at) as signed_at,
        min(occurred_at) filter (where outcome = 'closed') as closed_at,
        (array_agg(amount_cents order by outcome_id desc) filter (
            where outcome = 'contract' and amount_cents is not null
        ))[1] as price_cents
    from call_outcomes where deal_id = d.deal_id and withdrawn_at is null
) as o;
comment on view deal_board is 'One row per deal, as it stands.';
comment on column deal_board.stage is 'under_contract, assigned, closed, cancelled or withdrawn.';
comment on column deal_board.fee_cents is 'Earned only once the stage is closed. Null if not typed.';

create view deal_deadlines as
select d.deal_id, d.lead_id, due.what, due.due_date, '/deals/' || d.deal_id as link
from deals as d
join deal_board as b using (deal_id)
cross join lateral (
    values
    ('Earnest money is due', case when not d.earnest_paid then d.earnest_due_date end),
    ('The option period ends', case when b.stage = 'under_contract' then d.option_date end),
    ('Closing', d.closing_date)
) as due (what, due_date)
where b.stage in ('under_contract', 'assigned') and due.due_date is not null;
comment on view deal_deadlines is 'One row per date that an open deal has yet to meet.';
