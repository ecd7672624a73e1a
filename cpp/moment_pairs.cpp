#include "moment_pairs.hpp"

#include <Eigen/Cholesky>
#include <cmath>

namespace pata {
namespace {

// Below exp(-300) of the prior, q is taken as zero. As k never exceeds its variance, delta is
// then at most 300 wherever it counts, and far from the data no 0 * infinity arises.
constexpr double kLargestExponent = 300.0;

// (I + H)^-1 and log|I + H|. The elimination never forms 1 + H, which would round a tiny H away.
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
      curvature.row(i) -= curvature(i, j) / (1.0 + pivot) * curvature.row(j);
    }
  }
  return {factor.solve(identity), log_determinant};
}

// small * wide, where `wide` has a column per basis point. Eigen's blocked product spends
// longer packing such thin factors than multiplying them.
Matrix thin_product(const Matrix& small, const Matrix& wide) {
  Matrix result = Matrix::Zero(small.rows(), wide.cols());
  for (Index i = 0; i < small.rows(); ++i) {
    for (Index k = 0; k < small.cols(); ++k) {
      if (small(i, k) != 0.0) {
        result.row(i) += small(i, k) * wide.row(k);
      }
    }
  }
  return result;
}

Vector column_dots(const Matrix& left, const Matrix& right) {
  Vector result = Vector::Zero(left.cols());
  for (Index k = 0; k < left.rows(); ++k) {
    result += left.row(k).cwiseProduct(right.row(k)).transpose();
  }
  return result;
}

// delta_ij = row_offsets_i + column_offsets_j + rows_i . columns_j
struct Exponents {
  Exponents(const TermMoments& a, const TermMoments& b) {
    const Index size = a.expected.size();
    const auto [joint, log_determinant] = invert_shifted(a.curvature + b.curvature);
    const Matrix joint_a = thin_product(joint, a.pulls);
    columns = thin_product(joint, b.pulls);
    const double constant = log_determinant - a.log_determinant - b.log_determinant;
    const Vector offsets =
        -0.5 * (column_dots(a.shifts, thin_product(b.curvature, joint_a)).array() + constant);
    column_offsets = -0.5 * column_dots(b.shifts, thin_product(a.curvature, columns));
    rows.setZero(padded(size), a.pulls.rows() + 1);
    rows.topRows(size) << offsets, a.pulls.transpose();
    // Cauchy-Schwarz in the inner product of `joint`.
    const double inner = std::sqrt(std::abs(column_dots(a.pulls, joint_a).maxCoeff() *
                                            column_dots(b.pulls, columns).maxCoeff()));
    bound = inner + offsets.cwiseAbs().maxCoeff() + column_offsets.cwiseAbs().maxCoeff();
  }

  Matrix rows;     // (padded M, 1 + r): the offset, then the factor
  Matrix columns;  // (r, M)
  Vector column_offsets;
  double bound;  // on |delta|
};

// Degree 0 stands for the full expm1.
template <int Degree, bool Triangle>
double sum_pairs(const Exponents& delta, const Vector& left, const Vector& right,
                 const std::vector<Panel>* weights) {
  const Index rank = delta.columns.rows();
  const Index end = left.size();
  const Lanes ceiling = broadcast(kLargestExponent);
  Panel columns(rank + 1);
  Row total{};
  for (Index first = 0; first < end; first += kWidth) {
    columns[0] = load_row(delta.column_offsets, first);
    for (Index k = 0; k < rank; ++k) {
      columns[k + 1] = load_row(delta.columns.row(k).transpose(), first);
    }
    const Row* block = Triangle ? (*weights)[first / kWidth].data() : nullptr;
    Row sums{};
    for (Index i = Triangle ? first : 0; i < end; i += 2) {
      const double* rows = delta.rows.data() + (i * (rank + 1));
      Bundle<2 * kPackets> value;
      PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
        value[slot] = rows[(slot / kPackets) * (rank + 1)] + columns[0].packets[slot % kPackets];
      }
      for (Index k = 1; k <= rank; ++k) {
        PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
          value[slot] +=
              rows[((slot / kPackets) * (rank + 1)) + k] * columns[k].packets[slot % kPackets];
        }
      }
      if constexpr (Degree == 0) {
        PATA_UNROLL for (Lanes& lanes : value) { lanes = lanes < ceiling ? lanes : ceiling; }
        expm1_in_place(value);
      } else {
        expm1_series<Degree>(value);
      }
      PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
        const Index row = i + (slot / kPackets);
        if constexpr (Triangle) {
          value[slot] *= block[row - first].packets[slot % kPackets];
        }
        sums.packets[slot % kPackets] += left[row] * value[slot];
      }
    }
    total.add_product(sums, load_row(right, first));
  }
  return total.sum();
}

// Takes the shortest series whose remainder, bound^n / (n + 1)! relative, is below rounding.
template <bool Triangle>
double sum_with_series(const TermMoments& a, const Vector& left, const TermMoments& b,
                       const Vector& right, const std::vector<Panel>* weights) {
  const Exponents delta(a, b);
  Vector rows = Vector::Zero(padded(left.size()));
  rows.head(left.size()) = left;
  if (delta.bound < 3e-4) {
    return sum_pairs<4, Triangle>(delta, rows, right, weights);
  }
  if (delta.bound < 8e-3) {
    return sum_pairs<6, Triangle>(delta, rows, right, weights);
  }
  if (delta.bound < 8e-2) {
    return sum_pairs<9, Triangle>(delta, rows, right, weights);
  }
  if (delta.bound < 0.4) {
    return sum_pairs<13, Triangle>(delta, rows, right, weights);
  }
  return sum_pairs<0, Triangle>(delta, rows, right, weights);
}

}  // namespace

TermMoments::TermMoments(const Term& term, const Matrix& offsets, const Matrix& root) {
  const Vector precisions = term.inverse_lengthscales.cwiseAbs2();
  const Matrix weighted_root = root * precisions.asDiagonal();
  curvature = weighted_root.lazyProduct(root.transpose());
  const auto [inverse, log_shifted] = invert_shifted(curvature);
  log_determinant = log_shifted;
  pulls = thin_product(weighted_root, offsets);
  shifts = thin_product(inverse, pulls);
  // As a sum of squares, the exponent keeps its digits however large Sigma is.
  const Matrix remainders = offsets - thin_product(root.transpose(), shifts);
  gradients = precisions.asDiagonal() * remainders;
  const Vector exponents =
      0.5 * ((column_dots(gradients, remainders) + column_dots(shifts, shifts)).array() +
             log_determinant);
  expected = term.variance * (-exponents.array()).exp();
  for (Index i = 0; i < expected.size(); ++i) {
    if (!(exponents[i] < kLargestExponent)) {
      expected[i] = 0.0;
      pulls.col(i).setZero();
      shifts.col(i).setZero();
      gradients.col(i).setZero();
    }
  }
}

double sum_between_outputs(const TermMoments& a, const Vector& left, const TermMoments& b,
                           const Vector& right) {
  return sum_with_series<false>(a, left.cwiseProduct(a.expected), b, right.cwiseProduct(b.expected),
                                nullptr);
}

double sum_within_output(const TermMoments& a, const TermMoments& b,
                         const std::vector<Panel>& weights) {
  return sum_with_series<true>(a, a.expected, b, b.expected, &weights);
}

}  // namespace pata
