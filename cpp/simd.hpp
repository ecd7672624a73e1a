// The register types of one CPU level, and the exponentials on them.
#pragma once

#include <array>
#include <cstdint>

#include "types.hpp"

// Setting PATA_LANES by hand runs another level's tile geometry on any CPU.
#ifndef PATA_LANES
#if defined(__AVX512F__)
#define PATA_LANES 8
#elif defined(__AVX2__)
#define PATA_LANES 4
#else
#define PATA_LANES 2
#endif
#endif

// Tiles stay in registers only if their loops are unrolled and their helpers inlined.
#define PATA_INLINE [[gnu::always_inline]] inline
#define PATA_UNROLL _Pragma("GCC unroll 24")

namespace pata {

constexpr Index kLanes = PATA_LANES;
using Lanes = double __attribute__((vector_size(PATA_LANES * 8)));
using LaneBits = std::uint64_t __attribute__((vector_size(PATA_LANES * 8)));

// Several registers worked on together, so that their dependency chains overlap.
template <Index Count>
using Bundle = std::array<Lanes, Count>;

PATA_INLINE Lanes broadcast(double value) { return value - Lanes{}; }

PATA_INLINE double lane_sum(Lanes lanes) {
  double total = 0.0;
  PATA_UNROLL for (Index lane = 0; lane < kLanes; ++lane) { total += lanes[lane]; }
  return total;
}

constexpr double inverse_factorial(int order) {
  double factorial = 1.0;
  for (int factor = 2; factor <= order; ++factor) {
    factorial *= factor;
  }
  return 1.0 / factorial;
}

// x <- x + x^2/2! + ... + x^Degree/Degree!
template <int Degree, std::size_t Count>
PATA_INLINE void expm1_series(std::array<Lanes, Count>& x) {
  static constexpr auto kCoefficients = [] {
    std::array<double, Degree + 1> table{};
    for (int order = 0; order <= Degree; ++order) {
      table[order] = inverse_factorial(order);
    }
    return table;
  }();
  std::array<Lanes, Count> sum;
  PATA_UNROLL for (auto& lanes : sum) { lanes = broadcast(kCoefficients[Degree]); }
  PATA_UNROLL for (int order = Degree - 1; order >= 1; --order) {
    PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) {
      sum[i] = sum[i] * x[i] + kCoefficients[order];
    }
  }
  PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) { x[i] *= sum[i]; }
}

// Splits exp(x) into 2^n (1 + e): returns 2^n and leaves e in x. Needs x < 709.
// Below about -708.7, and for NaN, 2^n is exactly zero, so no subnormal ever comes out.
template <std::size_t Count>
PATA_INLINE std::array<Lanes, Count> split_exp(std::array<Lanes, Count>& x) {
  constexpr double kLog2E = 1.4426950408889634;
  constexpr double kLn2High = 0.6931471803691238;
  constexpr double kLn2Low = 1.9082149292705877e-10;
  // Adding this rounds to an integer and leaves the biased exponent in the low bits.
  constexpr double kRounder = 0x1.8p52 + 1023.0;
  const Lanes lowest = broadcast(-709.0);
  std::array<Lanes, Count> power;
  PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) {
    const Lanes clamped = x[i] > lowest ? x[i] : lowest;
    const Lanes shifted = clamped * kLog2E + kRounder;
    const Lanes whole = shifted - kRounder;
    x[i] = (clamped - whole * kLn2High) - whole * kLn2Low;
    power[i] = __builtin_bit_cast(Lanes, __builtin_bit_cast(LaneBits, shifted) << 52U);
  }
  expm1_series<12>(x);
  return power;
}

template <std::size_t Count>
PATA_INLINE void exp_in_place(std::array<Lanes, Count>& x) {
  const auto power = split_exp(x);
  PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) { x[i] = power[i] * x[i] + power[i]; }
}

template <std::size_t Count>
PATA_INLINE void expm1_in_place(std::array<Lanes, Count>& x) {
  const auto power = split_exp(x);
  PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) { x[i] = power[i] * x[i] + (power[i] - 1.0); }
}

}  // namespace pata
