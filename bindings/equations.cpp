#include "equations.hpp"

#include "binding.hpp"
#include "filter.hpp"
#include "integration.hpp"

namespace pata {
namespace {

// A term is its row, its role, and three atoms.
Equations make_equations(Index readings, Index controls, const std::vector<int>& curves,
                         Matrix ridges, Vector offsets,
                         const std::vector<std::array<Index, 5>>& terms) {
  Equations made{readings, controls, {}, std::move(ridges), std::move(offsets), {}};
  const Index atoms = made.ridges.rows();
  require(controls >= 0 && readings > 0 && made.states() >= readings, "there are too few states");
  require(static_cast<Index>(curves.size()) == atoms && made.offsets.size() == atoms,
          "each atom needs a curve, a ridge and an offset");
  for (const int curve : curves) {
    require(curve >= 0 && curve < static_cast<int>(Curve::kCount), "no such curve");
    made.curves.push_back(static_cast<Curve>(curve));
  }
  for (const auto& [row, role, a, b, c] : terms) {
    require(row >= 0 && row < readings + made.states(), "a term is in no row");
    require(std::min({a, b, c}) >= 0 && std::max({a, b, c}) < atoms, "a term names no atom");
    require(role >= 0 && role < static_cast<Index>(Role::kCount), "no such role");
    made.terms.push_back({row, static_cast<Role>(role), {a, b, c}});
  }
  return made;
}

// An entry is its row, its column and its scale.
StateSpace make_state_space(Index readings, Index controls, Index order, Index units,
                            const std::vector<std::tuple<Index, Index, double>>& entries) {
  require(readings > 0 && controls >= 0 && order > 0 && units >= 0, "there are too few states");
  StateSpace made{readings, controls, order, units, {}};
  for (const auto& [row, column, scale] : entries) {
    const Index columns = made.inputs() + (row < readings + order ? units : 0);
    require(row >= 0 && row < readings + order + units, "a weight is in no row");
    require(column >= 0 && column < columns, "a weight is in no column");
    made.terms.push_back({row, column, scale});
  }
  return made;
}

Log make_log(Vector steps, Matrix readings, Matrix controls, Vector periods) {
  require_shape("readings", readings, steps.size(), periods.size());
  require_shape("controls", controls, steps.size(), kAny);
  require(steps.size() > 0 && (steps.array() >= 0.0).all(), "a log needs steps forward in time");
  return {std::move(steps), std::move(readings), std::move(controls), std::move(periods)};
}

template <class Model>
Filtered checked_filter(const Model& self, const VectorView& weights, const Log& log,
                        Vector reading_noise, Vector state_noise, Vector mean, Matrix covariance,
                        Matrix sensitivity, int detail) {
  require_shape("weights", weights, static_cast<Index>(self.terms.size()), 1);
  require_shape("readings", log.readings, kAny, self.readings);
  require_shape("controls", log.controls, kAny, self.controls);
  require_shape("reading_noise", reading_noise, self.readings, 1);
  require_shape("state_noise", state_noise, self.states(), 1);
  require_shape("mean", mean, self.states(), 1);
  require_shape("covariance", covariance, self.states(), self.states());
  require(sensitivity.rows() == self.states() && sensitivity.cols() <= weights.size(),
          "the sensitivity needs a row for each state, and a column for each free weight");
  return run_filter(self, weights, log, {std::move(reading_noise), std::move(state_noise)},
                    {std::move(mean), std::move(covariance), std::move(sensitivity)},
                    static_cast<Detail>(detail));
}

template <class Model>
Matrix checked_integrate(const Model& self, const VectorView& weights, const MatrixView& starts,
                         const MatrixView& controls, std::vector<double> durations,
                         std::vector<Index> sources, std::vector<Index> ends) {
  require_shape("weights", weights, static_cast<Index>(self.terms.size()), 1);
  require_shape("starts", starts, controls.rows(), self.states());
  require(sources.size() == durations.size(), "each piece needs a duration and a source");
  for (const Index source : sources) {
    require(source >= 0 && (source + 1) * self.controls <= controls.cols(), "no such control");
  }
  for (const Index end : ends) {
    require(end <= static_cast<Index>(sources.size()), "a step ends after the last piece");
  }
  return integrate(self, weights, starts, controls,
                   {std::move(durations), std::move(sources), std::move(ends)});
}

}  // namespace

void bind_equations(py::module_& module) {
  py::class_<Log>(module, "Log", py::module_local()).def(py::init(&make_log));
  py::class_<Filtered>(module, "Filtered", py::module_local())
      .def_readonly("cost", &Filtered::cost)
      .def_readonly("rate", &Filtered::rate)
      .def_readonly("information", &Filtered::information)
      .def_readonly("score", &Filtered::score)
      .def_readonly("mean", &Filtered::mean)
      .def_readonly("variance", &Filtered::variance)
      .def_readonly("states", &Filtered::states)
      .def_readonly("slopes", &Filtered::slopes)
      .def_readonly("balance", &Filtered::balance)
      .def_property_readonly("last", [](const Filtered& self) {
        return std::tuple(self.last.mean, self.last.covariance, self.last.sensitivity);
      });
  py::class_<Equations>(module, "Equations", py::module_local())
      .def(py::init(&make_equations))
      .def("filter", &checked_filter<Equations>, WithoutGil())
      .def("integrate", &checked_integrate<Equations>, WithoutGil());
  py::class_<StateSpace>(module, "StateSpace", py::module_local())
      .def(py::init(&make_state_space))
      .def("filter", &checked_filter<StateSpace>, WithoutGil())
      .def("integrate", &checked_integrate<StateSpace>, WithoutGil());
}

}  // namespace pata
