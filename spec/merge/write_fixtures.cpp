// Records what the C++ standard library's set operations give. In the checkout:
//   c++ -std=c++17 spec/merge/write_fixtures.cpp -o build/write && build/write
//   >spec/merge/fixtures.lua
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iterator>
#include <random>
#include <vector>

namespace {

using values = std::vector<double>;

// NaNs are equal and last. The two zeros are equal, so their signs show which copies were kept.
bool goes_before(double a, double b) {
  return !std::isnan(a) && (std::isnan(b) || a < b);
}

values draw(std::mt19937 &random, int length, int distinct) {
  const double special[] = {0.0, -0.0, 0.0, -0.0, NAN, INFINITY, -INFINITY};
  values drawn;
  for (int at = 0; at < length; at++) {
    const size_t pick = random() % (distinct + std::size(special));
    drawn.push_back(pick < std::size(special) ? special[pick] : 10.5 - static_cast<double>(pick));
  }
  std::stable_sort(drawn.begin(), drawn.end(), goes_before);
  return drawn;
}

void print(const char *name, const values &list) {
  std::printf("    %s = \"", name);
  for (size_t at = 0; at < list.size(); at++)
    std::printf(at == 0 ? "%g" : " %g", list[at]);
  std::printf("\",\n");
}

void record(const values &a, const values &b) {
  values results[5];
  auto into = [&](int nth) { return std::back_inserter(results[nth]); };
  std::merge(a.begin(), a.end(), b.begin(), b.end(), into(0), goes_before);
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), into(1), goes_before);
  std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), into(2), goes_before);
  std::set_difference(a.begin(), a.end(), b.begin(), b.end(), into(3), goes_before);
  std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), into(4), goes_before);
  const char *names[] = {"merge", "union", "intersection", "difference", "symmetric_difference"};
  std::printf("  {\n");
  print("a", a);
  print("b", b);
  for (int nth = 0; nth < 5; nth++)
    print(names[nth], results[nth]);
  std::printf("  },\n");
}

} // namespace

int main() {
  std::mt19937 random(1);
  std::printf("-- Written by write_fixtures.cpp.\n-- luacheck: no max line length\n");
  std::printf("-- stylua: ignore\nreturn {\n");
  const int shapes[][3] = {{0, 6, 2},   {6, 0, 2},   {12, 20, 0},   {20, 12, 0},
                           {30, 30, 9}, {4, 70, 20}, {150, 130, 60}};
  for (const auto &[a_length, b_length, distinct] : shapes) {
    const values a = draw(random, a_length, distinct);
    record(a, draw(random, b_length, distinct));
  }
  std::printf("}\n");
}
