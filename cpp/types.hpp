#pragma once

#include <Eigen/Core>
#include <stdexcept>

namespace pata {

using Eigen::Index;
using Vector = Eigen::VectorXd;
// Row-major, as in NumPy: one point per row.
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Ref<const Matrix>;
using VectorView = Eigen::Ref<const Vector>;

// Valid input on which floating-point arithmetic broke down.
class NumericalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

constexpr Index ceil_div(Index count, Index step) { return (count + step - 1) / step; }

}  // namespace pata
