#include "encoder.hpp"

namespace tokenry {

void Encoder::encode(std::string_view text, bool parse_special, Buffer<Id>& ids) const {
  std::string storage;
  splitter.added.cut(
      text, parse_special,
      [&](std::string_view raw) { encode_prepared(splitter.normalizer.apply(raw, storage), ids); },
      [&](const AddedToken& token) { ids.push(token.id); });
}

void Encoder::encode_prepared(std::string_view text, Buffer<Id>& ids) const {
  std::shared_ptr<PieceTable> table = cache_.table();
  const Hasher hasher = cache_.hasher;
  PieceKey keys[Scanner::kCapacity];
  const PieceTable::Slot* homes[Scanner::kCapacity];

  Scanner scanner(splitter.rule, text);
  while (size_t count = scanner.advance()) {
    if (table->is_full()) table = cache_.table();
    for (size_t i = 0; i < count; ++i) {
      keys[i] = hasher.key(scanner.piece(i), scanner.end());
      homes[i] = table->home(hasher(keys[i]));
      __builtin_prefetch(homes[i]);
    }
    Id* out = ids.room(scanner.batch().size() + PieceTable::kOverrun);
    for (size_t i = 0; i < count; ++i) {
      if (homes[i]->holds(keys[i]) && homes[i]->inline_count()) [[likely]] {
        out = homes[i]->write_inline(out);
      } else {
        out = encode_uncommon(*table, homes[i], keys[i], scanner.piece(i), out);
      }
    }
    ids.end_at(out);
  }
}

[[gnu::noinline]] Id* Encoder::encode_uncommon(PieceTable& table, const PieceTable::Slot* home,
                                               PieceKey key, std::string_view piece,
                                               Id* out) const {
  if (Id* end = table.find(home, key, piece, out)) return end;
  Id* end = model.encode(piece, out);
  table.insert(home, key, piece, {out, end});
  return end;
}

}  // namespace tokenry
