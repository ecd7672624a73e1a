// Differential equations that are sums of products of ridge functions, with readings.
//   row = exp(its gain terms) * (its scaled terms) + (its plain terms),  term = weight a_i a_j a_k
//   atom a = curve(ridge . [controls, states] + offset)
// The first P rows are added to the first P states to give the readings. The next S are the
// states' rates of change.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "types.hpp"

namespace pata {

// In standard deviations of the data. Past it nonlinear terms stop growing, so nothing blows up in
// finite time.
constexpr double kReach = 6.0;
constexpr double kLargestGain = 8.0;
constexpr double kLargestState = 1e6;

enum class Curve : std::int8_t { kLine, kBounded, kSine, kTanh, kSignedSquare, kBump, kCount };

enum class Role : std::int8_t { kScaled, kGain, kPlain, kCount };

struct Monomial {
  Index row = 0;
  Role role = Role::kScaled;
  std::array<Index, 3> atoms{};
};

class EquationFlow;

struct Equations {
  using Flow = EquationFlow;

  Index readings = 0;
  Index controls = 0;
  std::vector<Curve> curves;
  Matrix ridges;  // (atoms, controls + states)
  Vector offsets;
  std::vector<Monomial> terms;

  [[nodiscard]] Index states() const { return ridges.cols() - controls; }
};

// Equations with their weights, and room to evaluate them. Each thread needs its own.
class Field {
 public:
  Field(const Equations& equations, const VectorView& weights);

  void hold(const VectorView& control) { point_.head(control.size()) = control; }
  // All P + S rows at this state. They last until the next call.
  const Vector& rows(const Vector& state);
  // At the latest state: the rows' derivatives in the state, (P + S, S), and the derivative of
  // each term's row in its weight.
  void differentiate(Matrix& by_state, Vector& by_weight);
  // One step of the classical Runge-Kutta method. Any derivatives are those at its middle.
  void advance(Vector& state, double step, Matrix* by_state = nullptr, Vector* by_weight = nullptr);

 private:
  const Equations* equations_;
  Vector weights_, point_, values_, slopes_, products_, gains_, scaled_, rows_, stage_, change_;
  Matrix by_atom_;
};

// How a state and its errors move under `Equations`. filter.hpp says what a flow does.
class EquationFlow {
 public:
  EquationFlow(const Equations& equations, const VectorView& weights, Index free);

  void linearise(const VectorView& control, const Vector& state);
  [[nodiscard]] double reading(Index p) const { return readings_[p]; }
  [[nodiscard]] auto reading_slope(Index p) const { return by_state_.row(p); }
  void add_weight_slopes(Index row, double* slopes) const;
  [[nodiscard]] double rate() const { return rate_; }
  // Errors move through exp(step F / 2) twice, with F the Jacobian at the middle of the step.
  void move(double duration, Vector& state, Matrix& transition, Matrix& sensitivity);

 private:
  const Equations* equations_;
  Field field_;
  Index free_;
  double rate_ = 0.0;
  Vector readings_, by_weight_;
  Matrix by_state_, rates_, half_, scratch_, wide_;
};

}  // namespace pata
