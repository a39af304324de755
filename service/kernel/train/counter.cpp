#include "train/counter.hpp"

#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace tokenry {
namespace {

constexpr size_t kTaskBytes = 1 << 16;
constexpr size_t kTasksPerThread = 2;   // at least, for it to be worth starting
constexpr size_t kTasksPerRound = 128;  // after which the batches are added up
constexpr size_t kRecentPieces = 1 << 15;
constexpr size_t kNumberBytes = 10;

char* write_number(u64 number, char* out) {
  for (; number >= 0x80; number >>= 7) *out++ = char(number | 0x80);
  *out++ = char(number);
  return out;
}

inline u64 read_number(std::string_view& data) {
  u64 number = 0;
  for (int shift = 0; shift < 64 && !data.empty(); shift += 7) {
    u8 byte = data[0];
    data.remove_prefix(1);
    number |= u64(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  throw std::invalid_argument("the piece counts are damaged");
}

// Takes a piece and its count off the front of a dump.
inline std::pair<std::string_view, u64> read_counted(std::string_view& dumped) {
  u64 length = read_number(dumped), count = read_number(dumped);
  if (!length || !count || length > dumped.size()) {
    throw std::invalid_argument("the piece counts are damaged");
  }
  dumped.remove_prefix(length);
  return {{dumped.data() - length, length}, count};
}

class CountingSink final : public TextSink {
 public:
  using Entry = PieceCounts::Entry;

  CountingSink(const Splitter& splitter, std::span<Entry> recent, PieceCounts::Batch& batch)
      : splitter_(splitter), recent_(recent), batch_(batch) {}

  void take(Pieces pieces) override {
    if (splitter_.inner_steps().empty()) return count(pieces);
    EachPiece add([&](std::string_view piece) { batch_.add(piece, 1); });
    for (size_t i = 0; i < pieces.count; ++i) splitter_.split_inner(pieces[i], scratch_, add);
  }
  void take_token(Id) override {}

 private:
  // The first two loops have no branch on what they load, since none could be predicted.
  void count(Pieces pieces) {
    PieceKey keys[Pieces::kMost];
    Entry* slots[Pieces::kMost];
    u16 others[Pieces::kMost];
    size_t key_count = 0, other_count = 0;
    const Hasher hasher = batch_.hasher;
    const std::span<Entry> recent = recent_;
    const size_t padded = pieces.padded_within(readable_end);
    for (size_t i = 0; i < padded; ++i) {
      std::string_view piece = pieces[i];
      bool is_short = piece.size() <= PieceKey::kInline;
      PieceKey key = Hasher::padded_key({piece.data(), piece.size() & PieceKey::kInline});
      keys[key_count] = key;
      prefetch(slots[key_count] = &recent[hasher(key) >> 32 & (recent.size() - 1)]);
      others[other_count] = u16(i);
      key_count += is_short;
      other_count += !is_short;
    }

    Entry pushed_out[Pieces::kMost];
    Entry* out = pushed_out;
    for (size_t i = 0; i < key_count; ++i) {
      Entry& slot = *slots[i];
      u64 is_other = ((slot.key.head ^ keys[i].head) | (slot.key.tail ^ keys[i].tail)) != 0;
      *out = slot;
      out += is_other;
      slot = {keys[i], (slot.count & (is_other - 1)) + 1};
    }

    for (const Entry& entry : std::span(pushed_out, out)) {
      if (entry.count) batch_.add_short(entry);
    }
    for (size_t i : std::span(others, other_count)) batch_.add(pieces[i], 1);
    for (size_t i = padded; i < pieces.count; ++i) batch_.add(pieces[i], 1);
  }

  const Splitter& splitter_;
  Splitter::Scratch scratch_;
  std::span<Entry> recent_;
  PieceCounts::Batch& batch_;
};

}  // namespace

Counter::Counter(Splitter splitter, size_t memory_bytes, size_t threads)
    : splitter_(std::move(splitter)),
      budget_(memory_bytes),
      threads_(std::clamp<size_t>(threads, 1, PieceCounts::kParts)) {
  if (splitter_.needs_offsets()) throw Unsupported("a prefix that depends on offsets");
}

void Counter::add(std::string_view block, u64 weight, bool continues) {
  if (!weight) return;
  std::vector<size_t> cuts{0};
  for (size_t at = kTaskBytes; at < block.size(); at += kTaskBytes) {
    if (auto cut = splitter_.find_safe_cut(block.substr(at, kTaskBytes / 16), true)) {
      cuts.push_back(at += *cut);
    }
  }
  cuts.push_back(block.size());
  const size_t tasks = cuts.size() - 1, workers = std::min(tasks / kTasksPerThread + 1, threads_);

  if (weight != weight_) flush();
  weight_ = weight;
  make_room(workers, block.size());
  for (size_t first = 0; first < tasks; first += kTasksPerRound) {
    size_t round = std::min(kTasksPerRound, tasks - first);
    for_each_task(round, workers, [&](size_t task, size_t worker) {
      size_t begin = cuts[first + task], end = cuts[first + task + 1];
      bool is_inside = begin ? block[begin - 1] != kDocumentEnd : continues;
      add_documents({block.substr(begin, end - begin), is_inside, block.size() - end}, worker);
    });
    counts_.add(batches_, weight_, threads_, budget_);
  }
}

void Counter::add_documents(Passage documents, size_t worker) {
  CountingSink sink(splitter_, recent_[worker], batches_[worker]);
  Splitter::Scratch scratch;
  const auto [text, continues, padding] = documents;
  for (size_t at = 0, end; at < text.size(); at = end + 1) {
    end = std::min(text.find(kDocumentEnd, at), text.size());
    Passage document{text.substr(at, end - at), continues && !at, text.size() - end + padding};
    splitter_.split(document, true, scratch, sink);
  }
}

// A short text gets short tables, since a flush goes through all of each.
void Counter::make_room(size_t workers, size_t bytes) {
  const size_t slots = std::min(std::bit_ceil(bytes / 16), kRecentPieces);
  if (!recent_.empty() && recent_.back().size() < slots) flush();
  while (recent_.size() < workers) {
    recent_.emplace_back(recent_.empty() ? slots : recent_[0].size());
    batches_.emplace_back(counts_);
  }
}

void Counter::flush() {
  std::vector<Pages<PieceCounts::Entry>> recent = std::exchange(recent_, {});
  std::vector<PieceCounts::Batch> batches = std::exchange(batches_, {});
  for_each_task(recent.size(), threads_, [&](size_t worker, size_t) {
    for (const PieceCounts::Entry& entry : recent[worker]) {
      if (entry.count) batches[worker].add_short(entry);
    }
  });
  counts_.add(batches, weight_, threads_, budget_);
}

const PieceCounts& Counter::counts() {
  flush();
  return counts_;
}

PieceCounts Counter::take_counts() {
  flush();
  return std::exchange(counts_, {});
}

std::vector<Buffer<char>> Counter::dump() {
  std::vector<Buffer<char>> parts(PieceCounts::kParts);
  size_t workers = PieceCounts::threads_for(counts().size(), threads_);
  for_each_task(parts.size(), workers, [&](size_t part, size_t) {
    Buffer<char> dumped;
    counts_.for_each_in(part, [&](std::string_view piece, u64 count) {
      char* out = dumped.room(2 * kNumberBytes + piece.size());
      out = write_number(count, write_number(piece.size(), out));
      dumped.end_at(std::ranges::copy(piece, out).out);
    });
    parts[part] = std::move(dumped);
  });
  return parts;
}

void Counter::absorb(std::string_view dumped, u64 weight) {
  const size_t workers = std::min(dumped.size() / kTaskBytes / kTasksPerThread + 1, threads_);
  std::vector<PieceCounts::Batch> batches;
  while (batches.size() < workers) batches.emplace_back(counts_);
  while (weight && !dumped.empty()) {
    std::vector<std::string_view> tasks;
    while (tasks.size() < kTasksPerRound && !dumped.empty()) {
      const char* start = dumped.data();
      while (!dumped.empty() && size_t(dumped.data() - start) < kTaskBytes) read_counted(dumped);
      tasks.emplace_back(start, dumped.data());
    }
    for_each_task(tasks.size(), workers, [&](size_t task, size_t worker) {
      for (std::string_view rest = tasks[task]; !rest.empty();) {
        auto [piece, count] = read_counted(rest);
        batches[worker].add(piece, count);
      }
    });
    counts_.add(batches, weight, threads_, budget_);
  }
}

std::vector<std::pair<u32, u64>> Counter::characters() {
  std::vector<std::vector<u64>> by_worker(PieceCounts::threads_for(counts().size(), threads_));
  for_each_task(PieceCounts::kParts, by_worker.size(), [&](size_t part, size_t worker) {
    std::vector<u64>& by_code = by_worker[worker];
    counts_.for_each_in(part, [&](std::string_view piece, u64 count) {
      for (size_t at = 0; at < piece.size();) {
        auto [code, length] = character_at(piece, at);
        if (code >= by_code.size()) by_code.resize(code + 1);
        by_code[code] += count;
        at += length;
      }
    });
  });
  std::vector<u64> totals;
  for (const std::vector<u64>& by_code : by_worker) {
    totals.resize(std::max(totals.size(), by_code.size()));
    for (size_t code = 0; code < by_code.size(); ++code) totals[code] += by_code[code];
  }
  std::vector<std::pair<u32, u64>> seen;
  for (u32 code = 0; code < totals.size(); ++code) {
    if (totals[code]) seen.emplace_back(code, totals[code]);
  }
  return seen;
}

std::vector<std::string> Counter::most_common(size_t limit) {
  std::vector<std::pair<u64, std::string_view>> pieces;
  counts().for_each([&](std::string_view piece, u64 count) { pieces.emplace_back(~count, piece); });
  auto end = pieces.begin() + std::min(limit, pieces.size());
  std::ranges::partial_sort(pieces, end);
  std::vector<std::string> common;
  for (auto piece = pieces.begin(); piece != end; ++piece) common.emplace_back(piece->second);
  return common;
}

}  // namespace tokenry
