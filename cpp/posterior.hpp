#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "output.hpp"

namespace pata {

struct Marginals {
  Matrix mean;      // (n, E)
  Matrix variance;  // (n, E), without noise
};

// E independent outputs over one basis. Immutable, so threads may share it.
class Posterior {
 public:
  // Any `noises`, shaped like y, are these points' variances in place of the kernels' own.
  static Posterior exact(const std::vector<Kernel>& kernels, const MatrixView& x,
                         const MatrixView& y, const Matrix& noises = Matrix());
  // whitened_means is (E, M) and whitened_precisions (E * M, M); see Output.
  static Posterior sparse(const std::vector<Kernel>& kernels, const MatrixView& basis,
                          const VectorView& jitter, const MatrixView& whitened_means,
                          const MatrixView& whitened_precisions);

  [[nodiscard]] Posterior condition(const MatrixView& x, const MatrixView& y) const;
  // Exact only: given just these basis points. Its variances bound this one's from above.
  [[nodiscard]] Posterior subset(const std::vector<Index>& rows) const;
  // Undoes `condition` on a sparse posterior.
  [[nodiscard]] Posterior withdraw(const MatrixView& x, const MatrixView& y) const;

  [[nodiscard]] Marginals predict(const MatrixView& x) const;
  // The mean alone, (n, E), at O(M D) a point.
  [[nodiscard]] Matrix mean(const MatrixView& x) const;
  // The mean, and its gradient (n, E * D) with respect to x.
  [[nodiscard]] std::pair<Matrix, Matrix> linearise(const MatrixView& x) const;
  // c(x, reference) per output, (E * n, R).
  [[nodiscard]] Matrix cross_covariance(const MatrixView& reference, const MatrixView& x) const;
  // c(x, x) per output, (E * n, n).
  [[nodiscard]] Matrix covariance(const MatrixView& x) const;
  // The block of (L L^T)^-1 over `count` basis points from `first` on, (E * count, count).
  [[nodiscard]] Matrix precision_block(Index first, Index count) const;

  // Exact only: of each basis point, (M, E).
  [[nodiscard]] const Matrix& noises() const { return noises_; }
  [[nodiscard]] const Matrix& basis() const { return basis_; }
  [[nodiscard]] const Output& output(Index index) const { return outputs_[index]; }
  [[nodiscard]] Index size() const { return basis_.rows(); }
  [[nodiscard]] Index inputs() const { return basis_.cols(); }
  [[nodiscard]] Index outputs() const { return static_cast<Index>(outputs_.size()); }
  [[nodiscard]] bool is_sparse() const { return outputs_.front().is_sparse(); }
  // Rough costs of one point over all outputs, for sizing chunks.
  [[nodiscard]] double mean_flops() const;
  [[nodiscard]] double projection_flops() const;

 private:
  Posterior(const std::vector<Kernel>& kernels, Index inputs);
  void replace_outputs(double flops, const std::function<Output(Index)>& make);
  [[nodiscard]] Posterior changed(const MatrixView& x, const MatrixView& y, Change change) const;

  Matrix basis_;
  Matrix targets_;  // exact only
  Matrix noises_;   // likewise
  std::vector<Output> outputs_;
};

// result[first : first + kWidth, output] <- row
inline void store_column(const Row& row, Index first, Index output, Matrix& result) {
  for (Index column = 0; column < std::min(kWidth, result.rows() - first); ++column) {
    result(first + column, output) = row.at(column);
  }
}

}  // namespace pata
