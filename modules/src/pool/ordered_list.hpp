#pragma once

#include <ebb/detail/list.hpp>

#include <cstdint>

namespace ebb::detail {

struct Ordered : Hook<Ordered> {
    /// Rises along its list.
    std::uint64_t label = 0;
};

/// A list in which any two items compare in O(1). An insertion takes a label between its neighbours', and where there
/// is none, spreads out those around it: O(log n), amortized. It allocates nothing.
class OrderedList {
public:
    // These move all of `items`, in their order.
    void put_first(List<Ordered>& items) noexcept { insert(list_.begin(), items); }
    void put_last(List<Ordered>& items) noexcept { insert(list_.end(), items); }
    void put_before(Ordered& next, List<Ordered>& items) noexcept { insert(list_.iterator_to(next), items); }
    void put_after(Ordered& previous, List<Ordered>& items) noexcept { insert(++list_.iterator_to(previous), items); }

private:
    void insert(List<Ordered>::iterator end, List<Ordered>& items) noexcept;

    List<Ordered> list_;
};

}  // namespace ebb::detail
