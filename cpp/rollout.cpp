#include "rollout.hpp"

#include <cmath>

#include "parallel.hpp"

namespace pata {
namespace {

// The GP's input, given the Gaussian `joint` over [state, context].
struct Encoded {
  Gaussian input;
  Matrix cross;  // cov(joint, input)
};

// Exact moments. With a = E[sin] and b = E[cos], the part of each that is linear in the angle
// has slope b and -a (Stein's lemma); the rest is uncorrelated with every linear input.
Encoded encode(const Dynamics& dynamics, const Gaussian& joint, const VectorView& control) {
  const Index states = dynamics.change_scale.size();
  const Index features = dynamics.feature_scale.size();
  const Index context = joint.mean.size() - states;
  const Index inputs = features + control.size() + context;
  Vector mean = Vector::Zero(inputs);
  mean.head(states) = joint.mean.head(states);
  mean.tail(control.size() + context) << control, joint.mean.tail(context);
  Matrix slope = Matrix::Zero(joint.mean.size(), inputs);
  slope.topLeftCorner(states, states).setIdentity();
  slope.bottomRightCorner(context, context).setIdentity();
  const auto angles = static_cast<Index>(dynamics.angles.size());
  for (Index k = 0; k < angles; ++k) {
    const Index angle = dynamics.angles[k];
    const double damping = std::exp(-0.5 * joint.covariance(angle, angle));
    mean[angle] = damping * std::sin(joint.mean[angle]);
    mean[states + k] = damping * std::cos(joint.mean[angle]);
    slope(angle, angle) = mean[states + k];
    slope(angle, states + k) = -mean[angle];
  }
  Matrix cross = joint.covariance.lazyProduct(slope);
  Matrix covariance = slope.transpose().lazyProduct(cross);
  for (Index k = 0; k < angles; ++k) {
    for (Index l = 0; l < angles; ++l) {
      const Index i = dynamics.angles[k];
      const Index j = dynamics.angles[l];
      const double spread = 0.5 * (joint.covariance(i, i) + joint.covariance(j, j));
      const auto excess = [&](double shared) {  // e^-spread expm1(shared) / 2, without overflow
        return 0.5 * (shared < 1.0 ? std::exp(-spread) * std::expm1(shared)
                                   : std::exp(shared - spread) - std::exp(-spread));
      };
      const double same = excess(joint.covariance(i, j));
      const double opposite = excess(-joint.covariance(i, j));
      const double gap = joint.mean[i] - joint.mean[j];
      const double sum = joint.mean[i] + joint.mean[j];
      covariance(i, j) = same * std::cos(gap) - opposite * std::cos(sum);
      covariance(states + k, states + l) = same * std::cos(gap) + opposite * std::cos(sum);
      covariance(i, states + l) = same * std::sin(gap) + opposite * std::sin(sum);
      covariance(states + l, i) = covariance(i, states + l);
    }
  }
  Vector scale = Vector::Ones(inputs);
  scale.head(features) = dynamics.feature_scale.cwiseInverse();
  mean.head(features) -= dynamics.feature_offset;
  return {{mean.cwiseProduct(scale), scale.asDiagonal() * covariance * scale.asDiagonal()},
          cross * scale.asDiagonal()};
}

void normalise(const Dynamics& dynamics, Eigen::Ref<Vector> state) {
  for (const auto& [first, count] : dynamics.unit_vectors) {
    state.segment(first, count).normalize();
  }
}

void advance(const Posterior& posterior, const Dynamics& dynamics, const Encoded& encoded,
             const ScaledMoments& scaled, Gaussian& joint) {
  const Moments& moments = scaled.moments;
  const Index states = dynamics.change_scale.size();
  const auto scale = dynamics.change_scale.asDiagonal();
  Matrix noisy = moments.covariance;
  for (Index index = 0; index < states; ++index) {
    noisy(index, index) += posterior.output(index).kernel().noise_at(scaled.input.transpose(), 0) *
                           scaled.factors[index] * scaled.factors[index];
  }
  const Matrix with_change = Matrix(encoded.cross.lazyProduct(moments.slope)) * scale;
  joint.mean.head(states) += dynamics.change_offset + scale * moments.mean;
  normalise(dynamics, joint.mean);
  joint.covariance.topLeftCorner(states, states) += scale * noisy * scale;
  joint.covariance.leftCols(states) += with_change;
  joint.covariance.topRows(states) += with_change.transpose();
  joint.covariance.diagonal() = joint.covariance.diagonal().cwiseMax(0.0);
}

}  // namespace

Matrix mean_rollout(const Posterior& posterior, const Dynamics& dynamics, const VectorView& start,
                    const MatrixView& controls, const MatrixView& contexts) {
  const Index steps = controls.rows();
  const Index size = start.size();
  const Index features = dynamics.feature_scale.size();
  Matrix result(contexts.rows() * steps, posterior.inputs());
  const double flops = posterior.mean_flops() * static_cast<double>(steps);
  parallel_chunks(contexts.rows(), flops, [&](Index begin, Index end) {
    Panel panel(padded(posterior.size()));
    for (Index first = begin; first < end; first += kWidth) {
      const Index count = std::min(kWidth, end - first);
      Matrix states = start.transpose().replicate(count, 1);
      Matrix x = Matrix::Ones(count, posterior.inputs());
      x.rightCols(contexts.cols()) = contexts.middleRows(first, count);
      Matrix input_factors = x;
      Matrix output_factors(count, size);
      for (Index i = 0; i < count; ++i) {
        output_factors.row(i) =
            dynamics.gains.apply(input_factors.row(i).transpose(), size).transpose();
      }
      input_factors.rightCols(contexts.cols()).setOnes();
      for (Index step = 0; step < steps; ++step) {
        checkpoint();
        for (Index i = 0; i < count; ++i) {
          if (step > 0) {
            normalise(dynamics, states.row(i).transpose());
          }
          x.row(i).head(size) = states.row(i);
          for (Index k = 0; k < features - size; ++k) {
            x(i, dynamics.angles[k]) = std::sin(states(i, dynamics.angles[k]));
            x(i, size + k) = std::cos(states(i, dynamics.angles[k]));
          }
          for (Index d = 0; d < features; ++d) {
            x(i, d) = (x(i, d) - dynamics.feature_offset[d]) / dynamics.feature_scale[d];
          }
          x.row(i).segment(features, controls.cols()) = controls.row(step);
          x.row(i).array() *= input_factors.row(i).array();
          result.row(((first + i) * steps) + step) = x.row(i);
        }
        for (Index index = 0; index < size && step + 1 < steps; ++index) {
          posterior.output(index).columns().fill(x, 0, panel);
          const Row mean = weighted_sum(posterior.output(index).weights(), panel);
          for (Index i = 0; i < count; ++i) {
            states(i, index) += dynamics.change_offset[index] + dynamics.change_scale[index] *
                                                                    output_factors(i, index) *
                                                                    mean.at(i);
          }
        }
      }
    }
  });
  return result;
}

Rollouts moment_rollout(const Posterior& posterior, const Dynamics& dynamics,
                        const VectorView& start, const MatrixView& controls,
                        const MatrixView& contexts, const MatrixView& context_covariance) {
  const Index steps = controls.rows();
  const Index states = start.size();
  const Index size = states + contexts.cols();
  const Matrix per_step(contexts.rows() * steps, states);
  Rollouts result{
      Matrix(per_step.rows(), posterior.inputs()), {per_step, per_step}, {per_step, per_step}};
  Gaussian initial{Vector::Zero(size), Matrix::Zero(size, size)};
  initial.mean.head(states) = start;
  initial.covariance.bottomRightCorner(contexts.cols(), contexts.cols()) = context_covariance;
  prepare_moments(posterior);
  const double flops = moment_flops(posterior, Pairs::kAll) * static_cast<double>(steps);
  parallel_chunks(contexts.rows(), flops, [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += kWidth) {
      const Index count = std::min(kWidth, end - first);
      std::vector<Gaussian> joints(count, initial);
      for (Index i = 0; i < count; ++i) {
        joints[i].mean.tail(contexts.cols()) = contexts.row(first + i).transpose();
      }
      std::vector<Encoded> encoded(count);
      std::vector<Gaussian> inputs(count);
      for (Index step = 0; step < steps; ++step) {
        for (Index i = 0; i < count; ++i) {
          encoded[i] = encode(dynamics, joints[i], controls.row(step).transpose());
          inputs[i] = encoded[i].input;
        }
        const auto matched = match_scaled(posterior, dynamics.gains, inputs, Pairs::kAll);
        for (Index i = 0; i < count; ++i) {
          advance(posterior, dynamics, encoded[i], matched[i], joints[i]);
          const Index row = ((first + i) * steps) + step;
          const auto& [moments, input, factors] = matched[i];
          result.inputs.row(row) = input.transpose();
          result.labels.mean.row(row) = moments.mean.cwiseQuotient(factors).transpose();
          result.labels.variance.row(row) =
              moments.covariance.diagonal().cwiseQuotient(factors.cwiseAbs2()).transpose();
          result.states.mean.row(row) = joints[i].mean.head(states).transpose();
          result.states.variance.row(row) =
              joints[i].covariance.diagonal().head(states).transpose();
        }
      }
    }
  });
  return result;
}

}  // namespace pata
