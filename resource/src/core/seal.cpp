#include "core/seal.hpp"

namespace ebb::detail {
namespace {

constinit thread_local const Seal* innermost_seal = nullptr;

}  // namespace

Seal::Seal(const Owner& owner) noexcept : owner_(&owner), outer_(innermost_seal) { innermost_seal = this; }

Seal::~Seal() { innermost_seal = outer_; }

unsigned Seal::depth(const Owner& owner) noexcept {
    unsigned count = 0;
    for (const Seal* seal = innermost_seal; seal != nullptr; seal = seal->outer_)
        count += seal->owner_ == &owner ? 1 : 0;
    return count;
}

}  // namespace ebb::detail
