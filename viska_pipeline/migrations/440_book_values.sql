-- A query may leave out Account Information, but NAV and rates are stated in the base currency too.
create function trading.find_base_currency(account text, day date) returns text
language sql stable as $$
select coalesce(
    (
        select currency from (
            (select base_currency, report_date from trading.statement_versions
            where account_id = account and report_date <= day and base_currency is not null
            order by report_date desc, generated_at desc limit 1)
            union all
            (select currency, period_date from trading.nav
            where account_id = account and period_date <= day and currency is not null
            order by period_date desc limit 1)
            union all
            (select to_currency, period_date from trading.fx_rates
            where account_id = account and period_date <= day and to_currency is not null
            order by period_date desc limit 1)
        ) as stated (currency, stated_date) order by stated_date desc, currency limit 1
    ),
    (
        select base_currency from trading.statement_versions
        where account_id = account and base_currency is not null order by report_date limit 1
    ),
    (
        select currency from trading.nav
        where account_id = account and currency is not null order by period_date limit 1
    ),
    (
        select currency from trading.positions
        where account_id = account and period_date <= day and fx_rate_to_base = 1
        order by period_date desc, currency limit 1
    )
)
$$;

create or replace view trading.valued_positions as
select
    p.*,
    coalesce(p.position_value, p.quantity * p.mark_price * coalesce(p.multiplier, 1)) * coalesce(
        p.fx_rate_to_base,
        case
            when p.currency = coalesce(
                s.base_currency, trading.find_base_currency(p.account_id, p.period_date)
            ) then 1
        end,
        (
            select max(fx.rate)
            from trading.fx_rates as fx
            where
                (fx.account_id, fx.period_date, fx.from_currency)
                = (p.account_id, p.period_date, p.currency)
        )
    ) as base_value
from trading.positions as p
inner join trading.statement_versions as s on p.statement_id = s.statement_id;

alter table signal_exposures add column positions_date date, add column kind text;
comment on column signal_exposures.positions_date is
'The day of the positions, or the oldest one if several accounts hold the instrument.';
comment on column signal_exposures.kind is
'company, unnamed, bond, fund, index, future, government or cash. Only a company needs coverage.';
