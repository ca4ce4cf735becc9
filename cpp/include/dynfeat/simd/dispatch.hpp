// Chooses an instruction set at run time, so that one binary suits every processor.
#pragma once

#include <array>
#include <cstdlib>
#include <string_view>

#include "dynfeat/base/error.hpp"
#include "dynfeat/simd/neon.hpp"
#include "dynfeat/simd/scalar.hpp"
#include "dynfeat/simd/x86.hpp"

#if defined(DYNFEAT_X86) && defined(_MSC_VER)
#include <intrin.h>
#endif

#if (defined(__GNUC__) || defined(__clang__)) && defined(__OPTIMIZE__)
#define DYNFEAT_FLATTEN __attribute__((flatten))
#else
#define DYNFEAT_FLATTEN
#endif

namespace dynfeat::detail {

enum class Isa : u8 { scalar, avx2, avx512, vnni, neon };
inline constexpr std::array kAllIsas{Isa::scalar, Isa::avx2, Isa::avx512, Isa::vnni, Isa::neon};

constexpr std::string_view isa_name(Isa isa) {
  constexpr std::array<std::string_view, 5> kNames{"scalar", "avx2", "avx512", "vnni", "neon"};
  return kNames[static_cast<size_t>(isa)];
}

inline bool is_supported(Isa isa) {
  if (isa == Isa::scalar) return true;
#if defined(DYNFEAT_EMULATED_X86)
  return isa != Isa::neon;
#elif defined(DYNFEAT_X86) && defined(_MSC_VER)
  std::array<int, 4> basic{}, extended{};
  __cpuid(basic.data(), 1);
  __cpuidex(extended.data(), 7, 0);
  const u64 saved = (basic[2] >> 27 & 1) != 0 ? _xgetbv(0) : 0;  // registers that the OS saves
  const bool avx2 = (saved & 6) == 6 && (extended[1] & 0x128) == 0x128;
  if (isa == Isa::avx2) return avx2;
  const bool avx512 = avx2 && (saved & 0xE0) == 0xE0 && (extended[1] & 0x40010000) == 0x40010000;
  return avx512 && (isa == Isa::avx512 || (isa == Isa::vnni && (extended[2] & 0x800) != 0));
#elif defined(DYNFEAT_X86)
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  if (isa == Isa::avx2) return avx2;
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512bw");
  return avx512 &&
         (isa == Isa::avx512 || (isa == Isa::vnni && __builtin_cpu_supports("avx512vnni")));
#elif defined(DYNFEAT_NEON)
  return isa == Isa::neon;
#else
  return false;
#endif
}

// The set that is named, else the one in DYNFEAT_ISA, else the widest that the processor has.
inline Isa choose_isa(std::string_view wanted = {}) {
  const char* setting = std::getenv("DYNFEAT_ISA");
  const char* asker = wanted.empty() ? "DYNFEAT_ISA" : "the isa option";
  if (wanted.empty() && setting != nullptr) wanted = setting;
  Isa widest = Isa::scalar;
  for (const Isa isa : kAllIsas) {
    if (wanted == isa_name(isa)) {
      if (!is_supported(isa)) fail(asker, " is ", wanted, ", which this processor lacks");
      return isa;
    }
    if (is_supported(isa)) widest = isa;
  }
  if (!wanted.empty())
    fail(asker, " is ", quote(wanted), "; expected scalar, avx2, avx512, vnni or neon");
  return widest;
}

#ifdef DYNFEAT_X86
template <class Work>
DYNFEAT_AVX2 DYNFEAT_FLATTEN void run_avx2(const Work& work) {
  work(Avx2{});
}
template <class Work>
DYNFEAT_AVX512 DYNFEAT_FLATTEN void run_avx512(const Work& work) {
  work(Avx512{});
}

template <class Work>
DYNFEAT_VNNI DYNFEAT_FLATTEN void run_vnni(const Work& work) {
  work(Vnni{});
}
#endif

// Calls work(primitives), with all of `work` compiled for the instruction set. Unless it is `Wide`,
// AVX-512 would gain it nothing, and AVX2 stands in.
template <bool Wide = false, class Work>
void dispatch([[maybe_unused]] Isa isa, const Work& work) {
#ifdef DYNFEAT_X86
  if constexpr (Wide) {
    if (isa == Isa::avx512) return run_avx512(work);
    if (isa == Isa::vnni) return run_vnni(work);
  }
  if (isa != Isa::scalar) return run_avx2(work);
#elif defined(DYNFEAT_NEON)
  if (isa == Isa::neon) return work(Neon{});
#endif
  work(Scalar{});
}

}  // namespace dynfeat::detail
