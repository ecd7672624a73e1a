#include "moments.hpp"

#include <cmath>

#include "cubature.hpp"
#include "moment_pairs.hpp"
#include "moment_series.hpp"
#include "parallel.hpp"

namespace pata {
namespace {

// R^T, (rank, D), with Sigma = R R^T. The largest pivot goes first, so rounding noise in a
// certain input is never divided by. What is negligible is judged against each input's own
// variance, so the rank does not depend on units.
Matrix covariance_root(const Matrix& covariance) {
  const Index inputs = covariance.rows();
  Matrix rest = covariance;
  Matrix root(inputs, inputs);
  Index rank = 0;
  for (; rank < inputs; ++rank) {
    Index pivot = -1;
    double largest = 0.0;
    for (Index d = 0; d < inputs; ++d) {
      if (rest(d, d) > largest && rest(d, d) > 1e-14 * covariance(d, d)) {
        largest = rest(d, d);
        pivot = d;
      }
    }
    if (pivot < 0) {
      break;
    }
    root.row(rank) = rest.row(pivot) / std::sqrt(rest(pivot, pivot));
    rest.noalias() -= root.row(rank).transpose() * root.row(rank);
  }
  return root.topRows(rank);
}

bool has_closed_form(const Posterior& posterior) {
  return posterior.output(0).kernel().products.empty();
}

// Inputs that no term depends on would only raise the rank.
Matrix relevant_covariance(const Posterior& posterior, const Matrix& covariance) {
  Vector matters = Vector::Zero(posterior.inputs());
  for (Index a = 0; a < posterior.outputs(); ++a) {
    for (const auto& term : posterior.output(a).columns().terms()) {
      for (const Index input : term.inputs) {
        matters[input] = 1.0;
      }
    }
    for (const Factor& factor : posterior.output(a).kernel().factors) {
      matters = matters.cwiseMax(factor.inverse_lengthscales.cwiseAbs().cwiseSign());
    }
  }
  return matters.asDiagonal() * covariance * matters.asDiagonal();
}

// (E, E): weights_a^T C weights_b, less sum(B o C) on the diagonal.
Matrix spread(const Posterior& posterior, const std::vector<OutputTerms>& terms, Pairs pairs) {
  const Index outputs = posterior.outputs();
  const Index rank = terms.front().front().pulls.values();
  Matrix result = Matrix::Zero(outputs, outputs);
  if (rank == 0 || posterior.size() == 0) {
    return result;
  }
  const auto points =
      static_cast<double>(posterior.size()) * static_cast<double>(terms.front().size());
  const auto blocks = static_cast<double>(outputs * (pairs == Pairs::kAll ? outputs : 1));
  const double direct_flops = points * points * blocks * static_cast<double>(rank + 12);
  if (const auto orders = series_orders(posterior, terms, direct_flops)) {
    return sum_series(posterior, terms, *orders);
  }
  for (Index a = 0; a < outputs; ++a) {
    for (Index b = pairs == Pairs::kAll ? 0 : a; b <= a; ++b) {
      for (const TermMoments& left : terms[a]) {
        for (const TermMoments& right : terms[b]) {
          checkpoint();
          result(a, b) +=
              a == b ? 2.0 * sum_within_output(left, right, posterior.output(a).pair_weights())
                     : sum_between_outputs(left, right);
        }
      }
      result(b, a) = result(a, b);
    }
  }
  return result;
}

// All but the mean and s^2 - q^T B q; for those, q goes into one column of each projection.
Moments match_one(const Posterior& posterior, const PerPoint& basis, const Gaussian& input,
                  Pairs pairs, Index column, std::vector<Projection>& projections) {
  checkpoint();
  const Index outputs = posterior.outputs();
  const Matrix root = covariance_root(relevant_covariance(posterior, input.covariance));
  PerPoint offsets = basis;
  for (Index block = 0; block < offsets.blocks(); ++block) {
    for (Index d = 0; d < offsets.values(); ++d) {
      for (Lanes& lanes : offsets.block(block)[d].packets) {
        lanes -= input.mean[d];
      }
    }
  }
  Matrix slope = Matrix::Zero(posterior.inputs(), outputs);
  std::vector<OutputTerms> terms(outputs);
  for (Index a = 0; a < outputs; ++a) {
    const Output& output = posterior.output(a);
    for (const Term& term : output.kernel().terms) {
      const TermMoments& moments = terms[a].emplace_back(term, offsets, root, output.weights());
      slope.col(a) += moments.slope;
      for (Index i = 0; i < posterior.size(); ++i) {
        Row& row = projections[a].whitened[i];
        row.set(column, row.at(column) + moments.expected.block(i / kWidth)->at(i % kWidth));
      }
    }
  }
  return {Vector(outputs), spread(posterior, terms, pairs), std::move(slope)};
}

}  // namespace

void prepare_moments(const Posterior& posterior) {
  std::vector<Index> missing;
  for (Index index = 0; index < posterior.outputs(); ++index) {
    if (has_closed_form(posterior) && !posterior.output(index).has_pair_weights()) {
      missing.push_back(index);
    }
  }
  parallel_for(static_cast<Index>(missing.size()),
               posterior.projection_flops() * static_cast<double>(posterior.size()),
               [&](Index i) { static_cast<void>(posterior.output(missing[i]).pair_weights()); });
}

double moment_flops(const Posterior& posterior, Pairs pairs) {
  if (!has_closed_form(posterior)) {
    return 1000.0 * posterior.projection_flops();
  }
  return 15.0 * posterior.projection_flops() *
         static_cast<double>(pairs == Pairs::kAll ? posterior.outputs() : 1);
}

std::vector<Moments> match_batch(const Posterior& posterior, const std::vector<Gaussian>& inputs,
                                 Pairs pairs) {
  std::vector<Projection> projections(posterior.outputs(), posterior.output(0).workspace());
  std::vector<Moments> results;
  const auto count = static_cast<Index>(inputs.size());
  results.reserve(count);
  if (!has_closed_form(posterior)) {
    for (const auto& [mean, covariance] : inputs) {
      const Matrix root = covariance_root(relevant_covariance(posterior, covariance));
      results.push_back(match_by_cubature(posterior, mean, root));
    }
    return results;
  }
  const PerPoint basis(posterior.basis());
  for (Index column = 0; column < count; ++column) {
    results.push_back(match_one(posterior, basis, inputs[column], pairs, column, projections));
  }
  for (Index a = 0; a < posterior.outputs(); ++a) {
    posterior.output(a).project_columns(projections[a]);
    for (Index column = 0; column < count; ++column) {
      double& variance = results[column].covariance(a, a);
      variance = std::max(variance + projections[a].variance.at(column), 0.0);
      results[column].mean[a] = projections[a].mean.at(column);
    }
  }
  return results;
}

MatchedMoments moment_match(const Posterior& posterior, const MatrixView& means,
                            const MatrixView& covariances) {
  const Index inputs = posterior.inputs();
  const Index outputs = posterior.outputs();
  MatchedMoments result{Matrix(means.rows(), outputs), Matrix(means.rows(), outputs * outputs),
                        Matrix(means.rows(), inputs * outputs)};
  prepare_moments(posterior);
  parallel_chunks(means.rows(), moment_flops(posterior, Pairs::kAll), [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += kWidth) {
      std::vector<Gaussian> points;
      for (Index row = first; row < std::min(end, first + kWidth); ++row) {
        points.push_back(
            {means.row(row).transpose(), Matrix::Map(covariances.row(row).data(), inputs, inputs)});
      }
      Index row = first;
      for (const Moments& moments : match_batch(posterior, points, Pairs::kAll)) {
        result.mean.row(row) = moments.mean.transpose();
        Matrix::Map(result.covariance.row(row).data(), outputs, outputs) = moments.covariance;
        Matrix::Map(result.cross.row(row).data(), inputs, outputs) =
            points[row - first].covariance.lazyProduct(moments.slope);
        ++row;
      }
    }
  });
  return result;
}

}  // namespace pata
