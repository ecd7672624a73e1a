// Moment matching by sums over all M^2 pairs C_ij = cov(k_a(x, z_i), k_b(x, z_j)).
//
// The textbook E[k k] - E[k] E[k] cancels badly on fitted models. Here C_ij is
// q_i q_j expm1(delta_ij), with delta computed directly and never as a difference of logs.
#pragma once

#include <vector>

#include "term_moments.hpp"

namespace pata {

// weights_a^T C weights_b
double sum_between_outputs(const TermMoments& a, const TermMoments& b);

// sum_ij pair_weights_ij C_ij, over the triangle that Output::pair_weights holds.
double sum_within_output(const TermMoments& a, const TermMoments& b,
                         const std::vector<Panel>& pair_weights);

}  // namespace pata
