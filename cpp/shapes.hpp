// The functions that kernels are composed of. A new one is a function and a line in shapes.cpp.
#pragma once

#include <string_view>

#include "panel.hpp"

namespace pata {

// A kernel of one number for each pair of scaled points: their inner product, or else their
// squared distance.
struct Shape {
  std::string_view name;
  bool of_inner_product;
  // Replaces `count` rows of that number, an even count, by the kernel's values. Unless `slopes`
  // is null, it receives their derivatives in that number.
  void (*apply)(Row* values, Row* slopes, Index count);
};

// Throws std::invalid_argument for an unknown name.
const Shape& shape_named(std::string_view name);

}  // namespace pata
