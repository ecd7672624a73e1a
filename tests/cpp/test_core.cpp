// The kernels against dense algebra, at sizes that leave ragged panels and start several threads.
// `make sanitize` runs this under the address, undefined-behaviour and thread sanitizers.
#include <Eigen/Cholesky>
#include <cmath>
#include <future>
#include <iostream>
#include <random>

#include "abs_moment.hpp"
#include "filter.hpp"
#include "forest.hpp"
#include "integration.hpp"
#include "likelihood.hpp"
#include "mean_dynamics.hpp"
#include "parallel.hpp"
#include "rollout.hpp"
#include "screening.hpp"
#include "utilities.hpp"

namespace pata {
namespace {

constexpr Index kInputs = 5;
constexpr Index kOutputs = 2;
constexpr double kPi = 3.141592653589793;

void expect(bool holds, const char* what) {
  if (!holds) {
    throw std::logic_error(what);
  }
}

void expect_near(const MatrixView& found, const MatrixView& expected, const char* what,
                 double tolerance = 1e-8) {
  expect(found.rows() == expected.rows() && found.cols() == expected.cols() &&
             (found - expected).norm() <= tolerance * (1.0 + expected.norm()),
         what);
}

Matrix random(Index rows, Index columns, unsigned seed) {
  std::mt19937 generator(seed);
  std::uniform_real_distribution<double> uniform(-1.0, 1.0);
  return Matrix::NullaryExpr(rows, columns, [&] { return uniform(generator); });
}

Matrix gram(const Kernel& kernel, const Matrix& left, const Matrix& right) {
  return Matrix::NullaryExpr(left.rows(), right.rows(), [&](Index i, Index j) {
    double total = 0.0;
    for (const Term& term : kernel.terms) {
      const double distance =
          (left.row(i) - right.row(j)).cwiseProduct(term.inverse_lengthscales.transpose()).norm();
      total += term.variance * std::exp(-0.5 * distance * distance);
    }
    return total;
  });
}

struct Case {
  explicit Case(Index size) : x(random(size, kInputs, 1)), y(random(size, kOutputs, 2)) {}

  [[nodiscard]] Posterior exact() const { return Posterior::exact(kernels, x, y); }
  [[nodiscard]] Eigen::LLT<Matrix> factor() const {
    Matrix noisy = gram(kernels[0], x, x);
    noisy.diagonal().array() += kernels[0].noise_variance;
    return noisy.llt();
  }
  // Of the first output.
  [[nodiscard]] Matrix covariance(const Matrix& left, const Matrix& right) const {
    return gram(kernels[0], left, right) -
           gram(kernels[0], left, x) * factor().solve(gram(kernels[0], x, right));
  }

  std::vector<Kernel> kernels{
      {{{1.0, Vector::Constant(kInputs, 0.7)}, {0.2, Vector::LinSpaced(kInputs, 0.0, 2.0)}}, 0.1},
      {{{2.0, Vector::Constant(kInputs, 0.4)}, {0.1, Vector::Constant(kInputs, 1.5)}}, 0.05}};
  Matrix x;
  Matrix y;
  Matrix queries = random(29, kInputs, 3);
};

void predictions_and_conditioning(const Case& data) {
  const Posterior gp = data.exact();
  const Matrix covariance = data.covariance(data.queries, data.queries);
  const Marginals found = gp.predict(data.queries);
  const Matrix weights = data.factor().solve(data.y);
  expect_near(found.mean.col(0), gram(data.kernels[0], data.queries, data.x) * weights.col(0),
              "mean");
  expect_near(found.variance.col(0), covariance.diagonal(), "variance");
  expect_near(gp.covariance(data.queries).topRows(covariance.rows()), covariance, "covariance");
  expect_near(gp.linearise(data.queries).first, gp.mean(data.queries), "linearise");
  const Index size = gp.size();
  expect_near(gp.precision_block(0, size).topRows(size),
              data.factor().solve(Matrix::Identity(size, size)), "precision");

  const Index first = (size + 1) / 2;
  const Posterior grown =
      Posterior::exact(data.kernels, data.x.topRows(first), data.y.topRows(first))
          .condition(data.x.bottomRows(size - first), data.y.bottomRows(size - first));
  expect_near(grown.predict(data.queries).variance, found.variance, "condition");

  const Posterior prior = Posterior::sparse(data.kernels, data.x, Vector::Constant(kOutputs, 1e-10),
                                            Matrix::Zero(kOutputs, size),
                                            Matrix::Identity(size, size).replicate(kOutputs, 1));
  const Posterior sparse = prior.condition(data.x, data.y);
  expect_near(sparse.predict(data.queries).mean, found.mean, "sparse update", 1e-5);
  expect_near(sparse.withdraw(data.x, data.y).predict(data.queries).variance,
              prior.predict(data.queries).variance, "downdate", 1e-5);
}

void utilities(const Case& data) {
  const Posterior gp = data.exact();
  const Matrix reference = random(13, kInputs, 4);
  const double noise = data.kernels[0].noise_variance;
  const Vector variance = data.covariance(data.queries, data.queries).diagonal();
  const Eigen::ArrayXd noisy = variance.array() + noise;
  const Eigen::ArrayXd squares =
      data.covariance(data.queries, reference).cwiseAbs2().rowwise().mean();
  const Eigen::ArrayXd lengths =
      data.factor().solve(gram(data.kernels[0], data.x, data.queries)).colwise().squaredNorm();
  expect_near(variance_reduction(gp, data.queries, reference, 1, std::nullopt).col(0),
              (squares / noisy).matrix(), "variance reduction");
  expect_near(expected_output_change(gp, data.queries, reference, 2.0, std::nullopt).col(0),
              (squares.sqrt() / noisy * variance.array()).matrix(), "EMOC");
  expect_near(expected_model_change(gp, data.queries, 2.0, std::nullopt).col(0),
              ((lengths + 1.0).sqrt() / noisy * variance.array()).matrix(), "EMC");
  expect(variance_reduction(gp, data.queries, reference, data.queries.rows(), std::nullopt)(0, 0) >=
             (squares / noisy).maxCoeff(),
         "a group teaches more than its best point");

  Matrix prior = gram(data.kernels[0], data.queries, data.queries);
  prior.diagonal().array() += noise;
  const Matrix precision = prior.llt().solve(Matrix::Identity(prior.rows(), prior.rows()));
  const Vector information = 0.5 * (noisy * precision.diagonal().array()).log();
  expect_near(mutual_information(gp, data.queries, 0).col(0), information, "MI");
  expect_near(mutual_information(gp, data.queries, prior.rows() - 1).col(0), information,
              "low-rank MI", 0.1);
}

void likelihood(const Case& data) {
  const auto factor = data.factor();
  const Matrix y = data.y.col(0);
  const Likelihood found = marginal_likelihood({data.kernels[0]}, data.x, y);
  const double expected = (-0.5 * factor.matrixL().solve(y).squaredNorm()) -
                          factor.matrixLLT().diagonal().array().log().sum() -
                          (0.5 * static_cast<double>(y.size()) * std::log(2.0 * kPi));
  expect(std::abs(found.value - expected) < 1e-7, "likelihood");
  expect_near(found.y, -factor.solve(y), "its gradient");
}

// One uncertain coordinate, by the trapezoid rule. A narrow one takes the series.
void moments(const Case& data) {
  const Posterior gp = data.exact();
  for (const double spread : {0.0, 0.01, 1.0}) {
    const Vector nodes = Vector::LinSpaced(81, -8.0, 8.0);
    Vector weights = (-0.5 * nodes.array().square()).exp();
    weights /= weights.sum();
    Matrix points = data.queries.topRows(1).replicate(nodes.size(), 1);
    points.col(1) += spread * nodes;
    const Marginals at = gp.predict(points);
    const Matrix mean = weights.transpose() * at.mean;
    const Matrix second = weights.transpose() * (at.variance + at.mean.cwiseAbs2());
    Matrix covariances = Matrix::Zero(data.queries.rows(), kInputs * kInputs);
    covariances.col(kInputs + 1).setConstant(spread * spread);
    const MatchedMoments found = moment_match(gp, data.queries, covariances);
    expect_near(found.mean.topRows(1), mean, "matched mean");
    expect(std::abs(found.covariance(0, 0) - second(0, 0) + (mean(0, 0) * mean(0, 0))) < 1e-7,
           "matched variance");
  }
}

void rollouts(const Case& data) {
  const Posterior gp = data.exact();
  const Gains gains{0.3 * random(1, 4, 5), 0.3 * random(1, kOutputs, 6), 2.0};
  const Dynamics dynamics{
      {0}, Vector::Zero(3), Vector::Ones(3), Vector::Zero(2), Vector::Constant(2, 1e-3), gains};
  const Matrix controls = random(3, 1, 7);
  const Matrix contexts = random(27, 1, 8);
  const Vector start = Vector::Constant(2, 0.3);
  const Rollouts found =
      moment_rollout(gp, dynamics, start, controls, contexts, Matrix::Zero(1, 1));
  expect_near(found.inputs, mean_rollout(gp, dynamics, start, controls, contexts), "rollouts",
              1e-5);
}

// A Matérn 1/2 times a line, and a constant.
void product_kernels(const Case& data) {
  const Vector ones = Vector::Ones(kInputs);
  const Kernel kernel{{},
                      0.1,
                      {{&shape_named("matern12"), ones}, {&shape_named("linear"), ones}},
                      {{2.0, {0, 1}}, {0.5, {}}}};
  const auto dense = [&](const Matrix& left) -> Matrix {
    return Matrix::NullaryExpr(left.rows(), data.x.rows(), [&](Index i, Index j) {
      const double near = std::exp(-(left.row(i) - data.x.row(j)).norm());
      return (2.0 * near * left.row(i).dot(data.x.row(j))) + 0.5;
    });
  };
  const Matrix y = data.y.col(0);
  const Matrix noisy = dense(data.x) + 0.1 * Matrix::Identity(y.rows(), y.rows());
  const Matrix weights = noisy.llt().solve(y);
  expect_near(Posterior::exact({kernel}, data.x, y).predict(data.queries).mean,
              dense(data.queries) * weights, "product mean");
  expect_near(marginal_likelihood({kernel}, data.x, y).y, -weights, "product likelihood");
}

void enclosed_means(const Case& data) {
  const Posterior gp = data.exact();
  const auto [middle, reach] = enclose_mean(gp, data.queries);
  expect(((middle - gp.mean(data.queries)).cwiseAbs().array() <= reach.array()).all(), "enclosure");
}

// x' = u - x, from x = 0 under u = 1, read without error.
void equations() {
  Equations lag{1,
                1,
                {Curve::kLine, Curve::kLine, Curve::kLine},
                Matrix::Identity(3, 2),
                Vector::Unit(3, 2),
                {{1, Role::kScaled, {0, 2, 2}}, {1, Role::kScaled, {1, 2, 2}}}};
  const Vector weights = Vector::LinSpaced(2, 1.0, -1.0);
  const Vector truth = 1.0 - (-Eigen::ArrayXd::LinSpaced(4, 0.0, 0.3)).exp();
  const Schedule schedule{{0.1, 0.1, 0.1}, {0, 1, 2}, {1, 2, 3}};
  expect_near(integrate(lag, weights, Matrix::Zero(29, 1), Matrix::Ones(29, 3), schedule),
              truth.tail(3).transpose().replicate(29, 1), "integration", 1e-5);
  const Log log{Vector::Constant(4, 0.1), truth, Matrix::Ones(4, 1), Vector::Zero(1)};
  const Noise noise{Vector::Constant(1, 0.01), Vector::Constant(1, 0.01)};
  const StateBelief start{Vector::Zero(1), Matrix::Ones(1, 1), Matrix::Zero(1, 2)};
  expect_near(run_filter(lag, weights, log, noise, start, Detail::kSmoothed).mean, truth,
              "smoothing", 1e-5);
}

void mean_paths() {
  const Dynamics plain{{}, Vector::Zero(1), Vector::Ones(1), Vector::Zero(1), Vector::Ones(1), {}};
  const Bumps bumps{0, Vector::Ones(2), random(7, 2, 10), random(7, 1, 11)};
  const Matrix x = random(29, 2, 12);
  const Matrix near = gram({{{1.0, Vector::Ones(2)}}}, x, bumps.centres);
  expect_near(MeanDynamics(plain, {bumps}).simulate(Matrix(x.col(0)), Matrix(x.col(1)), 1),
              x.col(0) + near * bumps.weights, "mean paths", 1e-5);
}

void forests() {
  for (const Index rows : {1, 2, 700}) {
    const Matrix x = random(rows, kInputs, 1);
    const Vector y = random(rows, 1, 2);
    const Forest grown = Forest::grow(x, y, 30, 1);
    const Matrix found = Forest(grown.inputs(), grown.values()).predict(x);
    expect_near(found.leftCols(1), y, "whole trees repeat their data", 1e-6);
  }
}

void absolute_moments() {
  const Vector mean = Vector::LinSpaced(101, -40.0, 40.0);
  expect_near(abs_moment(mean, Vector::Ones(101), Vector::Constant(1, 4.0)),
              (mean.array().pow(4) + 6.0 * mean.array().square() + 3.0).matrix(), "fourth moment");
}

void threads_share_a_posterior() {
  const Case data(150);
  const Posterior gp = data.exact();
  const Matrix x = random(700, kInputs, 9);
  const auto work = [&] {
    const Matrix covariance = 0.01 * Matrix::Identity(kInputs, kInputs);
    return std::pair(predict_uncertain(gp, {}, x.topRows(60), covariance).variance,
                     gp.predict(x).variance);
  };
  auto other = std::async(std::launch::async, work);
  const auto mine = work();
  const auto theirs = other.get();
  set_num_threads(1);
  expect(mine == theirs && mine == work(), "threads change the result");
  set_num_threads(3);
}

void the_first_error_comes_through() {
  try {
    parallel_for(50, 1e9, [](Index index) {
      if (index >= 7) {
        throw NumericalError(std::to_string(index));
      }
    });
  } catch (const NumericalError& error) {
    expect(error.what() == std::string("7"), "a later error came through");
    return;
  }
  expect(false, "an error was lost");
}

}  // namespace
}  // namespace pata

int main() try {
  pata::set_num_threads(3);
  for (const pata::Index size : {1, 7, 24, 131}) {
    const pata::Case data(size);
    pata::predictions_and_conditioning(data);
    pata::utilities(data);
    pata::likelihood(data);
    pata::moments(data);
    pata::rollouts(data);
    pata::product_kernels(data);
    pata::enclosed_means(data);
  }
  pata::equations();
  pata::mean_paths();
  pata::forests();
  pata::absolute_moments();
  pata::threads_share_a_posterior();
  pata::the_first_error_comes_through();
  std::cout << "The C++ tests passed.\n";
} catch (const std::exception& error) {
  std::cerr << "Failed: " << error.what() << '\n';
  return 1;
}
