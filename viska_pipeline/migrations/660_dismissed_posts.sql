alter table posts drop column needs_review;
alter table posts add column needs_review boolean generated always as (
    (county is null and resolver_source <> 'dismissed') or resolver_source = 'unverified'
) stored;
comment on column posts.needs_review is 'It has no sure place, and the operator has not dismissed it.';

update outreach set status = 'dropped'
where status = 'draft'
    and (county, state) in (select county, state from proposals where status = 'declined');
