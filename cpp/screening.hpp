// Cheap bounds, by which a search drops most candidates before they are scored.
#pragma once

#include "posterior.hpp"

namespace pata {

// An interval that holds the mean at each point, as its middle and its half width, (n, E) each.
// Squared-exponential terms are summed in single precision, at a third of the cost, and the half
// width bounds their rounding errors. Other kernels give the exact mean.
std::pair<Matrix, Matrix> enclose_mean(const Posterior& posterior, const MatrixView& x);

// E max(z, 0) for z ~ N(mean, variance), to full relative accuracy far into the tail.
Matrix expected_improvement(const MatrixView& mean, const MatrixView& variance);

}  // namespace pata
