#include "kernel.hpp"

#include <cmath>

namespace pata {

double Kernel::signal_variance() const {
  double total = 0.0;
  for (const Term& term : terms) {
    total += term.variance;
  }
  return total;
}

Vector Kernel::noises(const MatrixView& x) const {
  Vector result(x.rows());
  for (Index row = 0; row < x.rows(); ++row) {
    result[row] = noise_at(x, row);
  }
  return result;
}

KernelColumns::KernelColumns(const Kernel& kernel, const MatrixView& points)
    : size_(points.rows()),
      origin_(Vector::Zero(points.cols())),
      signal_variance_(kernel.signal_variance()),
      products_(kernel.factors, kernel.products, points) {
  if (size_ > 0) {
    origin_ = points.row(0).transpose();  // Inputs near 1e9 keep their digits.
  }
  for (const Term& term : kernel.terms) {
    ScaledTerm& scaled = terms_.emplace_back();
    scaled.variance = term.variance;
    for (Index input = 0; input < points.cols(); ++input) {
      if (term.inverse_lengthscales[input] != 0.0) {
        scaled.inputs.push_back(input);
      }
    }
    const auto count = static_cast<Index>(scaled.inputs.size());
    scaled.scales.resize(count);
    scaled.points.setZero(padded(size_), count);
    for (Index d = 0; d < count; ++d) {
      const Index input = scaled.inputs[d];
      scaled.scales[d] = term.inverse_lengthscales[input] * std::sqrt(0.5 * kLog2E);
      for (Index i = 0; i < size_; ++i) {
        scaled.points(i, d) = (points(i, input) - origin_[input]) * scaled.scales[d];
      }
    }
  }
}

Panel KernelColumns::coordinates(const ScaledTerm& term, const MatrixView& x, Index first) const {
  Panel scaled(term.inputs.size());
  for (Index column = 0; column < std::min(kWidth, x.rows() - first); ++column) {
    for (Index d = 0; d < height(scaled); ++d) {
      const Index input = term.inputs[d];
      scaled[d].set(column, (x(first + column, input) - origin_[input]) * term.scales[d]);
    }
  }
  return scaled;
}

void KernelColumns::add_term(const ScaledTerm& term, const Panel& coordinates, Index begin,
                             Index end, Panel& panel) {
  const Index inputs = height(coordinates);
  const double variance = term.variance;
  for (Index i = begin; i < end; i += 2) {
    const double* points = term.points.data() + (i * inputs);
    Bundle<2 * kPackets> exponent{};
    for (Index d = 0; d < inputs; ++d) {
      PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
        const Lanes gap =
            points[((slot / kPackets) * inputs) + d] - coordinates[d].packets[slot % kPackets];
        exponent[slot] -= gap * gap;
      }
    }
    exp2_in_place(exponent);
    Row* rows = &panel[i];
    PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
      rows[slot / kPackets].packets[slot % kPackets] += variance * exponent[slot];
    }
  }
}

void KernelColumns::fill_rows(const MatrixView& x, Index first, Index rows, Panel& panel) const {
  std::fill_n(panel.begin(), rows, Row{});
  for (const ScaledTerm& term : terms_) {
    add_term(term, coordinates(term, x, first), 0, rows, panel);
  }
  products_.add(x, first, std::min(size_, rows), panel);
  std::fill(panel.begin() + std::min(size_, rows), panel.begin() + rows, Row{});
  if (first + kWidth > x.rows()) {
    const Row present = first_columns(x.rows() - first);
    for (Index i = 0; i < rows; ++i) {
      Row masked{};
      masked.add_product(present, panel[i]);
      panel[i] = masked;
    }
  }
}

Row KernelColumns::linearise(const Vector& weights, const MatrixView& x, Index first,
                             Panel& scratch, Panel& gradient) const {
  Row value{};
  clear(gradient);
  for (const ScaledTerm& term : terms_) {
    const Panel own = coordinates(term, x, first);
    clear(scratch);
    add_term(term, own, 0, height(scratch), scratch);
    for (Index i = 0; i < size_; ++i) {
      scratch[i].scale(weights[i]);
      value.add_scaled(1.0, scratch[i]);
    }
    for (Index d = 0; d < height(own); ++d) {
      Row pull{};
      for (Index i = 0; i < size_; ++i) {
        PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
          pull.packets[p] += scratch[i].packets[p] * (term.points(i, d) - own[d].packets[p]);
        }
      }
      gradient[term.inputs[d]].add_scaled(2.0 * kLn2 * term.scales[d], pull);
    }
  }
  if (!products_.is_empty()) {
    for (Index i = 0; i < size_; ++i) {
      scratch[i] = filled_row(weights[i]);
    }
    ProductGradients gradients(products_);
    value.add_scaled(1.0, gradients.add(scratch, 0, x, first));
    gradients.add_column_gradient(gradient);
  }
  return value;
}

Row KernelColumns::diagonal(const MatrixView& x, Index first) const {
  return products_.is_empty() ? filled_row(signal_variance_) : products_.diagonal(x, first);
}

void KernelColumns::factorise(const MatrixView& points, const Vector& diagonal,
                              Cholesky& factor) const {
  factor.append(size_, [&](Index first, Panel& panel) {
    fill_rows(points, first, first + kWidth, panel);
    for (Index i = first; i < std::min(size_, first + kWidth); ++i) {
      panel[i].set(i - first, panel[i].at(i - first) + diagonal[i]);
    }
  });
}

}  // namespace pata
