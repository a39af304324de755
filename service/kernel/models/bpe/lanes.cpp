#include "models/bpe/lanes.hpp"

#include "base/vectors.hpp"

namespace tokenry {
namespace {

constexpr u32 kNone = kNoRank << 8;
constexpr u32 kPairsPerBlock = 16;  // pairs compared at once

void merge_all(const MergeRules& rules, std::span<Lane> lanes) {
  Lane* active[kLanes];
  size_t count = 0;
  for (Lane& lane : lanes) {
    active[count] = &lane;
    count += !lane.begin(rules);
  }
  for (Lane* lane : std::span(active, count)) lane->rank_all(rules);
  for (count = 0; count < lanes.size(); ++count) active[count] = &lanes[count];
  while (count) {
    size_t kept = 0;
    for (Lane* lane : std::span(active, count)) {
      active[kept] = lane;
      kept += lane->find_best();
    }
    count = kept;
    for (Lane* lane : std::span(active, count)) lane->merge_best(rules);
    for (Lane* lane : std::span(active, count)) lane->rank_neighbours();
  }
}

TOKENRY_VECTORS __attribute__((flatten)) void merge_with_vectors(const MergeRules& rules,
                                                           std::span<Lane> lanes) {
  merge_all(rules, lanes);
}

}  // namespace

bool Lane::begin(const MergeRules& rules) {
  u32 size = size_;
  ids_[0] = ids_[size + 1] = kNoId;
  alive_ = ~0ull >> (kCapacity - size);
  std::ranges::fill(pairs_, kNone);
  u32 at = 1;
  for (; at < size && (ids_[at] | ids_[at + 1]) < MergeRules::kLowIds; ++at) {
    pairs_[at] = rules.rank_of_low_ids(ids_[at], ids_[at + 1]) << 8 | at;
  }
  first_unranked_ = at;
  for (; at < size; ++at) rules.prefetch(ids_[at], ids_[at + 1]);
  return first_unranked_ >= size;
}

void Lane::rank_all(const MergeRules& rules) {
  for (u32 at = first_unranked_, size = size_; at < size; ++at) {
    pairs_[at] = rules.rank(ids_[at], ids_[at + 1]) << 8 | at;
  }
}

bool Lane::find_best() {
  u32 best = kNone;
  for (u32 block = 0; block < size_; block += kPairsPerBlock) {
    const u32* pairs = pairs_ + block;
#pragma GCC unroll 1
    for (u32 at = 0; at < kPairsPerBlock; ++at) best = std::min(best, pairs[at]);
  }
  return (best_ = best) < kNone;
}

void Lane::merge_best(const MergeRules& rules) {
  u32 at = best_ & 0xFF;
  u64 after = alive_ & ~1ull << at, before = alive_ & ((1ull << at) - 1);
  u32 gone = std::countr_zero(after);
  u32 previous = previous_ = 63 - std::countl_zero(before);
  u32 next = std::countr_zero(after & (after - 1));
  alive_ ^= 1ull << gone;
  pairs_[gone] = kNone;
  Id token = ids_[at] = rules.token(best_ >> 8, ids_[at], ids_[gone]);
  left_ = rules.prefetch(ids_[previous], token);
  right_ = rules.prefetch(token, ids_[next]);
}

void Lane::rank_neighbours() {
  u32 at = best_ & 0xFF, previous = previous_;
  pairs_[previous] = left_.rank() << 8 | previous;
  pairs_[at] = right_.rank() << 8 | at;
}

Id* Lane::write_tokens(Id* out) const {
  for (u64 alive = alive_ - 1; alive & (alive - 1); alive &= alive - 1) {
    *out++ = ids_[std::countr_zero(alive)];
  }
  return out;
}

void merge_lanes(const MergeRules& rules, std::span<Lane> lanes) {
  has_vectors() ? merge_with_vectors(rules, lanes) : merge_all(rules, lanes);
}

}  // namespace tokenry
