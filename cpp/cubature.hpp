// Output moments at a Gaussian input, for kernels that have no closed form for them.
#pragma once

#include "moments.hpp"

namespace pata {

// For x = mean + root^T e with e ~ N(0, I), where root is (rank, D). Up to three uncertain
// directions get a grid, and more get 2,048 evenly spread points. Either rule is exact for cubics
// in e, and so for the linear kernel.
Moments match_by_cubature(const Posterior& posterior, const Vector& mean, const Matrix& root);

}  // namespace pata
