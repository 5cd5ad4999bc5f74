"""`viska init` and `viska doctor`."""

import typer

from viska_pipeline.cli.output import print_json, print_listing
from viska_pipeline.cli.tree import AsJson, cli, session


@cli.command()
def init(as_json: AsJson = False) -> None:
    """Create the home, its settings file and its tokens."""
    from viska_pipeline.bootstrap.home import set_up

    with session() as app:
        written = set_up(app)
        app.db.url()
    if as_json:
        print_json({"home": app.home, "settings": app.settings.file, "written": written})
        return
    print(f"Home      {app.home}")
    print(f"Settings  {app.settings.file} ({'written, with tokens' if written else 'kept as is'})")
    print(f"Landing   {app.landing.root}")
    print("Next: `viska doctor` shows what each setting turns on, and `viska up` starts Viska.")


@cli.command()
def doctor(as_json: AsJson = False) -> None:
    """Report what is configured, missing or broken. Exits 1 if anything is broken."""
    from viska_pipeline.bootstrap.home import examine

    with session() as app:
        findings = list(examine(app))
    lines = ((each.name, each.state, each.detail) for each in findings)
    print_listing(as_json, findings, ("part", "state", "detail"), lines)
    raise typer.Exit(any(finding.state == "broken" for finding in findings))
