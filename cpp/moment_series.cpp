#include "moment_series.hpp"

#include <cmath>
#include <map>

namespace pata {
namespace {

constexpr double kSeriesTolerance = 1e-13;
constexpr Index kHighestOrder = 12;

// How many polynomials of `rank` variables have at most that order.
double polynomial_count(Index rank, Index order) {
  double count = 1.0;
  for (Index n = 1; n <= order; ++n) {
    count = count * static_cast<double>(rank + n) / static_cast<double>(n);
  }
  return std::round(count);
}

// At least two, so that tiny covariances keep their relative accuracy too.
Index order_needed(const OutputTerms& terms, double allowed) {
  for (Index order = 2; order <= kHighestOrder; ++order) {
    double tail = 0.0;
    for (const TermMoments& term : terms) {
      const double trace = term.curvature.trace();
      tail += trace < 0.25 ? term.variance * polynomial_count(order + 1, order + 1) *
                                 std::pow(trace / 2.0, order + 1) / (1.0 - 2.0 * trace)
                           : HUGE_VAL;
    }
    if (tail <= allowed) {
      return order;
    }
  }
  return kHighestOrder + 1;
}

// With t = (I + H)^-1 pulls and G = (I + H)^-1 H, the coefficients obey
//   sqrt(alpha_j + 1) c_(alpha + e_j) = t_j c_alpha - sum_k G_jk sqrt(alpha_k) c_(alpha - e_k).
struct Recurrence {
  struct Lower {
    Index polynomial;
    Index variable;  // k
    double scale;
  };
  Index parent = 0;    // alpha
  Index variable = 0;  // j
  double scale = 0.0;
  std::vector<Lower> lower;
};

// One per polynomial, by rising order. The first, for the constant, is not used.
const std::vector<Recurrence>& recurrences(Index rank, Index order) {
  thread_local std::map<std::pair<Index, Index>, std::vector<Recurrence>> cache;
  std::vector<Recurrence>& steps = cache[{rank, order}];
  if (!steps.empty()) {
    return steps;
  }
  using Powers = std::vector<Index>;
  std::vector<Powers> powers{Powers(rank)};
  std::map<Powers, Index> numbers{{powers[0], 0}};
  steps.emplace_back();
  const auto parents = static_cast<Index>(polynomial_count(rank, order - 1));
  for (Index parent = 0; parent < parents; ++parent) {
    for (Index j = steps[parent].variable; j < rank; ++j) {
      Powers next = powers[parent];
      Recurrence step{parent, j, 1.0 / std::sqrt(static_cast<double>(next[j] + 1)), {}};
      for (Index k = 0; k < rank; ++k) {
        if (next[k] > 0) {
          const double scale = -std::sqrt(static_cast<double>(next[k]--)) * step.scale;
          step.lower.push_back({numbers.at(next), k, scale});
          ++next[k];
        }
      }
      ++next[j];
      numbers[next] = static_cast<Index>(powers.size());
      powers.push_back(std::move(next));
      steps.push_back(std::move(step));
    }
  }
  return steps;
}

// totals[n] += c_n of one term, for one block of basis points.
void add_coefficients(const TermMoments& term, const Matrix& damping, Index block,
                      const std::vector<Recurrence>& steps, Panel& scratch, Panel& totals) {
  Row* shifts = scratch.data() + steps.size();
  multiply(term.inverse, term.pulls.block(block), shifts);
  scratch[0] = term.expected.block(block)[0];
  for (std::size_t n = 1; n < steps.size(); ++n) {
    const Recurrence& step = steps[n];
    Row value{};
    value.add_product(shifts[step.variable], scratch[step.parent]);
    value.scale(step.scale);
    for (const auto& lower : step.lower) {
      value.add_scaled(lower.scale * damping(step.variable, lower.variable),
                       scratch[lower.polynomial]);
    }
    scratch[n] = value;
    totals[n].add_scaled(1.0, value);
  }
}

// Fills `means` with weights . c_n, and returns the sum of c_n^T B c_n over the first `solved`.
double expand_output(const Output& output, const OutputTerms& terms,
                     const std::vector<Recurrence>& steps, Index solved, double* means) {
  const auto count = static_cast<Index>(steps.size());
  std::vector<Matrix> dampings;
  for (const TermMoments& term : terms) {
    dampings.emplace_back(term.inverse.lazyProduct(term.curvature));
  }
  std::vector<Projection> columns(ceil_div(solved, kWidth), output.workspace());
  Panel scratch(count + terms.front().pulls.values());
  Panel coefficients(count);
  Panel weighted(count);
  for (Index block = 0; block < terms.front().pulls.blocks(); ++block) {
    clear(coefficients);
    for (std::size_t t = 0; t < terms.size(); ++t) {
      if (!terms[t].is_constant()) {
        add_coefficients(terms[t], dampings[t], block, steps, scratch, coefficients);
      }
    }
    const Row weights = load_row(output.weights(), block * kWidth);
    for (Index n = 1; n < count; ++n) {
      weighted[n].add_product(weights, coefficients[n]);
    }
    for (Index n = 0; n < solved; ++n) {
      Row* target = &columns[n / kWidth].whitened[block * kWidth];
      PATA_UNROLL for (Index i = 0; i < kWidth; ++i) {
        target[i].set(n % kWidth, coefficients[n + 1].at(i));
      }
    }
  }
  for (Index n = 0; n < count; ++n) {
    means[n] = weighted[n].sum();
  }
  double explained = 0.0;
  for (Projection& projection : columns) {
    explained += output.explained(projection).sum();
  }
  return explained;
}

}  // namespace

std::optional<SeriesOrders> series_orders(const Posterior& posterior,
                                          const std::vector<OutputTerms>& terms,
                                          double direct_flops) {
  SeriesOrders orders;
  for (Index a = 0; a < posterior.outputs(); ++a) {
    const Output& output = posterior.output(a);
    const double allowed = kSeriesTolerance * output.kernel().signal_variance();
    orders.variance = std::max(orders.variance, order_needed(terms[a], allowed));
    orders.mean =
        std::max(orders.mean, order_needed(terms[a], allowed / std::max(output.mean_norm(), 1.0)));
  }
  const Index rank = terms.front().front().pulls.values();
  const auto size = static_cast<double>(posterior.size());
  const double solves = std::max<double>(polynomial_count(rank, orders.variance), kWidth);
  const double flops =
      static_cast<double>(posterior.outputs()) * size *
      (solves * size * (posterior.is_sparse() ? 2.0 : 1.0) +
       polynomial_count(rank, orders.mean) * 24.0 * static_cast<double>(terms.front().size()));
  if (orders.mean > kHighestOrder || flops > direct_flops) {
    return std::nullopt;
  }
  return orders;
}

Matrix sum_series(const Posterior& posterior, const std::vector<OutputTerms>& terms,
                  SeriesOrders orders) {
  const Index rank = terms.front().front().pulls.values();
  const std::vector<Recurrence>& steps = recurrences(rank, orders.mean);
  const auto solved = static_cast<Index>(polynomial_count(rank, orders.variance)) - 1;
  Matrix means(posterior.outputs(), static_cast<Index>(steps.size()));
  Vector explained(posterior.outputs());
  for (Index a = 0; a < posterior.outputs(); ++a) {
    explained[a] = expand_output(posterior.output(a), terms[a], steps, solved, &means(a, 0));
  }
  Matrix result = means.lazyProduct(means.transpose());
  result.diagonal() -= explained;
  return result;
}

}  // namespace pata
