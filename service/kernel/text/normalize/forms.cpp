// The four Unicode normal forms. NFC and NFKC work on clusters that cannot affect each other, and
// rewrite only a cluster that might change, so most text is never copied.
#include "text/normalize/steps.hpp"

namespace tokenry {
namespace {

// A character "joins" when it may reorder or compose with what comes before it.
enum Flag : u8 {
  kNfcChanges = 1,
  kNfcJoins = 2,
  kNfkcChanges = 4,
  kNfkcJoins = 8,
  kCased = 16,
  kComposesFirst = 32,   // it, or its decomposition, may compose with what follows
  kComposesSecond = 64,  // it may compose with what comes before
};

constexpr char32_t kSyllable = 0xAC00, kLead = 0x1100, kVowel = 0x1161, kTrail = 0x11A7;
constexpr char32_t kLeads = 19, kVowels = 21, kTrails = 28, kSyllables = kLeads * kVowels * kTrails;

bool is_vowel(char32_t code) { return code - kVowel < kVowels; }
bool is_trail(char32_t code) { return code - (kTrail + 1) < kTrails - 1; }

class Tables {
 public:
  const CharacterMaps& maps = character_maps();
  Pages<u8> flags{kCodePoints};

  Tables() {
    constexpr u8 kJoins = kNfcJoins | kNfkcJoins;
    for (auto [pair, code] : maps.composed) {
      flags[pair >> 32] |= kComposesFirst;
      flags[u32(pair)] |= kJoins | kComposesSecond;
    }
    for (char32_t code = 0; code < kCodePoints; ++code) {
      if (order(code)) flags[code] |= kJoins;
      if (is_vowel(code) || is_trail(code)) flags[code] |= kJoins | kComposesSecond;
      if (code - kLead < kLeads || code - kSyllable < kSyllables) flags[code] |= kComposesFirst;
    }
    for (auto [code, parts] : maps.canonical) flag(code, Form::nfc, kNfcChanges, kNfcJoins);
    for (auto* map : {&maps.canonical, &maps.compatible}) {
      for (auto [code, parts] : *map) flag(code, Form::nfkc, kNfkcChanges, kNfkcJoins);
    }
    for (auto [code, parts] : maps.canonical) flags[code] |= kComposesFirst;
    for (auto [code, lower] : maps.lowercase) flags[code] |= kCased;
  }

  u8 order(char32_t code) const { return maps.combining_class[code]; }

  // Korean syllables stay whole in NFC and NFKC, which would only put them together again.
  void decompose(char32_t code, Form form, std::vector<Edit>& out) const {
    std::u32string_view parts(&code, 1);
    char32_t index = code - kSyllable;
    char32_t letters[] = {kLead + index / kTrails / kVowels, kVowel + index / kTrails % kVowels,
                          kTrail + index % kTrails};
    if (index < kSyllables && form >= Form::nfd) {
      parts = {letters, size_t(index % kTrails ? 3 : 2)};
    } else if (code >= 0x80 && form != Form::none) {
      bool is_compatible =
          (form == Form::nfkc || form == Form::nfkd) && maps.compatible.contains(code);
      const CharacterMaps::Map& map = is_compatible ? maps.compatible : maps.canonical;
      if (auto found = map.find(code); found != map.end()) parts = found->second;
    }
    for (size_t i = 0; i < parts.size(); ++i) out.push_back({parts[i], i > 0});
  }

  void reorder(std::span<Edit> edits) const {
    auto before = [&](Edit a, Edit b) { return order(a.code) < order(b.code); };
    for (auto run = edits.begin(); run != edits.end();) {
      auto end = std::find_if(run, edits.end(), [&](Edit edit) { return !order(edit.code); });
      if (!std::is_sorted(run, end, before)) std::stable_sort(run, end, before);
      run = end == edits.end() ? end : end + 1;
    }
  }

  void compose(std::vector<Edit>& edits) const {
    reorder(edits);
    size_t kept = 0;
    Edit* starter = nullptr;
    for (Edit edit : edits) {
      bool reaches = starter && (starter == &edits[kept - 1] ||
                                 order(edits[kept - 1].code) < order(edit.code));
      if (char32_t both = reaches ? composed(starter->code, edit.code) : 0) {
        *starter = {both, starter->growth + edit.growth - 1};
        continue;
      }
      if (!order(edit.code)) starter = &edits[kept];
      edits[kept++] = edit;
    }
    edits.resize(kept);
  }

  // Unicode's quick check: whether a joining character is sure to stay as it is after `previous`.
  bool stays_after(char32_t previous, char32_t code) const {
    if (flags[code] & kComposesSecond)
      return !order(previous) && !(flags[previous] & kComposesFirst);
    return order(previous) <= order(code);
  }

 private:
  char32_t composed(char32_t first, char32_t second) const {
    if (!(flags[second] & kComposesSecond)) return 0;
    if (first - kLead < kLeads && is_vowel(second)) {
      return kSyllable + ((first - kLead) * kVowels + second - kVowel) * kTrails;
    }
    char32_t syllable = first - kSyllable;
    if (syllable < kSyllables && syllable % kTrails == 0 && is_trail(second)) {
      return first + second - kTrail;
    }
    auto found = maps.composed.find(u64(first) << 32 | second);
    return found == maps.composed.end() ? 0 : found->second;
  }

  void flag(char32_t code, Form form, u8 changes, u8 joins) {
    std::vector<Edit> edits;
    decompose(code, form, edits);
    flags[code] |= flags[edits[0].code] & joins;
    compose(edits);
    if (edits.size() != 1 || edits[0].code != code) flags[code] |= changes;
  }
};

const Tables& tables() {
  static const Tables& built = *new Tables;  // never freed: threads may outlive `main`
  return built;
}

// Decomposes a cluster at a time, composes it again for NFC and NFKC, and aligns as `tokenizers`.
void align(Form form, Rewriter& out, Range range) {
  const Tables& known = tables();
  EditWriter writer(out, range.begin);
  std::vector<Edit> cluster, next;
  auto write_cluster = [&] {
    form >= Form::nfd ? known.reorder(cluster) : known.compose(cluster);
    for (Edit edit : cluster) writer.put(edit);
    cluster.clear();
  };
  for (size_t at = range.begin; at < range.end; next.clear()) {
    auto [code, length] = character_at(out.text, at);
    known.decompose(code, form, next);
    if (!(known.flags[next[0].code] & kNfcJoins)) write_cluster();
    cluster.insert(cluster.end(), next.begin(), next.end());
    at += length;
  }
  write_cluster();
}

class Decomposing final : public NormalizerStep {
 public:
  explicit Decomposing(Form form) : form_(form) {}

  void apply(Rewriter& out) const override { align(form_, out, {0, out.text.size()}); }
  bool is_per_character() const override { return true; }
  bool may_reorder(char32_t code) const override { return known_.order(code); }

  std::optional<Neighbours> across_cut(Neighbours around) const override {
    std::vector<Edit> before, after;
    known_.decompose(around.before, form_, before);
    known_.decompose(around.after, form_, after);
    if (may_reorder(before.back().code) || may_reorder(after[0].code)) return {};
    return Neighbours{before.back().code, after[0].code};
  }

 private:
  const Tables& known_ = tables();
  Form form_;
};

class Composing final : public NormalizerStep {
 public:
  Composing(Form form, bool lowercase, bool spans_clusters)
      : form_(form), spans_clusters_(spans_clusters) {
    if (form == Form::nfc) joins_ = kNfcJoins, changes_ = kNfcChanges;
    if (form == Form::nfkc) joins_ = kNfkcJoins, changes_ = kNfkcChanges;
    if (lowercase) changes_ |= kCased;
  }

  void apply(Rewriter& out) const override { rewrite_clusters(out); }

  std::optional<Neighbours> across_cut(Neighbours around) const override {
    u8 after = known_.flags[around.after];
    if ((known_.flags[around.before] | after) & (joins_ | changes_)) return {};
    return joins_ && after & kComposesFirst ? std::nullopt : std::optional(around);
  }

 private:
  void rewrite_clusters(Rewriter& out) const {
    const std::string_view text = out.text;
    const u8 *flags = known_.flags.begin(), watched = joins_ | changes_;
    std::vector<Edit> edits;
    std::string rewritten;
    size_t cluster = 0;
    char32_t previous = 0;
    for (size_t at = 0; at < text.size();) {
      if (!(changes_ & kCased)) {
        size_t start = at;
        while (at + 8 <= text.size() && !(load<u64>(&text[at]) & 0x8080808080808080)) at += 8;
        if (at != start) previous = text[cluster = at - 1];
        if (at == text.size()) break;
      }
      Character next = character_at(text, at);
      u8 found = flags[next.code];
      if (!(found & joins_)) cluster = at;
      at += next.length;
      char32_t before = std::exchange(previous, next.code);
      if (!(found & watched) || (!(found & changes_) && known_.stays_after(before, next.code)))
        continue;

      while (at < text.size() && flags[(next = character_at(text, at)).code] & joins_) {
        at += next.length;
      }
      if (out.is_recording() && !spans_clusters_) {
        align(form_, out, {cluster, at});
        continue;
      }
      std::string_view original = text.substr(cluster, at - cluster);
      rewrite(original, edits, rewritten);
      if (rewritten != original) out.replace({cluster, at}, rewritten);
    }
  }

  void rewrite(std::string_view cluster, std::vector<Edit>& edits, std::string& out) const {
    edits.clear();
    for (size_t at = 0; at < cluster.size();) {
      auto [code, length] = character_at(cluster, at);
      known_.decompose(code, form_, edits);
      at += length;
    }
    if (joins_ && edits.size() > 1) known_.compose(edits);
    out.clear();
    for (auto [code, growth] : edits) {
      bool lowers = changes_ & known_.flags[code] & kCased;
      for (char32_t part :
           lowers ? known_.maps.lowercase.at(code) : std::u32string_view(&code, 1)) {
        append_utf8(part, out);
      }
    }
  }

  const Tables& known_ = tables();
  Form form_;
  bool spans_clusters_;
  u8 joins_ = 0, changes_ = 0;
};

}  // namespace

StepPointer normal_form(Form form) {
  if (form >= Form::nfd) return std::make_shared<Decomposing>(form);
  return std::make_shared<Composing>(form, false, false);
}

StepPointer normalize_clusters(Form form, bool lowercase) {
  if (form >= Form::nfd) throw std::invalid_argument("clusters are normalized to NFC or NFKC");
  return std::make_shared<Composing>(form, lowercase, true);
}

}  // namespace tokenry
