// The trainer's table of adjacent pairs: how often each occurs, and where. The lists of positions
// belong to whoever made them, and are freed by dropping their pairs.
#pragma once

#include "base/piece_key.hpp"

namespace tokenry {

class alignas(64) PairIndex {
 public:
  struct Entry {
    u64 key;         // 0 while the slot is free
    u64 count;       // 0 once the pair is dropped
    u32* positions;  // rising; some go stale as their tokens merge with others
    u32 size;

    Id left() const { return Id(key >> kIdBits) & kNoId; }
    Id right() const { return Id(key) & kNoId; }
    void drop() {
      delete[] std::exchange(positions, nullptr);
      count = size = 0;
    }
  };

  PairIndex() = default;
  PairIndex(const PairIndex&) = delete;

  // For an empty index. The more room it has, the fewer searches take a second step.
  void make_room(size_t slots) { slots_ = Pages<Entry>(std::bit_ceil(slots + 256)); }

  // The pair's entry, or a free slot, whose count is 0.
  Entry& find(Id left, Id right) const { return probe(key_of(left, right)); }
  void prefetch(Id left, Id right) const { tokenry::prefetch(&slots_[home(key_of(left, right))]); }

  // Moves the other entries.
  Entry& find_or_add(Id left, Id right) {
    u64 key = key_of(left, right);
    if (Entry& found = probe(key); found.key) return found;
    if (3 * ++used_ > 2 * slots_.size()) rehash();
    Entry& added = probe(key);
    added.key = key;
    return added;
  }

  void for_each(auto&& visit) {
    for (Entry& entry : slots_) {
      if (entry.count) visit(entry);
    }
  }

  void drop_all() {
    for_each([](Entry& entry) { entry.drop(); });
  }

 private:
  static u64 key_of(Id left, Id right) { return 1ull << 63 | u64(left) << kIdBits | right; }
  size_t home(u64 key) const { return hasher_(key) & (slots_.size() - 1); }

  Entry& probe(u64 key) const {
    size_t at = home(key);
    while (slots_[at].key != key && slots_[at].key) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  // Leaves dropped pairs behind, so the table grows only as the live ones do.
  void rehash() {
    used_ = 1;
    for_each([&](Entry&) { ++used_; });
    Pages<Entry> old = std::exchange(slots_, Pages<Entry>(std::bit_ceil(2 * used_ + 256)));
    for (const Entry& entry : old) {
      if (entry.count) probe(entry.key) = entry;
    }
  }

  Hasher hasher_;
  Pages<Entry> slots_{256};
  size_t used_ = 0;
};

}  // namespace tokenry
