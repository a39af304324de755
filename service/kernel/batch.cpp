#include "batch.hpp"

#include "parallel.hpp"

namespace tokenry {
namespace {

constexpr size_t kProbe = 64;              // code points searched for a restart
constexpr size_t kWorthAThread = 1 << 16;  // code points

struct alignas(64) Workspace {
  Buffer<char> utf8;
  Buffer<Id> ids;
};

}  // namespace

void Batch::add_slices(const Splitter& splitter, Text text) {
  Buffer<char> storage;
  size_t start = 0, probe_length = kProbe + 2 * splitter.added.longest();
  for (size_t at = kSlice; at + probe_length < text.length; at += kSlice) {
    std::string_view probe = text.slice(at, at + probe_length).utf8(storage);
    if (std::optional<size_t> restart = splitter.find_restart(probe)) {
      at += count_characters(probe.substr(0, *restart));
      slices_.push_back({text.slice(start, at), start == 0, false});
      start = at;
    }
  }
  slices_.push_back({text.slice(start, text.length), start == 0, true});
}

Batch::Batch(const Encoder& encoder, std::span<const Text> texts, Request request, size_t threads,
             bool keep_ids) {
  size_t length = 0;
  slices_.reserve(texts.size());
  for (Text text : texts) {
    add_slices(encoder.splitter, text);
    length += text.length;
  }
  threads_ = std::max<size_t>(std::min(threads, length / kWorthAThread), 1);

  std::vector<Workspace> workspaces(threads_);
  for_each_task(slices_.size(), threads_, [&](size_t task, size_t worker) {
    Slice& slice = slices_[task];
    auto& [utf8, ids] = workspaces[worker];
    ids.clear();
    if (slice.is_first) ids.append(request.prefix);
    encoder.encode(slice.text.utf8(utf8), request.parse_special, ids);
    if (slice.is_last) ids.append(request.suffix);
    slice.count = ids.size();
    if (keep_ids) slice.ids.append(ids.items());
  });

  size_t offset = 0;
  for (Slice& slice : slices_) {
    slice.offset = std::exchange(offset, offset + slice.count);
    if (slice.is_last) text_ends_.push_back(offset);
  }
}

void Batch::copy_to(Id* out) const {
  // One stretch for each thread, so that they do not fault the same pages in.
  size_t stretches = size() >= 4 * kWorthAThread ? threads_ : 1;
  for_each_task(stretches, stretches, [&](size_t stretch, size_t) {
    size_t end = slices_.size() * (stretch + 1) / stretches;
    for (size_t i = slices_.size() * stretch / stretches; i < end; ++i) {
      std::ranges::copy(slices_[i].ids.items(), out + slices_[i].offset);
    }
  });
}

}  // namespace tokenry
