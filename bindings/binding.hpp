// What the bindings share. They check shapes, convert and release the GIL. Python has checked the
// values; the shapes are checked again because a release build of Eigen would read out of bounds.
#pragma once

#include <pybind11/eigen.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "kernel.hpp"

namespace py = pybind11;

namespace pata {

using WithoutGil = py::call_guard<py::gil_scoped_release>;
using Pair = std::pair<Matrix, Matrix>;
constexpr Index kAny = -1;

inline void require(bool condition, const char* message) {
  if (!condition) {
    throw std::invalid_argument(message);
  }
}

template <class Array>
void require_shape(const char* name, const Array& array, Index rows, Index columns) {
  if ((rows != kAny && array.rows() != rows) || (columns != kAny && array.cols() != columns)) {
    const auto text = [](Index size) { return size == kAny ? "any" : std::to_string(size); };
    throw std::invalid_argument(std::string(name) + " has shape (" + text(array.rows()) + ", " +
                                text(array.cols()) + "), not (" + text(rows) + ", " +
                                text(columns) + ")");
  }
}

inline void require_power(double power) {
  require(power > 0.0 && power <= 100.0, "p is out of range");
}

// The kernels of E outputs with T terms each, over D inputs.
struct Kernels {
  Kernels(const MatrixView& variances, const MatrixView& inverse_lengthscales,
          const VectorView& noise_variances)
      : inputs(inverse_lengthscales.cols()), outputs(variances.rows()) {
    require(variances.size() > 0, "a kernel needs an output and a term");
    require_shape("inverse_lengthscales", inverse_lengthscales, variances.size(), kAny);
    require_shape("noise_variances", noise_variances, outputs, 1);
    for (Index output = 0; output < outputs; ++output) {
      Kernel& kernel = each.emplace_back();
      kernel.noise_variance = noise_variances[output];
      for (Index term = 0; term < variances.cols(); ++term) {
        kernel.terms.push_back(
            {variances(output, term),
             inverse_lengthscales.row((output * variances.cols()) + term).transpose()});
      }
    }
  }

  // Of T products of F factors each. `inverse_lengthscales` is (E * F, D).
  Kernels(const MatrixView& variances, const MatrixView& inverse_lengthscales,
          const VectorView& noise_variances, const std::vector<std::string>& shapes,
          const std::vector<std::set<Index>>& products, std::optional<Index> noise_input)
      : inputs(inverse_lengthscales.cols()), outputs(variances.rows()) {
    const auto factors = static_cast<Index>(shapes.size());
    require(variances.size() > 0, "a kernel needs an output and a term");
    require_shape("variances", variances, kAny, static_cast<Index>(products.size()));
    require_shape("inverse_lengthscales", inverse_lengthscales, outputs * factors, kAny);
    require_shape("noise_variances", noise_variances, outputs, 1);
    require(!noise_input || (*noise_input >= 0 && *noise_input < inputs), "no such noise input");
    for (Index output = 0; output < outputs; ++output) {
      Kernel& kernel = each.emplace_back();
      kernel.noise_variance = noise_variances[output];
      kernel.noise_input = noise_input;
      for (Index f = 0; f < factors; ++f) {
        kernel.factors.push_back({&shape_named(shapes[f]),
                                  inverse_lengthscales.row((output * factors) + f).transpose()});
      }
      for (Index t = 0; t < variances.cols(); ++t) {
        const std::set<Index>& members = products[t];
        require(members.empty() || (*members.begin() >= 0 && *members.rbegin() < factors),
                "a product names no factor");
        kernel.products.push_back({variances(output, t), {members.begin(), members.end()}});
      }
    }
  }

  void require_data(const MatrixView& x, const MatrixView& y) const {
    require_shape("x", x, kAny, inputs);
    require_shape("y", y, x.rows(), outputs);
  }

  Index inputs;
  Index outputs;
  std::vector<Kernel> each;
};

// Local types let the modules of several CPU levels live in one process.
void bind_posterior(py::module_& module);
void bind_equations(py::module_& module);

}  // namespace pata
