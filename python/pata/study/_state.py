"""A study at one moment: all that its next choice depends on."""

from dataclasses import dataclass, replace

from pata.acquisition import Situation
from pata.models import Fit
from pata.study._fits import FitCache
from pata.study._ledger import Event, Ledger
from pata.study._setup import Setup
from pata.tasks import Family


@dataclass(frozen=True)
class State:
    setup: Setup
    ledger: Ledger
    fits: FitCache

    @property
    def family(self) -> Family:
        told = self.ledger.tasks
        return Family([t.data for t in told], [t.config for t in told], self.setup.space)

    def fit(self) -> Fit:
        return self.fits.fit(self.family)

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
            source=setup.candidates,
            seed=setup.seed,
            index=ledger.asks,
            family=self.family,
            told=table(told),
            unmeasured=table(ledger.pending + ledger.failed),
            barred=table(barred),
            given_probe=layout.conform_probe(setup.probe) if setup.probe and layout else None,
        )
