version: 2

models:
  - name: county_buy_box
    description: One row per county with deeds, saying what its buyers buy.
    config:
      meta: {group: buyers}
    columns:
      - name: status
        description: Blocked, narrow (sound, but from one ZIP) or served.
        data_tests: [not_null]
      - name: pull_ids
        description: The pulls that it was built from, one for each ZIP.
      - name: beds_coverage
        description: The share of deeds with known beds that the band holds, from 0.8 to 1.
      - name: beds_weak
        description: The band does not clearly beat a flat distribution.
      - name: price_median_cents
        description: Over the deeds whose price is known.

unit_tests:
  - name: bands_grow_from_the_mode_and_must_beat_a_flat_market
    model: county_buy_box
    given:
      - input: ref('stg_deeds')
        format: sql
        rows: |
          select county, 'TX' as state, pull_id, pull_id::text as zip, beds, 2 as baths,
                 null::bigint as price_cents,
                 null::int as sqft, null::int as year_built, null::int as lot_sqft
          from (
            values
              ('Skewed', 1, 2, 20), ('Skewed', 1, 3, 45), ('Skewed', 2, 4, 25),
              ('Skewed', 2, 5, 10),
              ('Wide', 1, 2, 21), ('Wide', 1, 3, 35), ('Wide', 2, 4, 23), ('Wide', 2, 5, 21),
              ('Tight', 1, 3, 40),
              ('Few', 1, 3, 10), ('Few', 2, 3, 9),
              ('Bedless', 1, null, 40)
            union all
            select 'Flat', beds, beds, 10 from generate_series(1, 8) as beds
          ) as groups (county, pull_id, beds, deeds), generate_series(1, deeds)
    expect:
      format: csv
      rows: |
        county,status,beds_low,beds_high,beds_coverage,beds_weak
        Skewed,served,2,4,0.9,false
        Wide,served,2,5,1,false
        Tight,narrow,3,3,1,false
        Few,blocked,3,3,1,false
        Bedless,narrow,,,,true
        Flat,blocked,1,7,0.875,true

  - name: quartiles_pool_by_transaction_and_baths_reach_below_the_mode
    model: county_buy_box
    given:
      - input: ref('stg_deeds')
        format: sql
        rows: |
          select 'Bell' as county, 'TX' as state, pull_id, pull_id::text as zip, 3 as beds, baths,
                 price_cents, sqft, 1990 as year_built, null::int as lot_sqft
          from (values
            (1, 1, 100, 1000, 25), (1, 1.25, 200, 1000, 1), (1, 2, 200, 1000, 54),
            (2, 2.5, null, 3000, 10), (2, 3, null, 3000, 10)
          ) as groups (pull_id, baths, price_cents, sqft, deeds), generate_series(1, deeds)
    expect:
      format: csv
      rows: |
        baths_low,baths_high,baths_coverage,priced_deeds,price_p25_cents,price_p75_cents,sqft_p75,lot_sqft_median
        1,2,0.8,80,100,200,1000,
