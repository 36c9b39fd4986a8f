#include <ebb/reference_pool.hpp>

namespace {

/// reference_pool_test.cpp has a type of the same name and size.
struct Twin final : ebb::IReference {
    int value = 2;
    void clear() override {}
};

}  // namespace

int value_of_other_twin() { return ebb::ReferencePool::acquire<Twin>()->value; }
