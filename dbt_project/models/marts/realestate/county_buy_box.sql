{% set least_deeds = 20 %}
{% set measures = {'price_cents': 'price_%s_cents', 'sqft': 'sqft_%s',
                   'year_built': 'year_built_%s', 'lot_sqft': 'lot_sqft_%s'} %}

with deeds as (
    select * from {{ ref('stg_deeds') }}
),

-- Pooled by transaction: a ZIP with more deeds moves the box more.
counties as (
    select
        county,
        state,
        {%- for measure in measures %}
            percentile_cont(array[0.25, 0.5, 0.75]) within group (order by {{ measure }})
                as {{ measure }},
        {%- endfor %}
        count(*) as deeds,
        count(price_cents) as priced_deeds,
        count(distinct zip)::integer as zips,
        array_agg(distinct pull_id order by pull_id) as pull_ids
    from deeds
    group by county, state
),

-- A flat market spreads evenly over 1 to 6 beds, or over 1 to 4.5 baths in halves.
scales (room, step, flat_width) as (
    values ('beds', 1.0, 6.0), ('baths', 0.5, 4.0)
),

counts as (
    select county, state, 'beds' as room, round(beds::numeric, 2) as rooms, count(*) as deeds
    from deeds
    where beds is not null
    group by 1, 2, 4

    union all

    select county, state, 'baths' as room, round(baths::numeric, 2) as rooms, count(*) as deeds
    from deeds
    where baths is not null
    group by 1, 2, 4
),

histograms as (
    select
        *,
        sum(deeds) over (market order by rooms) as deeds_up_to,
        sum(deeds) over market as known,
        first_value(rooms) over (market order by deeds desc, rooms) as mode
    from counts
    window market as (partition by county, state, room)
),

-- Of the windows around the mode that hold 80%, the narrowest, and then the fullest. Growing a
-- step at a time gives the same for beds, but stalls on a rare value such as 1.25 baths.
windows as (
    select distinct on (low.county, low.state, low.room)
        low.county,
        low.state,
        low.room,
        low.mode,
        low.known,
        low.rooms as low,
        high.rooms as high,
        (high.deeds_up_to - low.deeds_up_to + low.deeds) / low.known as coverage
    from histograms as low
    inner join histograms as high
        on (low.county, low.state, low.room) = (high.county, high.state, high.room)
    where
        low.mode between low.rooms and high.rooms
        and high.deeds_up_to - low.deeds_up_to + low.deeds >= 0.8 * low.known
    order by
        low.county, low.state, low.room, high.rooms - low.rooms, coverage desc, low.rooms
),

-- Any window holds 80% once it is wide enough, so it also has to beat the flat market.
bands as (
    select
        windows.*,
        windows.known < 10
        or windows.coverage < 1.3 * (windows.high - windows.low + scales.step) / scales.flat_width
            as weak
    from windows
    inner join scales on windows.room = scales.room
),

boxes as (
    select
        counties.county,
        counties.state,
        counties.deeds,
        counties.priced_deeds,
        counties.pull_ids,
        counties.zips,
        {%- for room in ['beds', 'baths'] %}
            {%- for figure in ['low', 'high', 'mode', 'coverage'] %}
                {{ room }}.{{ figure }}::double precision as {{ room }}_{{ figure }},
            {%- endfor %}
            coalesce({{ room }}.weak, true) as {{ room }}_weak,
        {%- endfor %}
        {%- for measure, name in measures.items() %}
            {%- for quartile in ['p25', 'median', 'p75'] %}
                counties.{{ measure }}[{{ loop.index }}] as {{ name % quartile }},
            {%- endfor %}
        {%- endfor %}
        case
            when counties.deeds < {{ least_deeds }}
                then 'Too few deeds: ' || counties.deeds || ' of the {{ least_deeds }} needed.'
            when beds.known >= {{ least_deeds }}
                then case when beds.weak then 'No concentration: beds are spread too evenly.' end
            -- Many records give no bedrooms, and then baths decide.
            when baths.known >= {{ least_deeds }}
                then case when baths.weak then 'No concentration: baths are spread too evenly.' end
            else 'Too few deeds give their beds or baths.'
        end as blocked_because
    from counties
    {%- for room in ['beds', 'baths'] %}
        left join bands as {{ room }}
            on ({{ room }}.county, {{ room }}.state, {{ room }}.room)
            = (counties.county, counties.state, '{{ room }}')
    {%- endfor %}
)

select
    *,
    case
        when blocked_because is not null then 'blocked'
        when zips = 1 then 'narrow'
        else 'served'
    end as status,
    {{ as_of() }} as built_at
from boxes
