#include "text/splitter.hpp"

namespace tokenry {
namespace {

constexpr size_t kMostSteps = 16;     // each takes a few kilobytes of stack
constexpr size_t kPrefetched = 1024;  // bytes; the processor takes that long to start by itself

bool is_split(const Step& step) { return std::holds_alternative<SplitPointer>(step); }

// `scratch` has an item for each rewrite.
void run_steps(std::span<const Step> steps, std::string_view text, Normalizer::Storage* scratch,
               PieceSink& sink) {
  if (text.empty()) return;
  if (steps.empty()) return sink.take_one(text);
  std::span<const Step> rest = steps.subspan(1);
  if (const Rewrite* rewrite = std::get_if<Rewrite>(&steps[0])) {
    return run_steps(rest, rewrite->normalizer.apply(text, false, *scratch), scratch + 1, sink);
  }
  EachPiece further([&](std::string_view piece) { run_steps(rest, piece, scratch, sink); });
  std::get<SplitPointer>(steps[0])->split(text, rest.empty() ? sink : further);
}

bool lies_in(std::string_view whole, std::string_view part) {
  std::less<const char*> is_before;
  return !is_before(part.data(), whole.data()) && is_before(part.data(), whole.data() + whole.size());
}

}  // namespace

Splitter::Splitter(AddedTokens added, Normalizer normalizer, AddedTokens added_after,
                   std::vector<Step> steps_given)
    : added(std::move(added)),
      normalizer(std::move(normalizer)),
      added_after(std::move(added_after)),
      steps(std::move(steps_given)) {
  if (steps.size() > kMostSteps) throw Unsupported("so many pre-tokenizer steps");
  outer_ = std::ranges::find_if(steps, is_split) - steps.begin();
  inner_ = std::find_if_not(steps.begin() + outer_, steps.end(), is_split) - steps.begin();
  depends_on_start_ = this->normalizer.depends_on_start();
  for (size_t i = 0; i < steps.size(); ++i) {
    const Rewrite* rewrite = std::get_if<Rewrite>(&steps[i]);
    if (!rewrite) continue;
    depends_on_start_ |= i < outer_ && rewrite->normalizer.depends_on_start();
    needs_offsets_ |= rewrite->prefixes_only_start && (i || !this->normalizer.steps().empty());
  }
}

void Splitter::split(Passage passage, bool parse_special, Scratch& scratch, TextSink& sink) const {
  const std::string_view text = passage.text;
  const bool continues = passage.continues;
  for (size_t at = 0; at < std::min(text.size(), kPrefetched); at += 64) prefetch_for_one_use(&text[at]);
  if (scratch.size() <= outer_) scratch.resize(outer_ + 1);
  auto on_token = [&](const AddedToken& token, std::string_view) { sink.take_token(token.id); };
  auto on_raw_text = [&](std::string_view raw) {
    bool is_first = raw.data() == text.data();
    std::string_view whole = normalizer.apply(raw, is_first && continues, scratch[outer_]);
    auto on_text = [&](std::string_view fragment) {
      bool starts_text = is_first && fragment.data() == whole.data();
      for (size_t i = 0; i < outer_; ++i) {
        const Rewrite& rewrite = std::get<Rewrite>(steps[i]);
        bool skips_prefix = starts_text ? continues : rewrite.prefixes_only_start;
        fragment = rewrite.normalizer.apply(fragment, skips_prefix, scratch[i]);
      }
      sink.readable_end = lies_in(text, fragment) ? text.data() + text.size() + passage.padding
                                                  : fragment.data() + fragment.size() + kPadding;
      run_steps(std::span(steps).subspan(outer_, inner_ - outer_), fragment, nullptr, sink);
    };
    added_after.cut(whole, parse_special, on_text, on_token);
  };
  added.cut(text, parse_special, on_raw_text, on_token);
}

void Splitter::split_inner(std::string_view piece, Scratch& scratch, PieceSink& sink) const {
  if (scratch.size() < inner_steps().size()) scratch.resize(inner_steps().size());
  run_steps(inner_steps(), piece, scratch.data(), sink);
}

bool Splitter::is_safe_cut(Neighbours sent) const {
  std::optional<Neighbours> around = normalizer.across_cut(sent);
  if (!around || added_after.may_occur_between(around->before, around->after)) return false;
  for (size_t i = 0; i < outer_ && around; ++i) {
    around = std::get<Rewrite>(steps[i]).normalizer.across_cut(*around);
  }
  for (size_t i = outer_; i < inner_ && around; ++i) {
    Cut cut = std::get<SplitPointer>(steps[i])->cut_between(around->before, around->after);
    if (cut != Cut::inside_piece) return cut == Cut::between_pieces;
  }
  return false;
}

std::optional<size_t> Splitter::find_safe_cut(std::string_view data, bool can_continue) const {
  size_t document_end = data.find(kDocumentEnd);
  std::string_view text = data.substr(0, document_end);
  bool is_whole = document_end != data.npos;
  bool has_cuts = outer_ < inner_ && !needs_offsets_ && (can_continue || !depends_on_start_);
  size_t at = 0, lookahead = is_whole ? 1 : std::max<size_t>(added.longest(), 4);
  while (at < text.size() && is_continuation(text[at])) ++at;
  for (char32_t before = ' '; has_cuts && at + lookahead <= text.size();) {
    auto [after, length] = character_at(text, at);
    // Added tokens may strip white space, so no cut follows any. Inside a word there is seldom one.
    bool is_candidate = !(kinds[before] & kSpace) && !(kinds[after] & kWord);
    if (is_candidate && at >= added.longest() && is_safe_cut({before, after}) &&
        !added.occurs_at(text, at)) {
      return at;
    }
    before = after;
    at += length;
  }
  return is_whole ? std::optional(document_end + 1) : std::nullopt;
}

}  // namespace tokenry
