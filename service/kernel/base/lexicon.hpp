// Each id's bytes, and the id of given bytes. The trainer adds to it as it merges.
#pragma once

#include <string>
#include <vector>

#include "base/piece_key.hpp"

namespace tokenry {

class Lexicon {
 public:
  // It has room for `expected` tokens before it must index them again.
  explicit Lexicon(size_t expected = 0) : slots_(std::bit_ceil(2 * expected + 512), kEmpty) {}

  // Gives the next id. Empty bytes leave a gap. A `word_end` token carries </w>.
  Id add(std::string_view bytes, bool word_end = false);

  Id find(std::string_view bytes, bool word_end = false) const {  // kNoId if there is none
    if (bytes.size() > longest_) return kNoId;
    u32 slot = slots_[probe(bytes, word_end, hash(bytes, word_end))];
    return slot == kEmpty ? kNoId : slot & kNoId;
  }

  // `find` no longer gives this id, which keeps its bytes. No token may be added afterwards.
  void hide(Id id);

  // `find` for each of several texts, so that their waits for memory overlap.
  void find_all(std::span<const std::string_view> texts, Id* ids) const;

  std::string_view bytes(Id id) const {
    return {bytes_.data() + offsets_[id], offsets_[id + 1] - offsets_[id]};
  }
  bool is_word_end(Id id) const { return word_ends_[id]; }
  bool has(Id id) const { return id < size() && !bytes(id).empty(); }
  std::string joined(Id left, Id right) const { return std::string(bytes(left)) += bytes(right); }
  Id size() const { return Id(word_ends_.size()); }
  size_t memory_bytes() const { return bytes_.size() + 4 * (offsets_.size() + slots_.size()); }

 private:
  static constexpr u32 kEmpty = ~0u;

  // A slot holds an id under some bits of its hash, so most misses need no comparison of bytes.
  static u32 tag(u64 hash) { return u32(hash >> 32) & ~kNoId; }
  u64 hash(std::string_view bytes, bool word_end) const {
    return hasher_(hasher_.key(bytes)) + word_end;
  }
  size_t probe(std::string_view wanted, bool word_end, u64 hash) const;
  void index(Id id);

  Hasher hasher_;
  std::string bytes_;
  std::vector<u32> offsets_{0};
  std::vector<bool> word_ends_;
  std::vector<u32> slots_;
  size_t longest_ = 0;
};

}  // namespace tokenry
