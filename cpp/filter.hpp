// The extended Kalman filter and smoother, with sensitivities to a model's weights.
// A row costs O(S^3 + S^2 M + P M^2) for M free weights, so a log's cost is linear in its length.
//
// The model's `Flow` is made from the model, its weights and the number of free ones. It has:
//   linearise(control, state), after which these three hold:
//     reading(p); reading_slope(p), in the state; add_weight_slopes(p, slopes), in the weights
//   move(duration, state, transition, sensitivity): sets the transition, and moves the others on
//   rate(): the fastest at which errors have changed
#pragma once

#include <cstdint>

#include "equations.hpp"
#include "state_space.hpp"

namespace pata {

struct Log {
  Vector steps;     // (T,): the time from each row to the next, under that row's control
  Matrix readings;  // (T, P), NaN where missing
  Matrix controls;  // (T, K)
  Vector periods;   // (P,): of the readings that wrap around, and zero for the others
};

struct Noise {
  Vector readings;  // (P,) variances
  Vector states;    // (S,) variances per unit of time
};

// A Gaussian state, and how its mean depends on the free weights.
struct StateBelief {
  Vector mean;
  Matrix covariance;
  Matrix sensitivity;  // (S, M)
};

struct Filtered {
  double cost = 0.0;  // minus the log likelihood, less a constant
  double rate = 0.0;  // the fastest at which the state's errors changed
  // With J the derivatives of the predicted readings in the weights, e their errors and f their
  // variances: the sums of J J^T / f and of J e / f. J depends on the past alone, so a zero of the
  // second is a consistent estimate even though the gains' derivatives are left out.
  Matrix information;
  Vector score;
  StateBelief last;  // after the last row's readings and its step
  // With a path: the readings without noise, and the states, given the rows before each. Smoothing
  // gives them given all rows.
  Matrix mean, variance, states;
  Matrix slopes;  // with a path: J, (T P, M)
  // For each reading's noise and then each state's, (2, P + S): the squares that the data shows
  // and those that the model expects. The likelihood is stationary where they are equal.
  Matrix balance;
};

enum class Detail : std::int8_t { kCost, kPath, kSmoothed };

// The first `start.sensitivity.cols()` weights are free. A model is `Equations` or a `StateSpace`.
template <class Model>
Filtered run_filter(const Model& model, const VectorView& weights, const Log& log,
                    const Noise& noise, StateBelief start, Detail detail);

}  // namespace pata
