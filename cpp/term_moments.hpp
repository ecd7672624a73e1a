// What a Gaussian input does to one kernel term. Everything is in the coordinates e of
// x = m + R e, where Sigma = R R^T has rank r, so Sigma is never inverted.
#pragma once

#include <utility>
#include <vector>

#include "kernel.hpp"

namespace pata {

// A few values for each basis point, in blocks of kWidth points.
class PerPoint {
 public:
  PerPoint(Index values, Index points)
      : values_(values), blocks_(ceil_div(points, kWidth)), rows_(values * blocks_) {}
  // From (points, values).
  explicit PerPoint(const MatrixView& matrix);

  Row* block(Index index) { return rows_.data() + (index * values_); }
  [[nodiscard]] const Row* block(Index index) const { return rows_.data() + (index * values_); }
  [[nodiscard]] Index values() const { return values_; }
  [[nodiscard]] Index blocks() const { return blocks_; }

 private:
  Index values_;
  Index blocks_;
  Panel rows_;
};

// out[i] <- sum_k matrix(i, k) in[k]
PATA_INLINE void multiply(const Matrix& matrix, const Row* in, Row* out) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    Row total{};
    for (Index k = 0; k < matrix.cols(); ++k) {
      total.add_scaled(matrix(i, k), in[k]);
    }
    out[i] = total;
  }
}

PATA_INLINE Row dot(const Row* left, const Row* right, Index count) {
  Row total{};
  for (Index k = 0; k < count; ++k) {
    total.add_product(left[k], right[k]);
  }
  return total;
}

// (I + H)^-1 and log|I + H|
std::pair<Matrix, double> invert_shifted(Matrix curvature);

// Below exp(-300) of the prior, q is taken as zero. As k never exceeds its variance, the pairs'
// exponents are then at most 300 wherever they count, and far from the data no 0 * infinity arises.
constexpr double kLargestExponent = 300.0;

// With A the term's inverse squared lengthscales and z_i a basis point:
struct TermMoments {
  // `offsets` holds z_i - m, `root` is R^T (r, D), and `weights` the output's.
  TermMoments(const Term& term, const PerPoint& offsets, const Matrix& root, const Vector& weights);

  double variance;
  Matrix curvature;        // H = R^T A R
  Matrix inverse;          // (I + H)^-1
  double log_determinant;  // of I + H
  PerPoint pulls;          // R^T A (z_i - m)
  PerPoint expected;       // q_i = E[k(x, z_i)], then weights_i q_i
  Vector slope;            // (D,): sum_i weights_i E[grad k(x, z_i)]

  [[nodiscard]] bool is_constant() const { return curvature.trace() == 0.0; }
};

using OutputTerms = std::vector<TermMoments>;

}  // namespace pata
