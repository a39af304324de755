// A piece as two words, so that a hash table can compare it without following a pointer.
#pragma once

#include <array>
#include <bit>
#include <random>
#include <string_view>

#include "base/memory.hpp"

namespace tokenry {

static_assert(std::endian::native == std::endian::little);

// Up to 15 bytes are held themselves, with their number in the last byte. A longer piece has its
// hash in `head`, and its length under kLong in `tail`. No key's `tail` is 0.
struct PieceKey {
  static constexpr size_t kInline = 15;
  static constexpr u64 kLong = 0xFFull << 56;

  u64 head, tail;

  bool is_long() const { return tail >= kLong; }
  size_t size() const { return is_long() ? tail - kLong : tail >> 56; }
  const char* bytes() const { return reinterpret_cast<const char*>(this); }  // unless it is long
  bool operator==(const PieceKey&) const = default;
};

inline u64 fold_product(u64 a, u64 b) {
  return a * b ^ u64(static_cast<unsigned __int128>(a) * b >> 64);
}

// Seeded at random, so that nobody can write a text whose pieces collide. No result depends on it.
class Hasher {
 public:
  Hasher() {
    std::random_device random;
    for (u64* seed : {&first_, &second_}) *seed = u64(random()) << 32 | random();
  }

  u64 operator()(u64 word) const { return fold_product((*this)({word, 0}), 0x9E3779B97F4A7C15); }
  u64 operator()(PieceKey key) const { return fold_product(key.head ^ first_, key.tail ^ second_); }

  PieceKey key(std::string_view piece) const {
    if (piece.size() > PieceKey::kInline) return long_key(piece);
    auto [head, tail] = copied(piece);
    return {head, tail | u64(piece.size()) << 56};
  }

  // The same for a short piece, with no branch on its length. It always reads kPadding bytes.
  static PieceKey padded_key(std::string_view piece) {
    size_t size = piece.size();
    return {load<u64>(piece.data()) & kByLength.head_masks[size],
            (load<u64>(piece.data() + 8) & kByLength.tail_masks[size]) | kByLength.last_bytes[size]};
  }

 private:
  static constexpr auto kByLength = [] {
    struct {
      u64 head_masks[16], tail_masks[16], last_bytes[16];
    } table{};
    for (u64 size = 0; size < 16; ++size) {
      u64 partial = (1ull << size % 8 * 8) - 1;
      table.head_masks[size] = size < 8 ? partial : ~0ull;
      table.tail_masks[size] = size < 8 ? 0 : partial;
      table.last_bytes[size] = size << 56;
    }
    return table;
  }();

  // By loads that overlap, none of which leaves the piece.
  static PieceKey copied(std::string_view piece) {
    const char *start = piece.data(), *end = start + piece.size();
    size_t size = piece.size();
    if (size >= 8) return {load<u64>(start), load<u64>(end - 8) >> 8 * (15 - size) >> 8};
    if (size >= 4) return {load<u32>(start) | u64(load<u32>(end - 4)) << 8 * (size - 4), 0};
    if (size >= 2) return {load<u16>(start) | u64(load<u16>(end - 2)) << 8 * (size - 2), 0};
    return {size ? u8(*start) : 0u, 0};
  }

  PieceKey long_key(std::string_view piece) const {
    u64 hash = second_;
    auto absorb = [&](const char* at) {
      hash = fold_product(load<u64>(at) ^ first_, load<u64>(at + 8) ^ hash) + second_;
    };
    for (size_t at = 0; at + 16 < piece.size(); at += 16) absorb(&piece[at]);
    absorb(&piece[piece.size() - 16]);
    return {hash, PieceKey::kLong | piece.size()};
  }

  u64 first_, second_;
};

}  // namespace tokenry
