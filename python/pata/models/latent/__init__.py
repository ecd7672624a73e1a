"""The latent GP of Kaddour's *Probabilistic Active Task Acquisition*, with gains.

    h = 2 warp(u) - 1 + residual,  residual ~ N(0, diagonal)
    y = exp(h B) * (f([exp(h A) * x, h]) + noise),  f ~ GP(0, a sum of squared exponentials)

For a trajectory, x is the state and the control, and y is the change of state. `training/` finds
the hyper-parameters and the fitted tasks' embeddings h. All else predicts, in NumPy and the core.
"""
