#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "dynfeat/base/types.hpp"

namespace dynfeat {

// In the order in which they run. A task's templates may read the labels of those before it.
// A later release may put one in between, so store their names and not their numbers.
enum class Task : std::uint8_t { tokenize, upos, xpos, feats, lemma, parse, ner };

namespace detail {

inline constexpr std::array<std::string_view, 7> kTaskNames{"tokenize", "upos",  "xpos", "feats",
                                                            "lemma",    "parse", "ner"};
inline constexpr std::array kAllTasks{Task::tokenize, Task::upos,  Task::xpos, Task::feats,
                                      Task::lemma,    Task::parse, Task::ner};

constexpr size_t index(Task task) { return static_cast<size_t>(task); }

constexpr std::optional<Task> task_named(std::string_view name) {
  for (const Task task : kAllTasks) {
    if (kTaskNames[index(task)] == name) return task;
  }
  return std::nullopt;
}

}  // namespace detail

constexpr std::string_view name(Task task) { return detail::kTaskNames[detail::index(task)]; }

// A set of tasks, written `{Task::upos, Task::parse}`.
class Tasks {
 public:
  constexpr Tasks() = default;
  constexpr Tasks(std::initializer_list<Task> tasks) {
    for (const Task task : tasks) add(task);
  }
  constexpr void add(Task task) { bits_ |= 1U << detail::index(task); }
  [[nodiscard]] constexpr bool contains(Task task) const {
    return ((bits_ >> detail::index(task)) & 1U) != 0;
  }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  constexpr bool operator==(const Tasks&) const = default;

 private:
  unsigned bits_ = 0;
};

}  // namespace dynfeat
