#include "cholesky.hpp"

#include <cmath>
#include <string>

#include "parallel.hpp"

namespace pata {
namespace {

// A piece of L of this size stays in the second-level cache, and that many rows of a panel in
// the first.
constexpr Index kCachedRows = 96;
constexpr Index kCachedDepth = 192;
static_assert(kCachedRows % kWidth == 0 && kCachedDepth % kWidth == 0);

using StripColumn = Eigen::Matrix<double, kStrip, 1>;

void require_positive(double pivot, Index row) {
  if (!(pivot > 0.0) || std::isinf(pivot)) {
    throw NumericalError("the covariance matrix is not positive definite at row " +
                         std::to_string(row) +
                         "; points that (nearly) coincide need a larger noise_variance");
  }
}

Vector padded_copy(const VectorView& values) {
  Vector copy = Vector::Zero(padded(values.size()));
  copy.head(values.size()) = values;
  return copy;
}

}  // namespace

Cholesky::Cholesky(const MatrixView& matrix) {
  append(matrix.rows(), [&](Index first, Panel& panel) {
    for (Index i = 0; i < first + kWidth; ++i) {
      panel[i] = i < matrix.rows() ? load_row(matrix.row(i).transpose(), first) : Row{};
    }
  });
}

void Cholesky::append(Index size, const Columns& columns) {
  blocks_.resize(size_ / kWidth);  // A partly filled block is made again.
  Panel panel(padded(size));
  for (Index first = size_ / kWidth * kWidth; first < size; first += kWidth) {
    checkpoint();
    columns(first, panel);
    for (Index row = size; row < first + kWidth; ++row) {
      panel[row].set(row - first, 1.0);
    }
    append_block(first, panel);
  }
  size_ = size;
}

// [A B; B^T C] has the new rows [(L^-1 B)^T, chol(C - |L^-1 B|^2)].
void Cholesky::append_block(Index first, Panel& panel) {
  const Index depth = first + kWidth;
  auto block = std::make_shared<Block>();
  block->strips.resize(kWidth * depth);
  solve_rows(panel, 0, first);
  pack_strips(panel, first, block->strips.data(), kStrip * depth);
  for (Index row = first; row < depth; row += kStrip) {
    subtract_product(&panel[row], block->strips.data() + offset(row, 0), panel.data(), first);
  }
  for (Index j = 0; j < kWidth; ++j) {
    Row& pivot_row = panel[first + j];
    require_positive(pivot_row.at(j), first + j);
    block->inverse_diagonal[j] = 1.0 / std::sqrt(pivot_row.at(j));
    pivot_row.scale(block->inverse_diagonal[j]);
    for (Index i = 0; i < kWidth; ++i) {
      block->strips[offset(first + i, first + j)] = i < j ? 0.0 : pivot_row.at(i);
      if (i > j) {
        panel[first + i].add_scaled(-pivot_row.at(i), pivot_row);
      }
    }
  }
  blocks_.push_back(std::move(block));
}

// One rotation per column, hyperbolic for a removal, applied a row at a time.
void Cholesky::rank_one(Vector v, Change change) {
  const auto sign = static_cast<double>(change);
  Vector cosine(size_);
  Vector sine(size_);
  auto blocks = blocks_;  // A failed removal leaves the factor as it was.
  for (Index first = 0; first < size_; first += kWidth) {
    auto block = std::make_shared<Block>(*blocks[first / kWidth]);
    for (Index row = first; row < std::min(size_, first + kWidth); ++row) {
      for (Index k = 0; k < row; ++k) {
        double& entry = block->strips[offset(row, k)];
        entry = (entry + sign * sine[k] * v[row]) / cosine[k];
        v[row] = cosine[k] * v[row] - sine[k] * entry;
      }
      double& diagonal = block->strips[offset(row, row)];
      const double pivot = (diagonal * diagonal) + (sign * v[row] * v[row]);
      require_positive(pivot, row);
      cosine[row] = std::sqrt(pivot) / diagonal;
      sine[row] = v[row] / diagonal;
      diagonal = std::sqrt(pivot);
      block->inverse_diagonal[row - first] = 1.0 / diagonal;
    }
    blocks[first / kWidth] = std::move(block);
  }
  blocks_ = std::move(blocks);
}

// Substitution runs as fast as a product with L^-1 would, and is backward stable.
void Cholesky::solve_rows(Panel& panel, Index begin, Index end) const {
  for (Index row = begin; row < end; row += kStrip) {
    const double* entries = strip(row);
    const double* inverse = &blocks_[row / kWidth]->inverse_diagonal[row % kWidth];
    subtract_product(&panel[row], entries + (begin * kStrip), &panel[begin], row - begin);
    Tile tile;
    copy_tile(&panel[row], tile.data());
    PATA_UNROLL for (Index j = 0; j < kStrip; ++j) {
      tile[j].scale(inverse[j]);
      PATA_UNROLL for (Index i = j + 1; i < kStrip; ++i) {
        tile[i].add_scaled(-entries[((row + j) * kStrip) + i], tile[j]);
      }
    }
    copy_tile(tile.data(), &panel[row]);
  }
}

void Cholesky::solve(const std::vector<Panel*>& panels) const {
  for (Index top = 0; top < size_; top += kCachedRows) {
    const Index bottom = std::min(top + kCachedRows, padded(size_));
    for (Index begin = 0; begin < top; begin += kCachedDepth) {
      const Index depth = std::min(kCachedDepth, top - begin);
      for (Panel* panel : panels) {
        for (Index row = top; row < bottom; row += kStrip) {
          subtract_product(&(*panel)[row], strip(row) + (begin * kStrip), &(*panel)[begin], depth);
        }
      }
    }
    for (Panel* panel : panels) {
      solve_rows(*panel, top, bottom);
    }
  }
}

void Cholesky::solve_transposed(const std::vector<Panel*>& panels, Index first) const {
  for (Index bottom = padded(size_); bottom > first; bottom -= kCachedRows) {
    const Index top = std::max(bottom - kCachedRows, first);
    for (Panel* panel : panels) {
      solve_transposed_rows(*panel, top, bottom);
    }
    for (Index begin = first; begin < top; begin += kCachedDepth) {
      for (Panel* panel : panels) {
        subtract_solved(*panel, top, bottom, begin, std::min(begin + kCachedDepth, top));
      }
    }
  }
}

void Cholesky::subtract_solved(Panel& panel, Index top, Index bottom, Index begin,
                               Index end) const {
  std::array<StripRows, kCachedRows / kStrip> parts{};
  Index count = 0;
  for (Index block = bottom - kWidth; block >= top; block -= kWidth) {
    for (Index row = block; row < block + kWidth; row += kStrip) {
      parts[count++] = {strip(row), &panel[row]};
    }
  }
  for (Index above = begin; above < end; above += kStrip) {
    subtract_transposed(&panel[above], above, parts.data(), count);
  }
}

void Cholesky::solve_transposed_rows(Panel& panel, Index begin, Index end) const {
  for (Index row = end - kWidth; row >= begin; row -= kWidth) {
    const Block& block = *blocks_[row / kWidth];
    for (Index j = kWidth - 1; j >= 0; --j) {
      Row solved = panel[row + j];
      solved.scale(block.inverse_diagonal[j]);
      panel[row + j] = solved;
      const double* entries = block.strips.data() + offset(row + j, row);
      for (Index k = 0; k < j; ++k) {
        panel[row + k].add_scaled(-entries[k * kStrip], solved);
      }
    }
    subtract_solved(panel, row, row + kWidth, begin, row);
  }
}

void Cholesky::inverse_columns(Index first, Panel& panel) const {
  std::fill(panel.begin() + first, panel.end(), Row{});
  for (Index row = first; row < std::min(size_, first + kWidth); ++row) {
    panel[row].set(row - first, 1.0);
  }
  solve(panel, first);
}

Vector Cholesky::solve(const VectorView& values, const Vector& known) const {
  Vector x = padded_copy(values);
  const Index first = known.size() / kStrip * kStrip;
  x.head(first) = known.head(first);
  for (Index row = first; row < size_; row += kStrip) {
    const double* entries = strip(row);
    StripColumn rest = x.segment<kStrip>(row);
    for (Index k = 0; k < row; ++k) {
      rest -= x[k] * StripColumn::Map(entries + (k * kStrip));
    }
    for (Index j = 0; j < kStrip; ++j) {
      x[row + j] = rest[j] * inverse_diagonal(row + j);
      rest -= x[row + j] * StripColumn::Map(entries + ((row + j) * kStrip));
    }
  }
  return x.head(size_);
}

Vector Cholesky::solve_transposed(const VectorView& values) const {
  Vector x = padded_copy(values);
  for (Index row = padded(size_) - kStrip; row >= 0; row -= kStrip) {
    const double* entries = strip(row);
    StripColumn solved = StripColumn::Zero();
    for (Index j = kStrip - 1; j >= 0; --j) {
      const double known = solved.dot(StripColumn::Map(entries + ((row + j) * kStrip)));
      solved[j] = (x[row + j] - known) * inverse_diagonal(row + j);
    }
    x.segment<kStrip>(row) = solved;
    for (Index k = 0; k < row; ++k) {
      x[k] -= solved.dot(StripColumn::Map(entries + (k * kStrip)));
    }
  }
  return x.head(size_);
}

double Cholesky::log_determinant() const {
  double total = 0.0;
  for (Index row = 0; row < size_; ++row) {
    total -= 2.0 * std::log(inverse_diagonal(row));
  }
  return total;
}

}  // namespace pata
