// A document as pickle carries it between processes.
#pragma once

#include "common.hpp"
#include "dynfeat/base/byte_writer.hpp"

namespace dynfeat::bindings {

// Rows are copied as they lie in memory, so any change to one needs another number here.
inline constexpr u32 kDocumentStateVersion = 2;

// Calls visit(member) for all but the buffer and the model's names.
template <class Visit>
void each_member(Columns& doc, const Visit& visit) {
  const auto visit_all = [&](auto&... members) { (visit(members), ...); };
  visit_all(doc.text, doc.text_room_end, doc.origin, doc.annotated, doc.by_lines, doc.enhanced,
            doc.keeps_trees, doc.sentences, doc.forms, doc.places, doc.heads, doc.deps, doc.misc,
            doc.multiwords, doc.entities, doc.kept_lines, doc.own_labels, doc.column_names,
            doc.lines);
  for (auto& column : doc.labels) visit(column);
  for (auto& column : doc.confidence) visit(column);
}

inline py::bytes document_state(Document doc) {
  doc.detail().use_names(nullptr);
  ByteWriter out;
  out.write(kDocumentStateVersion);
  out.text(doc.detail().buffer.view());
  each_member(doc.detail(), [&]<class Member>(const Member& member) {
    if constexpr (std::is_trivially_copyable_v<Member>) {
      out.write(member);
    } else {
      out.write(narrow(member.size()));
      for (const auto& item : member) out.write(item);
    }
  });
  return out.bytes;
}

inline Document document_from(const py::bytes& state) {
  ByteReader in({1, std::string_view(state)}, "of a pickled Doc");
  if (in.read<u32>() != kDocumentStateVersion)
    fail("the Doc was pickled by another release of dynfeat");
  Document doc;
  doc.detail().store(in.text());
  each_member(doc.detail(), [&]<class Member>(Member& member) {
    if constexpr (std::is_trivially_copyable_v<Member>) {
      member = in.read<Member>();
    } else {
      member.resize(in.read<u32>());
      for (auto& item : member) item = in.read<typename Member::value_type>();
    }
  });
  return doc;
}

}  // namespace dynfeat::bindings
