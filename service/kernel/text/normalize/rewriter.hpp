// What a normalizer step writes to. It copies nothing until something changes, and on request it
// records where each change came from, so that offsets can be traced back to the text as sent.
#pragma once

#include <string>
#include <vector>

#include "unicode/unicode.hpp"

namespace tokenry {

struct Range {
  size_t begin, end;
};

// Output bytes that are not a plain copy of the input.
struct Change {
  u32 begin, end;                // in the output
  u32 origin_begin, origin_end;  // the input bytes that they stand for
  u32 resume;                    // where in the input the copy goes on
};

class Rewriter {
 public:
  // `continues` says that the text is a later part of a longer one, so it gets no prefix.
  Rewriter(std::string_view text, bool continues, Buffer<char>& out, std::vector<Change>* changes)
      : text(text), continues(continues), out_(out), changes_(changes) {
    out.clear();
  }

  const std::string_view text;
  const bool continues;
  bool is_recording() const { return changes_; }

  // Ranges must come in order.
  void replace(Range range, std::string_view with, Range origin) {
    out_.append(text.substr(done_, range.begin - done_));
    if (changes_) {
      changes_->push_back({u32(out_.size()), u32(out_.size() + with.size()), u32(origin.begin),
                           u32(origin.end), u32(range.end)});
    }
    out_.append(with);
    done_ = range.end;
    is_changed_ = true;
  }
  void replace(Range range, std::string_view with) { replace(range, with, range); }

  // For a step that writes all of its output itself, and records nothing.
  Buffer<char>& take_over() {
    done_ = text.size();
    is_changed_ = true;
    return out_;
  }

  std::string_view finish() {
    if (!is_changed_) return text;
    out_.append(text.substr(done_));
    return out_.padded();
  }

 private:
  Buffer<char>& out_;
  std::vector<Change>* changes_;
  size_t done_ = 0;
  bool is_changed_ = false;
};

// How `tokenizers` aligns output with input. An output character with `growth` 1 is inserted, and
// takes the offsets of the input character before it. With 0 it replaces the next input character,
// and with -n it also removes the n after that one.
struct Edit {
  char32_t code;
  int growth;
};

class EditWriter {
 public:
  explicit EditWriter(Rewriter& out, size_t start = 0) : out_(out), at_(start) {}

  void put(Edit edit) {
    std::string_view text = out_.text;
    size_t start = at_;
    Range origin = last_;
    for (int taken = 0; taken <= -edit.growth && at_ < text.size(); ++taken) {
      last_ = {at_, at_ + character_at(text, at_).length};
      at_ = last_.end;
      if (!taken) origin = last_;
    }
    char bytes[4];
    std::string_view spelled(bytes, write_utf8(edit.code, bytes));
    if (spelled != text.substr(start, at_ - start)) out_.replace({start, at_}, spelled, origin);
  }

  // Drops the input that no edit took.
  void finish() {
    if (at_ < out_.text.size()) out_.replace({at_, out_.text.size()}, "");
  }

 private:
  Rewriter& out_;
  size_t at_;
  Range last_{0, 0};
};

}  // namespace tokenry
