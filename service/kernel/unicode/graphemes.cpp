#include "unicode/graphemes.hpp"

#include "unicode/code_set.hpp"

namespace tokenry {
namespace {

using enum GraphemeClass;

constexpr char32_t kNonJoiner = 0x200C, kJoiner = 0x200D;

const GraphemeClass* make_classes() {
  constexpr std::pair<const char*, GraphemeClass> kSets[] = {
      {"Control", control},
      {"Extend", extend},
      {"Linker", linker},
      {"SpacingMark", spacing_mark},
      {"Prepend", prefix_mark},
      {"Regional_Indicator", regional_indicator},
      {"Consonant", consonant},
      {"Pictographic", pictographic},
      {"L", lead},
      {"V", vowel},
      {"T", trail},
      {"LV", open_syllable},
      {"LVT", closed_syllable}};
  auto* classes = new GraphemeClass[kCodePoints]();  // never freed: threads may outlive `main`
  for (auto [name, kind] : kSets) {
    property(std::string("_Grapheme") + name).for_each([&, value = kind](char32_t code) {
      classes[code] = value;
    });
  }
  classes[u8('\r')] = classes[u8('\n')] = control;
  classes[kJoiner] = zero_width_joiner;
  return classes;
}

bool is_extending(GraphemeClass kind) {
  return kind == extend || kind == linker || kind == zero_width_joiner;
}

bool continues_syllable(GraphemeClass before, GraphemeClass after) {
  if (before == lead) return after >= lead && after != trail;
  if (before == vowel || before == open_syllable) return after == vowel || after == trail;
  return before >= lead && after == trail;
}

}  // namespace

const GraphemeClass* grapheme_classes() {
  static const GraphemeClass* classes = make_classes();
  return classes;
}

size_t grapheme_end(std::string_view text, size_t start) {
  const GraphemeClass* classes = grapheme_classes();
  Character first = character_at(text, start);
  size_t at = start + first.length;
  // `base` is the last character that is not extending.
  GraphemeClass before = classes[first.code], base = before;
  if (before == control) return text.substr(start, 2) == "\r\n" ? at + 1 : at;
  bool is_linked = false, is_flag_complete = false;
  while (at < text.size()) {
    auto [code, length] = character_at(text, at);
    GraphemeClass after = classes[code];
    bool ends_flag = before == regional_indicator && after == before && !is_flag_complete;
    bool joins = is_extending(after) || after == spacing_mark || before == prefix_mark ||
                 ends_flag || continues_syllable(before, after) ||
                 (after == consonant && base == consonant && is_linked) ||
                 (after == pictographic && base == pictographic && before == zero_width_joiner);
    if (!joins || after == control) break;

    bool breaks_sequence = (base == consonant && code == kNonJoiner) ||
                           (base == pictographic && before == zero_width_joiner);
    base = !is_extending(after) ? after : breaks_sequence ? other : base;
    is_linked = is_extending(after) && (is_linked || after == linker);
    is_flag_complete = ends_flag;
    before = after;
    at += length;
  }
  return at;
}

}  // namespace tokenry
