// Training data as numbers, in pieces that are small enough to shuffle and to wait on disk.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/features/parts.hpp"
#include "dynfeat/train/random.hpp"
#include "dynfeat/train/vocabulary.hpp"

namespace dynfeat::detail {

// A shard has a column of labels for each part, and these. The column of `moves` holds one more
// than each head.
inline constexpr size_t kFormColumn = kAllParts.size(), kContextColumn = kFormColumn + 1;
inline constexpr size_t kNamedColumns = kContextColumn + 1;
// For each part: 100 less a teacher's confidence in percent.
constexpr size_t doubt_column(Part part) { return kNamedColumns + index(part); }

// For each task that later ones read: its gold tags, and those that a model gave, with the same
// names.
constexpr size_t tag_column(Task task) {
  return index(Part::upos) + index(task) - index(Task::upos);
}
constexpr size_t predicted_column(Task task) {
  return kNamedColumns + kAllParts.size() + index(task) - index(Task::upos);
}

// What the numbers in each named column stand for.
using Vocabularies = std::array<Vocabulary, kNamedColumns>;

// Sequences of words, of units or of tokens. A column may stop short, and is then all zeros.
struct Shard {
  std::vector<u32> ends;
  std::array<std::vector<u32>, predicted_column(kTagTasks.back()) + 1> columns;

  [[nodiscard]] u32 size() const { return narrow(columns[kFormColumn].size()); }
  [[nodiscard]] Span sequence(size_t number) const {
    const u32 start = number == 0 ? 0 : ends[number - 1];
    return {start, ends[number] - start};
  }
  [[nodiscard]] u32 at(size_t column, size_t position) const {
    return position < columns[column].size() ? columns[column][position] : 0;
  }
  [[nodiscard]] bool has(Part part, Span sequence) const { return has(index(part), sequence); }
  [[nodiscard]] bool has(size_t column, Span sequence) const {
    for (u32 position = sequence.start; position < sequence.end(); ++position) {
      if (at(column, position) != 0) return true;
    }
    return false;
  }

  void set(size_t column, size_t position, u32 value) {
    if (value == 0) return;
    grow(columns[column], position + 1);
    columns[column][position] = value;
  }
  // Returns its position.
  u32 add_item(u32 form) {
    columns[kFormColumn].push_back(form);
    return size() - 1;
  }
  u32 add_item(const Shard& from, u32 item) {
    const u32 position = add_item(0);
    for (size_t column = 0; column < columns.size(); ++column)
      set(column, position, from.at(column, item));
    return position;
  }
  void end_sequence() { ends.push_back(size()); }

  // The sequences in a random order, in shards of about so many items.
  [[nodiscard]] std::vector<Shard> shuffled(size_t items, u64 seed) const {
    std::vector<Shard> pieces;
    for (const u32 number : Random(seed).permutation(ends.size())) {
      if (pieces.empty() || pieces.back().size() >= items) pieces.emplace_back();
      const Span from = sequence(number);
      for (u32 item = from.start; item < from.end(); ++item) pieces.back().add_item(*this, item);
      pieces.back().end_sequence();
    }
    return pieces;
  }

  // Seven bits a byte, since most numbers are small.
  [[nodiscard]] std::string write() const {
    std::string bytes;
    const auto put = [&bytes](u32 value) {
      for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
      bytes.push_back(static_cast<char>(value));
    };
    const auto put_all = [&put](const std::vector<u32>& values) {
      put(narrow(values.size()));
      for (const u32 value : values) put(value);
    };
    put_all(ends);
    for (const std::vector<u32>& column : columns) put_all(column);
    return bytes;
  }

  static Shard read(std::string_view bytes) {
    size_t at = 0;
    const auto get = [&] {
      u64 value = 0;
      for (u32 shift = 0;; shift += 7) {
        if (at == bytes.size() || shift > 28) fail("a shard of training data is damaged");
        value |= u64{static_cast<u8>(bytes[at]) & 0x7FU} << shift;
        if (static_cast<u8>(bytes[at++]) < 0x80) return static_cast<u32>(value);
      }
    };
    const auto get_all = [&](std::vector<u32>& values) {
      values.resize((std::min)(size_t{get()}, bytes.size()));
      for (u32& value : values) value = get();
    };
    Shard shard;
    get_all(shard.ends);
    for (std::vector<u32>& column : shard.columns) get_all(column);
    return shard;
  }
};

}  // namespace dynfeat::detail
