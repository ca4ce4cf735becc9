#pragma once

#include <istream>
#include <string>
#include <utility>

#include "dynfeat/io/writing.hpp"
#include "dynfeat/pipeline.hpp"

namespace dynfeat {

// Annotates raw text of any size in flat memory, with the labels that one call would give.
// Calls use(document, options) for each piece, where the options place it in the whole: pass them
// to to_conllu or to_jsonl. The document is reused for the next piece.
template <class Use>
void annotate_stream(const Pipeline& nlp, std::istream& in, Workspace& scratch, const Use& use,
                     WriteOptions options = {}) {
  using namespace detail;
  constexpr size_t kBlock = size_t{1} << 16;
  const u32 breaks = nlp.options().sentence_per_line || nlp.options().newline_ends_sentence ? 1 : 2;
  Document doc;
  std::string held;
  for (size_t done = 0; in || !held.empty();) {
    const size_t size = in ? complete_passages(held, breaks, kBlock) : held.size();
    const size_t next = skip_blank(held, size);
    // The white space after a piece must be whole, and its last character too.
    if (in && (size == 0 || next + 4 > held.size())) {
      const size_t old = held.size(), more = (std::max)(kBlock, old / 2);
      held.resize(old + more);
      in.read(&held[old], static_cast<std::streamsize>(more));
      held.resize(old + static_cast<size_t>(in.gcount()));
      if (in.bad()) fail("the stream failed after ", done + held.size(), " bytes");
      continue;
    }
    const std::string_view piece(held.data(), size);
    if (const size_t at = find_invalid_utf8(piece); at < size && !nlp.options().allow_invalid_utf8)
      fail("byte ", done + at,
           " of the stream is not UTF-8; convert it, or set allow_invalid_utf8");
    nlp.annotate(piece, doc, scratch);
    if (done > 0) continue_paragraph(doc.detail());
    options.following = held.substr(size, next - size);
    options.continues = size < held.size() && next == size;
    use(std::as_const(doc), std::as_const(options));
    options.move_past(doc);
    held.erase(0, size);
    done += size;
  }
}

}  // namespace dynfeat
