import pytest

from viska_pipeline.adapters.tabular import read_tables
from viska_pipeline.realestate.filings.names import read_owner
from viska_pipeline.realestate.filings.reading.index import HEADERS, read_index
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources.registry import Hint, Registry

REGISTRY = Registry(FilingsSettings())


@pytest.fixture
def read(tmp_path):
    def read(doc_type, *lines):
        (path := tmp_path / "index.csv").write_text("\n".join(lines))
        table = next(read_tables(path, path.name, HEADERS))
        return [row.filing for row in list(read_index(table, REGISTRY, Hint("Hays", doc_type)))]

    return read


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("FORECLOSURE_MORTGAGE", "trustee_sale"),
        ("Foreclosure - Tax", "trustee_sale"),
        ("LIEN, FEDERAL TAX", "federal_tax_lien"),
        ("JUDGMENT-ABSTRACT", "abstract_of_judgment"),
        ("L/P", "lis_pendens"),
        ("INDEPENDENT ADMINISTRATION", "probate"),
        ("Probate - Guardianship", None),
        ("MORTGAGE", None),
        ("FORECLOSURE DEED", None),
    ],
)
def test_a_type_is_known_in_any_order(read, cell, expected):
    (filing,) = read(None, "Doc Num|Doc Type|Owner", f"1|{cell}|DOE JANE")
    assert (filing.doc_type, filing.status == "skipped") == (expected, not expected)


@pytest.mark.parametrize(
    ("doc_type", "role", "style", "expected"),
    [
        ("probate", "Applicant", "IN THE ESTATE OF: ZEB Q LARK, DECEASED", ("Zeb", "Lark")),
        ("probate", "", "Estate of Zeb Lark, Jr., a/k/a Z. Lark", ("Zeb", "Lark")),
        ("probate", "Attorney", "In re Zeb Lark, Deceased", ("Zeb", "Lark")),
        ("probate", "Decedent", "", ("Jane", "Doe")),
        ("probate", "Petitioner", "", None),
        ("probate", "Executor", "Jane Doe vs. Estate of Zeb Lark", None),
        ("lis_pendens", "Plaintiff", "JANE DOE VS ZEB LARK, ET AL", ("Zeb", "Lark")),
        ("lis_pendens", "Defendant 1", "", ("Jane", "Doe")),
        ("lis_pendens", "Mediator", "", None),
    ],
)
def test_the_role_and_the_style_say_who_the_lead_is(read, doc_type, role, style, expected):
    (filing,) = read(doc_type, "Case No|Role|Name|Style", f"1|{role}|Doe, Jane|{style}")
    owner = filing.owner_name and read_owner(filing.owner_name, "index")
    assert (owner and (owner.first_name, owner.last_name)) == expected


def test_the_rows_of_one_case_make_one_lead_and_an_applicants_home_is_not_it(ingest, filings, rows):
    lines = (
        "Case No|Party Type|Name|Address|City",
        "7|Applicant|DOE JANE|1 Elm St|Buda",
        "8|Applicant|ROE RAY|3 Elm St|Buda",
        "7|Decedent|LARK ZEB|2 Elm St|Buda",
    )
    ingest("filings", "hays-probate.csv", "\n".join(lines))
    assert [filing["status"] for filing in filings()] == ["complete", "skipped"]
    assert rows("select owner_name, address from leads") == [
        {"owner_name": "LARK ZEB", "address": "2 Elm St"}
    ]


def test_a_grantor_listed_first_is_not_taken_for_the_debtor(read):
    lines = ("Doc Num|Name Type|Name", "5|Grantor|DOE JANE", "5|Grantee|LARK ZEB")
    assert [filing.owner_name for filing in read("lis_pendens", *lines)] == ["LARK ZEB"] * 2


@pytest.mark.corpus
def test_the_harris_and_bexar_cases(ingest, shared, filings, rows):
    for path in sorted(shared.glob("cases/filings/index-*")):
        ingest("filings", path)
    assert [(f["doc_type"], f["status"]) for f in filings()] == [
        *[("trustee_sale", "complete")] * 2,
        ("probate", "needs_address"),
        (None, "skipped"),
    ]
    leads = rows("select owner_name, owner_kind from leads order by lead_id")
    assert leads[2:] == [{"owner_name": filings()[2]["owner_name"], "owner_kind": "estate"}]
    assert [party["role"] for party in filings()[2]["parties"]] == ["other", "estate"]
