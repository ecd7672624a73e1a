// Scaling laws: a task's embedding h multiplies the GP's inputs x and its outputs.
//   y = exp(B^T h) o f([exp(A^T h) o x, h]),   with h clamped to [-limit, limit] in the exponents
#pragma once

#include <vector>

#include "moments.hpp"

namespace pata {

// A point is [x, h, anything else]. Without rows, nothing is scaled.
struct Gains {
  Matrix of_inputs;   // A: (Q, X)
  Matrix of_outputs;  // B: (Q, E)
  double limit = 0.0;

  [[nodiscard]] bool is_empty() const { return of_inputs.rows() == 0; }
  // Turns `point` into the GP's input, and returns the factors of the outputs.
  [[nodiscard]] Vector apply(Eigen::Ref<Vector> point, Index outputs) const;
};

struct ScaledMoments {
  Moments moments;  // of y without noise, with the slope in the point as it was given
  Vector input;     // the GP's mean input
  Vector factors;   // of the outputs
};

// `match_batch`, with the factors linearised in h. It is exact where h is certain.
std::vector<ScaledMoments> match_scaled(const Posterior& posterior, const Gains& gains,
                                        const std::vector<Gaussian>& points, Pairs pairs);

// Means and variances alone, for points that share one (D, D) covariance.
Marginals predict_uncertain(const Posterior& posterior, const Gains& gains, const MatrixView& means,
                            const MatrixView& covariance);

}  // namespace pata
