"""Which sales are comparable, and the most that may be offered on their evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import median
from typing import Literal

from viska_pipeline.core.digests import digest
from viska_pipeline.realestate.calls.settings import OfferSettings

SIZE_TOLERANCE = 0.2
# A deed for less is a gift or a transfer, whatever it says.
NOMINAL_CENTS = 10_000_00
_MOST_SALES = 8
_YEARS_APART = 20
_OUTLIER = 2
# The typical sale may differ from the middle one by this share of its price per square foot.
_MOST_SCATTER = 0.2


@dataclass(frozen=True)
class House:
    sqft: int | None
    beds: float | None = None
    year_built: int | None = None


@dataclass(frozen=True)
class Comparable:
    kind: Literal["sale", "listing", "estimate"]
    source: str
    address: str | None
    price_cents: int
    priced_date: date | None = None
    sqft: int | None = None
    beds: float | None = None
    baths: float | None = None
    year_built: int | None = None

    @property
    def key(self) -> str:
        """The same when the deeds are imported again."""
        return digest(
            self.kind, str(self.priced_date), str(self.price_cents), self.address or str(self.sqft)
        )[:16]


@dataclass(frozen=True)
class Terms:
    """What the operator knows better than the defaults."""

    arv_cents: int | None = None
    repairs_cents: int | None = None
    fee_cents: int | None = None
    share: float | None = None
    condition: str | None = None

    def over(self, other: "Terms") -> "Terms":
        return replace(other, **{name: it for name, it in vars(self).items() if it is not None})


@dataclass(frozen=True)
class Offer:
    max_offer_cents: int | None
    reason: str
    """The sum, or why there is no number."""
    arv_cents: int | None
    arv_basis: str
    repairs_cents: int | None
    repairs_basis: str
    share: float
    fee_cents: int


def dollars(cents: float) -> str:
    return f"${cents / 100:,.0f}"


def _rate(sale: Comparable) -> float:
    return sale.price_cents / (sale.sqft or 1)


def choose_sales(house: House, sales: Sequence[Comparable], today: date) -> list[Comparable]:
    """The likest and newest, less any at under half or over twice the usual price per foot."""

    def gap(ours: float | None, theirs: float | None) -> float:
        return abs(ours - theirs) if ours and theirs else 0

    def unlikeness(sale: Comparable) -> float:
        age = (today - (sale.priced_date or today)).days
        size = gap(house.sqft, sale.sqft) / (house.sqft or 1)
        return size / SIZE_TOLERANCE + gap(house.beds, sale.beds) / 2 + age / 365

    alike = [
        sale
        for sale in sales
        if sale.sqft
        and gap(house.sqft, sale.sqft) <= SIZE_TOLERANCE * (house.sqft or 0)
        and gap(house.beds, sale.beds) <= 1
        and gap(house.year_built, sale.year_built) <= _YEARS_APART
    ]
    usual = median(map(_rate, alike)) if alike else 0
    sound = (sale for sale in alike if usual / _OUTLIER <= _rate(sale) <= usual * _OUTLIER)
    return sorted(sound, key=unlikeness)[:_MOST_SALES]


def calculate_offer(
    house: House, comparables: Sequence[Comparable], terms: Terms, settings: OfferSettings
) -> Offer:
    arv, arv_basis = (
        _find_value(house, comparables, settings)
        if terms.arv_cents is None
        else (terms.arv_cents, "as given")
    )
    repairs, repairs_basis = _find_repairs(house, terms, settings)
    share = terms.share or settings.share
    fee = round(100 * settings.fee_usd) if terms.fee_cents is None else terms.fee_cents
    most = None
    if arv is None:
        reason = f"no after-repair value: {arv_basis}"
    elif repairs is None:
        reason = f"no repair figure: {repairs_basis}"
    else:
        # Down to a hundred dollars: a maximum is never rounded up.
        left = (round(share * arv) - repairs - fee) // 100_00 * 100_00
        reason = (
            f"{100 * share:g}% of {dollars(arv)}, less {dollars(repairs)} repairs"
            f" and a {dollars(fee)} fee{'' if left > 0 else ', leaves nothing'}"
        )
        most = left if left > 0 else None
    return Offer(most, reason, arv, arv_basis, repairs, repairs_basis, share, fee)


def _find_value(
    house: House, comparables: Sequence[Comparable], settings: OfferSettings
) -> tuple[int | None, str]:
    """From sales alone. A listing is a hope, and an estimate is made of listings."""
    rates = [_rate(each) for each in comparables if each.kind == "sale"]
    if not house.sqft:
        return None, "the house's living area is unknown"
    if len(rates) < settings.min_sales:
        return None, (
            f"it takes {settings.min_sales} priced sales of like houses in the ZIP within"
            f" {settings.sale_days} days, and the deeds hold {len(rates)}"
        )
    rate = median(rates)
    if median(abs(each - rate) for each in rates) > _MOST_SCATTER * rate:
        spread = f"{dollars(min(rates))} to {dollars(max(rates))} per sq ft"
        return None, f"the {len(rates)} sales disagree, from {spread}"
    basis = f"the median of {len(rates)} sales, {dollars(rate)} per sq ft"
    return int(round(rate * house.sqft, -4)), basis


def _find_repairs(house: House, terms: Terms, settings: OfferSettings) -> tuple[int | None, str]:
    if terms.repairs_cents is not None:
        return terms.repairs_cents, "as given"
    if not house.sqft:
        return None, "the house's living area is unknown"
    rate = getattr(settings, f"{terms.condition or 'fair'}_usd_per_sqft")
    state = f"{terms.condition} condition" if terms.condition else "a house not yet described"
    return round(100 * rate * house.sqft), f"assumed at ${rate:g} per sq ft, for {state}"
