// Open-loop trajectories of a GP that predicts state differences.
#pragma once

#include <utility>
#include <vector>

#include "gains.hpp"

namespace pata {

// How S states become the GP's first inputs, and its outputs the next states. The inputs are
//   [(features - feature_offset) / feature_scale, controls, context],
// where the features are the states with each angle replaced by its sine, then the cosines.
struct Dynamics {
  std::vector<Index> angles;
  Vector feature_offset;  // (S + angles)
  Vector feature_scale;
  Vector change_offset;  // (S,): next state = state + change_offset + change_scale * f
  Vector change_scale;
  Gains gains;  // between those inputs and changes, and the GP
  // (first, count) of states whose norm is one, such as a quaternion. Each step restores it.
  std::vector<std::pair<Index, Index>> unit_vectors;
};

// One row per context and step, context by context.
struct Rollouts {
  Matrix inputs;     // the GP's mean input at each step
  Marginals labels;  // f at each step, without noise; moment matching only
  Marginals states;  // after each step, with noise; moment matching only
};

// controls is (T, K), already scaled; contexts is (n, C): the inputs that stay constant.
// Each step feeds back the posterior mean alone.
Matrix mean_rollout(const Posterior& posterior, const Dynamics& dynamics, const VectorView& start,
                    const MatrixView& controls, const MatrixView& contexts);

// Carries a joint Gaussian over state and context, which starts with the (C, C) covariance given.
// Keeping the context in it makes an uncertain embedding err the same way at every step.
Rollouts moment_rollout(const Posterior& posterior, const Dynamics& dynamics,
                        const VectorView& start, const MatrixView& controls,
                        const MatrixView& contexts, const MatrixView& context_covariance);

}  // namespace pata
