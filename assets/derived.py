"""The dbt models of one business as assets, and their tests as checks."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import TopologicalSorter
from importlib.resources import files
from typing import Any

import dagster as dg
import orjson

from assets.checks import Check, ask_upstream_gates, check_result
from assets.tables import describe_table
from resources.app import Database
from viska_pipeline.adapters.dbt import NodeResult
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.derived import Basis, dbt, dbt_variables
from viska_pipeline.core.database.catalog import exists
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Verdict

_NODE = "dagster_dbt/unique_id"
_STANDS = "unchanged since it was built and tested today"
Graph = tuple[list[dg.AssetSpec], list[dg.AssetCheckSpec]]


def _read_graphs(app: App) -> dict[str, Graph]:
    """dagster-dbt's specs, which are kept so that only a changed project pays for its import."""
    project, businesses = app.once(dbt), app.settings.businesses

    def make() -> bytes:
        from assets.dbt_graph import translate

        manifest = project.manifest()
        marts = {node["fqn"][2] for node in manifest["nodes"].values() if node["fqn"][1] == "marts"}
        graphs = {name: translate(manifest, name, businesses) for name in marts & {*businesses}}
        return orjson.dumps(graphs)

    made_by = dg.__version__.encode() + (files("assets") / "dbt_graph.py").read_bytes()
    kept = orjson.loads(project.keep("-".join(businesses), made_by, make))
    return {
        business: (
            [dg.AssetSpec(**each) for each in graph["models"]],
            [dg.AssetCheckSpec(**each) for each in graph["tests"]],
        )
        for business, graph in kept.items()
    }


def _table(key: dg.AssetKey) -> str:
    return ".".join(key.path)


def _node(spec: dg.AssetSpec | dg.AssetCheckSpec) -> str:
    return str(spec.metadata[_NODE])


def _unbuilt(
    tx: Tx, models: dict[dg.AssetKey, dg.AssetSpec], needed: set[dg.AssetKey]
) -> Iterator[dg.AssetSpec]:
    """The models that do not exist yet, as on a new home, among these and what they need."""
    for key in needed & models.keys():
        if not exists(tx, _table(key)):
            yield models[key]
            yield from _unbuilt(tx, models, {dep.asset_key for dep in models[key].deps})


def _check(spec: dg.AssetCheckSpec, result: NodeResult) -> Check:
    verdict = Verdict(result.status == "pass", result.message, {"failing rows": result.failures})
    return Check(spec.name, "", lambda _: verdict, spec.blocking, warn=not spec.blocking)


def derived_tables(app: App, business: str) -> list[dg.AssetsDefinition]:
    """A step for each group. One for all would lie both above and below other steps."""
    specs, checks = app.once(_read_graphs).get(business, ([], []))
    steps = []
    for group in sorted({str(spec.group_name) for spec in specs}):
        models = {spec.key: spec for spec in specs if spec.group_name == group}
        tests = [check for check in checks if check.asset_key in models]
        steps.append(_step(app, business, group, (list(models.values()), tests)))
    return steps


def _step(app: App, business: str, group: str, graph: Graph) -> dg.AssetsDefinition:
    specs, check_specs = graph
    every_model = {spec.key: spec for found, _ in app.once(_read_graphs).values() for spec in found}

    @dg.multi_asset(name=f"dbt_{group}", specs=specs, check_specs=check_specs, can_subset=True)
    def build(
        context: dg.AssetExecutionContext, database: Database
    ) -> Iterator[dg.MaterializeResult[Any] | dg.AssetCheckResult]:
        app = database.app
        ask_upstream_gates(context, app)
        models = {_node(s): s for s in specs if s.key in context.selected_asset_keys}
        tests = {_node(s): s for s in check_specs if s.key in context.selected_asset_check_keys}
        needed = {dep.asset_key for model in models.values() for dep in model.deps}
        for test in tests.values():
            needed |= {test.asset_key, *(dep.asset_key for dep in test.additional_deps)}
        with app.db.connection() as connection:
            nodes = {*models, *tests, *map(_node, _unbuilt(connection, every_model, needed))}
        # Any other job was started to rebuild them, or by a change to what they read.
        may_stand = context.run.job_name.startswith("daily")
        basis = Basis(app, map(_table, needed), [_table(each.key) for each in models.values()])
        stands = may_stand and basis.is_unchanged()
        if stands:
            results = _as_last_built(models, tests)
        else:
            results = app.once(dbt).build(sorted(map(_name, nodes)), dbt_variables(app))
        faults = []
        for node, result in results.items():
            if node in models and result.status == "success":
                key = models[node].key
                facts = describe_table(app, _table(key)) | ({"detail": _STANDS} if stands else {})
                yield dg.MaterializeResult(asset_key=key, metadata=facts)
            elif node not in tests and result.status != "success":
                faults.append(f"{_name(node)} was not built: {result.message or 'skipped'}")
        for node, result in results.items():
            if (spec := tests.get(node)) and result.status != "skipped":
                yield check_result(app, business, _table(spec.asset_key), _check(spec, result))
        if faults:
            raise dg.Failure("; ".join(faults))
        is_whole = len(tests) == len(check_specs)
        if may_stand and not stands and is_whole and _all_good(results.values()):
            basis.keep()

    return build


def _as_last_built(
    models: Mapping[str, dg.AssetSpec], tests: Iterable[str]
) -> dict[str, NodeResult]:
    """What dbt would answer again, upstream first."""
    nodes = {spec.key: node for node, spec in models.items()}
    order = TopologicalSorter(
        {spec.key: [dep.asset_key for dep in spec.deps] for spec in models.values()}
    )
    built = (nodes[key] for key in order.static_order() if key in nodes)
    results = dict.fromkeys(built, NodeResult("success", _STANDS, 0))
    return results | dict.fromkeys(tests, NodeResult("pass", _STANDS, 0))


def _all_good(results: Iterable[NodeResult]) -> bool:
    return all(each.status in ("success", "pass") for each in results)


def _name(node: str) -> str:
    """A node's id is KIND.PROJECT.NAME, and a test's ends in a hash."""
    return node.split(".")[2]
