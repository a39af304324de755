// Encodes pieces of many words, which a vocabulary with superwords has and no cache could hold.
//
// Merges apply in the order of their ranks, so they can be done in two passes. The early merges
// stay inside words, and that pass takes each word from a cache. The second merges its tokens.
#pragma once

#include "encode/encoder.hpp"

namespace tokenry {

class WordsFirst {
 public:
  // Null unless many merges come before the first that joins a word to the space after it.
  // A model with no such merge usually comes with a split, so it gets one only if `is_wanted`.
  static std::shared_ptr<const WordsFirst> of(const Bpe& model, bool is_wanted);

  WordsFirst(const Bpe& model, size_t early_merges);

  const Encoder& words() const { return words_; }

  // The first pass, with lookups in `words()`. They give each piece's tokens, and kNoId after them.
  class Sink final : public TextSink {
   public:
    Sink(const WordsFirst& owner, Lookups& words) : owner_(owner), words_(words) {}
    void take(Pieces pieces) override;
    void take_token(Id id) override;

   private:
    const WordsFirst& owner_;
    Lookups& words_;
  };

  // The second pass, in place. It drops each kNoId, and returns the new end.
  Id* join(std::span<Id> tokens) const;

  size_t memory_bytes() const { return words_.memory_bytes() + sizeof *this; }

 private:
  static constexpr int kEdgeBits = 20;

  // Pairs share bits. A collision only costs a merge that finds nothing.
  static u32 bit_of(Id left, Id right) {
    return u32((u64(left) << kIdBits | right) * 0x9E3779B97F4A7C15 >> (64 - kEdgeBits));
  }
  bool may_join(Id left, Id right) const {
    u32 bit = bit_of(left, right);
    return edges_[bit / 64] >> bit % 64 & 1;
  }

  const MergeRules& rules_;
  Encoder words_;
  u64 edges_[(1 << kEdgeBits) / 64] = {};  // first-pass tokens that meet inside a later token
};

}  // namespace tokenry
