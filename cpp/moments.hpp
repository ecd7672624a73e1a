// The mean and covariance of f(x) for a Gaussian input x ~ N(m, Sigma).
#pragma once

#include <cstdint>
#include <vector>

#include "posterior.hpp"

namespace pata {

struct Gaussian {
  Vector mean;
  Matrix covariance;  // may be singular or zero
};

struct Moments {
  Vector mean;        // (E,)
  Matrix covariance;  // (E, E), without noise
  Matrix slope;       // (D, E): the expected gradient, so that cov(x, f) = Sigma slope
};

// Skipping the covariances between outputs saves E - 1 parts in E of the work.
enum class Pairs : std::uint8_t { kAll, kVariancesOnly };

// Builds what `match_batch` needs, in parallel. Call it once before threads share the posterior.
void prepare_moments(const Posterior& posterior);
double moment_flops(const Posterior& posterior, Pairs pairs);

// Up to kWidth inputs, which share one triangular solve.
std::vector<Moments> match_batch(const Posterior& posterior, const std::vector<Gaussian>& inputs,
                                 Pairs pairs);

struct MatchedMoments {
  Matrix mean;        // (n, E)
  Matrix covariance;  // (n, E * E)
  Matrix cross;       // (n, D * E)
};

// covariances is (n, D * D).
MatchedMoments moment_match(const Posterior& posterior, const MatrixView& means,
                            const MatrixView& covariances);

}  // namespace pata
