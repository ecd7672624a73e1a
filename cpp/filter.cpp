#include "filter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "parallel.hpp"
#include "small_products.hpp"

namespace pata {
namespace {

constexpr double kGlitch = 6.0;  // standard deviations, past which an error's cost is linear
constexpr double kLargestVariance = 1e8;
constexpr double kForgotten = 1e-5;  // of the readings' noise, for a state's variance
constexpr Index kBatch = 192;

// middle <- outer * middle * outer^T, for a symmetric middle.
void sandwich(const Matrix& outer, Matrix& middle, Matrix& scratch) {
  multiply(outer, middle, scratch);
  middle = scratch.transpose();
  multiply(outer, middle, scratch);
  middle = 0.5 * (scratch + scratch.transpose());
}

// What the backward pass needs of each row, in one block of memory.
struct Trace {
  Trace(Index rows, Index states, Index readings)
      : covariances(rows * states, states),
        transitions(rows * states, states),
        slopes(rows * readings, states),
        gains(rows * readings, states),
        errors(Matrix::Zero(rows, readings)),
        precisions(Matrix::Zero(rows, readings)) {}

  Matrix covariances;         // before the row's readings
  Matrix transitions;         // to the next row
  Matrix slopes, gains;       // of each reading
  Matrix errors, precisions;  // zero where it is missing
};

// Later rows have nothing to add to the earlier ones.
Index rows_up_to_last_reading(const Log& log) {
  Index rows = log.readings.rows();
  while (rows > 1 && log.readings.row(rows - 1).array().isNaN().all()) {
    --rows;
  }
  return rows;
}

template <class Model>
class Filter {
 public:
  Filter(const Model& model, const VectorView& weights, const Log& log, const Noise& noise,
         StateBelief start, Detail detail)
      : log_(log),
        noise_(noise),
        flow_(model, weights, start.sensitivity.cols()),
        now_(std::move(start)),
        size_(model.states()),
        free_(now_.sensitivity.cols()),
        readings_(model.readings),
        traced_(detail == Detail::kSmoothed ? rows_up_to_last_reading(log) : 0),
        trace_(traced_ + 1, size_, readings_),
        keeps_path_(detail != Detail::kCost),
        is_noiseless_((noise.states.array() == 0.0).all()),
        predicted_(size_),
        spread_(size_),
        whole_(size_, size_),
        scratch_(size_, size_),
        batch_(kBatch, free_ + 1),
        gram_(Matrix::Zero(free_ + 1, free_ + 1)) {}

  Filtered run() {
    const Index rows = log_.readings.rows();
    const Index kept = keeps_path_ ? rows : 0;
    result_.mean.setZero(kept, readings_);
    result_.variance.setZero(kept, readings_);
    result_.states.setZero(kept, size_);
    result_.slopes.setZero(kept * readings_, free_);
    for (Index row = 0; row < rows && std::isfinite(result_.cost); ++row) {
      if (row % 1024 == 0) {
        checkpoint();
      }
      observe(row, std::min(row, traced_));
      move(log_.steps[row], std::min(row, traced_));
    }
    flush();
    if (!now_.mean.allFinite() || !gram_.allFinite() || !std::isfinite(result_.cost)) {
      result_.cost = std::numeric_limits<double>::infinity();
    } else if (traced_ > 0) {
      smooth();
    }
    result_.information =
        gram_.topLeftCorner(free_, free_).template selfadjointView<Eigen::Upper>();
    result_.score = gram_.col(free_).head(free_);
    result_.rate = flow_.rate();
    result_.last = std::move(now_);
    return std::move(result_);
  }

 private:
  // One reading at a time, all linearised at the predicted state.
  void observe(Index row, Index slot) {
    predicted_ = now_.mean;
    if (slot < traced_) {
      trace_.covariances.middleRows(slot * size_, size_) = now_.covariance;
    }
    flow_.linearise(log_.controls.row(row).transpose(), predicted_);
    if (keeps_path_) {
      keep(row);
    }
    for (Index p = 0; p < readings_; ++p) {
      auto slope = trace_.slopes.row((slot * readings_) + p);
      auto gain = trace_.gains.row((slot * readings_) + p);
      slope = flow_.reading_slope(p);
      gain.setZero();
      if (std::isnan(log_.readings(row, p))) {
        continue;
      }
      double error = log_.readings(row, p) - flow_.reading(p) - slope.dot(now_.mean - predicted_);
      error = log_.periods[p] > 0.0 ? std::remainder(error, log_.periods[p]) : error;
      if (!is_certain_) {
        add_product(gain.data(), slope.data(), now_.covariance);
      }
      double variance = std::max(gain.dot(slope), 0.0) + noise_.readings[p];
      const double excess = std::max(std::abs(error) / (kGlitch * std::sqrt(variance)), 1.0);
      result_.cost +=
          0.5 * (std::log(variance) + (error * error / (variance * excess) * (2.0 - 1.0 / excess)));
      variance *= excess;
      gain /= variance;
      now_.mean += error * gain.transpose();
      for (Index i = 0; i < size_ && !is_certain_; ++i) {
        add_scaled(now_.covariance.row(i).data(), -variance * gain[i], gain.data(), size_);
      }
      trace_.errors(slot, p) = error;
      trace_.precisions(slot, p) = 1.0 / variance;
      if (free_ > 0) {
        add_sensitivity(slot, p);
      }
    }
  }

  void keep(Index row) {
    result_.states.row(row) = predicted_.transpose();
    for (Index p = 0; p < readings_; ++p) {
      const auto slope = flow_.reading_slope(p);
      result_.mean(row, p) = flow_.reading(p);
      if (!is_certain_) {
        spread_.setZero();
        add_product(spread_.data(), slope.data(), now_.covariance);
        result_.variance(row, p) = std::max(slope.dot(spread_), 0.0);
      }
      add_reading_slopes(p, result_.slopes.row((row * readings_) + p).data());
    }
  }

  void add_reading_slopes(Index p, double* slopes) const {
    flow_.add_weight_slopes(p, slopes);
    add_product(slopes, flow_.reading_slope(p).data(), now_.sensitivity);
  }

  void add_sensitivity(Index slot, Index p) {
    auto entry = batch_.row(filled_);
    entry.setZero();
    add_reading_slopes(p, entry.data());
    for (Index i = 0; i < size_ && !is_certain_; ++i) {
      const double gain = trace_.gains((slot * readings_) + p, i);
      add_scaled(now_.sensitivity.row(i).data(), -gain, entry.data(), free_);
    }
    entry[free_] = trace_.errors(slot, p);
    entry *= std::sqrt(trace_.precisions(slot, p));
    if (++filled_ == kBatch) {
      flush();
    }
  }

  void flush() {
    if (filled_ > 0) {
      gram_.template selfadjointView<Eigen::Upper>().rankUpdate(
          batch_.topRows(filled_).transpose());
    }
    filled_ = 0;
  }

  void move(double duration, Index slot) {
    flow_.move(duration, now_.mean, whole_, now_.sensitivity);
    if (slot < traced_) {
      trace_.transitions.middleRows(slot * size_, size_) = whole_;
    }
    if (is_certain_) {
      return;
    }
    sandwich(whole_, now_.covariance, scratch_);
    for (Index j = 0; j < size_; ++j) {  // A disturbance acts half way through the step.
      whole_(j, j) += 1.0;
      for (Index i = 0; i < size_ && noise_.states[j] > 0.0; ++i) {
        if (whole_(i, j) != 0.0) {
          now_.covariance.row(i) +=
              (0.25 * duration * noise_.states[j] * whole_(i, j)) * whole_.col(j).transpose();
        }
      }
    }
    const double largest = now_.covariance.diagonal().maxCoeff();
    if (largest > kLargestVariance) {
      now_.covariance *= kLargestVariance / largest;
    }
    // Once the start is forgotten, the filter is a plain simulation.
    is_certain_ = is_noiseless_ && largest < kForgotten * noise_.readings.minCoeff();
    now_.covariance = (now_.covariance.array().abs() < (is_certain_ ? kLargestVariance : 1e-100))
                          .select(0.0, now_.covariance);  // Subnormal numbers are slow.
  }

  // The modified Bryson-Frazier recursion: `pull` and `stiffness` are the gradient and the
  // curvature of the later readings' log likelihood in the state. It inverts no matrix.
  void smooth() {
    Vector pull = Vector::Zero(size_);
    Vector column(size_);
    Vector other(size_);
    Matrix stiffness = Matrix::Zero(size_, size_);
    result_.balance.setZero(2, readings_ + size_);
    for (Index row = traced_ - 1; row >= 0; --row) {
      whole_ = trace_.transitions.middleRows(row * size_, size_).transpose();
      for (Index j = 0; j < size_; ++j) {
        column = whole_.row(j).transpose();
        column[j] += 1.0;
        const double weight = 0.25 * log_.steps[row] * noise_.states[j];
        result_.balance(0, readings_ + j) += weight * std::pow(column.dot(pull), 2);
        result_.balance(1, readings_ + j) += weight * column.dot(stiffness.lazyProduct(column));
      }
      column = whole_.lazyProduct(pull);
      pull = column;
      sandwich(whole_, stiffness, scratch_);
      for (Index p = readings_ - 1; p >= 0; --p) {
        const auto slope = trace_.slopes.row((row * readings_) + p);
        const auto gain = trace_.gains.row((row * readings_) + p);
        column = stiffness.lazyProduct(gain.transpose());
        const double surprise =
            (trace_.errors(row, p) * trace_.precisions(row, p)) - gain.dot(pull);
        const double expected = trace_.precisions(row, p) + gain.dot(column);
        result_.balance(0, p) += noise_.readings[p] * surprise * surprise;
        result_.balance(1, p) += noise_.readings[p] * expected;
        pull += surprise * slope.transpose();
        for (Index i = 0; i < size_; ++i) {
          stiffness.row(i) +=
              ((expected * slope[i]) - column[i]) * slope - slope[i] * column.transpose();
        }
      }
      const auto covariance = trace_.covariances.middleRows(row * size_, size_);
      for (Index p = 0; p < readings_; ++p) {
        const auto slope = trace_.slopes.row((row * readings_) + p);
        column = covariance.lazyProduct(slope.transpose());
        other = stiffness.lazyProduct(column);
        result_.mean(row, p) += column.dot(pull);
        result_.variance(row, p) = std::max(slope.dot(column) - column.dot(other), 0.0);
      }
      result_.states.row(row) += covariance.lazyProduct(pull).transpose();
    }
  }

  const Log& log_;
  const Noise& noise_;
  typename Model::Flow flow_;
  StateBelief now_;
  Index size_, free_, readings_;
  Index traced_;  // rows; the trace's last slot serves all others
  Trace trace_;
  bool keeps_path_, is_noiseless_;
  bool is_certain_ = false;
  Vector predicted_, spread_;
  Matrix whole_, scratch_;
  Matrix batch_, gram_;  // of the whitened rows [J, e]
  Index filled_ = 0;
  Filtered result_;
};

}  // namespace

template <class Model>
Filtered run_filter(const Model& model, const VectorView& weights, const Log& log,
                    const Noise& noise, StateBelief start, Detail detail) {
  return Filter<Model>(model, weights, log, noise, std::move(start), detail).run();
}

template Filtered run_filter(const Equations&, const VectorView&, const Log&, const Noise&,
                             StateBelief, Detail);
template Filtered run_filter(const StateSpace&, const VectorView&, const Log&, const Noise&,
                             StateBelief, Detail);

}  // namespace pata
