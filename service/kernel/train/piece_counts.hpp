// A hash table of distinct pieces and their counts, which many threads fill without a lock. Its
// slots are divided into parts, and a piece's hash decides its part. First each thread sorts pieces
// by part into a batch of its own. Then each part is given to one thread, which adds them up.
#pragma once

#include <vector>

#include "base/piece_key.hpp"

namespace tokenry {

class PieceCounts {
 public:
  static constexpr size_t kParts = 64;

  // A long piece's key holds an offset into a `LongPieces`.
  struct Entry {
    PieceKey key;
    u64 count;
  };

  // Each long piece's length and bytes.
  class LongPieces {
   public:
    PieceKey keep(u64 hash, std::string_view piece);
    std::string_view piece(const Entry& entry) const {
      if (!entry.key.is_long()) return {entry.key.bytes(), entry.key.size()};
      return {place(entry) + sizeof(size_t), load<size_t>(place(entry))};
    }
    const char* place(const Entry& entry) const {
      return bytes_.items().data() + (entry.key.tail ^ PieceKey::kLong);
    }
    size_t size() const { return bytes_.size(); }
    void clear() { bytes_.clear(); }

   private:
    Buffer<char> bytes_;
  };

  // Pieces that wait to be added to one table.
  class alignas(64) Batch {
   public:
    explicit Batch(const PieceCounts& table) : hasher(table.hasher_) {}

    void add(std::string_view piece, u64 count);
    void add_short(const Entry& entry) { by_part_[part_of(hasher(entry.key))].push(entry); }

    Hasher hasher;

   private:
    friend PieceCounts;

    Buffer<Entry> by_part_[kParts];
    LongPieces long_pieces_;
  };

  // Empties the batches into the table, multiplying their counts by `weight`. Throws OverBudget if
  // the table then needs more than `budget` bytes.
  void add(std::span<Batch> batches, u64 weight, size_t threads, size_t budget);

  // Calls `visit(piece, count)` for each piece of one part.
  void for_each_in(size_t part, auto&& visit) const {
    const LongPieces& long_pieces = parts_[part].long_pieces;
    const Entry* used[kFewestSlots];
    for (std::span rest = slots_of(part); !rest.empty(); rest = rest.subspan(kFewestSlots)) {
      size_t count = 0;
      for (const Entry& slot : rest.first(kFewestSlots)) {
        used[count] = &slot;
        count += slot.count != 0;  // a branch would be mispredicted half the time
        prefetch(slot.key.is_long() ? long_pieces.place(slot) : slot.key.bytes());
      }
      for (const Entry* slot : std::span(used, count)) visit(long_pieces.piece(*slot), slot->count);
    }
  }
  void for_each(auto&& visit) const {
    for (size_t part = 0; part < kParts; ++part) for_each_in(part, visit);
  }

  size_t size() const;
  size_t memory_bytes() const;

  // How many of `threads` are worth starting to go through so many pieces.
  static size_t threads_for(size_t pieces, size_t threads) {
    return std::min({pieces / kPiecesPerThread + 1, threads, kParts});
  }

 private:
  static constexpr size_t kFewestSlots = 64;  // of a part
  static constexpr size_t kPiecesPerThread = 1 << 14;

  struct alignas(64) Part {
    size_t size = 0;
    LongPieces long_pieces;
  };

  static size_t part_of(u64 hash) { return hash / (~0ull / kParts + 1); }
  u64 hash_of(PieceKey key) const;
  std::span<Entry> slots_of(size_t part) const {
    return {slots_.begin() + part * (slots_.size() / kParts), slots_.size() / kParts};
  }
  bool add_part(size_t part, Batch& batch, u64 weight);
  void grow(size_t threads, size_t budget);

  Hasher hasher_;  // seeded for each table: copying between tables of one order would cluster
  Pages<Entry> slots_;
  std::vector<Part> parts_ = std::vector<Part>(kParts);
};

}  // namespace tokenry
