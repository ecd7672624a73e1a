#include <cmath>

#include "parallel.hpp"
#include "utilities.hpp"

namespace pata {
namespace {

// 1 / [(K + n^2 I)^-1]_ii is the noisy variance of point i given all the others.
Vector leave_one_out_variances(const Kernel& kernel, const MatrixView& x) {
  Cholesky factor;
  KernelColumns(kernel, x).factorise(x, kernel.noises(x), factor);
  Vector result(x.rows());
  Panel panel(padded(x.rows()));
  for (Index first = 0; first < x.rows(); first += kWidth) {
    checkpoint();
    factor.inverse_columns(first, panel);
    const Row precision = squared_norms(panel, first);
    for (Index i = first; i < std::min(x.rows(), first + kWidth); ++i) {
      result[i] = 1.0 / precision.at(i - first);
    }
  }
  return result;
}

Vector prior_variances(const Kernel& kernel, const MatrixView& x) {
  const KernelColumns columns(kernel, x.topRows(0));
  Matrix result(x.rows(), 1);
  for (Index first = 0; first < x.rows(); first += kWidth) {
    store_column(columns.diagonal(x, first), first, 0, result);
  }
  return result.col(0);
}

// Greedy pivoting over a spread-out sample of x: each landmark is the point that those before
// it explain worst. It stops early once the rest is far below the noise.
Matrix choose_landmarks(const Kernel& kernel, const MatrixView& x, Index rank, double jitter) {
  constexpr double kGolden = 0.6180339887498949;  // A plain stride would alias with a grid.
  const Index count = std::min(x.rows(), std::max<Index>(2048, 4 * rank));
  Matrix sample(count, x.cols());
  for (Index i = 0; i < count; ++i) {
    const double place = std::fmod(static_cast<double>(i) * kGolden, 1.0);
    sample.row(i) =
        x.row(count == x.rows() ? i : static_cast<Index>(place * static_cast<double>(x.rows())));
  }
  const KernelColumns columns(kernel, sample);
  Panel panel(padded(count));
  Matrix features(std::min(rank, count), count);
  Matrix landmarks(features.rows(), x.cols());
  Vector unexplained = prior_variances(kernel, sample);
  Index chosen = 0;
  for (Index pivot = 0; chosen < features.rows(); ++chosen) {
    checkpoint();
    if (unexplained.maxCoeff(&pivot) <= jitter && chosen > 0) {
      break;
    }
    landmarks.row(chosen) = sample.row(pivot);
    columns.fill(sample, pivot, panel);
    for (Index i = 0; i < count; ++i) {
      features(chosen, i) = panel[i].at(0);
    }
    for (Index earlier = 0; earlier < chosen; ++earlier) {
      features.row(chosen) -= features(earlier, pivot) * features.row(earlier);
    }
    features.row(chosen) /= std::sqrt(unexplained[pivot] + jitter);
    unexplained -= features.row(chosen).transpose().cwiseAbs2();
  }
  return landmarks.topRows(chosen);
}

// K + n^2 I is taken as F^T F + diag(d), with F = L^-1 k(landmarks, x) and d what keeps the
// diagonal exact. With P = I + F diag(d)^-1 F^T, Woodbury's identity gives the leave-one-out
// variance d_i / (1 - f_i^T P^-1 f_i / d_i). One pass builds P and a second reads it.
Vector low_rank_variances(const Kernel& kernel, const MatrixView& x, Index rank) {
  constexpr Index kBatch = 8;  // panels per update of P
  const Vector priors = prior_variances(kernel, x);
  const Vector noises = kernel.noises(x);
  const double jitter = std::max(1e-12 * priors.maxCoeff(), 1e-6 * noises.minCoeff());
  const Matrix landmarks = choose_landmarks(kernel, x, rank, jitter);
  const Index size = landmarks.rows();
  const KernelColumns columns(kernel, landmarks);
  Cholesky factor;
  columns.factorise(landmarks, Vector::Constant(size, jitter), factor);

  Panel panel(padded(size));
  const auto whiten = [&](Index first) {  // panel <- f / sqrt(d); returns d
    columns.fill(x, first, panel);
    factor.solve(panel);
    Row diagonal = squared_norms(panel);
    Row scale{};
    for (Index column = 0; column < kWidth; ++column) {
      const Index row = std::min(first + column, x.rows() - 1);
      diagonal.set(column, std::max(priors[row] - diagonal.at(column), 0.0) + noises[row]);
      scale.set(column, 1.0 / std::sqrt(diagonal.at(column)));
    }
    for (Row& row : panel) {
      Row scaled{};
      scaled.add_product(row, scale);
      row = scaled;
    }
    return diagonal;
  };

  Matrix precision = Matrix::Identity(size, size);
  Matrix batch(size, kBatch * kWidth);
  for (Index start = 0; start < x.rows(); start += batch.cols()) {
    checkpoint();
    batch.setZero();
    for (Index first = start; first < std::min(x.rows(), start + batch.cols()); first += kWidth) {
      whiten(first);
      for (Index i = 0; i < size; ++i) {
        for (Index column = 0; column < kWidth; ++column) {
          batch(i, first - start + column) = panel[i].at(column);
        }
      }
    }
    precision.selfadjointView<Eigen::Upper>().rankUpdate(batch);
  }
  precision.triangularView<Eigen::StrictlyLower>() = precision.transpose();
  const Cholesky precision_factor(precision);

  Vector result(x.rows());
  for (Index first = 0; first < x.rows(); first += kWidth) {
    checkpoint();
    const Row diagonal = whiten(first);
    precision_factor.solve(panel);
    const Row leverage = squared_norms(panel);
    for (Index i = first; i < std::min(x.rows(), first + kWidth); ++i) {
      const double own = diagonal.at(i - first);
      // No conditional variance exceeds the prior's, whatever rounding does to the leverage.
      result[i] = own / std::max(1.0 - leverage.at(i - first), own / (priors[i] + noises[i]));
    }
  }
  return result;
}

}  // namespace

Matrix mutual_information(const Posterior& posterior, const MatrixView& x, Index rank) {
  Matrix result = posterior.predict(x).variance;
  if (x.rows() == 0) {
    return result;
  }
  const auto width = static_cast<double>(rank > 0 ? rank : x.rows());
  const double flops = width * width * static_cast<double>(result.size());
  parallel_for(posterior.outputs(), flops, [&](Index index) {
    const Kernel& kernel = posterior.output(index).kernel();
    const Vector given_others =
        rank > 0 ? low_rank_variances(kernel, x, rank) : leave_one_out_variances(kernel, x);
    for (Index i = 0; i < x.rows(); ++i) {
      result(i, index) =
          0.5 * std::log((result(i, index) + kernel.noise_at(x, i)) / given_others[i]);
    }
  });
  return result;
}

}  // namespace pata
