#include "likelihood.hpp"

#include <cmath>

#include "parallel.hpp"

namespace pata {
namespace {

constexpr double kLogTwoPi = 1.8378770664093453;

// For G = weights o (one term of K), the sums of G_ij and of G_ij (s_i - s_j) over j,
// where s are the term's scaled points. Panels hold the lower triangle, so each pair adds
// to the sums of both its points.
class TermSums {
 public:
  TermSums(const KernelColumns::ScaledTerm& term, Index size)
      : term_(&term), rows_(padded(size)), pulls_(rows_ * term.points.cols()) {}

  void add(const Panel& weights, const Panel& coordinates, Index first, Panel& scratch) {
    std::fill(scratch.begin() + first, scratch.end(), Row{});
    KernelColumns::add_term(*term_, coordinates, first, rows_, scratch);
    Row total{};
    for (Index i = first; i < rows_; ++i) {
      Row product{};
      product.add_product(scratch[i], weights[i]);
      scratch[i] = product;
      total.add_scaled(1.0, product);
    }
    total_ += total.sum();
    const Index inputs = height(coordinates);
    for (Index d = 0; d < inputs; ++d) {
      const Row own = coordinates[d];
      const double* points = term_->points.data() + d;
      const Row* products = scratch.data();
      Lanes* pulls = &pulls_[d * rows_];
      Row column_pulls{};
      for (Index i = first, end = rows_; i < end; ++i) {
        Lanes row_pull = pulls[i];
        PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
          const Lanes gap = points[i * inputs] - own.packets[p];
          row_pull += products[i].packets[p] * gap;
          column_pulls.packets[p] -= products[i].packets[p] * gap;
        }
        pulls[i] = row_pull;
      }
      for (Index column = 0; column < kWidth; ++column) {
        pulls[first + column][0] += column_pulls.at(column);
      }
    }
  }

  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double pull(Index point, Index input) const {
    return lane_sum(pulls_[(input * rows_) + point]);
  }

 private:
  const KernelColumns::ScaledTerm* term_;
  Index rows_;
  std::vector<Lanes> pulls_;
  double total_ = 0.0;
};

// Fills output `index`'s parts of the result, and returns its value.
double one_output(const Kernel& kernel, const MatrixView& x, const Vector& y, Index index,
                  Likelihood& result, Matrix& x_gradient) {
  const Index size = x.rows();
  const KernelColumns columns(kernel, x);
  Cholesky factor;
  columns.factorise(x, kernel.noises(x), factor);
  const Vector whitened = factor.solve(y);
  const Vector alpha = factor.solve_transposed(whitened);

  std::vector<TermSums> sums;
  for (const auto& term : columns.terms()) {
    sums.emplace_back(term, size);
  }
  Panel weights(padded(size));
  Panel scratch(padded(size));
  ProductGradients products(columns.products());
  Vector by_noise(size);
  for (Index first = 0; first < size; first += kWidth) {
    checkpoint();
    factor.inverse_columns(first, weights);
    factor.solve_transposed(weights, first);
    const Row column_alpha = load_row(alpha, first);
    for (Index i = first; i < size; ++i) {
      weights[i].add_scaled(-alpha[i], column_alpha);
      // The diagonal block holds both triangles, so it counts half.
      weights[i].scale(i < first + kWidth ? -0.5 : -1.0);
      if (i < first + kWidth) {
        by_noise[i] = weights[i].at(i - first);
      }
    }
    products.add(weights, first, x, first);
    products.fold_columns(first);
    for (std::size_t t = 0; t < sums.size(); ++t) {
      sums[t].add(weights, columns.coordinates(columns.terms()[t], x, first), first, scratch);
    }
  }

  const auto terms = static_cast<Index>(sums.size());
  for (Index t = 0; t < terms; ++t) {
    const auto& term = columns.terms()[t];
    result.variances(index, t) = sums[t].total() / term.variance;
    for (Index d = 0; d < term.scales.size(); ++d) {
      const Index input = term.inputs[d];
      double spread = 0.0;
      for (Index i = 0; i < size; ++i) {
        const double pull = kLn2 * sums[t].pull(i, d);
        x_gradient(i, input) -= 2.0 * term.scales[d] * pull;
        spread += term.points(i, d) * pull;
      }
      result.inverse_lengthscales((index * terms) + t, input) =
          -2.0 * spread / kernel.terms[t].inverse_lengthscales[input];
    }
  }
  const auto factors = static_cast<Index>(kernel.factors.size());
  products.finish(x_gradient, result.variances.middleRows(index, 1),
                  result.inverse_lengthscales.middleRows(index * factors, factors));
  result.noise_variances[index] = 0.0;
  for (Index i = 0; i < size; ++i) {
    result.noise_variances[index] +=
        by_noise[i] * (kernel.noise_input ? x(i, *kernel.noise_input) : 1.0);
  }
  if (kernel.noise_input) {
    x_gradient.col(*kernel.noise_input) += kernel.noise_variance * by_noise;
  }
  result.y.col(index) = -alpha;
  return -0.5 * (whitened.squaredNorm() + factor.log_determinant() +
                 static_cast<double>(size) * kLogTwoPi);
}

}  // namespace

Likelihood marginal_likelihood(const std::vector<Kernel>& kernels, const MatrixView& x,
                               const MatrixView& y) {
  const Index outputs = y.cols();
  const Kernel& first = kernels.front();
  const auto terms = static_cast<Index>(first.terms.size() + first.products.size());
  const auto factors = static_cast<Index>(first.terms.size() + first.factors.size());
  Likelihood result;
  result.x.setZero(x.rows(), x.cols());
  result.y.resize(y.rows(), outputs);
  result.variances.resize(outputs, terms);
  result.inverse_lengthscales.setZero(outputs * factors, x.cols());
  result.noise_variances.resize(outputs);
  // Added up afterwards in a fixed order, so that threads cannot change the rounding.
  std::vector<Matrix> x_gradients(outputs, result.x);
  Vector values(outputs);
  const auto size = static_cast<double>(x.rows());
  parallel_for(outputs, static_cast<double>(outputs) * size * size * (size + 100.0),
               [&](Index index) {
                 values[index] =
                     one_output(kernels[index], x, y.col(index), index, result, x_gradients[index]);
               });
  for (Index index = 0; index < outputs; ++index) {
    result.value += values[index];
    result.x += x_gradients[index];
  }
  return result;
}

std::pair<Vector, Matrix> evidence_terms(const std::vector<Kernel>& kernels, const MatrixView& x,
                                         const MatrixView& y) {
  const auto count = static_cast<Index>(kernels.size());
  const auto size = static_cast<double>(x.rows());
  Vector log_determinants(count);
  Matrix squares(count, y.cols());
  parallel_for(count, static_cast<double>(count) * size * size * (size + 300.0), [&](Index index) {
    Cholesky factor;
    KernelColumns(kernels[index], x).factorise(x, kernels[index].noises(x), factor);
    log_determinants[index] = factor.log_determinant();
    for (Index column = 0; column < y.cols(); ++column) {
      squares(index, column) = factor.solve(Vector(y.col(column))).squaredNorm();
    }
  });
  return {std::move(log_determinants), std::move(squares)};
}

}  // namespace pata
