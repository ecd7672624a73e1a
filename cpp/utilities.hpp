// What observing a point would teach. Every result is (points, E); higher is better.
// With n^2 the noise variance, z = f(x) - mean(x) is the surprise.
#pragma once

#include <optional>

#include "posterior.hpp"

namespace pata {

// The distribution of f at each point, where the input is itself uncertain. Without it the
// surprise is N(0, v(x)).
using Labels = std::optional<Marginals>;

// |g|_p E|z|^p, with g = [B k(Z, x); -1] / (v(x) + n^2). 2 M^2 flops a point and output.
Matrix expected_model_change(const Posterior& posterior, const MatrixView& x, double power,
                             const Labels& labels);

// (mean_r |c(r, x)|^p)^(1/p) / (v(x) + n^2) E|z|^p. M^2 + 2 M R flops.
Matrix expected_output_change(const Posterior& posterior, const MatrixView& x,
                              const MatrixView& reference, double power, const Labels& labels);

// The mean fall of v(r) on observing each run of `group` consecutive points X at once:
// mean_r w_r c(r, X) (c(X, X) + n^2 I)^-1 c(X, r). One row per group. The weights w are (R, E),
// and default to one.
Matrix variance_reduction(const Posterior& posterior, const MatrixView& x,
                          const MatrixView& reference, Index group,
                          const std::optional<Matrix>& weights);

// log((v(x) + n^2) / the prior's noisy variance at x given all other rows of x) / 2.
// Exact for rank 0, in O(n^3); otherwise through `rank` landmarks, in O(n rank^2).
Matrix mutual_information(const Posterior& posterior, const MatrixView& x, Index rank);

}  // namespace pata
