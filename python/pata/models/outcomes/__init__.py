"""A family whose runs give plain numbers. Each output y has a model of its own:

    y(u) = sum over k of w_k m_k(u) + error

The candidates m_k are the GP of `core/_configuration_gp.py`, extra trees and the average. Their
weights, and a factor on the error's variance, come from `core/_competition.py`. The GP supplies
the covariance. Where it has data on the very configuration, the others' weights fade out.
"""
