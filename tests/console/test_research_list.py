import html
import re

from tests.fund.research.test_search import store


def test_results_page_on_with_their_filters_and_lead_to_the_passage(tx, read):
    for number in range(27):
        store(tx, f"Note {number}", "alder", 2, "<!-- page 4 -->\n\nIdle ships.")
    store(tx, "Late note", "alder", 20, "Idle ships.")
    first = read("/fund/research", words="ships", until="2026-03-10")
    assert (first.count("<article"), "page 4" in first) == (25, True)
    assert "?start=17&amp;length=11#quote" in first
    last = read(html.unescape(re.search(r'href="([^"]+)" rel="next"', first)[1]))
    assert (last.count("<article"), 'rel="next"' in last) == (2, False)
