// libFuzzer's entry point, and the check of JSON strings.
#include "common.hpp"
#include "json/skeleton.hpp"

namespace tokenry {

// Each string must fill exactly the room that was measured for it, and fit its width.
void check_json(Input& input) {
  std::vector<char> raw = input.ConsumeRemainingBytes<char>();
  std::optional<JsonSkeleton> skeleton = json_skeleton({raw.data(), raw.size()}, 1000);
  if (!skeleton) return;
  for (const JsonString& string : skeleton->strings) {
    std::vector<u32> codes(string.length, ~0u);
    string.decode(codes.data(), sizeof(u32));
    for (u32 code : codes) require(code < kCodePoints && !(code & ~string.bits));
  }
}

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  Input input(data, size);
  try {
    input.PickValueInArray({check_scanners, check_splitting, check_pattern, check_merging,
                            check_loading, check_json})(input);
  } catch (const std::invalid_argument&) {  // a loader's refusal
  } catch (const std::overflow_error&) {
  } catch (const MissingByte&) {
  } catch (const UnknownId&) {
  }
  return 0;
}

}  // namespace tokenry
