// Searching by syntax, in Grew's request language, and triples. See docs/search.md.
#pragma once

#include "dynfeat/pipeline.hpp"
#include "dynfeat/query/matcher.hpp"
#include "dynfeat/query/request_reader.hpp"
#include "dynfeat/query/triple_finder.hpp"

namespace dynfeat {
namespace detail {

// Calls visit(names) for each sentence that has words. An error names its sentence.
template <class Visit>
void each_sentence(const Document& doc, const WriteOptions& options, const Visit& visit) {
  SentenceNames names(doc.detail(), options);
  for (u32 number = 0; number < doc.sentences().size(); ++number) {
    if (doc.sentences()[number].empty()) continue;
    names.enter(number);
    try {
      visit(names);
    } catch (const Error& error) {
      fail(names.place(), ": ", error.what());
    }
  }
}

// While it lasts, the workspace drops each sentence as soon as that cannot match.
class Filtering {
 public:
  Filtering(Matcher& matcher, Scratch& scratch)
      : filter_{matcher.request().reads, std::bind_front(&Matcher::could_match, &matcher)},
        scratch_(scratch) {
    scratch.filter = &filter_;
  }
  Filtering(const Filtering&) = delete;
  Filtering& operator=(const Filtering&) = delete;
  ~Filtering() { scratch_.filter = nullptr; }

 private:
  SentenceFilter filter_;
  Scratch& scratch_;
};

}  // namespace detail

// A request. Immutable: threads share one, and copies are cheap.
class Query {
 public:
  // `keys` are what matches are to be counted by, and `source` is the request's name in errors.
  explicit Query(std::string_view request, const std::vector<std::string>& keys = {},
                 std::string source = "request")
      : request_(std::make_shared<const detail::Request>(
            detail::RequestReader::read(request, keys, std::move(source)))) {}

  // The names of the pattern's nodes.
  [[nodiscard]] const std::vector<std::string>& nodes() const { return request_->names; }

  // Those whose labels it reads.
  [[nodiscard]] Tasks tasks() const {
    Tasks tasks = request_->reads;
    tasks.add(request_->keys_read);
    return tasks;
  }

  // For the library's own use; not covered by the compatibility promise.
  [[nodiscard]] const detail::Request& detail() const { return *request_; }

 private:
  std::shared_ptr<const detail::Request> request_;
};

// A view, valid until its document changes.
struct Match {
  Query query;
  Sentence sentence;
  std::vector<std::uint32_t> ids;  // for each of query.nodes(); 0 is the anchor
  std::vector<std::string> keys;   // the value of each

  Word operator[](std::string_view node) const {
    const auto found = std::ranges::find(query.nodes(), node);
    if (found == query.nodes().end()) detail::fail("the pattern has no node ", detail::quote(node));
    const std::uint32_t id = ids[static_cast<std::size_t>(found - query.nodes().begin())];
    if (id == 0) detail::fail("the node ", detail::quote(node), " is the anchor, and no word");
    return sentence[id - 1];
  }
};

// One for each thread.
class Searcher {
 public:
  explicit Searcher(Query query) : query_(std::move(query)), matcher_(query_.detail()) {}

  // In a document as it stands. The options say where that is in its stream, for its sent_ids.
  std::vector<Match> matches(const Document& doc, const WriteOptions& options = {}) {
    std::vector<Match> found;
    detail::each_sentence(doc, options, [&](detail::SentenceNames& names) {
      for (std::size_t i = 0, count = matcher_.find(names); i < count; ++i) {
        const std::span ids = matcher_.match(i);
        found.push_back({query_, doc.sentences()[names.sentence()], {ids.begin(), ids.end()}, {}});
        for (const detail::Key& key : query_.detail().keys)
          found.back().keys.emplace_back(matcher_.value_of(key, i));
      }
    });
    return found;
  }

  // In raw text, which replaces what the document held. Only the sentences that match are sure to
  // get all the pipeline's labels.
  std::vector<Match> search(const Pipeline& nlp, std::string_view text, Document& doc,
                            Workspace& scratch) {
    Tasks running = nlp.detail().running;
    running.add(nlp.options().tasks);
    running.add(Task::tokenize);
    if (!running.contains_all(query_.tasks())) {
      detail::fail("the request reads ", detail::list_tasks(query_.tasks()),
                   ", and the pipeline runs only ", detail::list_tasks(running));
    }
    const detail::Filtering filtering(matcher_, scratch.detail());
    nlp.annotate(text, doc, scratch);
    return matches(doc);
  }

 private:
  Query query_;
  detail::Matcher matcher_;
};

// Its subject and object are views, valid until their document changes.
struct Triple {
  NounChunk subject, object;
  std::string predicate, predicate_lemma;
  bool negated;
};

// None where there is no tree.
inline std::vector<Triple> triples(const Document& doc) {
  const detail::Columns& columns = doc.detail();
  std::vector<Triple> found;
  detail::TripleFinder finder;
  detail::PaddedText text;
  detail::each_sentence(doc, {}, [&](detail::SentenceNames& names) {
    for (const detail::TripleRow& row : finder.find(columns, names.words())) {
      found.push_back({{columns, row.subject},
                       {columns, row.object},
                       std::string(row.predicate_text(columns, false, text)),
                       std::string(row.predicate_text(columns, true, text)),
                       row.is_negated});
    }
  });
  return found;
}

}  // namespace dynfeat
