"""Which class reads a kind of data."""

from pata.tables._roles import Roles
from pata.tables.kinds._kind import TableKind
from pata.tables.kinds._recordings import RecordingTable
from pata.tables.kinds._samples import OutcomeTable, SamplesTable
from pata.tables.kinds._trajectories import TrajectoryTable
from pata.tasks import Kind

KINDS: dict[type[Kind], type[TableKind]] = {
    own.kind: own for own in (OutcomeTable, SamplesTable, TrajectoryTable, RecordingTable)
}


def kind_for(roles: Roles) -> type[TableKind]:
    if roles.outputs:
        return SamplesTable if roles.inputs else OutcomeTable
    return next(own for own in KINDS.values() if getattr(roles, own.role_names[1]))
