"""Which gates stand above each asset, read from the asset graph."""

from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import TopologicalSorter

import dagster as dg

from viska_pipeline.bootstrap.app import App

# Arrivals that can say "do not contact me". No gate keeps one of them waiting.
PROTECTIVE_KINDS = ("dnc", "wrong-number", "inbound-text", "couriernet", "crm-notice", "cutover")
_PROTECTIVE = {dg.AssetKey(["arrivals", kind]) for kind in PROTECTIVE_KINDS}
# The sweep fetches the opt-outs that no webhook brought.
_SWEEP = dg.AssetKey("crm_sweeps")
# They tell the operator that a gate is shut.
_WATCHING_GROUPS = ("health", "platform")


@dataclass(frozen=True)
class GateMap:
    parents: dict[dg.AssetKey, set[dg.AssetKey]]
    ungated: set[dg.AssetKey]
    """Their steps ask no gate, and pass on none but their own."""
    gates: list[dg.AssetCheckSpec]
    """Upstream first, so that the first to fail is the cause."""

    def ancestors(
        self, keys: Iterable[dg.AssetKey], stop_at: Iterable[dg.AssetKey] = ()
    ) -> set[dg.AssetKey]:
        found: set[dg.AssetKey] = set()
        edge, stops = set(keys), set(stop_at)
        while edge := {up for key in edge - stops for up in self.parents.get(key, ())} - found:
            found |= edge
        return found

    def above(self, keys: Iterable[dg.AssetKey]) -> list[dg.AssetCheckSpec]:
        """Leaves out the gates of `keys` themselves: their step may be what mends them."""
        own = set(keys)
        upstream = self.ancestors(own, self.ungated) - own
        return [gate for gate in self.gates if gate.asset_key in upstream]


# The graph's shape follows from the businesses alone, so a process reads it once.
_MAPS: dict[tuple[str, ...], GateMap] = {}


def map_of(app: App) -> GateMap | None:
    return _MAPS.get(tuple(app.settings.businesses))


def map_gates(app: App, definitions: dg.Definitions) -> dg.Definitions:
    """Called as the definitions are built: a step's own job shows it only part of the graph."""
    declared = [*(definitions.assets or ()), *(definitions.asset_checks or ())]
    steps = [each for each in declared if isinstance(each, dg.AssetsDefinition)]
    parents = {s.key: {dep.asset_key for dep in s.deps} for step in steps for s in step.specs}
    ungated = {key for step in steps if _is_ungated(step) for key in step.keys}
    order = list(TopologicalSorter({k: sorted(v) for k, v in parents.items()}).static_order())
    gates = [spec for step in steps for spec in step.check_specs if spec.blocking]
    gates.sort(key=lambda gate: order.index(gate.asset_key))
    _MAPS[tuple(app.settings.businesses)] = GateMap(parents, ungated, gates)
    return definitions


def _is_ungated(step: dg.AssetsDefinition) -> bool:
    return any(
        spec.key == _SWEEP
        or spec.group_name in _WATCHING_GROUPS
        or any(dep.asset_key in _PROTECTIVE for dep in spec.deps)
        for spec in step.specs
    )
