"""An import-linter contract: features are independent, but for what each says it `requires`."""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output

from graphlore.catalog import CATALOG

PACKAGE = "graphlore.features"


class Requires(Contract):
    def check(self, graph, verbose):
        requires = {feature.name: set(feature.requires) for feature in CATALOG.features}
        faults = [fault for name in requires for fault in _faults(graph, name, requires[name])]
        try:
            TopologicalSorter(requires).prepare()
        except CycleError as error:
            faults.append(f"these require each other: {' <- '.join(error.args[1])}")
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault)


def _faults(graph, name, required):
    used = set()
    for module in sorted(graph.find_descendants(f"{PACKAGE}.{name}")):
        for imported in sorted(graph.find_modules_directly_imported_by(module)):
            if imported.startswith(f"{PACKAGE}.") and (other := imported.split(".")[2]) != name:
                used.add(other)
                if other not in required:
                    yield f"{module} imports {imported}, but {name} does not require {other}"
    for other in sorted(required - used):
        yield f"{name} requires {other}, but imports nothing of it"
