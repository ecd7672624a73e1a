"""Any sequence of calls leaves a study as three plain lists would have it."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import pata
from families import X, curve, pool

ROWS = pool(3).configs
ELSEWHERE = {"gain": 1.25, "shift": 0.125}
configs = st.sampled_from([*ROWS, ELSEWHERE])

pytestmark = pytest.mark.filterwarnings("ignore:.*was told as task")


class Campaign(RuleBasedStateMachine):
    @initialize(tactic=st.sampled_from(["rdn", "gscs", "sobol", "gsls"]), is_stored=st.booleans())
    def begin(self, tactic, is_stored):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name) / "study" if is_stored else None
        options = {"tactic": tactic, "model": pata.MetaGP(train_steps=1), "seed": 0}
        self.study = self.other = pata.Study(pool(3), path=self.path, **options)
        self.told, self.pending, self.failed, self.settled = [], [], [], []

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()

    @rule(count=st.integers(1, 4))
    def ask(self, count):
        taken = self.told + self.pending + self.failed + self.settled
        free = [row for row in ROWS if row not in taken]
        if count > len(free):
            with pytest.raises(pata.PataError, match="exhausted"):
                self.study.ask_batch(count)
            return
        for config in self.study.ask_batch(count):
            free.remove(config)
            self.pending.append(config)

    @rule(config=configs)
    def tell(self, config):
        self.study.tell(config, curve(config))
        self.end(config)
        self.told.append(config)

    @precondition(lambda self: self.pending)
    @rule(draws=st.data())
    def tell_what_the_rig_could_do(self, draws):
        asked = draws.draw(st.sampled_from(self.pending))
        self.study.tell(ELSEWHERE, curve(ELSEWHERE), asked=asked)
        self.pending.remove(asked)
        self.settled.append(asked)
        self.end(ELSEWHERE)
        self.told.append(ELSEWHERE)

    @precondition(lambda self: self.told)
    @rule(config=configs)
    def tell_bad_data(self, config):
        with pytest.raises(ValueError, match="the other tasks are"):
            self.study.tell(config, pata.Samples(X, X[:, None] * [1, 2]))

    @rule(config=configs, retry=st.booleans())
    def fail(self, config, retry):
        self.study.fail(config, retry=retry)
        self.end(config)
        self.failed += [] if retry else [config]

    @precondition(lambda self: self.path)
    @rule()
    def reopen(self):
        self.study, self.other = pata.Study.open(self.path), self.study

    @precondition(lambda self: self.path)
    @rule()
    def go_on_with_the_object_from_before(self):
        self.study, self.other = self.other, self.study

    @invariant()
    def is_whole(self):
        assert [task.config for task in self.study.tasks] == self.told
        assert all((data.y == curve(config).y).all() for config, data in self.study.tasks)
        assert (self.study.pending, self.study.failed) == (self.pending, self.failed)

    def end(self, config):
        self.pending = [other for other in self.pending if other != config]
        self.failed = [other for other in self.failed if other != config]


TestCampaign = Campaign.TestCase
TestCampaign.settings = settings(
    derandomize=True, deadline=None, database=None, max_examples=30, stateful_step_count=20
)
