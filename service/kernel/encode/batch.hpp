// Encodes many texts, or one long one, on several threads. A task is a run of short texts, or a
// slice of a long one between two safe cuts, and fits the processor's cache. The calling thread
// alone only reads each text's length: all else, even joining the ids, is done by every thread.
#pragma once

#include <functional>

#include "base/python_string.hpp"
#include "encode/encoder.hpp"

namespace tokenry {

struct Texts {
  size_t count;
  std::function<Text(size_t)> at;  // any thread may call it
};

struct Request {
  bool parse_special = false;
  std::span<const Id> prefix = {}, suffix = {};  // put around each text
  bool keep_ids = true;                          // or only count them
};

struct Encoded {
  Buffer<Id> ids;
  Buffer<size_t> offsets;  // where each text's ids start, and then their number
};

Encoded encode_batch(const Encoder& encoder, const Texts& texts, Request request, size_t threads);

}  // namespace tokenry
