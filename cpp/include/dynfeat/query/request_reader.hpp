// Reads a request, and the keys that its matches are counted by.
#pragma once

#include "dynfeat/query/binding_order.hpp"
#include "dynfeat/query/clause_reader.hpp"

namespace dynfeat::detail {

class RequestReader {
 public:
  static Request read(std::string_view text, const std::vector<std::string>& keys,
                      std::string source) {
    RequestReader reader;
    Scanner in(text, std::move(source));
    reader.read_request(in);
    for (const std::string& key : keys) {
      Scanner own(key, "the key " + quote(key));
      reader.request_.keys.push_back(reader.read_key(own));
      if (own.sees("[")) own.fail_at(own.at(), "counting by intervals is not supported");
      if (!own.done()) own.unexpected("the end of the key");
    }
    return std::move(reader.request_);
  }

 private:
  static constexpr size_t kMostClauses = 1000;

  // Where an item's clauses start.
  struct Place {
    size_t at;
    std::string_view keyword;  // none for a bare list of clauses
  };

  DYNFEAT_COLD void read_request(Scanner& in) {
    if (in.done()) in.unexpected("a request, such as V [upos=VERB]");
    std::vector<Place> patterns, filters;
    names_.open();
    while (!in.done()) {
      const std::string_view keyword = take_keyword(in);
      if (keyword.empty() && patterns.size() + filters.size() > 0)
        in.unexpected("pattern, with, without or global, and then {");
      const bool is_filter = keyword.starts_with("with");
      const Place place{in.at(), keyword};
      (is_filter ? filters : patterns).push_back(place);
      Names own;
      own.open();
      std::vector<Clause> unused;
      read_clauses(in, place, is_filter ? own : names_, unused);
      if (patterns.size() + filters.size() > kMostClauses) refuse_size(in);
    }
    names_.close();
    std::vector<Clause> clauses;
    for (const Place& place : patterns) read_clauses(in, place, names_, clauses);
    request_.names = names_.nodes;
    request_.pattern = make_item(names_, 0, std::move(clauses), request_.reads);
    for (const Place& place : filters)
      request_.filters.push_back(read_filter(in, place, request_.reads));
  }

  [[noreturn]] static void refuse_size(const Scanner& in) {
    in.fail_at(in.at(), "there are over ", kMostClauses, " clauses");
  }

  // Of the item that starts here, if one does.
  static std::string_view take_keyword(Scanner& in) {
    constexpr std::array<std::string_view, 4> kItems{"pattern", "with", "without", "global"};
    constexpr std::string_view kRewriting = " commands rule strat package import include ";
    const size_t at = in.at();
    if (in.sees("#BEGIN")) in.fail_at(at, "lexicons are not supported");
    const std::string_view word = in.take_name();
    const bool is_item = std::ranges::count(kItems, word) > 0, opens = in.take("{");
    if (is_item && opens) return word;
    const bool is_followed = opens || in.sees("\"") || !in.take_name().empty();
    if (is_followed && kRewriting.find(concat(" ", word, " ")) < kRewriting.size())
      in.fail_at(at, "rewriting is not supported, and ", quote(word), " is part of it");
    if (is_followed && is_item) in.fail_at(at, "expected { after ", word);
    if (opens) {
      in.fail_at(at, "no item is named ", quote(word), "; did you mean ",
                 quote(word.empty() || word == "match" ? "pattern" : nearest(word, kItems)), "?");
    }
    in.move_to(at);
    return {};
  }

  static void read_clauses(Scanner& in, Place place, Names& names, std::vector<Clause>& clauses) {
    in.move_to(place.at);
    ClauseReader reader(in, names, clauses);
    const auto ends = [&] {
      const size_t at = in.at();
      const bool is_next =
          place.keyword.empty() ? in.done() || !take_keyword(in).empty() : in.sees("}");
      in.move_to(at);
      return is_next;
    };
    while (!ends()) {
      if (in.done()) in.unexpected("}");
      place.keyword == "global" ? reader.read_global() : reader.read_clause();
      if (clauses.size() > kMostClauses) refuse_size(in);
      if (!in.starts_line() && !in.done() && !ends()) in.expect(";", "; after the clause");
      while (in.take(";")) continue;
    }
    if (!place.keyword.empty()) in.expect("}");
  }

  DYNFEAT_COLD Item read_filter(Scanner& in, Place place, Tasks& reads) {
    Names own = names_;
    std::vector<Clause> clauses;
    own.open();
    read_clauses(in, place, own, clauses);
    own.close();
    clauses.clear();
    read_clauses(in, place, own, clauses);
    Item item = make_item(own, narrow(names_.nodes.size()), std::move(clauses), reads);
    item.is_negated = place.keyword == "without";
    return item;
  }

  DYNFEAT_COLD Item make_item(const Names& names, u32 first, std::vector<Clause> clauses,
                              Tasks& reads) {
    Item item;
    item.number = request_.items++;
    for (u32 node = 0; node < names.nodes.size(); ++node)
      item.shared |= names.nodes[node].ends_with('$') ? node_set(node) : 0;
    for (Clause& clause : clauses) {
      if ((Clause::edge <= clause.kind && clause.kind <= Clause::dominates) ||
          clause.kind >= Clause::is_cyclic)
        reads.add(Task::parse);
      clause.each_operand([&](const Operand& operand) {
        reads.add(operand.task());
        if (operand.kind == Operand::metadata && operand.name != "text")
          request_.reads_place = true;
      });
      for (Tests& tests : clause.alternatives) {
        for (Test& test : tests) test.number = test.regex ? request_.regexes++ : 0;
        request_.tests.insert(request_.tests.end(), tests.begin(), tests.end());
      }
    }
    order_bindings(item, first, narrow(names.nodes.size()), std::move(clauses));
    return item;
  }

  DYNFEAT_COLD Key read_key(Scanner& in) {
    Key key;
    if (in.take("{")) {
      key.kind = Key::whether;
      key.filter = read_filter(in, {in.at(), "with"}, request_.keys_read);
      return key;
    }
    const std::string_view name = in.name("a key such as X.lemma");
    const bool is_feature = in.sees(".") || in.sees("(") || in.done();
    if (in.done() && !names_.nodes.empty()) {
      in.fail_at(0, "a key needs a node and a feature; did you mean ",
                 names_.is_known(name) ? concat(name, ".form") : concat(names_.nodes[0], ".", name),
                 "?");
    }
    in.move_to(0);
    if (is_feature) {
      key.operands.push_back(names_.read_operand(in));
      while (in.take("/"))
        key.operands.push_back(names_.read_feature(in, names_.find(in, 0, name)));
    } else {
      key.nodes.push_back(names_.read_node(in));
      key.kind = in.take("->") ? Key::relation : in.take("<->") ? Key::either_relation : Key::order;
      if (key.kind == Key::order) in.expect("#", "., #, -> or <->");
      do {
        key.nodes.push_back(names_.read_node(in));
      } while (key.kind == Key::order && in.take("#"));
      if (key.kind != Key::order) request_.keys_read.add(Task::parse);
    }
    for (const Operand& operand : key.operands) {
      request_.keys_read.add(operand.task());
      request_.tests.push_back({operand});
    }
    return key;
  }

  Request request_;
  Names names_;  // the pattern's
};

}  // namespace dynfeat::detail
