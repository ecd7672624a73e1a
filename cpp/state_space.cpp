#include "state_space.hpp"

#include <cmath>

#include "equations.hpp"
#include "small_products.hpp"

namespace pata {

Matrix StateSpace::matrix(const VectorView& weights) const {
  Matrix result = Matrix::Zero(readings + order + units, inputs() + units);
  for (Index t = 0; t < weights.size(); ++t) {
    result(terms[t].row, terms[t].column) += terms[t].scale * weights[t];
  }
  return result;
}

StateSpaceFlow::StateSpaceFlow(const StateSpace& model, const VectorView& weights, Index free)
    : model_(&model),
      outputs_(model.readings + model.order),
      matrix_(model.matrix(weights)),
      stretches_(matrix_.rows()),
      point_(Vector::Ones(matrix_.cols())),
      rows_(outputs_),
      by_unit_(outputs_, model.units),
      by_state_(matrix_.block(0, model.controls, outputs_, model.order)),
      moved_(model.order, free) {
  for (Index t = 0; t < free; ++t) {
    const auto [row, column, scale] = model.terms[t];
    auto& own = stretches_[row];
    if (own.empty() || own.back().weight + own.back().length != t ||
        own.back().column + own.back().length != column || own.back().scale != scale) {
      own.push_back({t, column, 0, scale});
    }
    ++own.back().length;
  }
}

void StateSpaceFlow::linearise(const VectorView& control, const Vector& state) {
  const StateSpace& model = *model_;
  const Index inputs = model.inputs();
  point_.head(model.controls) = control;
  point_.segment(model.controls, model.order) = state;
  if (model.units > 0) {
    by_state_ = matrix_.block(0, model.controls, outputs_, model.order);
  }
  for (Index unit = 0; unit < model.units; ++unit) {
    const auto inner = matrix_.row(outputs_ + unit).head(inputs);
    const double value = 1.0 - (2.0 / (std::exp(2.0 * inner.dot(point_.head(inputs))) + 1.0));
    point_[inputs + unit] = value;
    for (Index row = 0; row < outputs_; ++row) {
      by_unit_(row, unit) = (1.0 - (value * value)) * matrix_(row, inputs + unit);
      add_scaled(by_state_.row(row).data(), by_unit_(row, unit), inner.data() + model.controls,
                 model.order);
    }
  }
  rows_ = matrix_.topRows(outputs_).lazyProduct(point_);
}

void StateSpaceFlow::add_weight_slopes(Index row, double* slopes) const {
  const auto add = [&](Index source, double factor) {
    for (const auto& [weight, column, length, scale] : stretches_[source]) {
      add_scaled(slopes + weight, factor * scale, point_.data() + column, length);
    }
  };
  add(row, 1.0);
  for (Index unit = 0; unit < model_->units; ++unit) {
    add(outputs_ + unit, by_unit_(row, unit));
  }
}

void StateSpaceFlow::move(double duration, Vector& state, Matrix& transition, Matrix& sensitivity) {
  const StateSpace& model = *model_;
  transition.setIdentity();
  if (duration == 0.0) {
    return;
  }
  if (state != point_.segment(model.controls, model.order)) {  // Readings have corrected it.
    linearise(point_.head(model.controls), state);
  }
  transition += by_state_.bottomRows(model.order);
  state = (state + rows_.tail(model.order)).cwiseMax(-kLargestState).cwiseMin(kLargestState);
  if (sensitivity.cols() > 0) {
    multiply(transition, sensitivity, moved_);
    for (Index s = 0; s < model.order; ++s) {
      add_weight_slopes(model.readings + s, moved_.row(s).data());
    }
    sensitivity.swap(moved_);
  }
}

}  // namespace pata
