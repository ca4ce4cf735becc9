// The row primitives of scalar.hpp for AVX2 and AVX-512.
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
#else
#define DYNFEAT_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define DYNFEAT_AVX512 __attribute__((target("avx2,bmi,bmi2,popcnt,avx512f,avx512bw")))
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

  DYNFEAT_AVX2 static __m256i four(u64 value) {
    return _mm256_set1_epi64x(static_cast<long long>(value));
  }

  // PerfectTable::candidate, for four keys at a time.
  template <class Found>
  DYNFEAT_AVX2 static void find_rows(const PerfectTable& table, const u64* all_keys,
                                     const char** rows, size_t count, const char* otherwise,
                                     const Found& found) {
    if (count < 3) return Scalar::find_rows(table, all_keys, rows, count, otherwise, found);
    std::fill_n(rows + count, Lookups::kSlack, otherwise);
    const __m256i slots = four(table.slots()), row_bytes = four(table.row_bytes());
    const __m256i first_row = four(reinterpret_cast<u64>(table.row(0)));
    const __m256d no_row = _mm256_castsi256_pd(four(reinterpret_cast<u64>(otherwise)));
    for (size_t i = 0; i < count; i += 4) {
      const __m256i keys = load16(all_keys + i);
      const char* const* at = rows + i;
      const __m256i buckets = _mm256_cvtepu32_epi64(
          _mm_setr_epi32(load<i32>(at[0]), load<i32>(at[1]), load<i32>(at[2]), load<i32>(at[3])));
      // The high half of a 64-bit product, from three 32-bit ones.
      const __m256i low = _mm256_xor_si256(keys, _mm256_and_si256(buckets, four(0xFFFF)));
      const __m256i mixed = _mm256_add_epi64(
          _mm256_srli_epi64(_mm256_mul_epu32(low, four(kOddB)), 32),
          _mm256_add_epi64(_mm256_mul_epu32(low, four(kOddB >> 32)),
                           _mm256_mul_epu32(_mm256_srli_epi64(keys, 32), four(kOddB))));
      const __m256i slot = _mm256_srli_epi64(_mm256_mul_epu32(mixed, slots), 32);
      const __m256i row = _mm256_add_epi64(first_row, _mm256_mul_epu32(slot, row_bytes));
      // Bit 16 of this says whether the filter has both of the key's bits.
      const __m256i passes = _mm256_and_si256(
          _mm256_srlv_epi64(buckets, _mm256_and_si256(_mm256_srli_epi64(keys, 8), four(15))),
          _mm256_srlv_epi64(buckets, _mm256_and_si256(_mm256_srli_epi64(keys, 12), four(15))));
      const __m256d chosen = _mm256_blendv_pd(no_row, _mm256_castsi256_pd(row),
                                              _mm256_castsi256_pd(_mm256_slli_epi64(passes, 47)));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(rows + i), _mm256_castpd_si256(chosen));
      for (size_t j = 0; j < 4; ++j) found(hidden(rows)[i + j]);
    }
  }

  // A few decisions take each step together, so that its constants are loaded once.
  template <size_t Count, class Found>
  DYNFEAT_AVX2 static void find_some_places(GroupKeys keys, const GroupBlocks& blocks,
                                            const u32* decisions, Places* places,
                                            const Found& found) {
    __m256i sums[Count];
    std::array<const u32*, Count> anchors;
    for (size_t i = 0; i < Count; ++i) {
      sums[i] = _mm256_setzero_si256();
      anchors[i] = keys.anchors + decisions[i] * keys.anchors_a_decision;
    }
    for (const KeyStep& step : keys.steps) {
      const __m256i picks = load16(&step.picks), multipliers = load16(&step.multipliers);
      const char* const bytes = hidden(reinterpret_cast<const char*>(keys.cells) + step.byte);
      for (size_t i = 0; i < Count; ++i) {
        const __m256i both =
            _mm256_broadcastsi128_si256(load8(bytes + sizeof(u32) * anchors[i][step.anchor]));
        sums[i] = _mm256_add_epi32(
            sums[i], _mm256_madd_epi16(_mm256_shuffle_epi8(both, picks), multipliers));
      }
    }
    const __m256i slots = load16(&blocks.slots), odd_slots = _mm256_srli_epi64(slots, 32);
    for (size_t i = 0; i < Count; ++i) {
      const __m256i mixed =
          _mm256_mullo_epi32(_mm256_xor_si256(sums[i], _mm256_srli_epi32(sums[i], 15)),
                             _mm256_set1_epi32(static_cast<int>(kSlotMixer)));
      const __m256i slot =
          _mm256_blend_epi32(_mm256_srli_epi64(_mm256_mul_epu32(mixed, slots), 32),
                             _mm256_mul_epu32(_mm256_srli_epi64(mixed, 32), odd_slots), 0xAA);
      const __m256i bytes =
          _mm256_mullo_epi32(slot, _mm256_set1_epi32(static_cast<int>(blocks.row_bytes)));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&places[i].fingerprints),
                          _mm256_slli_epi32(mixed, 24));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&places[i].starts),
                          _mm256_add_epi32(load16(&blocks.starts), bytes));
    }
    for (size_t i = 0; i < Count; ++i) {
      for (const u32 place : hidden(places)[i].starts) found(place);
    }
  }

  template <class Found>
  DYNFEAT_AVX2 static void find_places(GroupKeys keys, const GroupBlocks& blocks,
                                       std::span<const u32> decisions, Places* places,
                                       const Found& found) {
    size_t i = 0;
    for (; i + 4 <= decisions.size(); i += 4)
      find_some_places<4>(keys, blocks, &decisions[i], places + i, found);
    for (; i < decisions.size(); ++i)
      find_some_places<1>(keys, blocks, &decisions[i], places + i, found);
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

  DYNFEAT_AVX2 static size_t part(const u32* items, const u8* flags, size_t count, u32* clear,
                                  u32* set) {
    // For each set of eight bits, the places of its ones.
    static constexpr auto kPlaces = [] {
      std::array<std::array<u8, 8>, 256> places{};
      for (u32 bits = 0; bits < places.size(); ++bits) {
        for (u8 place = 0, found = 0; place < 8; ++place) {
          if ((bits >> place & 1U) != 0) places[bits][found++] = place;
        }
      }
      return places;
    }();
    size_t i = 0, found = 0;
    for (; i + 8 <= count; i += 8) {
      const __m256i eight = load16(items + i);
      const u32 zeros = static_cast<u32>(_mm_movemask_epi8(
                            _mm_cmpeq_epi8(load4(flags + i), _mm_setzero_si128()))) &
                        255U;
      _mm256_storeu_si256(
          reinterpret_cast<__m256i*>(clear + i - found),
          _mm256_permutevar8x32_epi32(eight, _mm256_cvtepu8_epi32(load4(&kPlaces[zeros]))));
      _mm256_storeu_si256(
          reinterpret_cast<__m256i*>(set + found),
          _mm256_permutevar8x32_epi32(eight, _mm256_cvtepu8_epi32(load4(&kPlaces[zeros ^ 255U]))));
      found += static_cast<size_t>(8 - std::popcount(zeros));
    }
    return found + Scalar::part(items + i, flags + i, count - i, clear + i - found, set + found);
  }

  DYNFEAT_AVX2 static void add(i16* scores, const i16* from, const i8* weights, size_t width) {
    if (width == 8) {
      const __m128i row = _mm_cvtepi8_epi16(load4(weights));
      return _mm_storeu_si128(reinterpret_cast<__m128i*>(scores), _mm_adds_epi16(load8(from), row));
    }
    for (size_t i = 0; i < width; i += 16) {
      const __m256i row = _mm256_cvtepi8_epi16(load8(weights + i));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(scores + i),
                          _mm256_adds_epi16(load16(from + i), row));
    }
  }

  DYNFEAT_AVX2 static void copy(i16* scores, const i16* from, size_t width) {
    if (width == 8) return _mm_storeu_si128(reinterpret_cast<__m128i*>(scores), load8(from));
    for (size_t i = 0; i < width; i += 16)
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(scores + i), load16(from + i));
  }

  DYNFEAT_AVX2 static void add_short_group(i16* scores, const char* rows, const Places& places) {
    const auto row = [&](size_t t) { return load<i32>(rows + places.starts[t]); };
    const __m256i all =
        _mm256_setr_epi32(row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7));
    const __m256i own = _mm256_and_si256(
        all, _mm256_srai_epi32(_mm256_cmpeq_epi8(all, load16(&places.fingerprints)), 31));
    // Each lane's weights side by side, and zeros for the fingerprints.
    const __m256i by_lane =
        _mm256_shuffle_epi8(own, _mm256_broadcastsi128_si256(_mm_setr_epi8(
                                     0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, -1, -1, -1, -1)));
    const __m256i halves =
        _mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_set1_epi8(1), by_lane), _mm256_set1_epi16(1));
    const __m128i sum = _mm_packs_epi32(
        _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1)),
        _mm_setzero_si128());
    _mm_storeu_si128(reinterpret_cast<__m128i*>(scores), _mm_adds_epi16(load8(scores), sum));
  }

  DYNFEAT_AVX2 static void add_group(i16* scores, const char* rows, const Places& places,
                                     size_t width) {
    if (width == 8) return Scalar::add_group(scores, rows, places, width);
    std::array<const char*, kGroup> found;
    for (size_t t = 0; t < kGroup; ++t) found[t] = places.row(t, rows, width);
    for (size_t i = 0; i < width; i += 16) {
      __m256i sum = _mm256_cvtepi8_epi16(load8(found[0] + i));
      for (size_t t = 1; t < kGroup; ++t)
        sum = _mm256_add_epi16(sum, _mm256_cvtepi8_epi16(load8(found[t] + i)));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(scores + i),
                          _mm256_adds_epi16(load16(scores + i), sum));
    }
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
};

// Rows narrower than one register are left to AVX2.
struct Avx512 : Avx2 {
  DYNFEAT_AVX512 static void add(i16* scores, const i16* from, const i8* weights, size_t width) {
    if (width < 32) return Avx2::add(scores, from, weights, width);
    for (size_t i = 0; i < width; i += 32) {
      const __m512i row = _mm512_cvtepi8_epi16(Avx2::load16(weights + i));
      _mm512_storeu_si512(scores + i, _mm512_adds_epi16(_mm512_loadu_si512(from + i), row));
    }
  }

  DYNFEAT_AVX512 static bool leads(const i16* scores, size_t width, i16 margin) {
    if (width < 32) return Avx2::leads(scores, width, margin);
    const __m128i low = _mm_subs_epi16(highest(scores, width), _mm_set1_epi16(margin));
    const __m512i bar = _mm512_set1_epi16(static_cast<i16>(_mm_cvtsi128_si32(low)));
    int rivals = 0;
    for (size_t i = 0; i < width; i += 32) {
      const u32 beaten = _mm512_cmple_epi16_mask(_mm512_loadu_si512(scores + i), bar);
      rivals += std::popcount(~beaten);
    }
    return rivals <= 1;
  }
};

}  // namespace dynfeat::detail

#endif
