#include "filter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "parallel.hpp"

namespace pata {
namespace {

constexpr double kLargestTurn = 0.6;  // of the fastest mode in one Runge-Kutta step, in radians
constexpr double kMostSubsteps = 24.0;
constexpr double kGlitch = 6.0;  // standard deviations, past which an error's cost is linear
constexpr double kLargestVariance = 1e8;
constexpr Index kBatch = 128;

// target <- left * right. Loops beat Eigen's products at these sizes.
void multiply(const Matrix& left, const Matrix& right, Matrix& target) {
  target.setZero();
  for (Index i = 0; i < left.rows(); ++i) {
    double* out = target.data() + (i * right.cols());
    for (Index k = 0; k < left.cols(); ++k) {
      const double* in = right.data() + (k * right.cols());
      for (Index j = 0, end = right.cols(); j < end; ++j) {
        out[j] += left(i, k) * in[j];
      }
    }
  }
}

// middle <- outer * middle * outer^T, for a symmetric middle.
void sandwich(const Matrix& outer, Matrix& middle, Matrix& scratch) {
  multiply(outer, middle, scratch);
  for (Index i = 0; i < outer.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      double total = 0.0;
      for (Index k = 0; k < outer.rows(); ++k) {
        total += scratch(i, k) * outer(j, k);
      }
      middle(i, j) = middle(j, i) = total;
    }
  }
}

// What the backward pass needs of each row, in one block of memory.
struct Trace {
  Trace(Index rows, Index states, Index readings)
      : means(rows, states),
        covariances(rows * states, states),
        transitions(rows * states, states),
        slopes(rows * readings, states),
        gains(rows * readings, states),
        errors(Matrix::Zero(rows, readings)),
        precisions(Matrix::Zero(rows, readings)) {}

  Matrix means, covariances;  // before the row's readings
  Matrix transitions;         // to the next row
  Matrix slopes, gains;       // of each reading
  Matrix errors, precisions;  // zero where it is missing
};

class Filter {
 public:
  Filter(const Equations& equations, const VectorView& weights, const Log& log, const Noise& noise,
         StateBelief start, bool smooths)
      : model_(equations),
        log_(log),
        noise_(noise),
        field_(equations, weights),
        now_(std::move(start)),
        size_(equations.states()),
        free_(now_.sensitivity.cols()),
        readings_(equations.readings),
        trace_(smooths ? log.readings.rows() : 1, size_, readings_),
        smooths_(smooths),
        by_state_(readings_ + size_, size_),
        by_weight_(weights.size()),
        rates_(size_, size_),
        half_(size_, size_),
        whole_(size_, size_),
        scratch_(size_, size_),
        wide_(size_, free_),
        batch_(kBatch, free_ + 1),
        gram_(Matrix::Zero(free_ + 1, free_ + 1)) {}

  Filtered run() {
    const Index rows = log_.readings.rows();
    result_.mean.resize(smooths_ ? rows : 1, readings_);
    for (Index row = 0; row < rows && std::isfinite(result_.cost); ++row) {
      if (row % 1024 == 0) {
        checkpoint();
      }
      field_.hold(log_.controls.row(row).transpose());
      observe(row, smooths_ ? row : 0);
      move(log_.steps[row], smooths_ ? row : 0);
    }
    flush();
    if (!now_.mean.allFinite() || !gram_.allFinite() || !std::isfinite(result_.cost)) {
      result_.cost = std::numeric_limits<double>::infinity();
    } else if (smooths_) {
      smooth();
    }
    result_.information = gram_.topLeftCorner(free_, free_);
    result_.score = gram_.col(free_).head(free_);
    result_.last = std::move(now_);
    return std::move(result_);
  }

 private:
  // One reading at a time, all linearised at the predicted state.
  void observe(Index row, Index slot) {
    trace_.means.row(slot) = now_.mean.transpose();
    trace_.covariances.middleRows(slot * size_, size_) = now_.covariance;
    result_.mean.row(slot) = now_.mean.head(readings_) + field_.rows(now_.mean).head(readings_);
    field_.differentiate(by_state_, by_weight_);
    for (Index p = 0; p < readings_; ++p) {
      auto slope = trace_.slopes.row((slot * readings_) + p);
      auto gain = trace_.gains.row((slot * readings_) + p);
      slope = by_state_.row(p);
      slope[p] += 1.0;
      gain.setZero();
      if (std::isnan(log_.readings(row, p))) {
        continue;
      }
      double error = log_.readings(row, p) - result_.mean(slot, p) -
                     slope.dot(now_.mean.transpose() - trace_.means.row(slot));
      error = log_.periods[p] > 0.0 ? std::remainder(error, log_.periods[p]) : error;
      gain = slope.lazyProduct(now_.covariance);
      double variance = std::max(gain.dot(slope), 0.0) + noise_.readings[p];
      const double excess = std::max(std::abs(error) / (kGlitch * std::sqrt(variance)), 1.0);
      result_.cost +=
          0.5 * (std::log(variance) + (error * error / (variance * excess) * (2.0 - 1.0 / excess)));
      variance *= excess;
      gain /= variance;
      now_.mean += error * gain.transpose();
      for (Index i = 0; i < size_; ++i) {
        now_.covariance.row(i) -= (variance * gain[i]) * gain;
      }
      trace_.errors(slot, p) = error;
      trace_.precisions(slot, p) = 1.0 / variance;
      if (free_ > 0) {
        add_sensitivity(slot, p);
      }
    }
  }

  void add_sensitivity(Index slot, Index p) {
    auto entry = batch_.row(filled_);
    entry.setZero();
    for (Index t = 0; t < free_; ++t) {
      entry[t] = model_.terms[t].row == p ? by_weight_[t] : 0.0;
    }
    const Index place = (slot * readings_) + p;
    for (Index i = 0; i < size_; ++i) {
      entry.head(free_) += trace_.slopes(place, i) * now_.sensitivity.row(i);
    }
    for (Index i = 0; i < size_; ++i) {
      now_.sensitivity.row(i) -= trace_.gains(place, i) * entry.head(free_);
    }
    entry[free_] = trace_.errors(slot, p);
    entry *= std::sqrt(trace_.precisions(slot, p));
    if (++filled_ == kBatch) {
      flush();
    }
  }

  void flush() {
    gram_.noalias() += batch_.topRows(filled_).transpose() * batch_.topRows(filled_);
    filled_ = 0;
  }

  // Errors move through exp(step F / 2) twice, with F the Jacobian at the middle of the step.
  void move(double duration, Index slot) {
    whole_.setIdentity();
    rates_ = by_state_.bottomRows(size_);
    multiply(rates_, rates_, scratch_);
    const double rate = std::sqrt(scratch_.cwiseAbs().rowwise().sum().maxCoeff());
    result_.rate = std::max(result_.rate, rate);
    const double wanted = std::ceil(duration * std::max(rate, 1e-9) / kLargestTurn);
    const auto substeps = static_cast<Index>(wanted < kMostSubsteps ? wanted : kMostSubsteps);
    for (Index substep = 0; substep < substeps; ++substep) {
      const double step = duration / static_cast<double>(substeps);
      field_.advance(now_.mean, step, &by_state_, &by_weight_);
      rates_ = (0.5 * step) * by_state_.bottomRows(size_);
      half_ = rates_ / 3.0;
      for (const double order : {2.0, 1.0}) {
        half_.diagonal().array() += 1.0;
        multiply(rates_, half_, scratch_);
        half_ = scratch_ / order;
      }
      half_.diagonal().array() += 1.0;
      multiply(half_, whole_, scratch_);
      multiply(half_, scratch_, whole_);
      multiply(half_, now_.sensitivity, wide_);
      for (Index t = 0; t < free_; ++t) {
        if (const Index state = model_.terms[t].row - readings_; state >= 0) {
          wide_(state, t) += step * by_weight_[t];
        }
      }
      multiply(half_, wide_, now_.sensitivity);
    }
    trace_.transitions.middleRows(slot * size_, size_) = whole_;
    sandwich(whole_, now_.covariance, scratch_);
    for (Index j = 0; j < size_; ++j) {  // A disturbance acts half way through the step.
      whole_(j, j) += 1.0;
      for (Index i = 0; i < size_ && noise_.states[j] > 0.0; ++i) {
        now_.covariance.row(i) +=
            (0.25 * duration * noise_.states[j] * whole_(i, j)) * whole_.col(j).transpose();
      }
    }
    if (const double largest = now_.covariance.diagonal().maxCoeff(); largest > kLargestVariance) {
      now_.covariance *= kLargestVariance / largest;
    }
  }

  // The modified Bryson-Frazier recursion: `pull` and `stiffness` are the gradient and the
  // curvature of the later readings' log likelihood in the state. It inverts no matrix.
  void smooth() {
    Vector pull = Vector::Zero(size_);
    Vector column(size_);
    Vector other(size_);
    Matrix stiffness = Matrix::Zero(size_, size_);
    result_.balance.setZero(2, readings_ + size_);
    result_.variance.resizeLike(result_.mean);
    for (Index row = log_.readings.rows() - 1; row >= 0; --row) {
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
      if (row == 0) {
        result_.first = trace_.means.row(0).transpose() + covariance.lazyProduct(pull);
      }
    }
  }

  const Equations& model_;
  const Log& log_;
  const Noise& noise_;
  Field field_;
  StateBelief now_;
  Index size_, free_, readings_;
  Trace trace_;
  bool smooths_;
  Matrix by_state_;
  Vector by_weight_;
  Matrix rates_, half_, whole_, scratch_, wide_;
  Matrix batch_, gram_;  // of the whitened rows [J, e]
  Index filled_ = 0;
  Filtered result_;
};

}  // namespace

Filtered run_filter(const Equations& equations, const VectorView& weights, const Log& log,
                    const Noise& noise, StateBelief start, bool smooths) {
  return Filter(equations, weights, log, noise, std::move(start), smooths).run();
}

}  // namespace pata
