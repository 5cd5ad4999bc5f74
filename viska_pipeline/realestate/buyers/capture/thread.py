"""A capture as it arrives, and the people in it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.core.parsing.tables import write_cell
from viska_pipeline.realestate.buyers.capture import identity

MAX_COMMENTS = 5000
"""Captures: comments."""
MAX_THREAD_CHARACTERS = 1_000_000
"""Captures: characters in all."""


def _as_text(value: object) -> object:
    return value if isinstance(value, dict | list) else write_cell(value)


_Text = Annotated[str, BeforeValidator(_as_text), Field(max_length=70_000)]
_Name = Annotated[str, BeforeValidator(_as_text), AfterValidator(lambda name: name[:300])]
_Link = Annotated[str, BeforeValidator(_as_text), Field(max_length=2000)]


class Said(BaseModel):
    author: _Name = ""
    profile_url: _Link = ""
    text: _Text = ""

    @cached_property
    def link(self) -> str | None:
        return identity.normalise_profile_url(self.profile_url)

    @cached_property
    def person_key(self) -> str | None:
        return self.link or identity.name_key(self.author)


@dataclass
class Commenter:
    key: str
    name: str
    profile_url: str | None
    is_author: bool
    comments: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.comments)

    def add(self, comment: str) -> bool:
        """Whether the comment is new. One that was cut off at "See more" gives way to the whole."""
        if not comment or comment in self.comments:
            return False
        if any(identity.is_cut_from(comment, old) for old in self.comments):
            return False
        self.comments = [old for old in self.comments if not identity.is_cut_from(old, comment)]
        self.comments.append(comment)
        return True


class Capture(Body):
    capture_type: _Name = "post"
    url: _Link = ""
    post: Annotated[Said, BeforeValidator(lambda post: post or {})] = Said()
    comments: Annotated[list[Said], BeforeValidator(lambda said: said or [])] = Field(
        [], max_length=MAX_COMMENTS
    )
    zip: _Name = ""

    @model_validator(mode="after")
    def _has_something_to_keep(self) -> Self:
        size = sum(len(said.text) for said in (self.post, *self.comments))
        if not size:
            raise ValueError("the capture is empty: it has no post text and no comments")
        if size > MAX_THREAD_CHARACTERS:
            raise ValueError(f"the thread has more than {MAX_THREAD_CHARACTERS:,} characters")
        return self

    @property
    def permalink_key(self) -> str | None:
        # A selection is some words on a page, not the post that the page's address names.
        return None if self.capture_type == "selection" else identity.permalink_key(self.url)

    @cached_property
    def text_key(self) -> str:
        words = self.post.text or next(said.text for said in self.comments if said.text)
        return identity.text_key(self.url, self.post.author, words)

    @cached_property
    def commenters(self) -> list[Commenter]:
        """One entry per person, in order of first comment."""
        people: dict[str, Commenter] = {}
        for said in self.comments:
            if said.person_key or said.text:
                key = said.person_key or f"anonymous:{identity.digest(said.text)[:16]}"
                person = Commenter(key, said.author, said.link, self._is_author(said))
                people.setdefault(key, person).add(said.text)
        return list(people.values())

    def leave_out(self, keys: Collection[str], mark: str) -> None:
        """Take these people out. The post is still known by the words that it had."""
        self.text_key = self.text_key
        self.commenters = [person for person in self.commenters if person.key not in keys]
        if self.post.person_key in keys:
            self.post = Said(text=mark)

    def _is_author(self, said: Said) -> bool:
        if said.link and self.post.link:
            return said.link == self.post.link
        name = identity.name_key(said.author)
        return name is not None and name == identity.name_key(self.post.author)


def merge_commenters(
    stored: Sequence[Commenter], captured: Sequence[Commenter]
) -> tuple[list[Commenter], list[Commenter]]:
    """Everyone on the post, and those of them who are new or have said something new."""
    people, changed = {person.key: person for person in stored}, []
    for person in captured:
        known = people.setdefault(person.key, person)
        if known is person or sum(map(known.add, person.comments)):
            changed.append(known)
    return list(people.values()), changed
