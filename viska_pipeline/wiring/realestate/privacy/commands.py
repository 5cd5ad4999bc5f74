"""`viska forget`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from viska_pipeline.cli.output import print_json, printable, tell
from viska_pipeline.cli.tree import AsJson, cli, fail, session

if TYPE_CHECKING:
    from viska_pipeline.realestate.privacy.finding import Person
    from viska_pipeline.wiring.realestate.privacy.forgetting import Removal

_ELSEWHERE = (
    "Not reached: the CRM, the calendar, Telegram and Slack, and files outside the home."
    " Keep the home's forgotten.jsonl with any backup that you move, so that a restore forgets"
    " them again."
)


@cli.command()
def forget(
    known_by: Annotated[
        list[str] | None, typer.Argument(help="One person's phones, emails or profile links.")
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(help="Take every record with this name as theirs.")
    ] = None,
    lead: Annotated[list[int] | None, typer.Option(help="Take this lead as theirs.")] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Apply the home's forgotten.jsonl, as a restore does.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a person's details for good, and keep their phones and emails suppressed."""
    from viska_pipeline.realestate.privacy.describing import list_houses
    from viska_pipeline.realestate.privacy.finding import find_person
    from viska_pipeline.wiring.realestate.privacy import forgetting

    if again:
        if known_by or name or lead:
            fail("--again names nobody; it applies the home's record", 2)
        with session("realestate") as app:
            removed = forgetting.forget_again(app) or forgetting.Removal()
        told = f"The record is applied: {sum(removed.rows.values()):,} rows were cleared."
        tell(as_json, vars(removed), [told, *(f"Left as it is: {each}" for each in removed.left)])
        return
    if not (known_by or name or lead):
        fail("give a phone number, an email address, a profile link, --name or --lead", 2)
    with session("realestate") as app:
        with app.db.connection() as connection:
            person = find_person(connection, known_by or (), name or (), lead or ())
            houses = list(list_houses(connection, person))
        if not yes:
            planned = forgetting.forget(app, person, rehearse=True)
            _show(person, houses, planned, "To remove", to_errors=as_json)
            typer.echo("This cannot be undone. Type yes to go on: ", nl=False, err=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                fail("nothing was changed; answer yes, or pass --yes")
        removal = forgetting.forget(app, person, rehearse=False)
    if as_json:
        print_json(vars(removal) | {"namesakes": len(person.namesakes)})
    else:
        _show(person, houses, removal, "Removed", to_errors=False)


def _show(
    person: "Person", houses: list[str], removal: "Removal", verb: str, *, to_errors: bool
) -> None:

    rows = ", ".join(f"{count:,} in {table}" for table, count in removal.rows.items())
    lines = [
        f"Person: {', '.join(sorted(person.names)) or 'no name is on record'}",
        *(f"  {house}" for house in houses),
        f"Suppressed: {', '.join(sorted(person.handles)) or 'no phone or email is known'}",
        f"{verb}:",
        f"  their details from {f'these rows: {rows}' if rows else 'no row'}",
        *(f"  their lines from {label}" for label in removal.edited),
        *(f"  all of {label}" for label in removal.deleted),
        *(f"Left as it is: {label}" for label in removal.left),
        *(f"Still in {label}." for label in removal.backups),
    ]
    if person.namesakes:
        lines.append(
            f"Kept: {len(person.namesakes):,} record(s) with the same name and no other tie."
            " If those are theirs too, add --name or --lead."
        )
    for line in (*lines, _ELSEWHERE):
        typer.echo(printable(line), err=to_errors)
