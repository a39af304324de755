const REASONS = {
  vocab_size: "the vocabulary reached its target size",
  max_merges: "it made as many merges as were asked for",
  prune_to: "it was pruned to its target size",
  min_pair_count: "nothing that is left occurs often enough",
};

export const stopReason = (code) => REASONS[code] ?? code;
