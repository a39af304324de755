// Divides one text into a pattern's matches and the gaps between them, in linear time.
//
// Where matches are dense it streams. Where the stream fails, because a match turns out to have
// ended some way back or not to be there, it falls back to a plain search.
#pragma once

#include <memory>
#include <unordered_set>

#include "text/patterns/pattern.hpp"

namespace tokenry {

class Matcher {
 public:
  static constexpr size_t kChunk = 256, kCapacity = kChunk + Stream::kWindow + 1;

  Matcher(const Pattern& pattern, std::string_view text)
      : pattern_(pattern), begin_(text.data()), end_(begin_ + text.size()), streamed_(begin_) {
    cuts_[0] = begin_;
  }

  // Finds the next parts, and returns how many. That is 0 at the end of the text.
  size_t advance();

  // Part i runs from cut i to cut i + 1. Two gaps are never next to each other.
  const char* const* cuts() const { return cuts_; }
  bool is_match(size_t part) const { return is_match_[part]; }

 private:
  static constexpr size_t kOvershoot = 8;

  void stream();
  void stream_with_vectors();
  void add_all(const char* window, u64 cuts, u64 matches);
  void search();
  const char* match_end(const char* start);
  void add(const char* end, bool is_match) {
    is_match_[count_] = is_match;
    cuts_[++count_] = end;
  }

  const Pattern& pattern_;
  const char *begin_, *end_;
  const char* streamed_;  // streaming has read this far, and never reads a byte twice
  std::unique_ptr<std::unordered_set<u64>> visited_;  // positions and states of long searches
  size_t count_ = 0;
  const char* cuts_[kCapacity + kOvershoot + 1];
  u8 is_match_[kCapacity + kOvershoot];
};

}  // namespace tokenry
