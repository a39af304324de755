#include "models/unigram/lattice.hpp"

namespace tokenry {

size_t Lattice::add(std::string_view text, size_t starts) {
  u32 index = u32(positions_.size()), at = 0;
  text_edges_.push_back(index);
  Position* position = positions_.room(text.size() + 1);
  auto read = [&] {
    auto [code, length] = character_at(text, at);
    *position++ = {code, std::exchange(at, at + length), 0};
  };
  Walk* walk = walks_.room(starts);
  while (at < starts) {
    walk++->start = index++;
    read();
  }
  size_t next = at;
  while (at < text.size()) read();
  *position++ = {kStop, at, 0};
  positions_.end_at(position);
  walks_.end_at(walk);
  return next;
}

void Lattice::find(const Trie& trie) {
  Position* positions = positions_.items().data();
  std::span<Walk> walks = walks_.items();
  for (Walk& walk : walks) walk.hash = trie.root().hash, walk.slot = trie.root().slot;
  for (u32 depth = 0; !walks.empty(); ++depth) {
    for (Walk& walk : walks) {
      trie.prefetch(walk.hash = Trie::extend(walk.hash, positions[walk.start + depth].code));
    }
    Edge* edge = found_.room(walks.size());
    size_t kept = 0;
    for (auto [hash, slot, start] : walks) {
      Trie::Node child = trie.child(hash, slot, positions[start + depth].code);
      bool is_edge = (child.id != kNoId) | (depth == 0);
      *edge = {start, start + depth + 1, child.id};
      edge += is_edge;
      positions[start].edges += is_edge;
      walks[kept] = {hash, child.slot, start};
      kept += child.has_children & (positions[start + depth + 1].code != kStop);
    }
    found_.end_at(edge);
    walks = walks.first(kept);
  }
  sort_edges();
}

// A counting sort.
void Lattice::sort_edges() {
  std::span<Position> positions = positions_.items();
  u32 total = 0;
  for (Position& position : positions) total += std::exchange(position.edges, total);
  for (u32& first : text_edges_) first = positions[first].edges;
  text_edges_.push_back(total);
  Edge* edges = edges_.room(total);
  for (auto [begin, end, id] : found_.items()) {
    edges[positions[begin].edges++] = {positions[begin].offset, positions[end].offset, id};
  }
  edges_.end_at(edges + total);
}

void Lattice::clear() {
  positions_.clear();
  walks_.clear();
  found_.clear();
  edges_.clear();
  text_edges_.clear();
}

}  // namespace tokenry
