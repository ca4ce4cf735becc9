// The paper's readout. A row has a weight for each label, so a prefix is its own scores. Each
// template is a stage, and its rows are in an exact table.
#pragma once

#include <cmath>

#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/table_writer.hpp"
#include "dynfeat/cascade/board.hpp"
#include "dynfeat/cascade/probes.hpp"

namespace dynfeat::detail {

class LinearWeights {
 public:
  static constexpr u32 kMostScores = 252;

  // One template's features, and a weight for each label of each.
  struct Block {
    std::vector<u32> keys;
    std::vector<i8> weights;
  };

  // The weights, zeros, and last the key. A row never straddles more cache lines than it must.
  static constexpr size_t row_width(size_t scores) {
    const size_t bytes = scores + sizeof(u32);
    return bytes <= kCacheLine ? std::bit_ceil(bytes) : round_up(bytes, kCacheLine);
  }

  // Part of the model format.
  static u32 key(const Probes& probes, Inputs inputs) {
    u32 sum = 0;
    for (size_t i = 0; i < probes.size(); ++i)
      sum += *inputs.at(probes[i].anchor, probes[i].cell) * multiplier(i);
    return sum;
  }

  LinearWeights(ByteReader in, std::vector<Probes> templates) : templates_(std::move(templates)) {
    in.version_up_to(1);
    scores_ = in.between(1, kMostScores, "an impossible number of labels");
    for (size_t i = 0; i < templates_.size(); ++i) {
      const float unit = units_.emplace_back(in.read<float>());
      in.require(std::isfinite(unit) && unit > 0, "an impossible scale");
      tables_.emplace_back(in, narrow(row_width()));
    }
  }

  static Section write(size_t scores, std::span<const float> units, std::span<const Block> blocks) {
    const size_t width = row_width(scores);
    ByteWriter out;
    out.write(narrow(scores));
    for (size_t number = 0; const Block& block : blocks) {
      std::vector<u64> keys(block.keys.size());
      std::ranges::transform(block.keys, keys.begin(), spread);
      out.write(units[number++]);
      TableWriter(keys).write(out, width, [&](size_t i, char* row) {
        std::memcpy(row, &block.weights[i * scores], scores);
        std::memcpy(row + width - sizeof(u32), &block.keys[i], sizeof(u32));
      });
    }
    return std::move(out).section();
  }

  [[nodiscard]] size_t scores() const { return scores_; }
  [[nodiscard]] size_t row_width() const { return row_width(scores_); }
  [[nodiscard]] size_t stages() const { return templates_.size(); }
  [[nodiscard]] static size_t templates_within(size_t stages) { return stages; }
  // The lead that stands for a log-odds of 1. Early stages have small ones, so that they can be
  // sure with small weights, which later templates can still outweigh.
  [[nodiscard]] float unit(size_t stage) const { return units_[stage]; }

  // Zeros for a feature that training never saw.
  [[nodiscard]] const i8* row(size_t number, Inputs inputs) const {
    const u32 own = key(templates_[number], inputs);
    return checked(tables_[number].candidate(spread(own), kZeros.data()), own, row_width());
  }

  static constexpr i16 kLargestSum = 32767;
  [[nodiscard]] i32 score(size_t /*stage*/, const i16* prefix, u32 label) const {
    return prefix[label] + (label == favoured_ ? favour_ : 0);
  }

  // Calls visit(key, weights).
  template <class Visit>
  void each_row(size_t number, const Visit& visit) const {
    for (u32 slot = 0; slot < tables_[number].slots(); ++slot) {
      const char* found = tables_[number].row(slot);
      if (!std::equal(found, found + scores_, kZeros.data()))
        visit(load<u32>(found + row_width() - sizeof(u32)), reinterpret_cast<const i8*>(found));
    }
  }

  // Adds to one label's log-odds.
  void favour(u32 label, double amount) {
    favoured_ = label;
    favour_ = static_cast<i16>(std::clamp(amount * static_cast<double>(units_.back()), -1e3, 1e3));
  }

  // The steps of the cascade's round, each for a cohort.
  template <class Simd, class Width>
  class Round;

  // Calls use(round), with the common widths as constants.
  template <class Simd, class Use>
  DYNFEAT_INLINE void with_round(Board& board, const Use& use) const {
    grow(board.prefixes, Board::kSlots * row_width());
    grow(board.lookups, Board::kSlots);
    if (row_width() == 8)
      return use(Round<Simd, std::integral_constant<size_t, 8>>{*this, board, {}});
    if (row_width() == 32)
      return use(Round<Simd, std::integral_constant<size_t, 32>>{*this, board, {}});
    use(Round<Simd, size_t>{*this, board, row_width()});
  }

 private:
  // With 128 int8 weights, a candidate's score stays above -17,500, and that of any other lane,
  // which starts here, stays far enough below its rivals. So masking costs nothing.
  static constexpr i16 kIllegal = -32768;
  alignas(kCacheLine) static constexpr std::array<char, kMostScores + sizeof(u32)> kZeros{};

  static constexpr u32 multiplier(size_t probe) {
    constexpr std::array<u32, kMaxProbes> kOdd{0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35, 0x27D4EB2F,
                                               0x165667B1, 0xD3A2646D, 0xFD7046C5, 0xB55A4F09};
    return kOdd[probe];
  }

  static constexpr u64 spread(u32 key) { return (key ^ key >> 15) * kOddC; }

  DYNFEAT_INLINE static const i8* checked(const char* row, u32 key, size_t width) {
    return reinterpret_cast<const i8*>(
        if_equal(load<u32>(row + width - sizeof key), key, row, kZeros.data()));
  }

  std::vector<Probes> templates_;
  std::vector<PerfectTable> tables_;
  std::vector<float> units_;
  u32 scores_ = 0, favoured_ = 0;
  i16 favour_ = 0;
};

template <class Simd, class Width>
class LinearWeights::Round {
 public:
  const LinearWeights& weights;
  Board& board;
  Width width;

  // A row is two reads away: its bucket, and then itself.
  DYNFEAT_INLINE void compute_keys(u32 stage, Board::Slots slots) const {
    const Probes& probes = weights.templates_[stage];
    const PerfectTable table = weights.tables_[stage];
    for (const u32 slot : slots) {
      const u32 own = key(probes, board.inputs(slot));
      board.lookups[slot] = {own, table.bucket(spread(own))};
      prefetch(board.lookups[slot].second);
    }
    if (stage == 0) start(slots);
  }

  DYNFEAT_INLINE void find_rows(u32 stage, Board::Slots slots) const {
    const PerfectTable table = weights.tables_[stage];
    for (const u32 slot : slots) {
      auto& [own, place] = board.lookups[slot];
      place = table.candidate(spread(narrow(own)), place, kZeros.data());
      for (size_t at = 0; at < width; at += kCacheLine) prefetch(place + at);
    }
  }

  DYNFEAT_INLINE void add_and_test(u32 /*stage*/, Board::Slots slots, i32 margin) const {
    for (const u32 slot : slots) {
      const auto [own, place] = board.lookups[slot];
      Simd::add(prefix(slot), checked(place, narrow(own), width), width);
      board.stops[slot] = 0;
    }
    if (margin == kNeverStop) return;
    const auto least = static_cast<i16>((std::min)(margin, 32767));
    for (const u32 slot : slots)
      board.stops[slot] = Simd::leads(prefix(slot), width, least) ? 1 : 0;
  }

  DYNFEAT_INLINE void answer(Board::Slots settled) const {
    for (const u32 slot : settled) {
      Decision& decision = board.decisions[slot];
      const u32 best = Simd::best(prefix(slot), width);
      // Only damaged weights can lift another lane so far.
      decision.label = prefix(slot)[best] > -16000 ? best : decision.candidates[0];
    }
  }

 private:
  [[nodiscard]] DYNFEAT_INLINE i16* prefix(u32 slot) const { return &board.prefixes[slot * width]; }

  DYNFEAT_INLINE void start(Board::Slots slots) const {
    for (const u32 slot : slots) {
      i16* const scores = prefix(slot);
      const Candidates candidates = board.decisions[slot].candidates;
      std::fill_n(scores, size_t{width}, kIllegal);
      for (const u32* label = candidates.begin(); label < candidates.end(); label += 4)
        scores[label[0]] = scores[label[1]] = scores[label[2]] = scores[label[3]] = 0;
      if (weights.favour_ != 0 && scores[weights.favoured_] == 0)
        scores[weights.favoured_] = weights.favour_;
    }
  }
};

}  // namespace dynfeat::detail
