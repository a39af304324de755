// How a finished BPE builds its tokens, which decides what pruning may remove.
#pragma once

#include "models/bpe/bpe.hpp"

namespace tokenry {

// For each token that merging its own bytes gives, the last of those merges. A vocabulary may list
// several ways to make a token, but encoding only ever uses that one.
std::vector<Merge> last_merges(const Bpe& model);

}  // namespace tokenry
