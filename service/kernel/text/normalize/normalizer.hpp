// A list of normalizer steps. When offsets are not wanted, each run of steps that work character by
// character is replaced by one table, so BERT's five steps take a single pass.
#pragma once

#include "text/normalize/steps.hpp"

namespace tokenry {

class Normalizer {
 public:
  struct Storage {
    Buffer<char> buffers[2];
  };

  Normalizer() = default;
  explicit Normalizer(std::vector<StepPointer> steps);

  std::span<const StepPointer> steps() const { return steps_; }

  // The result is `text` itself, or lies in `storage` with kPadding bytes after it.
  std::string_view apply(std::string_view text, bool continues, Storage& storage) const;

  std::optional<Neighbours> across_cut(Neighbours around) const;
  bool depends_on_start() const;

 private:
  std::vector<StepPointer> steps_, quick_steps_;
};

}  // namespace tokenry
