#pragma once

#include <boost/intrusive/list.hpp>

namespace ebb::detail {

template <class Tag>
using Hook = boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                              boost::intrusive::link_mode<boost::intrusive::normal_link>>;

template <class Item, class Tag = Item>
using List =
    boost::intrusive::list<Item, boost::intrusive::base_hook<Hook<Tag>>, boost::intrusive::constant_time_size<false>>;

using ListNodes = boost::intrusive::list_node_traits<void*>;

/// Takes an item out of its list without knowing the list.
template <class Tag>
void unlink(Hook<Tag>& hook) noexcept {
    boost::intrusive::circular_list_algorithms<ListNodes>::unlink(hook.this_ptr());
}

}  // namespace ebb::detail
