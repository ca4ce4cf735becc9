#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "dynfeat/base/table_writer.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::detail {

// The real lemmas of each UPOS, and the scripts that are usual for each pair of tags. A script that
// gives no real lemma gives way to a usual one that does.
class KnownLemmas {
 public:
  using Lemma = std::array<std::string, 2>;                 // and its UPOS
  using Usual = std::tuple<std::string, std::string, u32>;  // UPOS, XPOS or nothing, and a script

  KnownLemmas(ByteReader in, size_t scripts) {
    in.version_up_to(1);
    reads_xpos_ = in.read<u32>() != 0;
    for (u32 left = in.read<u32>(); left > 0; --left) {
      tags_.push_back(in.read<u64>());
      scripts_.push_back(in.between(0, narrow(scripts) - 1, "an unknown script"));
    }
    in.require(std::ranges::is_sorted(tags_), "scripts out of order");
    table_ = PerfectTable(in, sizeof(u32));
  }

  // Of the scripts for one pair of tags, the first is tried first.
  static Section write(const std::vector<Lemma>& lemmas, const std::vector<Usual>& usual) {
    const bool reads_xpos =
        std::ranges::any_of(usual, [](const Usual& x) { return !get<1>(x).empty(); });
    std::vector<std::pair<u64, u32>> scripts;
    scripts.reserve(usual.size());
    for (const auto& [upos, xpos, script] : usual)
      scripts.emplace_back(tags_of(text_value(upos), reads_xpos ? text_value(xpos) : 0), script);
    std::ranges::stable_sort(scripts, {}, &std::pair<u64, u32>::first);
    ByteWriter out;
    out.write(u32{reads_xpos ? 1U : 0U});
    out.write(narrow(scripts.size()));
    for (const auto& [tags, script] : scripts) {
      out.write(tags);
      out.write(script);
    }
    std::set<u64> distinct;
    Spelling spelling;
    for (const auto& [lemma, upos] : lemmas)
      distinct.insert(key_of(lemma, text_value(upos), spelling));
    const std::vector<u64> keys(distinct.begin(), distinct.end());
    TableWriter(keys).write(out, sizeof(u32),
                            [&](size_t i, char* to) { std::memcpy(to, &keys[i], sizeof(u32)); });
    return std::move(out).section();
  }

  [[nodiscard]] bool reads_xpos() const { return reads_xpos_; }

  // The tags are attributes' values. Case does not matter.
  [[nodiscard]] bool has(std::string_view lemma, u32 upos, Spelling& spelling) const {
    const u64 key = key_of(lemma, upos, spelling);
    return load<u32>(table_.row(table_.slot(key))) == static_cast<u32>(key);
  }

  [[nodiscard]] std::span<const u32> usual_scripts(u32 upos, u32 xpos) const {
    // Clang 14 cannot compile libstdc++'s subrange, which the ranges version returns.
    const auto [first, last] =
        std::equal_range(tags_.begin(), tags_.end(), tags_of(upos, reads_xpos_ ? xpos : 0));
    return std::span(scripts_).subspan(static_cast<size_t>(first - tags_.begin()),
                                       static_cast<size_t>(last - first));
  }

 private:
  static u64 tags_of(u32 upos, u32 xpos) { return u64{upos} << 32 | xpos; }
  static u64 key_of(std::string_view lemma, u32 upos, Spelling& spelling) {
    spelling.read(lemma);
    return scramble(hash_padded(spelling.lower()) + upos);
  }

  bool reads_xpos_;
  std::vector<u64> tags_;
  std::vector<u32> scripts_;
  PerfectTable table_;
};

}  // namespace dynfeat::detail
