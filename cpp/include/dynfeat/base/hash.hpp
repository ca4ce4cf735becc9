// These functions are part of the model format: a change to one breaks every saved model.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

inline constexpr u64 kOddA = 0x9E3779B97F4A7C15;
inline constexpr u64 kOddB = 0xBF58476D1CE4E5B9;
inline constexpr u64 kOddC = 0x94D049BB133111EB;

constexpr u64 scramble(u64 x) {
  x = (x ^ (x >> 30)) * kOddB;
  x = (x ^ (x >> 27)) * kOddC;
  return x ^ (x >> 31);
}

constexpr u64 absorb(u64 state, u64 low, u64 high) {
  state = (state ^ low) * kOddB;
  state = ((state ^ (state >> 32)) + high) * kOddC;
  state = (state ^ (state >> 29)) * kOddA;
  return state ^ (state >> 32);
}

inline u64 hash_text(std::string_view text) {
  u64 state = (text.size() + 1) * kOddA;
  do {
    std::array<u64, 2> block{};
    const size_t taken = text.copy(reinterpret_cast<char*>(block.data()), sizeof block);
    state = absorb(state, block[0], block[1]);
    text.remove_prefix(taken);
  } while (!text.empty());
  return state;
}

// Ones in the first bytes of sixteen.
DYNFEAT_INLINE std::array<u64, 2> mask_of(size_t bytes) {
  static constexpr std::array<u64, 4> kOnesThenZeros{~u64{0}, ~u64{0}, 0, 0};
  const char* mask = reinterpret_cast<const char*>(kOnesThenZeros.data()) + 16 - bytes;
  return {load<u64>(mask), load<u64>(mask + 8)};
}

// A text of up to 16 bytes, filled up with zeros. Reads 16 bytes from its start.
DYNFEAT_INLINE std::array<u64, 2> load_padded(std::string_view text) {
  const auto [low, high] = mask_of(text.size());
  return {load<u64>(text.data()) & low, load<u64>(text.data() + 8) & high};
}

// Equals hash_text, with no branch on a word's length. The text must lie in a PaddedText.
DYNFEAT_INLINE u64 hash_padded(std::string_view text) {
  if (text.size() > 16) return hash_text(text);
  const auto [low, high] = load_padded(text);
  return absorb((text.size() + 1) * kOddA, low, high);
}

// A new number each time, to keep apart the keys of those who share a cache.
inline u64 next_identity() {
  static std::atomic<u64> made = 0;
  return scramble(++made + reinterpret_cast<std::uintptr_t>(&made));
}

// An attribute's value. Zero is kept for "absent".
constexpr u32 to_value(u64 hash) { return static_cast<u32>(hash >> 32) | 1U; }

inline u32 text_value(std::string_view text) { return to_value(hash_text(text)); }

// Four independent sums keep the multiplier busy; each step is a bijection, so a change to any
// one word always shows.
inline u64 checksum(std::string_view bytes) {
  std::array<u64, 4> sums{kOddA, kOddB, kOddC, bytes.size()};
  for (; bytes.size() >= sizeof sums; bytes.remove_prefix(sizeof sums)) {
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] = std::rotl(sums[i] ^ load<u64>(bytes.data() + 8 * i), 29) * kOddA;
    }
  }
  return absorb(absorb(hash_text(bytes), sums[0], sums[1]), sums[2], sums[3]);
}

}  // namespace dynfeat::detail
