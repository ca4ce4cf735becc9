// Why one task's decisions went as they did.
#pragma once

#include <string>
#include <vector>

#include "dynfeat/features/parts.hpp"

namespace dynfeat::detail {

struct Explanation {
  struct Step {
    std::vector<i32> words;    // behind each of the template's attributes; -1 for none
    std::vector<float> added;  // to each candidate's score
    u32 leader;
    float lead;
  };

  struct Decision {
    Part part;  // whose templates it read
    bool is_relation;
    u32 word;
    std::vector<std::string> candidates;
    std::vector<Step> steps{};
  };

  Task task;
  u32 words;  // only decisions about the first so many are wanted
  std::vector<Decision> decisions{};
};

}  // namespace dynfeat::detail
