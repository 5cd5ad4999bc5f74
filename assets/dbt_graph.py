"""dagster-dbt's reading of the dbt project. Importing it takes over a second."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import dagster as dg
from dagster_dbt import DagsterDbtTranslator, dbt_assets

from assets.checks import FAILING_ROWS
from assets.tables import key

Node = Mapping[str, Any]
_ID = "dagster_dbt/unique_id"
_TESTS = {
    "not_null": ("Every row has a {}.", "WHERE {} IS NULL"),
    "unique": ("No {} is repeated.", "WHERE {0} IS NOT NULL GROUP BY {0} HAVING count(*) > 1"),
}


def _business(node: Node) -> str:
    """Files live in models/LAYER/BUSINESS/."""
    return PurePath(node["original_file_path"]).parts[2]


class _Translator(DagsterDbtTranslator):
    def get_asset_key(self, dbt_resource_props: Node) -> dg.AssetKey:
        node = dbt_resource_props
        name = node.get("identifier") or node["alias"]
        return key(name if node["schema"] == "public" else f"{node['schema']}.{name}")

    def get_group_name(self, dbt_resource_props: Node) -> str:
        node = dbt_resource_props
        return str(node["config"]["meta"].get("group", _business(node)))

    def get_description(self, dbt_resource_props: Node) -> str:
        return str(dbt_resource_props["description"])


def _explain(test: Node, metadata: Node) -> Node:
    """A test of a kind that Viska knows in SQL is asked again, without dbt, by the steps below."""
    kind, column = (test.get("test_metadata") or {}).get("name"), test.get("column_name")
    if kind not in _TESTS:
        return {"description": test["description"] or "A dbt test.", "metadata": metadata}
    fact, failing = (text.format(column) for text in _TESTS[kind])
    advice = "If not, mend what the model reads, and materialise it again."
    return {"description": f"{fact} {advice}", "metadata": {**metadata, FAILING_ROWS: failing}}


def translate(manifest: Node, business: str, businesses: Sequence[str]) -> dict[str, list[Node]]:
    """The arguments of one business's specs. Upstreams in a business that is off are left out."""
    translator, nodes = _Translator(), manifest["nodes"] | manifest["sources"]

    select = f"fqn:marts.{business}"
    declare = dbt_assets(
        manifest=manifest, name=business, select=select, dagster_dbt_translator=translator
    )
    # Its DbtCliResource would ask PyPI for dbt's version and start dbt afresh for each build.
    models = declare(lambda: None)
    on = {translator.get_asset_key(n) for n in nodes.values() if _business(n) in businesses}
    specs: list[Node] = [
        {
            "key": spec.key.path,
            "deps": sorted(dep.asset_key.path for dep in spec.deps if dep.asset_key in on),
            "description": spec.description,
            "group_name": spec.group_name,
            "code_version": spec.code_version,
            "tags": spec.tags,
            "metadata": {_ID: spec.metadata[_ID]},
        }
        for spec in models.specs
    ]
    checks: list[Node] = [
        {
            "name": check.name,
            "asset": check.asset_key.path,
            **_explain(nodes[check.metadata[_ID]], check.metadata),
            "additional_deps": [dep.asset_key.path for dep in check.additional_deps],
            "blocking": check.blocking,
        }
        for check in models.check_specs
    ]
    return {"models": specs, "tests": checks}
