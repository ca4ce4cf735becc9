#pragma once

#include <array>
#include <cmath>
#include <vector>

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

// One row-major block of weights for each template.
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
  std::vector<PerfectTable> blocks;
  std::vector<AddedRows> added;  // none, or some for each block

  Weights() = default;
  explicit Weights(ByteReader in) {
    in.version_up_to(1);
    scale = in.read<float>();
    in.require(std::isfinite(scale) && scale > 0, "an impossible scale");
    lanes = in.between(1, kMaxLanes, "an impossible number of labels");
    width = narrow(row_width(lanes));
    const u32 templates = in.between(1, kMaxTemplates, "an impossible number of templates");
    for (u32 i = 0; i < templates; ++i) blocks.emplace_back(in, width);
  }

  // rows_of(template) gives its KeyedRows.
  template <class Rows>
  static Section write(float scale, size_t lanes, size_t templates, const Rows& rows_of) {
    ByteWriter out = start(scale, lanes, templates);
    for (size_t stage = 0; stage < templates; ++stage) write_table(out, rows_of(stage), lanes);
    return std::move(out).section();
  }

  // The blocks again, with zeros in further lanes.
  [[nodiscard]] Section write_wider(size_t more_lanes) const {
    const size_t wider = row_width(more_lanes);
    ByteWriter out = start(scale, more_lanes, blocks.size());
    for (const PerfectTable& block : blocks) {
      block.rewrite(out, wider, [&](u32 slot, char* to) {
        std::memcpy(to, block.row(slot), lanes);
        std::memcpy(to + wider - sizeof(u16), block.row(slot) + width - sizeof(u16), sizeof(u16));
      });
    }
    return std::move(out).section();
  }

  void read_added(ByteReader in) {
    in.version_up_to(1);
    for (size_t stage = 0; stage < blocks.size(); ++stage) {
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

  [[nodiscard]] const i8* row(size_t block, u64 key) const {
    const char* found = blocks[block].candidate(key, kZeroRow.data());
    return row_or_zeros(added.empty() ? found : added_row(block, key, found), width,
                        fingerprint(key));
  }

  [[nodiscard]] bool has_row(size_t block, u64 key) const {
    return reinterpret_cast<const char*>(row(block, key)) != kZeroRow.data();
  }

 private:
  static ByteWriter start(float scale, size_t lanes, size_t templates) {
    ByteWriter out;
    out.write(scale);
    out.write(narrow(lanes));
    out.write(narrow(templates));
    return out;
  }

  static void write_table(ByteWriter& out, const KeyedRows& rows, size_t lanes) {
    const size_t width = row_width(lanes);
    TableWriter(rows.keys).write(out, width, [&](size_t i, char* to) {
      const u16 print = fingerprint(rows.keys[i]);
      std::memcpy(to, &rows.weights[i * lanes], lanes);
      std::memcpy(to + width - sizeof print, &print, sizeof print);
    });
  }
};

}  // namespace dynfeat::detail
