from pata.gp._core_baseline import *  # noqa: F403
