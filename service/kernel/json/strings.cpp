#include "json/strings.hpp"

#include <charconv>

namespace tokenry {
namespace {

constexpr Character kInvalid{0, 0};
constexpr int kStride = sizeof(u64);

// Whether eight bytes are ASCII, with no quote, backslash or control among them.
bool is_plain(const char* at) {
  constexpr u64 kEach = 0x0101010101010101;
  u64 word = load<u64>(at), quotes = word ^ kEach * '"', backslashes = word ^ kEach * '\\';
  return !((word | (word - kEach * ' ') | (quotes - kEach) | (backslashes - kEach)) & kEach * 0x80);
}

std::optional<char32_t> escaped_unit(const char* at, const char* end) {
  u16 unit = 0;
  if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return {};
  if (std::from_chars(at + 2, at + 6, unit, 16).ptr != at + 6) return {};
  return unit;
}

Character escaped(const char* at, const char* end) {
  if (std::optional<char32_t> unit = escaped_unit(at, end)) {
    if (!is_surrogate(*unit)) return {*unit, 6};
    char32_t high = *unit - 0xD800, low = escaped_unit(at + 6, end).value_or(0) - 0xDC00;
    return (high | low) < 0x400 ? Character{0x10000 + (high << 10 | low), 12} : kInvalid;
  }
  constexpr std::string_view kLetters = "n\"\\t/rbf", kMeanings = "\n\"\\\t/\r\b\f";
  size_t index = end - at < 2 ? kLetters.npos : kLetters.find(at[1]);
  return index == kLetters.npos ? kInvalid : Character{char32_t(kMeanings[index]), 2};
}

// Bytes are UTF-8 exactly when they are how their code point is written.
Character checked(const char* at, const char* end) {
  if (*at == '\\') return escaped(at, end);
  Character found = character_at(at, end);
  char spelled[4];
  bool is_utf8 = std::ranges::equal(std::string_view(at, found.length),
                                    std::string_view(spelled, write_utf8(found.code, spelled)));
  return is_utf8 && found.code >= ' ' && !is_surrogate(found.code) ? found : kInvalid;
}

template <class Unit>
void write_units(std::string_view source, void* units) {
  Unit* __restrict out = static_cast<Unit*>(units);
  for (const char *at = source.data(), *end = at + source.size(); at != end;) {
    for (; end - at > kStride && is_plain(at); at += kStride) out = std::copy_n(at, kStride, out);
    auto [code, length] = *at == '\\' ? escaped(at, end) : character_at(at, end);
    *out++ = Unit(code);
    at += length;
  }
}

}  // namespace

void JsonString::decode(void* units, int width) const {
  (width == 1 ? write_units<u8> : width == 2 ? write_units<u16> : write_units<u32>)(source, units);
}

std::optional<JsonString> measure_string(std::string_view json) {
  JsonString string;
  for (const char *at = json.data(), *end = at + json.size(); at != end; ++string.length) {
    while (end - at > kStride && is_plain(at)) at += kStride, string.length += kStride;
    if (*at == '"') {
      string.source = {json.data(), at};
      return string;
    }
    auto [code, length] = checked(at, end);
    if (!length) break;
    string.bits |= code;
    at += length;
  }
  return {};
}

}  // namespace tokenry
