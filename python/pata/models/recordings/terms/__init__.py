"""Differential equations that are sums of terms from a library.

    ds/dt = exp(sum of gains) (sum over m of w_m term_m(s, control(t - delay))) + state noise
    reading = its own state + further terms + noise

The terms come from `_library.py`, and `_search.py` chooses them by their evidence.
"""
