#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/byte_writer.hpp"
#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/huge_pages.hpp"

namespace dynfeat::detail {

// One template's rows during training. A feature gets a row only once its gradients add up to
// enough, so the model is sparse from the start, and its other weights learn to do without.
// Copies share their memory.
class GrowingBlock {
 public:
  struct Entry {
    u32 key = 0;
    u32 row = 0;  // counts from 1
    float evidence = 0;
    [[nodiscard]] bool vacant() const { return row == 0 && evidence == 0; }
  };

  // Rows are never freed, so they are kept apart from the tables, which are as they grow.
  struct Pools {
    PagePool rows, entries;
  };

  GrowingBlock(size_t row_floats, std::shared_ptr<Pools> pools)
      : row_floats_(row_floats), pools_(std::move(pools)) {
    start_entries(16);
  }

  DYNFEAT_INLINE void expect(u32 key) const { prefetch(&entries_[home(key)]); }
  // Null for a feature that has none.
  [[nodiscard]] DYNFEAT_INLINE float* row(u32 key) { return row(find(key)); }

  // Calls visit(key, row).
  template <class Visit>
  void each_row(const Visit& visit) {
    for (const Entry& entry : entries_) {
      if (entry.row != 0) visit(entry.key, row(entry));
    }
  }

  // Returns the feature's new row once the evidence has reached the threshold, else null.
  float* add_evidence(u32 key, float evidence, float threshold) {
    if (used_ * 2 >= entries_.size()) rehash();
    Entry& entry = find(key);
    used_ += entry.vacant() ? 1U : 0U;
    entry.key = key;
    entry.evidence += evidence;
    if (entry.evidence < threshold) return nullptr;
    if (rows_ % kRowsAPage == 0) add_page();
    entry.row = ++rows_;
    return row(entry);
  }

  void write(ByteWriter& out) const {
    out.write(rows_);
    out.write(narrow(used_));
    out.write(narrow(entries_.size()));
    out.bytes.append(reinterpret_cast<const char*>(entries_.data()),
                     entries_.size() * sizeof(Entry));
    for (const std::shared_ptr<float>& page : pages_)
      out.bytes.append(reinterpret_cast<const char*>(page.get()), page_bytes());
  }

  void read(ByteReader& in) {
    rows_ = in.read<u32>();
    used_ = in.between(rows_, ~0U, "more rows than entries");
    const u32 size = in.read<u32>();
    const std::string_view entries = in.bytes(u64{size} * sizeof(Entry));
    start_entries(size);
    size_t filled = 0;
    for (size_t i = 0; i < size; ++i) {
      entries_[i] = load<Entry>(&entries[i * sizeof(Entry)]);
      in.require(entries_[i].row <= rows_, "an entry without its row");
      filled += entries_[i].vacant() ? 0U : 1U;
    }
    in.require(std::has_single_bit(size) && filled <= used_ && used_ < size,
               "a table with no room");
    for (pages_.clear(); pages_.size() * kRowsAPage < rows_;) {
      const std::string_view page = in.bytes(page_bytes());
      std::memcpy(add_page(), page.data(), page.size());
    }
  }

 private:
  static constexpr u32 kRowsAPage = 256;
  // Past this many features without a row, their evidence is forgotten: memory stays bounded.
  static constexpr size_t kMaxCandidates = 1U << 17;

  [[nodiscard]] DYNFEAT_INLINE size_t home(u32 key) const {
    return static_cast<size_t>((key * kOddA) >> 32) & (entries_.size() - 1);
  }

  // The key's entry, or the vacant one where it belongs.
  DYNFEAT_INLINE Entry& find(u32 key) {
    size_t at = home(key);
    while (entries_[at].key != key && !entries_[at].vacant()) at = (at + 1) & (entries_.size() - 1);
    return entries_[at];
  }

  [[nodiscard]] DYNFEAT_INLINE float* row(const Entry& entry) {
    const u32 number = entry.row - 1;
    return entry.row == 0 ? nullptr
                          : pages_[number / kRowsAPage].get() + number % kRowsAPage * row_floats_;
  }

  [[nodiscard]] size_t page_bytes() const { return kRowsAPage * row_floats_ * sizeof(float); }

  float* add_page() {
    return pages_.emplace_back(pools_->rows.take<float>(kRowsAPage * row_floats_)).get();
  }

  // Returns the owner of the entries before.
  std::shared_ptr<Entry> start_entries(size_t count) {
    std::shared_ptr<Entry> old = std::exchange(entry_memory_, pools_->entries.take<Entry>(count));
    entries_ = {entry_memory_.get(), count};
    return old;
  }

  void rehash() {
    const bool forget = used_ - rows_ > kMaxCandidates;
    const std::span<const Entry> old = entries_;
    const std::shared_ptr<Entry> kept_alive = start_entries(old.size() * (forget ? 1 : 2));
    for (const Entry& entry : old) {
      if (forget ? entry.row != 0 : !entry.vacant()) find(entry.key) = entry;
    }
    if (forget) used_ = rows_;
  }

  size_t row_floats_;
  std::shared_ptr<Pools> pools_;
  std::shared_ptr<Entry> entry_memory_;
  std::span<Entry> entries_;
  std::vector<std::shared_ptr<float>> pages_;
  size_t used_ = 0;
  u32 rows_ = 0;
};

}  // namespace dynfeat::detail
