#pragma once

#include <memory>
#include <vector>

namespace ebb::detail {

/// A bounded stock of bookkeeping records. Unlike the ReferencePool it cannot fail, which calls without a Result need.
template <class T>
class Spares {
public:
    /// A record as its last user left it, or a new one.
    T& take() {
        if (stock_.empty()) return *new T();
        T& record = *stock_.back().release();
        stock_.pop_back();
        return record;
    }

    void give_back(T& record) {
        std::unique_ptr<T> owned(&record);
        if (stock_.size() < most) stock_.push_back(std::move(owned));
    }

private:
    static constexpr std::size_t most = 4096;

    std::vector<std::unique_ptr<T>> stock_;
};

}  // namespace ebb::detail
