#include "base/lexicon.hpp"

#include <stdexcept>
#include <utility>

namespace tokenry {

Id Lexicon::add(std::string_view bytes, bool word_end) {
  Id id = size();
  if (id == kNoId || bytes_.size() + bytes.size() > ~0u) {
    throw std::invalid_argument("there are too many tokens");
  }
  bytes_ += bytes;
  offsets_.push_back(u32(bytes_.size()));
  word_ends_.push_back(word_end);
  longest_ = std::max(longest_, bytes.size());
  if (2 * size() > slots_.size()) {
    slots_.assign(2 * slots_.size(), kEmpty);
    for (Id earlier = 0; earlier < id; ++earlier) index(earlier);
  }
  index(id);
  return id;
}

size_t Lexicon::probe(std::string_view wanted, bool word_end, u64 hash) const {
  for (size_t mask = slots_.size() - 1, at = hash & mask;; at = (at + 1) & mask) {
    u32 slot = slots_[at];
    if (slot == kEmpty) return at;
    Id id = slot ^ tag(hash);
    if (id < kNoId && bytes(id) == wanted && is_word_end(id) == word_end) return at;
  }
}

// Each loop starts the loads that the next one needs.
void Lexicon::find_all(std::span<const std::string_view> texts, Id* ids) const {
  constexpr size_t kAtOnce = 64;
  const size_t mask = slots_.size() - 1;
  for (size_t count; (count = std::min(kAtOnce, texts.size())); texts = texts.subspan(count)) {
    u64 hashes[kAtOnce];
    u8 likely[kAtOnce];
    size_t found = 0;
    for (size_t i = 0; i < count; ++i)
      prefetch(&slots_[(hashes[i] = hash(texts[i], false)) & mask]);
    for (size_t i = 0; i < count; ++i) {
      size_t at = hashes[i] & mask;
      while (slots_[at] != kEmpty && (slots_[at] ^ tag(hashes[i])) > kNoId) at = (at + 1) & mask;
      likely[found] = u8(i);
      found += (ids[i] = slots_[at] & kNoId) != kNoId;
    }
    for (u8 i : std::span(likely, found)) prefetch(&offsets_[ids[i]]);
    for (u8 i : std::span(likely, found)) prefetch(bytes(ids[i]).data());
    for (u8 i : std::span(likely, found)) {
      if (bytes(ids[i]) != texts[i] || is_word_end(ids[i])) ids[i] = find(texts[i]);
    }
    ids += count;
  }
}

void Lexicon::hide(Id id) {
  if (!has(id)) return;
  size_t at = probe(bytes(id), is_word_end(id), hash(bytes(id), is_word_end(id)));
  if (std::exchange(slots_[at], kEmpty) == kEmpty) return;
  // A search stops at an empty slot, so the entries after this one are placed again.
  for (size_t mask = slots_.size() - 1; slots_[at = (at + 1) & mask] != kEmpty;) {
    index(std::exchange(slots_[at], kEmpty) & kNoId);
  }
}

void Lexicon::index(Id id) {
  if (!has(id)) return;
  u64 hashed = hash(bytes(id), is_word_end(id));
  u32& slot = slots_[probe(bytes(id), is_word_end(id), hashed)];
  if (slot != kEmpty) {
    throw std::invalid_argument("tokens " + std::to_string(slot & kNoId) + " and " +
                                std::to_string(id) + " have the same bytes");
  }
  slot = tag(hashed) | id;
}

}  // namespace tokenry
