#include "binding.hpp"
#include "mean_dynamics.hpp"
#include "moments.hpp"
#include "rollout.hpp"
#include "screening.hpp"
#include "utilities.hpp"

namespace pata {
namespace {

void require_data(const Posterior& posterior, const MatrixView& x, const MatrixView& y) {
  require_shape("x", x, kAny, posterior.inputs());
  require_shape("y", y, x.rows(), posterior.outputs());
}

void require_reference(const Posterior& posterior, const MatrixView& x,
                       const MatrixView& reference) {
  require_shape("x", x, kAny, posterior.inputs());
  require_shape("reference", reference, kAny, posterior.inputs());
  require(reference.rows() > 0, "reference is empty");
}

void require_gains(const Posterior& posterior, const Gains& gains) {
  if (!gains.is_empty()) {
    require_shape("of_outputs", gains.of_outputs, gains.of_inputs.rows(), posterior.outputs());
    require(gains.of_inputs.rows() + gains.of_inputs.cols() <= posterior.inputs(),
            "the gains need more inputs than the posterior has");
  }
}

void require_rollout(const Posterior& posterior, const Dynamics& dynamics, const VectorView& start,
                     const MatrixView& controls, const MatrixView& contexts) {
  require_gains(posterior, dynamics.gains);
  require_shape("start", start, posterior.outputs(), 1);
  require_shape("change_scale", dynamics.change_scale, posterior.outputs(), 1);
  require(dynamics.feature_scale.size() + controls.cols() + contexts.cols() == posterior.inputs(),
          "features, controls and contexts do not add up to the posterior's inputs");
}

Pair to_pair(Marginals marginals) {
  return {std::move(marginals.mean), std::move(marginals.variance)};
}

Labels to_labels(const Posterior& posterior, const MatrixView& x, std::optional<Pair> labels) {
  if (!labels) {
    return std::nullopt;
  }
  require_data(posterior, x, labels->first);
  require_data(posterior, x, labels->second);
  return Marginals{std::move(labels->first), std::move(labels->second)};
}

void bind_construction(py::class_<Posterior>& posterior) {
  posterior
      .def_static(
          "exact",
          [](const Kernels& kernels, const MatrixView& x, const MatrixView& y,
             const std::optional<Matrix>& noises) {
            kernels.require_data(x, y);
            if (noises) {
              kernels.require_data(x, *noises);
            }
            return Posterior::exact(kernels.each, x, y, noises.value_or(Matrix()));
          },
          py::arg("kernels"), py::arg("x"), py::arg("y"), py::arg("noises") = py::none(),
          WithoutGil())
      .def(
          "subset",
          [](const Posterior& self, const std::vector<Index>& rows) {
            require(!self.is_sparse(), "a sparse posterior has no subsets");
            for (const Index row : rows) {
              require(row >= 0 && row < self.size(), "no such basis point");
            }
            return self.subset(rows);
          },
          WithoutGil())
      .def_static(
          "sparse",
          [](const Kernels& kernels, const MatrixView& basis, const VectorView& jitter,
             const MatrixView& means, const MatrixView& precisions) {
            require_shape("basis", basis, kAny, kernels.inputs);
            require_shape("jitter", jitter, kernels.outputs, 1);
            require_shape("means", means, kernels.outputs, basis.rows());
            require_shape("precisions", precisions, means.size(), basis.rows());
            return Posterior::sparse(kernels.each, basis, jitter, means, precisions);
          },
          WithoutGil())
      .def(
          "condition",
          [](const Posterior& self, const MatrixView& x, const MatrixView& y) {
            require_data(self, x, y);
            return self.condition(x, y);
          },
          WithoutGil())
      .def(
          "withdraw",
          [](const Posterior& self, const MatrixView& x, const MatrixView& y) {
            require_data(self, x, y);
            return self.withdraw(x, y);
          },
          WithoutGil())
      .def_property_readonly("inputs", &Posterior::inputs)
      .def_property_readonly("outputs", &Posterior::outputs)
      .def_property_readonly("size", &Posterior::size)
      .def_property_readonly("is_sparse", &Posterior::is_sparse)
      .def_property_readonly("basis", &Posterior::basis)
      .def_property_readonly("noises", &Posterior::noises)
      .def("weights", [](const Posterior& self) {
        Matrix weights(self.outputs(), self.size());
        for (Index index = 0; index < self.outputs(); ++index) {
          weights.row(index) = self.output(index).weights().transpose();
        }
        return weights;
      });
}

void bind_predictions(py::class_<Posterior>& posterior) {
  posterior
      .def(
          "predict",
          [](const Posterior& self, const MatrixView& x) {
            require_shape("x", x, kAny, self.inputs());
            return to_pair(self.predict(x));
          },
          WithoutGil())
      .def(
          "mean",
          [](const Posterior& self, const MatrixView& x) {
            require_shape("x", x, kAny, self.inputs());
            return self.mean(x);
          },
          WithoutGil())
      .def(
          "enclose_mean",
          [](const Posterior& self, const MatrixView& x) {
            require_shape("x", x, kAny, self.inputs());
            return enclose_mean(self, x);
          },
          WithoutGil())
      .def(
          "linearise",
          [](const Posterior& self, const MatrixView& x) {
            require_shape("x", x, kAny, self.inputs());
            return self.linearise(x);
          },
          WithoutGil())
      .def(
          "precision_block",
          [](const Posterior& self, Index first, Index count) {
            require(first >= 0 && count >= 0 && count <= self.size() - first, "no such block");
            return self.precision_block(first, count);
          },
          WithoutGil())
      .def(
          "cross_covariance",
          [](const Posterior& self, const MatrixView& reference, const MatrixView& x) {
            require_reference(self, x, reference);
            return self.cross_covariance(reference, x);
          },
          WithoutGil())
      .def(
          "covariance",
          [](const Posterior& self, const MatrixView& x) {
            require_shape("x", x, kAny, self.inputs());
            return self.covariance(x);
          },
          WithoutGil())
      .def(
          "moment_match",
          [](const Posterior& self, const MatrixView& means, const MatrixView& covariances) {
            require_shape("means", means, kAny, self.inputs());
            require_shape("covs", covariances, means.rows(), self.inputs() * self.inputs());
            MatchedMoments moments = moment_match(self, means, covariances);
            return std::tuple(std::move(moments.mean), std::move(moments.covariance),
                              std::move(moments.cross));
          },
          WithoutGil())
      .def(
          "predict_uncertain",
          [](const Posterior& self, const MatrixView& means, const MatrixView& covariance,
             const Gains& gains) {
            require_shape("means", means, kAny, self.inputs());
            require_shape("covariance", covariance, self.inputs(), self.inputs());
            require_gains(self, gains);
            return to_pair(predict_uncertain(self, gains, means, covariance));
          },
          py::arg("means"), py::arg("covariance"), py::arg("gains") = Gains{}, WithoutGil())
      .def(
          "mean_rollout",
          [](const Posterior& self, const Dynamics& dynamics, const VectorView& start,
             const MatrixView& controls, const MatrixView& contexts) {
            require_rollout(self, dynamics, start, controls, contexts);
            return mean_rollout(self, dynamics, start, controls, contexts);
          },
          WithoutGil())
      .def(
          "moment_rollout",
          [](const Posterior& self, const Dynamics& dynamics, const VectorView& start,
             const MatrixView& controls, const MatrixView& contexts, const MatrixView& covariance) {
            require_rollout(self, dynamics, start, controls, contexts);
            require_shape("covariance", covariance, contexts.cols(), contexts.cols());
            Rollouts paths = moment_rollout(self, dynamics, start, controls, contexts, covariance);
            return std::tuple(std::move(paths.inputs), to_pair(std::move(paths.labels)),
                              to_pair(std::move(paths.states)));
          },
          WithoutGil());
}

void bind_utilities(py::class_<Posterior>& posterior) {
  posterior
      .def(
          "emc",
          [](const Posterior& self, const MatrixView& x, double power, std::optional<Pair> labels) {
            require_shape("x", x, kAny, self.inputs());
            require_power(power);
            return expected_model_change(self, x, power, to_labels(self, x, std::move(labels)));
          },
          WithoutGil())
      .def(
          "emoc",
          [](const Posterior& self, const MatrixView& x, const MatrixView& reference, double power,
             std::optional<Pair> labels) {
            require_reference(self, x, reference);
            require_power(power);
            return expected_output_change(self, x, reference, power,
                                          to_labels(self, x, std::move(labels)));
          },
          WithoutGil())
      .def(
          "variance_reduction",
          [](const Posterior& self, const MatrixView& x, const MatrixView& reference, Index group,
             const std::optional<Matrix>& weights) {
            require_reference(self, x, reference);
            require(group > 0 && x.rows() % group == 0, "x is not a whole number of groups");
            if (weights) {
              require_data(self, reference, *weights);
            }
            return variance_reduction(self, x, reference, group, weights);
          },
          py::arg("x"), py::arg("reference"), py::arg("group"), py::arg("weights") = py::none(),
          WithoutGil())
      .def(
          "mutual_information",
          [](const Posterior& self, const MatrixView& x, Index rank) {
            require_shape("x", x, kAny, self.inputs());
            require(rank >= 0, "rank is negative");
            return mutual_information(self, x, rank);
          },
          WithoutGil());
}

Dynamics make_dynamics(std::vector<Index> angles, Vector feature_offset, Vector feature_scale,
                       Vector change_offset, Vector change_scale, Gains gains,
                       std::vector<std::pair<Index, Index>> unit_vectors) {
  const Index states = change_scale.size();
  const Index features = states + static_cast<Index>(angles.size());
  require_shape("feature_offset", feature_offset, features, 1);
  require_shape("feature_scale", feature_scale, features, 1);
  require_shape("change_offset", change_offset, states, 1);
  for (const Index angle : angles) {
    require(angle >= 0 && angle < states, "an angle is not a state column");
  }
  for (const auto& [first, count] : unit_vectors) {
    require(first >= 0 && count > 0 && count <= states - first,
            "a unit vector is not among the states");
  }
  return {std::move(angles),        std::move(feature_offset), std::move(feature_scale),
          std::move(change_offset), std::move(change_scale),   std::move(gains),
          std::move(unit_vectors)};
}

MeanDynamics make_mean_dynamics(
    Dynamics dynamics, const std::vector<std::tuple<Index, Vector, Matrix, Vector>>& parts) {
  const Index inputs = parts.empty() ? -1 : std::get<1>(parts.front()).size();
  require(inputs >= dynamics.feature_scale.size(), "the bumps lack some features");
  std::vector<Bumps> bumps;
  for (const auto& [state, scales, centres, weights] : parts) {
    require(state >= 0 && state < dynamics.change_scale.size(), "no such state");
    require_shape("scales", scales, inputs, 1);
    require_shape("centres", centres, weights.size(), inputs);
    bumps.push_back({state, scales, centres, weights});
  }
  return {std::move(dynamics), bumps};
}

}  // namespace

void bind_posterior(py::module_& module) {
  py::class_<Gains>(module, "Gains", py::module_local()).def(py::init<Matrix, Matrix, double>());
  py::class_<Dynamics>(module, "Dynamics", py::module_local())
      .def(py::init(&make_dynamics), py::arg("angles"), py::arg("feature_offset"),
           py::arg("feature_scale"), py::arg("change_offset"), py::arg("change_scale"),
           py::arg("gains") = Gains{},
           py::arg("unit_vectors") = std::vector<std::pair<Index, Index>>{});
  py::class_<MeanDynamics>(module, "MeanDynamics", py::module_local())
      .def(py::init(&make_mean_dynamics))
      .def(
          "simulate",
          [](const MeanDynamics& self, const MatrixView& starts, const MatrixView& controls,
             Index steps) {
            require(steps >= 0, "steps is negative");
            require_shape("starts", starts, kAny, self.states());
            require_shape("controls", controls, starts.rows(), steps * self.controls());
            return self.simulate(starts, controls, steps);
          },
          WithoutGil());
  py::class_<Posterior> posterior(module, "Posterior", py::module_local());
  bind_construction(posterior);
  bind_predictions(posterior);
  bind_utilities(posterior);
}

}  // namespace pata
