// The mean paths of one task, for many control sequences at once. The embedding is already folded
// into the weights, so a step is a sum of Gaussian bumps over the state and the control alone.
#pragma once

#include <vector>

#include "panel.hpp"
#include "rollout.hpp"

namespace pata {

// Adds sum_i weights_i exp(-|scales o x - centres_i|^2 / 2) to one state's change.
struct Bumps {
  Index state = 0;
  Vector scales;   // (X,), for the inputs [features, controls] of `Dynamics`
  Matrix centres;  // (M, X), already scaled
  Vector weights;  // (M,)
};

class MeanDynamics {
 public:
  // The change of state is dynamics.change_offset + dynamics.change_scale o bumps.
  MeanDynamics(Dynamics dynamics, const std::vector<Bumps>& bumps);

  // The states after each step, (N, H * S), from starts (N, S) under scaled controls (N, H * K).
  [[nodiscard]] Matrix simulate(const MatrixView& starts, const MatrixView& controls,
                                Index steps) const;

  [[nodiscard]] Index states() const { return dynamics_.change_scale.size(); }
  [[nodiscard]] Index controls() const { return inputs_ - dynamics_.feature_scale.size(); }

 private:
  // Each row of `table` is [a centre, minus half its squared norm, its weight], to base two.
  struct Packed {
    Index state = 0;
    Vector scales;
    Matrix table;
  };

  void encode(const Matrix& states, const MatrixView& controls, Panel& x) const;
  static Row sum(const Packed& bumps, const Panel& x, Panel& scaled);

  Dynamics dynamics_;
  std::vector<Packed> bumps_;
  Index inputs_;
};

}  // namespace pata
