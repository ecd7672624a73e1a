#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cholesky.hpp"
#include "kernel.hpp"

namespace pata {

// kWidth points as one output sees them.
struct Projection {
  Panel whitened;  // a = L^-1 k(Z, x)
  Panel restored;  // g = R^-1 a for a sparse posterior; empty for an exact one
  Row mean{};
  Row variance{};
  Row prior{};  // k(x, x)
  Row noise{};
};

// The posterior of one output over a basis Z of M points:
//   mean(x) = k(x, Z) weights        c(x, x') = k(x, x') - k(x, Z) B k(Z, x')
// Exact:  L L^T = K + noise I, and B = L^-T L^-1.
// Sparse: L L^T = Kzz, R R^T is the precision of L^-1 u, and B = L^-T (I - R^-T R^-1) L^-1.
class Output {
 public:
  // The prior: an exact posterior over no points.
  Output(Kernel kernel, Index inputs);
  // A sparse posterior, from the mean and precision of L^-1 u.
  Output(Kernel kernel, const MatrixView& basis, double jitter, const VectorView& whitened_mean,
         const MatrixView& whitened_precision);

  // Exact only: all three are the old ones with new rows at the end.
  [[nodiscard]] Output extended(const MatrixView& basis, const VectorView& targets,
                                const Vector& noises) const;
  // Sparse only: one rank-one change of R per point.
  [[nodiscard]] Output changed(const MatrixView& x, const VectorView& y, Change change) const;

  [[nodiscard]] Projection workspace() const;
  // Projects x[first : first + kWidth], at M^2 flops a point.
  void project(const MatrixView& x, Index first, Projection& projection) const;
  // The same, where projection.whitened already holds the columns of a kernel without products.
  void project_columns(Projection& projection) const;
  // k^T B k for each column k in projection.whitened, which it overwrites.
  [[nodiscard]] Row explained(Projection& projection) const;
  // Calls visit(first, projection) for each panel of x[begin : end]. With `applies_b`,
  // projection.whitened then holds B k(Z, x).
  void project_each(const MatrixView& x, Index begin, Index end, bool applies_b,
                    const std::function<void(Index, const Projection&)>& visit) const;
  // How many points it takes at once; a chunk should be a multiple.
  [[nodiscard]] Index batch_size() const { return size() > 400 ? 8 * kWidth : kWidth; }

  // weights weights^T - B: its lower triangle by panels, with the diagonal blocks halved.
  // Made on first use, as only moment matching needs it.
  [[nodiscard]] const std::vector<Panel>& pair_weights() const;
  [[nodiscard]] bool has_pair_weights() const { return pair_weights_->ready; }

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const KernelColumns& columns() const { return columns_; }
  [[nodiscard]] const Cholesky& chol() const { return chol_; }
  [[nodiscard]] const Vector& weights() const { return weights_; }
  // A bound on the mean's squared norm in the kernel's Hilbert space.
  [[nodiscard]] double mean_norm() const { return whitened_mean_.squaredNorm(); }
  [[nodiscard]] Index size() const { return columns_.size(); }
  [[nodiscard]] bool is_sparse() const { return precision_.has_value(); }

 private:
  struct LazyPanels {
    std::mutex mutex;
    std::atomic<bool> ready{false};
    std::vector<Panel> panels;
  };

  void update_weights();
  // The kernel columns, and all that follows from them without a solve.
  void begin_projection(const MatrixView& x, Index first, Projection& projection) const;
  // The steps that follow and precede the solve with L.
  Row explained_after_solve(Projection& projection) const;
  static void set_variance(const Row& explained, Projection& projection);
  void subtract_restored(Projection& projection) const;

  Kernel kernel_;
  KernelColumns columns_;
  Cholesky chol_;
  std::optional<Cholesky> precision_;
  Vector whitened_mean_;  // L^T weights
  Vector weights_;
  std::shared_ptr<LazyPanels> pair_weights_ = std::make_shared<LazyPanels>();
};

// Posterior covariances c(reference, x) with a fixed set of points, at 2 M flops a pair.
class CrossCovariance {
 public:
  CrossCovariance(const Output& output, const MatrixView& reference);

  // panel <- c(reference, x[first : first + kWidth]), given the projection of those points.
  void fill(const MatrixView& x, Index first, const Projection& projection, Panel& panel) const;

 private:
  KernelColumns prior_;
  PackedMatrix whitened_;
  std::optional<PackedMatrix> minus_restored_;
};

// Posterior covariances among the rows of x, a panel at a time. Each row is projected once.
class JointCovariance {
 public:
  JointCovariance(const Output& output, const MatrixView& x);

  // panel[0 : first + kWidth] <- c(x, x[first : first + kWidth]), for first = 0, kWidth, ...
  // Returns the projection of those points.
  const Projection& fill_next(Index first, Panel& panel);

 private:
  const Output* output_;
  Matrix x_;
  KernelColumns prior_;
  PackedMatrix whitened_;
  PackedMatrix minus_restored_;
  Projection projection_;
};

}  // namespace pata
