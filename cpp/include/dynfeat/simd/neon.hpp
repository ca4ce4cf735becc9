// The row primitives of scalar.hpp for NEON, which every 64-bit Arm processor has.
#pragma once

#include "dynfeat/simd/scalar.hpp"

#if defined(__aarch64__) || defined(_M_ARM64)
#define DYNFEAT_NEON
#include <arm_neon.h>

namespace dynfeat::detail {

struct Neon : Scalar {
  static void add(i16* scores, const i16* from, const i8* weights, size_t width) {
    for (size_t i = 0; i < width; i += 8) {
      vst1q_s16(scores + i, vqaddq_s16(vld1q_s16(from + i), vmovl_s8(vld1_s8(weights + i))));
    }
  }

  static u64 bits_of(uint8x16_t flags) {
    const uint8x16_t bits = vandq_u8(flags, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
    return u64{vaddv_u8(vget_high_u8(bits))} << 8 | vaddv_u8(vget_low_u8(bits));
  }

  static ByteKinds kinds_of(const char* text) {
    ByteKinds kinds;
    for (size_t at = 0; at < 64; at += 16) {
      const uint8x16_t bytes = vld1q_u8(reinterpret_cast<const u8*>(text + at));
      const auto equal = [bytes](u8 ignored, u8 c) {
        return vceqq_u8(vorrq_u8(bytes, vdupq_n_u8(ignored)), vdupq_n_u8(c));
      };
      const uint8x16_t letter = vsubq_u8(vorrq_u8(bytes, vdupq_n_u8(32)), vdupq_n_u8('a'));
      kinds.letters |= bits_of(vcltq_u8(letter, vdupq_n_u8(26))) << at;
      kinds.spaces |= bits_of(vorrq_u8(equal(0, ' '), equal(0, '\n'))) << at;
      kinds.stops |= bits_of(vorrq_u8(equal(2, '.'), equal(1, ';'))) << at;
    }
    return kinds;
  }

  template <class Found>
  static void find_places(GroupKeys keys, const GroupBlocks& blocks, std::span<const u32> decisions,
                          Places* places, const Found& found) {
    for (const u32 decision : decisions) {
      uint32x4_t sums[2]{vdupq_n_u32(0), vdupq_n_u32(0)};
      for (const KeyStep& step : keys.steps) {
        const uint8x16_t bytes = vld1q_u8(reinterpret_cast<const u8*>(keys.bytes(step, decision)));
        for (size_t half = 0; half < 2; ++half) {
          const int16x8_t picked =
              vreinterpretq_s16_u8(vqtbl1q_u8(bytes, vld1q_u8(&step.picks[16 * half])));
          const int16x8_t multipliers = vld1q_s16(&step.multipliers[8 * half]);
          const int32x4_t pairs =
              vpaddq_s32(vmull_s16(vget_low_s16(picked), vget_low_s16(multipliers)),
                         vmull_high_s16(picked, multipliers));
          sums[half] = vaddq_u32(sums[half], vreinterpretq_u32_s32(pairs));
        }
      }
      for (size_t half = 0; half < 2; ++half) {
        const uint32x4_t mixed =
            vmulq_n_u32(veorq_u32(sums[half], vshrq_n_u32(sums[half], 15)), kSlotMixer);
        const uint32x4_t slots = vld1q_u32(&blocks.slots[4 * half]);
        const uint32x4_t slot =
            vuzp2q_u32(vreinterpretq_u32_u64(vmull_u32(vget_low_u32(mixed), vget_low_u32(slots))),
                       vreinterpretq_u32_u64(vmull_high_u32(mixed, slots)));
        vst1q_u32(&places->fingerprints[4 * half], vshlq_n_u32(mixed, 24));
        vst1q_u32(&places->starts[4 * half],
                  vmlaq_n_u32(vld1q_u32(&blocks.starts[4 * half]), slot, blocks.row_bytes));
      }
      for (const u32 place : places++->starts) found(place);
    }
  }

  static void add_group(i16* scores, const char* rows, const Places& places, size_t width) {
    std::array<const i8*, kGroup> found{};
    for (size_t t = 0; t < kGroup; ++t)
      found[t] = reinterpret_cast<const i8*>(places.row(t, rows, width));
    for (size_t i = 0; i < width; i += 8) {
      int16x8_t sum = vdupq_n_s16(0);
      for (const i8* row : found) sum = vaddw_s8(sum, vld1_s8(row + i));
      vst1q_s16(scores + i, vqaddq_s16(vld1q_s16(scores + i), sum));
    }
  }

  // The highest score, in every lane.
  static int16x8_t highest(const i16* scores, size_t width) {
    int16x8_t top = vld1q_s16(scores);
    for (size_t i = 8; i < width; i += 8) top = vmaxq_s16(top, vld1q_s16(scores + i));
    return vdupq_n_s16(vmaxvq_s16(top));
  }

  static bool leads(const i16* scores, size_t width, i16 margin) {
    const int16x8_t bar = vqsubq_s16(highest(scores, width), vdupq_n_s16(margin));
    uint16x8_t rivals = vdupq_n_u16(0);
    // A true comparison is -1, so subtracting counts.
    for (size_t i = 0; i < width; i += 8) {
      rivals = vsubq_u16(rivals, vcgtq_s16(vld1q_s16(scores + i), bar));
    }
    return vaddvq_u16(rivals) <= 1;
  }

  static u32 best(const i16* scores, size_t width) {
    const int16x8_t top = highest(scores, width);
    for (size_t i = 0;; i += 8) {
      const uint8x8_t equal = vmovn_u16(vceqq_s16(vld1q_s16(scores + i), top));
      const u64 bits = vget_lane_u64(vreinterpret_u64_u8(equal), 0);
      if (bits != 0) return narrow(i) + static_cast<u32>(std::countr_zero(bits)) / 8;
    }
  }
};

}  // namespace dynfeat::detail

#endif
