#include "batch.hpp"

#include "parallel.hpp"

namespace tokenry {
namespace {

// In code points.
constexpr size_t kSlice = 1 << 15;
constexpr size_t kProbe = 64;  // searched for a restart
constexpr size_t kWorthAThread = 1 << 16;
constexpr size_t kWavePerThread = 1 << 20;

struct Slice {
  Text text;
  bool is_first, is_last;
  size_t count = 0;
  size_t worker = 0, source = 0, target = 0;  // where its ids are, and where they belong
};

struct alignas(64) Workspace {
  Buffer<char> utf8;
  Buffer<Id> ids;
};

void add_slices(const Splitter& splitter, Text text, std::vector<Slice>& slices) {
  Buffer<char> storage;
  size_t start = 0, probe_length = kProbe + 2 * splitter.added.longest();
  for (size_t at = kSlice; at + probe_length < text.length; at += kSlice) {
    std::string_view probe = text.slice(at, at + probe_length).utf8(storage);
    if (std::optional<size_t> restart = splitter.find_restart(probe)) {
      at += count_characters(probe.substr(0, *restart));
      slices.push_back({text.slice(start, at), start == 0, false});
      start = at;
    }
  }
  slices.push_back({text.slice(start, text.length), start == 0, true});
}

void encode_slice(const Encoder& encoder, Request request, Slice& slice, Workspace& space) {
  slice.source = space.ids.size();
  if (slice.is_first) space.ids.append(request.prefix);
  encoder.encode(slice.text.utf8(space.utf8), request.parse_special, space.ids);
  if (slice.is_last) space.ids.append(request.suffix);
  slice.count = space.ids.size() - slice.source;
  if (!request.keep_ids) space.ids.clear();
}

// One stretch for each thread, so that they do not fault the same pages in.
void gather(std::span<Slice> wave, std::span<Workspace> spaces, Buffer<Id>& ids) {
  size_t size = 0, stretches = spaces.size();
  for (Slice& slice : wave) slice.target = std::exchange(size, size + slice.count);
  Id* out = ids.room(size);
  for_each_task(stretches, size < kWorthAThread ? 1 : stretches, [&](size_t stretch, size_t) {
    size_t begin = wave.size() * stretch / stretches, end = wave.size() * (stretch + 1) / stretches;
    for (const Slice& slice : wave.subspan(begin, end - begin)) {
      std::span<Id> written = spaces[slice.worker].ids.items();
      std::ranges::copy(written.subspan(slice.source, slice.count), out + slice.target);
    }
  });
  ids.end_at(out + size);
  for (Workspace& space : spaces) space.ids.clear();
}

void encode_in_waves(const Encoder& encoder, Request request, std::span<Slice> slices,
                     size_t threads, Buffer<Id>& ids) {
  std::vector<Workspace> spaces(threads);
  while (!slices.empty()) {
    size_t count = 0, length = 0;
    while (count < slices.size() && (length < threads * kWavePerThread || count < 8 * threads)) {
      length += slices[count++].text.length;
    }
    for_each_task(count, threads, [&](size_t task, size_t worker) {
      encode_slice(encoder, request, slices[task], spaces[slices[task].worker = worker]);
    });
    if (request.keep_ids) gather(slices.first(count), spaces, ids);
    slices = slices.subspan(count);
  }
}

}  // namespace

Encoded encode_batch(const Encoder& encoder, std::span<const Text> texts, Request request,
                     size_t threads) {
  std::vector<Slice> slices;
  size_t length = 0;
  for (Text text : texts) {
    add_slices(encoder.splitter, text, slices);
    length += text.length;
  }

  Encoded encoded;
  if ((threads = std::min(threads, length / kWorthAThread)) > 1) {
    encode_in_waves(encoder, request, slices, threads, encoded.ids);
  } else {
    Workspace space;
    for (Slice& slice : slices) encode_slice(encoder, request, slice, space);
    encoded.ids = std::move(space.ids);
  }
  encoded.ids.shrink();

  size_t count = 0;
  for (const Slice& slice : slices) {
    count += slice.count;
    if (slice.is_last) encoded.text_ends.push_back(count);
  }
  return encoded;
}

}  // namespace tokenry
