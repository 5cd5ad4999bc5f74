"""Writes the reference pages from the code: `make docs`. A test fails when they are stale."""

import inspect
import tempfile
from pathlib import Path

import typer

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.home import all_sections
from viska_pipeline.cli.main import cli
from viska_pipeline.core.database.catalog import columns_of, exists
from viska_pipeline.core.settings_file import default_of
from viska_pipeline.definitions.build import build_definitions
from viska_pipeline.gateway.server import create_gateway

FOLDER = Path(__file__).parent


def table(headers, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(str(c).split()).replace("|", "\\|") for c in cells) + " |"

    return "\n".join([line(headers), "|" + "---|" * len(headers), *map(line, rows)])


def summary(text):
    return (text or "").partition("\n\n")[0]


def settings():
    yield "# Settings"
    yield "Each key of `viska.toml` is also a variable, which wins. `VISKA_HOME` names the home."
    for section in all_sections():
        yield f"## [{section.table}]" if section.table else "## Top level"
        yield f"{summary(inspect.getdoc(section))} Variables: `{section.prefix()}KEY`."
        yield table(
            ("Key", "Default", "Meaning"),
            (
                (f"`{name}`", f"`{default_of(field)}`".replace('`""`', ""), field.description)
                for name, field in section.model_fields.items()
            ),
        )


def usages(command, words):
    groups = getattr(command, "commands", {})
    if not groups or command.invoke_without_command:
        parts = []
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                name = (parameter.metavar or parameter.name).upper().strip("[].")
                name += "..." * (parameter.nargs < 0)
            else:
                name = "|".join(parameter.opts + parameter.secondary_opts)
                name += "" if parameter.is_flag else " X"
            parts.append(name if parameter.required else f"[{name}]")
        yield f"`{' '.join([*words, *parts])}`", summary(command.help)
    for name in sorted(groups):
        yield from usages(groups[name], [*words, name])


def commands():
    yield "# Commands"
    yield "`viska COMMAND --help` describes each option."
    yield table(("Command", "What it does"), usages(typer.main.get_command(cli), ["viska"]))


def routes(app):
    def access(operation):
        schemes = [name for scheme in operation.get("security", []) for name in scheme]
        return schemes[0] if schemes else "its own"

    yield "# Routes"
    yield (
        "Each route also answers under `/webhook/`. The operator's token works wherever the "
        "webhook token does. `/openapi.json` gives the bodies."
    )
    yield table(
        ("Route", "Token", "What it does"),
        (
            (f"`{method.upper()} {path}`", access(operation), summary(operation.get("description")))
            for path, methods in sorted(create_gateway(app).openapi()["paths"].items())
            for method, operation in methods.items()
        ),
    )


def tables(app, definitions):
    yield "# Tables"
    yield "Dagster's UI shows each column's type and meaning. dbt models list no columns here."
    groups = {}
    with app.db.connection() as connection:
        for node in sorted(definitions.resolve_asset_graph().asset_nodes, key=lambda n: n.key):
            name = ".".join(node.key.path)
            found = columns_of(connection, name) if exists(connection, name) else []
            checks = ", ".join(sorted(check.name for check in node.check_keys))
            if node.is_materializable:
                row = (
                    f"`{name}`",
                    summary(node.description),
                    ", ".join(c[0] for c in found),
                    checks,
                )
                groups.setdefault(node.group_name, []).append(row)
    for group, rows in sorted(groups.items()):
        yield f"## {group}"
        yield table(("Asset", "Grain", "Columns", "Checks"), rows)


def jobs(definitions):
    repository = definitions.get_repository_def()
    when = {}
    for each in repository.schedule_defs:
        crons = [each.cron_schedule] if isinstance(each.cron_schedule, str) else each.cron_schedule
        when.setdefault(each.job_name, []).extend(f"`{c}` {each.execution_timezone}" for c in crons)
    yield "# Jobs, sensors and resources"
    yield "`viska run JOB` runs any job. These are the defaults; some settings add a schedule."
    yield table(
        ("Job", "Schedule", "What it does"),
        (
            (f"`{job.name}`", "; ".join(when.get(job.name, [])[:5]), summary(job.description))
            for job in sorted(repository.get_all_jobs(), key=lambda job: job.name)
            if not job.name.startswith("__")
        ),
    )
    sensors = sorted(repository.sensor_defs, key=lambda sensor: sensor.name)
    yield table(("Sensor", "Watches"), ((f"`{s.name}`", summary(s.description)) for s in sensors))
    users = {}
    for node in definitions.resolve_asset_graph().asset_nodes:
        for name in node.assets_def.required_resource_keys if node.is_materializable else ():
            users.setdefault(name, set()).add(f"`{node.assets_def.op.name}`")
    users["database"] = {"All"}
    yield table(
        ("Resource", "What it is", "Steps"),
        (
            (f"`{name}`", resource.__doc__, ", ".join(sorted(users[name])))
            for name, resource in sorted(definitions.resources.items())
        ),
    )


def pages(app):
    definitions = build_definitions(app)
    parts = {
        "settings": settings(),
        "commands": commands(),
        "routes": routes(app),
        "tables": tables(app, definitions),
        "jobs": jobs(definitions),
    }
    return {FOLDER / f"{name}.md": "\n\n".join(blocks) + "\n" for name, blocks in parts.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, App(Path(folder)) as scratch:
        for path, text in pages(scratch).items():
            path.write_text(text)
