#include <ebb/scope.hpp>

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

/// For a destructor, which cannot be refused. What is deferred runs only while the modules do, so the reference holds.
void close_later(detail::Runtime& runtime, ScopeId id) noexcept {
    runtime.host->defer(
        [&runtime, id] { runtime.loading.sealed() ? close_later(runtime, id) : runtime.scopes.close(id, false); });
}

}  // namespace

Scope::~Scope() {
    const auto runtime = runtime_.lock();
    if (!runtime) return;
    if (runtime->host->on_own_thread() && !runtime->loading.sealed()) {
        const detail::Guard guard(*runtime->host);
        runtime->scopes.close(id_, false);
        return;
    }
    close_later(*runtime, id_);
}

Scope& Scope::operator=(Scope&& other) noexcept {
    if (this == &other) return *this;
    const Scope previous(std::move(*this));
    runtime_ = std::move(other.runtime_);
    id_ = other.id_;
    return *this;
}

void Scope::close(bool gradually) {
    const auto runtime = reach_to_change(runtime_, gradually ? "Scope::close_gradually" : "Scope::close");
    if (runtime) detail::guarded(*runtime->host, [&] { runtime->scopes.close(id_, gradually); });
}

Scope::operator bool() const noexcept {
    const auto runtime = reach(runtime_, "Scope::operator bool");
    return runtime && runtime->scopes.is_open(id_);
}

Progress Scope::progress() const {
    const auto runtime = reach(runtime_, "Scope::progress");
    return runtime ? runtime->scopes.progress(id_) : Progress();
}

bool LoadTicket::cancel() const {
    const auto runtime = reach_to_change(runtime_, "LoadTicket::cancel");
    return runtime && detail::guarded(*runtime->host, [&] { return runtime->requests.cancel(id_); });
}

bool LoadTicket::pending() const noexcept {
    const auto runtime = reach(runtime_, "LoadTicket::pending");
    return runtime && runtime->requests.find(id_) != nullptr;
}

float LoadTicket::progress() const {
    const auto runtime = reach(runtime_, "LoadTicket::progress");
    detail::Request* const request = runtime ? runtime->requests.find(id_) : nullptr;
    return request != nullptr ? detail::RequestBook::progress(*request) : 1.0F;
}

void LoadTicket::raise_priority(std::int32_t priority) const {
    const auto runtime = reach_to_change(runtime_, "LoadTicket::raise_priority");
    const detail::Request* const request = runtime ? runtime->requests.find(id_) : nullptr;
    if (request != nullptr && request->task != nullptr) runtime->loading.graph.hasten(*request->task, {priority});
}

}  // namespace ebb
