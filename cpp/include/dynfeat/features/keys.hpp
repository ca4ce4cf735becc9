// The one extractor: from records to integer keys, for training and for prediction.
#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "dynfeat/features/featurizer.hpp"
#include "dynfeat/features/group_steps.hpp"

namespace dynfeat::detail {

// A template, resolved against a record layout.
struct Probes {
  struct Probe {
    u32 anchor;
    i32 half;  // from the start of the anchor's record, counted in 16 bits
    [[nodiscard]] i32 cell() const { return half >> 1; }
  };
  std::array<Probe, kMaxAtoms + 1> probes{};
  u32 count = 0;
  bool one_anchor = true;
};

// The values are hashes already, so a weighted sum mixes them enough. An exact template sums whole
// cells, and a grouped one sums 16 bits of each. Part of the model format.
inline constexpr std::array<u64, kMaxAtoms + 1> kMultipliers{
    scramble(1) | 1, scramble(2) | 1, scramble(3) | 1, scramble(4) | 1,
    scramble(5) | 1, scramble(6) | 1, scramble(7) | 1, scramble(8) | 1};
inline constexpr std::array<i16, kMaxAtoms + 1> kGroupMultipliers{25033, -30211, 19477, -21739,
                                                                  28657, -17389, 32003, -26951};

// A part's templates, resolved. Those from `exact` on are grouped.
struct Extractor {
  std::vector<Probes> templates;
  size_t exact;
  std::vector<std::vector<KeyStep>> groups;

  // With `by_question`, every key also holds the `question` of anchor 0, so that one set of weights
  // can serve decisions whose lanes mean different things.
  template <class Layout>
  Extractor(const std::vector<Template>& given, size_t exact_templates, const Layout& layout,
            bool by_question)
      : exact(exact_templates) {
    for (const Template& feature : given) {
      Probes& probes = templates.emplace_back();
      const auto add = [&](const Atom& atom) {
        const auto half = static_cast<i32>(layout.half(atom.attribute));
        probes.probes[probes.count++] = {atom.anchor,
                                         2 * atom.offset * static_cast<i32>(layout.width()) + half};
        probes.one_anchor = probes.one_anchor && probes.probes[0].anchor == atom.anchor;
      };
      for (const Atom& atom : feature.atoms) add(atom);
      if (by_question) add({"question"});
    }
    for (size_t first = exact; first < templates.size(); first += kGroup) add_group(first);
  }

 private:
  void add_group(size_t first) {
    std::vector<KeyTerm> terms;
    for (u32 member = 0; member < kGroup && first + member < templates.size(); ++member) {
      const Probes& feature = templates[first + member];
      for (u32 i = 0; i < feature.count; ++i)
        terms.push_back(
            {member, feature.probes[i].anchor, feature.probes[i].half, kGroupMultipliers[i]});
    }
    groups.push_back(compile_steps(std::move(terms)));
  }
};

// Each decision has `stride` anchors, each the first cell of a word's record. A labeller has one.
class Keys {
 public:
  Keys(const Extractor& extractor, const u32* cells, const u32* anchors, size_t stride = 1)
      : templates_(extractor.templates.data()),
        groups_(extractor.groups.data()),
        size_(extractor.templates.size()),
        exact_(extractor.exact),
        cells_(cells),
        anchors_(anchors),
        stride_(stride) {}

  [[nodiscard]] DYNFEAT_INLINE GroupKeys group(size_t number) const {
    return {groups_[number], cells_, anchors_, stride_};
  }

 private:
  using Loop = void (*)(const Keys&, const Probes&, const PerfectTable&, std::span<const u32>,
                        Lookups&, size_t);

  template <bool OneAnchor, size_t... I>
  static constexpr Loop loop(std::index_sequence<I...> /*atoms*/) {
    return [](const Keys& self, const Probes& feature, const PerfectTable& table,
              std::span<const u32> decisions, Lookups& lookups, size_t first) {
      const PerfectTable block = table;
      [[maybe_unused]] const std::array<const u32*, sizeof...(I)> cells{
          (self.cells_ + feature.probes[I].cell())...},
          anchors{(self.anchors_ + feature.probes[I].anchor)...};
      // Hidden from the compiler, which would spend an instruction a use on each constant.
      [[maybe_unused]] const std::array<u64, sizeof...(I)> multipliers{hidden(kMultipliers[I])...};
      const size_t stride = self.stride_;
      const u32* const end = decisions.data() + decisions.size();
      u64* const keys_end = &lookups.keys[first] + decisions.size();
      const char** const rows_end = &lookups.rows[first] + decisions.size();
      for (auto i = -std::ssize(decisions); i != 0; ++i) {
        [[maybe_unused]] const size_t decision = end[i] * stride;
        const u64 key =
            (u64{0} + ... + (cells[I][anchors[OneAnchor ? 0 : I][decision]] * multipliers[I]));
        keys_end[i] = key;
        prefetch(rows_end[i] = block.bucket(key));
      }
    };
  }

 public:
  // Gives each decision its key and bucket, from `first` on. The same for every row width and
  // instruction set, so it is compiled once.
  DYNFEAT_INLINE void look_up(size_t stage, const PerfectTable& block,
                              std::span<const u32> decisions, Lookups& lookups,
                              size_t first) const {
    static constexpr auto kLoops = []<size_t... Atoms>(std::index_sequence<Atoms...>) {
      return std::array{std::array{loop<false>(std::make_index_sequence<Atoms>{}),
                                   loop<true>(std::make_index_sequence<Atoms>{})}...};
    }(std::make_index_sequence<kMaxAtoms + 2>{});
    const Probes& feature = templates_[stage];
    kLoops[feature.count][feature.one_anchor ? 1 : 0](*this, feature, block, decisions, lookups,
                                                      first);
  }

  [[nodiscard]] DYNFEAT_INLINE u64 key(size_t stage, u32 decision) const {
    const Probes& feature = templates_[stage];
    u64 sum = 0;
    for (u32 i = 0; i < feature.count; ++i) {
      const Probes::Probe probe = feature.probes[i];
      const u32* record = cells_ + anchor(probe.anchor, decision);
      sum += stage < exact_ ? record[probe.cell()] * kMultipliers[i]
                            : static_cast<u64>(load<i16>(reinterpret_cast<const char*>(record) +
                                                         std::ptrdiff_t{2} * probe.half) *
                                               kGroupMultipliers[i]);
    }
    return stage < exact_ ? sum : static_cast<u32>(sum);
  }

  void all(u32 decision, u64* keys) const {
    for (size_t stage = 0; stage < size_; ++stage) keys[stage] = key(stage, decision);
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] u32 anchor(u32 number, u32 decision) const {
    return anchors_[decision * stride_ + number];
  }
  [[nodiscard]] size_t anchors() const { return stride_; }

 private:
  const Probes* templates_;
  const std::vector<KeyStep>* groups_;
  size_t size_, exact_;
  const u32* cells_;
  const u32* anchors_;
  size_t stride_;
};

}  // namespace dynfeat::detail
