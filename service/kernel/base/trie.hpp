// Finds the tokens that a text starts with, one character at a time. Nodes are stored in a hash
// table under the hash of their whole prefix. A node's address therefore depends only on the text,
// so the processor can load several nodes at once instead of following one pointer after another.
#pragma once

#include "base/errors.hpp"
#include "base/piece_key.hpp"
#include "unicode/unicode.hpp"

namespace tokenry {

class Trie {
 public:
  struct Node {
    u64 hash;
    u32 slot;
    Id id = kNoId;  // of the token that ends here
    bool has_children = true;
  };
  struct Match {
    Id id = kNoId;
    size_t length = 0;
    size_t bytes_read = 0;  // in search of a longer token
  };

  // `characters` is the most that all the tokens hold together.
  explicit Trie(size_t characters)
      : slots_(std::min<size_t>(characters + characters / 2 + 64, kRoots)), seed_(Hasher()(0)) {}

  // One table can hold two separate sets of tokens, under the roots 0 and 1.
  Node root(u32 which = 0) const { return {seed_ + which, kRoots + which}; }

  // A token that is added again takes the later id.
  void add(Node node, std::string_view token, Id id) {
    for (size_t at = 0; at < token.size();) {
      auto [code, length] = character_at(token, at);
      u64 key = key_of(node.slot, code);
      node.slot = probe(node.hash = extend(node.hash, code), key);
      u64& slot = slots_[node.slot];
      if (!slot && ++used_ > slots_.size() * 7 / 8) throw Unsupported("so many long tokens");
      if (!slot) slot = key << kKeyShift;
      slot = (at += length) < token.size() ? slot | kHasChildren : (slot | kNoId) ^ id;
    }
  }

  // No search finds these ids any more. They must be sorted.
  void remove(std::span<const Id> ids) {
    if (ids.empty()) return;
    for (u64& slot : slots_) {
      if (std::ranges::binary_search(ids, ~Id(slot) & kNoId)) slot &= ~u64(kNoId);
    }
  }

  // `hash` is the parent's, extended by `code`. A child that is missing has no id and no children.
  Node child(u64 hash, u32 parent, char32_t code) const {
    u32 at = probe(hash, key_of(parent, code));
    u64 slot = slots_[at];
    return {hash, at, ~Id(slot) & kNoId, bool(slot & kHasChildren)};
  }

  Match longest_prefix(Node node, std::string_view text) const {
    Match longest;
    size_t at = 0;
    while (node.has_children && at < text.size()) {
      auto [code, length] = character_at(text, at);
      node = child(extend(node.hash, code), node.slot, code);
      at += length;
      if (node.id != kNoId) longest = {node.id, at};
    }
    longest.bytes_read = at;
    return longest;
  }

  static u64 extend(u64 hash, char32_t code) {
    return std::rotl(hash ^ code, 29) * 0x9E3779B97F4A7C15;
  }
  void prefetch(u64 hash) const { tokenry::prefetch(&slots_[home(hash)]); }
  size_t memory_bytes() const { return slots_.bytes(); }

 private:
  // A slot holds its parent's slot (22 bits), its character plus one (21), a flag and an id (20).
  // The id is inverted, so that an empty slot reads as kNoId.
  static constexpr u32 kRoots = (1 << 22) - 2;
  static constexpr u64 kHasChildren = 1 << kIdBits;
  static constexpr int kKeyShift = kIdBits + 1;

  static u64 key_of(u32 parent, char32_t code) { return u64(parent) << 21 | (code + 1); }
  u32 home(u64 hash) const { return u32((hash >> 32) * slots_.size() >> 32); }
  u32 probe(u64 hash, u64 key) const {
    u32 at = home(hash);
    // One test for both the key and an empty slot, since which of them it is cannot be predicted.
    while (std::min(slots_[at] >> kKeyShift ^ key, slots_[at])) {
      at = at + 1 == slots_.size() ? 0 : at + 1;
    }
    return at;
  }

  Pages<u64> slots_;
  u64 seed_;
  size_t used_ = 0;
};

}  // namespace tokenry
