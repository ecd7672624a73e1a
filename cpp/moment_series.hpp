// Moment matching for small Sigma, by expanding the kernel in Hermite polynomials of e.
//
// With c_alpha(i) = E[d^alpha k(x, z_i)] / sqrt(alpha!), cov(k(x, z_i), k(x, z_j)) is the sum of
// c_alpha(i) c_alpha(j) over the orders |alpha| >= 1. So each polynomial costs one triangular
// solve per output, in place of M^2 exponentials for every pair of outputs and terms.
//
// The error is checked beforehand. A term's prior variance at order n is at most
// variance * C(2n, n) (tr H / 2)^n. That bounds c^T B c, and times |mean|^2 in the kernel's
// norm it bounds (weights . c)^2.
#pragma once

#include <optional>
#include <vector>

#include "posterior.hpp"
#include "term_moments.hpp"

namespace pata {

struct SeriesOrders {
  Index mean = 0;
  Index variance = 0;  // at most the mean's
};

// The orders that leave less than 1e-13 of each output's prior variance, if the series is then
// cheaper than `direct_flops`.
std::optional<SeriesOrders> series_orders(const Posterior& posterior,
                                          const std::vector<OutputTerms>& terms,
                                          double direct_flops);

// (E, E): weights_a^T C weights_b, less sum(B o C) on the diagonal.
Matrix sum_series(const Posterior& posterior, const std::vector<OutputTerms>& terms,
                  SeriesOrders orders);

}  // namespace pata
