// Runs the checks in `fuzz` on seeded random input, where there is no libFuzzer.
#include <cstdio>
#include <random>

#include "base/vectors.hpp"
#include "fuzz/common.hpp"

extern "C" int LLVMFuzzerTestOneInput(const tokenry::u8* data, size_t size);

namespace {

constexpr int kTexts = 2000, kPipelines = 300;

std::mt19937 chance(1);

// Mostly from a few bytes, so that they meet in every order, with any byte now and then.
std::vector<tokenry::u8> random_bytes() {
  constexpr std::string_view kCommon = "aestAZ019  \t\r\n'./_\x80\x84\x8D\x8F\x94";
  std::vector<tokenry::u8> few(2 + chance() % 10), bytes(chance() % 700);
  for (auto& byte : few) byte = kCommon[chance() % kCommon.size()];
  unsigned rarity = 1 << chance() % 9;
  for (auto& byte : bytes) byte = chance() % rarity ? few[chance() % few.size()] : chance();
  return bytes;
}

}  // namespace

int main() {
  tokenry::require(tokenry::has_vectors());
  for (int round = 0; round < kTexts; ++round) {
    std::vector<tokenry::u8> bytes = random_bytes();
    tokenry::Input input(bytes.data(), bytes.size());
    tokenry::check_scanners(input);
  }
  for (int round = 0; round < kPipelines; ++round) {
    std::vector<tokenry::u8> bytes = random_bytes();
    for (int choice = 0; choice < 40; ++choice) bytes.push_back(chance());  // read from the end
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
  std::printf("The quick and plain paths agree on %d texts and %d random pipelines.\n", kTexts,
              kPipelines);
}
