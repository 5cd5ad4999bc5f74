"""Writes the reference pages from the code: `make docs`. A test fails when they are stale."""

import inspect
import json
import tempfile
from pathlib import Path
from typing import get_args, get_origin

import typer
from pydantic import BaseModel

from docs.reference.source import meanings, size, stated_limits
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.home import all_sections
from viska_pipeline.cli.main import cli
from viska_pipeline.core.database.catalog import columns_of, exists
from viska_pipeline.core.settings_file import default_of
from viska_pipeline.definitions.build import build_definitions
from viska_pipeline.gateway.server import create_gateway
from viska_pipeline.health.metrics.rules import load_counters, load_metrics
from viska_pipeline.health.retention import read_rules
from viska_pipeline.realestate.permission.rules import PURPOSES, RULES

FOLDER = Path(__file__).parent


def table(headers, rows):
    def line(cells):
        return "| " + " | ".join(" ".join(str(c).split()).replace("|", "\\|") for c in cells) + " |"

    return "\n".join([line(headers), "|" + "---|" * len(headers), *map(line, rows)])


def summary(text):
    return (text or "").partition("\n\n")[0]


def keys(model):
    def default(field):
        return "required" if field.is_required() else f"`{default_of(field)}`".replace('`""`', "")

    texts = meanings(model)
    rows = ((f"`{k}`", default(field), texts[k]) for k, field in model.model_fields.items())
    return table(("Key", "Default", "Meaning"), rows)


def settings():
    yield "# Settings"
    yield "Each key of `viska.toml` is also a variable, which wins. `VISKA_HOME` names the home."
    for section in all_sections():
        yield f"## [{section.table}]" if section.table else "## Top level"
        yield f"{inspect.getdoc(section)} Variables: `{section.prefix()}KEY`."
        yield keys(section)
        for name, field in section.model_fields.items():
            entry = get_args(field.annotation)[1] if get_origin(field.annotation) is dict else None
            if inspect.isclass(entry) and issubclass(entry, BaseModel):
                yield f"### [{section.table}.{name}.NAME]"
                yield inspect.getdoc(entry)
                yield keys(entry)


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
        yield f"`{' '.join([*words, *parts])}`", command.help
    for name in sorted(groups):
        yield from usages(groups[name], [*words, name])


def commands():
    yield "# Commands"
    yield "`viska COMMAND --help` describes each option."
    yield table(("Command", "What it does"), usages(typer.main.get_command(cli), ["viska"]))


def fields(schema, named, prefix=""):
    """A row for each field of a JSON schema, and for those of the objects within it."""

    def resolve(part):
        part = part | named.get(part.get("$ref", "").rpartition("/")[2], {})
        return part | resolve(part["anyOf"][0]) | part if "anyOf" in part else part

    schema = resolve(schema)
    for name, given in schema.get("properties", {}).items():
        part = resolve(given)
        inner = resolve(part.get("items", part))
        kind = ", ".join(f"`{each}`" for each in inner.get("enum", []))
        kind = kind or inner.get("format", inner.get("type", "anything"))
        kind = f"list of {kind}" if "items" in part else kind
        kind += "; required" * (name in schema.get("required", []))
        if part.get("default") not in (None, "", []):
            kind += f"; default `{json.dumps(part['default'])}`"
        yield f"`{prefix}{name}`", kind, given.get("description", "")
        yield from fields(inner, named, f"{prefix}{name}.")


def routes(app):
    yield "# Routes"
    yield (
        "Each route also answers under `/webhook/`. The operator's token works wherever the "
        "webhook token does. A refusal is `{ok: false, reason}`: 422 for the request, 502 for a "
        "vendor, and 503 for the database or a missing setting. `/openapi.json` has the schemas."
    )
    document = create_gateway(app).openapi()
    named = document["components"]["schemas"]
    for path, methods in sorted(document["paths"].items()):
        for method, operation in methods.items():
            schemes = [name for scheme in operation.get("security", []) for name in scheme]
            token = f" Takes the {schemes[0]} token." if schemes else ""
            yield f"## {method.upper()} {path}"
            yield operation["description"] + token
            if query := [p["name"] for p in operation.get("parameters", []) if p["in"] == "query"]:
                yield "Query: " + ", ".join(f"`{name}`" for name in query) + "."
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            if rows := list(fields(body.get("schema", {}), named)):
                yield table(("Field", "Is", "Meaning"), rows)
            if "example" in body:
                yield f"```json\n{json.dumps(body['example'])}\n```"


def tables(app, definitions):
    yield "# Tables"
    yield "Dagster's UI shows each column's type and meaning. dbt models list no columns here."
    groups = {}
    with app.db.connection() as connection:
        for node in sorted(definitions.resolve_asset_graph().asset_nodes, key=lambda n: n.key):
            name = ".".join(node.key.path)
            found = columns_of(connection, name) if exists(connection, name) else []
            if node.is_materializable:
                row = (f"`{name}`", summary(node.description), ", ".join(c[0] for c in found))
                groups.setdefault(node.group_name, []).append(row)
    for group, rows in sorted(groups.items()):
        yield f"## {group}"
        yield table(("Asset", "Grain", "Columns"), rows)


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
            (f"`{name}`", resource.__doc__.partition("\n")[0], ", ".join(sorted(users[name])))
            for name, resource in sorted(definitions.resources.items())
        ),
    )


def checks(definitions):
    graph = definitions.resolve_asset_graph()
    found = {}
    for key in sorted(graph.asset_check_keys):
        spec = graph.get_check_spec(key)
        on = found.setdefault((spec.blocking, key.name, spec.description), [])
        on.append(f"`{'.'.join(key.asset_key.path)}`")
    yield "# Checks"
    yield "A failed check opens an incident, which closes when the check passes."
    for blocking, title, text in [
        (True, "Gates", "A gate stops whatever depends on its table. `viska gates` asks them now."),
        (False, "Symptoms", "These catch failures that raise no error. They stop nothing."),
    ]:
        yield f"## {title}"
        yield text
        rows = (
            (f"`{name}`", fact, ", ".join(on))
            for (blocks, name, fact), on in sorted(found.items())
            if blocks == blocking
        )
        yield table(("Check", "What it shows", "Tables"), rows)


def counters(app):
    yield "# Counters and metrics"
    yield "Counters are rows of `observability.intake_events`. Any workflow may emit those of `*`."
    yield table(
        ("Workflow", "Counters"),
        (
            (f"`{workflow}`", ", ".join(f"`{name}`" for name in names))
            for workflow, names in sorted(load_counters().items())
        ),
    )
    yield "Each metric is a row of `section_health`."
    yield table(
        ("Metric", "Section", "Label", "Counts", "As a share of"),
        (
            (f"`{key}`", each.section, each.label, *map(", ".join, (each.counted, each.divisors)))
            for key, each in load_metrics(app.settings.businesses, {}).items()
        ),
    )


def limits(app):
    yield "# Limits"
    yield "Input that passes a limit is refused with the reason, unless its row says otherwise."
    yield table(
        ("Kind of file", "Largest"),
        ((f"`{k.name}`", size(k.max_bytes)) for _, k in sorted(app.kinds.items()) if k.files),
    )
    yield table(("What", "Most"), sorted(stated_limits()))


def retention():
    rules = read_rules()
    aged = ("`health.keep_days`.", rules["aged_by"])
    yield "# What is kept"
    for title, groups in {
        "Tables": [aged, *((rules["kept"][k], names) for k, names in rules["tables"].items())],
        "Dagster's tables": [(each["kept"], each["names"]) for each in rules["dagster"]],
        "The home": [(each["kept"], each["names"]) for each in rules["home"]],
    }.items():
        yield f"## {title}"
        rows = ((kept, ", ".join(f"`{name}`" for name in sorted(names))) for kept, names in groups)
        yield table(("How long", "Names"), rows)


def contact():
    yield "# Who may be contacted"
    yield (
        "The first rule that applies decides. If none does, the answer is yes. Calls, texts and "
        "email also wait for the recipient's hours."
    )
    rows = (
        (
            rule.answer.replace("_", " "),
            rule.reason,
            "everything" if rule.purposes == PURPOSES else ", ".join(rule.purposes),
            ", ".join(rule.unless).replace("_", " "),
            rule.remedy or "",
        )
        for rule in RULES
    )
    yield table(("Answer", "Reason", "For", "Unless", "Remedy"), dict.fromkeys(rows))


def pages(app):
    definitions = build_definitions(app)
    parts = {
        "settings": settings(),
        "commands": commands(),
        "routes": routes(app),
        "tables": tables(app, definitions),
        "jobs": jobs(definitions),
        "checks": checks(definitions),
        "counters": counters(app),
        "limits": limits(app),
        "contact": contact(),
        "retention": retention(),
    }
    return {FOLDER / f"{name}.md": "\n\n".join(blocks) + "\n" for name, blocks in parts.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, App(Path(folder)) as scratch:
        for path, text in pages(scratch).items():
            path.write_text(text)
