"""When a lead may be contacted: Texas's hours, on the recipient's own clock."""

import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.realestate.geo import zips

_SUNDAY = 6
_CLOSES, _CLOSES_ELSEWHERE = time(21), time(20)
# More than this, and the number says nothing of where its owner is: it is toll-free, say.
_MAX_ZONES_OF_A_NUMBER = 3


_TEXAS_PHONE = re.compile(
    r"\+1(?:21[04]|254|281|325|346|361|409|43[02]|469|512|621|682|713|726|737|806|817|83[02]|903"
    r"|915|936|94[05]|956|97[29])"
)


def find_closing(phone: str | None, zip_codes: Iterable[str]) -> time:
    """Several states end their day an hour before Texas does."""
    is_away = any(place.state != "TX" for place in map(zips.resolve, zip_codes) if place)
    return _CLOSES_ELSEWHERE if is_away or (phone and not _TEXAS_PHONE.match(phone)) else _CLOSES


def find_zones(phone: str | None, zip_codes: Iterable[str]) -> frozenset[ZoneInfo]:
    """Everywhere that the recipient may be: by area code, and by where their mail goes."""
    import phonenumbers
    from phonenumbers.timezone import UNKNOWN_TIMEZONE, time_zones_for_number

    names = {place.timezone for place in map(zips.resolve, zip_codes) if place}
    if phone:
        by_number = time_zones_for_number(phonenumbers.parse(phone))
        if len(by_number) <= _MAX_ZONES_OF_A_NUMBER:
            names.update(by_number)
    zones = (ZoneInfo(name) for name in names if name and name != UNKNOWN_TIMEZONE)
    return frozenset(zones) or frozenset([CHICAGO])


def next_opening(
    now: datetime, zones: Collection[ZoneInfo], closes: time = _CLOSES
) -> datetime | None:
    """The first moment from `now` that is within hours in every zone; None if they share none."""
    moment = now
    while moment < now + timedelta(days=8):
        latest = max(_opening(moment, zone, closes) for zone in zones)
        if latest == moment:
            return moment
        moment = latest
    return None


def _opening(moment: datetime, zone: ZoneInfo, closes: time) -> datetime:
    local = moment.astimezone(zone)
    day = local.date() + timedelta(days=local.time() >= closes)
    opens = datetime.combine(day, time(12 if day.weekday() == _SUNDAY else 9), zone)
    return max(moment, opens.astimezone(UTC))
