create table offer_terms (
    lead_id bigint primary key references leads,
    arv_cents bigint,
    repairs_cents bigint,
    fee_cents bigint,
    share double precision,
    condition text check (condition in ('good', 'fair', 'poor')),
    struck text [] not null default '{}'
);
comment on table offer_terms is 'One row per lead: what the operator typed in its calculator.';
comment on column offer_terms.arv_cents is 'The after-repair value. A null term is left to Viska.';
comment on column offer_terms.share is 'Of the after-repair value, from 0 to 1.';
comment on column offer_terms.struck is 'The keys of the comparables that are struck out.';
