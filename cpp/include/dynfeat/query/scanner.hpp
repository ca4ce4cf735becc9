// The symbols, names and values of a request's text, and the place of a mistake in it.
#pragma once

#include "dynfeat/query/regex_reader.hpp"

namespace dynfeat::detail {

// Between calls it stands at the start of a token.
class Scanner {
 public:
  static constexpr size_t kLongest = 1 << 20;

  Scanner(std::string_view text, std::string source) : text_(text), source_(std::move(source)) {
    if (text.size() > kLongest) fail(source_, ": it is over the limit of 1 MiB");
    if (const size_t at = find_invalid_utf8(text); at < text.size())
      fail_at(at, "this is not UTF-8");
    move_to(0);
  }

  [[nodiscard]] size_t at() const { return at_; }
  [[nodiscard]] bool done() const { return at_ == text_.size(); }
  [[nodiscard]] bool starts_line() const {
    const std::string_view before = text_.substr(0, at_);
    return before.substr(0, before.find_last_not_of(" \t") + 1).ends_with('\n');
  }
  [[nodiscard]] bool sees(std::string_view symbol) const {
    return text_.substr(at_).starts_with(symbol);
  }

  // And past any white space and comments.
  void move_to(size_t start) {
    at_ = skip_blank(text_, start);
    while (sees("%")) at_ = skip_blank(text_, (std::min)(text_.find('\n', at_), text_.size()));
  }

  bool take(std::string_view symbol) {
    if (!sees(symbol)) return false;
    move_to(at_ + symbol.size());
    return true;
  }

  void expect(std::string_view symbol, std::string_view wanted = {}) {
    if (!take(symbol)) unexpected(wanted.empty() ? symbol : wanted);
  }

  // Empty where there is none.
  std::string_view take_name() { return take_word("$"); }

  std::string_view name(std::string_view wanted) {
    const std::string_view found = take_name();
    if (found.empty()) unexpected(wanted);
    return found;
  }

  std::string value() {
    if (sees("\"")) return delimited(at_ + 1, '"');
    const bool is_number = !done() && (sees("-") || parse_number(text_.substr(at_, 1)));
    const std::string_view bare = sees("'") ? "" : take_word(is_number ? "-." : "-:@$+'");
    if (bare.empty()) unexpected("a value (put any marks between straight double quotes)");
    return std::string(bare);
  }

  // Null where there is none.
  std::shared_ptr<const Regex> take_regex() {
    const size_t start = at_;
    const bool is_perl = sees("/");
    if (!is_perl && !sees("re\"")) return nullptr;
    const std::string text = is_perl ? delimited(at_ + 1, '/') : delimited(at_ + 3, '"');
    const std::string_view flags = text_[at_ - 1] == '/' ? take_name() : "";
    try {
      if (!flags.empty() && flags != "i") fail("the only flag is i");
      return std::make_shared<const Regex>(RegexReader(text, is_perl).read(!flags.empty()));
    } catch (const Error& error) {
      fail_at(start, "in the regular expression, ", error.what());
    }
  }

  [[noreturn]] DYNFEAT_COLD void unexpected(std::string_view wanted) const {
    const std::string_view rest = text_.substr(at_, text_.find('\n', at_) - at_);
    fail_at(at_, "expected ", wanted, ", found ", done() ? "the end" : quote(rest));
  }

  template <class... Words>
  [[noreturn]] DYNFEAT_COLD void fail_at(size_t at, const Words&... words) const {
    const std::string_view before = text_.substr(0, at);
    fail(source_, ":", std::ranges::count(before, '\n') + 1, ":",
         count_code_points(before.substr(before.rfind('\n') + 1)) + 1, ": ", words...);
  }

 private:
  std::string_view take_word(std::string_view marks) {
    size_t end = at_;
    while (end < text_.size() &&
           (marks.find(text_[end]) < marks.size() ||
            (CharacterSet::kind_of(decode(text_, end).point) & kWordCharacters) != 0))
      end += decode(text_, end).bytes;
    const std::string_view word = text_.substr(at_, end - at_);
    if (!word.empty()) move_to(end);
    return word;
  }

  // A backslash escapes the closing mark and, between quotes, itself. Any other stays.
  std::string delimited(size_t at, char mark) {
    std::string found;
    for (; at < text_.size() && text_[at] != mark; ++at) {
      if (text_[at] == '\\' && at + 1 < text_.size()) {
        ++at;
        if (text_[at] != mark && (mark == '/' || text_[at] != '\\')) found += '\\';
      }
      found += text_[at];
    }
    if (at == text_.size()) fail_at(at_, "the ", std::string(1, mark), " here is never closed");
    move_to(at + 1);
    return found;
  }

  std::string_view text_;
  std::string source_;
  size_t at_ = 0;
};

}  // namespace dynfeat::detail
