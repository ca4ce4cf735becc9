// The primitives of scalar.hpp for NEON, which every 64-bit Arm processor has.
#pragma once

#include "dynfeat/simd/scalar.hpp"

#if defined(__aarch64__) || defined(_M_ARM64)
#define DYNFEAT_NEON
#include <arm_neon.h>

namespace dynfeat::detail {

struct Neon : Scalar {
  static void add(i16* scores, const i8* row, size_t width) {
    for (size_t i = 0; i < width; i += 8)
      vst1q_s16(scores + i, vqaddq_s16(vld1q_s16(scores + i), vmovl_s8(vld1_s8(row + i))));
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

  template <size_t Count>
  static void find_rows(const StageKeys& stage, const u16* cells,
                        const RecordStarts<Count>& records, ByTemplate* starts) {
    for (size_t n = 0; n < Count; ++n) {
      for (size_t t = 0; t < kStageTemplates; t += 4) {
        uint32x4_t keys = vdupq_n_u32(0);
        for (const KeyTerms& terms : stage.terms) {
          uint8x16_t picked = vdupq_n_u8(0);
          for (const KeyStep& step : terms.steps) {
            const uint8x16_t own =
                vreinterpretq_u8_u16(vld1q_u16(cells + step.cell + records[n][step.anchor]));
            picked = vqtbx1q_u8(picked, own, vld1q_u8(&step.picks[4 * t]));
          }
          const int16x8_t values = vreinterpretq_s16_u16(
              vminq_u16(vreinterpretq_u16_u8(picked), vld1q_u16(&terms.limits[2 * t])));
          const int16x8_t multipliers = vld1q_s16(&terms.multipliers[2 * t]);
          const int32x4_t pairs =
              vpaddq_s32(vmull_s16(vget_low_s16(values), vget_low_s16(multipliers)),
                         vmull_high_s16(values, multipliers));
          keys = vaddq_u32(keys, vreinterpretq_u32_s32(pairs));
        }
        const int32x4_t right = vnegq_s32(vreinterpretq_s32_u32(vld1q_u32(&stage.shifts[t])));
        const uint32x4_t slots = vshlq_u32(vmulq_u32(keys, vld1q_u32(&stage.mixers[t])), right);
        vst1q_u32(&starts[n][t], vshlq_n_u32(vaddq_u32(slots, vld1q_u32(&stage.first_rows[t])), 6));
      }
    }
  }

  static void add_rows(const i8* from, const i8* rows, const ByTemplate& starts, i8* prefix) {
    for (size_t i = 0; i < kRectifiedWidth; i += 16) {
      int8x16_t sum = vld1q_s8(from + i);
      for (const u32 start : starts) sum = vqaddq_s8(sum, vld1q_s8(rows + start + i));
      vst1q_s8(prefix + i, sum);
    }
  }

  template <bool Few>
  static Leaders choose(const i8* prefix, Readout readout, Candidates candidates) {
    return choose_by(candidates.size(), [&](u32 number) {
      const u32 label = candidates[number];
      int32x4_t sum = vdupq_n_s32(0);
      for (size_t i = 0; i < kRectifiedWidth; i += 16) {
        const int8x16_t values = vmaxq_s8(vld1q_s8(prefix + i), vdupq_n_s8(0));
        const int8x16_t row = vld1q_s8(readout.rows + label * kRectifiedWidth + i);
        sum = vpadalq_s16(
            sum, vmlal_high_s8(vmull_s8(vget_low_s8(values), vget_low_s8(row)), values, row));
      }
      return vaddvq_s32(sum) + readout.biases[label];
    });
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
