"""`gmm`: minus the log density under an equal mixture of the known tasks' embeddings."""

import numpy as np
import scipy

from pata.acquisition._situation import Candidates
from pata.acquisition._utility import Utility
from pata.support import Array


class MixtureSurprise(Utility):
    reason = "are least like the known tasks in the latent space"

    def scores(self, candidates: Candidates) -> Array:
        fitted, points = self.situation.fit.latent, self.situation.embeddings(candidates)
        components = list(zip(*fitted.embeddings, strict=True))
        usual = fitted.embeddings.covariance.mean(axis=0)
        components += [(mean, usual) for mean in fitted.centres(self.situation.unmeasured)]
        total = np.full(len(points), -np.inf)  # in logarithms, as the density would underflow
        for mean, covariance in components:
            chol = np.linalg.cholesky(covariance)
            white = scipy.linalg.solve_triangular(chol, (points - mean).T, lower=True)
            volume = np.log(np.diagonal(chol)).sum() + 0.5 * len(mean) * np.log(2 * np.pi)
            total = np.logaddexp(total, -0.5 * (white**2).sum(axis=0) - volume)
        return np.log(len(components)) - total
