// Encodes many texts, or one long one, on several threads. A long text is cut at restart points
// into slices that fit the processor's cache, and is then a batch like any other.
#pragma once

#include "encoder.hpp"
#include "text.hpp"

namespace tokenry {

struct Request {
  bool parse_special = false;
  std::span<const Id> prefix = {}, suffix = {};  // put around each text
};

class Batch {
 public:
  static constexpr size_t kSlice = 1 << 15;  // code points

  // Without `keep_ids` it only counts them.
  Batch(const Encoder& encoder, std::span<const Text> texts, Request request, size_t threads,
        bool keep_ids);

  size_t size() const { return text_ends_.empty() ? 0 : text_ends_.back(); }
  const std::vector<size_t>& text_ends() const { return text_ends_; }
  void copy_to(Id* out) const;

 private:
  struct Slice {
    Text text;
    bool is_first, is_last;
    size_t offset = 0, count = 0;
    Buffer<Id> ids = {};
  };

  void add_slices(const Splitter& splitter, Text text);

  std::vector<Slice> slices_;
  std::vector<size_t> text_ends_;
  size_t threads_;
};

}  // namespace tokenry
