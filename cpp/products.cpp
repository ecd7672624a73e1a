#include "products.hpp"

#include <unordered_map>
#include <utility>

namespace pata {
namespace {

// Keeps the first of each set of equal rows, and returns where each row went.
std::vector<Index> merge_equal_rows(Matrix& points) {
  std::vector<Index> place(points.rows());
  std::unordered_map<std::string_view, Index> known;
  Index count = 0;
  for (Index i = 0; i < points.rows(); ++i) {
    if (i > 0 && points.row(i) == points.row(place[i - 1])) {
      place[i] = place[i - 1];
      continue;
    }
    points.row(count) = points.row(i);
    const std::string_view bytes(reinterpret_cast<const char*>(points.row(count).data()),
                                 points.cols() * sizeof(double));
    const auto [entry, is_new] = known.try_emplace(bytes, count);
    place[i] = entry->second;
    count += static_cast<Index>(is_new);
  }
  points.conservativeResize(count, Eigen::NoChange);
  return place;
}

}  // namespace

ProductColumns::ProductColumns(const std::vector<Factor>& factors, std::vector<Product> products,
                               const MatrixView& points)
    : size_(points.rows()), products_(std::move(products)) {
  for (const Factor& factor : factors) {
    ScaledFactor& scaled = factors_.emplace_back();
    scaled.shape = factor.shape;
    for (Index input = 0; input < points.cols(); ++input) {
      if (factor.inverse_lengthscales[input] != 0.0) {
        scaled.inputs.push_back(input);
      }
    }
    const auto count = static_cast<Index>(scaled.inputs.size());
    scaled.scales.resize(count);
    scaled.origin.resize(count);
    scaled.points.resize(size_, count);
    for (Index d = 0; d < count; ++d) {
      const Index input = scaled.inputs[d];
      scaled.scales[d] = factor.inverse_lengthscales[input];
      scaled.origin[d] = size_ > 0 && !factor.shape->of_inner_product ? points(0, input) : 0.0;
      for (Index i = 0; i < size_; ++i) {
        scaled.points(i, d) = (points(i, input) - scaled.origin[d]) * scaled.scales[d];
      }
    }
    scaled.place = merge_equal_rows(scaled.points);
  }
}

Panel ProductColumns::ScaledFactor::coordinates(const MatrixView& x, Index first) const {
  Panel scaled(inputs.size());
  for (Index column = 0; column < std::min(kWidth, x.rows() - first); ++column) {
    for (Index d = 0; d < height(scaled); ++d) {
      scaled[d].set(column, (x(first + column, inputs[d]) - origin[d]) * scales[d]);
    }
  }
  return scaled;
}

void ProductColumns::ScaledFactor::evaluate(const Panel& coordinates, Panel& values,
                                            Panel* slopes) const {
  values.resize(2 * ceil_div(points.rows(), 2));
  for (Index i = 0; i < points.rows(); ++i) {
    Row total{};
    for (Index d = 0; d < points.cols(); ++d) {
      PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
        const Lanes own = coordinates[d].packets[p];
        const Lanes gap = points(i, d) - own;
        total.packets[p] += shape->of_inner_product ? points(i, d) * own : gap * gap;
      }
    }
    values[i] = total;
  }
  if (slopes != nullptr) {
    slopes->resize(values.size());
  }
  shape->apply(values.data(), slopes != nullptr ? slopes->data() : nullptr, height(values));
}

void ProductColumns::add(const MatrixView& x, Index first, Index rows, Panel& panel) const {
  std::vector<Panel> values(factors_.size());
  for (std::size_t f = 0; f < factors_.size(); ++f) {
    factors_[f].evaluate(factors_[f].coordinates(x, first), values[f], nullptr);
  }
  std::vector<const Row*> at_row(factors_.size());
  for (Index i = 0; i < rows && !is_empty(); ++i) {
    for (std::size_t f = 0; f < factors_.size(); ++f) {
      at_row[f] = &values[f][factors_[f].place[i]];
    }
    Row total = panel[i];
    for (const Product& product : products_) {
      Row term = filled_row(product.variance);
      for (const Index f : product.factors) {
        term.multiply(*at_row[f]);
      }
      total.add_scaled(1.0, term);
    }
    panel[i] = total;
  }
}

Row ProductColumns::diagonal(const MatrixView& x, Index first) const {
  Panel values(factors_.size());
  for (std::size_t f = 0; f < factors_.size(); ++f) {
    if (factors_[f].shape->of_inner_product) {
      for (const Row& own : factors_[f].coordinates(x, first)) {
        values[f].add_product(own, own);
      }
    }
    std::array pair{values[f], Row{}};
    factors_[f].shape->apply(pair.data(), nullptr, 2);
    values[f] = pair[0];
  }
  Row total{};
  for (const Product& product : products_) {
    Row term = filled_row(product.variance);
    for (const Index f : product.factors) {
      term.multiply(values[f]);
    }
    total.add_scaled(1.0, term);
  }
  return total;
}

ProductGradients::ProductGradients(const ProductColumns& columns)
    : columns_(&columns), sums_(columns.factors_.size()), by_variance_(columns.products_.size()) {
  for (std::size_t f = 0; f < sums_.size(); ++f) {
    sums_[f].by_row.resize(padded(columns.size_) * columns.factors_[f].inputs.size());
  }
}

Row ProductGradients::add(const Panel& weights, Index begin, const MatrixView& x, Index first) {
  const auto& factors = columns_->factors_;
  const auto& products = columns_->products_;
  for (std::size_t f = 0; f < factors.size(); ++f) {
    Sums& sums = sums_[f];
    sums.coordinates = factors[f].coordinates(x, first);
    sums.by_column.assign(sums.coordinates.size(), Row{});
    factors[f].evaluate(sums.coordinates, sums.values, &sums.slopes);
  }
  std::vector<const Row*> at_row(factors.size());
  Panel by_value(factors.size());
  Panel before(factors.size());
  Row total{};
  for (Index i = begin; i < columns_->size_ && !products.empty(); ++i) {
    for (std::size_t f = 0; f < factors.size(); ++f) {
      at_row[f] = &sums_[f].values[factors[f].place[i]];
      by_value[f] = Row{};
    }
    for (std::size_t t = 0; t < products.size(); ++t) {
      // A factor's derivative is the product of those before it and those after it.
      const std::vector<Index>& members = products[t].factors;
      Row running = weights[i];
      for (std::size_t k = 0; k < members.size(); ++k) {
        before[k] = running;
        running.multiply(*at_row[members[k]]);
      }
      by_variance_[t].add_scaled(1.0, running);
      total.add_scaled(products[t].variance, running);
      Row after = filled_row(products[t].variance);
      for (std::size_t k = members.size(); k-- > 0;) {
        by_value[members[k]].add_product(before[k], after);
        after.multiply(*at_row[members[k]]);
      }
    }
    for (std::size_t f = 0; f < factors.size(); ++f) {
      add_row(f, i, by_value[f]);
    }
  }
  return total;
}

PATA_INLINE void ProductGradients::add_row(std::size_t factor, Index row, const Row& by_value) {
  const auto& scaled = columns_->factors_[factor];
  Sums& sums = sums_[factor];
  const Index place = scaled.place[row];
  const Index inputs = scaled.points.cols();
  Row by_argument = by_value;
  by_argument.multiply(sums.slopes[place]);
  for (Index d = 0; d < inputs; ++d) {
    const double point = scaled.points(place, d);
    Lanes by_point = sums.by_row[(row * inputs) + d];
    Row& by_column = sums.by_column[d];
    PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
      const Lanes own = sums.coordinates[d].packets[p];
      if (scaled.shape->of_inner_product) {
        by_point += by_argument.packets[p] * own;
        by_column.packets[p] += by_argument.packets[p] * point;
      } else {
        const Lanes pull = 2.0 * by_argument.packets[p] * (point - own);
        by_point += pull;
        by_column.packets[p] -= pull;
      }
    }
    sums.by_row[(row * inputs) + d] = by_point;
  }
}

void ProductGradients::add_column_gradient(Panel& gradient) const {
  for (std::size_t f = 0; f < sums_.size(); ++f) {
    const auto& factor = columns_->factors_[f];
    for (Index d = 0; d < factor.scales.size(); ++d) {
      gradient[factor.inputs[d]].add_scaled(factor.scales[d], sums_[f].by_column[d]);
    }
  }
}

void ProductGradients::fold_columns(Index first) {
  for (Sums& sums : sums_) {
    const Index inputs = height(sums.by_column);
    for (Index column = 0; column < kWidth; ++column) {
      for (Index d = 0; d < inputs; ++d) {
        sums.by_row[((first + column) * inputs) + d][0] += sums.by_column[d].at(column);
      }
    }
  }
}

void ProductGradients::finish(Matrix& x, Eigen::Ref<Matrix> variances,
                              Eigen::Ref<Matrix> inverse_lengthscales) const {
  for (Index t = 0; t < height(by_variance_); ++t) {
    variances(0, t) = by_variance_[t].sum();
  }
  for (Index f = 0; f < inverse_lengthscales.rows(); ++f) {
    const auto& factor = columns_->factors_[f];
    const Index inputs = factor.scales.size();
    for (Index d = 0; d < inputs; ++d) {
      double spread = 0.0;
      for (Index i = 0; i < columns_->size_; ++i) {
        const double pull = lane_sum(sums_[f].by_row[(i * inputs) + d]);
        x(i, factor.inputs[d]) += factor.scales[d] * pull;
        spread += factor.points(factor.place[i], d) * pull;
      }
      inverse_lengthscales(f, factor.inputs[d]) = spread / factor.scales[d];
    }
  }
}

}  // namespace pata
