"""What a position is a bet on, and how to name it. The query's owner picks the attributes, so
each rule falls back on the symbol and the description."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from viska_pipeline.fund.book.markets import find_market

# Only a company is something that research is expected to cover. What has no name, such as an
# option's underlying, may be a fund, or be covered under a name that is not known.
Kind = Literal["company", "unnamed", "bond", "fund", "index", "future", "government", "cash"]

_FUTURES = ("FUT", "FOP", "FSFOP")
_DERIVATIVES = (*_FUTURES, "OPT", "FSOPT", "WAR", "IOPT", "CFD")
_OPTION = re.compile(r"(?P<underlying>[A-Z.]+)\d? *\d{6}(?P<right>[CP])\d{8}")
_RIGHTS: dict[str, Literal["call", "put"]] = {"C": "call", "P": "put"}
_CURRENCY_PAIR = re.compile(r"[A-Z]{3}\.[A-Z]{3}")
_RECEIPT = re.compile(r"\b(?:AD[RS]|GDR|NY REG\w*|DEPOSIT[AO]RY (?:RECEIPT|SHARE)S?)\b", re.I)
_INDEX = re.compile(
    r"SPXW?|XSP|NDXP?|XND|RUTW?|MRUT|VIXW?|DJX|OEX|XEO|ESTX50|SX5E|OESX|O?DAX|CAC40|N225|HSI|K200"
    r"|IB(?:US|DE|GB|EU|JP|HK|AU|FR|ES|CH|NL|UST)\d+"
)
# An option's row does not say that its underlying is a fund, so the usual hedges are listed.
_FUND = re.compile(
    r"SPY|VOO|IVV|QQQ|IWM|DIA|MDY|RSP|EFA|EEM|FXI|TLT|IEF|HYG|LQD|SMH|XL[BCEFIKPUVY]"
)
_FUND_NAME = re.compile(r"\b(?:ETF|UCITS|SPDR|ISHARES|PROSHARES|MONEY MARKET)\b", re.I)
_BOND = re.compile(
    r"(?P<issuer>[A-Z]+) (?:(?P<coupon>\d+(?:\.\d+)?)(?: (?P<part>\d/[1-9]\d?))? )?"
    r"\d\d/\d\d/(?P<year>\d\d)\b.*"
)
_GOVERNMENTS = {
    "T": "US Treasury",
    "B": "US Treasury bill",
    "TII": "US Treasury inflation-linked",
    "TF": "US Treasury floating-rate",
    "UKT": "UK gilt",
    "DBR": "German Bund",
    "FRTR": "French OAT",
    "BTPS": "Italian BTP",
    "JGB": "Japanese government bond",
}


@dataclass(frozen=True)
class Contract:
    """A position's own description of itself."""

    symbol: str | None
    name: str | None
    isin: str | None
    conid: str | None
    currency: str | None
    asset_category: str | None
    sub_category: str | None
    listing_exchange: str | None
    underlying_symbol: str | None
    underlying_conid: str | None
    underlying_security_id: str | None
    underlying_exchange: str | None
    put_call: str | None

    @property
    def code(self) -> str:
        return self.symbol or self.isin or self.name or f"conid {self.conid}"

    @property
    def underlying(self) -> str | None:
        """A derivative's underlying symbol. The broker gives a share its own, which is not one."""
        option = _OPTION.fullmatch(self.code)
        if option or self.asset_category in _DERIVATIVES:
            return self.underlying_symbol or (option["underlying"] if option else None)
        return None

    @property
    def right(self) -> Literal["call", "put"] | None:
        option = _OPTION.fullmatch(self.code)
        return _RIGHTS.get((self.put_call or (option["right"] if option else ""))[:1].upper())

    @property
    def subject_isin(self) -> str | None:
        if not self.underlying:
            return self.isin
        # The underlying's id may be a CUSIP, which cannot be compared with an ISIN.
        return self.underlying_security_id if len(self.underlying_security_id or "") == 12 else None

    @property
    def subject_conid(self) -> str | None:
        return self.underlying_conid if self.underlying else self.conid

    @property
    def market(self) -> str:
        exchange = self.underlying_exchange if self.underlying else self.listing_exchange
        return find_market(exchange, self.currency, self.subject_isin)

    @property
    def is_receipt(self) -> bool:
        return self.sub_category in ("ADR", "GDR") or bool(_RECEIPT.search(self.name or ""))

    @property
    def kind(self) -> Kind:
        category, subject = self.asset_category, self.underlying or self.code
        if category in ("CASH", "FXCFD") or _CURRENCY_PAIR.fullmatch(self.code):
            return "cash"
        if category == "BILL" or self._is_government_bond():
            return "government"
        if category == "BOND":
            return "bond"
        if category in _FUTURES and not self.subject_isin:
            return "future"
        if category == "IND" or (_INDEX.fullmatch(subject) and category != "STK"):
            return "index"
        is_named_fund = _FUND_NAME.search(self.name or "") or (
            _FUND.fullmatch(subject) and self.market in ("US", "")
        )
        is_fund = category in ("FUND", "CMDTY") or self.sub_category == "ETF" or is_named_fund
        return "fund" if is_fund else "company"

    @property
    def label(self) -> str:
        """Words for a contract whose description is only a code. Otherwise ""."""
        kind = self.kind
        if kind != "government" or not (bond := self._match_bond()):
            return {"future": "futures", "index": "index", "cash": "cash"}.get(kind, "")
        rate = float(bond["coupon"] or 0) + Fraction(bond["part"] or 0)
        coupon = f" {rate:g}%" if rate else ""
        return f"{_GOVERNMENTS.get(bond['issuer'], 'Government bond')}{coupon} due 20{bond['year']}"

    def _match_bond(self) -> re.Match[str] | None:
        return _BOND.fullmatch(self.code) or _BOND.fullmatch(self.name or "")

    def _is_government_bond(self) -> bool:
        if self.asset_category not in ("BOND", None):
            return False
        # AT&T's bonds are spelt T too, so what the statement states outranks the symbol.
        if (self.isin or "").startswith("US"):
            return (self.isin or "").startswith("US912") or self.sub_category == "Govt"
        if self.sub_category:
            return self.sub_category.lower().startswith("gov")
        bond = self._match_bond()
        is_named = re.search(r"\b(?:United States|US) Treasury\b", self.name or "", re.I)
        return bool(is_named or (bond and bond["issuer"] in _GOVERNMENTS))
