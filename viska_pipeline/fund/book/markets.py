"""The country in which a listing trades, from each way of naming its exchange.

A ticker is unique only within a country, so that is the grain at which listings are compared.
"""

# Each row: the country, then its codes at the broker, in prose, at Bloomberg and at Reuters.
_TABLE = """
US | NYSE NASDAQ NASDAQ.NMS NASDAQ.SCM ISLAND ARCA AMEX BATS IEX PINK CBOE \
   | NYSE NASDAQ NASDAQGS NASDAQGM NASDAQCM AMEX NYSEARCA NYSEAMERICAN NYSEMKT OTC OTCQX OTCQB \
   | US UN UW UQ UR UA UP UV | O OQ N K P PK US
CA | TSE VENTURE PURE AEQLIT | TSX TSXV TSX-V CSE | CN CT CV | TO V
GB | LSE LSEETF LSEIOB1 | LSE LON AIM | LN LI | L
DE | IBIS IBIS2 FWB FWB2 SWB SWB2 GETTEX GETTEX2 TGATE | XETRA ETR FRA FWB | GY GR GF | DE F
FR | SBF | EPA ENXTPA PARIS EURONEXTPARIS | FP | PA
NL | AEB | AMS ENXTAM EURONEXTAMSTERDAM | NA | AS
BE | ENEXT.BE | EBR ENXTBR EURONEXTBRUSSELS | BB | BR
PT | BVL | ELI EURONEXTLISBON | PL | LS
IE | ISED | EURONEXTDUBLIN | ID | I IR
CH | EBS VIRTX | SIX SWX | SW SE VX | S SW VX
AT | VSE | VIE | AV | VI
IT | BVME BVME.ETF | BIT | IM | MI
ES | BM | BME | SM SQ | MC
SE | SFB | STO | SS | ST
DK | CPH | CPH | DC | CO
NO | OSE OMXNO | OSL | NO | OL
FI | HEX | HEL | FH | HE
PL | WSE | WSE GPW | PW | WA
IL | TASE | TASE | IT | TA
JP | TSEJ | TYO JPX TOKYO | JP JT | T
HK | SEHK | HKEX SEHK HKG HKSE | HK | HK
CN | SEHKNTL SEHKSZSE CHINEXT SEHKSTAR | SSE SZSE SHA SHE SHSE | CH CG CS C1 C2 | SS SZ SH
TW | TWSE TPEX | TWSE TPE TPEX | TT | TW TWO
KR | KSE KRX | KRX KOSPI KOSDAQ | KS KQ | KS KQ
SG | SGX | SGX | SP | SI
MY | BURSAMY | KLSE BURSA | MK | KL
TH | | SET | TB | BK
ID | | IDX | IJ | JK
IN | NSE | NSE BSE | IN IB IS | NS BO
AU | ASX | ASX | AU AT | AX
NZ | | NZX | NZ | NZ
MX | MEXI | BMV | MM | MX
BR | B3 BOVESPA | B3 BOVESPA BVMF | BZ | SA
ZA | | JSE | SJ | J
"""
_ROWS = [[cell.split() for cell in line.split("|")] for line in _TABLE.strip().splitlines()]
_BROKER, EXCHANGES, BLOOMBERG, REUTERS = (
    {code: row[0][0] for row in _ROWS for code in row[column]} for column in (1, 2, 3, 4)
)
COUNTRIES = frozenset(row[0][0] for row in _ROWS)
_EURO_AREA = frozenset(("DE", "FR", "NL", "BE", "PT", "IE", "AT", "IT", "ES", "FI", "EU"))


def find_market(exchange: str | None, currency: str | None, isin: str | None) -> str:
    """Where a position is listed, or "" if the statement does not show it."""
    if market := _BROKER.get((exchange or "").upper()):
        return market
    # A currency's code begins with its country's. The euro has none, so the issuer's stands in.
    country = ((isin if currency == "EUR" else currency) or "")[:2]
    if currency == "EUR" and country not in _EURO_AREA:
        return "EU"
    return country if country in COUNTRIES else ""


def may_be_same(one: str, other: str) -> bool:
    """Whether two markets can be one. "" is anywhere, and "EU" anywhere that trades in euros."""
    both = {one, other}
    return one == other or "" in both or ("EU" in both and both <= _EURO_AREA)
