#include "piece_cache.hpp"

#include <pthread.h>

#include <mutex>

namespace tokenry {
namespace {

constexpr size_t kFewestSlots = 1 << 12, kMostSlots = 1 << 20, kGrowth = 16;
constexpr u64 kBeingWritten = 1;  // no key's tail, which has a length in its top byte

// Guards every cache's pointer to its table. It is held across a fork, or the child could inherit
// it locked by a thread that the child does not have.
std::mutex swapping;
[[maybe_unused]] const int survives_fork = pthread_atfork(
    [] { swapping.lock(); }, [] { swapping.unlock(); }, [] { swapping.unlock(); });

}  // namespace

Id* PieceTable::find(const Slot* home, PieceKey key, std::string_view piece, Id* out) const {
  for (size_t at = home - slots_.begin();; at = after(at)) {
    const Slot& slot = slots_[at];
    if (slot.holds(key)) {
      if (slot.inline_count()) return slot.write_inline(out);
      const u32* ids = &overflow_[slot.ids[0]];
      u32 count = slot.ids[1];
      if (!key.is_long() || !std::memcmp(ids + count, piece.data(), piece.size())) {
        return std::copy_n(ids, count, out);
      }
    } else if (!slot.tail.load(std::memory_order_relaxed)) {
      return nullptr;
    }
  }
}

void PieceTable::insert(const Slot* home, PieceKey key, std::string_view piece,
                        std::span<const Id> ids) {
  if (piece.size() > kLongestPiece || is_full()) return;
  u32 count = u32(ids.size());
  size_t words = key.is_long() ? count + (piece.size() + 3) / 4 : count > 4 ? count : 0;
  u64 used = used_.fetch_add(1ull << 32 | words, std::memory_order_relaxed);
  u32 offset = u32(used);
  if (used >> 32 >= slots_.size() * 5 / 8 || offset + words > overflow_.size()) {
    is_full_.store(true, std::memory_order_relaxed);
    return;
  }

  size_t at = home - slots_.begin();
  for (u64 free = 0; slots_[at].tail.load(std::memory_order_relaxed) ||
                     !slots_[at].tail.compare_exchange_strong(free, kBeingWritten);
       free = 0) {
    at = after(at);
  }
  Slot& slot = slots_[at];
  slot.head = key.head;
  if (words) {
    u32* end = std::ranges::copy(ids, &overflow_[offset]).out;
    if (key.is_long()) std::memcpy(end, piece.data(), piece.size());
    slot.ids[0] = offset;
    slot.ids[1] = count;
  } else {
    std::ranges::copy(ids, slot.ids);
    slot.ids[3] |= count << 24;
  }
  slot.tail.store(key.tail, std::memory_order_release);
}

PieceCache::PieceCache(size_t vocabulary_size)
    : most_slots_(std::clamp(std::bit_ceil(16 * vocabulary_size), kFewestSlots, kMostSlots)),
      table_(std::make_shared<PieceTable>(kFewestSlots)) {}

std::shared_ptr<PieceTable> PieceCache::table() const {
  std::lock_guard lock(swapping);
  if (table_->is_full()) {
    table_ = std::make_shared<PieceTable>(std::min(kGrowth * table_->size(), most_slots_));
  }
  return table_;
}

}  // namespace tokenry
