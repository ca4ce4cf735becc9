// The primitives of scalar.hpp for AVX2 and AVX-512.
#pragma once

#include "dynfeat/simd/scalar.hpp"

// Tests define DYNFEAT_EMULATED_X86 after including an emulation of the intrinsics.
#if defined(DYNFEAT_EMULATED_X86)
#define DYNFEAT_X86
#elif defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define DYNFEAT_X86
#include <immintrin.h>
#endif

#ifdef DYNFEAT_X86

#if defined(DYNFEAT_EMULATED_X86) || (defined(_MSC_VER) && !defined(__clang__))
#define DYNFEAT_AVX2
#define DYNFEAT_AVX512
#define DYNFEAT_VNNI
#else
#define DYNFEAT_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define DYNFEAT_AVX512 __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw")))
#define DYNFEAT_VNNI __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512vnni")))
#endif

namespace dynfeat::detail {

struct Avx2 {
  // By the number of scores that they would hold.
  DYNFEAT_AVX2 static __m128i load4(const void* from) {
    return _mm_loadl_epi64(static_cast<const __m128i*>(from));
  }
  DYNFEAT_AVX2 static __m128i load8(const void* from) {
    return _mm_loadu_si128(static_cast<const __m128i*>(from));
  }
  DYNFEAT_AVX2 static __m256i load16(const void* from) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(from));
  }

  DYNFEAT_AVX2 static void store16(void* to, __m256i values) {
    _mm256_storeu_si256(static_cast<__m256i*>(to), values);
  }

  DYNFEAT_AVX2 static __m256i equal(__m256i bytes, char c) {
    return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c));
  }
  DYNFEAT_AVX2 static u64 bits_of(__m256i flags) {
    return static_cast<u32>(_mm256_movemask_epi8(flags));
  }

  DYNFEAT_AVX2 static ByteKinds kinds_of(const char* text) {
    ByteKinds kinds;
    for (size_t at = 0; at < 64; at += 32) {
      const __m256i bytes = load16(text + at), lower = _mm256_or_si256(bytes, _mm256_set1_epi8(32));
      kinds.letters |=
          bits_of(_mm256_and_si256(_mm256_cmpgt_epi8(lower, _mm256_set1_epi8('a' - 1)),
                                   _mm256_cmpgt_epi8(_mm256_set1_epi8('z' + 1), lower)))
          << at;
      kinds.spaces |= bits_of(_mm256_or_si256(equal(bytes, ' '), equal(bytes, '\n'))) << at;
      // Each pair differs in one bit.
      kinds.stops |=
          bits_of(_mm256_or_si256(equal(_mm256_or_si256(bytes, _mm256_set1_epi8(2)), '.'),
                                  equal(_mm256_or_si256(bytes, _mm256_set1_epi8(1)), ';')))
          << at;
    }
    return kinds;
  }

  DYNFEAT_AVX2 static void add(i16* scores, const i8* row, size_t width) {
    if (width == 8) {
      const __m128i sum = _mm_adds_epi16(load8(scores), _mm_cvtepi8_epi16(load4(row)));
      return _mm_storeu_si128(reinterpret_cast<__m128i*>(scores), sum);
    }
    for (size_t i = 0; i < width; i += 16)
      store16(scores + i,
              _mm256_adds_epi16(load16(scores + i), _mm256_cvtepi8_epi16(load8(row + i))));
  }

  // The highest score, in the lowest lane.
  DYNFEAT_AVX2 static __m128i highest(const i16* scores, size_t width) {
    __m128i top = load8(scores);
    if (width > 8) {
      __m256i wide = load16(scores);
      for (size_t i = 16; i < width; i += 16) wide = _mm256_max_epi16(wide, load16(scores + i));
      top = _mm_max_epi16(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
    }
    // The only horizontal instruction finds an unsigned minimum; this flip makes it a maximum.
    const __m128i flip = _mm_set1_epi16(0x7FFF);
    return _mm_xor_si128(_mm_minpos_epu16(_mm_xor_si128(top, flip)), flip);
  }

  DYNFEAT_AVX2 static bool leads(const i16* scores, size_t width, i16 margin) {
    const __m128i low = _mm_subs_epi16(highest(scores, width), _mm_set1_epi16(margin));
    if (width == 8) {
      const __m128i above = _mm_cmpgt_epi16(load8(scores), _mm_broadcastw_epi16(low));
      return std::popcount(static_cast<u32>(_mm_movemask_epi8(above))) <= 2;
    }
    const __m256i bar = _mm256_broadcastw_epi16(low);
    if (width == 16) {
      const __m256i above = _mm256_cmpgt_epi16(load16(scores), bar);
      return std::popcount(static_cast<u32>(_mm256_movemask_epi8(above))) <= 2;
    }
    int rivals = 0;
    for (size_t i = 0; i < width; i += 32) {
      const __m256i above = _mm256_packs_epi16(_mm256_cmpgt_epi16(load16(scores + i), bar),
                                               _mm256_cmpgt_epi16(load16(scores + i + 16), bar));
      rivals += std::popcount(static_cast<u32>(_mm256_movemask_epi8(above)));
    }
    return rivals <= 1;
  }

  DYNFEAT_AVX2 static u32 best(const i16* scores, size_t width) {
    const __m256i top = _mm256_broadcastw_epi16(highest(scores, width));
    if (width == 8) {
      const __m128i equal = _mm_cmpeq_epi16(load8(scores), _mm256_castsi256_si128(top));
      return static_cast<u32>(std::countr_zero(static_cast<u32>(_mm_movemask_epi8(equal)))) / 2;
    }
    for (size_t start = 0;; start += 32) {
      u64 bits = 0;
      for (size_t i = 0; i < 32 && i < width; i += 16) {
        const __m256i equal = _mm256_cmpeq_epi16(load16(scores + start + i), top);
        bits |= u64{static_cast<u32>(_mm256_movemask_epi8(equal))} << (2 * i);
      }
      if (bits != 0) return narrow(start) + static_cast<u32>(std::countr_zero(bits)) / 2;
    }
  }

  DYNFEAT_AVX2 static void multiply_eight(const u32* numbers, u32 by, u32* products) {
    store16(products, _mm256_mullo_epi32(load16(numbers), _mm256_set1_epi32(static_cast<int>(by))));
  }

  template <size_t Count>
  DYNFEAT_AVX2 static void find_rows(const StageKeys& stage, const u16* cells,
                                     const RecordStarts<Count>& records, ByTemplate* starts) {
    __m256i keys[Count]{};
    for (const KeyTerms& terms : stage.terms) {
      __m256i values[Count]{};
      for (const KeyStep& step : terms.steps) {
        const u16* const first = hidden(cells + step.cell);
        for (size_t n = 0; n < Count; ++n) {
          const __m256i own = _mm256_broadcastsi128_si256(load8(first + records[n][step.anchor]));
          values[n] = _mm256_or_si256(values[n], _mm256_shuffle_epi8(own, load16(&step.picks)));
        }
      }
      for (size_t n = 0; n < Count; ++n) {
        const __m256i lowered = _mm256_min_epu16(values[n], load16(&terms.limits));
        keys[n] = _mm256_add_epi32(keys[n], _mm256_madd_epi16(lowered, load16(&terms.multipliers)));
      }
    }
    for (size_t n = 0; n < Count; ++n) {
      const __m256i slots = _mm256_srlv_epi32(_mm256_mullo_epi32(keys[n], load16(&stage.mixers)),
                                              load16(&stage.shifts));
      store16(starts + n, _mm256_slli_epi32(_mm256_add_epi32(slots, load16(&stage.first_rows)), 6));
    }
  }

  DYNFEAT_AVX2 static void add_rows(const i8* from, const i8* rows, const ByTemplate& starts,
                                    i8* prefix) {
    __m256i low = load16(from), high = load16(from + 32);
    for (const u32 start : starts) {
      low = _mm256_adds_epi8(low, load16(rows + start));
      high = _mm256_adds_epi8(high, load16(rows + start + 32));
    }
    store16(prefix, low);
    store16(prefix + 32, high);
  }

  // Of four labels.
  DYNFEAT_AVX2 static __m128i scores(const i8* prefix, Readout readout, const u32* labels) {
    const __m256i low = _mm256_max_epi8(load16(prefix), _mm256_setzero_si256());
    const __m256i high = _mm256_max_epi8(load16(prefix + 32), _mm256_setzero_si256());
    __m256i parts[4];
    for (size_t i = 0; i < 4; ++i) {
      const i8* row = readout.rows + labels[i] * kRectifiedWidth;
      const __m256i pairs = _mm256_add_epi16(_mm256_maddubs_epi16(low, load16(row)),
                                             _mm256_maddubs_epi16(high, load16(row + 32)));
      parts[i] = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
    }
    return totals(parts, readout.biases, labels);
  }

  DYNFEAT_AVX2 static __m256i interleaved_sums(__m256i a, __m256i b) {
    return _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
  }

  DYNFEAT_AVX2 static __m128i totals(const __m256i* parts, const i32* biases, const u32* labels) {
    const __m256i a = interleaved_sums(parts[0], parts[1]),
                  b = interleaved_sums(parts[2], parts[3]);
    const __m256i halves =
        _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
    const __m128i own =
        _mm_setr_epi32(biases[labels[0]], biases[labels[1]], biases[labels[2]], biases[labels[3]]);
    return _mm_add_epi32(_mm_add_epi32(_mm256_castsi256_si128(halves), own),
                         _mm256_extracti128_si256(halves, 1));
  }

  DYNFEAT_AVX2 static __m128i ranked(__m128i scores, u32 first) {
    constexpr i32 kLast = Candidates::kMost - 1;
    const __m128i ranks = _mm_sub_epi32(_mm_setr_epi32(kLast, kLast - 1, kLast - 2, kLast - 3),
                                        _mm_set1_epi32(static_cast<i32>(first)));
    return _mm_or_si128(_mm_slli_epi32(scores, Candidates::kIndexBits), ranks);
  }

  // The candidates are scored four at a time, from the end of their set.
  template <bool Few, class Scorer = Avx2>
  DYNFEAT_AVX2 static Leaders choose(const i8* prefix, Readout readout, Candidates candidates) {
    constexpr i32 kHigh = std::numeric_limits<i32>::max(), kLow = std::numeric_limits<i32>::min();
    static constexpr std::array kBars{kHigh, kHigh, kHigh, kHigh, kLow, kLow, kLow};
    static constexpr std::array<u32, 4> kFirstFour{0, 1, 2, 3};
    u32 first = Few ? 0 : (candidates.size() - 1) & ~3U;
    __m128i best =
        Scorer::scores(prefix, readout, Few ? kFirstFour.data() : candidates.begin() + first);
    if (Few)
      best = _mm_castps_si128(_mm_permutevar_ps(_mm_castsi128_ps(best), load8(candidates.begin())));
    best = _mm_min_epi32(ranked(best, first), load8(&kBars[first + 4 - candidates.size()]));
    __m128i second = _mm_set1_epi32(kLow);
    while (first != 0) {
      first -= 4;
      const __m128i more =
          ranked(Scorer::scores(prefix, readout, candidates.begin() + first), first);
      second = _mm_max_epi32(second, _mm_min_epi32(best, more));
      best = _mm_max_epi32(best, more);
    }
    __m128i other = _mm_shuffle_epi32(best, 0x4E);
    second = Few ? _mm_min_epi32(best, other)
                 : _mm_max_epi32(_mm_max_epi32(second, _mm_shuffle_epi32(second, 0x4E)),
                                 _mm_min_epi32(best, other));
    best = _mm_max_epi32(best, other);
    other = _mm_shuffle_epi32(best, 0xB1);
    second = _mm_max_epi32(_mm_max_epi32(second, _mm_shuffle_epi32(second, 0xB1)),
                           _mm_min_epi32(best, other));
    return {_mm_cvtsi128_si32(_mm_max_epi32(best, other)), _mm_cvtsi128_si32(second)};
  }
};

// The linear readout's rows are mostly narrower than one register, and are left to AVX2.
struct Avx512 : Avx2 {
  DYNFEAT_AVX512 static void add_rows(const i8* from, const i8* rows, const ByTemplate& starts,
                                      i8* prefix) {
    __m512i sum = _mm512_loadu_si512(from);
    for (const u32 start : starts) sum = _mm512_adds_epi8(sum, _mm512_loadu_si512(rows + start));
    _mm512_storeu_si512(prefix, sum);
  }
};

struct Vnni : Avx512 {
  DYNFEAT_VNNI static __m128i scores(const i8* prefix, Readout readout, const u32* labels) {
    const __m512i values = _mm512_max_epi8(_mm512_loadu_si512(prefix), _mm512_setzero_si512());
    __m256i parts[4];
    for (size_t i = 0; i < 4; ++i) {
      const __m512i sums =
          _mm512_dpbusd_epi32(_mm512_setzero_si512(), values,
                              _mm512_loadu_si512(readout.rows + labels[i] * kRectifiedWidth));
      parts[i] = _mm256_add_epi32(_mm512_maskz_extracti64x4_epi64(15, sums, 0),
                                  _mm512_maskz_extracti64x4_epi64(15, sums, 1));
    }
    return totals(parts, readout.biases, labels);
  }

  template <bool Few>
  DYNFEAT_VNNI static Leaders choose(const i8* prefix, Readout readout, Candidates candidates) {
    return Avx2::choose<Few, Vnni>(prefix, readout, candidates);
  }
};

}  // namespace dynfeat::detail

#endif
