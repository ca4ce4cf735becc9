// From a template's cells to its row, for the rectified readout. A small template has a row for
// every combination of values, and a large one is hashed. The arithmetic is part of the model
// format.
#pragma once

#include <algorithm>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/byte_writer.hpp"
#include "dynfeat/base/memory.hpp"
#include "dynfeat/cascade/probes.hpp"
#include "dynfeat/simd/operands.hpp"

namespace dynfeat::detail {

class RowIndex {
 public:
  static constexpr u32 kLargestLimit = 32767, kMostRows = 1U << 24;

  struct Block {
    // For each probe. Every value from its limit on, and so every unknown one, counts as the limit.
    std::vector<u32> limits;
    u32 hash_bits = 0;  // none for a block that is not hashed

    [[nodiscard]] u64 rows() const {
      u64 product = 1;
      for (const u32 limit : limits) product = (std::min)(product * (limit + 1), u64{1} << 32);
      return hash_bits != 0 ? u64{1} << hash_bits : product;
    }

    [[nodiscard]] i16 multiplier(size_t probe) const {
      constexpr std::array<i16, kMaxProbes> kOdd{25033, -30211, 19477, -21739,
                                                 28657, -17389, 32003, -26951};
      u32 stride = 1;
      for (size_t i = 0; i < probe; ++i) stride *= limits[i] + 1;
      return hash_bits != 0 ? kOdd[probe] : static_cast<i16>(stride);
    }

    [[nodiscard]] u32 mixer() const { return hash_bits != 0 ? 0x9E3779B1 : 1; }
    [[nodiscard]] u32 shift() const { return (32 - hash_bits) % 32; }
  };

  RowIndex(std::vector<Block> blocks, std::vector<Probes> templates)
      : blocks_(std::move(blocks)), templates_(std::move(templates)) {
    for (size_t first = 0; first < blocks_.size(); first += kStageTemplates) add_stage(first);
  }

  RowIndex(ByteReader& in, const std::vector<Probes>& templates)
      : RowIndex(read_blocks(in, templates), templates) {}

  void write(ByteWriter& out) const {
    for (const Block& block : blocks_) {
      out.write(block.hash_bits);
      for (const u32 limit : block.limits) out.write(limit);
    }
  }

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] const std::vector<StageKeys>& stages() const { return stages_; }
  // How many of a decision's first anchors include all that it reads.
  [[nodiscard]] u32 anchors() const { return anchors_; }
  // The first is zeros, for the last stage's spare places.
  [[nodiscard]] u32 rows() const { return rows_; }
  [[nodiscard]] u32 first_row(size_t number) const {
    return stages_[number / kStageTemplates].first_rows[number % kStageTemplates];
  }

  // What the vector code finds for a whole stage.
  [[nodiscard]] u32 row(size_t number, Inputs inputs) const {
    const Block& block = blocks_[number];
    u32 key = 0;
    for (size_t i = 0; const Probe& probe : templates_[number]) {
      const u32 value = (std::min)(u32{*inputs.at(probe.anchor, probe.cell)}, block.limits[i]);
      key += value * static_cast<u32>(block.multiplier(i++));
    }
    return first_row(number) + (key * block.mixer() >> block.shift());
  }

 private:
  static std::vector<Block> read_blocks(ByteReader& in, const std::vector<Probes>& templates) {
    in.version_up_to(1);
    std::vector<Block> blocks;
    u64 rows = 1;
    for (const Probes& probes : templates) {
      Block& block = blocks.emplace_back();
      block.hash_bits = in.between(0, 24, "too many rows");
      while (block.limits.size() < probes.size())
        block.limits.push_back(in.between(1, kLargestLimit, "an impossible limit"));
      in.require((rows += block.rows()) <= kMostRows &&
                     (block.hash_bits != 0 || block.rows() <= kLargestLimit + 1),
                 "too many rows");
    }
    return blocks;
  }

  void add_stage(size_t first) {
    StageKeys& stage = stages_.emplace_back();
    std::vector<std::vector<std::pair<Probe, size_t>>> wanted;  // by terms: each cell, and its lane
    for (size_t t = 0; t < kStageTemplates && first + t < blocks_.size(); ++t) {
      const Block& block = blocks_[first + t];
      stage.mixers[t] = block.mixer();
      stage.shifts[t] = block.shift();
      stage.first_rows[t] = std::exchange(rows_, rows_ + static_cast<u32>(block.rows()));
      for (size_t i = 0; i < block.limits.size(); ++i) {
        grow(stage.terms, i / 2 + 1);
        grow(wanted, i / 2 + 1);
        stage.terms[i / 2].limits[2 * t + i % 2] = static_cast<u16>(block.limits[i]);
        stage.terms[i / 2].multipliers[2 * t + i % 2] = block.multiplier(i);
        anchors_ = (std::max)(anchors_, templates_[first + t][i].anchor + 1);
        wanted[i / 2].emplace_back(templates_[first + t][i], 2 * t + i % 2);
      }
    }
    for (size_t i = 0; i < wanted.size(); ++i) stage.terms[i].steps = steps_for(wanted[i]);
  }

  static std::vector<KeyStep> steps_for(std::vector<std::pair<Probe, size_t>> wanted) {
    std::ranges::sort(wanted, {},
                      [](const auto& one) { return std::pair(one.first.anchor, one.first.cell); });
    std::vector<KeyStep> steps;
    for (const auto& [probe, lane] : wanted) {
      // A record starts on a cache line, and no step reads two lines.
      const i32 first = (std::min)(probe.cell, (probe.cell & ~31) + 24);
      if (steps.empty() || steps.back().anchor != probe.anchor ||
          probe.cell >= steps.back().cell + 8)
        steps.emplace_back(KeyStep{{}, probe.anchor, first}).picks.fill(128);
      steps.back().picks[2 * lane] = static_cast<u8>(2 * (probe.cell - steps.back().cell));
      steps.back().picks[2 * lane + 1] = static_cast<u8>(steps.back().picks[2 * lane] + 1);
    }
    return steps;
  }

  std::vector<Block> blocks_;
  std::vector<Probes> templates_;
  std::vector<StageKeys> stages_;
  u32 rows_ = 1, anchors_ = 0;
};

}  // namespace dynfeat::detail
