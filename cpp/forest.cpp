#include "forest.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "parallel.hpp"

namespace pata {
namespace {

// SplitMix64. Each node has a stream of its own, so a change in one leaves the others alone.
class NodeRandom {
 public:
  explicit NodeRandom(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  double uniform() { return std::ldexp(static_cast<double>(next() >> 11U), -53); }

 private:
  std::uint64_t state_;
};

struct TreeNode {
  std::int32_t input;
  float value;
};

using RowIterator = std::vector<Index>::iterator;

struct Branch {
  RowIterator begin;
  RowIterator end;
  std::uint64_t seed;
};

// The best of one random split on each input, or a leaf if none separates the rows.
TreeNode choose_split(const Eigen::MatrixXd& x, const VectorView& y, const Branch& branch,
                      double mean, NodeRandom& random) {
  constexpr double kTie = 1e-9;  // Rounding must not decide between equal splits.
  const auto count = static_cast<double>(branch.end - branch.begin);
  const auto first = static_cast<Index>(random.uniform() * static_cast<double>(x.cols()));
  TreeNode best{Forest::kLeaf, static_cast<float>(mean)};
  double record = -1.0;
  for (Index turn = 0; turn < x.cols(); ++turn) {
    const Index input = (first + turn) % x.cols();
    const auto column = x.col(input);
    double low = column[*branch.begin];
    double high = low;
    std::for_each(branch.begin, branch.end, [&](Index row) {
      low = std::min(low, column[row]);
      high = std::max(high, column[row]);
    });
    const auto threshold = static_cast<float>(low + (random.uniform() * (high - low)));
    if (!(low <= threshold && threshold < high)) {
      continue;
    }
    double rows = 0.0;
    double excess = 0.0;
    std::for_each(branch.begin, branch.end, [&](Index row) {
      const double is_left = column[row] <= threshold ? 1.0 : 0.0;
      rows += is_left;
      excess += is_left * (y[row] - mean);
    });
    const double gain = excess * excess / (rows * (count - rows));
    if (gain > record * (1.0 + kTie)) {
      record = gain;
      best = {static_cast<std::int32_t>(input), threshold};
    }
  }
  return best;
}

std::vector<TreeNode> grow_tree(const Eigen::MatrixXd& x, const VectorView& y, Index leaf_rows,
                                std::uint64_t seed) {
  std::vector<Index> rows(y.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<TreeNode> nodes;
  std::vector<Branch> open{{rows.begin(), rows.end(), NodeRandom(seed).next()}};
  while (!open.empty()) {
    const Branch branch = open.back();
    open.pop_back();
    const Index count = branch.end - branch.begin;
    const double mean = std::accumulate(branch.begin, branch.end, 0.0,
                                        [&](double sum, Index row) { return sum + y[row]; }) /
                        static_cast<double>(count);
    const bool is_pure = std::all_of(branch.begin, branch.end,
                                     [&](Index row) { return y[row] == y[*branch.begin]; });
    NodeRandom random(branch.seed);
    const TreeNode node = is_pure || count <= leaf_rows
                              ? TreeNode{Forest::kLeaf, static_cast<float>(mean)}
                              : choose_split(x, y, branch, mean, random);
    nodes.push_back(node);
    if (node.input != Forest::kLeaf) {
      const auto middle = std::partition(
          branch.begin, branch.end, [&](Index row) { return x(row, node.input) <= node.value; });
      open.push_back({middle, branch.end, random.next()});
      open.push_back({branch.begin, middle, random.next()});
    }
  }
  return nodes;
}

}  // namespace

Forest::Forest(Inputs inputs, Eigen::VectorXf values)
    : inputs_(std::move(inputs)), values_(std::move(values)), right_(inputs_.size()) {
  std::vector<Index> waiting;  // splits whose right subtree is still to come
  bool is_left = false;
  for (Index node = 0; node < inputs_.size(); ++node) {
    if (!is_left && waiting.empty()) {
      roots_.push_back(node);
    } else if (!is_left) {
      right_[waiting.back()] = node;
      waiting.pop_back();
    }
    is_left = inputs_[node] != kLeaf;
    if (is_left) {
      waiting.push_back(node);
    }
  }
  if (roots_.empty() || !waiting.empty() || values_.size() != inputs_.size() ||
      inputs_.minCoeff() < kLeaf) {
    throw std::invalid_argument("the nodes do not form whole trees");
  }
}

Forest Forest::grow(const MatrixView& x, const VectorView& y, Index trees, Index leaf_rows) {
  const Eigen::MatrixXd columns = x;
  std::vector<std::vector<TreeNode>> grown(trees);
  parallel_for(trees, 50.0 * static_cast<double>(trees * x.size()), [&](Index tree) {
    grown[tree] = grow_tree(columns, y, leaf_rows, static_cast<std::uint64_t>(tree));
  });
  Index count = 0;
  for (const auto& nodes : grown) {
    count += static_cast<Index>(nodes.size());
  }
  Inputs inputs(count);
  Eigen::VectorXf values(count);
  Index place = 0;
  for (const auto& nodes : grown) {
    for (const TreeNode& node : nodes) {
      inputs[place] = node.input;
      values[place++] = node.value;
    }
  }
  return {std::move(inputs), std::move(values)};
}

Matrix Forest::predict(const MatrixView& x) const {
  const auto trees = static_cast<double>(roots_.size());
  Matrix moments = Matrix::Zero(x.rows(), 2);
  parallel_chunks(x.rows(), 100.0 * trees, [&](Index begin, Index end) {
    for (const Index root : roots_) {
      for (Index row = begin; row < end; ++row) {
        Index node = root;
        while (inputs_[node] != kLeaf) {
          node = x(row, inputs_[node]) <= values_[node] ? node + 1 : right_[node];
        }
        const double value = values_[node];
        moments(row, 0) += value;
        moments(row, 1) += value * value;
      }
    }
  });
  moments /= trees;
  moments.col(1) = (moments.col(1) - moments.col(0).cwiseAbs2()).cwiseMax(0.0);
  return moments;
}

}  // namespace pata
