"""Moment matching and rollouts on batches, in NumPy or in PyTorch: `xp` is either module."""

from typing import Any

import numpy as np

from shapes import Array


class MomentPeer:
    """With `stable`, it uses expm1, which fitted models need; without, the quicker exp."""

    def __init__(
        self,
        xp: Any,
        x: Array,
        y: Array,
        variances: Array,
        inverse_lengthscales: Array,
        noise: Array,
        *,
        stable: bool,
    ) -> None:
        self.xp, self.stable = xp, stable
        gaps = (x[:, None] - x) ** 2
        grams = (
            variances[..., None, None]
            * np.exp(-0.5 * np.einsum("ijd,etd->etij", gaps, inverse_lengthscales**2))
        ).sum(axis=1)
        inverse = np.linalg.inv(np.linalg.cholesky(grams + noise[:, None, None] * np.eye(len(x))))
        weights = np.einsum("eki,ek->ei", inverse, np.einsum("ekj,je->ek", inverse, y))
        pair_weights = weights[:, :, None] * weights[:, None] - inverse.transpose(0, 2, 1) @ inverse
        self.x, self.inverse, self.weights, self.pair_weights, self.precisions, self.noise = (
            xp.asarray(np.array(a))
            for a in (x, inverse, weights, pair_weights, inverse_lengthscales**2, noise)
        )
        self.variances, self.eye = variances.tolist(), xp.asarray(np.eye(x.shape[1]))

    def match(self, means: Any, covs: Any, batch: int) -> tuple[Any, Any, Any]:
        """The mean, the covariance and the expected gradient."""
        starts = range(0, len(means), batch)
        parts = [self._match(means[i : i + batch], covs[i : i + batch]) for i in starts]
        mean, cov, slope = (self.xp.concatenate(part) for part in zip(*parts, strict=True))
        return mean, cov, slope

    def _match(self, means: Any, covs: Any) -> tuple[Any, Any, Any]:
        xp, gaps, outputs = self.xp, self.x - means[:, None], len(self.variances)
        cov = xp.zeros((len(means), outputs, outputs), dtype=means.dtype)
        terms: list[list[Any]] = []
        mean, slope = [], []
        for a, variances in enumerate(self.variances):
            terms.append([])
            total, pull = 0, 0
            for variance, precision in zip(variances, self.precisions[a], strict=True):
                widened = self.eye + covs * precision
                w, u, logdet = (
                    xp.linalg.solve(widened, covs),
                    gaps * precision,
                    xp.linalg.slogdet(widened)[1],
                )
                gradient = u - (u @ w) * precision
                q = variance * xp.exp(-0.5 * ((gradient * gaps).sum(-1) + logdet[:, None]))
                terms[a].append((precision, w, u, q, logdet))
                total, pull = total + q, pull + ((q * self.weights[a])[:, None] @ gradient)[:, 0]
            mean.append(total @ self.weights[a])
            slope.append(pull)
            cov[:, a, a] = sum(variances) - ((total @ self.inverse[a].T) ** 2).sum(-1)
        for a in range(outputs if abs(covs).max() > 0 else 0):
            for b in range(a + 1):
                for i, left in enumerate(terms[a]):
                    for j, right in enumerate(terms[b][: i + 1] if a == b else terms[b]):
                        cov[:, a, b] += (1 + (a == b and i != j)) * self._pair(
                            covs, a, left, b, right
                        )
                cov[:, b, a] = cov[:, a, b]
        return xp.stack(mean, -1), cov, xp.stack(slope, -1)

    def _pair(self, covs: Any, a: int, left: Any, b: int, right: Any) -> Any:
        xp, (pa, wa, u, qa, la), (pb, wb, v, qb, lb) = self.xp, left, right
        widened = self.eye + covs * (pa + pb)
        w = xp.linalg.solve(widened, covs)
        constant = (xp.linalg.slogdet(widened)[1] - la - lb)[:, None, None]
        own_u = -0.5 * ((u @ (wa * pb @ w) * u).sum(-1)[..., None] + constant)
        own_v = -0.5 * (v @ (wb * pa @ w) * v).sum(-1)[..., None]
        one = xp.ones_like(own_u)
        c = xp.concatenate([u @ w, own_u, one], -1) @ xp.concatenate([v, one, own_v], -1).mT
        (xp.expm1 if self.stable else xp.exp)(c, out=c)
        if a == b:
            c *= self.pair_weights[a]
            ones = 0 if self.stable else (qa @ self.pair_weights[a] * qb).sum(-1)
        else:
            qa, qb = qa * self.weights[a], qb * self.weights[b]
            ones = 0 if self.stable else qa.sum(-1) * qb.sum(-1)
        return ((qa[:, None] @ c)[:, 0] * qb).sum(-1) - ones

    def cartpole_rollout(
        self, scaling: Any, gains: Any, controls: Array, embeddings: Array, batch: int
    ) -> tuple[Array, Array]:
        """The states' means and variances, (candidates, steps, 4), from rest."""
        count = len(embeddings)
        mean, cov = np.zeros((count, 4)), np.zeros((count, 4, 4))
        stretch = np.exp(embeddings @ gains.of_inputs)
        scale, means, variances = scaling.x_scale[:5] / stretch[:, :5], [], []
        change = scaling.y_scale * np.exp(embeddings @ gains.of_outputs)
        for control in controls:
            angle, spread = mean[:, 1], cov[:, 1, 1]
            sine, cosine = np.exp(-spread / 2) * np.sin(angle), np.exp(-spread / 2) * np.cos(angle)
            slope = np.tile(np.eye(4, 5), (count, 1, 1))
            slope[:, 1, 1], slope[:, 1, 4] = cosine, -sine
            cross = cov @ slope
            inner = slope.mT @ cross
            half, decay = -np.expm1(-spread) / 2, np.exp(-spread)
            inner[:, 1, 1] = half * (1 + decay * np.cos(2 * angle))
            inner[:, 4, 4] = half * (1 - decay * np.cos(2 * angle))
            inner[:, 1, 4] = inner[:, 4, 1] = -half * decay * np.sin(2 * angle)
            features = np.column_stack([mean[:, 0], sine, mean[:, 2:], cosine])
            inputs = np.column_stack(
                [(features - scaling.x_offset[:5]) / scale, control * stretch[:, 5:], embeddings]
            )
            covs = np.zeros((count, inputs.shape[1], inputs.shape[1]))
            covs[:, :5, :5] = inner / (scale[:, :, None] * scale[:, None])
            step, step_cov, gradient = map(
                np.asarray, self.match(self.xp.asarray(inputs), self.xp.asarray(covs), batch)
            )
            shared = cross / scale[:, None] @ gradient[:, :5] * change[:, None]
            mean = mean + scaling.y_offset + change * step
            cov = (
                cov
                + (step_cov + np.diag(self.noise)) * change[:, :, None] * change[:, None]
                + shared
                + shared.mT
            )
            means.append(mean)
            variances.append(np.einsum("nii->ni", cov))
        return np.stack(means, axis=1), np.stack(variances, axis=1)
