// The attributes that a decoder keeps up, in the first cells of each record. Their values are small
// numbers, and are part of the model format. In a blank record all are 0.
#pragma once

#include "dynfeat/features/parts.hpp"

namespace dynfeat::detail {

// Those that the parser reads most come last, next to the word's tags.
enum DecoderCell : u8 {
  kDecided,  // one more than the word's label

  kDirection = 6,
  kLeftCount,
  kRightCount,
  kRightSet,
  kCommas,
  kDistance,
  kAhead,
  kMarker,
  kLeftSet,
  kDeprel,
  kDecoderCells,

  // The tokeniser has records of its own.
  kSpace = 1,
  kFirstCue,
  kFirstLatticeCell = 8,
};

struct DecoderAttribute {
  static constexpr u32 kByLabel = 0;  // it has a value for each label, and 0

  std::string_view name;
  Part first, last;  // the parts that have it
  DecoderCell cell;
  u32 values;

  [[nodiscard]] constexpr bool serves(Part part) const { return first <= part && part <= last; }
};

inline constexpr auto kDecoderAttributes = std::to_array<DecoderAttribute>({
    {"boundaries", Part::boundaries, Part::boundaries, kDecided, DecoderAttribute::kByLabel},
    {"space", Part::boundaries, Part::boundaries, kSpace, 4},
    {"ahead", Part::upos, Part::feats, kAhead, 16},
    {"ahead", Part::moves, Part::relations, kAhead, 1024},
    {"distance", Part::moves, Part::relations, kDistance, 8},
    {"commas", Part::moves, Part::relations, kCommas, 4},
    {"lcount", Part::moves, Part::relations, kLeftCount, 5},
    {"rcount", Part::moves, Part::relations, kRightCount, 5},
    {"lset", Part::moves, Part::relations, kLeftSet, 1024},
    {"rset", Part::moves, Part::relations, kRightSet, 1024},
    {"marker", Part::moves, Part::relations, kMarker, 512},
    {"deprel", Part::moves, Part::relations, kDeprel, DecoderAttribute::kByLabel},
    {"ner", Part::ner, Part::ner, kDecided, DecoderAttribute::kByLabel},
    // Stored templates may name it. It has one value, since a label takes one decision.
    {"path", Part::boundaries, Part::ner, kDecided, 1},
});

}  // namespace dynfeat::detail
