#include "encode/batch.hpp"

#include <shared_mutex>

#include "base/allowance.hpp"
#include "base/parallel.hpp"

namespace tokenry {
namespace {

// In code points.
constexpr size_t kSlice = 1 << 15;
constexpr size_t kProbe = 64;  // searched for a safe cut
constexpr size_t kWorthAThread = 1 << 16;
constexpr size_t kWorthPadding = 512;
constexpr size_t kCostOfAText = 16;  // apart from its length

struct Place {
  size_t text, offset;
};

// Task i runs from place i to place i + 1.
struct Plan {
  std::vector<Place> places;
  size_t length = 0;

  size_t tasks() const { return places.size() - 1; }
};

void cut_into_slices(const Splitter& splitter, Text text, size_t number, Plan& plan) {
  Buffer<char> storage;
  size_t probe_length = kProbe + 2 * splitter.added.longest();
  for (size_t at = kSlice; at + probe_length < text.length; at += kSlice) {
    std::string_view probe = text.slice(at, at + probe_length).utf8(storage);
    if (std::optional<size_t> cut = splitter.find_safe_cut(probe, /*can_continue=*/true)) {
      at += text.is_utf8 ? *cut : count_characters(probe.substr(0, *cut));
      plan.places.push_back({number, at});
    }
  }
}

Plan plan_tasks(const Splitter& splitter, const Texts& texts) {
  Plan plan;
  plan.places.reserve(2);
  plan.places.push_back({0, 0});
  for (size_t number = 0, task_start = 0; number < texts.count; ++number) {
    Text text = texts.at(number);
    if (text.length > kSlice) cut_into_slices(splitter, text, number, plan);
    plan.length += text.length + kCostOfAText;
    if (plan.length - task_start >= kSlice || number + 1 == texts.count) {
      plan.places.push_back({number + 1, 0});
      task_start = plan.length;
    }
  }
  return plan;
}

// A short text is worth a copy after which there is room, so that all its keys are quick to make.
Passage passage_of(Text text, bool continues, Buffer<char>& storage) {
  std::string_view utf8 = text.utf8(storage);
  if (text.is_utf8 && text.length >= kWorthPadding) return {utf8, continues};
  if (text.is_utf8) storage.clear(), storage.append(utf8);
  return {storage.padded(), continues, kPadding};
}

// Adds to `out` the ids from one place to the next, and an offset for each text that ends.
void encode_between(Place from, Place to, const Encoder& encoder, const Texts& texts,
                    Request request, Encoded& out) {
  Buffer<char> storage;
  Encoding encoding(encoder, request.parse_special, out.ids, out.offsets);
  for (auto [number, start] = from; number < to.text + bool(to.offset); ++number, start = 0) {
    Text text = texts.at(number);
    size_t end = number == to.text ? to.offset : text.length;
    if (!start) {
      for (Id id : request.prefix) encoding.add_token(id);
    }
    encoding.add_text(passage_of(text.slice(start, end), /*continues=*/start, storage));
    if (number == to.text) break;
    for (Id id : request.suffix) encoding.add_token(id);
    encoding.end_text();
  }
  encoding.finish();
}

// Joins the results of tasks that end in any order. The thread that brings the task that is due
// gives it a position, and likewise any that were left waiting for it. It copies them with the lock
// released, beside other threads. Fresh memory costs a third as much as encoding, so parts are
// reused.
class Joiner {
 public:
  Joiner(const Plan& plan, bool keeps_ids, Encoded& joined)
      : plan_(plan), keeps_ids_(keeps_ids), joined_(joined), parts_(plan.tasks()) {}

  // Leaves `part` empty, and with room that was used before if there is any.
  void take(size_t task, Encoded& part) {
    std::unique_lock lock(mutex_);
    parts_[task] = std::move(part);
    const size_t first = due_, start = count_;
    for (; due_ < parts_.size() && parts_[due_]; ++due_) count_ += parts_[due_]->ids.size();
    const size_t last = due_;
    if (keeps_ids_ && count_ > joined_.ids.capacity()) {
      std::lock_guard no_copies(moving_);
      joined_.ids.room(count_);
    }
    lock.unlock();

    for (size_t each = first, at = start; each < last; at += parts_[each++]->ids.size()) {
      copy(each, at);
    }

    lock.lock();
    for (size_t each = first; each < last; ++each) spare_.push_back(std::move(*parts_[each]));
    if (spare_.empty()) return;
    part = std::move(spare_.back());
    spare_.pop_back();
    part.ids.clear();
    part.offsets.clear();
  }

  void finish() {
    if (keeps_ids_) joined_.ids.end_at(joined_.ids.room(0) + count_);
    joined_.offsets.end_at(joined_.offsets.room(0) + plan_.places.back().text);
  }

 private:
  void copy(size_t task, size_t start) {
    size_t* offset = joined_.offsets.room(0) + plan_.places[task].text;
    for (size_t end : parts_[task]->offsets.items()) *offset++ = start + end;
    if (!keeps_ids_) return;
    std::shared_lock lock(moving_);
    std::ranges::copy(parts_[task]->ids.items(), joined_.ids.room(0) + start);
  }

  const Plan& plan_;
  const bool keeps_ids_;
  Encoded& joined_;
  std::mutex mutex_;
  std::shared_mutex moving_;  // the ids move if they outgrow their room
  size_t due_ = 0, count_ = 0;
  std::vector<std::optional<Encoded>> parts_;
  std::vector<Encoded> spare_;
};

}  // namespace

Encoded encode_batch(const Encoder& encoder, const Texts& texts, Request request, size_t threads) {
  const Plan plan = plan_tasks(encoder.splitter, texts);
  auto encode_task = [&](size_t task, Encoded& out) {
    encode_between(plan.places[task], plan.places[task + 1], encoder, texts, request, out);
  };
  Encoded encoded;
  encoded.offsets.room(1 + texts.count);
  encoded.offsets.push(0);
  // Most texts have fewer ids, and the last pieces need room for the most that they could have.
  if (request.keep_ids) encoded.ids.expect(plan.length / 2 + std::min(plan.length, kSlice) / 2);

  threads = std::max<size_t>(std::min(threads, plan.length / kWorthAThread), 1);
  if (is_work_limited()) threads = 1;  // the limit is this thread's alone
  if (threads == 1 && (request.keep_ids || plan.tasks() == 1)) {
    for (size_t task = 0; task < plan.tasks(); ++task) encode_task(task, encoded);
  } else {
    struct alignas(128) Part : Encoded {};  // each on cache lines of its own
    std::vector<Part> parts(threads);
    Joiner joiner(plan, request.keep_ids, encoded);
    for_each_task(plan.tasks(), threads, [&](size_t task, size_t worker) {
      encode_task(task, parts[worker]);
      joiner.take(task, parts[worker]);
    });
    joiner.finish();
  }
  encoded.ids.shrink();
  return encoded;
}

}  // namespace tokenry
