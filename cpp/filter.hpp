// The extended Kalman filter and smoother of `Equations`, with sensitivities to their weights.
// A row costs O(S^3 + S^2 M + P M^2) for M free weights, so a log's cost is linear in its length.
#pragma once

#include "equations.hpp"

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
  // With smoothing: the readings without noise, and the first state, given all readings.
  Matrix mean, variance;
  Vector first;
  // For each reading's noise and then each state's, (2, P + S): the squares that the data shows
  // and those that the model expects. The likelihood is stationary where they are equal.
  Matrix balance;
};

// The first `start.sensitivity.cols()` weights are free.
Filtered run_filter(const Equations& equations, const VectorView& weights, const Log& log,
                    const Noise& noise, StateBelief start, bool smooths);

}  // namespace pata
