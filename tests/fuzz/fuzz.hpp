#pragma once

#include <string_view>

namespace ebb::fuzz {

/// Registers a target, when defined at namespace scope: `const Target manifest("manifest", fuzz_manifest);`
struct Target {
    Target(std::string_view name, void (*run)(std::string_view input));
};

/// Aborts, which is how a fuzzer is told of a finding.
void require(bool holds, const char* what);

}  // namespace ebb::fuzz
