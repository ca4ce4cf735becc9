#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "dynfeat/base/memory.hpp"
#include "dynfeat/base/section.hpp"

namespace dynfeat::detail {

// Writes what ByteReader reads.
struct ByteWriter {
  std::string bytes;

  template <class T>
  void write(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void text(std::string_view value) {
    write(narrow(value.size()));
    bytes += value;
  }
  Section section(u32 version = 1) && { return {version, std::move(bytes)}; }
  void align() { bytes.resize(round_up(bytes.size(), kCacheLine)); }
};

}  // namespace dynfeat::detail
