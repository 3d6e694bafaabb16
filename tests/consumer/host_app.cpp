// A user's plain C++ program: the target alone must lead the compiler to libcu++.
#include <cstdio>
#include <numeric>
#include <vector>

#include <warpfold/host.hpp>

int main() {
  std::vector<int> items(1000);
  std::iota(items.begin(), items.end(), 1);

  const auto total = warpfold::host::reduce(items, warpfold::sum{});
  std::printf("1 + ... + 1000 = %lld\n", static_cast<long long>(total));
  return total == 500500 ? 0 : 1;
}
