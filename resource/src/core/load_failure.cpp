#include "core/load_failure.hpp"

#include <fmt/core.h>

namespace ebb::detail {

Error failure_of(const LoadTask& task, const Error& cause, bool complete) noexcept {
    Error failure = Error::literal(cause.code(), "a load failed, and there is no memory to say more");
    if_memory_allows([&] {
        std::string text;
        const LoadTask* at = &task;
        for (std::size_t named = 1; at->failed_through != nullptr; ++named) {
            text.append(at->label().view()).append(" -> ");
            const bool skip = named == chain_end && task.failure_distance > 2 * chain_end;
            if (skip) text += fmt::format("({} more) -> ", task.failure_distance - 2 * chain_end);
            at = skip ? at->failure_tail : at->failed_through;
        }
        failure = Error(cause.code(), text.append((complete ? cause : about(at->label().view(), cause)).message()));
    });
    return failure;
}

Sighting sighting_of(const LoadTask& task) {
    return task.lookup.sighting(task.path.empty() ? Name(task.lookup.name) : task.path);
}

}  // namespace ebb::detail
