#include "train/unigram_trainer.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace tokenry {
namespace {

constexpr int kLogFractionBits = 20;
constexpr u64 kScaledLnTwo = 726'817;  // with as many fractional bits
constexpr double kLargestScore = 128;  // also what a character with no token costs
constexpr size_t kTokensPerTask = 128;

// The base-2 logarithm in fixed point, rounded down. Squaring a number doubles its logarithm, which
// moves the next bit in front of the point.
u64 fixed_log2(u64 number) {
  u64 logarithm = std::bit_width(number) - 1;
  u64 mantissa = number << (63 - logarithm) >> 32;  // from 1 to 2, with 31 fractional bits
  for (int bit = 0; bit < kLogFractionBits; ++bit) {
    mantissa = mantissa * mantissa >> 31;
    u64 carry = mantissa >> 32;
    logarithm = 2 * logarithm + carry;
    mantissa >>= carry;
  }
  return logarithm;
}

// As many whole characters from the text's start as a batch may hold.
std::string_view first_part(std::string_view text) {
  size_t size = std::min(text.size(), PieceList::kBatchBytes);
  while (size < text.size() && is_continuation(text[size])) --size;
  return text.substr(0, size);
}

}  // namespace

UnigramTrainer::UnigramTrainer(const PieceList& pieces, Lexicon tokens, size_t required,
                               const std::vector<double>& fixed_scores,
                               std::vector<u64> frequencies, u64 unit)
    : pieces_(pieces),
      tokens_(std::move(tokens)),
      required_(required),
      fixed_(fixed_scores.size()),
      unit_(unit),
      ids_(tokens_.size()),
      frequencies_(std::move(frequencies)),
      costs_(tokens_.size()),
      searches_(pieces.threads()) {
  if (fixed_ > required || required > ids_.size() || frequencies_.size() != ids_.size() || !unit) {
    throw std::invalid_argument("the tokens, scores and frequencies do not match");
  }
  std::iota(ids_.begin(), ids_.end(), 0);
  std::ranges::transform(fixed_scores, costs_.begin(), [](double score) {
    return Cost(std::floor(-std::clamp(score, -kLargestScore, kLargestScore) * kStepsPerNat));
  });
  update_costs();
  index_tokens();
}

void UnigramTrainer::estimate() {
  auto tally = [&](auto pieces, const u64* counts, u64* sums, size_t worker) {
    if (pieces.size() > 1) return count_tokens(pieces, counts, sums, searches_[worker]);
    // A lattice takes far more memory than its text, so a long piece goes in parts.
    for (std::string_view rest = pieces[0], part; !rest.empty(); rest.remove_prefix(part.size())) {
      part = first_part(rest);
      count_tokens({&part, 1}, counts, sums, searches_[worker]);
    }
  };
  frequencies_ = pieces_.add_up(ids_.size(), tally);
  update_costs();
}

void UnigramTrainer::prune(size_t size) {
  size = std::max(size, required_);
  if (size >= ids_.size()) return;
  // Without a token, each of its occurrences would be spelled in the next best way.
  std::vector<Cost> replacements = replacement_costs();
  auto loss = [&](Id token) {
    return __int128(frequencies_[token]) * (replacements[token] - costs_[token]);
  };
  std::vector<Id> kept(ids_.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::nth_element(kept.begin() + required_, kept.begin() + size, kept.end(),
                   [&](Id a, Id b) { return loss(a) != loss(b) ? loss(a) > loss(b) : a < b; });
  kept.resize(size);
  std::ranges::sort(kept);

  auto keep = [&](auto& by_token) {
    for (size_t i = 0; i < size; ++i) by_token[i] = by_token[kept[i]];
    by_token.resize(size);
  };
  keep(ids_);
  keep(frequencies_);
  keep(costs_);
  index_tokens();
}

std::vector<double> UnigramTrainer::scores() const {
  std::vector<double> scores;
  for (Cost cost : costs_) scores.push_back(double(-cost) / kStepsPerNat);
  return scores;
}

// Each token counts one occurrence more than it had, so that one which went unused can come back.
void UnigramTrainer::update_costs() {
  u64 total = std::reduce(frequencies_.begin(), frequencies_.end(), unit_ * (ids_.size() + 1));
  u64 log_total = fixed_log2(total);
  for (size_t token = fixed_; token < ids_.size(); ++token) {
    u64 bits = log_total - fixed_log2(frequencies_[token] + unit_);
    costs_[token] = Cost(bits * kScaledLnTwo * kStepsPerNat >> 2 * kLogFractionBits) + 1;
  }
}

void UnigramTrainer::index_tokens() {
  size_t characters = 0;
  for (Id id : ids_) characters += count_characters(tokens_.bytes(id));
  trie_ = Trie(characters);
  for (Id token = 0; token < ids_.size(); ++token) {
    trie_.add(trie_.root(), tokens_.bytes(ids_[token]), token);
  }
}

void UnigramTrainer::find_edges(std::span<const std::string_view> texts, Lattice& lattice) const {
  lattice.clear();
  for (std::string_view text : texts) lattice.add(text, text.size());
  lattice.find(trie_);
}

// Of equal ways to a byte, the one with the longest last token wins, as in encoding.
auto UnigramTrainer::best_path(std::span<const Lattice::Edge> edges, size_t size, Id without,
                               Buffer<Step>& buffer) const -> std::span<const Step> {
  constexpr Cost kUnknownCost = Cost(kLargestScore) * kStepsPerNat;
  Step* path = buffer.room(size + 1);
  path[0] = {0, 0};
  std::fill_n(path + 1, size, Step{std::numeric_limits<Cost>::max(), 0});
  for (u32 i = 0; i < edges.size(); ++i) {
    auto [begin, end, token] = edges[i];
    bool is_unknown = token == kNoId;
    if (!is_unknown && token == without) continue;
    Cost cost = path[begin].cost + (is_unknown ? kUnknownCost : costs_[token]);
    path[end] = cost < path[end].cost ? Step{cost, i} : path[end];
  }
  return {path, size + 1};
}

void UnigramTrainer::count_tokens(std::span<const std::string_view> texts, const u64* counts,
                                  u64* sums, Search& search) const {
  find_edges(texts, search.lattice);
  for (size_t i = 0; i < texts.size(); ++i) {
    std::span<const Lattice::Edge> edges = search.lattice.edges(i);
    std::span<const Step> path = best_path(edges, texts[i].size(), kNoId, search.path);
    for (size_t at = texts[i].size(); at;) {
      const Lattice::Edge& last = edges[path[at].edge];
      if (last.id != kNoId) sums[last.id] += counts[i];
      at = last.begin;
    }
  }
}

// For each token that may be pruned, the cost of spelling its text with the others.
auto UnigramTrainer::replacement_costs() -> std::vector<Cost> {
  std::vector<Cost> costs(ids_.size());
  size_t tasks = (ids_.size() - required_ + kTokensPerTask - 1) / kTokensPerTask;
  for_each_task(tasks, searches_.size(), [&](size_t task, size_t worker) {
    size_t first = required_ + task * kTokensPerTask;
    size_t number = std::min(kTokensPerTask, ids_.size() - first);
    std::string_view texts[kTokensPerTask];
    for (size_t i = 0; i < number; ++i) texts[i] = tokens_.bytes(ids_[first + i]);
    auto& [lattice, path] = searches_[worker];
    find_edges({texts, number}, lattice);
    for (size_t i = 0; i < number; ++i) {
      costs[first + i] =
          best_path(lattice.edges(i), texts[i].size(), Id(first + i), path).back().cost;
    }
  });
  return costs;
}

}  // namespace tokenry
