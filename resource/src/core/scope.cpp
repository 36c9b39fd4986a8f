#include <ebb/scope.hpp>

#include <algorithm>

#include "core/runtime.hpp"

namespace ebb {
namespace {

/// Null if the host is gone, or, after a report, if this is not its thread.
std::shared_ptr<detail::Runtime> reach(const std::weak_ptr<detail::Runtime>& weak, std::string_view call) {
    std::shared_ptr<detail::Runtime> runtime = weak.lock();
    return runtime && runtime->check_thread(call) ? runtime : nullptr;
}

/// The same for a call that changes loads, which mounts and `decode` may not make.
std::shared_ptr<detail::Runtime> reach_to_change(const std::weak_ptr<detail::Runtime>& weak, std::string_view call) {
    std::shared_ptr<detail::Runtime> runtime = weak.lock();
    return runtime && runtime->check_caller(call) ? runtime : nullptr;
}

}  // namespace

Scope& Scope::operator=(Scope&& other) noexcept {
    if (this == &other) return *this;
    const Scope previous(std::move(*this));
    runtime_ = std::move(other.runtime_);
    id_ = other.id_;
    return *this;
}

void Scope::close(bool gradually, bool may_throw) {
    const auto runtime = reach_to_change(runtime_, gradually ? "Scope::close_gradually" : "Scope::close");
    if (!runtime) return;
    detail::Guard guard(*runtime->host);
    runtime->close_scope(id_, gradually);
    if (may_throw) guard.end();
}

Scope::operator bool() const noexcept {
    const auto runtime = reach(runtime_, "Scope::operator bool");
    return runtime && runtime->is_open(id_);
}

Progress Scope::progress() const {
    const auto runtime = reach(runtime_, "Scope::progress");
    return runtime ? runtime->progress(id_) : Progress();
}

bool LoadTicket::cancel() const {
    const auto runtime = reach_to_change(runtime_, "LoadTicket::cancel");
    return runtime && detail::guarded(*runtime->host, [&] { return runtime->cancel(id_); });
}

bool LoadTicket::pending() const noexcept {
    const auto runtime = reach(runtime_, "LoadTicket::pending");
    return runtime && runtime->find_request(id_) != nullptr;
}

float LoadTicket::progress() const {
    const auto runtime = reach(runtime_, "LoadTicket::progress");
    detail::Request* const request = runtime ? runtime->find_request(id_) : nullptr;
    if (request == nullptr || request->task == nullptr) return 1.0F;
    const std::size_t waiting = runtime->graph.closure({&request->task, 1}).size();
    request->assets_to_load = std::max(request->assets_to_load, waiting);
    return Progress{.done = request->assets_to_load - waiting, .total = request->assets_to_load}.fraction();
}

void LoadTicket::raise_priority(std::int32_t priority) const {
    const auto runtime = reach_to_change(runtime_, "LoadTicket::raise_priority");
    const detail::Request* const request = runtime ? runtime->find_request(id_) : nullptr;
    if (request != nullptr && request->task != nullptr) runtime->graph.raise_priority(*request->task, priority);
}

}  // namespace ebb
