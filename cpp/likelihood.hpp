#pragma once

#include <utility>
#include <vector>

#include "kernel.hpp"

namespace pata {

struct Likelihood {
  double value = 0.0;  // log p(y | x), summed over the outputs
  // Its gradients, for E outputs with T terms each.
  Matrix x;                     // (N, D)
  Matrix y;                     // (N, E)
  Matrix variances;             // (E, T)
  Matrix inverse_lengthscales;  // (E * T, D), or a row for each factor
  Vector noise_variances;       // (E,)
};

// With alpha = (K + n^2 I)^-1 y, each derivative is sum((alpha alpha^T - (K + n^2 I)^-1) o dK) / 2.
// The inverse is made and used a panel at a time: N^3 flops and N^2 / 2 doubles per output.
Likelihood marginal_likelihood(const std::vector<Kernel>& kernels, const MatrixView& x,
                               const MatrixView& y);

// For each of E kernels, log det(K + n^2 I), and y^T (K + n^2 I)^-1 y for each of the M columns of
// y: (E,) and (E, M). They weigh draws of the hyper-parameters, at N^3 / 3 flops each.
std::pair<Vector, Matrix> evidence_terms(const std::vector<Kernel>& kernels, const MatrixView& x,
                                         const MatrixView& y);

}  // namespace pata
