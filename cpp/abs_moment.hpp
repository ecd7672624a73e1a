#pragma once

#include <vector>

#include "panel.hpp"

namespace pata {

// E|z|^p for z ~ N(m, t^2), 0 < p <= 100. With x = m^2 / (2 t^2) it is
//   t^p 2^(p/2) Gamma((1 + p) / 2) / sqrt(pi) * e^-x 1F1((1 + p) / 2; 1/2; x)   for small x,
//   |m|^p sum_k (-p/2)_k ((1 - p) / 2)_k / (k! x^k)                             for large x.
// The first is Kummer's transformation, whose terms are all positive, so nothing cancels.
class AbsMoment {
 public:
  explicit AbsMoment(double power);
  [[nodiscard]] Row operator()(const Row& mean, const Row& variance) const;

 private:
  double power_;
  std::vector<double> kummer_;
  std::vector<double> asymptotic_;
};

// Elementwise; `power` has one entry, or one per element.
Vector abs_moment(const VectorView& mean, const VectorView& variance, const VectorView& power);

}  // namespace pata
