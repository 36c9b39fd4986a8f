#pragma once

#include <functional>
#include <memory>

namespace ebb::detail {

/// Ebb's own threads. A system may have none to give, now or ever.
class Workers {
public:
    Workers();
    ~Workers();

    /// One less than the cores, from 1 to 4.
    [[nodiscard]] static unsigned usual_count() noexcept;

    /// Starts threads that run `work`, until there are `count` or the system refuses one.
    void start(unsigned count, const std::function<void()>& work) noexcept;
    [[nodiscard]] unsigned count() const noexcept;
    void join() noexcept;

private:
    struct Threads;
    std::unique_ptr<Threads> threads_;
};

}  // namespace ebb::detail
