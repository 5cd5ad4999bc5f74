{{ config(indexes=[
    {'columns': ['zip']},
    {'columns': ['county', 'state', 'least(deeds, 5) desc', 'last_sale_date desc nulls last']},
]) }}

select
    zip,
    county,
    state,
    max(pull_id) as pull_id,
    buyer_key,
    min(buyer) as buyer,
    count(*) as deeds,
    min(sale_date) as first_sale_date,
    max(sale_date) as last_sale_date,
    round(percentile_cont(0.5) within group (order by price_cents))::bigint as price_median_cents,
    min(beds) as beds_low,
    max(beds) as beds_high,
    min(baths) as baths_low,
    max(baths) as baths_high,
    min(sqft) as sqft_low,
    max(sqft) as sqft_high,
    {{ as_of() }} as built_at
from {{ ref('stg_deeds') }}
group by zip, county, state, buyer_key
