#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(_MSC_VER) && !defined(__clang__)
#define DYNFEAT_INLINE __forceinline
#define DYNFEAT_INLINE_LAMBDA
#define DYNFEAT_NOINLINE __declspec(noinline)
#define DYNFEAT_COLD
#elif !defined(__OPTIMIZE__)  // so that a debug build compiles quickly
#define DYNFEAT_INLINE inline
#define DYNFEAT_INLINE_LAMBDA
#define DYNFEAT_NOINLINE
#define DYNFEAT_COLD
#else
#define DYNFEAT_INLINE inline __attribute__((always_inline))
#define DYNFEAT_INLINE_LAMBDA __attribute__((always_inline))
#define DYNFEAT_NOINLINE __attribute__((noinline))
// For what runs once a model or request, or on failure. It is optimised less, and compiles sooner.
#define DYNFEAT_COLD __attribute__((cold))
#endif

namespace dynfeat::detail {

static_assert(std::endian::native == std::endian::little, "model files are mapped little-endian");

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using std::size_t;

// For counts that a stated limit already keeps under 2^32.
constexpr u32 narrow(size_t value) { return static_cast<u32>(value); }

constexpr size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

template <class T>
DYNFEAT_INLINE T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// The same value, about which the compiler now knows nothing.
template <class Number>
DYNFEAT_INLINE Number hidden(Number value) {
#if defined(__GNUC__) || defined(__clang__)
  __asm__("" : "+r"(value));
#endif
  return value;
}

// A condition as 0 or 1, which the compiler cannot turn back into a branch. For conditions that no
// processor could predict.
DYNFEAT_INLINE size_t opaque(bool condition) { return hidden(condition ? size_t{1} : 0); }

// `yes` if the two numbers are equal, else `no`; likewise without a branch.
DYNFEAT_INLINE const char* if_equal(u32 left, u32 right, const char* yes, const char* no) {
#if defined(__x86_64__) && (defined(__GNUC__) || defined(__clang__))
  __asm__("cmp %1, %2\n\tcmovne %3, %0" : "+r"(yes) : "r"(left), "r"(right), "r"(no) : "cc");
  return yes;
#else
  const auto a = reinterpret_cast<std::uintptr_t>(yes), b = reinterpret_cast<std::uintptr_t>(no);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const char*>(b ^ ((a ^ b) & (0 - opaque(left == right))));
#endif
}

constexpr bool is_ascii_letter(char c) { return static_cast<u8>((c | 32) - 'a') < 26; }

// Into the second cache, which can wait for more lines at once than the first. On Zen 4, that makes
// annotation a third faster.
DYNFEAT_INLINE void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__) || defined(__clang__)
  __builtin_prefetch(address, 0, 2);
#endif
}

}  // namespace dynfeat::detail
