// DeepSeek's three patterns as one pass. The first two cut out numbers, and runs of Chinese and
// Japanese. The third splits each fragment that they leave, and never sees past its ends.
#pragma once

#include "text/split/built_in.hpp"
#include "unicode/code_set.hpp"

namespace tokenry::deepseek {

using patterns::At;

// In this table kLetter includes marks, and kOther is only punctuation and symbols.
constexpr u8 kUnnamed = kMark;  // in no class of the patterns, as controls are
constexpr u8 kEastAsian = kUpper;

inline const u8* make_kinds() {
  u8* table = new u8[kCodePoints];  // never freed: threads may outlive `main`
  std::fill_n(table, kCodePoints, kUnnamed);
  auto fill = [&](const CodeSet& set, u8 kind) {
    set.for_each([&](char32_t code) { table[code] = kind; });
  };
  fill(property("L") | property("M"), kLetter);
  fill(property("P") | property("S"), kOther);
  fill(property("N"), kNumber);
  fill(property("_Space"), kSpace);
  table[U'\r'] = table[U'\n'] = kSpace | kNewline;
  CodeSet{{0x3040, 0x3100, 0x4E00, 0x9FA6}}.for_each(
      [&](char32_t code) { table[code] |= kEastAsian; });
  return table;
}

inline const u8* own_kinds() {
  static const u8* const table = make_kinds();
  return table;
}

// The fragment that `start` is in.
class Fragment {
 public:
  Fragment(At start, At end)
      : end_(end), script_(kinds_[character_at(start, end).code] & kEastAsian) {}

  // Its `kind` is 0 at the fragment's end.
  patterns::Next peek(At at) const {
    if (at == end_) return {0, at};
    auto [code, length] = character_at(at, end_);
    u8 kind = kinds_[code];
    return {(kind & (kEastAsian | kNumber)) == script_ ? kind : u8(0), at + length};
  }

  At run(At at, u8 kind) const {
    for (patterns::Next next; (next = peek(at)).kind & kind;) at = next.after;
    return at;
  }

 private:
  const u8* kinds_ = own_kinds();
  At end_;
  u8 script_;
};

inline At piece_end(At start, At end) {
  Fragment fragment(start, end);
  auto [kind, at] = fragment.peek(start);
  if (!kind) return patterns::digits(at, end, 2);

  auto is_ascii_letter = [&] { return at != end && u8((*at | 0x20) - 'a') < 26; };
  if (kind & kOther && u8(*start) < 0x80 && is_ascii_letter()) {
    while (is_ascii_letter()) ++at;
    return at;
  }
  u8 second = fragment.peek(at).kind;
  if (kind & kLetter || (second & kLetter && !(kind & (kOther | kNewline)))) {
    return fragment.run(at, kLetter);
  }
  if (kind & kOther || (*start == ' ' && second & kOther)) {
    return fragment.run(fragment.run(at, kOther), kNewline);
  }
  if (kind & kSpace) {
    At after = fragment.run(at, kSpace);
    return patterns::spaces<Split::deepseek>(start, fragment.peek(after).kind ? end : after);
  }
  // What no pattern matches is one piece, but for a last character that leads a word.
  for (patterns::Next next; (next = fragment.peek(at)).kind & kUnnamed; at = next.after) {
    if (fragment.peek(next.after).kind & kLetter) break;
  }
  return at;
}

}  // namespace tokenry::deepseek
