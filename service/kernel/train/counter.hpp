// Counts a corpus's distinct pieces, which is all that training needs. Each thread counts the
// pieces that it has met lately in a table small enough for its core's cache. Only those that are
// pushed out of it go on to the table of all pieces, which the threads share.
#pragma once

#include "text/splitter.hpp"
#include "train/piece_counts.hpp"

namespace tokenry {

class Counter {
 public:
  Counter(Splitter splitter, size_t memory_bytes, size_t threads);
  Counter(const Counter&) = delete;

  // `block` is documents, or parts of them, from one safe cut to another.
  // `continues` says that it starts inside a document.
  void add(std::string_view block, u64 weight, bool continues);

  // Adds up what the threads still hold, and frees their memory. Reading the counts does this too.
  void flush();

  // The counts as bytes that another counter can absorb, joined or a part at a time: each piece's
  // length, count and bytes.
  std::vector<Buffer<char>> dump();
  void absorb(std::string_view dumped, u64 weight);

  std::vector<std::pair<u32, u64>> characters();       // each code point and its count
  std::vector<std::string> most_common(size_t limit);  // by falling count, then by bytes

  const PieceCounts& counts();
  PieceCounts take_counts();
  size_t budget() const { return budget_; }
  size_t threads() const { return threads_; }

 private:
  void add_documents(Passage documents, size_t worker);
  void make_room(size_t workers, size_t bytes);

  Splitter splitter_;
  size_t budget_, threads_;
  PieceCounts counts_;

  // By thread. These counts are yet to be multiplied by `weight_`.
  std::vector<Pages<PieceCounts::Entry>> recent_;
  std::vector<PieceCounts::Batch> batches_;
  u64 weight_ = 1;
};

}  // namespace tokenry
