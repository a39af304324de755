#include "encode/lookups.hpp"

#include "base/allowance.hpp"
#include "encode/encoder.hpp"

namespace tokenry {
namespace {

struct InnerParts {
  Splitter::Scratch scratch;
  std::string bytes;
  std::vector<size_t> bounds;
  std::vector<std::string_view> parts;
};

}  // namespace

Lookups::Lookups(const Encoder& encoder, Buffer<Id>& ids, Buffer<size_t>& ends, Ends when)
    : encoder_(encoder), table_(encoder.cache_.table()), ids_(ids), ends_(ends), when_(when) {}

void Lookups::take(Pieces pieces) {
  if (count_ + pieces.count > kCapacity) flush();
  const size_t padded = pieces.padded_within(readable_end);
  for (size_t i = 0; (i = take_short(pieces, i, padded)) < pieces.count; ++i) {
    take_slowly(pieces[i], count_ + i);
  }
  count_ += pieces.count;
  bytes_ += pieces.ends[pieces.count - 1] - pieces.starts[0];
}

// Returns where it stopped. The loop calls nothing, and so keeps all that it needs in registers.
[[gnu::noinline]] size_t Lookups::take_short(const Pieces& pieces, size_t i, size_t end) {
  const PieceTable::Index index = table_->index();
  const Hasher hasher = table_->hasher;
  const auto [starts, ends, count] = pieces;
  PieceKey* keys = keys_ + count_;
  u64* hashes = hashes_ + count_;
#pragma GCC unroll 4
  for (; i < end; ++i) {
    std::string_view piece(starts[i], ends[i]);
    if (piece.size() > PieceKey::kInline) break;
    PieceKey key = Hasher::padded_key(piece);
    keys[i] = key;
    prefetch(&index[hashes[i] = hasher(key)]);
  }
  return i;
}

void Lookups::take_slowly(std::string_view piece, size_t i) {
  keys_[i] = table_->hasher.key(piece);
  prefetch(&table_->index()[hashes_[i] = table_->hasher(keys_[i])]);
  if (!keys_[i].is_long()) return;
  long_starts_[i] = long_bytes_.size();
  long_bytes_.append(piece);
}

void Lookups::take_token(Id id) { count_ ? tokens_.push({u32(count_), id}) : write_token(id); }

void Lookups::flush() {
  if (!count_) return;
  guess_entries();
  check_entries();
  bool is_plain = when_ == Ends::when_told && encoder_.splitter.inner_steps().empty();
  auto write = is_plain ? &Lookups::write_ids : &Lookups::write_ids_singly;
  // Without inner steps a piece has at most an id for each byte. One piece may be megabytes long.
  size_t most = bytes_ + tokens_.size() + Entry::kInline;
  ids_.expect(most);
  size_t done = 0;
  for (auto [position, id] : tokens_.items()) {
    (this->*write)(std::exchange(done, position), position);
    write_token(id);
  }
  (this->*write)(done, count_);
  tokens_.clear();
  long_bytes_.clear();
  count_ = bytes_ = 0;
  if (table_->is_full()) table_ = encoder_.cache_.table();
}

[[gnu::noinline]] void Lookups::guess_entries() {
  const PieceTable::Index index = table_->index();
  const Entry* first = table_->nothing();
#pragma GCC unroll 4
  for (size_t i = 0, count = count_; i < count; ++i) {
    prefetch(entries_[i] = first + index.guess(hashes_[i]));
  }
}

[[gnu::noinline]] void Lookups::check_entries() {
  u16 to_check[kCapacity], unseen[kCapacity];
  size_t checks = 0, waiting = 0;
#pragma GCC unroll 4
  for (size_t i = 0, count = count_; i < count; ++i) {
    to_check[checks] = u16(i);
    checks += !entries_[i]->is_surely(keys_[i]);
  }
  // A new word tends to come again soon. It is encoded once, and `encode_alone` then finds it.
  u16 latest[256] = {};
  for (size_t i : std::span(to_check, checks)) {
    entries_[i] = table_->find(hashes_[i], keys_[i], piece(i));
    if (entries_[i] != table_->nothing() || piece(i).size() > Lane::kCapacity) continue;
    size_t earlier = std::exchange(latest[u8(hashes_[i])], i);
    unseen[waiting] = u16(i);
    waiting += !i || hashes_[earlier] != hashes_[i];
  }
  for (size_t done = 0; done < waiting; done += kLanes) {
    encode_unseen({unseen + done, std::min(kLanes, waiting - done)});
  }
}

void Lookups::encode_unseen(std::span<const u16> indexes) {
  size_t ends[kLanes], done = 0;
  if (is_work_limited()) {
    for (u16 index : indexes) spend_work(piece(index).size() * kWorkPerUnseenByte);
  }
  unseen_ids_.clear();
  if (encoder_.splitter.inner_steps().empty()) {
    std::string_view pieces[kLanes];
    for (size_t n = 0; n < indexes.size(); ++n) pieces[n] = piece(indexes[n]);
    encoder_.model->encode_all({pieces, indexes.size()}, unseen_ids_, ends);
  } else {
    encode_with_inner_steps(indexes, ends);
  }
  PieceTable::Addition additions[kLanes];
  size_t count = 0;
  for (size_t n = 0; n < indexes.size(); done = ends[n++]) {
    size_t i = indexes[n];
    std::span<const Id> ids(unseen_ids_.items().data() + done, ends[n] - done);
    additions[count] = addition(i, ids);
    count += ids.size() <= PieceTable::kLongestPiece;
  }
  table_->insert({additions, count});
}

// The inner steps make any number of parts of each piece, and the model takes all parts at once.
void Lookups::encode_with_inner_steps(std::span<const u16> indexes, size_t* ends) {
  thread_local InnerParts kept;  // growing these for each batch would take a tenth of the time
  auto& [scratch, bytes, bounds, parts] = kept;
  bytes.clear();
  bounds.assign(1, 0);
  EachPiece keep(
      [&](std::string_view part) { kept.bounds.push_back((kept.bytes += part).size()); });
  for (size_t n = 0; n < indexes.size(); ++n) {
    encoder_.splitter.split_inner(piece(indexes[n]), scratch, keep);
    ends[n] = bounds.size() - 1;
  }
  parts.resize(bounds.size() - 1);
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = {&bytes[bounds[i]], &bytes[bounds[i + 1]]};
  encoder_.model->encode_all(parts, unseen_ids_, bounds.data() + 1);  // `bounds` now counts ids
  for (size_t& end : std::span(ends, indexes.size())) end = bounds[end];
}

// `flush` has made room for all the ids.
void Lookups::write_ids(size_t begin, size_t end) {
  const Entry* nothing = table_->nothing();
  Id* out = ids_.room(0);
#pragma GCC unroll 4
  for (size_t i = begin; i < end; ++i) {
    if (entries_[i] != nothing) [[likely]] {
      out = entries_[i]->write_ids(out);
    } else {
      ids_.end_at(out);
      encode_alone(i);
      out = ids_.room(0);
    }
  }
  ids_.end_at(out);
}

void Lookups::write_ids_singly(size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i) {
    entries_[i] == table_->nothing() ? encode_alone(i) : entries_[i]->append_ids(ids_);
    if (when_ == Ends::after_each_piece) write_token(kEnd);
  }
}

[[gnu::noinline]] void Lookups::encode_alone(size_t i) {
  const Entry* entry = table_->find(hashes_[i], keys_[i], piece(i));
  if (entry != table_->nothing()) return entry->append_ids(ids_);
  spend_work(piece(i).size() * kWorkPerUnseenByte);
  size_t first = ids_.size();
  EachPiece encode([&](std::string_view part) {
    ids_.end_at(encoder_.model->encode(part, ids_.room(part.size())));
  });
  encoder_.splitter.split_inner(piece(i), encode);
  if (std::max(piece(i).size(), ids_.size() - first) <= PieceTable::kLongestPiece) {
    PieceTable::Addition one = addition(i, ids_.items().subspan(first));
    table_->insert({&one, 1});
  }
}

}  // namespace tokenry
