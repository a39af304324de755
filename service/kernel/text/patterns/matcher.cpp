#include "text/patterns/matcher.hpp"

#include <bit>

#include "base/allowance.hpp"
#include "base/vectors.hpp"

namespace tokenry {
namespace {

using Classes = CharacterClasses;

constexpr size_t kCheckpoint = 256, kWorthStreaming = 8, kFreeLookahead = 8;  // bytes

}  // namespace

size_t Matcher::advance() {
  cuts_[0] = cuts_[std::exchange(count_, 0)];
  while (cuts_[count_] != end_ && count_ < kChunk) {
    const char* at = cuts_[count_];
    if (!pattern_.stream() || at < streamed_ || size_t(end_ - at) < kWorthStreaming) {
      search();
    } else {
      has_vectors() ? stream_with_vectors() : stream();
    }
  }
  return count_;
}

TOKENRY_VECTORS __attribute__((flatten)) void Matcher::stream_with_vectors() { stream(); }

void Matcher::stream() {
  const size_t before = count_;
  const char* at = cuts_[count_];
  for (u8 state = 0; count_ < kChunk; at += Stream::kWindow) {
    auto [cuts, matches, earlier, failed] =
        pattern_.stream()->read(pattern_.classes(), at, end_, state);
    u64 sure = (failed - 1) & ~failed;
    earlier &= sure;
    if (earlier & 1) add(at - 1, true);
    add_all(at, (cuts & sure) | earlier >> 1, matches | earlier >> 1);
    size_t read = std::min<size_t>(std::countr_zero(failed), end_ - at);
    streamed_ = at + read;
    if (read < Stream::kWindow) break;
  }
  // If the match after a gap is not known yet, the gap may turn out longer.
  count_ -= count_ > before && cuts_[count_] != end_ && !is_match_[count_ - 1];
}

// Writes several parts at a time, some past the last, since a loop of the exact length is
// mispredicted.
void Matcher::add_all(const char* window, u64 cuts, u64 matches) {
  size_t done = count_, count = count_ += std::popcount(cuts);
  while (done < count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kOvershoot; ++i, ++done, cuts &= cuts - 1) {
      int offset = std::countr_zero(cuts) & 63;
      cuts_[done + 1] = window + offset;
      is_match_[done] = matches >> offset & 1;
    }
  }
}

void Matcher::search() {
  for (const char* at = cuts_[count_]; (at = pattern_.first_bytes().find(at, end_)) != end_; ++at) {
    if (const char* end = match_end(at)) {
      if (at != cuts_[count_]) add(at, false);
      return add(end, true);
    }
  }
  add(end_, false);
}

// A long search records its state at checkpoints. A later one that reaches the same checkpoint in
// the same state cannot match either, and stops. So even `a*b|a` takes linear time (Reps, 1998).
const char* Matcher::match_end(const char* start) {
  const char *at = start, *matched = nullptr;
  size_t block = (start - begin_) / kCheckpoint + 1;
  for (Pattern::State state = pattern_.start();;) {
    const char* character = at;
    u8 kind = at == end_ ? Classes::kEnd : pattern_.classes().read(at, end_);
    auto [next, accepts] = pattern_.move(state, kind);
    if (accepts) matched = character;
    if ((state = next) == Pattern::kDead) break;
    if (size_t offset = at - begin_; offset / kCheckpoint > block) [[unlikely]] {
      block = offset / kCheckpoint;
      if (!visited_) visited_ = std::make_unique<std::unordered_set<u64>>();
      if (!visited_->insert(offset << 16 | state).second) break;
    }
  }
  if (size_t wasted = at - (matched ? matched : start); wasted > kFreeLookahead) spend_work(wasted);
  return matched;
}

}  // namespace tokenry
