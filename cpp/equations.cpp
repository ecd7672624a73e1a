#include "equations.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "small_products.hpp"

namespace pata {
namespace {

constexpr double kLargestTurn = 0.6;  // of the fastest mode in one Runge-Kutta step, in radians
constexpr double kMostSubsteps = 24.0;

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

EquationFlow::EquationFlow(const Equations& equations, const VectorView& weights, Index free)
    : equations_(&equations),
      field_(equations, weights),
      free_(free),
      readings_(equations.readings),
      by_weight_(weights.size()),
      by_state_(equations.readings + equations.states(), equations.states()),
      rates_(equations.states(), equations.states()),
      half_(rates_.rows(), rates_.cols()),
      scratch_(rates_.rows(), rates_.cols()),
      wide_(equations.states(), free) {}

void EquationFlow::linearise(const VectorView& control, const Vector& state) {
  const Index readings = equations_->readings;
  field_.hold(control);
  readings_ = state.head(readings) + field_.rows(state).head(readings);
  field_.differentiate(by_state_, by_weight_);
  by_state_.topLeftCorner(readings, readings).diagonal().array() += 1.0;
}

void EquationFlow::add_weight_slopes(Index row, double* slopes) const {
  for (Index t = 0; t < free_; ++t) {
    slopes[t] += equations_->terms[t].row == row ? by_weight_[t] : 0.0;
  }
}

void EquationFlow::move(double duration, Vector& state, Matrix& transition, Matrix& sensitivity) {
  const Index size = state.size();
  transition.setIdentity();
  rates_ = by_state_.bottomRows(size);
  multiply(rates_, rates_, scratch_);
  const double rate = std::sqrt(scratch_.cwiseAbs().rowwise().sum().maxCoeff());
  rate_ = std::max(rate_, rate);
  const double wanted = std::ceil(duration * std::max(rate, 1e-9) / kLargestTurn);
  const auto substeps = static_cast<Index>(wanted < kMostSubsteps ? wanted : kMostSubsteps);
  for (Index substep = 0; substep < substeps; ++substep) {
    const double step = duration / static_cast<double>(substeps);
    field_.advance(state, step, &by_state_, &by_weight_);
    rates_ = (0.5 * step) * by_state_.bottomRows(size);
    half_ = rates_ / 3.0;
    for (const double order : {2.0, 1.0}) {
      half_.diagonal().array() += 1.0;
      multiply(rates_, half_, scratch_);
      half_ = scratch_ / order;
    }
    half_.diagonal().array() += 1.0;
    multiply(half_, transition, scratch_);
    multiply(half_, scratch_, transition);
    multiply(half_, sensitivity, wide_);
    for (Index t = 0; t < free_; ++t) {
      if (const Index row = equations_->terms[t].row - equations_->readings; row >= 0) {
        wide_(row, t) += step * by_weight_[t];
      }
    }
    multiply(half_, wide_, sensitivity);
  }
}

}  // namespace pata
