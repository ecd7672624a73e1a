#include "term_moments.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <tuple>

namespace pata {

PerPoint::PerPoint(const MatrixView& matrix) : PerPoint(matrix.cols(), matrix.rows()) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index k = 0; k < values_; ++k) {
      block(i / kWidth)[k].set(i % kWidth, matrix(i, k));
    }
  }
}

// The elimination never forms 1 + H, which would round a tiny H away.
std::pair<Matrix, double> invert_shifted(Matrix curvature) {
  const Matrix identity = Matrix::Identity(curvature.rows(), curvature.cols());
  const Eigen::LLT<Matrix> factor(identity + curvature);
  if (factor.info() != Eigen::Success || !factor.matrixLLT().allFinite()) {
    throw NumericalError("an input covariance is too large for the lengthscales");
  }
  double log_determinant = 0.0;
  for (Index j = 0; j < curvature.rows(); ++j) {
    const double pivot = std::max(curvature(j, j), 0.0);
    log_determinant += std::log1p(pivot);
    for (Index i = j + 1; i < curvature.rows(); ++i) {
      const Index rest = curvature.cols() - i;  // The upper triangle is enough.
      curvature.row(i).tail(rest) -= curvature(j, i) / (1.0 + pivot) * curvature.row(j).tail(rest);
    }
  }
  return {factor.solve(identity), log_determinant};
}

TermMoments::TermMoments(const Term& term, const PerPoint& offsets, const Matrix& root,
                         const Vector& weights)
    : variance(term.variance),
      log_determinant(0.0),
      pulls(root.rows(), weights.size()),
      expected(2, weights.size()),
      slope(root.cols()) {
  const Index rank = root.rows();
  const Index inputs = root.cols();
  const Vector precisions = term.inverse_lengthscales.cwiseAbs2();
  const Matrix weighted_root = root * precisions.asDiagonal();
  const Matrix minus_root = -root.transpose();
  curvature = weighted_root * root.transpose();
  std::tie(inverse, log_determinant) = invert_shifted(curvature);

  Panel shifts(rank);
  Panel remainders(inputs);
  Panel gradients(inputs);
  Panel slopes(inputs);
  for (Index block = 0; block < offsets.blocks(); ++block) {
    Row* pull = pulls.block(block);
    multiply(weighted_root, offsets.block(block), pull);
    multiply(inverse, pull, shifts.data());
    multiply(minus_root, shifts.data(), remainders.data());
    for (Index d = 0; d < inputs; ++d) {
      remainders[d].add_scaled(1.0, offsets.block(block)[d]);
      gradients[d] = remainders[d];
      gradients[d].scale(precisions[d]);
    }
    // As a sum of squares, the exponent keeps its digits however large Sigma is.
    Row exponent = dot(gradients.data(), remainders.data(), inputs);
    exponent.add_scaled(1.0, dot(shifts.data(), shifts.data(), rank));
    const Row is_point = first_columns(weights.size() - (block * kWidth));
    Row& q = expected.block(block)[0];
    for (Index p = 0; p < kPackets; ++p) {
      const Lanes half = 0.5 * (exponent.packets[p] + log_determinant);
      const auto counts = (half < kLargestExponent) & (is_point.packets[p] > 0.0);
      q.packets[p] = counts ? -kLog2E * half : broadcast(-HUGE_VAL);
      for (Index k = 0; k < rank; ++k) {
        pull[k].packets[p] = counts ? pull[k].packets[p] : Lanes{};
      }
      for (Row& gradient : gradients) {
        gradient.packets[p] = counts ? gradient.packets[p] : Lanes{};
      }
    }
    exp2_in_place(q.packets);
    q.scale(variance);
    Row& weighted = expected.block(block)[1];
    weighted.add_product(q, load_row(weights, block * kWidth));
    for (Index d = 0; d < inputs; ++d) {
      slopes[d].add_product(weighted, gradients[d]);
    }
  }
  for (Index d = 0; d < inputs; ++d) {
    slope[d] = slopes[d].sum();
  }
}

}  // namespace pata
