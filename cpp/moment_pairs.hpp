// The O(M^2) part of moment matching: sums over C_ij = cov(k_a(x, z_i), k_b(x, z_j)).
//
// The textbook E[k k] - E[k] E[k] cancels badly on fitted models. Here C_ij is
// q_i q_j expm1(delta_ij), with delta computed directly. Everything is in the coordinates e of
// x = m + R e, where Sigma = R R^T has rank r, so Sigma is never inverted.
#pragma once

#include <vector>

#include "kernel.hpp"

namespace pata {

// One kernel term, with inverse squared lengthscales A, under one Gaussian input.
struct TermMoments {
  // offsets is (D, M): the basis points less m. root is R^T, (r, D).
  TermMoments(const Term& term, const Matrix& offsets, const Matrix& root);

  Matrix curvature;        // H = R^T A R
  double log_determinant;  // of I + H
  Vector expected;         // q_i = E[k(x, z_i)]
  Matrix pulls;            // (r, M): R^T A (z_i - m)
  Matrix shifts;           // (r, M): (I + H)^-1 pulls
  Matrix gradients;        // (D, M): E[grad k(x, z_i)] / q_i
};

// sum_ij left_i right_j C_ij
double sum_between_outputs(const TermMoments& a, const Vector& left, const TermMoments& b,
                           const Vector& right);

// sum_ij weights_ij C_ij over the triangle of Output::pair_weights.
double sum_within_output(const TermMoments& a, const TermMoments& b,
                         const std::vector<Panel>& weights);

}  // namespace pata
