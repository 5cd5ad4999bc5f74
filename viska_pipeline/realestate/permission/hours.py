"""When a lead may be contacted: Texas's hours, on the recipient's own clock."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.realestate.geo import zips

_SUNDAY = 6
_CLOSES = time(21)
# More than this, and the number says nothing of where its owner is: it is toll-free, say.
_MAX_ZONES_OF_A_NUMBER = 3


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


def next_opening(now: datetime, zones: Collection[ZoneInfo]) -> datetime | None:
    """The first moment from `now` that is within hours in every zone; None if they share none."""
    moment = now
    while moment < now + timedelta(days=8):
        latest = max(_opening(moment, zone) for zone in zones)
        if latest == moment:
            return moment
        moment = latest
    return None


def _opening(moment: datetime, zone: ZoneInfo) -> datetime:
    local = moment.astimezone(zone)
    day = local.date() + timedelta(days=local.time() >= _CLOSES)
    opens = datetime.combine(day, time(12 if day.weekday() == _SUNDAY else 9), zone)
    return max(moment, opens.astimezone(UTC))
