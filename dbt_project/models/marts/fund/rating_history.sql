with stated as (
    select
        views.*,
        views.kind like 'target%' as is_target,
        row_number() over (
            partition by views.subject, views.parcel_id, views.kind like 'target%'
            order by views.kind in ('rating', 'target'), views.quote_offset, views.signal_id
        ) as place
    from {{ source('signals', 'signal_views') }} as views
    where not views.reported and coalesce(views.rating, views.target) is not null
),

dated as (
    select
        stated.*,
        parcels.source,
        parcels.source_tier = 'conviction' as is_broker,
        -- Two unknown publishers are not one source.
        case when parcels.source = 'unknown' then parcels.document_id else parcels.source end as voice,
        coalesce(
            calls.call_date,
            least(coalesce(parcels.published, parcels.report_date), stated.batch_date)
        ) as call_date,
        -- A bare $ is a dollar of the United States if that is the only dollar that it is held in.
        case
            when
                stated.unit = '$' and 'USD' = any(held.currencies)
                and not held.currencies && array['AUD', 'CAD', 'HKD', 'MXN', 'NZD', 'SGD', 'TWD']
                then 'USD'
            when stated.unit = '¥' and held.currencies && array['JPY'] then 'JPY'
            when stated.unit = 'GBX' then 'GBP'
            else stated.unit
        end as currency,
        case when calls.subject = stated.subject then
            calls.quotes -> case when stated.is_target then 'prior_target' else 'prior_rating' end
        end as prior_quote,
        held.receipt_currencies,
        held.share_currencies
    from stated
    inner join {{ source('signals', 'okf_parcels') }} as parcels using (parcel_id)
    left join {{ source('signals', 'signal_calls') }} as calls
        on (calls.batch_date, calls.parcel_id) = (stated.batch_date, stated.parcel_id)
    cross join lateral (
        select
            array_agg(listings.currency) as currencies,
            array_agg(listings.currency) filter (where is_share and is_receipt) as receipt_currencies,
            array_agg(listings.currency) filter (where is_share and not is_receipt) as share_currencies
        from {{ source('signals', 'signal_listings') }} as listings
        where listings.subject = stated.subject and listings.batch_date = (
            select max(batch_date) from {{ source('signals', 'signal_listings') }}
            where subject = stated.subject
        )
    ) as held
    where stated.place = 1
),

classed as (
    select
        *,
        case
            when not is_target then null
            when is_per_receipt then 'receipt'
            when currency = any(receipt_currencies) and currency = any(share_currencies) then 'unknown'
            when currency = any(receipt_currencies) then 'receipt'
            else 'ordinary'
        end as share_class
    from dated
)

select
    subject,
    source,
    is_broker,
    call_date,
    parcel_id,
    signal_id,
    kind,
    rating,
    stance,
    target as printed_target,
    prior,
    (prior_quote ->> 'offset')::int as prior_offset,
    length(prior_quote ->> 'quote') as prior_length,
    case when unit = 'GBX' then amount / 100 else amount end as target,
    currency,
    share_class,
    row_number() over (
        partition by subject, voice, is_target, currency, share_class
        order by call_date desc, batch_date desc, kind in ('rating', 'target'), parcel_id
    ) = 1 as is_latest
from classed
