"""Small synthetic families of tasks, whose truth is known."""

import numpy as np
from scipy.integrate import odeint

import pata

SPACE = pata.Space({"gain": (1.0, 3.0), "shift": (-1.0, 1.0)})
CONFIGS = [
    {"gain": gain, "shift": shift}
    for gain, shift in [(1, -1), (3, 1), (1, 1), (3, -1), (2, 0), (1.5, 0.6), (2.6, -0.4)]
]
UNSEEN = {"gain": 2.4, "shift": 0.5}
X = np.linspace(0, 2, 9)
CONTROLS = np.random.default_rng(0).uniform(-1, 1, (10, 1))


def truth(config, x=X):
    return config["gain"] * np.sin(1.5 * x) + config["shift"] * x


def curve(config, x=X):
    return pata.Samples(x, truth(config, x))


def swing(config, controls=CONTROLS, start=(0.5, 0.0)):
    """A damped pendulum. The state is its angle and its speed."""
    states = [np.array(start)]
    for force in np.sum(controls, axis=1):
        angle, speed = states[-1]
        pull = force + 0.5 * config["shift"] - config["gain"] * np.sin(angle) - 0.2 * speed
        speed = speed + 0.3 * pull
        states.append(np.array([angle + 0.3 * speed, speed]))
    return pata.Trajectory(states, controls, angles=[0])


def pool(side=4):
    gains, shifts = np.linspace(1, 3, side).tolist(), np.linspace(-1, 1, side).tolist()
    return pata.Pool([{"gain": gain, "shift": shift} for gain in gains for shift in shifts])


def unit(configs):
    return np.array([[(c["gain"] - 1) / 2, (c["shift"] + 1) / 2] for c in configs])


def fit(family=curve, configs=CONFIGS, **options):
    return pata.MetaGP(**options).fit([family(c) for c in configs], configs, space=SPACE)


def started(tactic="auto", *, space=SPACE, family=curve, told=3, seed=0, **options):
    study = pata.Study(space, tactic=tactic, seed=seed, **options)
    for config in CONFIGS[:told]:
        study.tell(config, family(config))
    return study


def drive(study, rounds, family=curve):
    """Ask, measure and tell. Returns the picks."""
    picks = []
    for _ in range(rounds):
        picks.append(study.ask())
        study.tell(picks[-1], family(picks[-1]))
    return picks


def rmse(found, expected):
    return np.sqrt(np.mean((np.ravel(found) - np.ravel(expected)) ** 2))


def logged(config, seed=0, *, noise=0.01, delay=0, jitter=0.0, rows=70, rub=0.0):
    """The pendulum in continuous time, of which only the angle is read. Also the true angle."""
    rng = np.random.default_rng(seed)
    times = (0.15 * rng.uniform(1 - jitter, 1 + jitter, rows)).cumsum()
    force = rng.uniform(-1, 1, rows).repeat(5)[:rows]
    states = [np.zeros(2)]
    for step, u in zip(np.diff(times), np.append(np.zeros(delay), force), strict=False):

        def rates(s, _, u=u):
            drag = (0.6 + 0.3 * config["shift"]) * s[1] + rub * np.tanh(4 * s[1])
            return s[1], 2 * u - 2 * config["gain"] * np.sin(s[0]) - drag

        states.append(odeint(rates, states[-1], [0, step])[1])
    angle = np.array(states)[:, :1]
    return pata.Recording(times, rng.normal(angle, noise), force, angles=[0]), angle


def log_of(config):
    return logged(config, int(1000 * (config["gain"] + 3 * config["shift"] + 5)))[0]


def first_readings(log, given=20):
    readings = np.where(np.arange(len(log))[:, None] < given, log.readings, np.nan)
    return pata.Recording(log.times, readings, log.controls, angles=log.angles)


# What the fixtures of saved models record, for each family.
PREDICTIONS = {
    "curves": lambda task: task.predict(X[::4]),
    "outcomes": lambda task: task.predict(),
    "recordings": lambda task: [
        part[::20] for part in task.predict(first_readings(log_of(UNSEEN)))
    ],
    "latent": lambda task: task.rollout([0.5, 0], CONTROLS[:2]),
}
