// Kernels that are sums of products: k(x, x') = sum_t variance_t prod_{f in t} k_f(x, x').
// A factor is evaluated once for all the products that hold it, and once for each distinct point
// that it sees. A task's rows share a configuration, and tasks often share inputs, so few remain.
#pragma once

#include <vector>

#include "shapes.hpp"

namespace pata {

// A shape of the scaled inputs. A zero drops that input.
struct Factor {
  const Shape* shape = nullptr;
  Vector inverse_lengthscales;
};

struct Product {
  double variance = 0.0;
  std::vector<Index> factors;  // none for a constant
};

// Such a kernel, with its first argument fixed to a set of points Z.
class ProductColumns {
 public:
  ProductColumns(const std::vector<Factor>& factors, std::vector<Product> products,
                 const MatrixView& points);

  // panel[0 : rows] += k(Z, x[first : first + kWidth]), where rows is at most the size of Z.
  void add(const MatrixView& x, Index first, Index rows, Panel& panel) const;
  // k(x, x) for the same points.
  [[nodiscard]] Row diagonal(const MatrixView& x, Index first) const;
  [[nodiscard]] bool is_empty() const { return products_.empty(); }

 private:
  friend class ProductGradients;

  struct ScaledFactor {
    const Shape* shape = nullptr;
    std::vector<Index> inputs;  // those that it depends on
    Vector scales;
    Vector origin;             // subtracted where only distances count, to keep their digits
    Matrix points;             // (distinct, inputs), scaled
    std::vector<Index> place;  // of each row of Z in `points`

    [[nodiscard]] Panel coordinates(const MatrixView& x, Index first) const;
    // The factor between its distinct points and a panel of coordinates.
    void evaluate(const Panel& coordinates, Panel& values, Panel* slopes) const;
  };

  Index size_;
  std::vector<ScaledFactor> factors_;
  std::vector<Product> products_;
};

// The derivatives of S = sum(W o k(Z, x)), gathered a panel of x at a time.
class ProductGradients {
 public:
  explicit ProductGradients(const ProductColumns& columns);

  // Takes weights[begin :], the rows of W for x[first : first + kWidth]. Returns each column's sum.
  Row add(const Panel& weights, Index begin, const MatrixView& x, Index first);
  // gradient[input] += dS / dx, for the latest panel.
  void add_column_gradient(Panel& gradient) const;
  // Where x is Z: counts the latest panel's columns as the rows from `first` on.
  void fold_columns(Index first);

  // Once all the panels are folded: x (N, D), variances (T,) and inverse_lengthscales (F, D).
  void finish(Matrix& x, Eigen::Ref<Matrix> variances,
              Eigen::Ref<Matrix> inverse_lengthscales) const;

 private:
  struct Sums {
    Panel coordinates, values, slopes;
    Panel by_column;            // dS / d(coordinates), a row for each input
    std::vector<Lanes> by_row;  // dS / d(scaled Z), (rows, inputs), still to be summed over lanes
  };

  void add_row(std::size_t factor, Index row, const Row& by_value);

  const ProductColumns* columns_;
  std::vector<Sums> sums_;
  Panel by_variance_;
};

}  // namespace pata
