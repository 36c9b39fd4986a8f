#pragma once

#include <ebb/detail/finally.hpp>
#include <ebb/detail/id_map.hpp>

namespace ebb::detail {

/// A new record under a key that is absent. If there is no memory, nothing changes.
template <class Record>
Record& add_record(IdMap<Record>& map, std::uint64_t key) {
    auto& record = take_record<Record>();
    Finally undo([&record] { give_back_record(record); });
    map.insert(key, record);
    undo.dismiss();
    return record;
}

}  // namespace ebb::detail
