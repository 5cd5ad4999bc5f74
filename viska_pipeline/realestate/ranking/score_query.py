"""The one statement that scores a batch of leads, and writes down why."""

from viska_pipeline.realestate.ranking.rules import DIMENSIONS, Dimension

LEAD_BITS = 36
TIER_SHIFT = LEAD_BITS + 14

# A filing, live or retired, outranks what a list says of the same trouble.
_MOTIVATION = """
filed as (
    select lead_id, signal, bool_or(live) as live,
        max(filed_date) filter (where live and filed_date <= %(today)s) as filed_date,
        coalesce(
            min(auction_date) filter (where live and auction_date >= %(today)s),
            max(auction_date) filter (where live)
        ) as auction_date
    from batch_ids as b, lateral (
        select case doc_type when 'trustee_sale' then 'foreclosure' else doc_type end as signal,
            retired_at is null as live, filed_date, auction_date
        from lis_pendens where lead_id = b.lead_id and doc_type is not null
        and status in ('complete', 'needs_address', 'needs_review') offset 0
    ) as filings group by 1, 2
),
claimed as (
    select lead_id, named.signal
    from batch, unnest(lists) as list
    join unnest(%(list_names)s::text[], %(list_signals)s::text[]) as named (list, signal)
        using (list)
    union
    select lead_id, unnest(flags) from batch
),
signals as (
    select lead_id, signal, filed_date, auction_date from filed where live
    union all
    select lead_id, signal, null, case signal when 'foreclosure' then b.auction_date end
    from claimed as c join batch as b using (lead_id)
    where not exists (select from filed as f where (f.lead_id, f.signal) = (c.lead_id, c.signal))
),
weighed as (
    select *,
        case when auction_date < %(today)s then 0 else coalesce(points, %(other_filing)s) end
            as worth,
        case when auction_date < %(today)s then null else filed_date end as news_date
    from signals
    left join unnest(%(signal_names)s::text[], %(signal_points)s::int[]) as w (signal, points)
        using (signal)
    order by lead_id, worth desc, signal
),
gathered as (
    select lead_id, max(worth) as strongest,
        least(%(stacking_limit)s, sum(least(worth, %(stacking)s)) - least(max(worth), %(stacking)s))
            as stacking,
        array_agg(replace(signal, '_', ' ')) filter (where worth > 0) as names,
        array_agg('=signal:' || signal) as signal_tags,
        bool_or(signal in ('foreclosure', 'lis_pendens') and worth > 0) as foreclosing,
        max(news_date) as filed_date,
        min(auction_date) filter (where auction_date >= %(today)s) as sale_date,
        max(auction_date) filter (where auction_date < %(today)s) as past_sale_date
    from weighed group by lead_id
)"""

_BONUSES = """
    case when filed_date >= %(today)s - 30 then %(recency)s
        when filed_date >= %(today)s - 90 then (%(recency)s + 1) / 2 else 0 end as recency,
    case when sale_date <= %(today)s + 30 then %(auction)s
        when sale_date <= %(today)s + 60 then (%(auction)s + 1) / 2 else 0 end as urgency,
    case when equity >= 50 then %(equity)s
        when equity >= 20 then (%(equity)s + 1) / 2 else 0 end as stake"""

_STALE_DATE = """least(
    case when filed_date >= %(today)s - 30 then filed_date + 31
        when filed_date >= %(today)s - 90 then filed_date + 91 end,
    case when sale_date <= %(today)s + 30 then sale_date + 1
        when sale_date <= %(today)s + 60 then sale_date - 30 else sale_date - 60 end
)"""

_MOTIVATION_WHY = """concat_ws('; ',
    coalesce(names[1] || ' +' || strongest, 'no sign of distress'),
    case when stacking > 0 then
        'stacked with ' || array_to_string(names[2:], ', ') || ' +' || stacking end,
    'filed ' || filed_date || ' +' || recency,
    'auction ' || sale_date || ' +' || urgency,
    'the auction of ' || past_sale_date || ' has passed',
    'equity ' || equity || '%% +' || stake,
    case when earned > 100 then 'capped at 100' end
)"""

LEAD_WORDS = """search_words(left(concat_ws(
    ' ', {0}.address, {0}.city, {0}.zip, {0}.owner_name, {0}.co_owner_name,
    ltrim(regexp_replace({0}.parcel_id, '[^0-9A-Za-z]', '', 'g'), '0')
), 1000))"""
"""What the row of `leads` that is filled in is found by."""

# The tags are those that `search.tag` asks for.
_WORDS = """array_to_tsvector(
    words || signal_tags || array[
        '=door:' || state, '=tier:T' || tier, '=county:' || left(coalesce(county, '(unknown)'), 200)
    ] || case when lists = '{}' then array['=list:(none)']
        else array(select '=list:' || left(unnest(lists), 200)) end
)"""


def _credit(dimension: Dimension) -> str:
    """2 for a hit, 0 for a miss, and null when the house or the box is silent.

    Half of all buyers' houses lie outside the quartiles, so within half their spread more is 1.
    """
    name = dimension.name
    low, high = f"{name}_low", f"{name}_high"
    near = f"when {name} between (3 * {low} - {high}) / 2 and (3 * {high} - {low}) / 2 then 1"
    return f"""
        case when {name} is null or {low} is null or %({name})s = 0 then null
            when {name} between {low} and {high} then 2 {"" if dimension.is_band else near}
            else 0 end as {name}_credit"""


def _each(template: str, separator: str = ", ") -> str:
    return separator.join(template.format(**dimension._asdict()) for dimension in DIMENSIONS)


# `to_char` is slow, and most figures have one comma.
_GROUPED = """case when {0} between 1000 and 999999 then {0} / 1000 || ',' || right({0}::text, 3)
    else to_char({0}, 'FM999,999,999,999') end"""
_SAID = {
    "beds": "beds || case beds when 1 then ' bed' else ' beds' end",
    "baths": "baths || case baths when 1 then ' bath' else ' baths' end",
    "sqft": f"{_GROUPED.format('sqft')} || ' sq ft'",
    "year_built": "'built in ' || year_built",
    "lot_sqft": f"'a lot of ' || {_GROUPED.format('lot_sqft')} || ' sq ft'",
    "price": f"'a price of $' || {_GROUPED.format('price')}",
}
_VERDICTS = ", ".join(
    f"""case when {name}_credit is not null then {_SAID[name]} || ', '
        || (array['outside', 'near', 'within'])[{name}_credit + 1]
        || ' the usual ' || {name}_range end"""
    for name in (dimension.name for dimension in DIMENSIONS)
)

_FIT_WHY = f"""case
    when has_box is null then 'no buy box for ' || coalesce(county || ' County', 'its county')
    when blocked then 'the buy box of ' || county || ' County is blocked'
    else concat_ws('; ',
        case when fit is null then 'too few facts to judge' end,
        {_VERDICTS},
        'not judged: ' || nullif(
            concat_ws(', ', {_each("case when {name}_credit is null then '{label}' end")}), ''
        )
    ) end"""

_FIT_PARTS = _each("coalesce({name}_credit * %({name})s::int, 0)", " + ")
_KNOWN = _each("case when {name}_credit is null then 0 else %({name})s::int end", " + ")
_BAND_MISSED = " or ".join(f"{each.name}_credit = 0" for each in DIMENSIONS if each.is_band)

# `offset 0` keeps a step's expressions from being worked out again wherever they are named.
# `nullif` hides the state from old statistics, which could make a large batch look empty.
# Rows are written in rank order, which fills the indexes a page at a time.
SCORE = f"""
with batch_ids as materialized (select unnest(%(lead_ids)s::bigint[]) as lead_id),
batch as materialized (
    select lead_id, state, county, state_code, lists, auction_date,
        beds, baths, sqft, year_built, lot_sqft,
        nullif(coalesce(asking_price_cents, value_cents, assessed_cents), 0) / 100 as price,
        floor(coalesce(
            equity_percent,
            100.0 * coalesce(equity_cents, value_cents - loan_balance_cents)
                / nullif(value_cents, 0)
        ))::bigint as equity,
        array_remove(array[
            case when preforeclosure or auction_date is not null then 'foreclosure' end,
            case when tax_delinquent then 'tax_delinquent' end,
            case when inherited or owner_deceased or owner_kind = 'estate' then 'inherited' end,
            case when lien_cents > 0 then 'lien' end,
            case when vacant then 'vacant' end,
            case when not owner_occupied then 'absentee' end
        ], null) as flags,
        state = 'master' and phone is not null as callable,
        {LEAD_WORDS.format("leads")} || array(
            select '=ends:' || right(p.phone, 4) from lead_phones as p
            where p.lead_id = leads.lead_id
        ) as words
    from batch_ids join leads using (lead_id)
    where nullif(state, 'error') is not null
),
{_MOTIVATION},
boxes as materialized (
    select county, state as state_code, true as has_box, ranges.*
    from scoring_boxes, jsonb_to_record(box) as ranges (
        blocked boolean, {_each("{name}_low float8, {name}_high float8, {name}_range text")}
    )
),
judged as (
    select *, {_BONUSES}, {", ".join(map(_credit, DIMENSIONS))}
    from batch left join gathered using (lead_id) left join boxes using (county, state_code)
    offset 0
),
summed as (
    select *, coalesce(strongest + stacking, 0)::int + recency + urgency + stake as earned,
        case when {_KNOWN} >= %(least_known)s then 50 * ({_FIT_PARTS}) / ({_KNOWN}) end as fit
    from judged offset 0
),
graded as (
    select *, least(earned, 100) as motivation,
        case when fit is null then 4
            when fit >= %(strong_fit)s then case when earned >= %(tier_a)s then 1 else 2 end
            when fit < %(fair_fit)s and ({_BAND_MISSED}) then 5 else 3 end as tier
    from summed offset 0
),
scored as (
    insert into lead_scores (
        lead_id, rank_key, stale_date, auction_date, motivation_score, buybox_score, callable,
        call_tier, score_tier, buybox_fit, state, county, lists, motivation_why, buybox_why,
        buybox_misses, words
    )
    select
        lead_id,
        (tier::bigint << {TIER_SHIFT}) + ((100 - motivation)::bigint << {LEAD_BITS + 7})
            + ((100 - coalesce(fit, 0))::bigint << {LEAD_BITS}) + lead_id,
        {_STALE_DATE}, sale_date, motivation, fit, callable, 'T' || tier,
        case when earned >= %(tier_a)s then case when foreclosing then 'A1-LP' else 'A2' end
            when earned >= %(tier_b)s then 'B' when earned >= %(tier_c)s then 'C' else 'D' end,
        (array['STRONG', 'STRONG', 'FAIR', 'UNKNOWN', 'WEAK'])[tier],
        state, county, lists, {_MOTIVATION_WHY}, {_FIT_WHY},
        array_remove(array[{_each("case when {name}_credit = 0 then '{label}' end")}], null),
        {_WORDS}
    from graded order by 2
    returning rank_key, lists, county, callable
),
listed as (
    insert into lead_list_ranks
    select distinct unnest(lists), rank_key, lower(county) from scored where callable
    order by 1, 2
)
select count(*) from scored
"""
