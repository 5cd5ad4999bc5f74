-- About ten times what a year usually brings, around the call list's million leads.

-- One lead in fifty waits in discovery, and one in a thousand is a broken row.
update leads set state = 'discovery', doubt = 'no ZIP or city' where lead_id % 50 = 0;
update leads set state = 'error', fault = 'no address' where lead_id % 1000 = 1;

-- 300,000 arrivals: one in twenty is a file, and one in two hundred is parked.
insert into inbox (kind, source, event_id, name, blob, received_at, due_at, status, reason, reported)
select case when n % 20 = 0 then 'pdf' else 'inbound-text' end, 'seed', n, 'arrival ' || n,
    case when n % 20 = 0 then repeat(md5(n::text), 2) end, now(), now(),
    case when n % 200 = 7 then 'parked' else 'done' end,
    case when n % 200 = 7 then 'it could not be read' end, true
from generate_series(1, 300000) as n;

-- 300,000 texts to 50,000 people, of which 1,000 each are held, failed and unknown.
insert into contacts (phone, created_at)
select phone, now() from leads where phone is not null and lead_id % 16 = 4;

insert into outbox (channel, key, payload, status, due_at, next_at, expires_at)
select 'sms', n, '{"to": "+15125550101", "body": "Are you open to selling?"}',
    coalesce((array['held', 'failed', 'unknown'])[n % 300], 'sent'), now(), now(),
    now() + interval '1 day'
from generate_series(1, 300000) as n;

insert into messages (contact_id, channel, author, body, occurred_at, recorded_at, handling, outbox_id)
select 1 + id % (select count(*) from contacts), 'sms', author, 'Some words.', now(), now(),
    'answered', case when author = 'viska' then id end
from outbox, unnest(array['viska', 'contact']) as author
where channel = 'sms' and (status <> 'sent' or id % 6 = 0);

insert into call_outcomes (lead_id, phone, outcome, source, occurred_at)
select lead_id, phone, 'no_answer', 'seed', now() - contact_id % 300 * interval '1 day'
from contacts join lead_phones using (phone);

-- 5,000 promised calls and 3,000 appointments, most of them overdue, and 50,000 auctions.
insert into call_plans
select lead_id, 'call_back', now() + (lead_id % 307 - 280) * interval '1 day',
    (array['call back', 'offer'])[1 + lead_id / 200 % 2]
from leads where lead_id % 200 = 3;

insert into call_outcomes (lead_id, outcome, due_at, source, occurred_at)
select lead_id, 'appointment', now() + (lead_id % 307 - 280) * interval '1 day', 'seed',
    now() - interval '300 days'
from leads where lead_id % 333 = 3;

update leads set auction_date = current_date + lead_id::int % 41 where lead_id % 20 = 3;

-- 20,000 filings, and a tenth of them with candidates to pick from.
insert into lis_pendens (
    status, reason, county, doc_type, candidates, read_by, lead_id, identity, inbox_id, created_at,
    updated_at
)
select case when lead_id % 500 = 0 then 'needs_address' else 'complete' end, 'seeded', county,
    'trustee_sale',
    case when lead_id % 500 = 0 then '[{"address": "1 Oak St", "matched_on": ["owner name"]}]'
        else '[]' end::jsonb,
    'index', lead_id, lead_id, 1, now(), now()
from leads where lead_id % 500 = 0 or lead_id % 55 = 2;

-- 180,000 deeds: 60,000 in Williamson, and 20,000 in each other county.
insert into deed_pulls (zip, county, state, status, deeds, started_at, last_chunk_at, applied_at)
select zip, county, 'TX', 'current', case when county = 'Williamson' then 3000 else 1000 end,
    now(), now(), now()
from leads group by zip, county;

insert into zip_buyers (
    pull_id, inbox_id, zip, county, state, buyer, buyer_key, address, sale_date, price_cents, beds,
    baths, sqft, year_built, lot_sqft
)
select pull_id, 1, zip, county, state, 'Buyer ' || pull_id * n % 40009,
    'b' || pull_id * n % 40009, n || ' Sold St',
    current_date - n % 700, (800 + n * 37 % 2800) * (15000 + n * 91 % 5000), 2 + n % 7 / 2,
    2 + n % 3 / 2.0, 800 + n * 37 % 2800, 1950 + n % 75, 4000 + n * 53 % 9000
from deed_pulls, generate_series(1, deeds) as n;

-- 3,000 of the operator's own buyers, and 2,000 deals, of which 100 are open.
insert into buyers (keys, name, phone, counties, created_at)
select array['deed:b' || 10 * n], 'Own ' || n, '+1737555' || lpad(n::text, 4, '0'),
    array[case when n % 3 = 0 then 'Williamson, TX' else 'Hays, TX' end], now()
from generate_series(1, 3000) as n;
insert into deals (lead_id, closing_date, opened_at)
select lead_id, current_date + lead_id::int % 30, now() from leads order by lead_id limit 2000;
insert into call_outcomes (lead_id, outcome, source, occurred_at, deal_id)
select lead_id, case when deal_id > 100 then 'closed' else 'contract' end, 'seed', now(), deal_id
from deals;
insert into deal_showings
select deal_id, deal_id + n, now() from deals, generate_series(1, 10) as n;

-- 20,000 posts, 5,000 drafts, 100 proposals and 100,000 community comments.
insert into posts (
    text_key, capture_type, author, text, zip, county, state, resolver_source, captured_at, inbox_id
)
select pull_id || ' ' || n, 'post', 'Ann', 'Who buys here?', zip,
    case when n % 10 > 0 then county end, state, 'zip', now(), 1
from deed_pulls, generate_series(1, 143) as n;

insert into outreach (person_key, name, county, state, message, format, status, drafted_at, inbox_id)
select n, 'Buyer ' || n, 'Hays', 'TX', 'What do you look for?', 'prose',
    (array['draft', 'sent'])[1 + n % 2], now(), 1
from generate_series(1, 5000) as n;

insert into proposals (county, state, buyers, zips, proposed_at, inbox_id)
select 'County ' || n, 'TX', n, '{78664}', now(), 1 from generate_series(1, 100) as n;

insert into jv_signals (signal_key, verdict, reason, judged_by, author, text, received_at, inbox_id)
select n, coalesce((array['lead', 'tip'])[n % 20], 'rejected'), 'seeded', 'rules', 'Ann',
    'I have cash buyers.', now(), 1
from generate_series(1, 100000) as n;

-- A year of the day's positions and NAV.
insert into trading.positions (
    inbox_id, statement_id, line, account_id, report_date, period_date, level_of_detail, currency,
    fx_rate_to_base, symbol, quantity, position_value
)
select inbox_id, statement_id, line, account_id, report_date - n, period_date - n, level_of_detail,
    currency, fx_rate_to_base, symbol, quantity, position_value
from generate_series(1, 260) as n, trading.positions;

insert into trading.nav (
    inbox_id, statement_id, line, account_id, report_date, period_date, level_of_detail, currency,
    total
)
select inbox_id, statement_id, line, account_id, report_date - n, period_date - n, level_of_detail,
    currency, total - n * 997 % 50000
from generate_series(1, 365) as n, trading.nav;

-- 26,000 parcels: the day's notes, copied onto earlier days.
create temp table copies as
select parcel_id, n, 'sha1:' || left(md5(parcel_id || n), 20) as copy_id
from okf_parcels, generate_series(1, 259) as n;

insert into okf_parcels (
    parcel_id, document_id, title, description, resource, source, source_kind, source_tier, origin,
    report_date, truncated, extraction_contract, frontmatter, sha256, batch_date
)
select copy_id, copy_id, title, description, copy_id, source, source_kind, source_tier, origin,
    report_date - n, truncated, extraction_contract, frontmatter, sha256, batch_date - n
from copies join okf_parcels using (parcel_id);

insert into okf_bodies (parcel_id, body)
select copy_id, body from copies join okf_bodies using (parcel_id);

insert into okf_search (parcel_id, start, length, words)
select copy_id, start, length, words from copies join okf_search using (parcel_id);

analyze;
