// What the vector primitives work on.
#pragma once

#include <array>
#include <vector>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

// A rectified stage has so many templates, and each of its rows fills one cache line.
inline constexpr size_t kStageTemplates = 8, kRectifiedWidth = 64;

// For 64 bytes of text, a bit for each that is of a kind.
struct ByteKinds {
  u64 letters = 0, spaces = 0, stops = 0;  // ASCII letters; spaces and line feeds; . , ; and :
};

// A number for each template of a stage.
struct alignas(32) ByTemplate : std::array<u32, kStageTemplates> {};

// From eight cells of one record, a step picks those that a stage's templates read. Each template
// has two lanes, and a pick of 128 leaves its lane as it is.
struct alignas(32) KeyStep {
  std::array<u8, 4 * kStageTemplates> picks;  // bytes
  u32 anchor;
  i32 cell;  // the first of the eight, from the start of the anchor's record
};

// Up to two cells for each template. They are lowered to their limits, multiplied, and added to its
// key.
struct alignas(32) KeyTerms {
  std::array<u16, 2 * kStageTemplates> limits{};
  std::array<i16, 2 * kStageTemplates> multipliers{};
  std::vector<KeyStep> steps;
};

// A template's row is first_row + (key * mixer >> shift), in 32 bits.
struct StageKeys {
  ByTemplate mixers{}, shifts{}, first_rows{};
  std::vector<KeyTerms> terms;
};

// The records of 16-bit cells that templates read, and the positions that one decision is about.
struct Inputs {
  const u16* cells;
  size_t cells_a_record;
  const u32* anchors;

  [[nodiscard]] DYNFEAT_INLINE const u16* at(u32 anchor, i32 cell) const {
    return cells + anchors[anchor] * cells_a_record + cell;
  }
};

// For each of some decisions, where its anchors' records start among the cells.
template <size_t Count>
using RecordStarts = std::array<const u32*, Count>;

// The labels that a decision chooses among. They follow their number in memory, and the first is
// repeated after them up to a multiple of four.
class Candidates {
 public:
  static constexpr u32 kIndexBits = 10, kMost = 1U << kIndexBits;

  Candidates() = default;
  explicit Candidates(const u32* stored) : stored_(stored) {}

  // Adds a set to `store`, and returns where it starts.
  template <class Labels>
  static u32 append(const Labels& labels, std::vector<u32>& store) {
    const u32 start = narrow(store.size());
    store.push_back(0);
    for (const u32 label : labels) store.push_back(label);
    finish(store, start);
    return start;
  }

  // For a set whose labels have been pushed after a place for their number.
  static void finish(std::vector<u32>& store, size_t start = 0) {
    const size_t count = store.size() - start - 1 < kMost ? store.size() - start - 1 : kMost;
    store.resize(start + 1 + count);
    store[start] = narrow(count);
    while ((store.size() - start - 1) % 4 != 0) store.push_back(store[start + 1]);
  }

  explicit operator bool() const { return stored_ != nullptr; }
  [[nodiscard]] DYNFEAT_INLINE u32 size() const { return *stored_; }
  [[nodiscard]] DYNFEAT_INLINE const u32* begin() const { return stored_ + 1; }
  [[nodiscard]] const u32* end() const { return begin() + size(); }
  DYNFEAT_INLINE u32 operator[](size_t i) const { return begin()[i]; }

 private:
  const u32* stored_ = nullptr;
};

// One stage's readout: a row of weights and a bias for each score. Within these limits, four
// products fit in 16 bits, and a score and a candidate's index fit in 32 together.
struct Readout {
  static constexpr i32 kLargestWeight = 63, kLargestBias = 1 << 19;
  const i8* rows;
  const i32* biases;
};

// The best two scores of some candidates. Each is shifted up, with its candidate's index counted
// down in the bits below, so that the first of equals wins.
struct Leaders {
  i32 best, second;

  [[nodiscard]] DYNFEAT_INLINE u32 index() const {
    return ~static_cast<u32>(best) % Candidates::kMost;
  }
  [[nodiscard]] DYNFEAT_INLINE i32 lead() const {
    return (best >> Candidates::kIndexBits) - (second >> Candidates::kIndexBits);
  }
};

}  // namespace dynfeat::detail
