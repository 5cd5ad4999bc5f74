"""The dbt models of one business as assets, and their tests as checks.

dagster-dbt would do this too, but importing it adds 1.6 s and 80 MB to every run.
"""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import dagster as dg

from assets.checks import Check, check_result, check_spec
from assets.tables import describe_table, key
from resources.app import AppResource
from viska_pipeline.adapters.dbt import NodeResult
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.derived import dbt, dbt_variables
from viska_pipeline.core.catalog import exists
from viska_pipeline.core.db import Tx
from viska_pipeline.core.gates import Verdict

Node = Mapping[str, Any]


def _business(node: Node) -> str:
    """Files live in models/LAYER/BUSINESS/."""
    return PurePath(node["original_file_path"]).parts[2]


def _table(node: Node) -> str:
    name = node.get("identifier") or node["alias"]
    return str(name if node["schema"] == "public" else f"{node['schema']}.{name}")


def _is_table(node: Node) -> bool:
    return bool(node["resource_type"] == "model" and node["config"]["materialized"] != "ephemeral")


def _upstream(app: App, nodes: Mapping[str, Node], node: Node) -> Iterator[dg.AssetKey]:
    """The tables that a model reads, through any staging models, in the businesses that are on."""
    for parent in (nodes[parent_id] for parent_id in node["depends_on"]["nodes"]):
        if parent["resource_type"] == "model" and not _is_table(parent):
            yield from _upstream(app, nodes, parent)
        elif _business(parent) in app.settings.businesses:
            yield key(_table(parent))


def _unbuilt(tx: Tx, nodes: Mapping[str, Node], node: Node) -> Iterator[str]:
    """The models that a node needs and that do not exist yet, as on a new home."""
    for parent in (nodes[parent_id] for parent_id in node["depends_on"]["nodes"]):
        if parent["resource_type"] == "model" and not exists(tx, _table(parent)):
            yield from [parent["name"]] if _is_table(parent) else []
            yield from _unbuilt(tx, nodes, parent)


def _check(test: Node, result: NodeResult | None = None) -> Check:
    def judge(app: App) -> Verdict:
        assert result
        return Verdict(result.status == "pass", result.message, {"failing rows": result.failures})

    warn = test["config"]["severity"].lower() == "warn"
    return Check(test["name"], test.get("description") or "A dbt test.", judge, warn=warn)


def derived_tables(app: App, business: str) -> list[dg.AssetsDefinition]:
    nodes = app.once(dbt).manifest()
    models = {
        i: node for i, node in nodes.items() if _is_table(node) and _business(node) == business
    }
    tests = {i: node for i, node in nodes.items() if node.get("attached_node") in models}
    if not models:
        return []
    tested = {i: _table(models[test["attached_node"]]) for i, test in tests.items()}
    specs = [
        dg.AssetSpec(
            key(_table(model)),
            description=model["description"],
            deps=set(_upstream(app, nodes, model)),
            group_name=model["config"]["meta"].get("group", business),
            kinds={"dbt", "postgres"},
        )
        for model in models.values()
    ]

    @dg.multi_asset(
        name=f"dbt_{business}",
        specs=specs,
        check_specs=[check_spec(tested[i], _check(test)) for i, test in tests.items()],
        can_subset=True,
    )
    def build(
        context: dg.AssetExecutionContext, app: AppResource
    ) -> Iterator[dg.MaterializeResult[Any] | dg.AssetCheckResult]:
        chosen = [m for m in models.values() if key(_table(m)) in context.selected_asset_keys] + [
            test
            for i, test in tests.items()
            if dg.AssetCheckKey(key(tested[i]), test["name"]) in context.selected_asset_check_keys
        ]
        names = {node["name"] for node in chosen}
        with app.db.connection() as connection:
            names |= {name for node in chosen for name in _unbuilt(connection, nodes, node)}
        results = app.once(dbt).build(sorted(names), dbt_variables(app))
        faults = []
        for i, result in results.items():
            if i in models and result.status == "success" and models[i] in chosen:
                table = _table(models[i])
                yield dg.MaterializeResult(
                    asset_key=key(table), metadata=describe_table(app, table)
                )
            elif i not in tests and result.status != "success":
                faults.append(f"{nodes[i]['name']} was not built: {result.message or 'skipped'}")
        for i, result in results.items():
            if i in tests and result.status != "skipped":
                yield check_result(app, business, tested[i], _check(tests[i], result))
        if faults:
            raise dg.Failure("; ".join(faults))

    return [build]
