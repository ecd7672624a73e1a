// Many paths of the same model at once, a panel's width of them in the vector registers.
#pragma once

#include "equations.hpp"
#include "state_space.hpp"

namespace pata {

// Each step is a run of pieces: piece j lasts durations[j], under the control sources[j].
// `ends` has the number of pieces up to the end of each step.
struct Schedule {
  std::vector<double> durations;
  std::vector<Index> sources;
  std::vector<Index> ends;
};

// The readings after each step, (N, steps * P), from starts (N, S) under controls
// (N, sources * K). Each piece is one step of the classical Runge-Kutta method for `Equations`, and
// one step of a `StateSpace`, or none if its duration is zero.
template <class Model>
Matrix integrate(const Model& model, const VectorView& weights, const MatrixView& starts,
                 const MatrixView& controls, const Schedule& schedule);

}  // namespace pata
