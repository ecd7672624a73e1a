"""A family of curves or surfaces. Each output has a model of its own, which stacks candidates.

Two are GPs over the configuration u, the input x and the task, with a learned amplitude a(x):

    k = constant + k₁(x) + trend(x) + same u and x
        + a(x) a(x') [k₂(u) (1 + k₃(x)) + linear(u) k₃(x) + same task (1 + k₄(x))]

One lets u shift and stretch x, and the other bends the output's scale. The third candidate is
y(u, x) = mean(x) + sum over j of s_j(u) mode_j(x), whose scores s_j follow the GP of
`core/_configuration_gp.py`. Extra trees, the average curve and a pooled GP enter as means, with
the first GP's covariance. `_contest.py` weighs them on held-out tasks, without and with some of
their points.
"""
