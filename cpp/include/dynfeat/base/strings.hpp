#pragma once

#include <algorithm>
#include <charconv>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dynfeat/base/types.hpp"

namespace dynfeat::detail {

// Removes the text up to the separator, and the separator, from `rest`.
inline std::string_view take_until(std::string_view& rest, char separator) {
  const size_t end = (std::min)(rest.find(separator), rest.size());
  const std::string_view taken = rest.substr(0, end);
  rest.remove_prefix((std::min)(end + 1, rest.size()));
  return taken;
}

// Removes one line from `rest`, whether it ends in LF, CRLF or CR.
inline std::string_view take_line(std::string_view& rest) {
  size_t end = 0;
  while (end < rest.size() && rest[end] != '\n' && rest[end] != '\r') ++end;
  const std::string_view line = rest.substr(0, end);
  rest.remove_prefix((std::min)(end + (rest.substr(end, 2) == "\r\n" ? 2 : 1), rest.size()));
  return line;
}

DYNFEAT_INLINE std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  return text;
}

// Files joined by `cat` have byte order marks at the start of any line.
inline std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// Of `# key = value`.
inline std::pair<std::string_view, std::string_view> comment_parts(std::string_view line) {
  line.remove_prefix(1);
  const std::string_view key = trim(take_until(line, '='));
  return {key, trim(line)};
}

inline std::string ascii_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(c >= 'a' && c <= 'z' ? c - 32 : c);
  return upper;
}

inline std::optional<u32> parse_number(std::string_view text) {
  u32 value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

inline size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = (std::min)({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

template <class Names>
std::string nearest(std::string_view typed, const Names& names) {
  typed = typed.substr(0, 64);
  return std::string(*std::min_element(std::begin(names), std::end(names),
                                       [typed](std::string_view a, std::string_view b) {
                                         return edit_distance(typed, a) < edit_distance(typed, b);
                                       }));
}

}  // namespace dynfeat::detail
