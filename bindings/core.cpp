#include "abs_moment.hpp"
#include "binding.hpp"
#include "forest.hpp"
#include "likelihood.hpp"
#include "parallel.hpp"
#include "screening.hpp"

namespace pata {
namespace {

void bind_functions(py::module_& module) {
  module.def(
      "abs_moment",
      [](const VectorView& mean, const VectorView& variance, const VectorView& power) {
        require_shape("variance", variance, mean.size(), 1);
        require_shape("p", power, power.size() == 1 ? 1 : mean.size(), 1);
        for (const double each : power) {
          require_power(each);
        }
        return abs_moment(mean, variance, power);
      },
      WithoutGil());
  module.def(
      "marginal_likelihood",
      [](const Kernels& kernels, const MatrixView& x, const MatrixView& y) {
        kernels.require_data(x, y);
        Likelihood result = marginal_likelihood(kernels.each, x, y);
        return std::tuple(result.value, std::move(result.x), std::move(result.y),
                          std::move(result.variances), std::move(result.inverse_lengthscales),
                          std::move(result.noise_variances));
      },
      WithoutGil());
  module.def(
      "evidence_terms",
      [](const Kernels& kernels, const MatrixView& x, const MatrixView& y) {
        require_shape("x", x, y.rows(), kernels.inputs);
        return evidence_terms(kernels.each, x, y);
      },
      WithoutGil());
  module.def(
      "expected_improvement",
      [](const MatrixView& mean, const MatrixView& variance) {
        require_shape("variance", variance, mean.rows(), mean.cols());
        return expected_improvement(mean, variance);
      },
      WithoutGil());
  module.def("set_num_threads", &set_num_threads);
  module.def("num_threads", &num_threads);
}

void bind_forest(py::module_& module) {
  py::class_<Forest>(module, "Forest", py::module_local())
      .def(py::init<Forest::Inputs, Eigen::VectorXf>())
      .def_static(
          "grow",
          [](const MatrixView& x, const VectorView& y, Index trees, Index leaf_rows) {
            require(y.size() > 0 && trees > 0, "a forest needs a row and a tree");
            require_shape("x", x, y.size(), kAny);
            return Forest::grow(x, y, trees, leaf_rows);
          },
          WithoutGil())
      .def(
          "predict",
          [](const Forest& self, const MatrixView& x) {
            require(self.inputs().maxCoeff() < x.cols(), "x lacks an input of the forest");
            return self.predict(x);
          },
          WithoutGil())
      .def("nodes", [](const Forest& self) { return std::pair(self.inputs(), self.values()); });
}

void raise_pending_signal() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) {
    throw py::error_already_set();
  }
}

void translate(std::exception_ptr error) {
  const auto raise = [](const char* name, const std::exception& cause) {
    py::set_error(py::module_::import("pata.support").attr(name), cause.what());
  };
  try {
    std::rethrow_exception(std::move(error));
  } catch (const NumericalError& cause) {
    raise("NumericalError", cause);
  } catch (const std::invalid_argument& cause) {
    raise("InputError", cause);
  }
}

void bind(py::module_& module) {
  set_interrupt_check(&raise_pending_signal);
  py::register_local_exception_translator(&translate);
  py::class_<Kernels>(module, "Kernels", py::module_local())
      .def(py::init<const MatrixView&, const MatrixView&, const VectorView&>())
      .def(py::init<const MatrixView&, const MatrixView&, const VectorView&,
                    const std::vector<std::string>&, const std::vector<std::set<Index>>&,
                    std::optional<Index>>());
  bind_posterior(module);
  bind_equations(module);
  bind_functions(module);
  bind_forest(module);
}

}  // namespace
}  // namespace pata

PYBIND11_MODULE(PATA_MODULE, module) { pata::bind(module); }
