#include "screening.hpp"

#include <cmath>

#include "parallel.hpp"

namespace pata {
namespace {

using Singles = float __attribute__((vector_size(PATA_LANES * 8)));
using SingleBits = std::uint32_t __attribute__((vector_size(PATA_LANES * 8)));
using SingleMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
constexpr Index kSingleLanes = 2 * kLanes;
constexpr Index kRegisters = 6;
constexpr Index kColumns = kRegisters * kSingleLanes;
using SingleRow = std::array<Singles, kRegisters>;

constexpr double kRounding = 0x1p-24;
constexpr double kPowerError = 4e-6;  // of `rough_exp2`, relative
constexpr Index kSummed = 32;         // terms that are added up in single precision
constexpr double kFarthest = 1e4;     // squared, past which single precision bounds nothing

// For x below one. What would underflow gives 2^-100.
PATA_INLINE Singles rough_exp2(Singles x) {
  constexpr float kRounder = 0x1.8p23F + 127.0F;
  const Singles lowest = -100.0F - Singles{};
  x = x > lowest ? x : lowest;
  const Singles shifted = x + kRounder;
  x -= shifted - kRounder;
  Singles sum = x * 0.00957010F + 0.05591786F;
  sum = sum * x + 0.24024745F;
  sum = sum * x + 0.69312181F;
  sum = sum * x + 0.99999926F;
  return sum * __builtin_bit_cast(Singles, __builtin_bit_cast(SingleBits, shifted) << 23U);
}

// One term's share of the mean: sum_i weight_i 2^(2 z_i . s - |z_i|^2 - |s|^2).
class RoughTerm {
 public:
  RoughTerm(const Term& term, const Matrix& basis, const Vector& weights)
      : centre_(basis.colwise().mean()),
        scales_(term.inverse_lengthscales * std::sqrt(0.5 * kLog2E)),
        size_(term.variance * weights.lpNorm<1>()),
        table_(basis.rows(), basis.cols() + 2) {
    for (Index i = 0; i < basis.rows(); ++i) {
      const Vector point = (basis.row(i).transpose() - centre_).cwiseProduct(scales_);
      table_.row(i) << (2.0 * point).cast<float>().transpose(),
          static_cast<float>(-point.squaredNorm()),
          static_cast<float>(size_ > 0.0 ? term.variance * weights[i] / size_ : 0.0);
      reach_ = std::max(reach_, point.norm());
    }
  }

  // Adds to `output` of the rows from `first` up to `end`, which are at most kColumns.
  void add(const MatrixView& x, Index first, Index end, Index output,
           std::vector<SingleRow>& points, std::pair<Matrix, Matrix>& result) const {
    const Index inputs = x.cols();
    std::array<double, kColumns> squares{};
    for (Index column = 0; column < kColumns; ++column) {
      const Index row = std::min(first + column, end - 1);
      for (Index d = 0; d < inputs; ++d) {
        const double value = std::clamp((x(row, d) - centre_[d]) * scales_[d], -1e3, 1e3);
        squares[column] += value * value;
        points[d][column / kSingleLanes][column % kSingleLanes] = static_cast<float>(value);
      }
      points[inputs][column / kSingleLanes][column % kSingleLanes] =
          static_cast<float>(-squares[column]);
    }
    std::array<double, kColumns> totals{};
    for (Index begin = 0; begin < table_.rows(); begin += kSummed) {
      const SingleRow part = sum(points, begin, std::min(begin + kSummed, table_.rows()));
      for (Index column = 0; column < kColumns; ++column) {
        totals[column] += part[column / kSingleLanes][column % kSingleLanes];
      }
    }
    for (Index row = first; row < end; ++row) {
      const double span = reach_ + std::sqrt(squares[row - first]);
      const double slip = static_cast<double>(inputs + 4) * kRounding * span * span;
      const bool is_bounded = span * span < kFarthest && slip < 0.1;
      const double share = slip + kPowerError + ((kSummed + 4) * kRounding);
      result.first(row, output) += is_bounded ? size_ * totals[row - first] : 0.0;
      result.second(row, output) += size_ * (is_bounded ? share : 1.001);
    }
  }

 private:
  [[nodiscard]] SingleRow sum(const std::vector<SingleRow>& points, Index begin, Index end) const {
    const Index inputs = table_.cols() - 2;
    SingleRow total{};
    for (Index i = begin; i < end; ++i) {
      const float* entry = &table_(i, 0);
      SingleRow exponent;
      PATA_UNROLL for (Index p = 0; p < kRegisters; ++p) {
        exponent[p] = points[inputs][p] + entry[inputs];
      }
      for (Index d = 0; d < inputs; ++d) {
        PATA_UNROLL for (Index p = 0; p < kRegisters; ++p) {
          exponent[p] += entry[d] * points[d][p];
        }
      }
      PATA_UNROLL for (Index p = 0; p < kRegisters; ++p) {
        total[p] += entry[inputs + 1] * rough_exp2(exponent[p]);
      }
    }
    return total;
  }

  Vector centre_, scales_;
  double size_;  // the most that it can add
  double reach_ = 0.0;
  SingleMatrix table_;  // 2 z, -|z|^2, and the weight as a share of `size_`
};

// E max(z + margin, 0) for a standard normal z.
double unit_improvement(double margin) {
  constexpr double kRootHalf = 0.7071067811865476;
  const double density = 0.3989422804014327 * std::exp(-0.5 * margin * margin);
  if (margin > -5.0) {
    return density + (0.5 * margin * std::erfc(-margin * kRootHalf));
  }
  // Laplace's continued fraction for Mills's ratio, arranged so that nothing cancels.
  double tail = 0.0;
  for (int depth = margin > -10.0 ? 28 : 12; depth > 0; --depth) {
    tail = depth / (tail - margin);
  }
  return density * tail / (tail - margin);
}

}  // namespace

std::pair<Matrix, Matrix> enclose_mean(const Posterior& posterior, const MatrixView& x) {
  const Matrix zeros = Matrix::Zero(x.rows(), posterior.outputs());
  if (posterior.size() == 0 || !posterior.output(0).kernel().products.empty()) {
    return {posterior.mean(x), zeros};
  }
  std::pair result{zeros, zeros};
  std::vector<std::pair<Index, RoughTerm>> terms;
  for (Index index = 0; index < posterior.outputs(); ++index) {
    for (const Term& term : posterior.output(index).kernel().terms) {
      terms.emplace_back(index,
                         RoughTerm(term, posterior.basis(), posterior.output(index).weights()));
    }
  }
  const auto task = [&](Index begin, Index end) {
    std::vector<SingleRow> points(x.cols() + 1);
    for (Index first = begin; first < end; first += kColumns) {
      for (const auto& [index, term] : terms) {
        term.add(x, first, std::min(end, first + kColumns), index, points, result);
      }
    }
  };
  parallel_chunks(x.rows(), posterior.mean_flops(), task, 32 * kColumns);
  return result;
}

Matrix expected_improvement(const MatrixView& mean, const MatrixView& variance) {
  Matrix result(mean.rows(), mean.cols());
  const auto improvement = [](double middle, double square) {
    const double sd = std::sqrt(square);
    return std::abs(middle) < 40.0 * sd ? sd * unit_improvement(middle / sd)
                                        : std::max(middle, 0.0);
  };
  parallel_chunks(mean.rows(), 1000.0 * static_cast<double>(mean.cols()),
                  [&](Index begin, Index end) {
                    result.middleRows(begin, end - begin) =
                        mean.middleRows(begin, end - begin)
                            .binaryExpr(variance.middleRows(begin, end - begin), improvement);
                  });
  return result;
}

}  // namespace pata
