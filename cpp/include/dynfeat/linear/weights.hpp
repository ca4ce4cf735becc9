#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "dynfeat/base/groups.hpp"
#include "dynfeat/base/memory.hpp"
#include "dynfeat/base/table_writer.hpp"

namespace dynfeat::detail {

// Weights are int8 and scores int16. With this many templates a legal label's score stays above
// -16384, and an illegal one's, which starts at kIllegal, stays below it: masking costs nothing.
inline constexpr size_t kMaxTemplates = 128;
inline constexpr i16 kIllegal = -32768;
inline constexpr size_t kMaxLanes = 1022;

// A row is one weight for each label, then zeros, then two bytes of fingerprint. It never
// straddles more cache lines than it must. The fingerprint's lanes are added like any other,
// harmlessly, since they are illegal.
constexpr size_t row_width(size_t lanes) {
  const size_t bytes = lanes + sizeof(u16);
  return bytes <= 8 ? 8 : bytes <= kCacheLine ? std::bit_ceil(bytes) : round_up(bytes, kCacheLine);
}

constexpr u16 fingerprint(u64 key) { return static_cast<u16>(key >> 16); }

alignas(kCacheLine) inline constexpr std::array<char, row_width(kMaxLanes)> kZeroRow{};

// The row if it belongs to the key; zeros for a feature that the model never saw.
DYNFEAT_INLINE const i8* row_or_zeros(const char* row, size_t width, u16 print) {
  return reinterpret_cast<const i8*>(
      if_equal(load<u16>(row + width - sizeof(u16)), print, row, kZeroRow.data()));
}

DYNFEAT_INLINE void prefetch_row(const char* row, size_t width) {
  for (size_t at = 0; at < width; at += kCacheLine) prefetch(row + at);
}

// One template's rows on their way into a model: `lanes` weights for each key.
struct KeyedRows {
  std::vector<u64> keys;
  std::vector<i8> weights;
};

constexpr size_t direct_row_bytes(size_t lanes) {
  return lanes <= kShortRow ? kShortRow : row_width(lanes);
}

// One row-major block of weights for each template. The first blocks are exact tables. The others
// are direct: a key leads straight to a slot, and of two keys for one slot, training keeps one.
struct Weights {
  // A table cannot take new keys, since it does not store its own. So the rows that adapting a
  // model has changed stand apart, and take the place of the block's.
  struct AddedRows {
    std::string_view keys;  // 64 bits each, for adapting again
    PerfectTable table;
  };

  float scale = 1;  // the score that a weight of 1 stands for
  u32 lanes = 0;
  u32 width = 0;
  size_t templates = 0;
  std::vector<PerfectTable> exact;
  std::vector<AddedRows> added;  // none, or some for each exact table
  std::vector<GroupBlocks> groups;
  const char* direct_rows = nullptr;

  Weights() = default;
  // Version 1 has only exact tables.
  explicit Weights(ByteReader in) {
    const u32 version = in.version_up_to(2);
    scale = in.read<float>();
    in.require(std::isfinite(scale) && scale > 0, "an impossible scale");
    lanes = in.between(1, kMaxLanes, "an impossible number of labels");
    width = narrow(row_width(lanes));
    templates =
        in.between(version == 1 ? 1 : 0, kMaxTemplates, "an impossible number of templates");
    while (exact.size() < templates) exact.emplace_back(in, width);
    if (version > 1) read_direct(in);
  }

  // A cascade's stages are the exact templates, one at a time, and then the groups.
  [[nodiscard]] size_t stages() const { return exact.size() + groups.size(); }
  [[nodiscard]] DYNFEAT_INLINE size_t templates_within(size_t first_stages) const {
    const size_t singles = (std::min)(first_stages, exact.size());
    return (std::min)(singles + (first_stages - singles) * kGroup, templates);
  }
  [[nodiscard]] size_t stages_within(size_t first_templates) const {
    const size_t singles = (std::min)(first_templates, exact.size());
    return first_templates >= templates ? stages() : singles + (first_templates - singles) / kGroup;
  }

  // Of each template; 0 for an exact one.
  [[nodiscard]] std::vector<u32> slots() const {
    std::vector<u32> found(exact.size());
    for (const GroupBlocks& group : groups)
      found.insert(found.end(), group.slots.begin(), group.slots.end());
    found.resize(templates);
    return found;
  }

  // write_exact(out, template) writes its table. fill(template, its zeroed rows) is for the others.
  template <class WriteExact, class Fill>
  static Section write(float scale, size_t lanes, std::span<const u32> slots,
                       const WriteExact& write_exact, const Fill& fill) {
    const auto singles = static_cast<size_t>(std::ranges::count(slots, 0U));
    ByteWriter out;
    out.write(scale);
    out.write(narrow(lanes));
    out.write(narrow(singles));
    for (size_t number = 0; number < singles; ++number) write_exact(out, number);
    if (singles == slots.size()) return std::move(out).section();
    out.write(narrow(slots.size() - singles));
    for (const u32 count : slots.subspan(singles)) out.write(count);
    out.align();
    out.bytes.resize(out.bytes.size() + round_up(row_width(lanes), kCacheLine));
    for (size_t number = singles; number < slots.size(); ++number) {
      const size_t start = out.bytes.size();
      out.bytes.resize(start + slots[number] * direct_row_bytes(lanes));
      fill(number, reinterpret_cast<i8*>(&out.bytes[start]));
    }
    return std::move(out).section(2);
  }

  static void write_table(ByteWriter& out, const KeyedRows& rows, size_t lanes) {
    const size_t width = row_width(lanes);
    TableWriter(rows.keys).write(out, width, [&](size_t i, char* to) {
      const u16 print = fingerprint(rows.keys[i]);
      std::memcpy(to, &rows.weights[i * lanes], lanes);
      std::memcpy(to + width - sizeof print, &print, sizeof print);
    });
  }

  // An exact table again, with zeros in further lanes.
  void write_wider(ByteWriter& out, size_t number, size_t more_lanes) const {
    const size_t wider = row_width(more_lanes);
    const PerfectTable& table = exact[number];
    table.rewrite(out, wider, [&](u32 slot, char* to) {
      std::memcpy(to, table.row(slot), lanes);
      std::memcpy(to + wider - sizeof(u16), table.row(slot) + width - sizeof(u16), sizeof(u16));
    });
  }

  void read_added(ByteReader in) {
    in.version_up_to(1);
    for (size_t stage = 0; stage < exact.size(); ++stage) {
      const std::string_view keys = in.bytes(u64{in.read<u32>()} * sizeof(u64));
      added.push_back({keys, PerfectTable(in, width)});
    }
  }

  template <class Rows>
  static Section write_added(size_t lanes, size_t templates, const Rows& rows_of) {
    ByteWriter out;
    for (size_t stage = 0; stage < templates; ++stage) {
      const KeyedRows rows = rows_of(stage);
      out.write(narrow(rows.keys.size()));
      for (const u64 key : rows.keys) out.write(key);
      write_table(out, rows, lanes);
    }
    return std::move(out).section();
  }

  // The key's added row, or else `otherwise`.
  [[nodiscard]] DYNFEAT_INLINE const char* added_row(size_t block, u64 key,
                                                     const char* otherwise) const {
    const char* found = added[block].table.candidate(key, nullptr);
    return found != nullptr && load<u16>(found + width - sizeof(u16)) == fingerprint(key)
               ? found
               : otherwise;
  }

  // Of a direct block, as it is stored.
  [[nodiscard]] const i8* slot(size_t block, u32 number) const {
    const GroupBlocks& group = groups[(block - exact.size()) / kGroup];
    return reinterpret_cast<const i8*>(direct_rows) +
           group.starts[(block - exact.size()) % kGroup] + size_t{number} * group.row_bytes;
  }

  // The key's weights. Lanes past their end have the weight 0.
  [[nodiscard]] std::span<const i8> row(size_t block, u64 key) const {
    if (block < exact.size()) {
      const char* found = exact[block].candidate(key, kZeroRow.data());
      return {row_or_zeros(added.empty() ? found : added_row(block, key, found), width,
                           fingerprint(key)),
              lanes};
    }
    const size_t number = block - exact.size(), last = direct_row_bytes(lanes) - 1;
    const i8* found = slot(block, direct_slot(key, groups[number / kGroup].slots[number % kGroup]));
    const bool own = found[last] == static_cast<i8>(short_fingerprint(key));
    return {found, own ? (std::min)(size_t{lanes}, last) : 0};
  }

  void add_row(size_t block, u64 key, i16* scores) const {
    for (const i8 weight : row(block, key)) {
      *scores = static_cast<i16>((std::max)(*scores + weight, int{kIllegal}));
      ++scores;
    }
  }

  [[nodiscard]] bool has_row(size_t block, u64 key) const {
    return std::ranges::any_of(row(block, key), [](i8 weight) { return weight != 0; });
  }

 private:
  // A row of zeros comes before the blocks. The last group's spare places lead to it.
  void read_direct(ByteReader& in) {
    const u32 count =
        in.between(1, narrow(kMaxTemplates - templates), "an impossible number of templates");
    const u32 row_bytes = narrow(direct_row_bytes(lanes));
    groups.resize(round_up(count, kGroup) / kGroup, {{}, {}, row_bytes});
    u64 bytes = round_up(width, kCacheLine);
    for (size_t i = 0; i < count; ++i) {
      const u32 slots = in.between(1, ~0U, "a block with no rows");
      groups[i / kGroup].slots[i % kGroup] = slots;
      groups[i / kGroup].starts[i % kGroup] = static_cast<u32>(bytes);
      bytes += u64{slots} * row_bytes;
      in.require(bytes < u64{1} << 31, "too many rows");
    }
    templates += count;
    in.align();
    direct_rows = in.bytes(bytes).data();
    in.require(std::equal(direct_rows, direct_rows + width, kZeroRow.data()), "no row of zeros");
  }
};

}  // namespace dynfeat::detail
