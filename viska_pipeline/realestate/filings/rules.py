"""Which filings can make a lead, which are one document, and what a release ends."""

from collections.abc import Sequence

from viska_pipeline.core.digests import digest
from viska_pipeline.realestate.filings import fields, names, records
from viska_pipeline.realestate.filings.legal import is_same_lot, parse_legal
from viska_pipeline.realestate.filings.records import Filing, Status


def triage(filing: Filing) -> None:
    """Set aside what can make no lead. A filing that a later sight has filled in is taken up."""
    if filing.status == "error" or filing.reason in (records.CONFIDENTIAL, records.PASSED_OVER):
        return
    if filing.release:
        ends = "it ends no filing that is known" if filing.release == "full" else "the rest stands"
        filing.set_aside("skipped", filing.reason or f"a {filing.release} release: {ends}")
    elif "doc_type" in filing.corrections and not filing.doc_type:
        filing.set_aside("skipped", "the operator said that it is no filing")
    elif "doc_type" in filing.doubts or (
        filing.doc_type and not filing.names_anything and fields.list_open_doubts(filing)
    ):
        filing.address = None
        filing.set_aside("needs_review", "too little of it could be read to make a lead")
    elif not filing.doc_type:
        filing.set_aside("skipped", filing.reason or "it is no type of filing in the registry")
    elif is_paid(filing):
        if not filing.lead_id:
            filing.set_aside("skipped", "nothing is owed")
    elif filing.names_anything:
        filing.status = judge(filing)
    elif filing.read_by != "index" and not filing.corrections:
        filing.set_aside("error", "neither the debtor nor the property could be read")
    else:
        filing.set_aside("skipped", "it names no debtor and no property")


def judge(filing: Filing) -> Status:
    """The status of a filing that can make a lead."""
    if not filing.address:
        return "needs_address"
    return "needs_review" if fields.list_open_doubts(filing) else "complete"


def makes_lead(filing: Filing) -> bool:
    return filing.is_signal and bool(filing.doc_type) and filing.names_anything


def is_paid(filing: Filing) -> bool:
    return filing.amount_cents is not None and filing.amount_cents <= 0


def identify(filing: Filing, origin: str) -> None:
    """Set what the same document is known by when it comes again. `origin` is its own digest."""
    if filing.owner_name:
        filing.owner_keys = names.list_keys(names.read_owner(filing.owner_name, filing.read_by))
    dated = filing.auction_date or filing.filed_date or filing.cause_number
    if filing.identity:
        return
    if filing.status == "error":
        filing.identity = origin
    elif number := records.number_key(filing.instrument_number or ""):
        filing.identity = number
    elif dated and filing.owner_keys:
        where = parse_legal(filing.legal_description) or filing.stated_address
        what = (filing.doc_type, filing.release, filing.amount_cents)
        filing.identity = digest(filing.county, what, filing.owner_keys, str(dated), where)
    else:
        filing.identity = origin


def _share_a_party(one: Filing, other: Filing) -> bool | None:
    ours, theirs = (
        [names.read_owner(p.name, f.read_by) for p in f.parties if not names.is_creditor(p.name)]
        for f in (one, other)
    )
    return any(names.is_kin(a, b) for a in ours for b in theirs) if ours and theirs else None


def is_same_document(one: Filing, other: Filing) -> bool:
    """Numbers repeat between counties, and a scan's may be misread, so a number is not enough."""
    if "error" in (one.status, other.status):
        return one.identity == other.identity
    both_counties = bool(one.county and other.county)
    if both_counties and one.county != other.county:
        return False
    # A notice that is posted again may bear the same number, that of its deed of trust.
    sales = {one.auction_date, other.auction_date} - {None}
    if len(sales) > 1 and "index" not in (one.read_by, other.read_by):
        return False
    if one.identity == other.identity and not one.instrument_number:
        return True
    if one.identity != other.identity:
        # A scraper's row may name the scan that it belongs to.
        named = one.filename and one.filename == other.filename
        if not named or [one.read_by, other.read_by].count("index") != 1:
            return False
    kinds = {(filing.doc_type, filing.release) for filing in (one, other) if filing.doc_type}
    if len(kinds) > 1:
        return False
    if both_counties and not (one.is_scanned or other.is_scanned):
        return True
    return _share_a_party(one, other) is not False


_FILLED = (
    *("county", "doc_type", "release", "instrument_number", "cause_number", "filed_date"),
    *("auction_date", "amount_cents", "parcel_id", "stated_address", "filename"),
)


def merge(known: Filing, new: Filing) -> bool:
    """Add what a second sight of a document shows. True if that was anything."""
    before = [getattr(known, name) for name in Filing.__slots__]
    # What a clerk typed outranks what was read from a picture.
    outranks = new.read_by == "tax roll" or (known.is_scanned and new.read_by == "index")
    for name in _FILLED:
        if getattr(new, name) is not None and (outranks or getattr(known, name) is None):
            setattr(known, name, getattr(new, name))
            if name == "stated_address":
                known.stated_key = new.stated_key
    if known.auction_date and new.auction_date and known.read_by == new.read_by == "index":
        known.auction_date = max(known.auction_date, new.auction_date)
    # An index often says only "SEE INSTRUMENT".
    if new.legal_description and not (
        known.legal_description and parse_legal(known.legal_description)
    ):
        known.legal_description = new.legal_description
    # A document says who the debtor is, where an index leaves it to be inferred.
    corrects = known.read_by == "index" != new.read_by or new.read_by == "tax roll"
    if new.owner_name and (corrects or not known.owner_name):
        known.owner_name, known.owner_keys = new.owner_name, new.owner_keys
        known.parties, known.read_by = new.parties, new.read_by
    if new.instrument_number and known.instrument_number == new.instrument_number:
        known.identity = new.identity
    # A parcel that was paid off can fall behind again.
    if new.read_by == "tax roll" and not is_paid(new):
        known.retired_at = None
    known.refers_to = list(dict.fromkeys(known.refers_to + new.refers_to))
    if new.document_id and not known.document_id:
        for name in ("document_id", "pages", "office_keys", "evidence"):
            setattr(known, name, getattr(new, name))
        known.doubts = new.doubts | known.doubts
    known.doubts = {name: why for name, why in known.doubts.items() if not getattr(known, name)}
    fields.correct(known, known.corrections.copy())
    return before != [getattr(known, name) for name in Filing.__slots__]


def list_links(filing: Filing) -> set[str]:
    """What a release and the filing that it ends could have in common."""
    links = (filing.identity, *filing.refers_to, *filing.owner_keys, filing.cause_number)
    return set(filter(None, links))


def find_released(release: Filing, filings: Sequence[Filing]) -> list[Filing]:
    """The filings that a release ends: those it cites, or else the only one that it can mean."""
    earlier = [
        filing
        for filing in filings
        if (filing.county == release.county or not (filing.county and release.county))
        and release.doc_type in (None, filing.doc_type)
        and not (
            release.filed_date and filing.filed_date and filing.filed_date > release.filed_date
        )
    ]
    # A notice of sale falls with the deed of trust that it cites.
    cited = [
        filing
        for filing in earlier
        if (
            not {filing.identity, *filing.refers_to}.isdisjoint(release.refers_to)
            or (release.cause_number and release.cause_number == filing.cause_number)
        )
        and _share_a_party(release, filing) is not False
    ]
    # A release with no type is most often of a mortgage, which is no filing of Viska's.
    if cited or not release.doc_type:
        return cited
    legal = parse_legal(release.legal_description)
    fitting = [
        filing
        for filing in earlier
        if not set(filing.owner_keys).isdisjoint(release.owner_keys)
        and not (release.refers_to and filing.instrument_number)
        and ((release.filed_date and filing.filed_date) or filing.filing_id < release.filing_id)
        and not (
            legal and (own := parse_legal(filing.legal_description)) and not is_same_lot(legal, own)
        )
    ]
    return fitting if len(fitting) == 1 else []
