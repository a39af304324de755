// Remembers the ids of pieces, for all threads at once and without a lock. A table is only ever
// added to; when it is full it is replaced by an empty one, larger up to a bound, and freed by its
// last reader. Frequent pieces come back within a few sentences, so nothing is carried over.
#pragma once

#include <atomic>
#include <memory>

#include "piece_key.hpp"

namespace tokenry {

class PieceTable {
 public:
  static constexpr size_t kLongestPiece = 128;
  static constexpr size_t kBytesPerSlot = 64;  // with its share of the overflow
  static constexpr size_t kOverrun = 4;        // ids that a reader may write past a piece's own

  // Half a cache line. A short piece with up to four ids needs nothing else.
  struct Slot {
    u64 head;
    std::atomic<u64> tail;  // written last, and 0 while the slot is free
    u32 ids[4];  // their number is in the top byte; if that is 0, overflow's offset and their number

    bool holds(PieceKey key) const {
      return tail.load(std::memory_order_acquire) == key.tail && head == key.head;
    }
    u32 inline_count() const { return ids[3] >> 24; }
    Id* write_inline(Id* out) const {
      std::memcpy(out, ids, sizeof ids);
      out[3] = ids[3] & kNoId;
      return out + inline_count();
    }
  };

  explicit PieceTable(size_t slots) : slots_(slots), overflow_(8 * slots) {}

  const Slot* home(u64 hash) const { return &slots_[hash & (slots_.size() - 1)]; }

  // Writes the piece's ids and returns their end, or null if it is not known.
  Id* find(const Slot* home, PieceKey key, std::string_view piece, Id* out) const;
  void insert(const Slot* home, PieceKey key, std::string_view piece, std::span<const Id> ids);

  bool is_full() const { return is_full_.load(std::memory_order_relaxed); }
  size_t size() const { return slots_.size(); }

 private:
  size_t after(size_t index) const { return (index + 1) & (slots_.size() - 1); }

  Pages<Slot> slots_;
  Pages<u32> overflow_;  // ids, then the bytes of a long piece
  std::atomic<bool> is_full_{false};
  alignas(64) std::atomic<u64> used_{0};  // slots above, words of overflow below
};

class PieceCache {
 public:
  explicit PieceCache(size_t vocabulary_size);

  const Hasher hasher;

  // A table that has room.
  std::shared_ptr<PieceTable> table() const;

  size_t memory_bytes() const { return most_slots_ * PieceTable::kBytesPerSlot; }

 private:
  size_t most_slots_;
  mutable std::shared_ptr<PieceTable> table_;
};

}  // namespace tokenry
