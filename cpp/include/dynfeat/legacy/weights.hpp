// This folder evaluates the parts that formats 1 and 2 stored, plainly and with the same answers.
// Their lexicons and folded rows changed no answer, so they are not read.
//
// The weights are linear. The first templates have exact tables. The others have direct blocks, and
// their margin is tested after every eighth.
#pragma once

#include <cmath>

#include "dynfeat/base/perfect_table.hpp"

namespace dynfeat::detail::legacy {

class Weights {
 public:
  static constexpr u32 kMostLanes = 1022, kGroup = 8;

  // Version 1 has only exact tables.
  explicit Weights(const OwnedSections& sections) {
    ByteReader in = sections["weights"];
    const u32 version = in.version_up_to(2);
    scale = in.read<float>();
    in.require(std::isfinite(scale) && scale > 0, "an impossible scale");
    lanes = in.between(1, kMostLanes, "an impossible number of labels");
    // A row ends in a fingerprint of its key.
    width_ = lanes + 2 <= 8    ? 8
             : lanes + 2 <= 64 ? std::bit_ceil(lanes + 2)
                               : narrow(round_up(lanes + 2, 64));
    exact = in.between(version == 1 ? 1 : 0, 128, "an impossible number of templates");
    while (tables_.size() < exact) tables_.emplace_back(in, width_);
    if (version > 1) read_direct(in);
    if (sections.has("added")) read_added(sections["added"]);
  }

  float scale;  // the score that a weight of 1 stands for
  u32 lanes, exact;

  [[nodiscard]] size_t templates() const { return tables_.size() + blocks_.size(); }

  // A row is up to two reads away. Each may be asked for ahead of time.
  void prefetch_bucket(size_t number, u64 key) const {
    if (number < exact) prefetch(tables_[number].bucket(key));
  }

  [[nodiscard]] const char* place(size_t number, u64 key) const {
    if (number >= exact) {
      const auto [rows, slots] = blocks_[number - exact];
      return rows + (u64{mixed(key)} * slots >> 32) * direct_width();
    }
    const char* added = added_.empty() ? nullptr : added_[number].candidate(key, nullptr);
    return added != nullptr && is_own(added, key) ? added
                                                  : tables_[number].candidate(key, kZeros.data());
  }

  // Adds the row at the key's place, if it is the key's. There is room for whole blocks of 16
  // scores.
  DYNFEAT_INLINE void add(size_t number, u64 key, const char* row, i16* scores) const {
    const bool own = number < exact ? is_own(row, key)
                                    : row[direct_width() - 1] == static_cast<char>(mixed(key));
    const auto* weights = reinterpret_cast<const i8*>(if_equal(own ? 1 : 0, 1, row, kZeros.data()));
    if (number >= exact && lanes <= 4) return add_some<3>(weights, scores);
    if (width_ == 8) return add_some<8>(weights, scores);
    for (size_t first = 0; first < lanes; first += 16)
      add_some<16>(weights + first, scores + first);
  }

 private:
  static constexpr std::array<char, 1024> kZeros{};

  template <size_t Count>
  DYNFEAT_INLINE static void add_some(const i8* __restrict weights, i16* __restrict scores) {
    for (size_t i = 0; i < Count; ++i) scores[i] = static_cast<i16>(scores[i] + weights[i]);
  }

  static u32 mixed(u64 key) { return (narrow(key) ^ narrow(key) >> 15) * 0x85EBCA6B; }

  [[nodiscard]] bool is_own(const char* row, u64 key) const {
    return load<u16>(row + width_ - 2) == static_cast<u16>(key >> 16);
  }

  // A row for up to four lanes has three weights, the fourth being 0.
  [[nodiscard]] size_t direct_width() const { return lanes <= 4 ? 4 : width_; }

  void read_direct(ByteReader& in) {
    blocks_.resize(in.between(1, 128 - exact, "an impossible number of templates"));
    for (auto& [rows, slots] : blocks_) slots = in.between(1, ~0U, "a block with no rows");
    in.align();
    in.bytes(round_up(width_, kCacheLine));
    for (auto& [rows, slots] : blocks_) rows = in.bytes(u64{slots} * direct_width()).data();
  }

  // The rows that adapting changed, which take the place of a table's.
  void read_added(ByteReader in) {
    in.version_up_to(1);
    while (added_.size() < exact) {
      in.bytes(u64{in.read<u32>()} * sizeof(u64));
      added_.emplace_back(in, width_);
    }
  }

  u32 width_;
  std::vector<PerfectTable> tables_, added_;
  std::vector<std::pair<const char*, u32>> blocks_;
};

}  // namespace dynfeat::detail::legacy
