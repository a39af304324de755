// A corpus's distinct pieces as tokens, end to end, with kNoId around each. A token that is merged
// fills as many slots as it took to spell, with its id in the first and the last, so that both
// neighbours are one step away.
#pragma once

#include "models/model.hpp"
#include "train/counter.hpp"

namespace tokenry {

class PieceArray {
 public:
  // In each section, the pieces of one count lie together. So a position gives its count.
  struct Run {
    size_t begin, end;
    u64 weight;
  };

  // Takes the counter's pieces, as `model` encodes them. Each thread lays out one section.
  PieceArray(Counter& counter, const Model& model);

  Id* slots() const { return slots_.begin(); }

  size_t sections() const { return first_runs_.size() - 1; }
  std::span<const Run> runs(size_t section) const {
    return {runs_.data() + first_runs_[section], runs_.data() + first_runs_[section + 1]};
  }
  size_t start_of(size_t section) const {
    return first_runs_[section] < runs_.size() ? runs_[first_runs_[section]].begin : slots_.size();
  }

  const Run& run_at(u32 position) const {
    const Run* run = &runs_[run_by_stretch_[position / kStretch]];
    while (position >= run->end) ++run;
    return *run;
  }

  // Both are weighted by the pieces' counts, and are from before any merge.
  u64 byte_count() const { return byte_count_; }
  u64 token_count() const { return token_count_; }

 private:
  static constexpr size_t kStretch = 512;  // slots

  Pages<Id> slots_;
  std::vector<Run> runs_;
  std::vector<size_t> first_runs_{0};  // of each section, and then their number
  std::vector<u32> run_by_stretch_;    // the first that ends after the stretch's start
  u64 byte_count_ = 0, token_count_ = 0;
};

}  // namespace tokenry
