#include "train/piece_array.hpp"

#include <map>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "encode/words_first.hpp"

namespace tokenry {
namespace {

// A slot, its place in a pair's list, and its share of the pairs made later.
constexpr size_t kBytesPerSlot = 12;
constexpr size_t kSeveralWords = 24;  // bytes in the average piece
constexpr size_t kBatchIds = 1 << 14;

// A number for each count. Nearly all pieces have small counts, which are found without a search.
class ByCount {
 public:
  size_t& operator[](u64 count) { return count < small_.size() ? small_[count] : large_[count]; }

  void for_each(auto&& visit) {
    for (u64 count = 0; count < small_.size(); ++count) {
      if (small_[count]) visit(count, small_[count]);
    }
    for (auto& [count, number] : large_) visit(count, number);
  }

 private:
  std::vector<size_t> small_ = std::vector<size_t>(1024);
  std::map<u64, size_t> large_;
};

struct alignas(64) Section {
  ByCount places;  // first the slots that each run needs, and then the run's index
  u64 byte_count = 0, token_count = 0;
};

void add_bytes(u64& total, u64 bytes, u64 count) {
  if (__builtin_mul_overflow(bytes, count, &bytes) ||
      __builtin_add_overflow(total, bytes, &total)) {
    throw std::overflow_error("the corpus's size needs more than 64 bits");
  }
}

// Calls `visit(ids, count)` for each piece.
void encode_each(auto&& for_each_piece, const Model& model, const WordsFirst* words_first,
                 auto&& visit) {
  Buffer<Id> ids;
  if (!words_first) {
    return for_each_piece([&](std::string_view piece, u64 count) {
      Id* start = ids.room(piece.size());
      visit(std::span(start, model.encode(piece, start)), count);
    });
  }
  Buffer<size_t> no_ends;
  Lookups lookups(words_first->words(), ids, no_ends);
  WordsFirst::Sink words(*words_first, lookups);
  std::vector<u64> waiting;
  auto finish_waiting = [&] {
    lookups.flush();
    Id* start = ids.items().data();
    for (u64 count : waiting) {
      Id* end = std::find(start, ids.items().data() + ids.size(), kNoId) + 1;
      visit(std::span(start, words_first->join({start, end})), count);
      start = end;
    }
    ids.clear();
    waiting.clear();
  };
  for_each_piece([&](std::string_view piece, u64 count) {
    words.readable_end = piece.data() + piece.size();
    words.take_one(piece);
    waiting.push_back(count);
    if (ids.size() > kBatchIds) finish_waiting();
  });
  finish_waiting();
}

}  // namespace

PieceArray::PieceArray(Counter& counter, const Model& model) {
  const PieceCounts counts = counter.take_counts();
  std::vector<Section> sections(PieceCounts::threads_for(counts.size(), counter.threads()));
  // Calls `work(section, for_each_piece)` on a thread for each section.
  auto for_each_section = [&](auto&& work) {
    for_each_task(sections.size(), sections.size(), [&](size_t section, size_t) {
      work(sections[section], [&](auto&& visit) {
        for (size_t part = section; part < PieceCounts::kParts; part += sections.size()) {
          counts.for_each_in(part, visit);
        }
      });
    });
  };

  // Each run has room for a token a byte. What it does not fill is never touched, and costs
  // nothing.
  for_each_section([](Section& section, auto&& for_each_piece) {
    for_each_piece([&](std::string_view piece, u64 count) {
      section.places[count] += piece.size() + 2;
      add_bytes(section.byte_count, piece.size(), count);
    });
  });
  size_t size = 0;
  for (Section& section : sections) {
    section.places.for_each([&](u64 count, size_t& place) {
      runs_.push_back({size + 1, size + 1, count});
      size += std::exchange(place, runs_.size() - 1);
    });
    first_runs_.push_back(runs_.size());
    add_bytes(byte_count_, section.byte_count, 1);
  }
  if (size > ~0u) throw OverBudget();
  slots_ = Pages<Id>(size);

  auto* bpe = dynamic_cast<const Bpe*>(&model);
  bool are_long = size > counts.size() * kSeveralWords;
  auto words_first = bpe && are_long ? WordsFirst::of(*bpe, true) : nullptr;
  std::atomic<size_t> filled = 0;
  for_each_section([&](Section& section, auto&& for_each_piece) {
    size_t unreported = 0;
    auto keep_budget = [&] {
      filled += std::exchange(unreported, 0);
      if (filled > counter.budget() / kBytesPerSlot) throw OverBudget();
    };
    encode_each(for_each_piece, model, words_first.get(), [&](std::span<const Id> ids, u64 count) {
      if ((unreported += ids.size() + 1) > kBatchIds) keep_budget();
      Run& run = runs_[section.places[count]];
      slots_[run.end - 1] = kNoId;
      *std::ranges::copy(ids, &slots_[run.end]).out = kNoId;
      run.end += ids.size() + 1;
      section.token_count += ids.size() * count;
    });
    keep_budget();
  });

  for (const Section& section : sections) token_count_ += section.token_count;
  for (size_t run = 0; run < runs_.size(); ++run) {
    run_by_stretch_.resize((runs_[run].end + kStretch - 1) / kStretch, u32(run));
  }
}

}  // namespace tokenry
