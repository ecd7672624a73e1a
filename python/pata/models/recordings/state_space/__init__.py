"""A general state-space model in discrete time, as in Schoukens and Ljung's *Nonlinear System
Identification: A User-Oriented Road Map*.

    x = [control(t - delay), state, 1]
    [reading, change of state] = outer [x, tanh(inner x)]
    what is measured = reading + an offset that wanders + noise

A subspace method gives a linear start, Levenberg-Marquardt steps on the simulation error refine
it, and the tanh units are then added with no effect at first. `_search.py` chooses the order.
"""
