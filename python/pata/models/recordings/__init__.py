"""A family of recordings: differential equations whose weights follow the configuration.

    ds/dt = exp(sum of gains) (sum over m of w_m term_m(s, control(t - delay))) + state noise
    reading = its own state + further terms + noise
    w_m(u) ~ GP(0, k_m), a sum of the parts in `_weights.py`

The terms come from the library in `_terms.py`, and `_search.py` chooses them by their evidence. An
extended Kalman filter in the core gives the likelihood of a log, and its Gauss-Newton quadratic
in the weights. Those quadratics and the GP prior give a Laplace posterior over all the systems.
Forecasts are stacked with those of ARX, in `_rival.py`.
"""
