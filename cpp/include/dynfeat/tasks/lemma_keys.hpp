// The keys of the lemmas' table of candidates. They are part of the model format.
#pragma once

#include "dynfeat/base/hash.hpp"

namespace dynfeat::detail::lemma_keys {

// The texts lie in a PaddedText, and the tags are the featurizer's hashes.

// A form's scripts under all its tags, or under its UPOS.
inline u64 form(std::string_view clean, u32 tags) { return scramble(hash_padded(clean) + tags); }
// Those that suit it in any case.
inline u64 any_case(std::string_view lower, u32 upos) {
  return scramble(hash_padded(lower) * 3 + upos);
}
// Is there if the text is the lemma of some word.
inline u64 known_lemma(std::string_view lower, u32 upos) {
  return scramble(hash_padded(lower) * 5 + upos);
}
// The scripts that edit just these ends. Those that few words have taught are `rare`.
inline u64 ends(std::string_view front, std::string_view back, u32 upos, bool rare) {
  return scramble(hash_padded(front) * 7 + hash_padded(back) * (rare ? 9 : 11) + upos);
}
// Is there if some script edits this beginning, or a longer one that has it.
inline u64 beginning(std::string_view front, u32 upos) {
  return scramble(hash_padded(front) * 13 + upos);
}
// Is there if some script edits this ending, or a longer one that has it.
inline u64 ending(std::string_view back, u32 upos) {
  return scramble(hash_padded(back) * 15 + upos);
}
// The cuts that suit any ending, in a language that has many.
inline u64 open_cuts(u32 upos) { return scramble(upos); }

inline constexpr size_t kLongestBeginning = 4, kLongestEnding = 16;

}  // namespace dynfeat::detail::lemma_keys
