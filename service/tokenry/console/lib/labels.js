// What the pages call the API's fields. A form's own label takes precedence within that form.

const LABELS = {
  add_bos: "Add BOS",
  add_eos: "Add EOS",
  base: "Base vocabulary",
  bos_token: "BOS token",
  byte_fallback: "Byte fallback",
  deduplicate: "Count identical documents once",
  "digit_groups/from": "Count digit groups from the",
  "digit_groups/size": "Digits in a group",
  document_per: "In plain text, a document is",
  end_of_word: "Mark word ends",
  eos_token: "EOS token",
  expires_at: "Expires",
  field: "Column or key of the text",
  global_merges: "Merges before parity begins",
  max_glitch_candidates: "Most glitch candidates",
  marks_in_words: "Keep combining marks in words",
  max_merges: "Most merges",
  max_token_bytes: "Longest token, in bytes",
  max_tokens: "Most tokens",
  min_coverage: "Least coverage",
  min_pair_count: "Least pair count",
  pack_to: "Pack into rows of",
  parse_special: "Read special tokens",
  prune_to: "Prune to size",
  superword_max_words: "Most words in a superword",
  superwords_from: "Superwords from size",
  transformers_ids: "Give the ids of transformers 5",
  vocab_size: "Target size",
};

export function labelOf(name) {
  const words = name.replaceAll(/[_/]/g, " ");
  return Object.hasOwn(LABELS, name) ? LABELS[name] : words[0].toUpperCase() + words.slice(1);
}
