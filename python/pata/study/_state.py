"""A study at one moment: all that its next choice depends on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pata.acquisition import Situation
from pata.goals import Beliefs, Standing
from pata.models import Fit
from pata.study._fits import FitCache
from pata.study._ledger import Event, Ledger
from pata.study._setup import Setup
from pata.support import InputError
from pata.tasks import Config, Family, Notations, schema_of


@dataclass(frozen=True)
class State:
    setup: Setup
    ledger: Ledger
    fits: FitCache

    @property
    def family(self) -> Family:
        """A table's tasks may have no configurations."""
        tasks, space = self.ledger.tasks, self.setup.space
        if not schema_of(space).parameters:
            return Family([t.data for t in tasks], None, None)
        return Family([t.data for t in tasks], [t.config for t in tasks], space)

    @property
    def notations(self) -> Notations:
        return Notations.of_study(self.ledger.changes)

    def fit(self) -> Fit:
        return self.fits.fit(self.family, self.ledger.revision)

    def latent_fit(self) -> Fit:
        """For the tactics that work on embeddings."""
        return self.fits.latent_fit(self.family, self.ledger.revision)

    def standing(self, *, of_runs: bool = False) -> Standing:
        """With the goals, judged by what was told alone. See `Beliefs.are_of_runs`."""
        if not self.setup.goal:
            raise InputError("the study has no goal; give it one, such as goal=pata.Maximize()")
        situation = replace(self, ledger=replace(self.ledger, pending=[], failed=[])).situation()
        return Standing(Beliefs(self.setup.goal, replace(situation, fitted=self.fit()), of_runs))

    def predictions(self, configs: Sequence[Config], *, of_runs: bool = False) -> list[Config]:
        """Each configuration, followed by what is predicted for the goals."""
        columns = self.standing(of_runs=of_runs).columns(self.setup.domain.schema.table(configs))
        return [c | {n: float(v[row]) for n, v in columns.items()} for row, c in enumerate(configs)]

    def after(self, event: Event) -> "State":
        """The state that would follow. The study itself does not change."""
        return replace(self, ledger=self.ledger.after([event]))

    def situation(self) -> Situation:
        setup, ledger, table = self.setup, self.ledger, self.setup.domain.schema.table
        layout = ledger.layout
        told = [task.config for task in ledger.tasks] + ledger.settled
        barred = ledger.failed if setup.replicates else told + ledger.pending + ledger.failed
        return Situation(
            domain=setup.domain,
            whole_domain=(setup.whole_domain or setup.domain).without_bounds(ledger.unbounded),
            source=setup.candidates,
            seed=setup.seed or 0,
            index=ledger.asks,
            family=self.family,
            told=table(told),
            unmeasured=table(ledger.pending + ledger.failed),
            pending=table(ledger.pending),
            barred=table(barred),
            given_probe=layout.conform_probe(setup.probe) if setup.probe and layout else None,
        )
