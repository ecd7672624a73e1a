#include "utilities.hpp"

#include <cmath>

#include "abs_moment.hpp"
#include "parallel.hpp"

namespace pata {
namespace {

// (sum |entry|^p / count)^(1/p) over each column, with one more entry `extra`.
Row column_norms(const Panel& panel, double extra, double count, double power) {
  Row result{};
  if (power == 2.0) {
    const Row squares = squared_norms(panel);
    for (Index column = 0; column < kWidth; ++column) {
      result.set(column, std::sqrt((squares.at(column) + extra * extra) / count));
    }
    return result;
  }
  for (Index column = 0; column < kWidth; ++column) {
    double largest = extra;  // Dividing by it keeps large powers in range.
    double total = extra;
    for (const Row& row : panel) {
      largest = std::max(largest, std::abs(row.at(column)));
      total += std::abs(row.at(column));
    }
    if (power == 1.0 || largest == 0.0) {
      result.set(column, total / count);
      continue;
    }
    total = std::pow(extra / largest, power);
    for (const Row& row : panel) {
      total += std::pow(std::abs(row.at(column)) / largest, power);
    }
    result.set(column, largest * std::pow(total / count, 1.0 / power));
  }
  return result;
}

// Fills one column of `result` with size(first, projection) / (v + n^2) * E|z|^p.
template <class MakeSize>
void score_changes(const Posterior& posterior, Index index, const MatrixView& x, double power,
                   const Labels& labels, double flops, bool applies_b, const MakeSize& make_size,
                   Matrix& result) {
  const Output& output = posterior.output(index);
  const AbsMoment moment(power);
  const auto task = [&](Index begin, Index end) {
    auto size = make_size();
    output.project_each(x, begin, end, applies_b, [&](Index first, const Projection& projection) {
      Row surprise_mean{};
      Row surprise_variance = projection.variance;
      for (Index point = first; labels && point < std::min(end, first + kWidth); ++point) {
        const Index column = point - first;
        surprise_mean.set(column, labels->mean(point, index) - projection.mean.at(column));
        surprise_variance.set(column, labels->variance(point, index));
      }
      Row score = moment(surprise_mean, surprise_variance);
      const Row sizes = size(first, projection);
      for (Index p = 0; p < kPackets; ++p) {
        score.packets[p] *=
            sizes.packets[p] / (projection.variance.packets[p] + projection.noise.packets[p]);
      }
      store_column(score, first, index, result);
    });
  };
  parallel_chunks(x.rows(), flops, task, output.batch_size());
}

double output_flops(const Posterior& posterior, Index references) {
  return (posterior.projection_flops() / static_cast<double>(posterior.outputs())) +
         static_cast<double>(references * (2 * posterior.size() + 100));
}

// The variance reduction of one group, whose points are the rows of x.
double group_reduction(const Output& output, const CrossCovariance& cross, const Vector& shares,
                       const MatrixView& x) {
  const Index references = shares.size();
  const Index count = x.rows();
  JointCovariance covariance(output, x);
  Panel to_reference(padded(references));
  std::vector<Panel> by_reference(ceil_div(references, kWidth), Panel(padded(count)));
  Cholesky joint;
  joint.append(count, [&](Index first, Panel& panel) {
    cross.fill(x, first, covariance.fill_next(first, panel), to_reference);
    for (Index r = 0; r < references; ++r) {
      for (Index column = 0; column < kWidth; ++column) {
        by_reference[r / kWidth][first + column].set(r % kWidth, to_reference[r].at(column));
      }
    }
    for (Index i = first; i < std::min(count, first + kWidth); ++i) {
      panel[i].set(i - first, panel[i].at(i - first) + output.kernel().noise_at(x, i));
    }
  });
  Row total{};
  for (Index first = 0; first < references; first += kWidth) {
    Panel& panel = by_reference[first / kWidth];
    joint.solve(panel);
    total.add_product(squared_norms(panel), load_row(shares, first));
  }
  return total.sum();
}

}  // namespace

Matrix expected_model_change(const Posterior& posterior, const MatrixView& x, double power,
                             const Labels& labels) {
  Matrix result(x.rows(), posterior.outputs());
  for (Index index = 0; index < posterior.outputs(); ++index) {
    const auto make_size = [&] {
      return [&](Index /*first*/, const Projection& projection) {
        return column_norms(projection.whitened, 1.0, 1.0, power);
      };
    };
    score_changes(posterior, index, x, power, labels, 2.0 * output_flops(posterior, 0), true,
                  make_size, result);
  }
  return result;
}

Matrix expected_output_change(const Posterior& posterior, const MatrixView& x,
                              const MatrixView& reference, double power, const Labels& labels) {
  Matrix result(x.rows(), posterior.outputs());
  const Index references = reference.rows();
  for (Index index = 0; index < posterior.outputs(); ++index) {
    const CrossCovariance cross(posterior.output(index), reference);
    const auto make_size = [&] {
      return [&, panel = Panel(padded(references))](Index first,
                                                    const Projection& projection) mutable {
        cross.fill(x, first, projection, panel);
        return column_norms(panel, 0.0, static_cast<double>(references), power);
      };
    };
    score_changes(posterior, index, x, power, labels, output_flops(posterior, references), false,
                  make_size, result);
  }
  return result;
}

Matrix variance_reduction(const Posterior& posterior, const MatrixView& x,
                          const MatrixView& reference, Index group,
                          const std::optional<Matrix>& weights) {
  Matrix result(x.rows() / group, posterior.outputs());
  const Index references = reference.rows();
  const double flops = output_flops(posterior, references);
  for (Index index = 0; index < posterior.outputs(); ++index) {
    const Output& output = posterior.output(index);
    const CrossCovariance cross(output, reference);
    const Vector shares = (weights ? Vector(weights->col(index)) : Vector::Ones(references)) /
                          static_cast<double>(references);
    if (group > 1) {
      parallel_for(result.rows(), flops * static_cast<double>(x.rows()), [&](Index row) {
        result(row, index) =
            group_reduction(output, cross, shares, x.middleRows(row * group, group));
      });
      continue;
    }
    const auto task = [&](Index begin, Index end) {
      Panel panel(padded(references));
      output.project_each(x, begin, end, false, [&](Index first, const Projection& projection) {
        cross.fill(x, first, projection, panel);
        Row score{};
        for (Index r = 0; r < references; ++r) {
          Row square{};
          square.add_product(panel[r], panel[r]);
          score.add_scaled(shares[r], square);
        }
        for (Index p = 0; p < kPackets; ++p) {
          score.packets[p] /= projection.variance.packets[p] + projection.noise.packets[p];
        }
        store_column(score, first, index, result);
      });
    };
    parallel_chunks(x.rows(), flops, task, output.batch_size());
  }
  return result;
}

}  // namespace pata
