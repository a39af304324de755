#include "train/piece_list.hpp"

#include "base/errors.hpp"

namespace tokenry {

PieceList::PieceList(Counter& counter, size_t threads) : threads_(std::max<size_t>(threads, 1)) {
  offsets_.push(0);
  size_t batch_bytes = 0;
  counter.counts().for_each([&](std::string_view piece, u64 count) {
    size_t in_batch = counts_.size() - batch_starts_.back();
    if (in_batch == kBatchPieces || (in_batch && batch_bytes + piece.size() > kBatchBytes)) {
      batch_starts_.push_back(counts_.size());
      batch_bytes = 0;
    }
    batch_bytes += piece.size();
    bytes_.append(piece);
    offsets_.push(bytes_.size());
    counts_.push(count);
  });
  if (counts_.size()) batch_starts_.push_back(counts_.size());
  size_t own_bytes = bytes_.size() + counts_.size() * (sizeof(size_t) + sizeof(u64));
  if (own_bytes + counter.counts().memory_bytes() > counter.budget()) throw OverBudget();
}

std::vector<u64> PieceList::frequencies(const Model& model) const {
  return add_up(model.size(), [&](auto pieces, const u64* counts, u64* sums, size_t) {
    Buffer<Id> ids;
    size_t ends[kBatchPieces];
    if (pieces.size() == 1) {  // it may be too long for `encode_all`
      ids.end_at(model.encode(pieces[0], ids.room(pieces[0].size())));
      ends[0] = ids.size();
    } else {
      model.encode_all(pieces, ids, ends);
    }
    for (size_t i = 0, at = 0; i < pieces.size(); ++i) {
      for (; at < ends[i]; ++at) sums[ids.items()[at]] += counts[i];
    }
  });
}

}  // namespace tokenry
