"""What 0.1.0 stored is in the funnel, and its operator's wrong numbers can be taken back."""

import pytest

from viska_pipeline.core.database.migrate import FOLDER
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.calls import funnel, withdrawal
from viska_pipeline.realestate.calls.settings import CallSettings

STORED = """
create table funnel (built_by_dbt int);
insert into leads (state, reason, address, street_key, zip, county)
select 'discovery', 'wrong number', n || ' Oak St', n || ' OAK ST', '78664', 'Williamson'
from generate_series(1, 3) as n;
insert into lead_phones (lead_id, phone, status, dnc, unusable)
select n, '+1512555010' || n, 'wrong', true, 'wrong number' from generate_series(1, 2) as n;
insert into contacts (phone, created_at) select phone, now() from lead_phones order by 1;
insert into messages (contact_id, channel, author, body, occurred_at, recorded_at, handling)
values (2, 'sms', 'contact', 'Wrong number', now(), now(), 'wrong_number');
insert into suppressions
select phone, kind, 'a call' from lead_phones, unnest('{wrong_number,dnc}'::text[]) as kind;
insert into call_outcomes (lead_id, phone, outcome, source, occurred_at)
select lead_id, phone, 'wrong_number', 'console', now() from lead_phones
union all select 3, null, 'closed', 'console', now() order by 1
"""


def test_a_released_home_opens_whole(app, tx, value):
    with tx.transaction(force_rollback=True):
        own = "select string_agg(nspname, ',') from pg_namespace where nspname !~ '^pg_|^inform'"
        tx.execute(f"drop schema {value(own)} cascade; create schema public")
        for script in sorted(FOLDER.glob("*.sql")):
            tx.execute(script.read_bytes())
            # The last of release 0.1.0.
            if script.name == "410_console.sql":
                tx.execute(STORED)
        total = funnel.read_funnel(tx, funnel.Days.between(), {}, app.now())[0]
        assert [total[step] for step in funnel.STEPS] == [3, 3, 1, 0, 1, 1, 1]
        withdrawal.withdraw(tx, 1, "a slip", CallSettings(), app.now())
        assert value("select phone from master") == "+15125550101"
        with pytest.raises(Refused, match="cannot be taken back"):
            withdrawal.withdraw(tx, 2, "a slip", CallSettings(), app.now())
