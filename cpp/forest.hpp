// Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), for regression.
//
// At a node, each input gets one threshold, drawn evenly over its range there. The split that
// lowers the squared error most is taken. Growing costs about trees x N log N x D.
#pragma once

#include <cstdint>
#include <vector>

#include "types.hpp"

namespace pata {

class Forest {
 public:
  using Inputs = Eigen::Matrix<std::int32_t, Eigen::Dynamic, 1>;
  static constexpr std::int32_t kLeaf = -1;

  // The nodes of all trees, each before its left and then its right subtree. A split has an input
  // and a threshold, and a leaf has kLeaf and its prediction.
  Forest(Inputs inputs, Eigen::VectorXf values);

  // On x (N, D) and y (N,). A node of at most `leaf_rows` rows is not split.
  static Forest grow(const MatrixView& x, const VectorView& y, Index trees, Index leaf_rows);

  // The mean over the trees, and their variance: (N, 2).
  [[nodiscard]] Matrix predict(const MatrixView& x) const;

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }
  [[nodiscard]] const Eigen::VectorXf& values() const { return values_; }

 private:
  Inputs inputs_;
  Eigen::VectorXf values_;
  std::vector<Index> roots_;
  std::vector<Index> right_;  // each split's right child; its left one follows it
};

}  // namespace pata
