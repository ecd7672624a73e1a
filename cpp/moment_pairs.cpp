#include "moment_pairs.hpp"

#include <cmath>

namespace pata {
namespace {

// With p the pulls and S = (I + H_a + H_b)^-1,
//   delta_ij = p_i^T S p_j - p_i^T (I + H_a)^-1 H_b S p_i / 2 - (the same for j) - constant / 2.
// Each side holds its own part, then its r factors, all scaled by log2(e).
struct Exponents {
  Exponents(const TermMoments& a, const TermMoments& b)
      : rank(a.pulls.values()),
        rows(rank + 1, a.pulls.blocks() * kWidth),
        columns(rank + 1, a.pulls.blocks() * kWidth) {
    auto [joint, log_determinant] = invert_shifted(a.curvature + b.curvature);
    joint *= kLog2E;
    const double constant = kLog2E * (log_determinant - a.log_determinant - b.log_determinant);
    const Matrix own_a = -0.5 * a.inverse * b.curvature * joint;
    const Matrix own_b = -0.5 * b.inverse * a.curvature * joint;
    Panel scratch(rank);
    std::array<Row, 4> largest{};
    for (Index block = 0; block < rows.blocks(); ++block) {
      const Row* left = a.pulls.block(block);
      const Row* right = b.pulls.block(block);
      Row* row = rows.block(block);
      Row* column = columns.block(block);
      multiply(own_a, left, scratch.data());
      row[0] = dot(left, scratch.data(), rank);
      for (Lanes& lanes : row[0].packets) {
        lanes -= 0.5 * constant;
      }
      std::copy_n(left, rank, row + 1);
      multiply(own_b, right, scratch.data());
      column[0] = dot(right, scratch.data(), rank);
      multiply(joint, right, column + 1);
      largest[0].keep_largest(dot(row, row, 1));
      largest[1].keep_largest(dot(column, column, 1));
      largest[2].keep_largest(dot(row + 1, row + 1, rank));
      largest[3].keep_largest(dot(column + 1, column + 1, rank));
    }
    bound = (std::sqrt(largest[0].max()) + std::sqrt(largest[1].max()) +
             std::sqrt(largest[2].max() * largest[3].max())) /
            kLog2E;
  }

  Index rank;
  PerPoint rows;
  PerPoint columns;
  double bound;  // on |delta|, by Cauchy-Schwarz
};

constexpr int kInRange = 0;   // The full expm1, in place of a series of some degree,
constexpr int kClamped = -1;  // and the same for exponents that may be out of range.

template <int Degree>
PATA_INLINE void pair_expm1(Bundle<2 * kPackets>& values) {
  if constexpr (Degree == kClamped) {
    const Lanes limit = broadcast(kLargestExponent * kLog2E);
    PATA_UNROLL for (Lanes& lanes : values) {
      lanes = lanes < limit ? lanes : limit;
      lanes = lanes > -limit ? lanes : -limit;
    }
  }
  if constexpr (Degree > 0) {
    exp2m1_series<Degree>(values);
  } else {
    exp2m1_in_place(values);
  }
}

// Within an output the pairs have weights of their own; between outputs, the points do.
template <int Degree, bool Within>
double sum_pairs(const Exponents& delta, const TermMoments& a, const TermMoments& b,
                 const std::vector<Panel>* pair_weights) {
  constexpr Index kFactor = Within ? 0 : 1;
  const Index rank = delta.rank;
  const Index blocks = delta.rows.blocks();
  Row total{};
  for (Index outer = 0; outer < blocks; ++outer) {
    const Row* columns = delta.columns.block(outer);
    const Row* weights = Within ? (*pair_weights)[outer].data() : nullptr;
    Row sums{};
    for (Index inner = Within ? outer : 0; inner < blocks; ++inner) {
      const double* rows = delta.rows.block(inner)->data();
      const double* factors = a.expected.block(inner)[kFactor].data();
      _Pragma("GCC unroll 1") for (Index i = 0; i < kWidth; i += 2) {
        Bundle<2 * kPackets> values;
        PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
          values[slot] = rows[i + (slot / kPackets)] + columns[0].packets[slot % kPackets];
        }
        for (Index k = 1; k <= rank; ++k) {
          PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
            values[slot] +=
                rows[(k * kWidth) + i + (slot / kPackets)] * columns[k].packets[slot % kPackets];
          }
        }
        pair_expm1<Degree>(values);
        PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
          const Index row = i + (slot / kPackets);
          if constexpr (Within) {
            values[slot] *= weights[((inner - outer) * kWidth) + row].packets[slot % kPackets];
          }
          sums.packets[slot % kPackets] += factors[row] * values[slot];
        }
      }
    }
    total.add_product(sums, b.expected.block(outer)[kFactor]);
  }
  return total.sum();
}

// Takes the shortest series whose remainder, bound^n / (n + 1)! relative, is below rounding.
template <bool Within>
double sum_by_size(const TermMoments& a, const TermMoments& b,
                   const std::vector<Panel>* pair_weights) {
  if (a.is_constant() || b.is_constant()) {
    return 0.0;
  }
  const Exponents delta(a, b);
  if (delta.bound < 8e-3) {
    return sum_pairs<6, Within>(delta, a, b, pair_weights);
  }
  if (delta.bound < 0.16) {
    return sum_pairs<10, Within>(delta, a, b, pair_weights);
  }
  if (delta.bound < kLargestExponent) {
    return sum_pairs<kInRange, Within>(delta, a, b, pair_weights);
  }
  return sum_pairs<kClamped, Within>(delta, a, b, pair_weights);
}

}  // namespace

double sum_between_outputs(const TermMoments& a, const TermMoments& b) {
  return sum_by_size<false>(a, b, nullptr);
}

double sum_within_output(const TermMoments& a, const TermMoments& b,
                         const std::vector<Panel>& pair_weights) {
  return sum_by_size<true>(a, b, &pair_weights);
}

}  // namespace pata
