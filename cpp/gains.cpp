#include "gains.hpp"

#include <cmath>

#include "parallel.hpp"

namespace pata {
namespace {

// d(exponents) / d(point), (D, columns). A clamped coordinate has no slope.
Matrix exponent_slopes(const Gains& gains, const Matrix& exponents, const Vector& point) {
  Matrix slopes = Matrix::Zero(point.size(), exponents.cols());
  const Index first = gains.of_inputs.cols();
  for (Index q = 0; q < exponents.rows(); ++q) {
    if (std::abs(point[first + q]) < gains.limit) {
      slopes.row(first + q) = exponents.row(q);
    }
  }
  return slopes;
}

Vector factors_at(const Gains& gains, const Matrix& exponents, const VectorView& point) {
  const Vector clamped = point.segment(gains.of_inputs.cols(), exponents.rows())
                             .cwiseMax(-gains.limit)
                             .cwiseMin(gains.limit);
  return exponents.transpose().lazyProduct(clamped).array().exp();
}

// d(GP's input) / d(point), one row for each coordinate of the point.
Matrix input_slopes(const Gains& gains, const Vector& point, const Vector& input) {
  const Index size = gains.of_inputs.cols();
  Matrix slopes = Matrix::Identity(point.size(), point.size());
  slopes.leftCols(size) =
      exponent_slopes(gains, gains.of_inputs, point) * input.head(size).asDiagonal();
  slopes.diagonal().head(size) = factors_at(gains, gains.of_inputs, point);
  return slopes;
}

// y = g o (f + L^T (point - mean)), where L is the slope of log g times the mean of f.
void scale_outputs(const Gains& gains, const Gaussian& point, ScaledMoments& scaled) {
  Moments& moments = scaled.moments;
  const Matrix linear =
      exponent_slopes(gains, gains.of_outputs, point.mean) * moments.mean.asDiagonal();
  const Matrix spread = point.covariance.lazyProduct(linear);
  const Matrix shared = spread.transpose().lazyProduct(moments.slope + 0.5 * linear);
  const auto factors = scaled.factors.asDiagonal();
  moments.covariance = factors * (moments.covariance + shared + shared.transpose()) * factors;
  moments.covariance.diagonal() = moments.covariance.diagonal().cwiseMax(0.0);
  moments.slope = (moments.slope + linear) * factors;
  moments.mean.array() *= scaled.factors.array();
}

}  // namespace

Vector Gains::apply(Eigen::Ref<Vector> point, Index outputs) const {
  if (is_empty()) {
    return Vector::Ones(outputs);
  }
  point.head(of_inputs.cols()).array() *= factors_at(*this, of_inputs, point).array();
  return factors_at(*this, of_outputs, point);
}

std::vector<ScaledMoments> match_scaled(const Posterior& posterior, const Gains& gains,
                                        const std::vector<Gaussian>& points, Pairs pairs) {
  std::vector<ScaledMoments> results(points.size());
  std::vector<Gaussian> inputs = points;
  std::vector<Matrix> slopes(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    results[i].factors = gains.apply(inputs[i].mean, posterior.outputs());
    results[i].input = inputs[i].mean;
    if (!gains.is_empty()) {
      slopes[i] = input_slopes(gains, points[i].mean, inputs[i].mean);
      const Matrix half = points[i].covariance.lazyProduct(slopes[i]);
      inputs[i].covariance = slopes[i].transpose().lazyProduct(half);
    }
  }
  std::vector<Moments> matched = match_batch(posterior, inputs, pairs);
  for (std::size_t i = 0; i < points.size(); ++i) {
    results[i].moments = std::move(matched[i]);
    if (!gains.is_empty()) {
      results[i].moments.slope = slopes[i].lazyProduct(results[i].moments.slope).eval();
      scale_outputs(gains, points[i], results[i]);
    }
  }
  return results;
}

Marginals predict_uncertain(const Posterior& posterior, const Gains& gains, const MatrixView& means,
                            const MatrixView& covariance) {
  Marginals result{Matrix(means.rows(), posterior.outputs()),
                   Matrix(means.rows(), posterior.outputs())};
  prepare_moments(posterior);
  const double flops = moment_flops(posterior, Pairs::kVariancesOnly);
  parallel_chunks(means.rows(), flops, [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += kWidth) {
      std::vector<Gaussian> points;
      for (Index row = first; row < std::min(end, first + kWidth); ++row) {
        points.push_back({means.row(row).transpose(), covariance});
      }
      Index row = first;
      for (const auto& scaled : match_scaled(posterior, gains, points, Pairs::kVariancesOnly)) {
        result.mean.row(row) = scaled.moments.mean.transpose();
        result.variance.row(row++) = scaled.moments.covariance.diagonal().transpose();
      }
    }
  });
  return result;
}

}  // namespace pata
