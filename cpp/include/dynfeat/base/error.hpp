#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "dynfeat/base/types.hpp"

namespace dynfeat {

// Every failure that dynfeat reports. The message names the place and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

template <class... Parts>
[[noreturn]] DYNFEAT_COLD void fail(const Parts&... parts) {
  throw Error(concat(parts...));
}

// Users' text in a message: short, and on one line.
inline std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  std::string shown = "'";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (shown.size() > kLongest && (byte & 0xC0U) != 0x80U) return shown + "...'";
    shown += byte < 0x20 ? ' ' : c;
  }
  return shown + "'";
}

}  // namespace detail
}  // namespace dynfeat
