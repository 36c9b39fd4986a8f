#pragma once

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>

#include <new>

// The load graph is made of intrusive lists and trees, so that changing or undoing it needs no memory.
namespace ebb::detail {

/// An item can leave a list without knowing it, and can tell whether it is in one.
template <class Tag>
using ChainHook = boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                                   boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <class Item, class Tag>
using Chain = boost::intrusive::list<Item, boost::intrusive::base_hook<ChainHook<Tag>>,
                                     boost::intrusive::constant_time_size<false>>;

template <class Tag>
using TreeHook = boost::intrusive::set_base_hook<boost::intrusive::tag<Tag>,
                                                 boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
/// `Key` has a `type`, and gives an item's.
template <class Item, class Tag, class Key>
using Tree =
    boost::intrusive::multiset<Item, boost::intrusive::base_hook<TreeHook<Tag>>, boost::intrusive::key_of_value<Key>,
                               boost::intrusive::constant_time_size<false>>;

/// Takes an item out of the list with this tag, if it is in one.
template <class Tag>
void leave(ChainHook<Tag>& item) noexcept {
    item.unlink();
}
template <class Tag>
void leave(TreeHook<Tag>& item) noexcept {
    item.unlink();
}

/// For work that may be left out if there is no memory for it. False if it was.
template <class Work>
bool if_memory_allows(Work work) noexcept {
#if __cpp_exceptions
    try {
        work();
    } catch (const std::bad_alloc&) {
        return false;
    }
#else
    work();
#endif
    return true;
}

}  // namespace ebb::detail
