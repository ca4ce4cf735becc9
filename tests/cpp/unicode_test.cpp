// For each line of hexadecimal code points: its NFC, then the number in each grapheme cluster.
#include <dynfeat/text/nfc.hpp>
#include <iostream>
#include <sstream>

int main() {
  using namespace dynfeat::detail;
  for (std::string line; std::getline(std::cin, line); std::cout << '\n') {
    std::istringstream numbers(line);
    std::u32string points, scratch;
    PaddedText text;
    for (u32 point = 0; numbers >> std::hex >> point;) {
      points.push_back(point);
      encode(point, text);
    }
    to_nfc(points, scratch);
    for (const char32_t point : points) std::cout << u32{point} << ' ';
    std::cout << ';';
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
      end = grapheme_end(text.view(), at);
      std::cout << count_code_points(text.view().substr(at, end - at)) << ' ';
    }
  }
}
