#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "panel.hpp"

namespace pata {

enum class Change : std::int8_t { kAdd = 1, kRemove = -1 };

// The lower factor L of a positive definite A = L L^T, packed for solves on panels.
// Copies share their finished blocks of rows, so extending a copy costs only the new rows.
class Cholesky {
 public:
  // Writes A[0 : first + kWidth, first : first + kWidth] into the panel, with zeros past A's edge.
  using Columns = std::function<void(Index first, Panel& panel)>;

  Cholesky() = default;
  explicit Cholesky(const MatrixView& matrix);

  // Grows A to `size` rows, in O(new rows * size^2). Factorising is appending to nothing.
  void append(Index size, const Columns& columns);
  // A <- A + v v^T or A - v v^T, in O(size^2).
  void rank_one(Vector v, Change change);

  // panel <- L^-1 panel, where the rows above `first` (a multiple of kWidth) are taken as zero.
  void solve(Panel& panel, Index first = 0) const { solve_rows(panel, first, padded(size_)); }
  // panel <- L^-T panel, for the rows from `first` on only.
  void solve_transposed(Panel& panel, Index first = 0) const {
    solve_transposed(std::vector{&panel}, first);
  }
  // The same on several panels, with the same rounding. A factor too large for the cache is then
  // read from memory once for all of them.
  void solve(const std::vector<Panel*>& panels) const;
  void solve_transposed(const std::vector<Panel*>& panels, Index first = 0) const;
  // The columns first .. first + kWidth of L^-1, from row `first` on.
  void inverse_columns(Index first, Panel& panel) const;

  // L^-1 values, whose first entries may be `known` from before an append.
  [[nodiscard]] Vector solve(const VectorView& values, const Vector& known = Vector()) const;
  [[nodiscard]] Vector solve_transposed(const VectorView& values) const;
  [[nodiscard]] double log_determinant() const;  // of A
  [[nodiscard]] Index size() const { return size_; }

 private:
  // kWidth rows as strips. Rows past size() are the identity's.
  struct Block {
    Vector strips;
    std::array<double, kWidth> inverse_diagonal{};
  };

  static Index offset(Index row, Index column) {
    const Index depth = padded(row + 1);
    return ((row % kWidth / kStrip) * depth * kStrip) + (column * kStrip) + (row % kStrip);
  }
  [[nodiscard]] const double* strip(Index row) const {
    return blocks_[row / kWidth]->strips.data() + offset(row, 0);
  }
  [[nodiscard]] double inverse_diagonal(Index row) const {
    return blocks_[row / kWidth]->inverse_diagonal[row % kWidth];
  }
  void solve_rows(Panel& panel, Index begin, Index end) const;
  void solve_transposed_rows(Panel& panel, Index begin, Index end) const;
  // panel[begin : end] -= L[top : bottom, begin : end]^T panel[top : bottom]
  void subtract_solved(Panel& panel, Index top, Index bottom, Index begin, Index end) const;
  void append_block(Index first, Panel& panel);

  Index size_ = 0;
  std::vector<std::shared_ptr<const Block>> blocks_;
};

}  // namespace pata
