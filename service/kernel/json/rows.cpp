#include "json/rows.hpp"

#include "json/ids.hpp"

namespace tokenry {
namespace {

// Most cells have 8 to 64 bytes. Two copies that overlap take less time than a call to memcpy.
template <size_t kSize>
void copy_ends(std::string_view text, char* out) {
  std::memcpy(out, text.data(), kSize);
  std::memcpy(out + text.size() - kSize, text.data() + text.size() - kSize, kSize);
}

char* write_verbatim(std::string_view text, char* out) {
  if (text.size() > 64) {
    std::memcpy(out, text.data(), text.size());
  } else if (text.size() >= 32) {
    copy_ends<32>(text, out);
  } else if (text.size() >= 16) {
    copy_ends<16>(text, out);
  } else if (text.size() >= 4) {
    text.size() >= 8 ? copy_ends<8>(text, out) : copy_ends<4>(text, out);
  } else {
    for (size_t i = 0; i < text.size(); ++i) out[i] = text[i];
  }
  return out + text.size();
}

char* write_string(std::string_view text, char* out) {
  constexpr std::string_view kEscaped = "\n\"\\\t\r\b\f", kLetters = "n\"\\trbf";
  *out++ = '"';
  for (char byte : text) {
    if (u8(byte) >= ' ' && byte != '"' && byte != '\\') [[likely]] {
      *out++ = byte;
    } else if (size_t index = kEscaped.find(byte); index != kEscaped.npos) {
      *out++ = '\\';
      *out++ = kLetters[index];
    } else {
      out = write_verbatim(byte < 0x10 ? "\\u000" : "\\u001", out);
      *out++ = "0123456789abcdef"[byte & 0xF];
    }
  }
  *out++ = '"';
  return out;
}

struct CellWriter {
  Buffer<char>& json;
  size_t row;

  char* operator()(std::string_view same) { return write_verbatim(same, json.room(same.size())); }
  char* operator()(const std::vector<std::string_view>& each) { return (*this)(each[row]); }
  char* operator()(std::span<const u32> numbers) {
    return write_with_comma(numbers[row], json.room(kLongestWithComma)) - 1;
  }
  char* operator()(const Excerpts& excerpts) {
    size_t start = excerpts.starts[row], end = std::max(start, size_t(excerpts.ends[row]));
    std::string_view text = excerpts.text.substr(start, end - start);
    return write_string(text, json.room(sizeof "\\u0000" * text.size() + 2));
  }
};

}  // namespace

void write_rows(std::span<const Column> columns, size_t count, Buffer<char>& json) {
  constexpr size_t kUsualRow = 80;
  json.room(kUsualRow * count);
  for (size_t row = 0; row < count; ++row) {
    if (row) json.push(',');
    for (const Column& column : columns) json.end_at(std::visit(CellWriter{json, row}, column));
  }
}

}  // namespace tokenry
