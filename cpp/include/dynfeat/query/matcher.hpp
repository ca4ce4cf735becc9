// Finds a request's matches in one sentence, by giving a word to each node in turn.
#pragma once

#include "dynfeat/query/checker.hpp"

namespace dynfeat::detail {

// One for each thread. The request must outlive it.
class Matcher {
 public:
  explicit Matcher(const Request& request)
      : request_(request), checker_(request), lists_(request.items) {}

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] u64 steps() const { return checker_.effort.spent(); }

  // Returns how many there are. They are in the order of their words.
  size_t find(SentenceNames& sentence) {
    start(sentence.doc(), sentence.words(), &sentence, {});
    found_.clear();
    order_.clear();
    const size_t nodes = request_.names.size();
    each_match([&] {
      checker_.effort.spend(nodes);
      order_.push_back(narrow(found_.size()));
      found_.insert(found_.end(), checker_.words.data(), checker_.words.data() + nodes);
      return false;
    });
    std::ranges::sort(order_, [&](u32 a, u32 b) {
      return std::ranges::lexicographical_compare(std::span(found_).subspan(a, nodes),
                                                  std::span(found_).subspan(b, nodes));
    });
    return order_.size();
  }

  // Each node's id in the sentence.
  [[nodiscard]] std::span<const u32> match(size_t number) const {
    return std::span(found_).subspan(order_[number], request_.names.size());
  }

  // Valid until the next call.
  std::string_view value_of(const Key& key, size_t number) {
    std::ranges::copy(match(number), checker_.words.begin());
    const auto word = [this](u32 node) { return checker_.words[node]; };
    if (key.kind == Key::whether) return allows(key.filter) ? "Yes" : "No";
    if (key.kind == Key::first_value) {
      for (const Operand& operand : key.operands) {
        const std::string_view value = checker_.value(operand);
        if (value.data() != nullptr) return value;
      }
      return "__undefined__";
    }
    text_.clear();
    if (key.kind == Key::order) {
      nodes_ = key.nodes;
      std::ranges::sort(nodes_, {}, [&](u32 node) { return std::pair(word(node), node); });
      for (const u32 node : nodes_)
        text_.append(text_.empty() ? "" : " << ").append(request_.names[node]);
      return text_;
    }
    const Graph& graph = checker_.graph;
    const u32 first = word(key.nodes[0]), second = word(key.nodes[1]);
    if (graph.head(second) == first) return text_.append(graph.label(Task::parse, second));
    if (key.kind == Key::relation || graph.head(first) != second) return "__none__";
    return text_.append("-").append(graph.label(Task::parse, first));
  }

  // False only if the sentence has no match, whatever labels the other tasks give it.
  bool could_match(const Columns& doc, u32 sentence, Tasks known) {
    Tasks unknown;
    for (const Task task : kAllTasks) {
      if (request_.reads.contains(task) && !known.contains(task)) unknown.add(task);
    }
    SentenceNames names(doc, no_place_);
    names.enter(sentence);
    start(doc, names.words(), &names, unknown);
    try {
      checker_.effort.restart(Effort::kMostSteps / 100);
      if (unknown.empty() && !request_.reads_place) return each_match([] { return true; });
      return could_be_bound(request_.pattern) &&
             std::ranges::all_of(request_.filters, [this](const Item& filter) {
               return filter.is_negated || could_be_bound(filter);
             });
    } catch (const TooMuchWork&) {
      return true;
    }
  }

 private:
  // Of an item: the words that each of its nodes could have, where no other node leads to it.
  struct Lists {
    u64 sentence = 0;
    bool has_empty = false;
    std::vector<std::vector<u32>> words;
  };

  void start(const Columns& doc, Span words, SentenceNames* names, Tasks unknown) {
    checker_.graph.start(doc, words);
    checker_.names = names;
    checker_.unknown = unknown;
    checker_.effort.restart();
    ++sentence_;
  }

  // Here and below, it stops and returns true as soon as visit() does.
  template <class Visit>
  bool each_match(const Visit& visit) {
    return each_binding(request_.pattern, 0, [&] {
      return std::ranges::all_of(request_.filters, [this](const Item& x) { return allows(x); }) &&
             visit();
    });
  }

  bool allows(const Item& filter) {
    const auto first = narrow(request_.names.size());
    const NodeSet pattern = first == kMostNodes ? ~NodeSet{0} : node_set(first) - 1;
    return each_binding(filter, pattern, [] { return true; }) != filter.is_negated;
  }

  template <class Visit>
  bool each_binding(const Item& item, NodeSet bound, const Visit& visit) {
    return checker_.all_hold(item.at_once) && list_words(item) && bind(item, 0, bound, visit);
  }

  // Returns false if a node has none.
  bool list_words(const Item& item) {
    Lists& lists = lists_[item.number];
    if (std::exchange(lists.sentence, sentence_) == sentence_) return !lists.has_empty;
    lists.words.resize(item.bindings.size());
    lists.has_empty = true;
    for (size_t i = 0; i < item.bindings.size(); ++i) {
      const Binding& binding = item.bindings[i];
      if (binding.from != Binding::any_word) continue;
      lists.words[i].clear();
      for (u32 word = 0, size = checker_.graph.size(); word < size; ++word) {
        checker_.words[binding.node] = word;
        if (checker_.all_hold(binding.own)) lists.words[i].push_back(word);
      }
      if (lists.words[i].empty()) return false;
    }
    lists.has_empty = false;
    return true;
  }

  template <class Visit>
  bool bind(const Item& item, size_t depth, NodeSet bound, const Visit& visit) {
    if (depth == item.bindings.size()) return visit();
    const Binding& binding = item.bindings[depth];
    const NodeSet rivals = (item.shared & node_set(binding.node)) != 0 ? 0 : bound & ~item.shared;
    const u32 other = checker_.words[binding.other];
    const u32 only = binding.from == Binding::head_of      ? checker_.graph.head(other)
                     : binding.from == Binding::word_after ? other + 1
                                                           : other - 1;
    std::span<const u32> words(&only, only < checker_.graph.size() ? 1 : 0);
    if (binding.from == Binding::any_word) words = lists_[item.number].words[depth];
    if (binding.from == Binding::dependent_of) words = checker_.graph.dependents(other);
    return std::ranges::any_of(words, [&](u32 word) {
      checker_.words[binding.node] = word;
      return (binding.from == Binding::any_word || checker_.all_hold(binding.own)) &&
             checker_.all_hold(binding.joint) && is_free(word, rivals) &&
             bind(item, depth + 1, bound | node_set(binding.node), visit);
    });
  }

  [[nodiscard]] bool is_free(u32 word, NodeSet rivals) const {
    for (; rivals != 0; rivals &= rivals - 1) {
      if (checker_.words[static_cast<size_t>(std::countr_zero(rivals))] == word) return false;
    }
    return true;
  }

  // Whether each node has some word with its features.
  bool could_be_bound(const Item& item) {
    return std::ranges::all_of(item.bindings, [this](const Binding& binding) {
      const auto fits = [this](const Clause& clause) {
        return clause.kind != Clause::features || checker_.has_features(clause);
      };
      for (u32 word = 0; word < checker_.graph.size(); ++word) {
        checker_.words[binding.node] = word;
        if (std::ranges::all_of(binding.own, fits)) return true;
      }
      return false;
    });
  }

  const Request& request_;
  Checker checker_;
  std::vector<Lists> lists_;  // by item
  u64 sentence_ = 0;
  std::vector<u32> found_, order_, nodes_;
  std::string text_;
  WriteOptions no_place_;
};

}  // namespace dynfeat::detail
