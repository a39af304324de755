// The tokens that one merge finds on one side of its places. They are summed by token, so that the
// index of pairs is touched once for each pair and not for each place.
#pragma once

#include <vector>

#include "base/memory.hpp"

namespace tokenry {

class NeighbourCounts {
 public:
  struct Tally {
    u64 count;
    u32* next;  // where the new pair's next position goes, unless that is too rare for a list
    u32 size;
    u32 offset;  // in that list: the number of positions that earlier threads found
  };

  // Makes room for a merge with so many places.
  void start(size_t vocabulary_size, size_t places) {
    tallies_.resize(vocabulary_size + 1);
    sightings_.room(places);
  }

  // kNoId, for the edge of a piece, is passed over. It goes to a spare tally, to save a branch.
  void add(Id neighbour, u32 position, u64 weight) {
    bool is_token = neighbour != kNoId;
    count(std::min(neighbour, Id(tallies_.size() - 1)), weight * is_token, is_token);
    Sighting* end = std::to_address(sightings_.items().end());
    *end = {neighbour, position};
    sightings_.end_at(end + is_token);
  }

  std::span<const Id> ids() const { return ids_.items(); }
  Tally& tally(Id neighbour) { return tallies_[neighbour]; }

  // Takes in the tallies of a thread whose positions come after all that these have counted.
  void add_up(NeighbourCounts& later) {
    for (Id id : later.ids()) {
      Tally& part = later.tallies_[id];
      part.offset = tallies_[id].size;
      count(id, part.count, part.size);
    }
  }

  // Points into the lists of the one that added these up.
  void follow(const NeighbourCounts& all) {
    for (Id id : ids()) {
      if (u32* list = all.tallies_[id].next) tallies_[id].next = list + tallies_[id].offset;
    }
  }

  // This leaves every tally zero, for the next merge.
  void write_positions() {
    for (auto [neighbour, position] : sightings_.items()) {
      if (u32*& next = tallies_[neighbour].next) *next++ = position;
    }
    for (Id id : ids()) tallies_[id] = {};
    sightings_.clear();
    ids_.clear();
  }

 private:
  struct Sighting {
    Id neighbour;
    u32 position;  // of the new pair
  };

  void count(Id neighbour, u64 weight, u32 places) {
    Tally& tally = tallies_[neighbour];
    Id* end = ids_.room(1);
    *end = neighbour;
    ids_.end_at(end + (!tally.size & (places != 0)));
    tally.size += places;
    tally.count += weight;
  }

  Buffer<Sighting> sightings_;
  std::vector<Tally> tallies_;  // by id
  Buffer<Id> ids_;              // of those that are not zero
};

}  // namespace tokenry
