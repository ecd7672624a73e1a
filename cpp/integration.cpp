#include "integration.hpp"

#include <type_traits>

#include "panel.hpp"
#include "parallel.hpp"

namespace pata {
namespace {

PATA_INLINE Lanes within(Lanes x, double limit) {
  const Lanes high = broadcast(limit);
  return x < high ? (x > -high ? x : -high) : high;
}

// With x = n pi + r, sin x = (-1)^n sin r, whose series to r^17 is good to 5e-14.
PATA_INLINE void sine(Bundle<kPackets>& x) {
  static constexpr std::array<double, 8> kSeries{
      1.0 / 355687428096000.0, -1.0 / 1307674368000.0, 1.0 / 6227020800.0, -1.0 / 39916800.0,
      1.0 / 362880.0,          -1.0 / 5040.0,          1.0 / 120.0,        -1.0 / 6.0};
  constexpr double kPi = 3.141592653589793;
  constexpr double kRounder = 0x1.8p52;
  Bundle<kPackets> squares;
  PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
    const Lanes shifted = x[p] * (1.0 / kPi) + kRounder;
    const Lanes rest = x[p] - (shifted - kRounder) * kPi;
    const LaneBits sign = __builtin_bit_cast(LaneBits, shifted) << 63U;
    x[p] = __builtin_bit_cast(Lanes, __builtin_bit_cast(LaneBits, rest) ^ sign);
    squares[p] = rest * rest;
  }
  times_polynomial(kSeries, squares);
  PATA_UNROLL for (Index p = 0; p < kPackets; ++p) { x[p] += x[p] * squares[p]; }
}

// x <- exp(factor x) - 1, with x held to +-limit
PATA_INLINE void exponential_less_one(Bundle<kPackets>& x, double factor, double limit) {
  PATA_UNROLL for (Lanes& lanes : x) { lanes = (factor * kLog2E) * within(lanes, limit); }
  exp2m1_in_place(x);
}

PATA_INLINE void apply_curve(Curve curve, Bundle<kPackets>& x) {
  if (curve == Curve::kSine) {
    sine(x);
  } else if (curve == Curve::kTanh) {
    exponential_less_one(x, 2.0, 30.0);
    PATA_UNROLL for (Lanes& lanes : x) { lanes /= lanes + 2.0; }
  } else if (curve == Curve::kBump) {
    PATA_UNROLL for (Lanes& lanes : x) { lanes *= (-0.5 * kLog2E) * lanes; }
    exp2_in_place(x);
  } else if (curve != Curve::kLine) {
    PATA_UNROLL for (Lanes& lanes : x) {
      const Lanes near = within(lanes, kReach);
      lanes = curve == Curve::kBounded ? near : lanes * (near < 0.0 ? -near : near);
    }
  }
}

// As `Field`, without derivatives.
class WideField {
 public:
  WideField(const Equations& equations, const VectorView& weights, const Panel& controls)
      : model_(equations),
        weights_(weights),
        controls_(controls),
        values_(equations.ridges.rows()),
        sums_(3 * (equations.readings + equations.states())),
        stage_(equations.states()),
        change_(equations.states()),
        has_gain_(equations.readings + equations.states()) {
    for (const Monomial& term : equations.terms) {
      has_gain_[term.row] = has_gain_[term.row] || term.role == Role::kGain;
    }
  }

  const Panel& readings(const Panel& state) {
    rows(state);
    for (Index p = 0; p < model_.readings; ++p) {
      sums_[p].add_scaled(1.0, state[p]);
    }
    return sums_;
  }

  // The first P + S entries are the rows.
  const Panel& rows(const Panel& state) {
    for (Index a = 0; a < height(values_); ++a) {
      Row x = filled_row(model_.offsets[a]);
      for (Index d = 0; d < model_.ridges.cols(); ++d) {
        if (const double factor = model_.ridges(a, d); factor != 0.0) {
          x.add_scaled(factor, d < model_.controls ? controls_[d] : state[d - model_.controls]);
        }
      }
      apply_curve(model_.curves[a], x.packets);
      values_[a] = x;
    }
    clear(sums_);
    const Index count = height(sums_) / 3;
    for (Index t = 0; t < weights_.size(); ++t) {
      const auto& [row, role, atoms] = model_.terms[t];
      Row product = values_[atoms[0]];
      product.multiply(values_[atoms[1]]);
      product.multiply(values_[atoms[2]]);
      sums_[(static_cast<Index>(role) * count) + row].add_scaled(weights_[t], product);
    }
    for (Index row = 0; row < count; ++row) {  // The sums are in the order of `Role`.
      if (has_gain_[row]) {
        exponential_less_one(sums_[count + row].packets, 1.0, kLargestGain);
        sums_[row].add_product(sums_[row], sums_[count + row]);
      }
      sums_[row].add_scaled(1.0, sums_[(2 * count) + row]);
    }
    return sums_;
  }

  void advance(Panel& state, double step) {
    constexpr std::array kReaches{0.5, 0.5, 1.0, 0.0};
    constexpr std::array kShares{1.0, 2.0, 2.0, 1.0};
    clear(change_);
    for (std::size_t stage = 0; stage < kShares.size(); ++stage) {
      const Panel& rates = rows(stage == 0 ? state : stage_);
      for (Index s = 0; s < height(state); ++s) {
        change_[s].add_scaled(kShares[stage], rates[model_.readings + s]);
        stage_[s] = state[s];
        stage_[s].add_scaled(kReaches[stage] * step, rates[model_.readings + s]);
      }
    }
    for (Index s = 0; s < height(state); ++s) {
      state[s].add_scaled(step / 6.0, change_[s]);
      PATA_UNROLL for (Lanes& lanes : state[s].packets) { lanes = within(lanes, kLargestState); }
    }
  }

 private:
  const Equations& model_;
  Vector weights_;
  const Panel& controls_;
  Panel values_, sums_, stage_, change_;
  std::vector<bool> has_gain_;
};

// As `StateSpaceFlow`, without derivatives.
class WideStateSpace {
 public:
  WideStateSpace(const StateSpace& model, const VectorView& weights, const Panel& controls)
      : model_(model),
        matrix_(model.matrix(weights)),
        controls_(controls),
        point_(matrix_.cols()),
        rows_(model.readings + model.order) {
    point_[model.inputs() - 1] = filled_row(1.0);
  }

  const Panel& readings(const Panel& state) {
    evaluate(state, model_.readings);
    return rows_;
  }

  void advance(Panel& state, double duration) {
    evaluate(state, height(rows_));
    for (Index s = 0; s < height(state) && duration > 0.0; ++s) {
      state[s].add_scaled(1.0, rows_[model_.readings + s]);
      PATA_UNROLL for (Lanes& lanes : state[s].packets) { lanes = within(lanes, kLargestState); }
    }
  }

 private:
  void evaluate(const Panel& state, Index count) {
    for (Index d = 0; d < model_.inputs() - 1; ++d) {
      point_[d] = d < model_.controls ? controls_[d] : state[d - model_.controls];
    }
    for (Index unit = 0; unit < model_.units; ++unit) {
      Row x = product(height(rows_) + unit);
      apply_curve(Curve::kTanh, x.packets);
      point_[model_.inputs() + unit] = x;
    }
    for (Index row = 0; row < count; ++row) {
      rows_[row] = product(row);
    }
  }

  [[nodiscard]] Row product(Index row) const {
    Row total = filled_row(0.0);
    for (Index d = 0; d < matrix_.cols(); ++d) {
      if (const double factor = matrix_(row, d); factor != 0.0) {
        total.add_scaled(factor, point_[d]);
      }
    }
    return total;
  }

  const StateSpace& model_;
  Matrix matrix_;
  const Panel& controls_;
  Panel point_, rows_;
};

void hold(const MatrixView& controls, Panel& held) {
  for (Index i = 0; i < controls.rows(); ++i) {
    for (Index k = 0; k < controls.cols(); ++k) {
      held[k].set(i, controls(i, k));
    }
  }
}

}  // namespace

template <class Model>
Matrix integrate(const Model& model, const VectorView& weights, const MatrixView& starts,
                 const MatrixView& controls, const Schedule& schedule) {
  using Wide = std::conditional_t<std::is_same_v<Model, Equations>, WideField, WideStateSpace>;
  const auto steps = static_cast<Index>(schedule.ends.size());
  const Index readings = model.readings;
  Matrix result(starts.rows(), steps * readings);
  const auto flops = 100.0 * static_cast<double>(schedule.durations.size() * weights.size());
  parallel_chunks(starts.rows(), flops, [&](Index begin, Index end) {
    Panel held(model.controls);
    Wide field(model, weights, held);
    Panel state(model.states());
    for (Index first = begin; first < end; first += kWidth) {
      const Index count = std::min(kWidth, end - first);
      for (Index s = 0; s < height(state); ++s) {
        state[s] = load_row(Vector(starts.col(s).segment(first, count)), 0);
      }
      for (Index step = 0, piece = 0; step < steps; ++step) {
        checkpoint();
        for (; piece < schedule.ends[step]; ++piece) {
          const Index column = schedule.sources[piece] * model.controls;
          hold(controls.block(first, column, count, model.controls), held);
          field.advance(state, schedule.durations[piece]);
        }
        const Panel& rows = field.readings(state);
        for (Index i = 0; i < count; ++i) {
          for (Index p = 0; p < readings; ++p) {
            result(first + i, (step * readings) + p) = rows[p].at(i);
          }
        }
      }
    }
  });
  return result;
}

template Matrix integrate(const Equations&, const VectorView&, const MatrixView&, const MatrixView&,
                          const Schedule&);
template Matrix integrate(const StateSpace&, const VectorView&, const MatrixView&,
                          const MatrixView&, const Schedule&);

}  // namespace pata
