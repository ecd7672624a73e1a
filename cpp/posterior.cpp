#include "posterior.hpp"

#include "parallel.hpp"

namespace pata {

Posterior::Posterior(const std::vector<Kernel>& kernels, Index inputs)
    : basis_(0, inputs), targets_(0, static_cast<Index>(kernels.size())), noises_(targets_) {
  for (const Kernel& kernel : kernels) {
    outputs_.emplace_back(kernel, inputs);
  }
}

void Posterior::replace_outputs(double flops, const std::function<Output(Index)>& make) {
  parallel_for(outputs(), flops, [&](Index index) { outputs_[index] = make(index); });
}

double Posterior::mean_flops() const {
  return static_cast<double>(outputs() * (size() + kWidth) * (4 * inputs() + 60));
}

double Posterior::projection_flops() const {
  return mean_flops() + static_cast<double>(outputs() * size() * size());
}

Posterior Posterior::exact(const std::vector<Kernel>& kernels, const MatrixView& x,
                           const MatrixView& y, const Matrix& noises) {
  Posterior prior(kernels, x.cols());
  if (noises.size() > 0) {
    prior.noises_ = noises;
  }
  return prior.condition(x, y);
}

Posterior Posterior::subset(const std::vector<Index>& rows) const {
  std::vector<Kernel> kernels;
  kernels.reserve(outputs_.size());
  for (const Output& output : outputs_) {
    kernels.push_back(output.kernel());
  }
  const auto count = static_cast<Index>(rows.size());
  const auto chosen = [&](const Matrix& all) -> Matrix {
    return Matrix::NullaryExpr(count, all.cols(),
                               [&](Index i, Index j) { return all(rows[i], j); });
  };
  return exact(kernels, chosen(basis_), chosen(targets_), chosen(noises_));
}

Posterior Posterior::sparse(const std::vector<Kernel>& kernels, const MatrixView& basis,
                            const VectorView& jitter, const MatrixView& whitened_means,
                            const MatrixView& whitened_precisions) {
  Posterior result(kernels, basis.cols());
  result.basis_ = basis;
  const Index size = basis.rows();
  result.replace_outputs(result.projection_flops() * static_cast<double>(size), [&](Index index) {
    return Output(kernels[index], basis, jitter[index], whitened_means.row(index).transpose(),
                  whitened_precisions.middleRows(index * size, size));
  });
  return result;
}

Posterior Posterior::condition(const MatrixView& x, const MatrixView& y) const {
  if (is_sparse()) {
    return changed(x, y, Change::kAdd);
  }
  Posterior next = *this;
  next.basis_.conservativeResize(size() + x.rows(), Eigen::NoChange);
  next.targets_.conservativeResize(size() + x.rows(), Eigen::NoChange);
  next.basis_.bottomRows(x.rows()) = x;
  next.targets_.bottomRows(x.rows()) = y;
  const Index fresh = next.size() - noises_.rows();
  next.noises_.conservativeResize(next.size(), Eigen::NoChange);
  for (Index index = 0; index < outputs(); ++index) {
    next.noises_.col(index).tail(fresh) = outputs_[index].kernel().noises(x.bottomRows(fresh));
  }
  next.replace_outputs(next.projection_flops() * static_cast<double>(x.rows()), [&](Index index) {
    return outputs_[index].extended(next.basis_, next.targets_.col(index), next.noises_.col(index));
  });
  return next;
}

Posterior Posterior::withdraw(const MatrixView& x, const MatrixView& y) const {
  if (!is_sparse()) {
    throw std::invalid_argument("only a sparse posterior can withdraw points");
  }
  return changed(x, y, Change::kRemove);
}

Posterior Posterior::changed(const MatrixView& x, const MatrixView& y, Change change) const {
  Posterior next = *this;
  next.replace_outputs(10.0 * projection_flops() * static_cast<double>(x.rows()), [&](Index index) {
    return outputs_[index].changed(x, y.col(index), change);
  });
  return next;
}

Marginals Posterior::predict(const MatrixView& x) const {
  Marginals result{Matrix(x.rows(), outputs()), Matrix(x.rows(), outputs())};
  const auto task = [&](Index begin, Index end) {
    for (Index index = 0; index < outputs(); ++index) {
      outputs_[index].project_each(x, begin, end, false, [&](Index first, const Projection& found) {
        store_column(found.mean, first, index, result.mean);
        store_column(found.variance, first, index, result.variance);
      });
    }
  };
  // A quarter of the true cost makes chunks long enough to reuse each factor from cache.
  parallel_chunks(x.rows(), projection_flops() / 4.0, task, outputs_.front().batch_size());
  return result;
}

Matrix Posterior::mean(const MatrixView& x) const {
  Matrix result(x.rows(), outputs());
  parallel_chunks(x.rows(), mean_flops(), [&](Index begin, Index end) {
    Panel panel(padded(size()));
    for (Index index = 0; index < outputs(); ++index) {
      for (Index first = begin; first < end; first += kWidth) {
        outputs_[index].columns().fill(x, first, panel);
        store_column(weighted_sum(outputs_[index].weights(), panel), first, index, result);
      }
    }
  });
  return result;
}

std::pair<Matrix, Matrix> Posterior::linearise(const MatrixView& x) const {
  Matrix means(x.rows(), outputs());
  Matrix gradients(x.rows(), outputs() * inputs());
  parallel_chunks(x.rows(), mean_flops(), [&](Index begin, Index end) {
    Panel scratch(padded(size()));
    Panel gradient(inputs());
    for (Index index = 0; index < outputs(); ++index) {
      const Output& output = outputs_[index];
      for (Index first = begin; first < end; first += kWidth) {
        const Row mean = output.columns().linearise(output.weights(), x, first, scratch, gradient);
        store_column(mean, first, index, means);
        for (Index input = 0; input < inputs(); ++input) {
          store_column(gradient[input], first, (index * inputs()) + input, gradients);
        }
      }
    }
  });
  return {std::move(means), std::move(gradients)};
}

Matrix Posterior::precision_block(Index first, Index count) const {
  Matrix result(outputs() * count, count);
  const Index end = first + count;
  parallel_for(outputs(), projection_flops() * static_cast<double>(count), [&](Index index) {
    auto block = result.middleRows(index * count, count);
    Panel panel(padded(size()));
    for (Index start = first / kWidth * kWidth; start < end; start += kWidth) {
      checkpoint();
      outputs_[index].chol().inverse_columns(start, panel);
      outputs_[index].chol().solve_transposed(panel, start);
      for (Index j = std::max(start, first); j < std::min(end, start + kWidth); ++j) {
        for (Index i = j; i < end; ++i) {
          block(i - first, j - first) = block(j - first, i - first) = panel[i].at(j - start);
        }
      }
    }
  });
  return result;
}

Matrix Posterior::cross_covariance(const MatrixView& reference, const MatrixView& x) const {
  const Index count = x.rows();
  Matrix result(outputs() * count, reference.rows());
  const double flops = projection_flops() * static_cast<double>(count + reference.rows());
  parallel_for(outputs(), flops, [&](Index index) {
    const CrossCovariance cross(outputs_[index], reference);
    Projection projection = outputs_[index].workspace();
    Panel panel(padded(reference.rows()));
    for (Index first = 0; first < count; first += kWidth) {
      checkpoint();
      outputs_[index].project(x, first, projection);
      cross.fill(x, first, projection, panel);
      for (Index j = first; j < std::min(count, first + kWidth); ++j) {
        for (Index i = 0; i < reference.rows(); ++i) {
          result((index * count) + j, i) = panel[i].at(j - first);
        }
      }
    }
  });
  return result;
}

Matrix Posterior::covariance(const MatrixView& x) const {
  const Index count = x.rows();
  Matrix result(outputs() * count, count);
  parallel_for(outputs(), projection_flops() * static_cast<double>(count), [&](Index index) {
    JointCovariance joint(outputs_[index], x);
    Panel panel(padded(count));
    auto block = result.middleRows(index * count, count);
    for (Index first = 0; first < count; first += kWidth) {
      checkpoint();
      joint.fill_next(first, panel);
      for (Index j = first; j < std::min(count, first + kWidth); ++j) {
        for (Index i = 0; i <= j; ++i) {
          block(i, j) = block(j, i) = panel[i].at(j - first);
        }
      }
    }
  });
  return result;
}

}  // namespace pata
