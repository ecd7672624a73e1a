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

// Exponentials are to base two: callers fold this factor into scales they apply anyway.
constexpr double kLog2E = 1.4426950408889634;
constexpr double kLn2 = 0.6931471805599453;

// x <- x * (the polynomial with these coefficients, highest first)
template <std::size_t Degree, std::size_t Count>
PATA_INLINE void times_polynomial(const std::array<double, Degree>& coefficients,
                                  std::array<Lanes, Count>& x) {
  std::array<Lanes, Count> sum;
  PATA_UNROLL for (auto& lanes : sum) { lanes = broadcast(coefficients[0]); }
  PATA_UNROLL for (std::size_t k = 1; k < Degree; ++k) {
    PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) {
      sum[i] = sum[i] * x[i] + coefficients[k];
    }
  }
  PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) { x[i] *= sum[i]; }
}

// x <- 2^x - 1, by its Taylor series to that degree.
template <int Degree, std::size_t Count>
PATA_INLINE void exp2m1_series(std::array<Lanes, Count>& x) {
  static constexpr auto kTaylor = [] {
    std::array<double, Degree> table{};
    double term = 1.0;
    for (int order = 1; order <= Degree; ++order) {
      term *= kLn2 / order;
      table[Degree - order] = term;
    }
    return table;
  }();
  times_polynomial(kTaylor, x);
}

// Splits 2^x into 2^n (1 + e): returns 2^n and leaves e in x. Needs -1023 <= x < 1023.
// Below -1022.5, 2^n is exactly zero.
template <std::size_t Count>
PATA_INLINE std::array<Lanes, Count> split_exp2(std::array<Lanes, Count>& x) {
  // The Chebyshev fit of (2^x - 1) / x on [-1/2, 1/2], good to 2e-17.
  static constexpr std::array<double, 11> kFit{
      4.4549605981865186e-10, 7.072585949269223e-09, 1.0178062445845774e-07, 1.321544258792169e-06,
      1.525273382983612e-05,  0.0001540353044173605, 0.0013333558146416936,  0.009618129107606888,
      0.0555041086648216,     0.24022650695910097,   0.6931471805599453};
  // Adding this rounds to an integer and leaves the biased exponent in the low bits.
  constexpr double kRounder = 0x1.8p52 + 1023.0;
  std::array<Lanes, Count> power;
  PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) {
    const Lanes shifted = x[i] + kRounder;
    x[i] -= shifted - kRounder;
    power[i] = __builtin_bit_cast(Lanes, __builtin_bit_cast(LaneBits, shifted) << 52U);
  }
  times_polynomial(kFit, x);
  return power;
}

// For x <= 0. What would underflow, and NaN, give zero.
template <std::size_t Count>
PATA_INLINE void exp2_in_place(std::array<Lanes, Count>& x) {
  const Lanes lowest = broadcast(-1023.0);
  PATA_UNROLL for (Lanes& lanes : x) { lanes = lanes > lowest ? lanes : lowest; }
  const auto power = split_exp2(x);
  PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) { x[i] = power[i] * x[i] + power[i]; }
}

// For |x| < 1023.
template <std::size_t Count>
PATA_INLINE void exp2m1_in_place(std::array<Lanes, Count>& x) {
  const auto power = split_exp2(x);
  PATA_UNROLL for (std::size_t i = 0; i < Count; ++i) { x[i] = power[i] * x[i] + (power[i] - 1.0); }
}

}  // namespace pata
