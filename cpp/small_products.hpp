// Products of a small matrix, often sparse, with a wide one. These beat Eigen's at such sizes.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "simd.hpp"

namespace pata {

// Rows of equal length, each with a factor that is not zero.
struct ScaledRows {
  static constexpr std::size_t kMost = 32;

  // target[first : first + Count lanes] += their sum
  template <Index Count>
  PATA_INLINE void add_tile(double* target, Index first) const {
    Bundle<Count> sums;
    std::memcpy(&sums, target + first, sizeof(sums));
    for (std::size_t k = 0; k < count; ++k) {
      PATA_UNROLL for (Index lane = 0; lane < Count; ++lane) {
        Lanes values;
        std::memcpy(&values, rows[k] + first + (lane * kLanes), sizeof(values));
        sums[lane] += factors[k] * values;
      }
    }
    std::memcpy(target + first, &sums, sizeof(sums));
  }

  PATA_INLINE void add_to(double* target, Index length) const {
    Index j = 0;
    for (; j + (4 * kLanes) <= length; j += 4 * kLanes) {
      add_tile<4>(target, j);
    }
    for (; j + kLanes <= length; j += kLanes) {
      add_tile<1>(target, j);
    }
    for (; j < length; ++j) {
      double sum = target[j];
      for (std::size_t k = 0; k < count; ++k) {
        sum += factors[k] * rows[k][j];
      }
      target[j] = sum;
    }
  }

  std::array<const double*, kMost> rows;
  std::array<double, kMost> factors;
  std::size_t count = 0;
};

// target[0 : length] += factor * source[0 : length]
PATA_INLINE void add_scaled(double* target, double factor, const double* source, Index length) {
  Index j = 0;
  for (; j + kLanes <= length; j += kLanes) {
    Lanes sums;
    Lanes values;
    std::memcpy(&sums, target + j, sizeof(sums));
    std::memcpy(&values, source + j, sizeof(values));
    sums += factor * values;
    std::memcpy(target + j, &sums, sizeof(sums));
  }
  for (; j < length; ++j) {
    target[j] += factor * source[j];
  }
}

// target += factors * matrix, for a row of as many factors as the matrix has rows.
inline void add_product(double* target, const double* factors, const Matrix& matrix) {
  ScaledRows held;
  for (Index k = 0; k < matrix.rows(); ++k) {
    held.rows[held.count] = matrix.data() + (k * matrix.cols());
    held.factors[held.count] = factors[k];
    held.count += factors[k] != 0.0 ? 1 : 0;
    if (held.count == ScaledRows::kMost || k + 1 == matrix.rows()) {
      held.add_to(target, matrix.cols());
      held.count = 0;
    }
  }
}

// target <- left * right
inline void multiply(const Matrix& left, const Matrix& right, Matrix& target) {
  target.setZero();
  for (Index i = 0; i < left.rows() && right.cols() > 0; ++i) {
    add_product(target.data() + (i * right.cols()), left.data() + (i * left.cols()), right);
  }
}

}  // namespace pata
