"""Themes: subjects that research keeps returning to, found by the phrases of a vocabulary."""

from collections.abc import Iterator, Mapping, Sequence

from ahocorasick_rs import AhoCorasick

from viska_pipeline.fund.signals.prose import Prose, fold_phrase, stands_alone

DEFAULT_VOCABULARY: dict[str, tuple[str, ...]] = {
    "AI infrastructure": (
        *("AI", "GPU", "artificial intelligence", "data center", "data centre", "hyperscaler"),
        *("large language model", "LLM"),
    ),
    "China": ("China", "Chinese", "Beijing", "renminbi"),
    "Commodities": ("copper", "iron ore", "lithium", "gold price", "uranium", "commodity price"),
    "Consumer demand": (
        *("consumer spending", "consumer confidence", "same-store sales", "store traffic"),
        *("trading down", "discretionary spending"),
    ),
    "Credit": ("credit spread", "high yield", "default rate", "refinancing", "private credit"),
    "Drug approvals": ("FDA", "phase 3", "phase III", "clinical trial", "drug pricing"),
    "Electrification": ("EV", "electric vehicle", "battery storage", "power grid", "renewable"),
    "Housing": ("housing starts", "mortgage rate", "home price", "homebuilder"),
    "Inflation": ("inflation", "CPI", "PCE", "input cost", "wage growth"),
    "Interest rates": (
        *("interest rate", "rate cut", "rate hike", "Federal Reserve", "the Fed", "FOMC", "ECB"),
        *("yield curve", "Treasury yield"),
    ),
    "Mergers": ("merger", "takeover", "M&A", "buyout", "spin-off"),
    "Oil and gas": ("oil price", "crude", "OPEC", "natural gas", "LNG", "Brent", "WTI"),
    "Recession": ("recession", "hard landing", "soft landing", "layoff"),
    "Regulation": ("antitrust", "regulator", "FTC", "DOJ"),
    "Supply chains": ("supply chain", "freight rate", "destocking", "lead time", "reshoring"),
    "Tariffs": ("tariff", "trade war", "export control", "sanction"),
}


class Vocabulary:
    """A phrase matches in any case and in the plural. One in capitals matches only so."""

    def __init__(self, themes: Mapping[str, Sequence[str]]) -> None:
        phrases = [(theme, one) for theme in sorted(themes) for one in themes[theme]]
        self._finders = []
        for in_capitals, spell in ((True, str), (False, fold_phrase)):
            its = [
                one for one in phrases if one[1].isupper() == in_capitals and fold_phrase(one[1])
            ]
            self._finders.append((AhoCorasick([spell(phrase) for _, phrase in its]), its))

    def find(self, prose: Prose) -> Iterator[tuple[int, str, str]]:
        """Each use of a phrase: its offset, its theme and the phrase."""
        for (finder, entries), text in zip(self._finders, (prose.flat, prose.folded), strict=True):
            for index, start, end in finder.find_matches_as_indexes(text, overlapping=True):
                end += text[end : end + 1] == "s"
                # EV/EBITDA is a ratio, not a car.
                if stands_alone(text, start, end) and text[end : end + 1] != "/":
                    yield start, *entries[index]
