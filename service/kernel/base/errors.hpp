// What the kernel refuses. Python turns each into a message for the user.
#pragma once

#include <stdexcept>
#include <string>

namespace tokenry {

struct MissingByte : std::runtime_error {
  explicit MissingByte(unsigned byte) : runtime_error(std::to_string(byte)) {}
};

struct LoneSurrogate : std::runtime_error {
  explicit LoneSurrogate(unsigned code) : runtime_error(std::to_string(code)) {}
};

struct UnknownId : std::runtime_error {
  explicit UnknownId(std::size_t position) : runtime_error(std::to_string(position)) {}
};

// The text keeps almost matching something very long in the vocabulary, in quadratic time.
struct SearchTooLong : std::runtime_error {
  SearchTooLong() : runtime_error("a search is too long") {}
};

struct OverBudget : std::runtime_error {
  OverBudget() : runtime_error("over the memory budget") {}
};

// See allowance.hpp.
struct OutOfWork : std::runtime_error {
  OutOfWork() : runtime_error("past this thread's allowance") {}
};

// Something that may be valid, but that the kernel cannot run exactly. The message names it.
struct Unsupported : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

}  // namespace tokenry
