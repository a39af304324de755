// A corpus's distinct pieces end to end, for work that reads all of them again and again.
#pragma once

#include "base/parallel.hpp"
#include "models/model.hpp"
#include "train/counter.hpp"

namespace tokenry {

class PieceList {
 public:
  // Copies the counter's pieces, so they outlast a trainer that takes them.
  PieceList(Counter& counter, size_t threads);

  // How often each id occurs when the pieces are encoded.
  std::vector<u64> frequencies(const Model& model) const;

  // Calls `tally(pieces, counts, sums, worker)` for each batch of pieces, to add to `size` sums.
  // These are whole numbers, so the totals do not depend on which thread took which batch.
  std::vector<u64> add_up(size_t size, auto&& tally) const {
    std::vector<std::vector<u64>> sums(threads_);
    for_each_task(batch_starts_.size() - 1, threads_, [&](size_t batch, size_t worker) {
      size_t first = batch_starts_[batch], number = batch_starts_[batch + 1] - first;
      std::string_view pieces[kBatchPieces];
      for (size_t i = 0; i < number; ++i) pieces[i] = piece(first + i);
      sums[worker].resize(size);
      tally(std::span(pieces, number), &counts_.items()[first], sums[worker].data(), worker);
    });
    std::vector<u64> totals(size);
    for (const std::vector<u64>& part : sums) {
      for (size_t i = 0; i < part.size(); ++i) totals[i] += part[i];
    }
    return totals;
  }

  size_t threads() const { return threads_; }

  // A batch of several pieces is within both limits. A longer piece has a batch to itself.
  static constexpr size_t kBatchPieces = 128, kBatchBytes = 1024;

 private:
  std::string_view piece(size_t index) const {
    const size_t* offset = &offsets_.items()[index];
    return {&bytes_.items()[offset[0]], offset[1] - offset[0]};
  }

  Buffer<char> bytes_;
  Buffer<size_t> offsets_;
  Buffer<u64> counts_;
  std::vector<size_t> batch_starts_{0};
  size_t threads_;
};

}  // namespace tokenry
