"""Posts, their people and the verdicts on them. Each write answers with the database's count."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from viska_pipeline.core.database.db import Tx, jsonb, rows, value
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.realestate.buyers.capture.location import Location, Source
from viska_pipeline.realestate.buyers.capture.thread import Capture, Commenter, Said
from viska_pipeline.realestate.buyers.capture.verdicts import Verdict


@dataclass(frozen=True)
class Post:
    post_id: int
    text: str
    location: Location


FORGOTTEN_KEY = "'forgotten:' || md5({})"
"""What `viska forget` leaves of a person's key, so that a later capture passes them over."""
_POST = "SELECT post_id, text, resolver_source, zip, city, county, state FROM posts"


def _read_post(row: Sequence[Any] | None) -> Post | None:
    return Post(row[0], row[1], Location(Source(row[2]), *row[3:])) if row else None


def get_post(tx: Tx, post_id: int) -> Post | None:
    return _read_post(tx.execute(f"{_POST} WHERE post_id = %s", [post_id]).fetchone())


def find_post(tx: Tx, capture: Capture) -> Post | None:
    """By permalink, or by its words when either capture lacks one."""
    query = f"""
        {_POST} WHERE permalink_key = %(link)s
        OR text_key = %(text)s AND (permalink_key IS NULL OR %(link)s::text IS NULL)
        ORDER BY permalink_key = %(link)s DESC NULLS LAST, post_id DESC LIMIT 1
    """
    keys = {"link": capture.permalink_key, "text": capture.text_key}
    return _read_post(tx.execute(query, keys).fetchone())


def list_forgotten(tx: Tx, capture: Capture) -> set[str]:
    keys = [capture.post.person_key, *(person.key for person in capture.commenters)]
    query = f"""
        SELECT key FROM unnest(%s::text[]) AS key, concat({FORGOTTEN_KEY.format("key")}) AS mark
        WHERE EXISTS (SELECT FROM commenter_verdicts WHERE person_key = mark)
           OR EXISTS (SELECT FROM posters WHERE person_key = mark)
    """
    return {key for (key,) in tx.execute(query, [keys])}


def add_poster(tx: Tx, poster: Said, arrival: Arrival) -> int:
    return tx.execute(
        "INSERT INTO posters (person_key, name, profile_url, first_seen_at, inbox_id)"
        " VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING",
        [poster.person_key, poster.author, poster.link, arrival.received_at, arrival.id],
    ).rowcount


def _describe(capture: Capture) -> dict[str, Any]:
    return {
        "permalink_key": capture.permalink_key,
        "text_key": capture.text_key,
        "url": capture.url or None,
        "poster_key": capture.post.person_key,
        "author": capture.post.author,
        "text": capture.post.text,
    }


def add_post(tx: Tx, capture: Capture, location: Location, arrival: Arrival) -> int | None:
    post_id: int | None = value(
        tx,
        """
        INSERT INTO posts (
            permalink_key, text_key, capture_type, url, poster_key, author, text,
            zip, city, county, state, resolver_source, captured_at, inbox_id
        ) VALUES (
            %(permalink_key)s, %(text_key)s, %(type)s, %(url)s, %(poster_key)s, %(author)s,
            %(text)s, %(zip)s, %(city)s, %(county)s, %(state)s, %(source)s, %(at)s, %(inbox_id)s
        ) RETURNING post_id
        """,
        _describe(capture)
        | asdict(location)
        | {"type": capture.capture_type, "at": arrival.received_at, "inbox_id": arrival.id},
    )
    return post_id


def complete_post(tx: Tx, post_id: int, capture: Capture, text: str) -> None:
    """Fill in what an earlier capture of the post lacked."""
    tx.execute(
        """
        UPDATE posts SET
            url = CASE WHEN permalink_key IS NULL THEN coalesce(%(url)s, url) ELSE url END,
            permalink_key = coalesce(permalink_key, %(permalink_key)s),
            poster_key = coalesce(poster_key, %(poster_key)s),
            author = coalesce(nullif(author, ''), %(author)s),
            text = %(text)s
        WHERE post_id = %(post_id)s
        """,
        _describe(capture) | {"post_id": post_id, "text": text},
    )


def set_location(tx: Tx, post_id: int, location: Location) -> None:
    tx.execute(
        "UPDATE posts SET zip = %(zip)s, city = %(city)s, county = %(county)s, state = %(state)s,"
        " resolver_source = %(source)s WHERE post_id = %(post_id)s",
        asdict(location) | {"post_id": post_id},
    )


def list_commenters(tx: Tx, post_id: int, judged_by: str | None = None) -> list[Commenter]:
    query = """
        SELECT person_key, name, profile_url, is_author, comments
        FROM commenters JOIN commenter_verdicts USING (post_id, person_key)
        WHERE post_id = %s AND judged_by = coalesce(%s, judged_by)
        ORDER BY commenters.inbox_id, person_key
    """
    return [Commenter(*row) for row in tx.execute(query, [post_id, judged_by])]


def save_commenters(tx: Tx, post_id: int, people: Sequence[Commenter], arrival: Arrival) -> int:
    return tx.execute(
        """
        INSERT INTO commenters
            (person_key, name, profile_url, is_author, comments, post_id, captured_at, inbox_id)
        SELECT *, %s, %s, %s FROM jsonb_to_recordset(%s)
            AS given (key text, name text, profile_url text, is_author bool, comments text[])
        ON CONFLICT (post_id, person_key) DO UPDATE
            SET comments = excluded.comments, captured_at = excluded.captured_at
        """,
        [post_id, arrival.received_at, arrival.id, jsonb(list(map(vars, people)))],
    ).rowcount


def save_verdicts(
    tx: Tx, post_id: int, verdicts: dict[str, Verdict], judged_by: str, inbox_id: int
) -> int:
    given = [vars(verdict) | {"key": key} for key, verdict in verdicts.items()]
    return tx.execute(
        """
        INSERT INTO commenter_verdicts (
            person_key, verdict, reason, interested_zips, interested_counties, phones, emails,
            interest_source, post_id, judged_by, inbox_id
        )
        SELECT *, CASE WHEN counties = '{}' THEN 'none' ELSE 'stated' END, %s, %s, %s
        FROM jsonb_to_recordset(%s) AS given (
            key text, kind text, reason text, zips text[], counties text[],
            phones text[], emails text[]
        )
        ON CONFLICT (post_id, person_key) DO UPDATE SET
            verdict = excluded.verdict, reason = excluded.reason,
            interested_zips = excluded.interested_zips,
            interested_counties = excluded.interested_counties,
            interest_source = excluded.interest_source,
            phones = excluded.phones, emails = excluded.emails, judged_by = excluded.judged_by
        """,
        [post_id, judged_by, inbox_id, jsonb(given)],
    ).rowcount


def inherit_location(tx: Tx, post_id: int) -> None:
    """A buyer who names no place wants the post's, unless that rests on one commenter's word."""
    tx.execute(
        """
        WITH place AS (
            SELECT array_remove(ARRAY[max(zip)], NULL) AS zips,
                   array_remove(ARRAY[max(county || ', ' || state)], NULL) AS counties
            FROM posts WHERE post_id = %(post_id)s AND resolver_source <> 'unverified'
        )
        UPDATE commenter_verdicts SET
            interested_zips = zips, interested_counties = counties,
            interest_source = CASE WHEN counties = '{}' THEN 'none' ELSE 'post' END
        FROM place
        WHERE post_id = %(post_id)s AND verdict = 'buyer' AND interest_source <> 'stated'
          AND (interested_zips, interested_counties) <> (zips, counties)
        """,
        {"post_id": post_id},
    )


def list_for_review(tx: Tx) -> list[dict[str, Any]]:
    return rows(
        tx,
        "SELECT post_id, captured_at, url, author, text, zip, resolver_source FROM posts"
        " WHERE needs_review ORDER BY post_id DESC LIMIT 500",
    )


def count_unjudged(tx: Tx) -> int:
    query = """
        SELECT count(*) FROM commenters LEFT JOIN commenter_verdicts USING (post_id, person_key)
        WHERE verdict IS NULL
    """
    return int(value(tx, query))
