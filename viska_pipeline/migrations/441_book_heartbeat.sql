-- The book's date is that of its positions, which a statement without any used to overstate.
update flex_sync_status set last_as_of = (
    select min(positions_date) from (
        select max(to_date) as positions_date
        from trading.statement_sections join trading.accounts using (account_id)
        where section = 'positions' and to_date <= last_run_at::date + 1
            and (retired_date is null or retired_date >= last_run_at::date)
        group by account_id
    ) as accounts
)
where workflow = 'ibkr_flex_eod';
comment on column trading.statement_versions.book_date is
'The report date, or the latest NAV date if that is earlier. Freshness goes by positions instead.';
