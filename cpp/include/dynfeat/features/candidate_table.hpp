// Sets of labels, found by their numbers or by keys. Scoring only the labels that a word or a
// context can have is what lets a model have thousands.
#pragma once

#include <map>

#include "dynfeat/base/table_writer.hpp"
#include "dynfeat/features/word_attribute.hpp"
#include "dynfeat/simd/operands.hpp"

namespace dynfeat::detail {

class CandidateTable {
 public:
  using Set = std::vector<u32>;
  // A key leads to an answer: a set's number or, since most have only one label, that label's
  // complement.
  using Answers = std::vector<std::pair<u64, u32>>;

  // Every label is less than `labels`.
  CandidateTable(ByteReader in, size_t labels) : last_label_(narrow(labels) - 1) {
    in.version_up_to(1);
    const u32 size = in.read<u32>();
    const auto* stored = reinterpret_cast<const u32*>(in.bytes(u64{size} * sizeof(u32)).data());
    for (size_t at = 0; at < size;) {
      const size_t count = stored[at], end = at + 1 + round_up(count, 4);
      in.require(count - 1 < Candidates::kMost && end <= size &&
                     *std::max_element(stored + at + 1, stored + end) < labels,
                 "an impossible set of labels");
      sets_.emplace_back(stored + std::exchange(at, end));
    }
    for (u32 left = in.between(0, 1000, "too many tables"); left > 0; --left)
      tables_.emplace_back(in, sizeof(Row));
  }

  // A table does not store its keys. So one that goes on from a base, whose sets must come first,
  // keeps the base's table behind its own.
  static Section write(const std::vector<Set>& sets, const Answers& answers = {},
                       const CandidateTable* base = nullptr) {
    std::vector<u32> stored;
    for (const Set& set : sets) Candidates::append(set, stored);
    ByteWriter out;
    out.write(narrow(stored.size()));
    for (const u32 number : stored) out.write(number);
    const std::vector<PerfectTable> older =
        base != nullptr ? base->tables_ : std::vector<PerfectTable>();
    out.write(narrow(older.size() + 1));
    std::vector<u64> keys(answers.size());
    std::ranges::transform(answers, keys.begin(), &Answers::value_type::first);
    TableWriter(keys).write(out, sizeof(Row), [&](size_t i, char* to) {
      const Row row{print(keys[i]), answers[i].second};
      std::memcpy(to, &row, sizeof row);
    });
    for (const PerfectTable& table : older) table.copy_to(out);
    return std::move(out).section();
  }

  [[nodiscard]] size_t sets() const { return sets_.size(); }
  [[nodiscard]] DYNFEAT_INLINE Candidates set(size_t number) const { return sets_[number]; }

  // An answer may be cut to the 16 bits of a cell.
  template <class Answer>
  [[nodiscard]] DYNFEAT_INLINE bool is_sure(Answer answer) const {
    return answer >= sets_.size();
  }
  template <class Answer>
  [[nodiscard]] DYNFEAT_INLINE u32 sure_label(Answer answer) const {
    return (std::min)(u32{static_cast<Answer>(~answer)}, last_label_);
  }

  template <class Answer, class Visit>
  void each_label(Answer answer, const Visit& visit) const {
    if (is_sure(answer)) return visit(sure_label(answer));
    for (const u32 label : set(answer)) visit(label);
  }

  [[nodiscard]] std::optional<u32> find(u64 key) const {
    for (const PerfectTable& table : tables_) {
      const char* found = table.candidate(key, nullptr);
      if (found != nullptr && load<Row>(found).print == print(key)) return load<Row>(found).answer;
    }
    return std::nullopt;
  }

  // Lets the cache misses of some lookups overlap.
  void expect(std::span<const u64> keys) const {
    if (tables_.empty()) return;
    for (const u64 key : keys) prefetch(tables_[0].bucket(key));
    for (const u64 key : keys) prefetch(tables_[0].candidate(key, nullptr));
  }

  // A word's keys, the most telling first: itself; itself in any case; its shape with its last
  // three, two, one or no letters; its kind of letters; and one for all words. They are part of the
  // model format.
  using WordKeys = std::array<u64, 8>;
  static WordKeys keys_of(const Spelling& word) {
    WordKeys keys{hash_padded(word.cased()),
                  scramble(hash_padded(word.lower())),
                  0,
                  0,
                  0,
                  0,
                  scramble(case_value(word.cased())),
                  kOddA};
    const u64 shape = shape_value(word.cased());
    for (size_t letters = 0; letters <= 3; ++letters)
      keys[5 - letters] =
          scramble(hash_padded(last_points(word.lower(), letters)) + shape + letters);
    return keys;
  }

  [[nodiscard]] u32 find(const WordKeys& keys) const {
    for (const u64 key : keys) {
      if (const std::optional<u32> found = find(key)) return *found;
    }
    return ~0U;
  }

 private:
  struct Row {
    u32 print, answer;
  };

  static u32 print(u64 key) { return static_cast<u32>(key) | 1U; }

  u32 last_label_;
  std::vector<Candidates> sets_;
  std::vector<PerfectTable> tables_;
};

}  // namespace dynfeat::detail
