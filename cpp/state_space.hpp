// A state-space model in discrete time: a linear map, and beside it one layer of tanh units.
//   x = [controls, states, 1]        rows = outer [x, tanh(inner x)]
// The first P rows are the readings, and the next S the states' changes over one step.
#pragma once

#include <vector>

#include "types.hpp"

namespace pata {

// A weight adds `scale` times itself there. The rows of `inner` count on from those of `outer`.
struct Entry {
  Index row = 0;
  Index column = 0;
  double scale = 1.0;
};

class StateSpaceFlow;

struct StateSpace {
  using Flow = StateSpaceFlow;

  Index readings = 0;
  Index controls = 0;
  Index order = 0;
  Index units = 0;
  std::vector<Entry> terms;  // All other entries are zero.

  [[nodiscard]] Index states() const { return order; }
  [[nodiscard]] Index inputs() const { return controls + order + 1; }
  // `outer` over `inner`, (P + S + units, inputs + units).
  [[nodiscard]] Matrix matrix(const VectorView& weights) const;
};

// A model with its weights, and room to evaluate it. filter.hpp says what a flow does.
class StateSpaceFlow {
 public:
  StateSpaceFlow(const StateSpace& model, const VectorView& weights, Index free);

  void linearise(const VectorView& control, const Vector& state);
  [[nodiscard]] double reading(Index p) const { return rows_[p]; }
  [[nodiscard]] auto reading_slope(Index p) const { return by_state_.row(p); }
  void add_weight_slopes(Index row, double* slopes) const;
  [[nodiscard]] static double rate() { return 0.0; }
  // One step, or none if the duration is zero.
  void move(double duration, Vector& state, Matrix& transition, Matrix& sensitivity);

 private:
  // Entries of the free weights that follow each other in one row.
  struct Stretch {
    Index weight, column, length;
    double scale;
  };

  const StateSpace* model_;
  Index outputs_;
  Matrix matrix_;
  std::vector<std::vector<Stretch>> stretches_;  // of each row
  Vector point_, rows_;
  Matrix by_unit_;  // the rows' derivatives in the units' arguments
  Matrix by_state_, moved_;
};

}  // namespace pata
