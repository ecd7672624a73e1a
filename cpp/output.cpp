#include "output.hpp"

#include <utility>

#include "parallel.hpp"

namespace pata {

Output::Output(Kernel kernel, Index inputs)
    : kernel_(std::move(kernel)), columns_(kernel_, Matrix(0, inputs)) {}

Output::Output(Kernel kernel, const MatrixView& basis, double jitter,
               const VectorView& whitened_mean, const MatrixView& whitened_precision)
    : kernel_(std::move(kernel)),
      columns_(kernel_, basis),
      precision_(Cholesky(whitened_precision)),
      whitened_mean_(whitened_mean) {
  columns_.factorise(basis, Vector::Constant(basis.rows(), jitter), chol_);
  update_weights();
}

void Output::update_weights() {
  weights_ = chol_.solve_transposed(whitened_mean_);
  if (!weights_.allFinite()) {
    throw NumericalError("the posterior's weights overflow; rescale y or raise noise_variance");
  }
  pair_weights_ = std::make_shared<LazyPanels>();
}

Output Output::extended(const MatrixView& basis, const VectorView& targets,
                        const Vector& noises) const {
  Output next = *this;
  next.columns_ = KernelColumns(kernel_, basis);
  next.columns_.factorise(basis, noises, next.chol_);
  next.whitened_mean_ = next.chol_.solve(targets, whitened_mean_);
  next.update_weights();
  return next;
}

// With a = L^-1 k(Z, x) the precision gains a a^T / noise, and then the mean gains
// precision^-1 a (y - a . mean) / noise. A removal is the same with the noise negated.
Output Output::changed(const MatrixView& x, const VectorView& y, Change change) const {
  Output next = *this;
  Cholesky precision = precision_.value_or(Cholesky());
  Projection projection = workspace();
  Vector whitened(size());
  for (Index point = 0; point < x.rows(); ++point) {
    checkpoint();
    if (point % kWidth == 0) {
      project(x, point, projection);
    }
    for (Index i = 0; i < size(); ++i) {
      whitened[i] = projection.whitened[i].at(point % kWidth);
    }
    const double noise = kernel_.noise_at(x, point);
    precision.rank_one(whitened / std::sqrt(noise), change);
    const double surprise = y[point] - whitened.dot(next.whitened_mean_);
    next.whitened_mean_ += precision.solve_transposed(precision.solve(whitened)) *
                           (static_cast<double>(change) * surprise / noise);
  }
  next.precision_ = std::move(precision);
  next.update_weights();
  return next;
}

Projection Output::workspace() const {
  return {Panel(padded(size())), Panel(is_sparse() ? padded(size()) : 0), {}, {}, {}, {}};
}

void Output::begin_projection(const MatrixView& x, Index first, Projection& projection) const {
  columns_.fill(x, first, projection.whitened);
  projection.mean = weighted_sum(weights_, projection.whitened);
  projection.prior = columns_.diagonal(x, first);
  projection.noise = filled_row(kernel_.noise_variance);
  for (Index row = first; kernel_.noise_input && row < std::min(x.rows(), first + kWidth); ++row) {
    projection.noise.set(row - first, kernel_.noise_at(x, row));
  }
}

void Output::project(const MatrixView& x, Index first, Projection& projection) const {
  begin_projection(x, first, projection);
  set_variance(explained(projection), projection);
}

void Output::project_columns(Projection& projection) const {
  projection.prior = filled_row(kernel_.signal_variance());
  projection.mean = weighted_sum(weights_, projection.whitened);
  set_variance(explained(projection), projection);
}

void Output::project_each(const MatrixView& x, Index begin, Index end, bool applies_b,
                          const std::function<void(Index, const Projection&)>& visit) const {
  std::vector<Projection> batch(ceil_div(std::min(batch_size(), end - begin), kWidth), workspace());
  std::vector<Panel*> panels;
  for (Index start = begin; start < end; start += batch_size()) {
    checkpoint();
    batch.resize(ceil_div(std::min(batch_size(), end - start), kWidth));
    panels.clear();
    Index first = start;
    for (Projection& projection : batch) {
      begin_projection(x, std::exchange(first, first + kWidth), projection);
      panels.push_back(&projection.whitened);
    }
    if (panels.size() == 1) {
      chol_.solve(*panels.front());
    } else {
      chol_.solve(panels);
    }
    for (Projection& projection : batch) {
      set_variance(explained_after_solve(projection), projection);
      if (applies_b) {
        subtract_restored(projection);
      }
    }
    if (applies_b) {
      chol_.solve_transposed(panels);
    }
    first = start;
    for (const Projection& projection : batch) {
      visit(std::exchange(first, first + kWidth), projection);
    }
  }
}

Row Output::explained(Projection& projection) const {
  chol_.solve(projection.whitened);
  return explained_after_solve(projection);
}

Row Output::explained_after_solve(Projection& projection) const {
  Row result = squared_norms(projection.whitened);
  if (precision_) {
    projection.restored = projection.whitened;
    precision_->solve(projection.restored);
    result.add_scaled(-1.0, squared_norms(projection.restored));
  }
  return result;
}

void Output::set_variance(const Row& explained, Projection& projection) {
  for (Index p = 0; p < kPackets; ++p) {
    const Lanes rest = projection.prior.packets[p] - explained.packets[p];
    projection.variance.packets[p] = rest < 0.0 ? Lanes{} : rest;  // rounding, at the noise floor
  }
}

// whitened <- (I - R^-T R^-1) a
void Output::subtract_restored(Projection& projection) const {
  if (precision_) {
    precision_->solve_transposed(projection.restored);
    for (Index i = 0; i < size(); ++i) {
      projection.whitened[i].add_scaled(-1.0, projection.restored[i]);
    }
  }
}

const std::vector<Panel>& Output::pair_weights() const {
  if (pair_weights_->ready) {
    return pair_weights_->panels;
  }
  std::vector<Panel> panels;
  Projection columns = workspace();
  for (Index first = 0; first < size(); first += kWidth) {
    checkpoint();
    chol_.inverse_columns(first, columns.whitened);
    if (precision_) {
      std::fill_n(columns.whitened.begin(), first, Row{});
      columns.restored = columns.whitened;
      precision_->solve(columns.restored, first);
      subtract_restored(columns);
    }
    chol_.solve_transposed(columns.whitened, first);
    Panel& panel = panels.emplace_back(padded(size()) - first);
    const Row column_weights = load_row(weights_, first);
    for (Index i = first; i < size(); ++i) {
      Row& row = panel[i - first];
      row.add_scaled(weights_[i], column_weights);
      row.add_scaled(-1.0, columns.whitened[i]);
      row.scale(i < first + kWidth ? 0.5 : 1.0);
    }
  }
  // Built outside the lock, so that an interrupt or a fork never finds it held for long.
  const std::scoped_lock lock(pair_weights_->mutex);
  if (!pair_weights_->ready) {
    pair_weights_->panels = std::move(panels);
    pair_weights_->ready = true;
  }
  return pair_weights_->panels;
}

CrossCovariance::CrossCovariance(const Output& output, const MatrixView& reference)
    : prior_(output.kernel(), reference), whitened_(reference.rows(), output.size()) {
  if (output.is_sparse()) {
    minus_restored_.emplace(reference.rows(), output.size());
  }
  output.project_each(reference, 0, reference.rows(), false,
                      [&](Index first, const Projection& found) {
                        whitened_.set_rows(first, found.whitened);
                        if (minus_restored_) {
                          minus_restored_->set_rows(first, found.restored, -1.0);
                        }
                      });
}

void CrossCovariance::fill(const MatrixView& x, Index first, const Projection& projection,
                           Panel& panel) const {
  prior_.fill(x, first, panel);
  whitened_.subtract_product_from(panel, projection.whitened, height(panel));
  if (minus_restored_) {
    minus_restored_->subtract_product_from(panel, projection.restored, height(panel));
  }
}

JointCovariance::JointCovariance(const Output& output, const MatrixView& x)
    : output_(&output),
      x_(x),
      prior_(output.kernel(), x),
      whitened_(x.rows(), output.size()),
      minus_restored_(output.is_sparse() ? x.rows() : 0, output.size()),
      projection_(output.workspace()) {}

const Projection& JointCovariance::fill_next(Index first, Panel& panel) {
  output_->project(x_, first, projection_);
  prior_.fill(x_, first, panel);
  whitened_.set_rows(first, projection_.whitened);
  whitened_.subtract_product_from(panel, projection_.whitened, first + kWidth);
  if (output_->is_sparse()) {
    minus_restored_.set_rows(first, projection_.restored, -1.0);
    minus_restored_.subtract_product_from(panel, projection_.restored, first + kWidth);
  }
  for (Index i = first; i < std::min(x_.rows(), first + kWidth); ++i) {
    panel[i].set(i - first, projection_.variance.at(i - first));
  }
  return projection_;
}

}  // namespace pata
