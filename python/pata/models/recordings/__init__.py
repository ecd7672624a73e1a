"""A family of recordings: equations whose weights follow the configuration.

    state' = f(state, control(t - delay); w) + state noise
    reading = g(state, control(t - delay); w) + noise
    w_m(u) ~ GP(0, k_m), a sum of the parts in `_weights.py`

f and g have one of two forms: `terms` from a library, or a general `state_space` model. For either,
an extended Kalman filter in the core gives the likelihood of a log, and its Gauss-Newton quadratic
in the weights. Those quadratics and the GP prior give a Laplace posterior over all the systems.
The forms and ARX compete in `_contest.py`, and `_ensemble.py` stacks their forecasts.
"""
