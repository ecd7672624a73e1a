#include "mean_dynamics.hpp"

#include <cmath>
#include <utility>

#include "parallel.hpp"

namespace pata {

MeanDynamics::MeanDynamics(Dynamics dynamics, const std::vector<Bumps>& bumps)
    : dynamics_(std::move(dynamics)), inputs_(bumps.front().scales.size()) {
  const double to_base_two = std::sqrt(kLog2E);
  for (const Bumps& own : bumps) {
    const Index count = own.centres.rows();
    const Index inputs = own.scales.size();
    Matrix table = Matrix::Zero(2 * ceil_div(count, 2), inputs + 2);
    table.topLeftCorner(count, inputs) = to_base_two * own.centres;
    table.col(inputs) = -0.5 * table.leftCols(inputs).rowwise().squaredNorm();
    table.col(inputs + 1).head(count) = own.weights;
    bumps_.push_back({own.state, to_base_two * own.scales, std::move(table)});
  }
}

void MeanDynamics::encode(const Matrix& states, const MatrixView& controls, Panel& x) const {
  const Index size = states.cols();
  const Index features = dynamics_.feature_scale.size();
  Vector point(features);
  for (Index i = 0; i < states.rows(); ++i) {
    point.head(size) = states.row(i).transpose();
    for (Index k = 0; k < features - size; ++k) {
      point[dynamics_.angles[k]] = std::sin(states(i, dynamics_.angles[k]));
      point[size + k] = std::cos(states(i, dynamics_.angles[k]));
    }
    for (Index d = 0; d < features; ++d) {
      x[d].set(i, (point[d] - dynamics_.feature_offset[d]) / dynamics_.feature_scale[d]);
    }
    for (Index k = 0; k < controls.cols(); ++k) {
      x[features + k].set(i, controls(i, k));
    }
  }
}

// A mean needs fewer digits than a variance, so the squared distance is expanded: one product for
// each input, where a difference would take two.
Row MeanDynamics::sum(const Packed& bumps, const Panel& x, Panel& scaled) {
  const Index inputs = height(x);
  Row base{};
  for (Index d = 0; d < inputs; ++d) {
    scaled[d] = x[d];
    scaled[d].scale(bumps.scales[d]);
    base.add_product(scaled[d], scaled[d]);
  }
  base.scale(-0.5);
  Row total{};
  const Index stride = inputs + 2;
  for (Index i = 0; i < bumps.table.rows(); i += 2) {
    const double* pair = bumps.table.data() + (i * stride);
    Bundle<2 * kPackets> exponent;
    PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
      exponent[slot] = base.packets[slot % kPackets] + pair[((slot / kPackets) * stride) + inputs];
    }
    for (Index d = 0; d < inputs; ++d) {
      PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
        exponent[slot] +=
            pair[((slot / kPackets) * stride) + d] * scaled[d].packets[slot % kPackets];
      }
    }
    exp2_in_place(exponent);
    PATA_UNROLL for (Index slot = 0; slot < 2 * kPackets; ++slot) {
      total.packets[slot % kPackets] +=
          pair[((slot / kPackets) * stride) + inputs + 1] * exponent[slot];
    }
  }
  return total;
}

Matrix MeanDynamics::simulate(const MatrixView& starts, const MatrixView& controls,
                              Index steps) const {
  const Index size = states();
  const Index width = this->controls();
  Matrix result(starts.rows(), steps * size);
  double flops = 100.0;
  for (const Packed& bumps : bumps_) {
    flops += static_cast<double>(bumps.table.rows() * (30 + (2 * inputs_)));
  }
  parallel_chunks(starts.rows(), flops * static_cast<double>(steps), [&](Index begin, Index end) {
    Panel x(inputs_);
    Panel scaled(inputs_);
    Panel changes(size);
    for (Index first = begin; first < end; first += kWidth) {
      const Index count = std::min(kWidth, end - first);
      Matrix now = starts.middleRows(first, count);
      for (Index step = 0; step < steps; ++step) {
        checkpoint();
        encode(now, controls.block(first, step * width, count, width), x);
        clear(changes);
        for (const Packed& bumps : bumps_) {
          changes[bumps.state].add_scaled(1.0, sum(bumps, x, scaled));
        }
        for (Index s = 0; s < size; ++s) {
          for (Index i = 0; i < count; ++i) {
            now(i, s) += dynamics_.change_offset[s] + dynamics_.change_scale[s] * changes[s].at(i);
          }
        }
        for (const auto& [column, length] : dynamics_.unit_vectors) {
          now.middleCols(column, length).rowwise().normalize();
        }
        result.block(first, step * size, count, size) = now;
      }
    }
  });
  return result;
}

}  // namespace pata
