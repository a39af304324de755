// Finds the ids of pieces. Nearly every piece has been seen before, so the work is built around the
// cache: look up a batch of pieces, encode the unseen ones together, then copy all their ids. Every
// stage is a loop of its own with no branch on what it loads, so that the processor waits for many
// pieces' memory at once.
#pragma once

#include "encode/piece_cache.hpp"
#include "text/splitter.hpp"

namespace tokenry {

class Encoder;

class Lookups final : public TextSink {
 public:
  enum class Ends { when_told, after_each_piece };

  // It adds to `ids`, and at each end adds their number to `ends`. `flush` completes both.
  Lookups(const Encoder& encoder, Buffer<Id>& ids, Buffer<size_t>& ends,
          Ends when = Ends::when_told);

  void take(Pieces pieces) override;
  void take_token(Id id) override;
  void take_end() { take_token(kEnd); }
  void flush();

 private:
  using Entry = PieceTable::Entry;
  static constexpr size_t kCapacity = 1280;
  static constexpr Id kEnd = ~0u;

  struct Token {
    u32 position;  // the number of pieces before it
    Id id;
  };

  size_t take_short(const Pieces& pieces, size_t begin, size_t end);
  void take_slowly(std::string_view piece, size_t index);
  void guess_entries();
  void check_entries();
  void encode_unseen(std::span<const u16> indexes);
  void encode_with_inner_steps(std::span<const u16> indexes, size_t* ends);
  void write_ids(size_t begin, size_t end);
  void write_ids_singly(size_t begin, size_t end);
  void write_token(Id id) { id == kEnd ? ends_.push(ids_.size()) : ids_.push(id); }
  void encode_alone(size_t index);

  std::string_view piece(size_t index) const {
    const PieceKey& key = keys_[index];
    return {key.is_long() ? &long_bytes_.items()[long_starts_[index]] : key.bytes(), key.size()};
  }
  PieceTable::Addition addition(size_t index, std::span<const Id> ids) {
    return {hashes_[index], keys_[index], piece(index), ids, &entries_[index]};
  }

  const Encoder& encoder_;
  std::shared_ptr<PieceTable> table_;
  Buffer<Id>& ids_;
  Buffer<size_t>& ends_;
  Ends when_;
  Buffer<Id> unseen_ids_;

  // The batch. A short piece's bytes are in its key, and a long one's in `long_bytes_`.
  size_t count_ = 0, bytes_ = 0;
  PieceKey keys_[kCapacity];
  u64 hashes_[kCapacity];
  const Entry* entries_[kCapacity];
  size_t long_starts_[kCapacity];
  Buffer<char> long_bytes_;
  Buffer<Token> tokens_;
};

}  // namespace tokenry
