with latest as (
    select
        *,
        max(call_date) over (partition by subject, currency, share_class) as newest_date
    from {{ ref('rating_history') }} as history
    where is_latest and is_broker and target is not null
        -- A number with no currency, or for either of two shares, can be set beside no other.
        and currency <> '' and share_class <> 'unknown'
        -- A target from before a split is for another share.
        and not exists (
            select from {{ source('signals', 'signal_listings') }} as listings
            where
                listings.subject = history.subject and is_split and mark_date > history.call_date
                and is_receipt = (history.share_class = 'receipt')
        )
),

grouped as (
    select
        subject,
        currency,
        share_class,
        count(*) as brokers,
        (percentile_cont(0.5) within group (order by target))::numeric as median_target,
        min(target) as low_target,
        max(target) as high_target,
        min(call_date) as oldest_date,
        newest_date
    from latest
    where call_date > newest_date - 180
    group by subject, currency, share_class, newest_date
)

select
    grouped.*,
    marks.code,
    marks.mark,
    marks.mark_date,
    -- Further from the mark than this, a target is more likely from before a split.
    case
        when median_target between marks.mark / 3 and marks.mark * 3
            then round(median_target / marks.mark - 1, 4)
    end as upside
from grouped
left join lateral (
    select code, mark, mark_date
    from {{ source('signals', 'signal_listings') }} as listings
    where
        (listings.subject, listings.currency) = (grouped.subject, grouped.currency)
        and is_share and is_receipt = (share_class = 'receipt') and mark > 0
    order by batch_date desc, code
    limit 1
) as marks on true
