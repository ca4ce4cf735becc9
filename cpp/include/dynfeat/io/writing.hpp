// What the writers share.
#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include "dynfeat/text/document.hpp"
#include "dynfeat/text/unicode.hpp"

namespace dynfeat {

// Where a document stands in a longer stream.
struct WriteOptions {
  std::size_t first_sentence = 1;  // its sent_id
  std::size_t first_offset = 0;    // code points before it, for JSON Lines
  bool continues = false;          // its last token touches the next document's first
  std::string id{};  // of the stream; if set, it is the `# newdoc id` and prefixes each sent_id
};

namespace detail {

DYNFEAT_INLINE char* put_number(size_t number, char* out) {
  if (number >= 100) return std::to_chars(out, out + 20, number).ptr;
  const size_t tens = number / 10, wide = tens != 0 ? 1 : 0;
  out[0] = static_cast<char>('0' + tens);
  out[wide] = static_cast<char>('0' + number % 10);
  return out + wide + 1;
}

inline void append_number(size_t number, PaddedText& out) {
  out.end_at(put_number(number, out.room(20)));
}

// For text that a caller supplied, which may hold anything: one field stays one field.
inline void append_field(std::string_view text, PaddedText& out) {
  const size_t before = out.size();
  append_single_spaced(text, out);
  if (out.size() == before) out.append('_');
}

}  // namespace detail
}  // namespace dynfeat
