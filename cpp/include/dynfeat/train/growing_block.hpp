#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "dynfeat/base/byte_reader.hpp"
#include "dynfeat/base/byte_writer.hpp"
#include "dynfeat/base/groups.hpp"
#include "dynfeat/base/hash.hpp"
#include "dynfeat/base/huge_pages.hpp"

namespace dynfeat::detail {

// One template's rows during training. A feature gets a row only once its gradients add up to
// enough, so the model is sparse from the start, and its other weights learn to do without.
// Copies share their memory.
class GrowingBlock {
 public:
  struct Entry {
    u64 key = 0;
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

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] DYNFEAT_INLINE float* row(const Entry& entry) {
    const u32 number = entry.row - 1;
    return pages_[number / kRowsAPage].get() + number % kRowsAPage * row_floats_;
  }

  DYNFEAT_INLINE void expect(u64 key) const { prefetch(&entries_[home(key)]); }

  // The key's entry, or the vacant one where it belongs.
  DYNFEAT_INLINE Entry& find(u64 key) {
    size_t at = home(key);
    while (entries_[at].key != key && !entries_[at].vacant()) at = (at + 1) & (entries_.size() - 1);
    return entries_[at];
  }

  // Returns the feature's new row once the evidence has reached the threshold, else null.
  // `owns_slot` says that its slot, though taken, is its own in a base model.
  float* add_evidence(u64 key, float evidence, float threshold, bool owns_slot) {
    u8* taken = taken_.empty() ? nullptr : &taken_[direct_slot(key, slots())];
    if (taken != nullptr && *taken != 0 && !owns_slot) return nullptr;
    if (used_ * 2 >= entries_.size()) rehash();
    Entry& entry = find(key);
    used_ += entry.vacant() ? 1U : 0U;
    entry.key = key;
    entry.evidence += evidence;
    if (entry.evidence < threshold) return nullptr;
    if (rows_ % kRowsAPage == 0) add_page();
    entry.row = ++rows_;
    if (taken != nullptr) *taken = 1;
    return row(entry);
  }

  // 0 until the block is direct.
  [[nodiscard]] u32 slots() const { return narrow(taken_.size()); }
  [[nodiscard]] u32 rows() const { return rows_; }

  // From now on a slot has only one row. Of those that want one now, the one that is worth most.
  template <class Worth>
  void make_direct(std::vector<u8> taken, const Worth& worth) {
    taken_ = std::move(taken);
    std::vector<std::pair<float, size_t>> ranked;
    for (size_t at = 0; at < entries_.size(); ++at) {
      if (entries_[at].row != 0) ranked.emplace_back(-worth(row(entries_[at])), at);
    }
    std::ranges::sort(ranked);
    for (const auto& [unused, at] : ranked) {
      if (std::exchange(taken_[direct_slot(entries_[at].key, slots())], 1) != 0)
        entries_[at].row = 0;
    }
  }

  [[nodiscard]] size_t bytes() const { return rows_ * row_floats_ * sizeof(float); }

  void write(ByteWriter& out) const {
    out.write(rows_);
    out.write(narrow(used_));
    out.text({reinterpret_cast<const char*>(taken_.data()), taken_.size()});
    out.write(narrow(entries_.size()));
    out.bytes.append(reinterpret_cast<const char*>(entries_.data()),
                     entries_.size() * sizeof(Entry));
    for (const std::shared_ptr<float>& page : pages_)
      out.bytes.append(reinterpret_cast<const char*>(page.get()), page_bytes());
  }

  void read(ByteReader& in) {
    rows_ = in.read<u32>();
    used_ = in.between(rows_, ~0U, "more rows than entries");
    const std::string_view taken = in.text();
    taken_.assign(taken.begin(), taken.end());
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

  [[nodiscard]] DYNFEAT_INLINE size_t home(u64 key) const {
    return static_cast<size_t>((key * kOddA) >> 32) & (entries_.size() - 1);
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
  std::vector<u8> taken_;  // by slot, once it is direct
  u32 rows_ = 0;
};

}  // namespace dynfeat::detail
