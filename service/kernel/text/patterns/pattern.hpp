// A regular expression compiled to a deterministic automaton. It finds the same matches as a
// backtracking engine: the leftmost, and of those the first in the pattern's own order.
#pragma once

#include <set>
#include <string>

#include "base/byte_set.hpp"
#include "text/patterns/stream.hpp"

namespace tokenry {

class Pattern {
 public:
  // A state is the offset of its row in a table that has a column for each class.
  using State = u16;
  static constexpr State kDead = 0;

  struct Move {
    State next;
    bool accepts;  // a match ends before this character
  };

  explicit Pattern(std::string_view source);

  const CharacterClasses& classes() const { return classes_; }
  const ByteSet& first_bytes() const { return first_bytes_; }
  State start() const { return State(classes_.count()); }
  Move move(State state, u8 kind) const { return moves_[state + kind]; }
  bool always_accepts(State state) const;

  // It has one if most text matches, since streaming is then faster than searching for each match.
  const std::optional<Stream>& stream() const { return stream_; }

  // Each of these holds whatever text surrounds the characters.
  bool always_matches(char32_t code) const;  // it is never part of a gap
  bool never_matches(char32_t code) const;
  // No match holds both, and the matches up to `before` are the same if the text ends there.
  bool never_spans(char32_t before, char32_t after) const;

  // For each way in which a match can be under way, a shortest text that takes it to a later end.
  std::set<std::string> completions() const;

 private:
  struct Program;
  explicit Pattern(const Program& program);
  void make_moves(const Program& program);

  CharacterClasses classes_;
  std::vector<Move> moves_;
  ByteSet first_bytes_;
  std::optional<Stream> stream_;
};

}  // namespace tokenry
