"""Compares what was traced with what the assets declare, and says what to add where."""

from collections import defaultdict
from typing import NamedTuple

from assets.tables import BOOKKEEPING, FEEDBACK, WRITES, key, listed
from resources.app import owners_of_clients
from viska_pipeline.definitions.build import build_definitions

# Adapters that reach no vendor, or only through the browser.
_LOCAL = (".dbt", ".documents.reader", ".local_folder", ".portal")


class Gap(NamedTuple):
    step: str
    table: str
    field: str
    name: str
    why: str

    def __str__(self):
        place = "its" if self.field == "uses" else f'Table "{self.table}"\'s'
        return f'The step "{self.step}" {self.why}: add {self.name} to {place} {self.field}=.'


class _Graph:
    """A step is one node, since it starts only once all its inputs are there."""

    def __init__(self, steps):
        self.node = {asset: step.op.name for step in steps for asset in step.keys}
        self.parents = defaultdict(set)
        for spec in (spec for step in steps for spec in step.specs):
            for dep in spec.deps:
                self.link(spec.key, dep.asset_key)

    def link(self, asset, upstream):
        self.parents[self.node[asset]].add(self.node.get(upstream, upstream))

    def is_below(self, asset, other):
        reached, new = set(), {self.node.get(asset)}
        while new:
            reached |= new
            new = {parent for node in new for parent in self.parents[node]} - reached
        return self.node[other] in reached


def _name(asset):
    return ".".join(asset.path)


def list_steps(app):
    nodes = app.once(build_definitions).resolve_asset_graph().asset_nodes
    steps = {n.assets_def.op.name: n.assets_def for n in nodes if n.is_materializable}
    return [steps[name] for name in sorted(steps)]


def _own(steps):
    """dbt finds its own lineage. A backup reads every table, and must wait for none."""
    others = (step for step in steps if step.op.name != "backups")
    return [step for step in others if not any("dbt" in spec.kinds for spec in step.specs)]


def find_untraced(app, steps, used):
    """A handler that only refused or waited has not shown what it uses."""
    with app.db.connection() as connection:
        done = {
            kind for (kind,) in connection.execute("SELECT kind FROM inbox WHERE status = 'done'")
        }
    kinds = [kind for kind in app.kinds if kind not in done or f"arrivals/{kind}" not in used]
    idle = [s for s in _own(steps) if not any(asset.to_user_string() in used for asset in s.keys)]
    for what in (*(f'kind "{k}"' for k in kinds), *(f'step "{s.op.name}"' for s in idle)):
        yield f"The {what} was not traced: give it a part in the demo or tests/lineage/encore.py."


def find_gaps(app, steps, used, views):
    graph = _Graph(steps)
    for step in _own(steps):
        yield from _table_gaps(step, graph, used, views)
        yield from _resource_gaps(step, owners_of_clients(app), used)


def _uses(step, used, what):
    """What the step and its handlers used, each with the table that is likeliest to need it."""
    specs, found = list(step.specs), {}
    users = [(d.asset_key, s) for s in specs for d in s.deps if d.asset_key.path[0] == "arrivals"]
    for user, spec in [*users, *((spec.key, specs[0]) for spec in specs)]:
        for name in used.get(user.to_user_string(), {}).get(what, ()):
            found.setdefault(name, spec.key)
    return dict(sorted(found.items(), key=str))


def _table_gaps(step, graph, used, views):
    def declared(heading):
        return {_name(asset) for spec in step.specs for asset in listed(spec, heading)}

    def gap(table, field, name, why):
        return Gap(step.op.name, _name(table), field, f'"{name}"', f"{why} {name}")

    first = next(iter(step.specs)).key
    own = {*map(_name, step.keys), *BOOKKEEPING}
    writes = {n: table for n, table in _uses(step, used, "writes").items() if n not in own}
    for name, table in writes.items():
        if name not in declared(WRITES):
            yield gap(table, "writes", name, "writes")
    for name in sorted(declared(FEEDBACK)):
        if not graph.is_below(key(name), first):
            yield gap(first, "reads", name, "calls feedback what can be a dependency,")

    reads = _uses(step, used, "reads")
    known = {*map(_name, step.dependency_keys), *declared(FEEDBACK)} - own
    # A view that is declared, or is about to be, answers for whatever lies under it.
    covered = {under for view in {*known, *reads} - own for under in views.get(view, ())}
    for name in sorted(reads.keys() - own - known - covered):
        over = (spec.key for spec in step.specs if name in views.get(_name(spec.key), ()))
        table = next(over, reads[name])
        if not graph.is_below(key(name), table):
            graph.link(table, key(name))
            yield gap(table, "reads", name, "reads")
        elif name not in {*writes, *declared(WRITES)}:
            yield gap(table, "feedback", name, "reads, from downstream,")


def _resource_gaps(step, owners, used):
    """A step cannot reach what it does not declare, but its handlers are also called elsewhere."""
    needed = _uses(step, used, "files")
    for (make, module), table in _uses(step, used, "clients").items():
        if make in owners:
            needed[owners[make]] = table
        elif module.startswith("viska_pipeline.adapters.") and not module.endswith(_LOCAL):
            new = f"a new Resource in resources/, with clients = ({make.__name__},),"
            yield Gap(step.op.name, _name(table), "uses", new, f"calls {module}")
    for kind, table in needed.items():
        if kind.key() not in step.required_resource_keys:
            name = f"{kind.__module__}.{kind.__name__}"
            yield Gap(step.op.name, _name(table), "uses", name, "reaches a resource")
