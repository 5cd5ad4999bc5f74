"""What every feature says that it holds about people, joined into queries."""

from collections.abc import Iterable

from viska_pipeline.core.discover import parts_in
from viska_pipeline.realestate.personal import PersonalData

DECLARED: list[PersonalData] = sorted(
    (module.DATA for module in parts_in("viska_pipeline.realestate", "personal")),
    key=lambda data: data.last,
)
KINDS = [kind for data in DECLARED for kind in data.named]


def _join(queries: Iterable[str], columns: str) -> str:
    return f"select * from ({' union all '.join(queries)}) as declared ({columns})"


def _with_kind(pairs: Iterable[tuple[str, str]]) -> Iterable[str]:
    return (f"select '{kind}', * from ({query}) as own" for kind, query in pairs)


NAMED = _join(
    _with_kind(pair for data in DECLARED for pair in data.named.items()),
    "kind, id, name, surname_first",
)
PUBLIC = _join(
    _with_kind(pair for data in DECLARED for pair in data.public.items()),
    "kind, id, name, profile_url, text",
)
SAID = _join((query for data in DECLARED for query in data.said), "theirs, drafted, text")
TIED = _join((query for data in DECLARED for query in data.tied), "kind, id")
FILES = _join((query for data in DECLARED for query in data.files), "blob")
ARRIVALS = _join((query for data in DECLARED for query in data.arrivals), "id")
MESSAGES = _join((query for data in DECLARED for query in data.messages), "id")
