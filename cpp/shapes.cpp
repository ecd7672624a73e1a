#include "shapes.hpp"

#include <cmath>
#include <string>

namespace pata {
namespace {

struct ValueAndSlope {
  Lanes value;
  Lanes slope;
};

PATA_INLINE Lanes square_root(Lanes lanes) {
  PATA_UNROLL for (Index lane = 0; lane < kLanes; ++lane) { lanes[lane] = std::sqrt(lanes[lane]); }
  return lanes;
}

// For kernels that are finish(e, exp(-e)), with e = exponent(r^2).
template <class Exponent, class Finish>
PATA_INLINE void apply_decay(Row* values, Row* slopes, Index count, Exponent exponent,
                             Finish finish) {
  const Lanes farthest = broadcast(1e12);  // so that a polynomial times zero stays zero
  for (Index i = 0; i < count; i += 2) {
    Bundle<2 * kPackets> exponents;
    Bundle<2 * kPackets> decays;
    PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
      const Lanes squared = values[i + (slot / kPackets)].packets[slot % kPackets];
      exponents[slot] = exponent(squared < farthest ? squared : farthest);
      decays[slot] = -kLog2E * exponents[slot];
    }
    exp2_in_place(decays);
    PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
      const ValueAndSlope found = finish(exponents[slot], decays[slot]);
      values[i + (slot / kPackets)].packets[slot % kPackets] = found.value;
      if (slopes != nullptr) {
        slopes[i + (slot / kPackets)].packets[slot % kPackets] = found.slope;
      }
    }
  }
}

void squared_exponential(Row* values, Row* slopes, Index count) {
  apply_decay(
      values, slopes, count, [](Lanes squared) { return 0.5 * squared; },
      [](Lanes /*e*/, Lanes decay) { return ValueAndSlope{decay, -0.5 * decay}; });
}

// Its cusp has no derivative; zero is the mean of those on either side.
void matern12(Row* values, Row* slopes, Index count) {
  apply_decay(
      values, slopes, count, [](Lanes squared) { return square_root(squared); },
      [](Lanes e, Lanes decay) {
        return ValueAndSlope{decay, e > 0.0 ? -0.5 * decay / e : Lanes{}};
      });
}

void matern32(Row* values, Row* slopes, Index count) {
  apply_decay(
      values, slopes, count, [](Lanes squared) { return square_root(3.0 * squared); },
      [](Lanes e, Lanes decay) { return ValueAndSlope{(1.0 + e) * decay, -1.5 * decay}; });
}

void matern52(Row* values, Row* slopes, Index count) {
  apply_decay(
      values, slopes, count, [](Lanes squared) { return square_root(5.0 * squared); },
      [](Lanes e, Lanes decay) {
        return ValueAndSlope{(1.0 + e + (1.0 / 3.0) * e * e) * decay,
                             (-5.0 / 6.0) * (1.0 + e) * decay};
      });
}

void linear(Row* /*values*/, Row* slopes, Index count) {
  if (slopes != nullptr) {
    std::fill_n(slopes, count, filled_row(1.0));
  }
}

// One between equal points, such as the numbers of two tasks, and zero between others.
void same(Row* values, Row* slopes, Index count) {
  for (Index i = 0; i < count; ++i) {
    for (Lanes& lanes : values[i].packets) {
      lanes = lanes == 0.0 ? broadcast(1.0) : Lanes{};
    }
  }
  if (slopes != nullptr) {
    std::fill_n(slopes, count, Row{});
  }
}

constexpr std::array kShapes{
    Shape{"se", false, &squared_exponential}, Shape{"matern12", false, &matern12},
    Shape{"matern32", false, &matern32},      Shape{"matern52", false, &matern52},
    Shape{"linear", true, &linear},           Shape{"same", false, &same},
};

}  // namespace

const Shape& shape_named(std::string_view name) {
  for (const Shape& shape : kShapes) {
    if (shape.name == name) {
      return shape;
    }
  }
  throw std::invalid_argument("no kernel is called " + std::string(name));
}

}  // namespace pata
