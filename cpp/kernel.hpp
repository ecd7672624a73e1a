#pragma once

#include <optional>
#include <vector>

#include "cholesky.hpp"
#include "products.hpp"

namespace pata {

// variance * exp(-|inverse_lengthscales o (x - x')|^2 / 2). A zero drops that input.
struct Term {
  double variance = 0.0;
  Vector inverse_lengthscales;
};

// The prior of one output, observed with noise. It is a sum of squared-exponential `terms`, which
// have a fused path and closed-form moments, or else a sum of `products` of any `factors`.
struct Kernel {
  std::vector<Term> terms;
  double noise_variance = 0.0;
  // NOLINTBEGIN(readability-redundant-member-init): GCC would warn where these are left out.
  std::vector<Factor> factors{};
  std::vector<Product> products{};
  std::optional<Index> noise_input{};  // the input that multiplies the noise variance
  // NOLINTEND(readability-redundant-member-init)

  // The sum over `terms`.
  [[nodiscard]] double signal_variance() const;
  [[nodiscard]] double noise_at(const MatrixView& x, Index row) const {
    return noise_input ? noise_variance * x(row, *noise_input) : noise_variance;
  }
  // At each row of x.
  [[nodiscard]] Vector noises(const MatrixView& x) const;
};

// A kernel with its first argument fixed to a set of points Z.
// Distances come from differences: the usual |x|^2 + |z|^2 - 2 x.z loses the digits that
// variances near the noise floor live on.
class KernelColumns {
 public:
  struct ScaledTerm {
    double variance = 0.0;
    std::vector<Index> inputs;  // those that the term depends on
    Vector scales;              // their inverse lengthscales * sqrt(log2(e) / 2)
    Matrix points;              // (padded M, inputs), centred and scaled
  };

  KernelColumns(const Kernel& kernel, const MatrixView& points);

  // panel <- k(Z, x[first : first + kWidth]), with zeros past the end of Z or x.
  void fill(const MatrixView& x, Index first, Panel& panel) const {
    fill_rows(x, first, padded(size_), panel);
  }
  // Returns k(x, Z) weights for the same points, and fills one row of `gradient` per input.
  Row linearise(const Vector& weights, const MatrixView& x, Index first, Panel& scratch,
                Panel& gradient) const;
  // k(x, x) for the same points.
  [[nodiscard]] Row diagonal(const MatrixView& x, Index first) const;
  // Grows `factor` to that of k(Z, Z) + diag(diagonal), where `points` is Z.
  void factorise(const MatrixView& points, const Vector& diagonal, Cholesky& factor) const;

  // The pieces of `fill`, for gradients: x[first : first + kWidth] in a term's coordinates,
  // and panel[begin : end] += that term.
  [[nodiscard]] Panel coordinates(const ScaledTerm& term, const MatrixView& x, Index first) const;
  static void add_term(const ScaledTerm& term, const Panel& coordinates, Index begin, Index end,
                       Panel& panel);

  [[nodiscard]] const std::vector<ScaledTerm>& terms() const { return terms_; }
  [[nodiscard]] const ProductColumns& products() const { return products_; }
  [[nodiscard]] Index size() const { return size_; }

 private:
  void fill_rows(const MatrixView& x, Index first, Index rows, Panel& panel) const;

  Index size_;
  Vector origin_;
  std::vector<ScaledTerm> terms_;
  double signal_variance_;
  ProductColumns products_;
};

}  // namespace pata
