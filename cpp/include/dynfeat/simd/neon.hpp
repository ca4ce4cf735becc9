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
