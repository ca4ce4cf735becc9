#pragma once

#include <string_view>
#include <vector>

#include "dynfeat/base/strings.hpp"
#include "dynfeat/text/columns.hpp"
#include "dynfeat/text/spelling.hpp"

namespace dynfeat::detail {

// A label that turns a token into words. Its tab-separated fields:
//   keep
//   words, lengths...      a multiword token; lengths are in graphemes, and 0 is the rest
//   tokens, lengths...     the same, as separate tokens
//   replace, end, words... a multiword token whose end is respelled, as "du" to "de le"
class SplitRule {
 public:
  struct Scratch {
    Spelling spelling;
    PaddedText word;
    std::vector<u32> cuts;
  };

  explicit SplitRule(std::string_view label) : kind_(take_until(label, '\t')) {
    while (!label.empty()) fields_.push_back(take_until(label, '\t'));
    if (kind_ == "replace") return;
    for (const std::string_view field : fields_)
      lengths_.push_back(parse_number(field).value_or(0));
  }

  [[nodiscard]] bool keeps() const { return fields_.size() < 2; }

  // Adds the token's words, or returns false where the rule does not fit it.
  bool apply(Columns& doc, Span token, Scratch& scratch) const {
    const u32 first = narrow(doc.forms.size());
    if (!(kind_ == "replace" ? replace(doc, token, scratch) : cut(doc, token, scratch)))
      return false;
    if (kind_ == "tokens") {
      doc.places.insert(doc.places.end(), doc.forms.begin() + first, doc.forms.end());
    } else {
      doc.places.resize(doc.forms.size(), token);
      doc.multiwords.push_back({{first, narrow(doc.forms.size()) - first}, token});
    }
    return true;
  }

 private:
  bool cut(Columns& doc, Span token, Scratch& scratch) const {
    const std::string_view text = doc.view(token);
    std::vector<u32>& cuts = scratch.cuts;
    cuts.assign(1, 0);
    while (cuts.back() < text.size()) cuts.push_back(narrow(grapheme_end(text, cuts.back())));
    u64 fixed = 0, rests = 0;
    for (const u32 length : lengths_) {
      fixed += length;
      rests += length == 0 ? 1 : 0;
    }
    if (rests != 1 || fixed + 1 >= cuts.size()) return false;
    size_t at = 0;
    for (const u32 length : lengths_) {
      const size_t end = at + (length != 0 ? length : cuts.size() - 1 - static_cast<size_t>(fixed));
      doc.forms.push_back({token.start + cuts[at], cuts[end] - cuts[at]});
      at = end;
    }
    return true;
  }

  bool replace(Columns& doc, Span token, Scratch& scratch) const {
    scratch.spelling.read(doc.view(token));
    if (fields_.size() < 3 || !scratch.spelling.lower().ends_with(fields_[0])) return false;
    std::string_view stem = scratch.spelling.clean();
    const bool capital =
        !stem.empty() && CharProperties(decode(stem, 0).point).kind() == CharKind::upper;
    stem.remove_suffix(last_points(stem, count_code_points(fields_[0])).size());
    std::string_view first = fields_[1];
    if (stem.empty() && first.empty()) return false;
    scratch.word.clear();
    scratch.word.append(stem);
    if (stem.empty() && capital) {
      const Decoded initial = decode(first, 0);
      encode(to_upper(initial.point), scratch.word);
      first.remove_prefix(initial.bytes);
    }
    scratch.word.append(first);
    doc.forms.push_back(doc.store(scratch.word.view()));
    for (size_t i = 2; i < fields_.size(); ++i) doc.forms.push_back(doc.store(fields_[i]));
    return true;
  }

  std::string_view kind_;
  std::vector<std::string_view> fields_;
  std::vector<u32> lengths_;
};

}  // namespace dynfeat::detail
