"""A scanned notice with only a legal description becomes a lead."""

from datetime import date, timedelta

from viska_pipeline.core.clock import day_of
from viska_pipeline.demo.filing_samples import (
    House,
    make_zip,
    notice_of_sale,
    orion_tables,
    typeset,
    write_csv,
)
from viska_pipeline.demo.research_samples import make_scan
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.wiring.realestate.filings.feature import correct_filing

_HOUSES = (
    House(
        410012, "DELGADO MARISOL", "1418 LARKSPUR BND", "LARKSPUR MEADOWS SEC 2, BLOCK C, LOT 12"
    ),
    House(410013, "OKAFOR CHIDI", "1420 LARKSPUR BND", "LARKSPUR MEADOWS SEC 2, BLOCK C, LOT 13"),
    House(400012, "VANCE HOLLIS", "702 YARROW CV", "LARKSPUR MEADOWS SEC 1, BLOCK C, LOT 12"),
    House(420001, "PRUITT DALE", "88 QUARRY LOOP", "QUARRY OAKS, BLOCK A, LOT 1", beds=5),
    House(420007, "PRUITT DALE", "311 FLINT CT", "QUARRY OAKS, BLOCK B, LOT 7", mail="PO BOX 12"),
)
_TARRANT = (
    b"Account_Num|Owner_Name|Owner_CityState|Situs_Address|City\n"
    b"7001|ASHGROVE WILMA|DALLAS, TX|33 TEASEL LN|026\n"
)
_LEGAL = 'Lot Twelve (12), Block "C", LARKSPUR MEADOWS, SECTION TWO'
_UNPLATTED = {
    "Orin Tallis": "Lot 4, Block B, Sedge Park",
    "Ida Brume": "Lot 19, Block F, Tern Hollow",
}
_OFFICE = "900 Larchmont Road, Round Rock, TX 78664"
_TRUE_ADDRESS = "418 Quillwort Lane, Round Rock, TX 78664"


def _file(stage: Stage) -> None:
    posted = day_of(stage.app.now()) - timedelta(days=2)
    roll = stage.ingest("roll", "williamson-roll.zip", make_zip(orion_tables(_HOUSES)))
    stage.say(f"Williamson's appraisal roll is loaded: {roll.rows['parcels']} parcels.")
    stage.ingest("roll", "PropertyData.txt", _TARRANT)
    slip = stage.ingest("roll", "PropertyData whole.txt", _TARRANT.replace(b"7001", b"7002"))
    stage.undo("A wrong file replaces Tarrant's roll.", slip.id)
    (parcel,) = stage.rows("select * from appraisal_roll where county = 'Tarrant'")
    stage.say(f"Tarrant's is known by its headers, and its city 026 is read as {parcel['city']}.")

    notice = typeset(notice_of_sale("Marisol Delgado", _LEGAL, posted, f"{posted.year}090417"))
    scan = make_scan(notice, "TIFF", degrees=2)
    receipt = stage.ingest("filings", "notice-of-sale.tif", scan)
    if receipt.status == "refused":
        stage.say(f"The scanned notice waits ({receipt.reason}), so its PDF is read instead.")
        stage.ingest("filings", "notice-of-sale.pdf", notice)
    (filing,) = stage.rows("select * from lis_pendens where doc_type = 'trustee_sale'")
    stage.say(
        f"A skewed scan of a notice of trustee sale names {filing['owner_name']}, and no address"
        " but the lender's, the trustee's and the courthouse's."
    )
    stage.say(
        f"It is {filing['address']}: {filing['reason']}. The sale is on {filing['auction_date']}."
    )

    _correct(stage, posted)

    rows = (
        (
            "LP-1",
            "LIS PENDENS",
            "LARKSPUR OWNERS ASSOCIATION",
            "OKAFOR CHIDI",
            "LT 13 BLK C LARKSPUR MEADOWS 2",
        ),
        ("RL-2", "RELEASE OF LIS PENDENS", "LARKSPUR OWNERS ASSOCIATION", "OKAFOR CHIDI", ""),
        ("FT-3", "FEDERAL TAX LIEN", "PRUITT DALE", "INTERNAL REVENUE SERVICE", ""),
        ("WD-4", "WARRANTY DEED", "VANCE HOLLIS", "VANCE FAMILY TRUST", ""),
    )
    headers = "Recorded Date,Doc Number,Doc Type,Grantor,Grantee,Legal Description"
    export = write_csv(headers, ((posted, *row) for row in rows))
    stage.sample("williamson-index.csv", export)
    stage.call("POST", "/write", params={"name": "williamson-index.csv"}, content=export)
    stage.say("A clerk's index of four rows is posted to /write.")

    table = [
        headers.split(","),
        [f"{posted:%m/%d/%Y}", "WD-5", "WARRANTY DEED", "ROE JO", "ROE AL", ""],
    ]
    page = {"url": "https://bell.tx.publicsearch.us/results", "tables": [table]}
    first, again = (stage.call("POST", "/portal-results", json=page) for _ in range(2))
    stage.say(f"The extension sends a portal's page, twice. {first['summary']} {again['summary']}")


def _correct(stage: Stage, posted: date) -> None:
    """Two notices give one address for different lots, so neither is believed."""
    for at, (owner, legal) in enumerate(_UNPLATTED.items(), 1):
        notice = notice_of_sale(owner, legal, posted, f"{posted.year}09050{at}", _OFFICE)
        stage.ingest("filings", f"notice-{at}.pdf", typeset(notice))
    first, second = stage.rows(
        "select * from lis_pendens where doubts ? 'stated_address' order by 1"
    )
    stage.say(f"Filing {first['filing_id']} is in doubt: {first['doubts']['stated_address']}.")
    filing = correct_filing(stage.app, first["filing_id"], {"stated_address": _TRUE_ADDRESS})
    stage.say(
        f"The operator corrects it to {filing.address}. Filing {second['filing_id']} still waits"
        " in the console, under Review: Filings."
    )


def _report(stage: Stage) -> None:
    for filing in stage.rows("select * from lis_pendens where read_by = 'index' order by 1"):
        ended = f" Then it was {filing['retired_reason']}." if filing["retired_at"] else ""
        stage.say(f"Filing {filing['filing_id']} is {filing['status']}: {filing['reason']}.{ended}")
    stage.say(
        "`viska candidates` lists the ambiguous one; `viska why 1418 Larkspur Bend` tells all."
    )


CHAPTER = Chapter(25, "realestate", "County filings", before=_file, after=_report)
