#pragma once

#include <string>
#include <string_view>

#include "dynfeat/base/memory.hpp"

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
  void align() { bytes.resize(round_up(bytes.size(), kCacheLine)); }
};

}  // namespace dynfeat::detail
