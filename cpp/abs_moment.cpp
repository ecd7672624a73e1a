#include "abs_moment.hpp"

#include <cmath>

#include "parallel.hpp"

namespace pata {
namespace {

// The large-x series omits a part of relative size e^-x, which is rounding from here on.
constexpr double kLargeArgument = 36.0;
constexpr double kNegligible = 1e-17;

// Both series take their argument scaled into [0, 1], so the coefficients stay in range.
Row polynomial(const std::vector<double>& coefficients, const Row& argument) {
  // Even and odd powers are separate chains, which hides the multiply-add's latency.
  Row square{};
  square.add_product(argument, argument);
  Row even{};
  Row odd{};
  for (std::size_t k = coefficients.size(); k > 0; k -= 2) {
    PATA_UNROLL for (Index p = 0; p < kPackets; ++p) {
      odd.packets[p] = odd.packets[p] * square.packets[p] + coefficients[k - 1];
      even.packets[p] = even.packets[p] * square.packets[p] + coefficients[k - 2];
    }
  }
  even.add_product(odd, argument);
  return even;
}

}  // namespace

AbsMoment::AbsMoment(double power) : power_(power) {
  const double upper = (1.0 + power) / 2.0;
  double term = std::exp2(power / 2.0) * std::tgamma(upper) / std::tgamma(0.5);
  double total = 0.0;
  for (int k = 0; term > kNegligible * total || k % 2 == 1; ++k) {
    kummer_.push_back(term);
    total += term;
    term *= (upper + k) * kLargeArgument / ((0.5 + k) * (k + 1.0));
  }
  term = 1.0;
  const double smallest_term_at = kLargeArgument + (power / 2.0);
  for (int k = 0; (std::abs(term) > kNegligible && k < smallest_term_at) || k % 2 == 1; ++k) {
    asymptotic_.push_back(term);
    term *= (k - power / 2.0) * (k + (1.0 - power) / 2.0) / ((k + 1.0) * kLargeArgument);
  }
}

Row AbsMoment::operator()(const Row& mean, const Row& variance) const {
  if (power_ == 2.0) {
    Row result = variance;
    result.add_product(mean, mean);
    return result;
  }
  Row deviation{};
  for (Index column = 0; column < kWidth; ++column) {
    deviation.set(column, std::sqrt(variance.at(column)));
  }
  Row near{};
  Row far{};
  Row decay{};
  Row base{};
  for (Index p = 0; p < kPackets; ++p) {
    const Lanes ratio = mean.packets[p] / deviation.packets[p];
    const Lanes scaled =
        deviation.packets[p] > 0.0 ? ratio * ratio * (0.5 / kLargeArgument) : broadcast(HUGE_VAL);
    near.packets[p] = scaled < 1.0 ? scaled : Lanes{};
    far.packets[p] = scaled < 1.0 ? broadcast(-1.0) : 1.0 / scaled;
    decay.packets[p] = near.packets[p] * (-kLargeArgument * kLog2E);
    base.packets[p] = scaled < 1.0 ? deviation.packets[p] : mean.packets[p];
  }
  exp2_in_place(decay.packets);
  const Row kummer = polynomial(kummer_, near);
  Row result = polynomial(asymptotic_, far);
  for (Index p = 0; p < kPackets; ++p) {
    result.packets[p] =
        far.packets[p] < 0.0 ? decay.packets[p] * kummer.packets[p] : result.packets[p];
  }
  for (Index column = 0; column < kWidth; ++column) {
    // In two halves, as t^p alone can underflow where the result does not.
    const double size = std::abs(base.at(column));
    const double half = power_ == 1.0 ? std::sqrt(size) : std::pow(size, power_ / 2.0);
    result.set(column, result.at(column) * half * half);
  }
  return result;
}

Vector abs_moment(const VectorView& mean, const VectorView& variance, const VectorView& power) {
  Vector result(mean.size());
  const auto power_at = [&](Index index) { return power[power.size() == 1 ? 0 : index]; };
  parallel_chunks(mean.size(), 1e3, [&](Index first, Index end) {
    while (first < end) {
      const double shared = power_at(first);
      const AbsMoment moment(shared);
      while (first < end && power_at(first) == shared) {
        const Row values = moment(load_row(mean, first), load_row(variance, first));
        for (Index column = 0; column < kWidth && first < end && power_at(first) == shared;
             ++column) {
          result[first++] = values.at(column);
        }
      }
    }
  });
  return result;
}

}  // namespace pata
