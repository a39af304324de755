// Ids as a JSON array. In writing, an id's digits and its comma are one word, put together from two
// table lookups and stored whole, so that no branch depends on how long it is.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <string_view>

#include "base/memory.hpp"

namespace tokenry {

constexpr size_t kLongestWithComma = 11;

inline char* write_with_comma(u32 number, char* out) {
  static constexpr auto kDigits = [] {
    std::array<u32, 1024> digits{};
    for (u32 n = 0; n < digits.size(); ++n) {
      digits[n] = n / 1000 | n / 100 % 10 << 8 | n / 10 % 10 << 16 | n % 10 << 24;
    }
    return digits;
  }();
  constexpr u64 kZerosAndComma = 0x2C30303030303030, kLastDigit = 1ull << 48;

  if (number >= 1000 * kDigits.size()) [[unlikely]] {
    out = std::to_chars(out, out + kLongestWithComma, number).ptr;
    *out++ = ',';
    return out;
  }
  u64 digits = kDigits[number / 1000] | u64(kDigits[number % 1000]) << 24;
  int leading_zero_bits = std::countr_zero(digits | kLastDigit) & ~7;
  u64 word = (digits | kZerosAndComma) >> leading_zero_bits;
  std::memcpy(out, &word, 8);
  return out + 8 - leading_zero_bits / 8;
}

inline void write_json(std::span<const Id> ids, Buffer<char>& json) {
  char* out = json.room(kLongestWithComma * ids.size() + 2);
  *out++ = '[';
  for (Id id : ids) out = write_with_comma(id, out);
  out -= !ids.empty();
  *out++ = ']';
  json.end_at(out);
}

// Adds the ids of the array that `json` begins with, and gives its length in bytes. That is 0 if it
// holds anything but plain integers of 32 bits, of which some may have been added.
inline size_t read_json(std::string_view json, Buffer<Id>& ids) {
  const char *at = json.data(), *end = at + json.size();
  auto past_blanks = [end](const char* at) {
    while (at != end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) ++at;
    return at;
  };
  do {
    Id id;
    at = past_blanks(at + 1);
    auto [after, error] = std::from_chars(at, end, id);
    if (error != std::errc() || (*at == '0' && after - at > 1)) return 0;
    ids.push(id);
    at = past_blanks(after);
  } while (at != end && *at == ',');
  return at != end && *at == ']' ? at + 1 - json.data() : 0;
}

}  // namespace tokenry
