#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "dynfeat/features/word_table.hpp"
#include "dynfeat/io/model_file.hpp"
#include "dynfeat/train/table_writer.hpp"

namespace dynfeat::detail {

// Words must be spelled as Spelling::cased or Spelling::lower gives them.
inline std::string write_word_table(const std::vector<std::pair<std::string, std::string>>& entries,
                                    bool cased) {
  std::map<u64, u32> by_key;
  for (const auto& [word, value] : entries) by_key.emplace(hash_text(word), text_value(value));
  std::vector<u64> keys;
  std::vector<WordTable::Row> rows;
  for (const auto& [key, value] : by_key) {
    keys.push_back(key);
    rows.push_back({static_cast<u32>(key), value});
  }
  ByteWriter out;
  out.write(u32{cased ? 1U : 0U});
  TableWriter(keys).write(out, sizeof(WordTable::Row),
                          [&](size_t i, char* to) { std::memcpy(to, &rows[i], sizeof rows[i]); });
  return std::move(out.bytes);
}

inline std::string write_model(const std::map<std::string, std::string_view>& sections) {
  ByteWriter out;
  ModelHeader header{{}, kFormatVersion, narrow(sections.size()), 0, 0};
  kModelMagic.copy(header.magic, sizeof header.magic);
  out.write(header);
  u64 offset = sizeof header + sections.size() * sizeof(SectionEntry);
  for (const auto& [name, bytes] : sections) {
    SectionEntry entry{{}, round_up(offset, kCacheLine), bytes.size()};
    if (name.size() > sizeof entry.name)
      fail("the name ", quote(name), " is too long for a model's section");
    name.copy(entry.name, sizeof entry.name);
    out.write(entry);
    offset = entry.offset + entry.size;
  }
  out.bytes.reserve(offset);
  for (const auto& [name, bytes] : sections) {
    out.align();
    out.bytes += bytes;
  }
  header.total_size = out.bytes.size();
  std::memcpy(out.bytes.data(), &header, sizeof header);
  header.checksum = model_checksum(out.bytes);
  std::memcpy(out.bytes.data(), &header, sizeof header);
  return std::move(out.bytes);
}

}  // namespace dynfeat::detail
