#pragma once

#include <boost/intrusive/set.hpp>

#include <cstdint>

namespace ebb::detail {

class InstancePool;

/// A pool's place in one of the orders in which passes take pools.
struct Turn : boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    struct Key {
        using type = std::uint64_t;  // NOLINT(readability-identifier-naming)
        type operator()(const Turn& each) const noexcept { return each.turn; }
    };

    std::uint64_t turn = 0;
    InstancePool* pool = nullptr;
};

using Turns = boost::intrusive::set<Turn, boost::intrusive::key_of_value<Turn::Key>>;

}  // namespace ebb::detail
