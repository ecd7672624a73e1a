#include "equations.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace pata {
namespace {

std::pair<double, double> value_and_slope(Curve curve, double x) {
  const double near = std::clamp(x, -kReach, kReach);
  switch (curve) {
    case Curve::kBounded:
      return {near, near == x ? 1.0 : 0.0};
    case Curve::kSine:
      return {std::sin(x), std::cos(x)};
    case Curve::kTanh: {
      const double value = std::tanh(x);
      return {value, 1.0 - (value * value)};
    }
    case Curve::kSignedSquare:
      return {x * std::abs(near), near == x ? 2.0 * std::abs(x) : kReach};
    case Curve::kBump: {
      const double value = std::exp(-0.5 * x * x);
      return {value, -x * value};
    }
    default:
      return {x, 1.0};
  }
}

}  // namespace

Field::Field(const Equations& equations, const VectorView& weights)
    : equations_(&equations),
      weights_(weights),
      point_(Vector::Zero(equations.ridges.cols())),
      values_(equations.ridges.rows()),
      slopes_(equations.ridges.rows()),
      products_(weights.size()),
      gains_(equations.readings + equations.states()),
      scaled_(gains_.size()),
      rows_(gains_.size()),
      stage_(equations.states()),
      change_(equations.states()),
      by_atom_(gains_.size(), values_.size()) {}

const Vector& Field::rows(const Vector& state) {
  const Equations& model = *equations_;
  std::copy(state.begin(), state.end(), point_.begin() + model.controls);
  for (Index a = 0; a < values_.size(); ++a) {
    double x = model.offsets[a];
    for (Index d = 0; d < point_.size(); ++d) {
      x += model.ridges(a, d) * point_[d];
    }
    std::tie(values_[a], slopes_[a]) = value_and_slope(model.curves[a], x);
  }
  gains_.setZero();
  scaled_.setZero();
  rows_.setZero();
  for (Index t = 0; t < weights_.size(); ++t) {
    const auto& [row, role, atoms] = model.terms[t];
    products_[t] = values_[atoms[0]] * values_[atoms[1]] * values_[atoms[2]];
    Vector& sums = role == Role::kGain ? gains_ : role == Role::kScaled ? scaled_ : rows_;
    sums[row] += weights_[t] * products_[t];
  }
  for (Index row = 0; row < rows_.size(); ++row) {
    const double gain = std::clamp(gains_[row], -kLargestGain, kLargestGain);
    gains_[row] = gain == 0.0 ? 1.0 : std::exp(gain);
    scaled_[row] *= gains_[row];
    rows_[row] += scaled_[row];
  }
  return rows_;
}

void Field::differentiate(Matrix& by_state, Vector& by_weight) {
  const Equations& model = *equations_;
  by_atom_.setZero();
  for (Index t = 0; t < weights_.size(); ++t) {
    const auto& [row, role, atoms] = model.terms[t];
    const double outer = role == Role::kGain     ? scaled_[row]
                         : role == Role::kScaled ? gains_[row]
                                                 : 1.0;
    by_weight[t] = outer * products_[t];
    if (const double factor = outer * weights_[t]; factor != 0.0) {
      by_atom_(row, atoms[0]) += factor * values_[atoms[1]] * values_[atoms[2]];
      by_atom_(row, atoms[1]) += factor * values_[atoms[0]] * values_[atoms[2]];
      by_atom_(row, atoms[2]) += factor * values_[atoms[0]] * values_[atoms[1]];
    }
  }
  by_state.setZero();
  for (Index row = 0; row < rows_.size(); ++row) {
    for (Index a = 0; a < values_.size(); ++a) {
      if (const double factor = by_atom_(row, a) * slopes_[a]; factor != 0.0) {
        for (Index s = 0; s < by_state.cols(); ++s) {
          by_state(row, s) += factor * model.ridges(a, model.controls + s);
        }
      }
    }
  }
}

void Field::advance(Vector& state, double step, Matrix* by_state, Vector* by_weight) {
  const Index size = state.size();
  change_ = rows(state).tail(size);
  stage_ = state + 0.5 * step * change_;
  change_ += 2.0 * rows(stage_).tail(size);
  stage_ = state + 0.5 * step * rows_.tail(size);
  change_ += 2.0 * rows(stage_).tail(size);
  if (by_state != nullptr) {
    differentiate(*by_state, *by_weight);
  }
  stage_ = state + step * rows_.tail(size);
  change_ += rows(stage_).tail(size);
  state = (state + (step / 6.0) * change_).cwiseMax(-kLargestState).cwiseMin(kLargestState);
}

}  // namespace pata
