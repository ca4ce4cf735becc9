#pragma once

#include <span>
#include <string>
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
//   infix, end             the second word lies between two hyphens, after a piece with that end,
//                          as in "dir-lhe-ia" of "diria lhe"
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

  // The labels that would give a token's words, one a line. `separate` says that they are tokens.
  static std::string encode(std::string_view token, std::span<const std::string_view> words,
                            bool separate) {
    PaddedText single;
    append_single_spaced(token, single);
    if (words.size() == 1 || single.view().find(' ') != std::string_view::npos) return "keep";
    std::string joined, rules;
    for (const std::string_view word : words) joined += word;
    if (const auto [first, second, third] = thirds(token); words.size() == 2 &&
                                                           words[0] == concat(first, third) &&
                                                           words[1] == second && !third.empty())
      return concat("infix\t", last_points(first, 1));
    if (joined != token) return encode_respelled(token, words);
    // Any one word may be "the rest".
    for (size_t rest = 0; rest < words.size(); ++rest) {
      rules += concat(rest > 0 ? "\n" : "", separate ? "tokens" : "words");
      for (size_t i = 0; i < words.size(); ++i) {
        size_t length = 0;
        for (size_t at = 0; i != rest && at < words[i].size(); at = grapheme_end(words[i], at))
          ++length;
        rules += concat("\t", length);
      }
    }
    return rules;
  }

  [[nodiscard]] bool keeps() const { return fields_.size() < (kind_ == "infix" ? 1 : 2); }

  // Adds the token's words, or returns false where the rule does not fit it.
  bool apply(Columns& doc, Span token, Scratch& scratch) const {
    const u32 first = narrow(doc.forms.size());
    const bool fits = kind_ == "replace" ? replace(doc, token, scratch)
                      : kind_ == "infix" ? take_out_infix(doc, token)
                                         : cut(doc, token, scratch);
    if (!fits) return false;
    if (kind_ == "tokens") {
      doc.places.insert(doc.places.end(), doc.forms.begin() + first, doc.forms.end());
    } else {
      doc.places.resize(doc.forms.size(), token);
      doc.multiwords.push_back({{first, narrow(doc.forms.size()) - first}, token});
    }
    return true;
  }

 private:
  static std::array<std::string_view, 3> thirds(std::string_view token) {
    const std::string_view first = take_until(token, '-'), second = take_until(token, '-');
    return {first, second, token};
  }

  bool take_out_infix(Columns& doc, Span token) const {
    const auto [first, second, third] = thirds(doc.view(token));
    if (!first.ends_with(fields_[0]) || first.empty() || second.empty() || third.empty() ||
        third.find('-') < third.size())
      return false;
    const Span infix{token.start + narrow(first.size()) + 1, narrow(second.size())};
    doc.forms.insert(doc.forms.end(), {doc.store(concat(first, third)), infix});
    return true;
  }

  static std::string encode_respelled(std::string_view token,
                                      std::span<const std::string_view> words) {
    Spelling spelling;
    const auto plain = [&spelling](std::string_view text) {
      spelling.read(text);
      return lowered(code_points(spelling.clean()));
    };
    const std::u32string whole = plain(token), first = plain(words[0]);
    size_t kept = shared_start(whole.substr(0, whole.size() - 1), first);
    if (kept <= 2) kept = 0;  // "du" is not "d" and an ending
    std::string rule =
        concat("replace\t", to_utf8(whole.substr(kept)), "\t", to_utf8(first.substr(kept)));
    for (const std::string_view word : words.subspan(1)) rule += "\t" + to_utf8(plain(word));
    return rule;
  }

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
      detail::encode(to_upper(initial.point), scratch.word);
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
