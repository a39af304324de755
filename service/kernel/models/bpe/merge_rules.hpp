// Which pairs merge, in what order, into what. It is a cuckoo table: a pair is in one of two slots,
// so a lookup is two independent loads and no branch.
#pragma once

#include <memory>
#include <vector>

#include "base/piece_key.hpp"

namespace tokenry {

using Rank = u32;
constexpr int kRankBits = 24;
constexpr Rank kNoRank = (1u << kRankBits) - 1;

struct Merge {
  Id left, right, token;
  bool operator==(const Merge&) const = default;
};

class MergeRules {
 public:
  explicit MergeRules(size_t capacity);
  // Without `ranks`, a merge's rank is its index.
  MergeRules(std::span<const Merge> merges, std::span<const Rank> ranks);

  // As in `tokenizers`, a pair that is given again takes the later rank.
  void add(Rank rank, Merge merge);
  void remove(Id left, Id right) { insert(left, right, kNoRank); }

  // A lookup whose loads have been started.
  struct Pending {
    const u64 *first, *second;
    u64 pair;

    // A slot is the pair above its rank, so only the right one comes out as small as a rank.
    Rank rank() const {
      return Rank(std::min(std::min(*first ^ pair, *second ^ pair), u64(kNoRank)));
    }
  };

  Rank rank(Id left, Id right) const { return locate(left, right).rank(); }

  Pending prefetch(Id left, Id right) const {
    Pending pending = locate(left, right);
    tokenry::prefetch(pending.first);
    tokenry::prefetch(pending.second);
    return pending;
  }

  // Single bytes nearly always have ids below this, and pairs of those also have a plain table.
  static constexpr Id kLowIds = 512;
  Rank rank_of_low_ids(Id left, Id right) const { return low_[left * kLowIds + right] ^ kNoRank; }

  // Most vocabularies number their tokens in the order of their merges, which saves a load.
  Id token(Rank rank, Id left, Id right) const {
    if (is_in_order_) return rank + first_token_;
    return tokens_[rank] != kNoId ? tokens_[rank] : tied_->rank(left, right);
  }

  bool empty() const { return tokens_.empty(); }
  size_t memory_bytes() const { return slots_.bytes() + low_.bytes() / 2 + 4 * tokens_.size(); }

 private:
  static constexpr u64 kEmpty = ~0ull;

  std::pair<size_t, size_t> places(u64 pair) const {
    u64 hash = fold_product(pair ^ seed_, 0x9E3779B97F4A7C15);
    return {hash & mask_, hash >> 32 & mask_};
  }
  Pending locate(Id left, Id right) const {
    u64 pair = u64(left) << kIdBits | right;
    auto [first, second] = places(pair);
    return {&slots_[first], &slots_[second], pair << kRankBits};
  }
  void clear(size_t slots);
  void insert(Id left, Id right, Rank rank);
  void place(u64 entry);

  Pages<u64> slots_;
  Pages<Rank> low_{kLowIds * kLowIds, PageSize::small};  // inverted, so that 0 is kNoRank
  u64 mask_ = 0, seed_ = 0;
  std::vector<Id> tokens_;
  // Where several tokens share a rank, `tokens_` has kNoId and this has each pair's token.
  std::unique_ptr<MergeRules> tied_;
  Id first_token_ = 0;
  bool is_in_order_ = true;
};

}  // namespace tokenry
