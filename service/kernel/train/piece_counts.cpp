#include "train/piece_counts.hpp"

#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace tokenry {
namespace {

constexpr size_t kEntriesAtOnce = 48;  // whose waits for memory overlap

void add_weighted(u64& total, u64 count, u64 weight) {
  if (__builtin_mul_overflow(count, weight, &count) ||
      __builtin_add_overflow(total, count, &total)) {
    throw std::overflow_error("a piece's count needs more than 64 bits");
  }
}

}  // namespace

PieceKey PieceCounts::LongPieces::keep(u64 hash, std::string_view piece) {
  size_t offset = bytes_.size(), length = piece.size();
  bytes_.append({reinterpret_cast<const char*>(&length), sizeof length});
  bytes_.append(piece);
  return {hash, PieceKey::kLong | offset};
}

void PieceCounts::Batch::add(std::string_view piece, u64 count) {
  PieceKey key = hasher.key(piece);
  if (!key.is_long()) return add_short({key, count});
  by_part_[part_of(key.head)].push({long_pieces_.keep(key.head, piece), count});
}

inline u64 PieceCounts::hash_of(PieceKey key) const {
  u64 is_long = -u64(key.is_long());  // as a mask, since a branch would often be mispredicted
  return (key.head & is_long) | (hasher_(key) & ~is_long);
}

void PieceCounts::add(std::span<Batch> batches, u64 weight, size_t threads, size_t budget) {
  size_t waiting = 0;
  for (const Batch& batch : batches) {
    for (const Buffer<Entry>& entries : batch.by_part_) waiting += entries.size();
  }
  for (std::atomic<bool> is_full = true; waiting && is_full;) {
    is_full = false;
    for_each_task(kParts, threads_for(waiting, threads), [&](size_t part, size_t) {
      for (Batch& batch : batches) {
        if (!add_part(part, batch, weight)) is_full = true;
      }
    });
    if (is_full) grow(threads, budget);
  }
  for (Batch& batch : batches) batch.long_pieces_.clear();
  if (memory_bytes() > budget) throw OverBudget();
}

// Returns false if the part becomes full. The batch then keeps the rest.
bool PieceCounts::add_part(size_t number, Batch& batch, u64 weight) {
  const std::span<Entry> slots = slots_of(number);
  const size_t mask = slots.size() - 1;
  Part& part = parts_[number];
  for (Buffer<Entry>& waiting = batch.by_part_[number]; waiting.size();) {
    if (4 * part.size >= 3 * slots.size()) return false;
    std::span group =
        waiting.items().last(std::min({waiting.size(), kEntriesAtOnce, slots.size() / 8}));
    waiting.end_at(group.data());

    size_t homes[kEntriesAtOnce];
    for (size_t i = 0; i < group.size(); ++i) {
      homes[i] = hash_of(group[i].key) & mask;
      prefetch(&slots[homes[i]]);
      prefetch(reinterpret_cast<const char*>(&slots[homes[i]]) + 64);
    }
    // A long piece's bytes are a second wait for memory, so they are compared in a later loop.
    u8 long_ones[kEntriesAtOnce];
    size_t long_count = 0;
    for (size_t i = 0; i < group.size(); ++i) {
      auto [key, count] = group[i];
      size_t at = homes[i];
      if (key.is_long()) {
        while (slots[at].count && slots[at].key.head != key.head) at = (at + 1) & mask;
        if (slots[at].key.is_long()) prefetch(part.long_pieces.place(slots[at]));
        homes[i] = at;
        long_ones[long_count++] = u8(i);
        continue;
      }
      while (slots[at].key != key && slots[at].count) at = (at + 1) & mask;
      part.size += !slots[at].count;
      slots[at].key = key;
      add_weighted(slots[at].count, count, weight);
    }
    for (size_t i : std::span(long_ones, long_count)) {
      std::string_view piece = batch.long_pieces_.piece(group[i]);
      u64 hash = group[i].key.head;
      size_t at = homes[i];
      while (slots[at].count &&
             (slots[at].key.head != hash || part.long_pieces.piece(slots[at]) != piece)) {
        at = (at + 1) & mask;
      }
      if (!slots[at].count) {
        slots[at].key = part.long_pieces.keep(hash, piece);
        ++part.size;
      }
      add_weighted(slots[at].count, group[i].count, weight);
    }
  }
  return true;
}

// Doubles the table in place. Each part moves to twice its offset, so the upper half of the parts
// goes first, and leaves room for the upper half of the rest.
void PieceCounts::grow(size_t threads, size_t budget) {
  if (memory_bytes() + slots_.bytes() > budget) throw OverBudget();
  const size_t old_size = slots_.size() / kParts;
  slots_.extend(std::max(2 * old_size, kFewestSlots) * kParts);
  for (size_t end = kParts; end && old_size; end /= 2) {
    for_each_task(end - end / 2, threads_for(size(), threads), [&](size_t task, size_t) {
      const size_t part = end / 2 + task;
      const std::span old(slots_.begin() + part * old_size, old_size), slots = slots_of(part);
      Buffer<Entry> entries;
      Entry* out = entries.room(parts_[part].size + 1);
      for (Entry& entry : old) {
        *out = std::exchange(entry, {});
        out += out->count != 0;
      }
      entries.end_at(out);
      for (const Entry& entry : entries.items()) {
        size_t at = hash_of(entry.key) & (slots.size() - 1);
        while (slots[at].count) at = (at + 1) & (slots.size() - 1);
        slots[at] = entry;
      }
    });
  }
}

size_t PieceCounts::size() const {
  size_t pieces = 0;
  for (const Part& part : parts_) pieces += part.size;
  return pieces;
}

size_t PieceCounts::memory_bytes() const {
  size_t bytes = slots_.bytes();
  for (const Part& part : parts_) bytes += part.long_pieces.size();
  return bytes;
}

}  // namespace tokenry
