#include "cubature.hpp"

#include <cmath>

#include "parallel.hpp"

namespace pata {
namespace {

struct Rule {
  Matrix nodes;  // (n, rank)
  Vector weights;
};

// The trapezoidal rule, which copes with a rough kernel as well as Gauss-Hermite's does.
Rule grid_rule(Index rank) {
  constexpr std::array<Index, 4> kSides{1, 201, 45, 15};
  constexpr double kReach = 5.5;
  const Index side = kSides.at(rank);
  const auto count = static_cast<Index>(std::llround(std::pow(side, rank)));
  Rule rule{Matrix(count, rank), Vector(count)};
  for (Index i = 0; i < count; ++i) {
    for (Index d = 0, rest = i; d < rank; ++d, rest /= side) {
      rule.nodes(i, d) = kReach * (static_cast<double>((2 * (rest % side)) + 1 - side) /
                                   static_cast<double>(side));
    }
    rule.weights[i] = std::exp(-0.5 * rule.nodes.row(i).squaredNorm());
  }
  return rule;
}

// Box and Muller's transform of a Kronecker sequence, each point with its mirror image.
Rule scattered_rule(Index rank) {
  constexpr double kTwoPi = 6.283185307179586;
  const Index half = std::max<Index>(1024, 8 * rank);
  std::vector<double> steps;  // The roots of primes have no rational relations.
  for (Index number = 2; static_cast<Index>(steps.size()) <= rank; ++number) {
    Index divisor = 2;
    while (number % divisor != 0) {
      ++divisor;
    }
    if (divisor == number) {
      steps.push_back(std::sqrt(static_cast<double>(number)));
    }
  }
  Rule rule{Matrix(2 * half, rank), Vector::Ones(2 * half)};
  for (Index i = 0; i < half; ++i) {
    const auto uniform = [&](Index d) {
      return std::fmod(static_cast<double>(i + 1) * steps[d], 1);
    };
    for (Index d = 0; d < rank; ++d) {
      const double angle = kTwoPi * (uniform(d - (d % 2) + 1) + (d % 2 == 0 ? 0.0 : 0.25));
      rule.nodes(i, d) = std::sqrt(-2.0 * std::log(uniform(d - (d % 2)))) * std::cos(angle);
      rule.nodes(half + i, d) = -rule.nodes(i, d);
    }
  }
  return rule;
}

// Both rules are symmetric. Gram-Schmidt makes their second moments exact too.
Rule normal_rule(Index rank) {
  Rule rule = rank <= 3 ? grid_rule(rank) : scattered_rule(rank);
  rule.weights /= rule.weights.sum();
  const auto inner = [&](Index a, Index b) {
    return rule.nodes.col(a).cwiseProduct(rule.nodes.col(b)).dot(rule.weights);
  };
  for (Index d = 0; d < rank; ++d) {
    for (Index earlier = 0; earlier < d; ++earlier) {
      rule.nodes.col(d) -= inner(d, earlier) * rule.nodes.col(earlier);
    }
    rule.nodes.col(d) /= std::sqrt(inner(d, d));
  }
  return rule;
}

}  // namespace

Moments match_by_cubature(const Posterior& posterior, const Vector& mean, const Matrix& root) {
  const Rule rule = normal_rule(root.rows());
  const Index count = rule.weights.size();
  const Index outputs = posterior.outputs();
  Matrix x = rule.nodes.lazyProduct(root);
  x.rowwise() += mean.transpose();
  Moments moments{Vector(outputs), Matrix::Zero(outputs, outputs),
                  Matrix::Zero(posterior.inputs(), outputs)};
  Matrix means(count, outputs);
  Panel scratch(padded(posterior.size()));
  Panel gradient(posterior.inputs());
  for (Index a = 0; a < outputs; ++a) {
    const Output& output = posterior.output(a);
    output.project_each(x, 0, count, false, [&](Index first, const Projection& found) {
      store_column(found.mean, first, a, means);
      const Row weights = load_row(rule.weights, first);
      const auto average = [&](Row values) {
        values.multiply(weights);
        return values.sum();
      };
      moments.covariance(a, a) += average(found.variance);
      output.columns().linearise(output.weights(), x, first, scratch, gradient);
      for (Index input = 0; input < posterior.inputs(); ++input) {
        moments.slope(input, a) += average(gradient[input]);
      }
    });
  }
  moments.mean = means.transpose().lazyProduct(rule.weights);
  means.rowwise() -= moments.mean.transpose();
  moments.covariance += means.transpose().lazyProduct(Matrix(rule.weights.asDiagonal() * means));
  return moments;
}

}  // namespace pata
