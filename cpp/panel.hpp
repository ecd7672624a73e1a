// Every large product works on panels: matrices of kWidth columns, one point per column.
// A panel stays in cache from the kernel evaluation to the final reduction, and columns never
// mix, so a point's result does not depend on its neighbours, the chunking or the threads.
#pragma once

#include <algorithm>
#include <vector>

#include "simd.hpp"

namespace pata {

constexpr Index kPackets = kLanes == 2 ? 2 : 3;  // registers across a panel
constexpr Index kWidth = kPackets * kLanes;      // columns of a panel
constexpr Index kStrip = kLanes == 8 ? 8 : 4;    // rows of a register tile
static_assert(kWidth % kStrip == 0);

struct Row {
  Bundle<kPackets> packets;

  // GCC and Clang let a vector be read and written as an array of its elements.
  [[nodiscard]] const double* data() const { return reinterpret_cast<const double*>(this); }
  [[nodiscard]] double at(Index column) const { return data()[column]; }
  void set(Index column, double value) { reinterpret_cast<double*>(this)[column] = value; }

  PATA_INLINE void add_scaled(double scale, const Row& other) {
    PATA_UNROLL for (Index p = 0; p < kPackets; ++p) { packets[p] += scale * other.packets[p]; }
  }
  PATA_INLINE void add_product(const Row& left, const Row& right) {
    PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
      packets[p] += left.packets[p] * right.packets[p];
    }
  }
  PATA_INLINE void multiply(const Row& other) {
    PATA_UNROLL for (Index p = 0; p < kPackets; ++p) { packets[p] *= other.packets[p]; }
  }
  PATA_INLINE void scale(double factor) {
    PATA_UNROLL for (auto& lanes : packets) { lanes *= factor; }
  }
  PATA_INLINE void keep_largest(const Row& other) {
    PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
      packets[p] = other.packets[p] > packets[p] ? other.packets[p] : packets[p];
    }
  }
  [[nodiscard]] double max() const { return *std::max_element(data(), data() + kWidth); }
  [[nodiscard]] double sum() const {
    Lanes total{};
    PATA_UNROLL for (const auto& lanes : packets) { total += lanes; }
    return lane_sum(total);
  }
};

// Its height is a multiple of kWidth; the padding rows hold zeros.
using Panel = std::vector<Row>;
using Tile = std::array<Row, kStrip>;

constexpr Index padded(Index rows) { return ceil_div(rows, kWidth) * kWidth; }
inline Index height(const Panel& panel) { return static_cast<Index>(panel.size()); }
inline void clear(Panel& panel) { std::fill(panel.begin(), panel.end(), Row{}); }

PATA_INLINE Row filled_row(double value) {
  Row row;
  PATA_UNROLL for (Lanes& lanes : row.packets) { lanes = broadcast(value); }
  return row;
}

// The kWidth values from `first` on, padded with zeros.
inline Row load_row(const VectorView& values, Index first) {
  Row row{};
  for (Index column = 0; column < std::min(kWidth, values.size() - first); ++column) {
    row.set(column, values[first + column]);
  }
  return row;
}

// One in the first `count` columns, and zero in the rest.
inline Row first_columns(Index count) {
  Row row{};
  for (Index column = 0; column < std::min(kWidth, count); ++column) {
    row.set(column, 1.0);
  }
  return row;
}

inline Row squared_norms(const Panel& panel, Index first = 0) {
  Row even{};
  Row odd{};
  for (Index i = first; i < height(panel); i += 2) {
    even.add_product(panel[i], panel[i]);
    odd.add_product(panel[i + 1], panel[i + 1]);
  }
  even.add_scaled(1.0, odd);
  return even;
}

// weights^T panel
inline Row weighted_sum(const Vector& weights, const Panel& panel) {
  Row total{};
  for (Index i = 0; i < weights.size(); ++i) {
    total.add_scaled(weights[i], panel[i]);
  }
  return total;
}

PATA_INLINE void copy_tile(const Row* source, Row* target) {
  PATA_UNROLL for (Index i = 0; i < kStrip; ++i) {
    PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
      target[i].packets[p] = source[i].packets[p];
    }
  }
}

// target[0 : kStrip] -= strip[:, 0 : depth] rows[0 : depth]. A strip is kStrip rows, stored
// column by column. The tile takes every AVX2 register; inlined, it spills and runs at half speed.
[[gnu::noinline]] inline void subtract_product(Row* target, const double* strip, const Row* rows,
                                               Index depth) {
  Tile tile;
  copy_tile(target, tile.data());
  for (Index k = 0; k < depth; ++k) {
    __builtin_prefetch(strip + (k * kStrip) + 96);
    PATA_UNROLL for (Index i = 0; i < kStrip; ++i) {
      PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
        tile[i].packets[p] -= strip[(k * kStrip) + i] * rows[k].packets[p];
      }
    }
  }
  copy_tile(tile.data(), target);
}

// A strip, and the kStrip rows of a panel that go with its rows.
struct StripRows {
  const double* strip;
  const Row* rows;
};

// target[0 : kStrip] -= the sum of strip[:, column : column + kStrip]^T rows.
[[gnu::noinline]] inline void subtract_transposed(Row* target, Index column, const StripRows* parts,
                                                  Index count) {
  Tile tile;
  copy_tile(target, tile.data());
  _Pragma("GCC unroll 1") for (Index part = 0; part < count; ++part) {
    const double* entries = parts[part].strip + (column * kStrip);
    const Row* rows = parts[part].rows;
    _Pragma("GCC unroll 1") for (Index k = 0; k < kStrip; ++k) {
      PATA_UNROLL for (Index i = 0; i < kStrip; ++i) {
        PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
          tile[i].packets[p] -= entries[(i * kStrip) + k] * rows[k].packets[p];
        }
      }
    }
  }
  copy_tile(tile.data(), target);
}

// Writes the transpose of a panel's first `depth` rows as kWidth / kStrip strips.
inline void pack_strips(const Panel& panel, Index depth, double* strips, Index strip_size,
                        double sign = 1.0) {
  for (Index k = 0; k < depth; ++k) {
    PATA_UNROLL for (Index column = 0; column < kWidth; ++column) {
      strips[((column / kStrip) * strip_size) + (k * kStrip) + (column % kStrip)] =
          sign * panel[k].at(column);
    }
  }
}

// A matrix laid out as the left factor of products with panels.
class PackedMatrix {
 public:
  PackedMatrix(Index rows, Index depth) : depth_(depth), strips_(padded(rows) * depth) {}

  // Rows first .. first + kWidth become the columns of the panel.
  void set_rows(Index first, const Panel& panel, double sign = 1.0) {
    pack_strips(panel, depth_, strips_.data() + (first * depth_), kStrip * depth_, sign);
  }

  // target[:rows] -= this[:rows] * panel
  void subtract_product_from(Panel& target, const Panel& panel, Index rows) const {
    for (Index first = 0; first < rows; first += kStrip) {
      subtract_product(&target[first], strips_.data() + (first * depth_), panel.data(), depth_);
    }
  }

 private:
  Index depth_;
  std::vector<double> strips_;
};

}  // namespace pata
