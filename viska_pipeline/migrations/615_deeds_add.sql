-- A ZIP's deeds are now those of its last whole pull, and of each pull that has added to them.
drop index deed_pulls_zip_idx;
create index deed_pulls_in_use on deed_pulls (zip) where status = 'current';

alter table deed_pulls add column whole boolean not null default true, add column turn bigint,
drop constraint deed_pulls_status_check,
add check (status in (
    'gathering', 'current', 'replaced', 'held', 'declined', 'incomplete', 'empty', 'outdated',
    'undone'
));
create sequence deed_turns owned by deed_pulls.turn;
update deed_pulls set turn = applied.turn
from (
    select pull_id, row_number() over (order by status = 'current', applied_at, pull_id) as turn
    from deed_pulls where status in ('current', 'replaced')
) as applied
where deed_pulls.pull_id = applied.pull_id;
select setval('deed_turns', coalesce(max(turn), 0) + 1) from deed_pulls;

comment on table deed_pulls is 'One row per attempt to add to, or replace, the deeds of one ZIP.';
comment on column deed_pulls.whole is 'It says that it has all the deeds of its ZIP, so it replaces.';
comment on column deed_pulls.turn is 'The order in which pulls were applied, which an undo repeats.';

alter table zip_buyers add column buyer_phones text [], add column buyer_emails text [];
comment on table zip_buyers is 'One row per deed of the pulls in use. An unknown fact is null.';
comment on column zip_buyers.buyer_phones is 'As the file gave them, in E.164. None is scrubbed.';
comment on column zip_buyers.buyer_emails is 'As the file gave them.';

create or replace view zip_progress as
with pulled as (
    select zip, county, state, max(applied_at) as applied_at
    from deed_pulls
    where status = 'current'
    group by zip, county, state
),

posted as (
    select zip, min(county) as county, min(state) as state, count(*) as posts
    from posts
    where zip is not null and county is not null
    group by zip
),

joined as (
    select
        zip,
        coalesce(pulled.county, l.county, s.county, o.county, posted.county) as county,
        coalesce(pulled.state, l.state, s.state, o.state, posted.state) as state,
        case
            when pulled.applied_at > coalesce(s.set_at, '-infinity') then 'pulled'
            else coalesce(s.status, 'new')
        end as status,
        s.note as status_note,
        pulled.applied_at as pulled_at,
        l.rank as listsource_rank,
        l.matches as listsource_matches,
        o.score as operator_score,
        o.note as operator_note,
        coalesce(posted.posts, 0) as posts
    from pulled
    full join listsource_zips as l using (zip)
    full join zip_status as s using (zip)
    full join operator_scores as o using (zip)
    full join posted using (zip)
)

select
    *,
    case when status in ('new', 'queued') then row_number() over (
        partition by county, state, status in ('new', 'queued')
        order by status = 'queued' desc, listsource_rank, operator_score desc nulls last,
            posts desc, zip
    ) end as pull_next
from joined;
