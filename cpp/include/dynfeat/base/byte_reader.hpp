#pragma once

#include <string>
#include <string_view>

#include "dynfeat/base/error.hpp"
#include "dynfeat/base/memory.hpp"
#include "dynfeat/base/section.hpp"

namespace dynfeat::detail {

// Walks one section of a model file. Nothing in the file is trusted: every read is checked.
class ByteReader {
 public:
  ByteReader(SectionView section, std::string_view name)
      : bytes_(section.bytes), section_(name), version_(section.version) {}

  // Every reader starts here, with the newest version that it knows.
  u32 version_up_to(u32 newest) const {  // NOLINT(modernize-use-nodiscard)
    if (version_ > newest) {
      fail("the model's section ", quote(section_), " has version ", version_,
           ", newer than this dynfeat's ", newest, "; upgrade dynfeat");
    }
    return version_;
  }

  void require(bool condition, const char* what) const {
    if (!condition) fail("damaged model: section ", quote(section_), " has ", what);
  }

  std::string_view bytes(u64 count) {
    require(count <= bytes_.size() - at_, "too few bytes");
    const std::string_view taken = bytes_.substr(at_, static_cast<size_t>(count));
    at_ += taken.size();
    return taken;
  }

  template <class T>
  T read() {
    return load<T>(bytes(sizeof(T)).data());
  }

  u32 between(u32 least, u32 most, const char* what) {
    const u32 value = read<u32>();
    require(least <= value && value <= most, what);
    return value;
  }

  std::string_view text() { return bytes(read<u32>()); }
  [[nodiscard]] std::string_view rest() { return bytes(bytes_.size() - at_); }
  void align() { bytes(round_up(at_, kCacheLine) - at_); }

 private:
  std::string_view bytes_;
  std::string section_;
  u32 version_;
  size_t at_ = 0;
};

inline SectionView section_in(const SectionViews& sections, std::string_view name) {
  const auto found = sections.find(name);
  if (found == sections.end()) fail("damaged model: section ", quote(name), " is missing");
  return found->second;
}

// The sections whose names start with one word, such as a part's.
class OwnedSections {
 public:
  OwnedSections(const SectionViews& sections, std::string_view owner)
      : sections_(sections), owner_(owner) {}

  [[nodiscard]] std::string name(std::string_view kind) const { return concat(owner_, ".", kind); }
  [[nodiscard]] bool has(std::string_view kind) const { return sections_.contains(name(kind)); }
  ByteReader operator[](std::string_view kind) const {
    return {section_in(sections_, name(kind)), name(kind)};
  }

 private:
  const SectionViews& sections_;
  std::string_view owner_;
};

}  // namespace dynfeat::detail
